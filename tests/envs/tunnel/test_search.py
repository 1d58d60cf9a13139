import mujoco
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import fieldgym
from fieldgym import InputError, agents
from fieldgym.envs.tunnel import network
from fieldgym.envs.tunnel.knowledge import REFUSED, SCORED, WEIGHT
from fieldgym.envs.tunnel.network import BASE, BASE_ROW, EAST, NORTH, open_cells
from fieldgym.envs.tunnel.sensors import RAY_ANGLES
from fieldgym.robots import rover

EXACT = {"lidar_noise": 0, "pose_noise": 0}
SHARE, REPORT, DROP = np.eye(5)[2:]


def make(worlds=1, seed=0, **settings):
    env = fieldgym.make_team_vec("TunnelSearch-v0", worlds, num_threads=1, **settings)
    env.reset(seed=seed)
    return env, env.engine.task


def run(env, action, steps=1):
    for _ in range(steps):
        step = env.engine.step(np.broadcast_to(action, env.action_space.shape))
    return step


def place(task, robot, tile):
    task.worlds.field("qpos")[0, 11 * robot :][:2] = network.CENTRES[tile] * task.config.tile


def give_find(task, robot, kind, miss=0.0, weight=1e4):
    """A find that is `miss` full-size metres from its artifact."""
    task.known.finds[0, robot, kind, :3] = *(task.artifacts[0, kind] + (miss / 20, 0)), weight


@pytest.mark.parametrize(("tiles", "loops"), [(8, 1), (24, 2), (36, 6)])
def test_networks_are_connected_with_their_loops_and_artifacts(tiles, loops):
    _, task = make(20, tiles=tiles, loops=loops)
    for exits, costs, artifacts in zip(
        task.networks, task.mission.maps.costs, task.artifacts, strict=True
    ):
        present = exits > 0
        assert (present.sum(), np.count_nonzero([exits & EAST, exits & NORTH])) == (
            tiles,
            tiles - 1 + loops,
        )
        assert connected_components(np.isfinite(costs[present][:, present]))[0] == 1
        homes = {network.tile_at(*artifact) for artifact in artifacts[:5]}
        assert len(homes - {BASE, BASE + 1}) == 5 and present[list(homes)].all()
    assert len({each.tobytes() for each in task.networks}) > 10


def test_most_of_a_standard_network_is_beyond_the_base_stations_direct_reach():
    _, task = make(50)
    within = (task.mission.maps.costs[:, BASE] <= task.config.path_loss.cost_max).sum(
        axis=1
    ) / task.config.tiles
    assert within.mean() < 0.35 and np.mean(within < 0.5) > 0.9


def test_the_lidar_agrees_with_mujocos_rays_on_the_whole_network():
    env, task = make(sensors=EXACT)
    spec = mujoco.MjSpec()
    for i, j in np.argwhere(~open_cells(task.networks[0])) - 1:
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX, size=(1, 1, 1), pos=(2 * i, 2 * (j - 2 * BASE_ROW), 0)
        )
    discs = [spec.worldbody.add_body(mocap=True) for _ in range(2)]
    for disc in discs:
        disc.add_geom(size=(0.25, 0, 0))
    model = spec.compile()
    data, policy, observation = (
        mujoco.MjData(model),
        agents.load("scripted", env),
        run(env, 0).observation,
    )
    for _ in range(100):
        observation = run(env, policy(observation)).observation
        places = np.pad(task.motion[0, :, :2] * 4, ((0, 0), (0, 1)))
        data.mocap_pos = places[1:]
        mujoco.mj_forward(model, data)
        rays = [
            np.array([np.cos(angle), np.sin(angle), 0])
            for angle in task.motion[0, 0, 2] + RAY_ANGLES
        ]
        true = [mujoco.mj_ray(model, data, places[0], ray, None, 1, -1, None) for ray in rays]
        np.testing.assert_allclose(6 * observation[0, 0, :24], np.minimum(true, 6), atol=1e-5)
    assert task.senses.searched[0].sum() > 5


def test_rovers_move_by_their_wheels_and_skid_in_a_turn():
    env, task = make(shrink=1)
    run(env, [[1, 0, 0, 0, 0], [0, 0.5, 0, 0, 0], [1, 0, 0, 0, 0]], 15)
    assert 1.85 < task.motion[0, 2, 3] <= 2
    assert 1.2 < task.motion[0, 1, 4] < 0.8 * 2.5
    env.model.pair_friction[:] = 1e-5
    env.reset(seed=0)
    run(env, [1, 0, 0, 0, 0], 15)
    assert np.abs(task.motion[0, :, 3]).max() < 0.05


def test_no_rover_gets_into_the_rock_or_another_however_it_drives():
    env, _ = make(4, robots=8, sensors=EXACT)
    random, least = np.random.default_rng(0), 1.0
    for _ in range(15):
        action = np.stack([np.ones((4, 8)), *random.uniform(-0.4, 0.4, (4, 4, 8))], axis=-1)
        for _ in range(10):
            step = run(env, action)
            least = min(least, 6 * step.observation[..., :24].min())
            assert not step.terminated.any()
    assert 0.12 < least < 0.23  # the bumper's radius is 0.22 m


@pytest.mark.parametrize(("miss", "score"), [(4.99, 1), (5.01, 0)])
def test_a_report_scores_within_five_metres_and_a_repeat_is_free(miss, score):
    env, task = make()
    for robot in (0, 1):
        give_find(task, robot, 2, miss)
    assert run(env, SHARE, 3).info["attempts_used"] == 0
    first, later = run(env, REPORT), run(env, REPORT + SHARE, 3)
    assert (first.info["reward_score"], later.info["score"], later.info["attempts_used"]) == (
        score,
        score,
        1,
    )
    assert task.known.finds[0, 2, 2, SCORED if score else REFUSED] > 0


@pytest.mark.filterwarnings("ignore:.*success needs 4 scored reports")
def test_the_run_fails_when_attempts_run_out_and_succeeds_at_the_deadline_with_enough():
    env, task = make(attempts=2)
    for kind in range(3):
        give_find(task, 0, kind, miss=9 * (kind < 2))
    step = run(env, REPORT)
    assert (step.terminated, step.info["failure_attempts"], step.info["score"]) == (True, True, 0)
    for found, success in ((4, True), (3, False)):
        env, task = make(time_limit=0.2)
        for kind in range(found):
            give_find(task, 0, kind)
        assert not run(env, REPORT).terminated
        step = run(env, 0)
        assert (step.info["is_success"], step.terminated, step.truncated) == (
            success,
            success,
            not success,
        )


@pytest.mark.parametrize(("link", "score"), [("real", 0), ("perfect", 1)])
def test_a_find_deep_inside_stays_with_its_robot_unless_the_radio_is_perfect(link, score):
    env, task = make(link=link)
    place(task, 0, np.nan_to_num(task.mission.maps.costs[0, BASE], posinf=0).argmax())
    give_find(task, 0, 0)
    step = run(env, SHARE + REPORT, 10)
    assert (step.info["score"], task.known.finds[0, 1, 0, WEIGHT] > 0) == (score, bool(score))


def test_a_robot_observes_nothing_of_teammates_that_it_cannot_hear():
    seen = []
    for rank in (-1, -2):
        env, task = make(sensors=EXACT | {"detector_range": 0.01}, observe_map=True, link="off")
        place(task, 0, np.nan_to_num(task.mission.maps.costs[0, BASE], posinf=0).argsort()[rank])
        give_find(task, 0, rank + 2)
        seen.append(run(env, SHARE + REPORT + DROP, 5).observation[0])
    np.testing.assert_allclose(seen[0][1:], seen[1][1:], atol=1e-6)
    assert np.abs(seen[0][0] - seen[1][0]).max() > 0.1


def test_a_breadcrumb_relays_after_its_delay_and_they_run_out():
    env, task = make(
        path_loss={"fading_var_db2": 0, "cost_to_exponent": 0}, sensors={"detector_range": 0.01}
    )
    costs = task.mission.maps.costs[0]
    far, middle = next(
        (a, b)
        for a in range(48)
        for b in range(48)
        if costs[BASE, a] > 10 >= max(costs[b, [a, BASE]])
    )
    place(task, 0, far)
    place(task, 1, middle)
    give_find(task, 0, 0)
    action = [REPORT, DROP, np.zeros(5)]
    assert (run(env, action, 30).info["score"], run(env, action).info["score"]) == (0, 1)
    assert (run(env, action, 30).info["relays"], task.mission.breadcrumbs.carried[0].tolist()) == (
        1,
        [3, 0, 3],
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"robots": 9},
        {"tiles": 10, "loops": 2},
        {"tiles": 8, "artifacts": 7, "loops": 0},
        {"dt": 0.5},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        make(**settings)


def test_the_rovers_description_agrees_with_its_model():
    model = rover.load().compile()
    assert model.body("chassis").subtreemass == pytest.approx(17)
    for number, wheel in enumerate(rover.WHEELS):
        assert model.actuator(number).name == wheel
        assert model.geom(wheel).size[0] == rover.WHEEL_RADIUS
        assert abs(model.body(wheel).pos[1]) == rover.HALF_TRACK
        assert model.actuator(wheel).ctrlrange[1] * rover.WHEEL_RADIUS == rover.TOP_SPEED
