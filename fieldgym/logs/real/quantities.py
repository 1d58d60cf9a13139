"""What a robot's log can hold: each quantity's spellings, and the units that it may be in.

Spellings are patterns for a name in lower case, without its spaces and punctuation.
"""

import dataclasses
import functools
import math
import re
from collections.abc import Mapping

from fieldgym.robots.subsea import Robot

ATTITUDE = ("roll", "pitch", "yaw")
QUATERNION = ("qw", "qx", "qy", "qz")
SPIN = ("gyro_x", "gyro_y", "gyro_z")
SPECIFIC_FORCE = ("acc_x", "acc_y", "acc_z")
VELOCITY = ("u", "v", "w")
POSITION = ("x", "y", "z")
DEPTH = "depth"
#: A second source of poses, whose origin and zero of yaw are its own.
MOCAP_POSITION = ("mocap_x", "mocap_y", "mocap_z")
MOCAP_ATTITUDE = ("mocap_roll", "mocap_pitch", "mocap_yaw")

HEADINGS = ("yaw", "mocap_yaw")
ANGLES = (*ATTITUDE, *MOCAP_ATTITUDE)
#: Only their changes mean anything to the model.
PLACES = (*POSITION, DEPTH, *MOCAP_POSITION)
#: The vehicle's motion, with which the model's is compared.
MOTION = (*ATTITUDE, *SPIN, *VELOCITY, *SPECIFIC_FORCE, *PLACES, *MOCAP_ATTITUDE)

#: The units of a thruster's column: -1 to 1, a pulse width, and thrust.
COMMAND, PULSE, NEWTON = "command", "us", "N"
THRUSTER_SPELLINGS = (
    r"(?:cmd|command|pwm)?"
    r"(?:thruster|thrust|thr|motor|mot|servo|esc|pwm|rcouc|rcout|cmd|command|force|[tmu])"
    r"(?P<number>\d{1,2})(?:joint)?(?:cmd|command|raw|out)?(?:thrust|force)?"
)

_DEGREE = math.pi / 180
_STANDARD_GRAVITY = 9.80665  # m/s^2
_PER_SECOND = r"(?:per|p)?(?:s|sec|second)"
_READING = r"(?:position|pos|angle|reading)?"


@dataclasses.dataclass(frozen=True)
class Unit:
    """A unit, of which one is `size` SI units."""

    name: str
    spellings: str
    size: float = 1.0


@dataclasses.dataclass(frozen=True)
class Quantity:
    """One thing that a column can hold.

    Attributes:
        units: Those that it may be in, the SI unit first.
        flips: Whether its sign differs between axes with z up and axes with z down.
    """

    name: str
    spellings: str
    units: tuple[Unit, ...]
    flips: bool = False

    def unit(self, spelled: str) -> Unit | None:
        """The unit with this spelling, if the quantity can be in it."""
        return next((unit for unit in self.units if re.fullmatch(unit.spellings, spelled)), None)


_ANGLE = (Unit("rad", "rad|radians?"), Unit("deg", "deg|degs|degrees?|°", _DEGREE))
_RATE = (
    Unit("rad/s", f"(?:rad|radians){_PER_SECOND}"),
    Unit("deg/s", f"(?:deg|degrees|°){_PER_SECOND}|dps", _DEGREE),
    Unit("mrad/s", f"mrad{_PER_SECOND}", 1e-3),
)
_LENGTH = (
    Unit("m", "m|metres?|meters?"),
    Unit("cm", "cm", 1e-2),
    Unit("mm", "mm", 1e-3),
    Unit("ft", "ft|feet", 0.3048),
)
_SPEED = (
    Unit("m/s", f"m{_PER_SECOND}"),
    Unit("cm/s", f"cm{_PER_SECOND}", 1e-2),
    Unit("mm/s", f"mm{_PER_SECOND}", 1e-3),
)
_ACCELERATION = (
    Unit("m/s^2", f"m{_PER_SECOND}[2²s]"),
    Unit("g", "g", _STANDARD_GRAVITY),
    Unit("mg", "mg", _STANDARD_GRAVITY / 1000),
)
_NUMBER = (Unit("", "1"),)
_THRUST = (
    Unit(COMMAND, "command|norm|normali[sz]ed"),
    Unit(COMMAND, "%|pct|percent", 0.01),
    Unit(PULSE, "us|µs|μs|usec|microseconds?|pwm|pwm[uµμ]s"),
    Unit(NEWTON, "n|newtons?"),
    Unit(NEWTON, "kgf", _STANDARD_GRAVITY),
)


def joint_names(robot: Robot) -> tuple[str, ...]:
    """The quantities of the arm's joints, from the base outwards."""
    return tuple(_of_joint(joint) for joint in robot.arm.joints)


def jaws_name(robot: Robot) -> str:
    return _of_joint(robot.gripper.drive)


def thruster_names(robot: Robot) -> tuple[str, ...]:
    return tuple(f"thruster{number + 1}" for number in range(len(robot.thrusters.positions)))


def quantities_of(robot: Robot) -> Mapping[str, Quantity]:
    """All that a log of this robot can hold, by name."""
    # A thruster's column is found by its number, which may count from 0 or from 1.
    thrusters = [Quantity(name, "(?!)", _THRUST) for name in thruster_names(robot)]
    return {each.name: each for each in (*_of_vehicle(), *_of_arm(robot), *thrusters)}


@functools.cache
def _of_vehicle() -> tuple[Quantity, ...]:
    found = [
        Quantity(DEPTH, "(?:baro|pressure)?depth", _LENGTH),
        *(_quaternion_part(axis) for axis in "wxyz"),
    ]
    names = zip(
        "xyz", ATTITUDE, ("phi", "theta", "psi"), "pqr", VELOCITY, ("surge", "sway", "heave"),
        strict=True,
    )  # fmt: skip
    for axis, angle, greek, rate, speed, motion in names:
        flips = axis != "x"
        gyro = "(?:imu)?(?:gyro|gyr|gyroscope|angvel|angularvelocity|omega|g|w)"
        accelerometer = "(?:imu)?(?:acc|accel|accelerometer|linacc|(?:linear)?acceleration|a)"
        velocity_log = "(?:dvl|dvlv|dvlvel|dvlvelocity|v|vel|(?:linear|body)?velocity|bodyvel)"
        tracker = "(?:mocap|qualisys|vicon|optitrack)"
        spellings = {
            angle: (f"(?:imu|att|attitude|ahrs|euler)?{angle}(?:angle)?|{greek}", _ANGLE),
            f"gyro_{axis}": (
                f"{gyro}{axis}|{axis}(?:gyro|angvel)|{angle}(?:rate|speed)|{rate}",
                _RATE,
            ),
            f"acc_{axis}": (f"{accelerometer}{axis}|{axis}(?:acc|linacc)", _ACCELERATION),
            speed: (f"{speed}|{motion}(?:speed|velocity)|{velocity_log}{axis}", _SPEED),
            axis: (f"(?:pos|position|poseposition)?{axis}|{axis}pos", _LENGTH),
            f"mocap_{axis}": (f"{tracker}{axis}", _LENGTH),
            f"mocap_{angle}": (f"{tracker}{angle}", _ANGLE),
        }
        found += [Quantity(name, *spelled, flips) for name, spelled in spellings.items()]
    return tuple(found)


def _quaternion_part(axis: str) -> Quantity:
    spellings = f"(?:imu|pose)?(?:q|quat|quaternion|ori|orientation){axis}|{axis}(?:ori|quat)"
    return Quantity(f"q{axis}", spellings, _NUMBER, flips=axis in "yz")


def _of_arm(robot: Robot) -> list[Quantity]:
    joints = (*robot.arm.joints, robot.gripper.drive)
    by_place = [f"(?:joint|j){number}" for number in range(1, len(joints))]
    found = []
    for joint, other in zip(joints, (*by_place, "jaws?|gripper"), strict=True):
        name = _of_joint(joint)
        own = _letters(joint)
        spellings = (
            f"(?:{_letters(name)}|(?:arm|joint){own}|{own}joint|(?:arm)?(?:{other})){_READING}"
        )
        found.append(Quantity(name, spellings, _LENGTH if robot.slides(joint) else _ANGLE))
    return found


@functools.cache
def _of_joint(joint: str) -> str:
    """A joint's quantity. An arm may have a joint called "roll", as Oberon7 does."""
    is_taken = any(re.fullmatch(each.spellings, _letters(joint)) for each in _of_vehicle())
    return f"arm_{joint}" if is_taken else joint


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
