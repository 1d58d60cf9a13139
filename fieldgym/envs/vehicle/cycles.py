"""Speed schedules: read from EPA, FASTSim and GPS-log files, or generated."""

import dataclasses
import datetime
import itertools
import math
import re
from typing import Any, Literal

import numpy as np

from fieldgym.io.errors import unknown
from fieldgym.io.tables import Table, read_table, words
from fieldgym.io.text import PathLike
from fieldgym.physics.vehicle.spec import MPH
from fieldgym.sim import kernels as k
from fieldgym.sim.streams import next_uniform

__all__ = ["read_cycle"]

SpeedUnit = Literal["m/s", "km/h", "mph"]

LONGEST = 86_400.0  # s
FASTEST = 120.0  # m/s
STEEPEST = 0.5

_SPEED_UNITS = {
    "m/s": (1.0, r"mps|m ?s(ec)?( 1)?|m per s|met(er|re)s ?per ?sec(ond)?"),
    "km/h": (1 / 3.6, r"kph|kmph|km ?(per )?hr?( 1)?|kilomet(er|re)s ?per ?hour"),
    "mph": (MPH, r"mph|mi(les)? ?(per ?)?(h|hr|hour)"),
}
_TIME_UNITS = {1e-3: r"ms|msec|millis(econds)?", 60.0: r"min(ute)?s?", 3600.0: r"h|hrs?|hours?"}
_TIME = (
    r"(cyc|cycle|test|elapsed)? ?(time|t|secs?|seconds)( in)?( ?(s|secs?|seconds|"
    + "|".join(_TIME_UNITS.values())
    + "))?"
)
_CLOCK = r"(gps |utc |local )?(time ?stamp|date ?time|time of day)( .*)?"
_SPEED = r"(cyc|cycle|target|vehicle|gps)? ?(speed|velocity|vel|v)( .*)?|(cyc ?)?(mps|mph|kph|kmh|km h|m s)"
_GRADE = r"(cyc|road)? ?(grade|gradient|slope)( .*)?"
_ASIDES = r"\b(acc|accuracy|err|error|std|limit|max|vertical)\b"  # columns about a quantity, and not of it
_DATE_FORMS = ("", "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y")
_BREAK = 60.0  # s without a sample, after which a log is taken to start another trip
_BREAK_STOP, _BREAK_RATE = (
    5.0,
    1.0,
)  # s at rest, and m/s2 down to it and up again, that stand in for a break


@dataclasses.dataclass(frozen=True)
class Cycle:
    """Seconds from 0, m/s, and rise over run. Values between the rows are linear."""

    times: np.ndarray
    speeds: np.ndarray
    grades: np.ndarray

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @property
    def distance(self) -> float:
        return float(np.trapezoid(self.speeds, self.times))


def read_cycle(path: PathLike, speed_unit: SpeedUnit | None = None) -> Cycle:
    """A schedule from a table of time, speed and perhaps grade. `speed_unit` is for a header that names none."""
    if speed_unit is not None and speed_unit not in _SPEED_UNITS:
        raise unknown("speed_unit", speed_unit, _SPEED_UNITS)
    table = read_table(path)
    names = [" ".join(words(name)) for name in table.names]
    time, speed = _matching(table, names, _TIME, "time"), _matching(table, names, _SPEED, "speed")
    if time is None:
        time = _matching(table, names, _CLOCK, "time")
    if table.width == 2 and (len(names) != 2 or time is speed is None):
        # EPA's header is not split as its rows are, and some copies have none.
        header = " ".join(names)
        if "time" in header.partition("speed")[2]:
            raise table.error(
                "names speed before time in an unsplit header: give each column its own name"
            )
        time, speed, names = 0, 1, [header.partition("speed")[0], header.partition("speed")[2]]
    if time is None or speed is None:
        found = str(table.names or "its unnamed columns")
        raise table.error(
            f"has no column of {'time' if time is None else 'speed'} among {found:.400}. "
            "Name the columns like time_s, speed_mph (or speed_kmh, speed_mps) and grade."
        )
    if len(table) < 2:
        raise table.error("a cycle needs at least two rows")
    times, speeds = _times(table, time, names[time]), table.numbers(speed)
    speeds *= _speed_factor(table, names[speed], speed_unit)
    for row in np.flatnonzero((speeds < 0) | (speeds > FASTEST))[:1]:
        raise table.error(
            f"the speed is {speeds[row]:.4g} m/s, outside 0 to {FASTEST:g}: check its unit", row
        )
    if not speeds.any():
        raise table.error("the speed is 0 throughout")
    cycle = _without_breaks(times, speeds, _grades(table, names))
    if cycle.duration > LONGEST:
        raise table.error(
            f"lasts {cycle.duration:g} s, over the limit of {LONGEST:g}: check the unit of time"
        )
    return cycle


def _matching(table: Table, names: list[str], pattern: str, what: str) -> int | None:
    found = [column for column, name in enumerate(names) if re.fullmatch(pattern, name)]
    found = [column for column in found if not re.search(_ASIDES, names[column])]
    if what == "speed" and len(found) > 1:  # a log may have one speed in several units
        found = [column for column in found if _units_in(names[column])] or found
        if len({_units_in(names[column]) for column in found}) == len(found):
            return found[0]
    if len(found) > 1:
        raise table.error(
            f"has several columns of {what}, {[table.names[each] for each in found]}: keep one"
        )
    return found[0] if found and len(names) > 1 else None


def _units_in(name: str) -> tuple[str, ...]:
    return tuple(
        unit
        for unit, (_, pattern) in _SPEED_UNITS.items()
        if re.search(rf"(\b|cyc|speed)({pattern})\b", name)
    )


def _speed_factor(table: Table, name: str, stated: str | None) -> float:
    named = _units_in(name)
    if len(named) > 1:
        raise table.error(f"its header gives the speed in both {' and '.join(named)}: keep one")
    if named and stated not in (None, named[0]):
        raise table.error(f"its header gives the speed in {named[0]}, but speed_unit is {stated!r}")
    if not named and stated is None:
        raise table.error(
            "does not say the unit of speed. Name it in the header (speed_mph, speed_kmh or speed_mps), "
            'or set speed_unit to "mph", "km/h" or "m/s".'
        )
    return _SPEED_UNITS[stated or named[0]][0]


def _times(table: Table, column: int, name: str) -> np.ndarray:
    texts = table.texts(column)
    if ":" in texts[0]:
        times = _clock_times(table, texts)
    else:
        factor = next(
            (each for each, unit in _TIME_UNITS.items() if re.search(rf"\b({unit})\b", name)), 1.0
        )
        times = table.numbers(column) * factor
        step = float(np.median(np.abs(np.diff(times))))
        # A numeric timestamp may as well count a spreadsheet's days, or milliseconds.
        if 0 < step < 1e-3 or (step > _BREAK and factor == 1 and re.fullmatch(_CLOCK, name)):
            raise table.error(
                f"its times are {step:.3g} apart, hardly seconds: give seconds, or call the column time_ms"
            )
    for row in np.flatnonzero(np.diff(times) <= 0)[:1]:
        how = "runs backwards" if times[row + 1] < times[row] else "stands still"
        raise table.error(f"time {how}, from {texts[row]} to {texts[row + 1]}", row + 1)
    return times - times[0]


def _clock_times(table: Table, texts: list[str]) -> np.ndarray:
    """Seconds from clock times, with or without dates. A date's order is taken from the dates themselves."""
    readings, furthest = [], 0
    for form in _DATE_FORMS:
        seconds = list(itertools.takewhile(math.isfinite, (_clock(text, form) for text in texts)))
        furthest = max(furthest, len(seconds))
        if len(seconds) == len(texts):
            readings.append(np.subtract(seconds, seconds[0]))
            if not form:
                break
    mend = "write seconds, 13:05:59 or 2024-01-31 13:05:59"
    if not readings:
        raise table.error(f"cannot read the time {texts[furthest][:40]!r}: {mend}", furthest)
    if not all(np.array_equal(each, readings[0]) for each in readings):
        raise table.error(f"its dates may have the day or the month first: {mend}")
    return readings[0]


def _clock(text: str, date_form: str) -> float:
    """Seconds, or NaN. Without a form, a date must be in ISO 8601."""
    parts = re.fullmatch(r"(.+ )?(\d+):(\d\d):(\d\d(?:[.,]\d+)?)", text)
    try:
        if parts and bool(parts[1]) == bool(date_form):
            day = (
                datetime.datetime.strptime(
                    re.sub(r"[-./]", " ", parts[1]).strip(), date_form
                ).toordinal()
                if parts[1]
                else 0
            )
            return (
                86_400 * day
                + 3600 * float(parts[2])
                + 60 * float(parts[3])
                + float(parts[4].replace(",", "."))
            )
        moment = datetime.datetime.fromisoformat("" if date_form else text)
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()


def _grades(table: Table, names: list[str]) -> np.ndarray:
    column = _matching(table, names, _GRADE, "grade")
    if column is None or not any(table.texts(column)):
        return np.zeros(len(table))
    grades = table.numbers(column)
    if re.search(r"%|percent|pct", names[column]):
        grades = grades / 100
    elif angle := re.search(r"\b(deg|rad)|°", names[column]):
        grades = np.tan(grades if angle[1] == "rad" else np.radians(grades))
    for row in np.flatnonzero(np.abs(grades) > STEEPEST)[:1]:
        raise table.error(
            f"the grade is {grades[row]:g}, steeper than {STEEPEST:g}. It is rise over run: "
            "call the column grade_percent if it is in per cent.",
            row,
        )
    return grades


def _without_breaks(times: np.ndarray, speeds: np.ndarray, grades: np.ndarray) -> Cycle:
    """Each gap between the trips of a log becomes a short stop."""
    steps = np.diff(times)
    breaks = np.flatnonzero(steps > max(_BREAK, 20 * float(np.median(steps))))
    if not breaks.size:
        return Cycle(times, speeds, grades)
    steps[breaks] = speeds[breaks + 1] / _BREAK_RATE + 1
    halts = np.column_stack(
        [speeds[breaks] / _BREAK_RATE + 1, np.full(len(breaks), _BREAK_STOP)]
    ).ravel()
    at = np.repeat(breaks, 2)
    times = np.concatenate([[0.0], np.cumsum(np.insert(steps, at, halts))])
    return Cycle(times, np.insert(speeds, at + 1, 0.0), np.insert(grades, at + 1, grades[at]))


@k.helper
def _between(random: Any, world: int, low: float, high: float) -> float:
    return low + (high - low) * next_uniform(random, world)


@k.kernel
def generate(
    random: Any,
    ids: Any,
    duration: float,
    top: float,
    briskness: float,
    hills: float,
    out: Any,
    ends: Any,
) -> None:
    """Write speed and grade at 1 Hz: trips from stop to stop, of which the first or second is on a highway.

    A schedule ends with the first stop after `duration`, and before the end of `out`.
    """
    for i in ids:
        out[i] = 0.0
        second, trip, highway_trip = 2, 0, int(_between(random, i, 0.0, 2.0))
        while second < duration or trip <= highway_trip:
            on_highway = trip == highway_trip or next_uniform(random, i) < 0.1
            cruise = top * (
                _between(random, i, 0.8, 1.0) if on_highway else _between(random, i, 0.2, 0.55)
            )
            lasting = (
                _between(random, i, 70.0, 110.0) if on_highway else _between(random, i, 15.0, 50.0)
            )
            urge, braking = (
                briskness * _between(random, i, 0.55, 1.0),
                briskness * _between(random, i, 0.55, 1.0),
            )
            speed, rate, target, leave = 0.0, 0.0, cruise, second + lasting
            while (second < leave or speed > 0) and second < out.shape[1] - 1:
                if speed > 0.95 * target and next_uniform(random, i) < 0.12:
                    target = cruise * _between(random, i, 0.8 if on_highway else 0.55, 1.0)
                wanted = k.clip(
                    0.3 * (target - speed), -0.6 * braking, urge * min(1.0, 13.0 / max(speed, 1.0))
                )
                stopping = second >= leave or second + speed / braking + 8 > out.shape[1]
                rate += 0.6 * ((-braking if stopping else wanted) - rate)
                speed = max(speed + rate, 0.0)
                second += 1
                out[i, second, 0] = speed
            second, trip = second + int(_between(random, i, 3.0, 12.0)), trip + 1
        ends[i] = min(second, out.shape[1] - 1)
        wave, phase, height = (
            _between(random, i, 600.0, 2000.0),
            _between(random, i, 0.0, 6.28),
            _between(random, i, 0.0, hills),
        )
        distance = 0.0
        for second in range(out.shape[1]):
            distance += out[i, second, 0]
            out[i, second, 1] = height * math.sin(2 * math.pi * distance / wave + phase)
