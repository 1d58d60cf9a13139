"""Holding a vehicle on a station, which may move, by its thrusters."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError
from fieldgym.physics.marine.floating import ANGULAR, ATTITUDE, FloatingBody
from fieldgym.physics.marine.thrusters import Thrusters
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import KernelPart, Worlds

__all__ = ["Autopilot"]

#: Each gain over the inertia and a power of the bandwidth. They put two poles at -bandwidth, and
#: one at a quarter of that.
PROPORTIONAL, INTEGRAL, DERIVATIVE = 1.5, 0.25, 2.25

#: The most (rad) by which a station may be rolled or pitched.
MAX_TILT = 0.45

# The station stays this near the vehicle, so that a blocked vehicle does not wind up without end.
_LEASH = 0.3  # m
_TURN_LEASH = 0.3  # rad

_HEADING = 3  # the last column of `station` and `velocity`
_ROLL_RATE, _PITCH_RATE, _TURN_RATE = 3, 4, 5  # the last columns of `assistance`
_KP, _KI, _KD, _MOST_KP = range(4)  # the rows of the gains; the last bounds the proportional term


class Estimate(Protocol):
    """A body's pose (worlds, 7) and twist (worlds, 6), laid out as a free joint's."""

    pose: Floats
    twist: Floats


class Autopilot(KernelPart):
    """A PID loop on each of the six axes. It updates before its thrusters.

    It keeps the body's z axis along the world's.

    Args:
        thrusters: What it steers with.
        inertia: That of each of the six axes, with added mass, in kg and kg m^2.
        bandwidth: rad/s. All gains follow from it and the inertia.

    Attributes:
        station: (worlds, 4), where the body's origin should be: x, y and z in m, and the heading.
        velocity: (worlds, 4), to be written. It moves the station forward, left and up in m/s,
            and turns it in rad/s.
        leash: m by which a moving station may run ahead of the vehicle. Set it before binding.
        navigation: A part whose estimate it flies on, such as a `Navigation`, or `None` for the
            true state. Set it before binding. The station is then a place in that estimate.
    """

    def __init__(
        self, thrusters: Thrusters, inertia: Sequence[float], bandwidth: float = 1.5
    ) -> None:
        if np.shape(inertia) != (6,):
            raise InputError("inertia must have 6 entries: surge, sway, heave, roll, pitch and yaw")
        self._thrusters = thrusters
        factors = [PROPORTIONAL * bandwidth**2, INTEGRAL * bandwidth**3, DERIVATIVE * bandwidth]
        self._pid_gains = np.outer(factors, inertia)
        self.leash = _LEASH
        self.navigation: Estimate | None = None

    def bind(self, worlds: Worlds) -> None:
        if self._thrusters not in worlds.parts:
            raise InputError("bind the Thrusters as well, after the Autopilot that commands them")
        name = self._thrusters.body
        earlier: Sequence[object] = worlds.parts[: worlds.parts.index(self)]
        if self.navigation is not None and self.navigation not in earlier:
            raise InputError("bind the Navigation as well, before the Autopilot that flies on it")
        self._body: Estimate = self.navigation or FloatingBody(worlds, name)
        self._timestep = worlds.timestep
        leashes = np.repeat([self.leash, _TURN_LEASH], 3)
        self._gains = np.vstack([self._pid_gains, self._pid_gains[_KP] * leashes])
        self.station = worlds.array(f"{name}.station", (4,))
        self.velocity = worlds.array(f"{name}.station_velocity", (4,))
        self._integral = worlds.array(f"{name}.integral", (6,))
        # These stay zero, and so are no state, unless the autopilot assists an arm.
        self.tilt = np.zeros((worlds.count, 2))
        self.assistance = np.zeros((worlds.count, 6))

    def reset(self, ids: Ints) -> None:
        pose = Pose.from_array(self._body.pose[ids])
        self.station[ids, :_HEADING] = pose.position
        self.station[ids, _HEADING] = rotations.to_rpy(pose.attitude)[:, 2]

    def hold(self, ids: Ints, trim: ArrayLike) -> None:
        """Take the present position and heading as the station, settled against a steady load.

        Args:
            ids: The worlds.
            trim: (6,) or (len(ids), 6), the wrench that balances the load, in the body's axes.
        """
        self.reset(ids)
        self._integral[ids] = np.divide(trim, self._thrusters.strength[ids, None])
        self._thrusters.spin_up(ids, self._integral[ids])

    def steer(self, dt: float) -> None:
        """Update after `dt` s, for a loop that keeps its own time."""
        _steer(*self._arguments(dt))

    def kernel_calls(self) -> list[Call]:
        return [prepare(_steer, *self._arguments(self._timestep))]

    def _arguments(self, dt: float) -> tuple[Any, ...]:
        return (
            self._body.pose,
            self._body.twist,
            self.velocity,
            self.assistance,
            self._gains,
            self.leash,
            dt,
            self.station,
            self.tilt,
            self._integral,
            self._thrusters.wrench,
        )


class AssistingAutopilot(Autopilot):
    """An autopilot whose station an arm may move and tilt, to make up for freedoms that it lacks.

    Attributes:
        tilt: (worlds, 2), the station's roll and pitch in rad, up to `MAX_TILT`.
        assistance: (worlds, 6), written by the arm: m/s forward, left and up, and the rates of
            roll, pitch and heading in rad/s. It adds to `velocity`.
    """

    def bind(self, worlds: Worlds) -> None:
        super().bind(worlds)
        name = self._thrusters.body
        self.tilt = worlds.array(f"{name}.station_tilt", (2,))
        self.assistance = worlds.array(f"{name}.assistance", (6,))


@k.helper
def leaning(roll: float, pitch: float) -> tuple[float, float, float, float]:
    """The attitude of a tilted station, in the level frame that has its heading."""
    return k.multiply(k.from_rotvec((0.0, pitch, 0.0)), k.from_rotvec((roll, 0.0, 0.0)))


@k.helper
def _move_station(station: Floats, position: Floats, step: k.Vec, leash: float) -> None:
    for axis in range(3):
        if step[axis] != 0:
            nearest, furthest = position[axis] - leash, position[axis] + leash
            station[axis] = k.clip(station[axis] + step[axis], nearest, furthest)


@k.helper
def _tilt_station(tilt: Floats, assistance: Floats, dt: float) -> None:
    tilt[0] = k.clip(tilt[0] + assistance[_ROLL_RATE] * dt, -MAX_TILT, MAX_TILT)
    tilt[1] = k.clip(tilt[1] + assistance[_PITCH_RATE] * dt, -MAX_TILT, MAX_TILT)


@k.helper
def _pid(
    gains: Floats, axis: int, error: float, rate_error: float, dt: float, integral: Floats
) -> float:
    most = gains[_MOST_KP, axis]
    integral[axis] = k.clip(integral[axis] + gains[_KI, axis] * error * dt, -2 * most, 2 * most)
    proportional = k.clip(gains[_KP, axis] * error, -most, most)
    return proportional + integral[axis] + gains[_KD, axis] * rate_error


@k.kernel
def _steer(
    pose: Floats,
    twist: Floats,
    velocity: Floats,
    assistance: Floats,
    gains: Floats,
    leash: float,
    dt: float,
    station: Floats,
    tilt: Floats,
    integral: Floats,
    wrench: Floats,
) -> None:
    for world in range(len(pose)):
        half_heading = station[world, _HEADING] / 2
        level = (math.cos(half_heading), 0.0, 0.0, math.sin(half_heading))
        wanted_velocity = k.rotate(level, k.add(velocity[world], assistance[world]))
        _move_station(station[world], pose[world], k.scale(wanted_velocity, dt), leash)
        _tilt_station(tilt[world], assistance[world], dt)

        turn_rate = velocity[world, _HEADING] + assistance[world, _TURN_RATE]
        wanted_attitude = level
        wanted_spin = (0.0, 0.0, turn_rate)
        roll, pitch = tilt[world, 0], tilt[world, 1]
        if roll != 0 or pitch != 0:
            lean = leaning(roll, pitch)
            wanted_attitude = k.multiply(level, lean)
            pitching_and_turning = (0.0, assistance[world, _PITCH_RATE], turn_rate)
            rolling = (assistance[world, _ROLL_RATE], 0.0, 0.0)
            wanted_spin = k.add(k.unrotate(lean, pitching_and_turning), rolling)

        attitude = k.quat(pose[world], ATTITUDE)
        turn = k.multiply(k.conjugate(attitude), wanted_attitude)
        attitude_error = k.scale(k.vec(turn, 1), math.copysign(2.0, turn[0]))
        if attitude_error[2] * math.copysign(1.0, turn_rate) < _TURN_LEASH:
            station[world, _HEADING] += turn_rate * dt

        position_error = k.unrotate(attitude, k.sub(station[world], pose[world]))
        velocity_error = k.unrotate(attitude, k.sub(wanted_velocity, twist[world]))
        spin_error = k.sub(wanted_spin, k.vec(twist[world], ANGULAR))
        errors = (*position_error, *attitude_error)
        rate_errors = (*velocity_error, *spin_error)
        for axis in range(6):
            wrench[world, axis] = _pid(
                gains, axis, errors[axis], rate_errors[axis], dt, integral[world]
            )
