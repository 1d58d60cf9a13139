"""Which topic of a bag, and which field of its messages, holds which quantity."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from fieldgym.io.errors import InputError, unknown
from fieldgym.logs.bags import names
from fieldgym.logs.real import quantities
from fieldgym.logs.real.matching import squashed
from fieldgym.logs.real.settings import LogTable
from fieldgym.robots.subsea import Robot

ODOMETRY = "nav_msgs/msg/Odometry"
IMU = "sensor_msgs/msg/Imu"
JOINT_STATE = "sensor_msgs/msg/JointState"
#: The quaternion of the second source of poses, which becomes its angles.
MOCAP_QUATERNION = tuple(f"mocap_{part}" for part in quantities.QUATERNION)

_POSES = {
    ODOMETRY: "pose.pose",
    "geometry_msgs/msg/PoseStamped": "pose",
    "geometry_msgs/msg/PoseWithCovarianceStamped": "pose.pose",
}
_TWISTS = {
    ODOMETRY: "twist.twist",
    "geometry_msgs/msg/TwistStamped": "twist",
    "geometry_msgs/msg/TwistWithCovarianceStamped": "twist.twist",
}
_NUMBERS = [f"std_msgs/msg/{each}" for each in ("Float32", "Float64", "Int16", "UInt16", "Int32")]
_RC_OUT = "mavros_msgs/msg/RCOut"
_ARRAYS = {_RC_OUT: "channels", **{f"{each}MultiArray": "data" for each in _NUMBERS}}
#: The types that may hold something for a replay.
USEFUL = {*_POSES, *_TWISTS, *_NUMBERS, *_ARRAYS, IMU, JOINT_STATE, "sensor_msgs/msg/FluidPressure"}
_OF_DAVE = "*/thruster*_joint/cmd_thrust"


class Source(NamedTuple):
    """A number in each of a topic's messages.

    Attributes:
        field: such as "twist.linear.x" or "data[2]"; in a `JointState`, perhaps "position[NAME]".
        unit: its spelling, if the message's type or the topic's name gives it.
    """

    topic: str
    field: str
    unit: str | None = None


#: For each group of quantities, such as a vector's three, where each is.
Group = Mapping[str, Source]


def named_topics(settings: LogTable) -> set[str]:
    """Those that the robot's file names."""
    by_role = [topic_name(each) for each in settings.topics.to_dict().values() if each]
    return {*by_role, *((table.column or "").partition(".")[0] for table in settings.columns)}


def topic_name(text: str) -> str:
    return "/" + text.strip().strip("/")


def stated_fields(kinds: Mapping[str, str], settings: LogTable) -> Group:
    """Those of `[log.columns]` that are written as "/topic.field"."""
    sources = {}
    for table in settings.columns:
        topic, _, field = (table.column or "").partition(".")
        if not topic.startswith("/"):
            continue
        if topic not in kinds:
            raise InputError(f"for {table.name} in [log.columns]: {unknown('topic', topic, kinds)}")
        sources[table.name] = Source(topic, field or "data")
    return sources


def vehicle_groups(kinds: Mapping[str, str], settings: LogTable) -> Iterator[Group]:
    """The sources of the vehicle's motion. Of two for one quantity, the earlier is better.

    Args:
        kinds: the type of each of the bag's topics.
        settings: the robot's `[log]` table.
    """
    velocity = _chosen("velocity", _TWISTS, kinds, settings)
    mocap = _chosen("mocap", _POSES, kinds, settings)
    free = {topic: kind for topic, kind in kinds.items() if topic not in (velocity, mocap)}
    odometry = _chosen("odometry", _POSES, kinds, settings, _usual(ODOMETRY, names.ODOMETRY, free))
    imu = _chosen("imu", [IMU], kinds, settings, _usual(IMU, names.IMU, free))

    if velocity:
        yield _group(quantities.VELOCITY, velocity, f"{_TWISTS[kinds[velocity]]}.linear", "m/s")
    if odometry:
        yield from _pose(quantities.POSITION, quantities.QUATERNION, odometry, kinds)
    if odometry and kinds[odometry] == ODOMETRY:
        yield _group(quantities.VELOCITY, odometry, "twist.twist.linear", "m/s")
        yield _group(quantities.SPIN, odometry, "twist.twist.angular", "rad/s")
    if imu:
        yield _group(quantities.QUATERNION, imu, "orientation", "1")
        yield _group(quantities.SPIN, imu, "angular_velocity", "rad/s")
        yield _group(quantities.SPECIFIC_FORCE, imu, "linear_acceleration", "m/s2")
    if mocap:
        yield from _pose(quantities.MOCAP_POSITION, MOCAP_QUATERNION, mocap, kinds)


def joints_topic(kinds: Mapping[str, str], settings: LogTable) -> str | None:
    usual = _usual(JOINT_STATE, names.JOINTS, kinds)
    return _chosen("joints", [JOINT_STATE], kinds, settings, usual)


def joint_sources(topic: str, published: Iterable[str], robot: Robot, settings: LogTable) -> Group:
    """The arm's joints among a topic's, by their own names after any prefix, or as mapped."""
    known = quantities.quantities_of(robot)
    stated = {table.name: table.column for table in settings.columns}
    own_names = (*robot.arm.joints, robot.gripper.drive)
    in_order = (*quantities.joint_names(robot), quantities.jaws_name(robot))
    sources = {}
    for name, own in zip(in_order, own_names, strict=True):
        rules = (
            (re.escape(stated.get(name) or own), str),
            (re.escape(own), str),
            (known[name].spellings, squashed),
            (rf".*[_/]{re.escape(own)}(_joint)?", str),
        )
        for pattern, spelled in rules:
            found = [each for each in published if re.fullmatch(pattern, spelled(each))]
            if len(found) > 1:
                raise InputError(
                    f"in {topic}, both {found[0]!r} and {found[1]!r} may be {name}: choose under "
                    f'[log.columns] in the robot\'s file, with {name} = "{found[0]}"'
                )
            if found:
                sources[name] = Source(topic, f"position[{found[0]}]", known[name].units[0].name)
                break
    return sources


def thruster_sources(kinds: Mapping[str, str], robot: Robot, settings: LogTable) -> Group:
    """One array for all thrusters, or a numbered topic for each."""
    thrusters = quantities.thruster_names(robot)
    stated = settings.topics.thrusters
    numbered = _numbered(topic_name(stated) if stated else _OF_DAVE, kinds)
    if stated == "":
        return {}
    if numbered:
        first = 0 if 0 in numbered else 1
        return {
            name: Source(topic, "data", quantities.NEWTON if "cmd_thrust" in topic else None)
            for number, name in enumerate(thrusters, first)
            if (topic := numbered.get(number))
        }
    topic = _chosen("thrusters", _ARRAYS, kinds, settings, _usual(_RC_OUT, "", kinds))
    if topic is None:
        return {}
    field = _ARRAYS[kinds[topic]]
    unit = quantities.PULSE if kinds[topic] == _RC_OUT else None
    return {name: Source(topic, f"{field}[{index}]", unit) for index, name in enumerate(thrusters)}


def _numbered(pattern: str, kinds: Mapping[str, str]) -> dict[int, str]:
    """The topics of single numbers that fit a pattern whose last star is a number."""
    before, star, after = pattern.rpartition("*")
    expression = re.escape(before).replace(r"\*", ".*") + r"(\d{1,2})" + re.escape(after)
    numbered: dict[int, str] = {}
    for topic, kind in kinds.items():
        match = re.fullmatch(expression, topic)
        if star and match and kind in _NUMBERS:
            rival = numbered.setdefault(int(match[1]), topic)
            if rival != topic:
                raise _ambiguous("thrusters", rival, topic, topic.replace(match[1], "*", 1))
    return numbered


def _usual(kind: str, ours: str, kinds: Mapping[str, str]) -> list[str]:
    """The topics that may have a role if the robot's file names none."""
    of_kind = [topic for topic in kinds if kinds[topic] == kind]
    return [ours] if ours in of_kind else of_kind


def _chosen(
    role: str,
    allowed: Iterable[str],
    kinds: Mapping[str, str],
    settings: LogTable,
    usual: Iterable[str] = (),
) -> str | None:
    stated = getattr(settings.topics, role)
    if stated is None:
        ignored = {topic_name(each) for each in settings.ignore}
        found = [topic for topic in usual if topic not in ignored]
        if len(found) > 1:
            raise _ambiguous(role, found[0], found[1], found[0])
        return found[0] if found else None
    if not stated:
        return None
    topic = topic_name(stated)
    if topic not in kinds:
        raise InputError(f"for {role} in [log.topics]: {unknown('topic', topic, kinds)}")
    if kinds[topic] not in allowed:
        raise InputError(
            f"{topic} is a {kinds[topic]}, and {role} takes {', '.join(allowed)}. Map its fields "
            f'under [log.columns], as in depth = "{topic}.FIELD".'
        )
    return topic


def _ambiguous(role: str, one: str, other: str, example: str) -> InputError:
    return InputError(
        f"both {one} and {other} may be its {role}: choose under [log.topics] in the robot's "
        f'file, with {role} = "{example}"'
    )


def _pose(
    position: tuple[str, ...], attitude: tuple[str, ...], topic: str, kinds: Mapping[str, str]
) -> Iterator[Group]:
    pose = _POSES[kinds[topic]]
    yield _group(position, topic, f"{pose}.position", "m")
    yield _group(attitude, topic, f"{pose}.orientation", "1")


def _group(group: tuple[str, ...], topic: str, field: str, unit: str) -> Group:
    axes = "wxyz"[-len(group) :]
    pairs = zip(group, axes, strict=True)
    return {name: Source(topic, f"{field}.{axis}", unit) for name, axis in pairs}
