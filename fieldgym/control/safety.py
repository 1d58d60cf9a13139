"""When a controller stops: the limits, and the checks of each reading against them."""

import dataclasses
import math
from typing import Any, TypeVar

import numpy as np

from fieldgym.control.messages import CameraFrame, JointState, MarkerFix, Odometry, WristLoad
from fieldgym.envs.core.layout import ImageChannel
from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.robots.subsea import Robot
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats

# No true reading is beyond these, so one that is has the wrong unit or is corrupt.
_LATEST = 1e11  # s, which allows Unix time in seconds but not in milliseconds
_FURTHEST = 1e8  # m from the navigation's origin
_FASTEST = 10.0  # m/s or rad/s
_FURTHEST_MARKER = 50.0  # m
_HEAVIEST = 1e5  # N or N m
_PAST_RANGE = 0.1  # share of a joint's range
_NORM_ERROR = 0.01  # of a quaternion

_Reading = TypeVar("_Reading")


@dataclasses.dataclass(frozen=True)
class Safety(Config):
    """The limits beyond which a controller stops. All defaults are assumed."""

    reading_age: float = setting(
        0.25, "s, of the joints, the wrist and the odometry; and between two ticks", above=0
    )
    frame_age: float = setting(0.5, "s, of the camera's frame", above=0)
    fix_age: float = setting(4.0, "s without a fix, beyond `blind_reach`", above=0)
    blind_reach: float = setting(
        0.2, "m from the seat, within which the plug hides the marker and goes by touch", least=0
    )
    off_station: float = setting(0.5, "m between the vehicle and its station", above=0)
    load: float = setting(
        1.0, "share of the task's `limits`, `force_limit` and `latch.unmating_force`", above=0
    )


class Fault(InputError):
    """A reason to stop. Outside a tick it reaches the user, as any bad input does."""


def checked_time(name: str, time: Any) -> float:
    """A finite number of seconds."""
    return float(numbers(name, time, (), _LATEST))


def numbers(name: str, values: Any, shape: tuple[int, ...], most: float) -> Floats:
    """A new array of this shape, all within plus or minus `most`."""
    try:
        array = np.array(values, float)
    except (TypeError, ValueError, OverflowError):
        raise Fault(f"{name} is not made of numbers") from None
    if array.shape != shape:
        raise Fault(f"{name} has shape {array.shape}, not {shape}")
    largest = np.abs(array).max()
    if not math.isfinite(largest):
        raise Fault(f"{name} is not finite")
    if largest > most:
        raise Fault(f"{name} reaches {largest:.3g}, which is beyond {most:g}: check its unit")
    return array


def pose(name: str, position: Any, attitude: Any, furthest: float = _FURTHEST) -> Floats:
    """(7,), a position in m and a quaternion, which is normalised."""
    quaternion = numbers(f"{name}.attitude", attitude, (4,), math.inf)
    norm = math.hypot(*quaternion)
    if abs(norm - 1) > _NORM_ERROR:
        raise Fault(f"{name}.attitude is not a unit quaternion: its length is {norm:.3g}")
    place = numbers(f"{name}.position", position, (3,), furthest)
    return np.concatenate([place, quaternion / norm])


class Inspector:
    """Turns a user's readings into arrays, or raises `Fault`.

    Args:
        safety: the limits.
        robot: whose readings they are.

    Attributes:
        now: s, the time of the tick, to be written.
    """

    def __init__(self, safety: Safety, robot: Robot) -> None:
        self.now = 0.0
        self._safety = safety
        self._joints = robot.arm.joints
        low, high = robot.arm.range.T
        self._middle = (low + high) / 2
        self._furthest_from_middle = (high - low) * (0.5 + _PAST_RANGE)

    def joints(self, reading: JointState) -> tuple[float, Floats, Floats]:
        """Its time, and positions and velocities, each (joints,)."""
        reading = _present("joints", reading, JointState)
        time = self._time("joints", reading.time, self._safety.reading_age)
        shape = self._middle.shape
        position = numbers("joints.position", reading.position, shape, math.inf)
        is_outside = np.abs(position - self._middle) > self._furthest_from_middle
        if is_outside.any():
            joint = is_outside.argmax()
            raise Fault(f"joint {self._joints[joint]} is at {position[joint]:.3g}, out of range")
        return time, position, numbers("joints.velocity", reading.velocity, shape, _FASTEST)

    def wrist(self, reading: WristLoad | None) -> Floats:
        """(6,), force and torque."""
        reading = _present("wrist", reading, WristLoad)
        self._time("wrist", reading.time, self._safety.reading_age)
        force = numbers("wrist.force", reading.force, (3,), _HEAVIEST)
        torque = numbers("wrist.torque", reading.torque, (3,), _HEAVIEST)
        return np.concatenate([force, torque])

    def odometry(self, reading: Odometry) -> tuple[float, Floats, Floats]:
        """Its time, and the hull's pose (7,) and twist (6,), laid out as a free joint's."""
        reading = _present("odometry", reading, Odometry)
        time = self._time("odometry", reading.time, self._safety.reading_age)
        hull = pose("odometry", reading.position, reading.attitude)
        velocity = numbers("odometry.velocity", reading.velocity, (3,), _FASTEST)
        spin = numbers("odometry.spin", reading.spin, (3,), _FASTEST)
        return time, hull, np.concatenate([rotations.rotate(hull[3:], velocity), spin])

    def fix(self, reading: MarkerFix) -> tuple[float, Floats]:
        """Its time, and the marker's pose (7,). It may be of any age."""
        reading = _present("fix", reading, MarkerFix)
        time = self._time("fix", reading.time, math.inf)
        return time, pose("fix", reading.position, reading.attitude, _FURTHEST_MARKER)

    def frame(
        self, reading: CameraFrame | None, channels: tuple[ImageChannel, ...]
    ) -> dict[str, np.ndarray]:
        """The pictures of an observation of one world, by the names of these two channels."""
        reading = _present("frame", reading, CameraFrame)
        self._time("frame", reading.time, self._safety.frame_age)
        colour, ranges = channels
        try:
            image = np.array(reading.image)
            depth = np.atleast_3d(np.array(reading.depth, np.float32))
        except (TypeError, ValueError, OverflowError):
            raise Fault("frame is not made of numbers") from None
        if image.shape != colour.shape or image.dtype != colour.dtype:
            raise Fault(f"frame.image is {image.shape} {image.dtype}, not {colour.shape} uint8")
        if depth.shape != ranges.shape:
            raise Fault(f"frame.depth has shape {np.shape(reading.depth)}, not {ranges.shape[:2]}")
        if np.isnan(depth).all():
            raise Fault("frame.depth is not finite")
        # The simulated camera gives its greatest depth where it sees nothing.
        filled = np.where(depth > 0, np.minimum(depth, ranges.high), np.float32(ranges.high))
        return {colour.name: image[None], ranges.name: filled[None]}

    def _time(self, name: str, stamp: Any, oldest: float) -> float:
        time = checked_time(f"{name}.time", stamp)
        age = self.now - time
        if age > oldest:
            raise Fault(f"{name} is stale: {age:.3g} s old")
        if -age > self._safety.reading_age:
            raise Fault(f"{name} is {-age:.3g} s ahead of the tick: use one clock for both")
        return time


def _present(name: str, reading: object, kind: type[_Reading]) -> _Reading:
    if reading is None:
        raise Fault(f"{name} is missing")
    if not isinstance(reading, kind):
        raise Fault(f"{name} must be a {kind.__name__}, got {type(reading).__name__}")
    return reading
