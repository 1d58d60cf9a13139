import numpy as np
import pytest

import fieldgym
from fieldgym import agents
from fieldgym.envs.subsea.insert_channels import TRUTH
from fieldgym.envs.subsea.team_link import SPOTTER, WORKER
from fieldgym.train import evaluate

ID = "fieldgym/PlugTeam-v1"
CUT = {"link": {"modem": {"extra_loss": 1}}}
NEAR_CHART = {"chart": {"position": 0.2, "height": 0.1}}


def watch(steps, worlds=4, **keywords):
    """The scripted spotter beside a worker that holds still: observations and the last info."""
    env = fieldgym.make_team_vec(ID, worlds, num_threads=1, **keywords)
    policy = agents.load("scripted", env)
    seen = [env.reset(seed=0)[0]]
    for _ in range(steps):
        action = policy(seen[-1])
        action[:, WORKER] = 0
        observation, *_, info = env.step(action)
        seen.append(observation)
    return env, np.array(seen), info


@pytest.mark.parametrize(
    ("policy", "config", "least"),
    [
        ("scripted", {"time_limit": 25}, 0.7),
        ("simple", {"time_limit": 30}, 0.5),
        ("pretrained", {}, 0.5),
        ("oracle", {"time_limit": 20, **CUT}, 0.8),
        ("blind", {"time_limit": 40, **CUT, **NEAR_CHART}, 0.15),
    ],
)
def test_each_policy_mates_where_it_has_what_it_needs(policy, config, least):
    assert evaluate(ID, policy, 6, config=config, num_threads=1).success_rate >= least


def test_only_packets_tell_the_worker_where_the_socket_is():
    env, seen, cut = watch(40, config=CUT)
    for name in ("heard", "message", "fix", "sighted", "in_view", "spotter_position"):
        assert not seen[:, :, WORKER, env.observation_slices[name]][..., :2].any()
    assert cut["fixes_sent"].min() > 0 and cut["estimate_error"].min() > 0.2
    assert not env.engine.task.rov.rig.tracker.valid.any()
    *_, linked = watch(40)
    assert linked["estimate_error"].max() < 0.15


def test_the_workers_own_channels_do_not_give_the_socket_away(fitted_miss):
    env, seen, _ = watch(12, 300, config=CUT)
    worker = np.hstack(seen[::6, :, WORKER])
    spotter = seen[-1, :, SPOTTER]
    # The error of the worker's estimate, in the tool frame.
    estimate = seen[-1, :, WORKER, env.observation_slices["socket_position"]]
    error = env.engine.true_state()[:, TRUTH.slices["socket_position"]] - estimate
    held_out = error[: len(error) // 4]
    guessing = np.sqrt(np.mean(np.square(held_out).sum(axis=1)))
    assert guessing > 0.6 and fitted_miss(worker, error, 0.5) > 0.95 * guessing
    # The same network finds it where it is to be found.
    has_fix = spotter[:, env.observation_slices["in_view"]].all(axis=1)
    fix = spotter[:, env.observation_slices["fix"]]
    assert fitted_miss(np.hstack([estimate, fix])[has_fix], error[has_fix], 0.5) < 0.3 * guessing


def test_the_silt_is_what_blinds_the_workers_tracker():
    at_the_socket = {"chart": {"position": 0, "height": 0}, **CUT}
    ages = []
    for sea in ({}, {"silt": 0}):
        env, seen, _ = watch(10, config={**at_the_socket, "sea": sea})
        ages.append(seen[-1, :, WORKER, env.observation_slices["fix_age"]])
    assert ages[0].min() > 0.99 and ages[1].min() < 0.5


def test_the_spotter_sights_things_where_they_are():
    env, seen, _ = watch(40, difficulty="easy", config={"spotter": {"position_noise": 0}})
    task = env.engine.task
    assert task.in_view.all()
    sighted = seen[-1, :, SPOTTER, env.observation_slices["sighted"]].reshape(-1, 2, 3)
    _, socket = task.spotter.pose[:, None].apply(sighted).swapaxes(0, 1)
    true = task.worlds.field("xpos")[:, task.worlds.model.body("socket").id]
    np.testing.assert_allclose(np.linalg.norm(socket - true, axis=1), task.kind.mouth + 0.01, 1e-3)


@pytest.mark.parametrize("equipment", [{}, {"robot": "bluerov2", "connector": "light"}])
def test_no_error_of_the_chart_starts_a_vehicle_in_contact(equipment):
    env = fieldgym.make_team_vec(ID, 100, num_threads=1, difficulty="hard", **equipment)
    env.reset(seed=0)
    env.step(np.zeros(env.action_space.shape))
    task = env.engine.task
    # The worker's gauge also feels the push along the plug, of which the water gives a little.
    assert task.gauge.peak.max() < 1 and not task.spotter.gauge.peak.any()
