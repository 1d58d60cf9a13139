"""Driving a robot's model through stretches of logs, many at once as the worlds of a batch."""

import dataclasses
from collections.abc import Iterator, Sequence

import mujoco
import numpy as np

from fieldgym.envs.core.capacity import available_cores
from fieldgym.envs.core.runner import keep_log_out_of_working_directory
from fieldgym.io.errors import InputError
from fieldgym.logs.real import quantities
from fieldgym.logs.real.stretches import ANGLES, SPIN, TIMESTEP, VELOCITY, Motion, Stretch
from fieldgym.physics.marine.thrusters import CommandedThrusters
from fieldgym.physics.marine.water import Hydrodynamics
from fieldgym.robots.subsea import Rig, Robot
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.pose import Pose

_SAG_TIME = 1.0  # s in which a change of load is made up for: slow beside any servo
_MOST_STEPS = 250_000  # of all the worlds of one batch, which bounds the memory
_WORLDS_PER_THREAD = 32  # fewer are not worth waking a thread for


@dataclasses.dataclass(frozen=True)
class Variant:
    """A robot that differs from the model's only in these.

    Attributes:
        hydrodynamics: Those of its hull.
        thrust: A factor on the model's thrust.
    """

    hydrodynamics: Hydrodynamics
    thrust: float = 1.0


@dataclasses.dataclass(frozen=True)
class Run:
    """One world's work: a stretch, the state (9,) to start it from, and perhaps another robot."""

    stretch: Stretch
    state: Floats
    variant: Variant | None = None


class Simulator:
    """A robot in still, open water, with no autopilot.

    Nothing collides: the real arm has shown its path to be clear, and the shapes are rough.

    Args:
        robot: What to simulate.
        density: kg/m^3 of the water.
        jaws: Whether they follow a log. Otherwise they are rigid, which makes a step cheaper.
    """

    def __init__(self, robot: Robot, density: float, jaws: bool = False) -> None:
        keep_log_out_of_working_directory()
        spec = mujoco.MjSpec()
        spec.option.timestep = TIMESTEP
        # The readings are kept within the joints' limits, so only the fingers need constraints.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        if not jaws:
            spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
        spec.compiler.discardvisual = True
        shut_on = None if jaws else robot.gripper.opening
        self._rig = Rig(spec, robot, autopilot=False, density=density, shut_on=shut_on)
        assert isinstance(self._rig.thrusters, CommandedThrusters)  # as it has no autopilot
        self._thrusters = self._rig.thrusters
        self._model = spec.compile()

    def run(self, runs: Sequence[Run]) -> Iterator[Motion]:
        """The motion of each run, in order."""
        longest = max(len(run.stretch.times) for run in runs)
        size = max(_MOST_STEPS // longest, 1)
        for first in range(0, len(runs), size):
            yield from self._run_batch(runs[first : first + size])

    def _run_batch(self, runs: Sequence[Run]) -> Iterator[Motion]:
        rig = self._rig
        threads = min(available_cores(), 1 + len(runs) // _WORLDS_PER_THREAD)
        worlds = BatchWorlds.of(self._model, len(runs), threads, tuple(rig.parts))
        stretches = [run.stretch for run in runs]
        postures = _by_step([stretch.posture for stretch in stretches])
        speeds = _by_step([stretch.joint_speeds for stretch in stretches])
        commands = _by_step([stretch.commands for stretch in stretches])
        jaws = _by_step([self._jaws_of(stretch) for stretch in stretches])

        if rig.jaws is not None:
            rig.jaws.place(worlds.all, jaws[0])
        self._start(worlds, runs, postures[0], speeds[0], commands[0])
        recorded = [rig.pose, rig.twist, rig.arm.position]
        recorded += [] if rig.jaws is None else [rig.jaws.position[:, None]]
        history = [np.empty((len(postures), *live.shape)) for live in recorded]
        # A reading is where the joint was, so its servo is aimed beyond that by its sag.
        sag = rig.arm.sag
        for step in range(len(postures)):
            for past, live in zip(history, recorded, strict=True):
                past[step] = live
            sag += (postures[step] - rig.arm.position) * (TIMESTEP / _SAG_TIME)
            rig.arm.follow(postures[step] + sag, speeds[step])
            self._thrusters.command[...] = commands[step]
            if rig.jaws is not None:
                rig.jaws.follow(jaws[step])
            worlds.step()

        for world, stretch in enumerate(stretches):
            if worlds.diverged[world]:
                raise InputError(
                    f"{stretch.log.name}: the model's physics diverged on it. Check the units of "
                    "its columns, and the robot with `fieldgym robot`."
                )
            yield self._motion([past[: len(stretch.times), world] for past in history])

    def _jaws_of(self, stretch: Stretch) -> Floats:
        if stretch.jaws is None:
            return np.full_like(stretch.times, self._rig.robot.gripper.open)
        return stretch.jaws

    def _start(
        self,
        worlds: BatchWorlds,
        runs: Sequence[Run],
        posture: Floats,
        joint_speeds: Floats,
        command: Floats,
    ) -> None:
        rig = self._rig
        for world, run in enumerate(runs):
            if run.variant is not None:
                rig.water.assign(world, run.variant.hydrodynamics)
                self._thrusters.strength[world] = run.variant.thrust
        states = np.array([run.state for run in runs])
        attitude = rotations.from_rpy(states[:, ANGLES])
        rig.place(worlds.all, Pose(np.zeros((len(runs), 3)), attitude).to_array(), posture)
        velocity = rotations.rotate(attitude, states[:, VELOCITY])
        rig.twist[...] = np.hstack([velocity, states[:, SPIN]])
        rig.arm.velocity[...] = joint_speeds
        self._thrusters.run_at(command)

    def _motion(self, history: Sequence[Floats]) -> Motion:
        robot = self._rig.robot
        poses, twists, *joints = history
        pose = Pose.from_array(poses)
        velocity, spin = np.hsplit(twists, 2)
        names = (*quantities.joint_names(robot), quantities.jaws_name(robot))
        by_name = dict(zip(names, np.hstack(joints).T, strict=False))
        return Motion(pose.position, pose.attitude, velocity, spin, by_name)


def _by_step(series: Sequence[Floats]) -> Floats:
    """(steps, worlds, ...) from each world's (steps, ...). A short one holds its last row."""
    steps = np.arange(max(len(each) for each in series))
    return np.stack([each.take(steps, axis=0, mode="clip") for each in series], axis=1)
