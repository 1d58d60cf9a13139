import gymnasium as gym
import numpy as np
import pytest

from fieldgym import agents, validate
from fieldgym.sim import rotations
from fieldgym.train import evaluate

ID = "fieldgym/PlugInsert-v0"
FORWARD = np.array([1.0, 0, 0, 0, 0, 0])
ON_AXIS = {"start": {"offset": 0, "angle": 0, "distance": (0.2, 0.2)}}


def test_the_physics_validates():
    assert [check for check in validate.run("subsea") if not check.passed] == []


@pytest.mark.parametrize(
    ("policy", "difficulty", "config", "floor"),
    [
        ("scripted", "standard", None, 0.98),
        ("scripted", "standard", {"timestep": 0.005}, 0.98),
        ("scripted", "hard", None, 0.8),
        ("pretrained", "standard", None, 0.98),
        ("pretrained", "hard", None, 0.85),
    ],
)
def test_shipped_policies_succeed(policy, difficulty, config, floor):
    assert (
        evaluate(ID, policy, 50, difficulty=difficulty, config=config, num_threads=1).success_rate
        >= floor
    )


def test_the_pretrained_policy_does_not_pry():
    result = evaluate(ID, "pretrained", 32, num_threads=1)
    assert max(episode.metrics["peak_torque"] for episode in result.successes) < 100


def test_starts_fill_the_stated_ranges():
    env = gym.make_vec(ID, 400)
    env.reset(seed=0)
    pose = env.engine.task.mating.relative_pose("socket", "plug")
    distance = pose[:, 0] - 0.079
    offset = np.hypot(pose[:, 1], pose[:, 2])
    angles = rotations.to_rpy(pose[:, 3:])
    assert (distance.min(), distance.max(), offset.max()) == pytest.approx(
        (0.2, 0.5, 0.15), abs=0.004
    )
    np.testing.assert_allclose([-angles.min(axis=0), angles.max(axis=0)], 0.3, atol=0.01)
    speed = np.linalg.norm(env.engine.task.rov.current.velocity, axis=1)
    assert 0.24 < speed.max() <= 0.25


def test_estimates_have_the_stated_noise_and_bias():
    seen = {}
    for level in ("easy", "standard", "hard"):
        env = gym.make_vec(ID, 400, difficulty=level, config=ON_AXIS)
        observation, _ = env.reset(seed=0)
        seen[level] = observation[:, env.observation_slices["socket_position"]] - (0.2, 0, 0)
    assert np.abs(seen["easy"]).max() < 1e-6
    assert seen["standard"].std() == pytest.approx(0.003, rel=0.06)
    assert seen["hard"].std() == pytest.approx(np.hypot(0.003, 0.03 / np.sqrt(5)), rel=0.06)


def test_an_idle_vehicle_holds_station_and_feels_nothing():
    env = gym.make_vec(
        ID,
        8,
        config={"sea": {"speed": (0.5, 0.5)}, "variation": 0.2, "sensing": {"force_noise": 0}},
    )
    observation, _ = env.reset(seed=0)
    start = env.engine.task.rov.tool.position.copy()
    for _ in range(50):
        assert np.abs(observation[:, env.observation_slices["force"]]).max() < 0.5
        observation = env.step(np.zeros((8, 6)))[0]
    assert np.abs(env.engine.task.rov.tool.position - start).max() < 1e-3


def test_pushing_the_plug_pushes_the_vehicle_back_and_the_wrist_feels_it():
    env = gym.make(
        ID, difficulty="easy", config=ON_AXIS | {"latch": {"mating_force": 120}}
    ).unwrapped
    policy = agents.load("scripted", env)
    observation, _ = env.reset(seed=0)
    task = env.engine.task
    terminated = False
    while not terminated and task.mating.mean_force[0, 0] < 100:
        observation, _, terminated, *_ = env.step(policy(observation))
    assert -observation[env.observation_slices["force"]][0] == pytest.approx(
        task.mating.applied_force[0, 0, 0], rel=0.1
    )
    assert task.rov.twist[0, :3] @ (1, 0, 1) > 0.001  # m/s, up and away from the socket


def test_ramming_fails_the_episode():
    env = gym.make(ID, difficulty="easy", config=ON_AXIS)
    env.reset(seed=0)
    terminated = False
    while not terminated:
        _, reward, terminated, _, info = env.step(FORWARD)
    assert info["failure_rammed"] and not info["is_success"] and reward < 0


def test_latency_delays_the_action():
    def first_motion(latency):
        env = gym.make(ID, difficulty="easy", latency=latency)
        start = env.reset(seed=0)[0]
        return [abs(env.step(FORWARD)[0][0] - start[0]) > 2e-4 for _ in range(4)].index(True)

    assert [first_motion(latency) for latency in (0, 0.1, 0.3)] == [0, 1, 3]


def test_the_options():
    env = gym.make(
        ID, control="joint", config={"reward": {"kind": "sparse"}, "sensing": {"force": False}}
    )
    env.reset(seed=0)
    for _ in range(10):
        observation, reward, *_ = env.step([0, 0, 0, 0, 0, -1])
    seen = {name: observation[where] for name, where in env.unwrapped.observation_slices.items()}
    np.testing.assert_allclose(seen["joint_velocity"], (0, 0, 0, 0, 0, -0.15), atol=0.005)
    assert reward == 0 and not seen["force"].any() and not seen["torque"].any()


@pytest.mark.parametrize("name", ["PlugInsert-v0", "PlugExtract-v0"])
def test_ramming_at_full_thrust_neither_tunnels_nor_diverges(name):
    env = gym.make_vec(f"fieldgym/{name}", 6, autoreset_mode="disabled")
    env.reset(seed=0)
    task = env.engine.task
    worlds = env.engine.worlds
    worlds.field("geom_xpos")
    worlds.parts = tuple(part for part in worlds.parts if part is not task.rov.autopilot)
    for _ in range(60):
        aim = rotations.unrotate(
            task.rov.pose.attitude, task.socket_poses[0].position - task.rov.tool.position
        )
        task.rov.thrusters.wrench[:, :3] = 2e4 * aim / rotations.length(aim)[:, None]
        worlds.step(10)
        geoms = worlds.field("geom_xpos")[
            :, worlds.model.geom_bodyid >= worlds.model.body("rov").id
        ]
        in_face = rotations.unrotate(task.socket_poses[0].attitude, geoms - (0.2946, 0.45, 1.1006))
        assert not (np.abs(in_face) < (0.19, 0.89, 0.33)).all(axis=-1).any()
    assert not worlds.diverged.any() and task.gauge.peak.min() > 1000
