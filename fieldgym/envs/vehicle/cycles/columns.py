"""Which columns of a table hold the time, the speed and the grade."""

import dataclasses
import re

from fieldgym.envs.vehicle.cycles.units import speed_units_in
from fieldgym.io.tables import Table, words
from fieldgym.io.tables.clock import is_clock_time
from fieldgym.io.tables.timeline import TIME_UNITS

# Patterns for a column's name, as lower-case words joined by spaces.
_TIME_UNIT = "|".join([*TIME_UNITS.values(), "(hh? )?mm? ss|hh? mm|hhmmss"])
_COUNTER = rf"(cyc|cycle|test|elapsed)? ?(time|t|secs?|seconds)( in)?( ?({_TIME_UNIT}))?"
_CLOCK = (
    r"(gps|utc|local|device|unix|epoch)? ?(time ?stamp|date ?time|time of day|clock)( .*)?"
    r"|(gps|utc|local|device|unix|epoch|total) ?time( .*)?|time (utc|gmt|local)|utc|millis"
    rf"|(time |seconds )?elapsed( ({_TIME_UNIT}))?"
)
_DATE = r"(gps |utc |local )?date( .*)?"
_SPEED = (
    r"(cyc|cycle|target|vehicle|gps|ground)? ?(speed|velocity|vel|v)( .*)?"
    r"|(cyc ?|speed)?(mps|mph|kph|kmh|km h|m s)"
)
_EPA_HEADER = r"test time secs? target speed( \w+){1,2}"
_SPEED_IN_HEADER = re.compile(r"speed|velocity|\b(mph|kph|kmh?|mps)\b")
_GRADE = r"(cyc|road)? ?(grade|gradient|slope|incline|inclination)( .*)?"
# Columns about a quantity, and not of it.
_ASIDES = r"\b(acc|accuracy|err|error|std|limit|max|vertical)\b"

#: What logs hold besides, and a schedule has no use for: it follows from the speed, or says where.
EXPECTED = (
    rf"{_COUNTER}|{_CLOCK}|{_DATE}|time ?step|dt|(accel|dist|odo).*|(cyc )?road type"
    r"|(lat|latitude|lon|lng|longitude|heading|bearing|course)( .*)?|run|trip|lap|phase|sample"
)


@dataclasses.dataclass(frozen=True)
class Columns:
    """The indices of the columns to read.

    Attributes:
        names: the header, split in two if it stood in one cell.
        times: those that give the time, the best first.
        date: one of dates, beside times of day.
        speed: the one of speed. If a row has several samples, it holds the first.
        grade: the one of grade.
    """

    names: list[str]
    times: list[int]
    date: int | None
    speed: int
    grade: int | None


def plain_names(table: Table) -> list[str]:
    """Each column's name as lower-case words, joined by spaces."""
    return [" ".join(words(name)) for name in table.names]


def find_columns(table: Table) -> Columns:
    """The columns of a table that has a header, or of one that is laid out as EPA's are."""
    names = plain_names(table)
    if _has_unsplit_header(table, names):
        return _time_then_speed(table)
    times = _time_columns(table, names)
    dates = [column for column in _matching(names, _DATE) if column not in times]
    speed = _speed_column(table, names)

    if table.width == 2 and not times and speed is None:
        return _time_then_speed(table)
    if not times:  # "date" is what some loggers call the whole timestamp
        times = dates[:1]
    if not times or speed is None:
        found = str(table.names or "its unnamed columns")
        raise table.error(
            f"has no column of {'speed' if times else 'time'} among {found:.400}. "
            "Name the columns like time_s, speed_mph (or speed_kmh, speed_mps) and grade."
        )
    return Columns(
        names=table.names,
        times=times,
        date=dates[0] if dates else None,
        speed=speed,
        grade=_only(table, _matching(names, _GRADE), "grade"),
    )


def _has_unsplit_header(table: Table, names: list[str]) -> bool:
    """Whether the header stands in one cell, or was cut at its own commas or spaces."""
    if len(names) == 1:
        return table.width > 1
    is_epas = re.fullmatch(_EPA_HEADER, " ".join(names))
    return bool(is_epas) and len(names) > 2 and not any(row[2] for row in table.rows)


def _time_then_speed(table: Table) -> Columns:
    """EPA's header is not split as its rows are, and some copies have none."""
    header = " ".join(plain_names(table))
    speed_starts = _SPEED_IN_HEADER.search(header)
    split = speed_starts.start() if speed_starts else len(header)
    names = [header[:split].strip() or "time", header[split:] or "speed"]
    if "time" in names[1]:
        raise table.error(
            "names speed before time in an unsplit header: give each column its own name"
        )
    return Columns(names, times=[0], date=None, speed=1, grade=None)


def _matching(names: list[str], pattern: str) -> list[int]:
    return [
        column
        for column, name in enumerate(names)
        if re.fullmatch(pattern, name) and not re.search(_ASIDES, name)
    ]


def _only(table: Table, columns: list[int], quantity: str) -> int | None:
    if len(columns) > 1:
        names = [table.names[column] for column in columns]
        raise table.error(f"has several columns of {quantity}, {names!s:.400}: keep one")
    return columns[0] if columns else None


def _time_columns(table: Table, names: list[str]) -> list[int]:
    """The counter first, since it is often finer than the clock."""
    called_time = _matching(names, _COUNTER)
    counters = [column for column in called_time if not is_clock_time(table.rows[0][column])]
    _only(table, counters, "time")
    return list(dict.fromkeys([*counters, *called_time, *_matching(names, _CLOCK)]))


def _speed_column(table: Table, names: list[str]) -> int | None:
    columns = _matching(names, _SPEED)
    # A log may have one speed in several units.
    with_unit = [column for column in columns if speed_units_in(names[column])]
    units = {speed_units_in(names[column]) for column in with_unit}
    if with_unit and len(units) == len(with_unit):
        return with_unit[0]
    return _only(table, with_unit or columns, "speed")
