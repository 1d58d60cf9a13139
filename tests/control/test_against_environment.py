"""The controller sees and commands what the environment does, and wins as often."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from fieldgym import agents
from fieldgym.agents.history import Recall
from fieldgym.agents.network import Network, interface
from fieldgym.agents.trained_settings import trained_settings
from fieldgym.control import CameraFrame, Controller, JointState, MarkerFix, Odometry, WristLoad
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.form import split
from fieldgym.envs.core.registry import lookup
from fieldgym.sim import rotations
from fieldgym.sim.pose import Pose

ROOT = Path(__file__).parents[2]
TASK = lookup("PlugInsert-v1")
SMALL = {"robot": "bluerov2", "connector": "light"}
OWN_ROBOT = """
format = 1
base = "rexrov"
arm.mount = [1.35, 0.2, -0.6]
thrusters = { scale = 0.8, pulse_range = [1000, 2000] }
"""
UNBIASED = {"sensing": {"position_bias": 0, "angle_bias": 0}}
UNIX_TIME = 1.8e9  # s

# What follows from a fix differs a little: ticks at 10 Hz place the camera only roughly.
TOLERANCES = {
    "socket_position": 1e-3,
    "socket_near": 0.03,
    "socket_rotation": 1e-3,
    "achieved_goal": 1e-3,
}


def readings(engine):
    """What the environment's own sensors say, as a robot would give it."""
    task = engine.task
    rig = task.rov.rig
    now = UNIX_TIME + task.steps[0] * task.dt
    position, attitude = np.split(rig.navigation.pose[0], [3])
    velocity, spin = np.split(rig.navigation.twist[0], 2)
    values = {
        "time": now,
        "joints": JointState(now, rig.arm.position[0], rig.arm.velocity[0]),
        "wrist": WristLoad(now, rig.wrist.force[0] + 7, rig.wrist.torque[0] - 1),  # not zeroed
        "odometry": Odometry(now, position, attitude, rotations.unrotate(attitude, velocity), spin),
    }
    if task.eye:
        pictures = engine.pictures()
        values["frame"] = CameraFrame(now, pictures["image"][0], pictures["depth"][0, ..., 0])
    elif rig.tracker.valid[0, 0]:
        seen = Pose(attitude=(0, 1, 0, 0)) @ rig.tracker.in_camera[0, 0]
        values["fix"] = MarkerFix(now - rig.tracker.age[0, 0], seen.position, seen.attitude)
    return values


def write_run(folder, engine):
    """A network with a history, which moves the tool by all that it senses but the socket."""
    slices = engine.observations.slices
    recall = Recall.of([1, 3], ["force", "last_action"], slices)
    size = engine.observations.size + recall.size
    weights = np.random.default_rng(0).normal(0, 0.02, (size, 6)).astype(np.float32)
    for name in TOLERANCES.keys() & slices.keys():
        weights[slices[name]] = 0
    bias = np.array([0.2, 0.1, -0.1, 0.2, 0.1, -0.1], np.float32)
    about = {**interface(engine), **trained_settings(engine, {})}
    network = Network(
        np.zeros(size), np.ones(size), 5.0, [weights], [bias], ["tanh"], about, recall
    )
    network.save(folder / "policy.npz")


@pytest.mark.parametrize(
    "settings", [{}, {**SMALL, "observation": "goal"}, {**SMALL, "observation": "vision"}], ids=str
)
def test_a_run_folder_sees_and_moves_as_in_the_environment(settings, tmp_path):
    engine = Engine(TASK, TASK.make_config(config=UNBIASED, **settings), threads=1)
    write_run(tmp_path, engine)
    policy = agents.load(tmp_path, engine)
    controller = Controller(tmp_path, delay=engine.config.latency)
    task = engine.task

    for seed in (3, 4):  # the second shows that a reset forgets the first
        step = engine.reset(seed=seed)
        policy.reset()
        controller.reset()
        marker = task.seat_estimate[0] @ Pose(*controller.seat_in_marker).inverse()
        controller.start(None if task.eye else (marker.position, marker.attitude))
        for _ in range(12):
            commands = controller.tick(**readings(engine))
            vector, pictures = split(controller.observation)
            for name, where in engine.observations.slices.items():
                tolerance = TOLERANCES.get(name, 1e-5)
                assert vector[0, where] == pytest.approx(step.observation[0, where], abs=tolerance)
            assert pictures.keys() == step.pictures.keys()
            for name, picture in pictures.items():
                np.testing.assert_array_equal(picture, step.pictures[name])

            step = engine.step(policy(engine.present(step)))
            assert commands.joint_velocity == pytest.approx(task.rov.arm.speed[0], abs=2e-3)
        assert np.abs(commands.joint_velocity).max() > 0.02


def test_it_asks_for_the_thrust_that_the_environment_does():
    timestep = TASK.make_config().timestep
    engine = Engine(TASK, TASK.make_config("hard", dt=timestep), threads=1)
    thrusters = engine.task.rov.thrusters
    controller = Controller("idle")
    engine.reset(seed=0)
    first = thrusters.thrust[0]
    controller.reset(first)
    controller.tick(**readings(engine))
    for _ in range(200):
        engine.step(np.zeros((1, 6)))
        commands = controller.tick(**readings(engine))
        assert commands.thrust == pytest.approx(thrusters.asked()[0], abs=1e-2)
    assert np.abs(commands.thrust - first).max() > 10


@pytest.mark.parametrize(
    "settings",
    [{}, {**SMALL, "difficulty": "easy"}, {"robot": "mine.toml"}],
    ids=["rexrov", "bluerov2", "own"],
)
def test_a_plain_mujoco_loop_wins_as_often_as_the_environment(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.toml").write_text(OWN_ROBOT)
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "controller.py"))
    # With little bias nearly every episode is won, so that a few of them tell something.
    kind = {"sensing.position_bias": 0.005, "grip": {"offset": 0, "turn": 0}}
    config = TASK.make_config(config=kind, **settings)
    controller = Controller("scripted", config=config, delay=config.latency)
    robot = benchmark["PlainRobot"](config)
    in_loop = [benchmark["drive"](controller, robot, seed) for seed in range(3)]
    in_environment = benchmark["in_environment"]("scripted", config, 0, 3)
    assert in_environment.count("success") >= 2
    assert abs(in_loop.count("success") - in_environment.count("success")) <= 1, in_loop
    assert in_loop.count("success") >= 2
