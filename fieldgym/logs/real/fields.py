"""Numbers out of a bag's messages, with their times."""

import dataclasses
import math
import numbers
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from fieldgym.io.errors import InputError, unknown, warn_of
from fieldgym.logs.bags.reading import Topic
from fieldgym.sim.arrays import Floats

_STEP = re.compile(r"\[(?P<entry>[^\]]+)\]|(?P<name>[^.\[]+)")
_LONGEST_DELAY = 1.0  # s from a stamp to the recorder, beyond which they have different clocks
_NOT_MEASURED = -1  # as the first entry of a covariance in an Imu message


class Series(NamedTuple):
    """Some fields of one topic.

    Attributes:
        times: (messages,), s. They never fall.
        values: by field, (messages,), with NaN where a message lacks it.
        frames: the `frame_id` of its first message, and the `child_frame_id` if it has one.
    """

    times: Floats
    values: dict[str, Floats]
    frames: list[str]


def read_series(bag: str, topic: Topic, fields: Iterable[str], origin: int) -> Series:
    """Times are the messages' stamps or, without usable ones, the recorder's.

    Args:
        bag: its name, for warnings.
        topic: with its messages.
        fields: each as `Source` has it.
        origin: the ns from which times count.
    """
    name = topic.channel.topic
    getters = {field: _getter(name, field) for field in fields}
    rows: list[list[float]] = []
    frames: list[str] = []
    for received, message in topic.messages():
        if message is None:
            continue
        if not rows:
            frames = _frames(message)
        stamp = _stamp(message) or received
        clocks = ((received - origin) / 1e9, (stamp - origin) / 1e9)
        rows.append([*clocks, *(getter(message) for getter in getters.values())])

    if not rows:
        raise InputError(f"no message of {name} can be read as a {topic.channel.kind}")
    if len(rows) < len(topic.payloads):
        warn_of(bag, f"left out {len(topic.payloads) - len(rows)} damaged message(s) of {name}.")
    received_at, stamped_at, *columns = np.array(rows, float).T
    delays = received_at - stamped_at
    if abs(np.median(delays)) > _LONGEST_DELAY:
        warn_of(
            bag,
            f"the stamps of {name} are {np.median(delays):.3g} s behind the recorder's clock, so "
            "the recorder's times are used. Record a simulation with --use-sim-time.",
        )
    is_off = np.abs(delays) > _LONGEST_DELAY
    times = stamped_at.copy()
    times[is_off] = received_at[is_off]
    order = np.argsort(times, kind="stable")
    values = {field: column[order] for field, column in zip(getters, columns, strict=True)}
    return Series(times[order], values, frames)


def joint_names(topic: Topic) -> list[str]:
    """All that a topic of `JointState` names. Several publishers may share it."""
    messages = (message for _, message in topic.messages() if message is not None)
    return list(dict.fromkeys(name for message in messages for name in message.name))


def _stamp(message: Any) -> int:
    """ns, or 0 without one."""
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return stamp.sec * 10**9 + stamp.nanosec if hasattr(stamp, "nanosec") and stamp else 0


def _frames(message: Any) -> list[str]:
    frame = getattr(getattr(message, "header", None), "frame_id", "")
    return [str(each) for each in (frame, getattr(message, "child_frame_id", "")) if each]


def _getter(topic: str, field: str) -> Callable[[Any], float]:
    steps = [(match["name"], match["entry"]) for match in _STEP.finditer(field)]
    covariance = f"{field.partition('.')[0]}_covariance"

    def get(message: Any) -> float:
        if next(iter(vars(message).get(covariance, ())), 0) == _NOT_MEASURED:
            return math.nan
        value = message
        for name, entry in steps:
            value = _member(value, name) if name else _entry(message, value, entry)
            if value is None:
                return math.nan
        if not isinstance(value, numbers.Real):
            raise InputError("it is not a number")
        return float(value)

    def get_or_explain(message: Any) -> float:
        try:
            return get(message)
        except InputError as error:
            raise InputError(f"for {topic}.{field}: {error}") from None

    return get_or_explain


def _member(value: Any, name: str) -> Any:
    members = vars(value) if dataclasses.is_dataclass(value) else {}
    if name not in members:
        raise unknown("field", name, [each for each in members if not each.startswith("_")])
    return members[name]


def _entry(message: Any, values: Any, entry: str) -> Any:
    """By its number, or by its joint's name. It is `None` if this message lacks it."""
    if not isinstance(values, list | np.ndarray):
        raise InputError(f"what comes before [{entry}] is not an array")
    names = getattr(message, "name", ())
    if isinstance(names, list) and entry in names:
        index = names.index(entry)
    else:
        index = int(entry) if entry.isdecimal() else len(values)
    return values[index] if index < len(values) else None
