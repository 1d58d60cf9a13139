import mujoco
import numpy as np
import pytest

import fieldgym
from fieldgym import agents
from fieldgym.sim import rotations
from fieldgym.train import evaluate

ID = "fieldgym/PlugTeam-v0"
WORKER, SPOTTER, SEND = 0, 1, 10
CUT = {"link": {"modem": {"extra_loss": 1}}}
LOSSLESS = {"link": {"modem": {"extra_loss": 0}}}


def play(steps, worlds=4, change=lambda action: None, **keywords):
    """Each channel as (steps, worlds, agents, size), under scripted actions that `change` edits."""
    env = fieldgym.make_team_vec(ID, worlds, num_threads=1, **keywords)
    policy = agents.load("scripted", env)
    seen = [env.reset(seed=0)[0]]
    infos = []
    for _ in range(steps):
        action = policy(seen[-1])
        change(action)
        observation, *_, info = env.step(action)
        seen.append(observation)
        infos.append(info)
    return {
        name: np.array(seen)[..., where] for name, where in env.observation_slices.items()
    }, infos


def only_watch(action):
    action[:, WORKER, :6] = 0
    action[:, SPOTTER, SEND] = 1


@pytest.mark.parametrize(
    ("policy", "config", "least", "most"),
    [("scripted", None, 0.9, 1), ("pretrained", None, 0.8, 1), ("scripted", CUT, 0, 0.29)],
)
def test_success_needs_the_link(policy, config, least, most):
    assert least <= evaluate(ID, policy, 16, config=config, num_threads=1).success_rate <= most


def test_each_world_loses_the_share_of_packets_that_it_drew():
    config = {"link": {"packets": 100, "modem": {"extra_loss": (0, 1)}}}
    _, infos = play(80, 8, only_watch, config=config)
    last = infos[-1]
    lost = 1 - last["fixes_received"] / last["fixes_sent"]
    assert np.corrcoef(lost, last["link.modem.extra_loss"])[0, 1] > 0.85


def test_fixes_arrive_late_and_whole_and_are_rationed():
    seen, infos = play(80, 1, only_watch, config={"link": LOSSLESS["link"] | {"packets": 5}})
    sent = np.flatnonzero(seen["modem"][:, 0, SPOTTER, 2] == 0)
    arrived = np.flatnonzero(seen["heard"][:, 0, WORKER, 1])
    assert len(sent) == infos[-1]["fixes_received"][0] == 5
    assert sent[0] == seen["in_view"][:, 0, SPOTTER].all(axis=1).argmax() > 10
    # 32 bytes at 1,000 bit/s take 0.256 s, and follow each other without a gap.
    np.testing.assert_array_equal(arrived - sent[0], np.ceil(2.56 * np.arange(1, 6)))
    np.testing.assert_array_equal(
        seen["message"][arrived, 0, WORKER], seen["fix"][sent, 0, SPOTTER]
    )


def test_a_late_fix_corrects_the_estimate_of_a_moving_arm():
    exact = {"drift": 0, "spotter": {"position_noise": 0, "angle_noise": 0}}
    _, infos = play(60, difficulty="easy", config=exact)
    assert infos[0]["estimate_error"].min() > 0.03 and infos[-1]["estimate_error"].max() < 1e-9


def test_the_worker_learns_nothing_but_by_packets():
    def hover(action):
        action[:, SPOTTER] = 0

    watched, alone = play(50, config=CUT)[0], play(50, change=hover, config=CUT)[0]
    assert watched["in_view"][-1, :, SPOTTER].all() and not alone["in_view"].any()
    for name in ("heard", "message", "fix", "in_view", "spotter_position"):
        np.testing.assert_array_equal(watched[name][:, :, WORKER], alone[name][:, :, WORKER])
    np.testing.assert_allclose(
        *(run["socket_position"][:, :, WORKER] for run in (watched, alone)), atol=0.025
    )
    assert not watched["socket_position"][:, :, SPOTTER].any()


def test_a_worker_that_talks_does_not_hear():
    def both_talk(action):
        action[:, :, SEND] = 1

    seen, infos = play(60, change=both_talk, difficulty="easy")
    assert seen["heard"][-1, :, SPOTTER, 0].all()
    assert infos[-1]["fixes_sent"].min() > 3 and not infos[-1]["fixes_received"].any()


def test_a_spotter_that_flies_into_the_panel_fails():
    def dive(action):
        action[:, WORKER, :6] = 0
        action[:, SPOTTER, 8] = -0.6

    assert np.any([info["failure_collided"] for info in play(70, change=dive)[1]], axis=0).all()


def test_the_view_is_blocked_where_mujocos_rays_are():
    env = fieldgym.make_team_vec(ID, 1)
    env.reset(seed=0)
    task = env.engine.task
    random = np.random.default_rng(0)
    ids = np.array([0])
    model, data = env.model, env.data
    for name in ("spotter", "plug", "socket"):
        model.geom_group[model.geom_bodyid == model.body(name).id] = 5
    points = task.watched_points(ids)
    tally = np.zeros((2, 2), int)
    for _ in range(300):
        x, y, z = offset = random.uniform((-2.5, -3, 0), (4, 3, 1.5))
        turn = (0, np.arctan2(z, np.hypot(x, y)) - 0.35, np.arctan2(-y, -x))
        task.spotter.pose.position[0] = task.mouth + offset
        task.spotter.pose.attitude[0] = rotations.from_rpy(turn)
        lens = task.spotter.lens(task.spotter.pose[0])
        seen, ranges = task.spotter.look(ids, points, np.array([9.0]))
        ray = (task.mouth - lens) / ranges[0, 1]
        hit = mujoco.mj_ray(
            model, data, lens, ray, np.array([1, 1, 1, 1, 1, 0], np.uint8), True, -1, None
        )
        tally[int(seen[0, 1]), int(not 0 <= hit < ranges[0, 1])] += 1
        assert not task.spotter.look(ids, points, ranges.min(axis=1) - 0.01)[0].any()
    # Round solids block as their boxes do, so a few clear rays are lost.
    # No blocked one gets through.
    assert tally[1, 0] == 0 and tally[0, 1] < 20 and tally.diagonal().min() > 50


def test_a_vehicle_of_varied_mass_moves_alike_wherever_it_is():
    twists = []
    for height in (2.0, 20.0):
        env = fieldgym.make_team_vec(ID, 4, num_threads=1, config={"variation": 0.2})
        env.reset(seed=0)
        spotter = env.engine.task.spotter
        spotter.pose.position[:, 2] += height
        spotter.autopilot.station[:, 2] += height
        action = np.zeros(env.action_space.shape)
        action[:, SPOTTER, 6:10] = 1
        for _ in range(10):
            env.step(action)
        twists.append(spotter.twist.copy())
    assert np.abs(twists[0]).max() > 0.3
    np.testing.assert_allclose(*twists, atol=1e-6)
