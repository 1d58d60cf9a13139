"""A robot's logs from a ROS 2 bag: one, or one for each episode that `eval --record` wrote."""

import collections
import dataclasses
import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.formats import check_format
from fieldgym.logs.bags import names
from fieldgym.logs.bags.reading import Topic, read_topics
from fieldgym.logs.bags.storage import Channel
from fieldgym.logs.real import fields, quantities, topics
from fieldgym.logs.real.converting import Readings, make_log
from fieldgym.logs.real.log import Log
from fieldgym.logs.real.matching import Match, as_stated, squashed, stated_columns
from fieldgym.logs.real.settings import ColumnTable, LogTable, log_settings
from fieldgym.logs.real.topics import Group, Source
from fieldgym.robots.subsea import Robot
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats

_Z_DOWN = re.compile(r".*[_/](ned|frd)", re.IGNORECASE)  # frames, by REP-103 and in MAVROS
_SHORTEST_EPISODE = 0.2  # s. A bag that was cut short may end in a shorter one.


class _Found(NamedTuple):
    source: Source
    series: fields.Series
    values: Floats

    @classmethod
    def of(cls, source: Source, by_topic: Mapping[str, fields.Series]) -> "_Found":
        series = by_topic[source.topic]
        return cls(source, series, series.values[source.field])


def read_bag(path: Path, robot: Robot) -> list[Log]:
    """As `read_logs`."""
    settings = log_settings(robot)
    named = {*topics.named_topics(settings), names.EPISODE}

    def is_wanted(channel: Channel) -> bool:
        return channel.kind in topics.USEFUL or topics.topic_name(channel.topic) in named

    bag = {topics.topic_name(name): each for name, each in read_topics(path, is_wanted).items()}
    origin = min((each.received[0] for each in bag.values() if each.received), default=0)
    try:
        starts = _episode_starts(bag, origin)
        columns = _columns(str(path), bag, origin, robot, settings)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None

    last = max(each.times[-1] for each in columns)
    starts = [start for start in starts if last - start >= _SHORTEST_EPISODE]
    if len(starts) < 2:
        return [make_log(str(path), columns, robot, settings)]
    ends = [*starts[1:], math.inf]
    return [
        make_log(f"{path}, episode {number}", _between(columns, start, end), robot, settings)
        for number, (start, end) in enumerate(zip(starts, ends, strict=True))
    ]


def _episode_starts(bag: Mapping[str, Topic], origin: int) -> list[float]:
    starts = []
    for received, message in bag[names.EPISODE].messages() if names.EPISODE in bag else ():
        try:
            version = json.loads(message.data)["format"]
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
            raise InputError(f"a message of {names.EPISODE} is damaged") from None
        check_format(names.EPISODE, version, names.FORMAT)
        starts.append((received - origin) / 1e9)
    return starts


def _between(columns: Sequence[Readings], start: float, end: float) -> list[Readings]:
    parts = []
    for each in columns:
        kept = slice(*np.searchsorted(each.times, (start, end)))
        parts.append(dataclasses.replace(each, times=each.times[kept], values=each.values[kept]))
    return parts


def _columns(
    name: str, bag: Mapping[str, Topic], origin: int, robot: Robot, settings: LogTable
) -> list[Readings]:
    known = quantities.quantities_of(robot)
    tables = stated_columns(known, settings)
    columns = []
    for quantity, found in _found(name, bag, origin, robot, settings).items():
        table = tables.get(quantity, ColumnTable(name=quantity))
        if table.column == "":
            continue
        is_field = (table.column or "").startswith("/")
        if table.column and not is_field and found.source.field != f"position[{table.column}]":
            table = ColumnTable(name=quantity)  # that line is for the robot's tables
        unit = known[quantity].unit(squashed(found.source.unit or ""))
        match = as_stated(Match(known[quantity], 0, unit), [quantity], table)
        sign = -1 if match.quantity.flips and settings.axes is None and _points_down(found) else 1
        header = str(table.column) if is_field else quantity
        columns.append(Readings(match, header, found.series.times, sign * found.values))
    if not columns:
        raise InputError("has only zeros in its topics of the vehicle's motion")
    return columns


def _found(
    name: str, bag: Mapping[str, Topic], origin: int, robot: Robot, settings: LogTable
) -> dict[str, _Found]:
    """What the bag has of each quantity."""
    kinds = {topic: each.channel.kind for topic, each in bag.items()}
    motion = list(topics.vehicle_groups(kinds, settings))
    stated = topics.stated_fields(kinds, settings)
    if not motion and not set(stated) & {*quantities.MOTION, *quantities.QUATERNION}:
        raise InputError(
            "has no Odometry or Imu topic of the vehicle's motion. Name others under [log.topics] "
            f"in the robot's file. Its topics: {', '.join(bag):.400}."
        )
    others = {**_inputs(bag, kinds, robot, settings), **stated}
    series = _read(name, bag, [*motion, others], origin)
    if names.EPISODE not in bag:
        _warn_of_unused(name, kinds, {*series, *map(topics.topic_name, settings.ignore)})

    def readings_of(group: Group) -> dict[str, _Found]:
        return {quantity: _Found.of(source, series) for quantity, source in group.items()}

    found: dict[str, _Found] = {}
    for group in map(readings_of, motion):
        # A publisher leaves at zero what it does not measure.
        is_measured = any(np.nan_to_num(each.values).any() for each in group.values())
        if is_measured and not found.keys() & group.keys():
            found |= group
    return _with_mocap_angles(found) | readings_of(others)


def _inputs(
    bag: Mapping[str, Topic], kinds: Mapping[str, str], robot: Robot, settings: LogTable
) -> Group:
    """The thrusters' commands and the arm's readings."""
    sources = dict(topics.thruster_sources(kinds, robot, settings))
    topic = topics.joints_topic(kinds, settings)
    if topic is not None:
        sources |= topics.joint_sources(topic, fields.joint_names(bag[topic]), robot, settings)
    return sources


def _read(
    name: str, bag: Mapping[str, Topic], groups: Sequence[Group], origin: int
) -> dict[str, fields.Series]:
    wanted = collections.defaultdict(set)
    for group in groups:
        for source in group.values():
            wanted[source.topic].add(source.field)
    return {
        topic: fields.read_series(name, bag[topic], sorted(of_topic), origin)
        for topic, of_topic in wanted.items()
    }


def _with_mocap_angles(found: Mapping[str, _Found]) -> dict[str, _Found]:
    """Angles in place of the tracker's quaternion, with NaN where it has lost its target."""
    others = {name: each for name, each in found.items() if name not in topics.MOCAP_QUATERNION}
    parts = [found[name] for name in topics.MOCAP_QUATERNION if name in found]
    if not parts:
        return others
    attitudes = np.column_stack([part.values for part in parts])
    lengths = rotations.length(attitudes)
    angles = rotations.to_rpy(attitudes / np.where(lengths > 0, lengths, np.nan)[:, None])
    source = parts[0].source._replace(unit="rad")
    for name, values in zip(quantities.MOCAP_ATTITUDE, angles.T, strict=True):
        others[name] = _Found(source, parts[0].series, values)
    return others


def _points_down(found: _Found) -> bool:
    """Whether the names of a topic's frames say that z is down."""
    source, series, _ = found
    verdicts = {bool(_Z_DOWN.fullmatch(frame)) for frame in series.frames}
    if len(verdicts) > 1:
        raise InputError(
            f"of the frames of {source.topic}, {' and '.join(series.frames)}, only one is named as "
            'having z down. Say which holds under [log]: axes = "frd" or axes = "flu".'
        )
    return True in verdicts


def _warn_of_unused(name: str, kinds: Mapping[str, str], expected: set[str]) -> None:
    unused = [
        each for each, kind in kinds.items() if kind in topics.USEFUL and each not in expected
    ]
    if unused:
        warn_of(
            name,
            f"did not use {', '.join(unused):.400}. Map a topic under [log.topics] or "
            "[log.columns] in the robot's file, or list it in [log] under `ignore`.",
        )
