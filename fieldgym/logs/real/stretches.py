"""A stretch of a log: the state in which the model starts it, and what its sensors would read."""

import dataclasses
import functools
import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fieldgym.logs.real import quantities
from fieldgym.logs.real.log import Log, Signal
from fieldgym.physics.marine.floating import STANDARD_GRAVITY
from fieldgym.robots.subsea import Robot, statics
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats

TIMESTEP = 0.01  # s, as in the tasks

#: The parts of a start state: roll, pitch and yaw; then m/s and rad/s in the hull's axes.
ANGLES, VELOCITY, SPIN = slice(0, 3), slice(3, 6), slice(6, 9)
STATE_SIZE = 9

# s. Readings come with uneven delays, and an arm that followed them exactly would shake the hull.
_ARM_SMOOTHING = 0.05
_FIRST_STEPS = 2  # whose acceleration is off: the added mass learns of the arm's load a step late
_UP = np.array([0.0, 0.0, 1.0])
_GAUGES = ("z", quantities.DEPTH, "mocap_z")


@dataclasses.dataclass(frozen=True)
class Motion:
    """How the model moved, at each time step from its start. It starts at the origin.

    Attributes:
        position: (steps, 3), m.
        attitude: (steps, 4).
        velocity: (steps, 3), m/s in the world's axes.
        spin: (steps, 3), rad/s in the hull's axes.
        joints: (steps,) for each joint that was driven, by its name.
    """

    position: Floats
    attitude: Floats
    velocity: Floats
    spin: Floats
    joints: dict[str, Floats]

    @functools.cached_property
    def angles(self) -> Floats:
        """(steps, 3): roll, pitch and yaw, without jumps."""
        return np.unwrap(rotations.to_rpy(self.attitude), axis=0)

    @functools.cached_property
    def body_velocity(self) -> Floats:
        """(steps, 3), m/s in the hull's axes."""
        return rotations.unrotate(self.attitude, self.velocity)

    @functools.cached_property
    def specific_force(self) -> Floats:
        """(steps, 3), m/s^2: what an accelerometer at the hull's origin reads."""
        acceleration = np.gradient(self.velocity, TIMESTEP, axis=0)
        if len(acceleration) > _FIRST_STEPS:
            acceleration[:_FIRST_STEPS] = acceleration[_FIRST_STEPS]
        return rotations.unrotate(self.attitude, acceleration + STANDARD_GRAVITY * _UP)


class Stretch:
    """The part of a log from `start` up to `end`, in s.

    Attributes:
        times: (steps,), s: the model's, from `start` to `end` or just beyond.
        samples: The readings of the motion and the joints in it, by quantity. None is empty.
        posture: (steps, joints), the arm's readings at those times.
        joint_speeds: (steps, joints).
        jaws: (steps,), their position, or `None` if the log lacks it.
        commands: (steps, thrusters), each for the step that begins then.
    """

    def __init__(self, log: Log, robot: Robot, start: float, end: float) -> None:
        self.log = log
        self.robot = robot
        self.start = start
        steps = math.ceil((min(end, log.duration) - start) / TIMESTEP)
        self.times = start + TIMESTEP * np.arange(max(steps, 1) + 1)

        signals = log.signals
        names = (*log.motion, *quantities.joint_names(robot), quantities.jaws_name(robot))
        within = {name: signals[name].between(start, end) for name in names if name in signals}
        self.samples = {name: signal for name, signal in within.items() if len(signal.times)}

        columns = [
            signals[name].at(self.times) if name in signals else np.full_like(self.times, ready)
            for name, ready in zip(quantities.joint_names(robot), robot.ready, strict=True)
        ]
        self.posture = _smoothed(np.clip(np.column_stack(columns), *robot.arm.range.T))
        self.joint_speeds = np.gradient(self.posture, TIMESTEP, axis=0)
        jaws = signals.get(quantities.jaws_name(robot))
        self.jaws = None if jaws is None else np.clip(jaws.at(self.times), *robot.gripper.range)

        thrusters = quantities.thruster_names(robot)
        self.commands = np.zeros((len(self.times), len(thrusters)))
        for number, name in enumerate(thrusters):
            if name in signals:
                self.commands[:, number] = signals[name].held_at(self.times + TIMESTEP / 2)

    def first_state(self, density: float, velocity: Floats | None = None) -> Floats:
        """(9,), the state at its start, from whichever of the log's signals show it.

        Args:
            density: kg/m^3 of the water. Without a reading, the robot tilts as it floats there.
            velocity: (3,), m/s in the hull's axes, for what the log does not show; by default 0.
        """
        angles = self._first_angles(density)
        attitude = rotations.from_rpy(angles)
        in_world = rotations.rotate(attitude, np.zeros(3) if velocity is None else velocity)
        if "mocap_x" in self.samples and "mocap_y" in self.samples:
            tracked = [self._slope("mocap_x"), self._slope("mocap_y"), 0.0]
            in_world[:2] = rotations.unrotate(self._mocap_turn, tracked)[:2]
        for axis, name in enumerate(quantities.POSITION[:2]):
            if name in self.samples:
                in_world[axis] = self._slope(name)
        gauge = self._first_of(*_GAUGES)
        if gauge is not None:
            in_world[2] = self._slope(gauge) * (-1 if gauge == quantities.DEPTH else 1)

        in_body = self._as_read(quantities.VELOCITY, rotations.unrotate(attitude, in_world))
        spin = self._as_read(quantities.SPIN, self._spin_from_angles(angles))
        return np.concatenate([angles, in_body, spin])

    def readings(self, motion: Motion, name: str) -> Floats:
        """(steps,): what the log's signal of this name would have read, had it moved so."""
        values = self._sensed(motion, name)
        sample = self.samples[name]
        lead = sample.values[0] - np.interp(sample.times[0], self.times, values)
        if name in quantities.PLACES:
            return values + lead
        if name in quantities.HEADINGS:
            return values + math.tau * round(lead / math.tau)
        return values

    def errors(self, readings: Floats, name: str) -> Floats:
        """(samples,): the model's `readings` less the log's, at the log's times."""
        sample = self.samples[name]
        errors = np.interp(sample.times, self.times, readings) - sample.values
        if name in quantities.ANGLES:
            return (errors + math.pi) % math.tau - math.pi
        return errors

    def _sensed(self, motion: Motion, name: str) -> Floats:
        if name in quantities.ATTITUDE:
            return motion.angles[:, quantities.ATTITUDE.index(name)]
        if name in quantities.SPIN:
            return motion.spin[:, quantities.SPIN.index(name)]
        if name in quantities.VELOCITY:
            return motion.body_velocity[:, quantities.VELOCITY.index(name)]
        if name in quantities.SPECIFIC_FORCE:
            return motion.specific_force[:, quantities.SPECIFIC_FORCE.index(name)]
        if name in quantities.POSITION:
            return motion.position[:, quantities.POSITION.index(name)]
        if name == quantities.DEPTH:
            return -motion.position[:, 2]
        if name in quantities.MOCAP_POSITION:
            tracked = rotations.rotate(self._mocap_turn, motion.position)
            return tracked[:, quantities.MOCAP_POSITION.index(name)]
        if name in quantities.MOCAP_ATTITUDE:
            tracked = motion.angles + self._mocap_heading * _UP
            return tracked[:, quantities.MOCAP_ATTITUDE.index(name)]
        return motion.joints[name]

    @functools.cached_property
    def _mocap_heading(self) -> float:
        """rad by which the motion capture's yaw is ahead of the robot's own."""
        if not all(name in self.samples for name in quantities.HEADINGS):
            return 0.0
        tracked = self.samples["mocap_yaw"]
        return float(tracked.values[0] - self.log.signals["yaw"].at(tracked.times[0]))

    @functools.cached_property
    def _mocap_turn(self) -> Floats:
        return rotations.from_rotvec(self._mocap_heading * _UP)

    @functools.cached_property
    def _angle_sources(self) -> list[str | None]:
        pairs = zip(quantities.ATTITUDE, quantities.MOCAP_ATTITUDE, strict=True)
        return [self._first_of(*pair) for pair in pairs]

    def _first_angles(self, density: float) -> Floats:
        angles = np.zeros(3)
        if None in self._angle_sources[:2]:
            balance = statics.balance(self.robot, self.posture[0], density)
            angles[:2] = balance.roll, balance.pitch
        for axis, name in enumerate(self._angle_sources):
            if name is not None:
                angles[axis] = self._near_start(name).at(self.start)
        return angles

    def _spin_from_angles(self, angles: Floats) -> Floats:
        slopes = [0.0 if name is None else self._slope(name) for name in self._angle_sources]
        before, after = rotations.from_rpy([angles, angles + np.multiply(slopes, TIMESTEP)])
        turn = rotations.multiply(rotations.conjugate(before), after)
        return rotations.to_rotvec(turn) / TIMESTEP

    def _as_read(self, names: tuple[str, ...], otherwise: Floats) -> Floats:
        values = otherwise.copy()
        for axis, name in enumerate(names):
            if name in self.samples:
                values[axis] = self.log.signals[name].at(self.start)
        return values

    def _slope(self, name: str) -> float:
        return self._near_start(name).slope_at(self.start)

    def _near_start(self, name: str) -> Signal:
        """A signal that has no jump of a whole turn."""
        signal = self.log.signals[name]
        if name in quantities.ANGLES:
            signal = signal.between(self.start - 1, self.samples[name].times[0] + 1)
            return dataclasses.replace(signal, values=np.unwrap(signal.values))
        return signal

    def _first_of(self, *names: str) -> str | None:
        return next((name for name in names if name in self.samples), None)


def split(log: Log, robot: Robot, length: float | None) -> list[Stretch]:
    """A log in stretches of equal length, as near as can be to `length` s; or else whole."""
    count = 1 if length is None else max(round(log.duration / length), 1)
    starts = (np.arange(count) * log.duration / count // TIMESTEP * TIMESTEP).tolist()
    ends = [*starts[1:], math.inf]
    return [Stretch(log, robot, start, end) for start, end in zip(starts, ends, strict=True)]


def _smoothed(posture: Floats) -> Floats:
    """The ends are continued in a straight line, so that a moving arm starts at its speed."""
    width = _ARM_SMOOTHING / TIMESTEP
    margin = math.ceil(4 * width)
    padded = np.pad(posture, [(margin, margin), (0, 0)], "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, width, axis=0)[margin:-margin]
