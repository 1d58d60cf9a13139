"""The subsea baselines: the observer of the joints' lag, and the missions' variants."""

import copy

import gymnasium as gym
import numpy as np
import pytest

from fieldgym import InputError, agents
from fieldgym.agents.subsea.observer import LoadObserver
from fieldgym.envs.subsea.executive.program import Skill
from fieldgym.evaluation.episodes import evaluate

NUMB = {"sensing.force": False}
SMALL = {"robot": "bluerov2", "connector": "light"}
NEAR_START = {"start.distance": (2, 2), "start.bearing": 0, "start.heading": 0}


@pytest.mark.parametrize(
    ("equipment", "axes"),
    [({}, [0, 1, 2]), (SMALL, [1])],  # four joints cannot tell a push from a lift
)
def test_the_observer_follows_the_true_force(equipment, axes):
    env = gym.make("fieldgym/PlugInsert-v1", config=equipment).unwrapped
    policy = agents.load("scripted", env)
    kind = policy.kind
    observer = LoadObserver(env.engine, kind.bar - kind.nose, policy.memory)
    observation, _ = env.reset(seed=1)
    forces = []
    ended = False
    while not ended:
        seen = policy.named(observation[None])
        gap = seen["socket_position"][:, :1] - kind.travel
        felt = observer.feel(seen, gap, np.zeros((1, 3)))["force"]
        forces.append([felt[0, axes], env.engine.task.rov.wrist.true_load[0, axes]])
        observation, _, terminated, truncated, _ = env.step(policy(observation))
        ended = terminated or truncated
    felt, true = np.swapaxes(forces, 0, 1)
    assert (np.linalg.norm(felt - true, axis=0) < 0.4 * np.linalg.norm(true, axis=0)).all()


def test_the_blind_policy_inserts_without_the_wrists_sensor():
    assert evaluate("PlugInsert-v1", "blind", 8, config=NUMB, num_threads=1).success_rate >= 0.6


@pytest.mark.parametrize("id", ["PlugInsert-v1", "PlugExtract-v1"])
def test_a_blind_policy_ignores_the_sensor_and_can_be_copied_and_reset(id):
    env = gym.make(f"fieldgym/{id}").unwrapped
    policy = agents.load("blind", env)
    observations = [env.reset(seed=1)[0]]
    actions = []
    for _ in range(60):
        actions.append(policy(observations[-1]))
        observations.append(env.step(actions[-1])[0])

    again = copy.deepcopy(policy)
    again.reset()
    for observation, action in zip(observations, actions, strict=False):
        for name in ("force", "torque"):
            observation[env.observation_slices[name]] = 50
        np.testing.assert_array_equal(again(observation), action)


@pytest.mark.parametrize(
    ("policy", "config"),
    [
        ("simple", {"sensing.position_bias": 0.01}),
        ("blind", NUMB),
        ("oracle", {"sensing.position_bias": 0.06, "retries": 0}),
    ],
)
def test_each_baseline_fetches_and_mates_a_plug(policy, config):
    settings = {**NEAR_START, **config, "time_limit": 90}
    assert evaluate("PlugMission-v1", policy, 1, config=settings, num_threads=1).success_rate == 1


def test_the_missions_oracle_aims_at_the_true_plug_whatever_its_fixes():
    env = gym.make("fieldgym/PlugPanel-v1", config=NEAR_START).unwrapped
    oracle = agents.load("oracle", env)
    observation, _ = env.reset(seed=1)
    task = env.engine.task
    task.bias[0, :, :3] = (0, 0.03, 0)
    while not observation[env.observation_slices["skill"]][Skill.GRASP]:
        observation, *_ = env.step(oracle(observation))

    plug = task.executive.plug_at_hand[0]
    bar = task.plugs.poses[:, plug].apply((task.plugs.lengths.bar[plug], 0, 0))
    way = task.rov.tool.locate(bar)
    assert np.linalg.norm(oracle.named(observation[None])["target_position"] - way) > 0.02
    np.testing.assert_allclose(
        oracle.perceive(observation[None])["target_position"], way, atol=1e-4
    )


def test_a_mission_refuses_to_borrow_the_blind_insertion_alone(tmp_path):
    mate = '{do="mate", socket="socket", policy="blind", made_for="PlugInsert-v1"}'
    mission = tmp_path / "mission.toml"
    mission.write_text(f'step = [{{do="grasp", plug="male"}}, {mate}]', encoding="utf-8")
    with pytest.raises(InputError, match="step 2 .*every command"):
        agents.load("scripted", gym.make("fieldgym/PlugMission-v1", mission=str(mission)))


@pytest.mark.parametrize("equipment", [{}, SMALL])
def test_the_servo_knows_how_the_vehicles_spin_carries_the_nose(equipment):
    env = gym.make("fieldgym/PlugInsert-v1", config=equipment).unwrapped
    policy = agents.load("proportional", env)
    seen = policy.named(env.reset(seed=0)[0][None].astype(float))
    seen["vehicle_velocity"] = np.array([[0, 0, 0, 0, 0, 1.0]])
    rov = env.engine.task.rov
    x, y, _ = rov.pose[0].locate(rov.tool[0].position)
    speed = np.linalg.norm(policy.senses(seen).drift)
    assert speed == pytest.approx(np.hypot(x, y), abs=0.02)
