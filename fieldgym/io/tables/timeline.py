"""Rising seconds from a log's columns of time, whose counters may wrap, restart or be coarse."""

import dataclasses
import re

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.io.tables.clock import DAY, HOUR, MINUTE, clock_seconds, is_clock_time
from fieldgym.io.tables.table import Floats, Table, words

#: Seconds in each unit that a column's name may give, and the pattern of its spellings.
TIME_UNITS = {
    1e-9: r"ns|nsecs?|nanos(econds)?",
    1e-6: r"us|μs|usecs?|micros(econds)?",
    1e-3: r"ms|msecs?|millis(econds)?",
    MINUTE: r"min(ute)?s?",
    HOUR: r"h|hrs?|hours?",
    1.0: r"s|secs?|seconds?",
}

_CLOCK_PERIODS = (MINUTE, HOUR, DAY / 2, DAY, 7 * DAY)  # s. GPS counts the seconds of the week.
_COUNTER_PERIODS = (2**8, 2**15, 2**16, 2**24, 2**31, 2**32, 1e3, 1e4, 1e5, 1e6)  # counts
_LONGEST_USUAL_STEP = 3  # times the median step, up to which a log has no gap
_UNIX_TIMES = (1e9, 4e9)  # s, from 2001 to 2096
_FINEST_STEP = 1e-3  # s, below which a column without a unit hardly counts seconds
_LONGEST_SAMPLING = 10.0  # s between the rows of a log whose unit of time has to be recognised
_PACKED_CLOCK = re.compile(r"[0-2]?\d[0-5]\d[0-5]\d([.,]\d+)?")  # NMEA's hhmmss.ss


@dataclasses.dataclass(frozen=True)
class Timeline:
    """When each row was sampled.

    Attributes:
        seconds: (rows,) since the first row. They never fall, and are equal only where the file
            gives one time to a few of its rows.
        restarts: the rows at which the counter began again, after a pause of unknown length. It is
            counted as one step.
    """

    seconds: Floats
    restarts: list[int]


def read_timeline(table: Table, columns: list[int], date_column: int | None = None) -> Timeline:
    """The times of the rows, from the first of `columns` that is sound, or else that can be mended.

    Args:
        table: a table of at least two rows.
        columns: columns that each give the time, as numbers or as times of day, the best first.
        date_column: a column of dates, for times of day that have none.
    """
    counts = []
    errors = []
    for column in columns:
        try:
            count = _count(table, column, date_column)
        except InputError as error:
            errors.append(error)
            continue
        steps = np.diff(count.seconds)
        if ((steps > 0) & (steps < DAY / 2)).all():
            return Timeline(count.seconds - count.seconds[0], [])
        counts.append(count)
    # A clock knows how long a pause was, which a counter that restarts does not.
    for count in sorted(counts, key=lambda each: not each.is_clock):
        try:
            return _mended(table, count)
        except InputError as error:
            errors.append(error)
    raise errors[-1]


@dataclasses.dataclass(frozen=True)
class _Count:
    """A column as it stands, in seconds. One of its own counts is `unit` seconds."""

    column: int
    seconds: Floats
    unit: float = 1.0
    is_clock: bool = False


def _count(table: Table, column: int, date_column: int | None) -> _Count:
    texts = table.texts(column)
    if is_clock_time(texts[0]):
        return _Count(column, clock_seconds(table, column, date_column), is_clock=True)
    values = table.numbers(column)
    name = " ".join(words(table.names[column])) if column < len(table.names) else ""
    for unit, spellings in TIME_UNITS.items():
        if re.search(rf"\b({spellings})\b", name):
            return _Count(column, values * unit, unit)
    if all(_PACKED_CLOCK.fullmatch(text) for text in texts):
        unpacked = HOUR * (values // 10_000) + MINUTE * (values // 100 % 100) + values % 100
        if _has_no_gaps(unpacked % DAY) and not _has_no_gaps(values):
            return _Count(column, unpacked, is_clock=True)
    return _count_without_unit(table, column, name, values)


def _count_without_unit(table: Table, column: int, name: str, values: Floats) -> _Count:
    """Seconds, unless the numbers are plainly Unix time in a finer unit or a spreadsheet's days."""
    for unit in (1e-3, 1e-6, 1e-9):
        if _UNIX_TIMES[0] < values[0] * unit < _UNIX_TIMES[1]:
            return _Count(column, (values - values[0]) * unit, unit, is_clock=True)
    step = _usual_step(values)
    if step * DAY <= _LONGEST_SAMPLING:
        seconds = (values - values[0]) * DAY
        tenths = np.round(seconds, 1)
        if np.abs(seconds - tenths).max() < 0.01 and tenths.any():
            return _Count(column, tenths, is_clock=True)
    if step < _FINEST_STEP or (step > MINUTE and re.search("stamp|date|day", name)):
        raise table.error(
            f"its times are {step:.3g} apart, hardly seconds: "
            "give seconds, or call the column time_ms"
        )
    return _Count(column, values)


def _usual_step(times: Floats) -> float:
    """The median of the steps forward, or 1 if there are none."""
    steps = np.diff(times)
    forward = steps[steps > 0]
    return float(np.median(forward)) if forward.size else 1.0


def _has_no_gaps(seconds: Floats) -> bool:
    step = _usual_step(seconds)
    steps = np.diff(seconds) % DAY
    return step <= _LONGEST_SAMPLING and bool(steps.max() <= _LONGEST_USUAL_STEP * step)


def _mended(table: Table, count: _Count) -> Timeline:
    steps = np.diff(count.seconds)
    usual = _usual_step(count.seconds)
    restarts = []
    for before in np.flatnonzero(steps < 0):
        row = int(before) + 1
        period = _period(count, -steps[before], usual)
        if period is not None:
            steps[before] += period
        elif _is_restart(count, row, usual):
            steps[before] = usual
            restarts.append(row)
        else:
            texts = table.texts(count.column)
            raise table.error(
                f"time runs backwards, from {texts[before]:.40} to {texts[row]:.40}", row
            )
    seconds = np.concatenate([[0.0], np.cumsum(steps)])
    is_coarse = 2 * np.count_nonzero(steps) <= len(steps) + 1 and np.sum(steps == 0) > 1
    if steps.any() and (count.is_clock or is_coarse):
        seconds = _spread(seconds, usual)
    return Timeline(seconds, restarts)


def _period(count: _Count, drop: float, usual_step: float) -> float | None:
    """The seconds after which the column starts again, if that explains a drop by `drop`."""
    counter_periods = [count.unit * each for each in _COUNTER_PERIODS if not count.is_clock]
    for period in (*_CLOCK_PERIODS, *counter_periods):
        # Where the steps are long, any drop is near some period.
        if 0 < period - drop <= min(_LONGEST_USUAL_STEP * usual_step, period / 10):
            return period
    if count.is_clock and DAY / 2 < drop < DAY:  # a pause over midnight
        return DAY
    return None


def _is_restart(count: _Count, row: int, usual_step: float) -> bool:
    """Whether a counter goes back to its beginning at `row`, and counts on from there."""
    seconds = count.seconds
    if count.is_clock or row + 1 == len(seconds):
        return False
    at_beginning = seconds[row] <= max(seconds[0], usual_step)
    fell_far = seconds[row - 1] - seconds[row] >= 2 * usual_step
    counts_on = 0 <= seconds[row + 1] - seconds[row] <= _LONGEST_USUAL_STEP * usual_step
    # After one wrong cell, the count takes up where it left off.
    takes_up = seconds[row + 1] > seconds[row - 1]
    return bool(at_beginning and fell_far and counts_on and not takes_up)


def _spread(seconds: Floats, tick: float) -> Floats:
    """Rows that share a time, spread evenly over one `tick` of a clock that is too coarse."""
    stamps, starts, sizes = np.unique(seconds, return_index=True, return_counts=True)
    room = np.minimum(np.diff(stamps, append=np.inf), tick)
    # The log began and ended within a tick, so the first and the last hold fewer rows.
    full_size = np.median(sizes[1:-1]) if len(sizes) > 2 else sizes.max()
    slots = sizes.astype(float)
    slots[[0, -1]] = np.maximum(slots[[0, -1]], full_size)
    spacing = room / slots
    stamps[0] += (slots[0] - sizes[0]) * spacing[0]
    place_in_tick = np.arange(len(seconds)) - np.repeat(starts, sizes)
    spread = np.repeat(stamps, sizes) + place_in_tick * np.repeat(spacing, sizes)
    return spread - spread[0]
