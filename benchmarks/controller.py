"""A `Controller` in a plain MuJoCo loop, beside the environment, on the same episodes.

The loop has an `MjData` and the laws of the water, the latch and the sensors. It has no autopilot
and no tool control: it is sent joint speeds and whole microseconds. Of the environment it takes
only each episode's first state.
"""

import argparse
import collections
import copy
import time
from typing import Any, cast

import mujoco
import numpy as np

from fieldgym import agents
from fieldgym.control import (
    CameraFrame,
    Commands,
    Controller,
    JointState,
    MarkerFix,
    Odometry,
    WristLoad,
)
from fieldgym.control.lookback import OPTICAL
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.info import outcome_of
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.seeds import evaluation_seed
from fieldgym.envs.subsea.insert import PlugInsertV1
from fieldgym.evaluation.statistics import wilson_interval
from fieldgym.physics.marine.thrusters import CommandedThrusters
from fieldgym.physics.mating import State
from fieldgym.robots.subsea.assembly import HULL
from fieldgym.sim import rotations
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import SingleWorld

TASK = lookup("PlugInsert-v1")


class World(SingleWorld):
    """An `MjData` with parts, whose memory can be set from a snapshot."""

    def take(self, arrays: dict[str, np.ndarray]) -> None:
        for name, memory in self._memory.items():
            memory.values[...] = arrays.get(name, memory.first)


class PlainRobot:
    """Stands in for a robot before a socket: `read` its sensors, `send` commands, and `wait`.

    Args:
        config: the task's settings, without ranges.
    """

    def __init__(self, config: Any) -> None:
        self.config = config
        self._starts = Engine(TASK, config, threads=1)
        self._model = copy.copy(self._starts.worlds.model)
        self._data = mujoco.MjData(self._model)

        site = PlugInsertV1(config)
        spec = site.build()
        rig = site.rov.rig
        self._thrusters = CommandedThrusters(HULL, rig.robot.thrusters, rig.robot.thrust_curve)
        parts = [part for part in site.parts if part not in (rig.autopilot, rig.arm, rig)]
        for part in parts:
            part.attach(spec)
        parts[parts.index(rig.thrusters)] = self._thrusters
        self._world = World(self._data, tuple(parts))
        self._site: Any = site
        self._rig: Any = rig

        joints = rig.robot.arm.joints
        self._positions = [self._model.joint(name).qposadr[0] for name in joints]
        self._velocities = [self._model.joint(name).dofadr[0] for name in joints]
        self._servos = self._model.actuator_ctrladr[[self._model.actuator(n).id for n in joints]]

    def reset(self, seed: int) -> None:
        """Take the first state of the environment's episode with this seed."""
        self._starts.reset(seed=seed)
        self._starts.worlds.copy_out(0, self._model, self._data)
        self._world.take(self._starts.worlds.save(np.arange(1)))
        self._thrusters.wrench[...] = 0.0
        self._locked_for = 0.0
        self._fix: MarkerFix | None = None
        self._frame: CameraFrame | None = None

        task = cast(PlugInsertV1, self._starts.task)
        self._seat_in_marker = task.seat_in_marker[0]
        self._bias = task.bias[0, 0].copy()
        #: The marker's rough pose, as the environment's robot has it from its way there.
        marker = task.seat_estimate[0] @ self._seat_in_marker.inverse()
        self.expected = (marker.position, marker.attitude) if self._rig.tracker else None

    @property
    def thrust(self) -> np.ndarray:
        """N of each thruster."""
        return self._thrusters.thrust[0]

    def read(self) -> dict[str, Any]:
        """The arguments of `Controller.tick`."""
        data = self._data
        now = data.time
        pose = self._rig.navigation.pose[0]
        velocity, spin = np.split(self._rig.navigation.twist[0], 2)
        own_velocity = rotations.unrotate(pose[3:], velocity)
        return {
            "time": now,
            "joints": JointState(now, data.qpos[self._positions], data.qvel[self._velocities]),
            "wrist": WristLoad(now, self._rig.wrist.force[0], self._rig.wrist.torque[0]),
            "odometry": Odometry(now, pose[:3], pose[3:], own_velocity, spin),
            "fix": self._latest_fix(now) if self._rig.tracker else None,
            "frame": self._latest_frame(now) if self._site.eye else None,
        }

    def send(self, commands: Commands) -> None:
        self._data.ctrl[self._servos] = commands.joint_velocity
        curve = self._rig.robot.thrust_curve
        self._thrusters.command[0] = curve.from_pulse_width(commands.pulse_width.round())

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / self._model.opt.timestep)):
            self._world.update()
            mujoco.mj_step(self._model, self._data)
        self._locked_for += seconds * (self._site.mating.state[0, 0] == State.FIXED)

    def outcome(self) -> str:
        """As the task would judge it, and empty while the episode goes on."""
        config = self.config
        if self._site.gauge.peak[0] > config.force_limit:
            return "rammed"
        for cause, passed in self._site.realism.damage.failures(config.limits).items():
            if passed[0]:
                return cause
        if self._locked_for and self._site._axial.peak_pull[0] > config.latch.unmating_force:
            return "yanked"
        if self._locked_for > config.settle_time:
            return "success"
        return "timeout" if self._data.time >= config.time_limit else ""

    def _latest_fix(self, now: float) -> MarkerFix | None:
        tracker = self._rig.tracker
        taken_at = now - tracker.age[0, 0]
        is_new = self._fix is None or taken_at > self._fix.time + self._model.opt.timestep / 2
        if tracker.valid[0, 0] and is_new:
            # The task's `sensing.*_bias` is an error in the seat, in the navigation's axes.
            camera = tracker.in_world[0, 0] @ tracker.in_camera[0, 0].inverse() @ OPTICAL
            seat = tracker.in_world[0, 0] @ self._seat_in_marker
            turned = rotations.multiply(rotations.from_rotvec(self._bias[3:]), seat.attitude)
            biased = Pose(seat.position + self._bias[:3], turned)
            marker = (biased @ self._seat_in_marker.inverse()).relative_to(camera)
            self._fix = MarkerFix(taken_at, marker.position, marker.attitude)
        return self._fix

    def _latest_frame(self, now: float) -> CameraFrame:
        if self._frame is None or now > self._frame.time + self.config.dt - 1e-6:
            images = self._site.eye.images(self._world.all)
            self._frame = CameraFrame(now, images["image"][0], images["depth"][0])
        return self._frame


def drive(
    controller: Controller,
    robot: PlainRobot,
    seed: int,
    rate: float = 50.0,
    expects: bool = True,
    ticks: list[tuple[bool, float]] | None = None,
) -> str:
    """The outcome of one episode in the plain loop. A stop of the controller is a failure.

    Args:
        controller: what runs it.
        robot: what it runs on.
        seed: the episode's.
        rate: Hz of the ticks.
        expects: whether the controller is told the marker's rough pose.
        ticks: gains, for each tick, whether the policy ran and the s of CPU that it took.
    """
    robot.reset(seed)
    controller.reset(robot.thrust)
    controller.start(robot.expected if expects else None)
    while not robot.outcome():
        readings = robot.read()
        last_observation = controller.observation
        started = time.thread_time()
        commands = controller.tick(**readings)
        seconds = time.thread_time() - started
        if ticks is not None:
            ticks.append((controller.observation is not last_observation, seconds))
        if commands.state != "running":
            return "stopped: " + commands.reason.partition(" is ")[0]
        robot.send(commands)
        robot.wait(1 / rate)
    return robot.outcome()


def in_environment(policy: str, config: Any, first_seed: int, count: int) -> list[str]:
    """The outcomes of the same episodes in the environment."""
    engine = Engine(TASK, config, count, threads=1)
    agent = agents.load(policy, engine)
    step = engine.reset(seed=first_seed)
    outcomes: dict[int, str] = {}
    while len(outcomes) < count:
        step = engine.step(agent(engine.present(step)))
        for world in np.flatnonzero(step.terminated | step.truncated).tolist():
            outcomes.setdefault(world, outcome_of(step.info, world))
    return [outcomes[world] for world in range(count)]


def describe(name: str, outcomes: list[str]) -> None:
    counts = collections.Counter(outcomes)
    wins = counts.pop("success", 0)
    low, high = wilson_interval(wins / len(outcomes), len(outcomes))
    print(f"{name}: {wins / len(outcomes):.1%} ({low:.1%} to {high:.1%}); {dict(counts)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="pretrained")
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--rate", type=float, default=50.0, help="Hz of the ticks")
    parser.add_argument("--no-expected", action="store_true", help="start from the first fix")
    for setting in ("robot", "connector", "observation"):
        parser.add_argument(f"--{setting}", default=argparse.SUPPRESS)
    options = vars(parser.parse_args())
    policy, count, rate, no_expected = (
        options.pop(name) for name in ("policy", "episodes", "rate", "no_expected")
    )

    config = Controller(policy, **options).config
    controller = Controller(policy, config=config, delay=config.latency)
    robot = PlainRobot(config)
    first_seed = evaluation_seed(0)
    ticks: list[tuple[bool, float]] = []
    seeds = range(first_seed, first_seed + count)
    describe("Environment", in_environment(policy, config, first_seed, count))
    describe(
        "Plain loop",
        [drive(controller, robot, seed, rate, not no_expected, ticks) for seed in seeds],
    )
    for name, with_policy in (("with", True), ("without", False)):
        times = [1000 * seconds for ran, seconds in ticks if ran == with_policy]
        if times:
            median, slow, slowest = np.percentile(times, (50, 99, 100))
            print(
                f"ms of CPU in a tick {name} the policy: median {median:.2f}, "
                f"99% under {slow:.2f}, most {slowest:.2f}"
            )


if __name__ == "__main__":
    main()
