"""Seconds from times of day, with or without dates, as loggers and spreadsheets write them."""

import contextlib
import dataclasses
import datetime
import re

import numpy as np

from fieldgym.io.tables.table import Floats, Table

MINUTE = 60.0  # s
HOUR = 3600.0  # s
DAY = 86_400.0  # s

_MEND = "write seconds, 13:05:59 or 2024-01-31 13:05:59"
_TIME_OF_DAY = re.compile(
    r"""
    (?:(?P<date>.*?[^\s,])(?:,?\s+|(?<=\d)[T_]))??
    (?P<first>\d{1,6}):(?P<second>[0-5]?\d)(?::(?P<third>[0-5]?\d|60))?
    (?:[.,](?P<fraction>\d+)|:(?P<milliseconds>\d{3}))?
    \s*(?:(?P<half>[AP])\.?\s?M\.?)?
    \s*(?:Z|[A-Z]{3,4})?  # the name of a zone, which is taken to be the same throughout
    \s*(?:(?P<sign>[+-])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?)?
    (?:\s+(?P<year>\d{4}))?  # as in "Wed Jan 31 13:05:59 GMT+01:00 2024"
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_DOTTED = re.compile(r"(?<![\d.])(\d\d?)\.(\d\d)\.(\d\d)(?=$|[.,]\d+$)")  # 13.05.59
_COMPACT = re.compile(r"(?<=\dT)(\d\d)(\d\d)(\d\d)")  # 20240131T130559
_LONGEST_TIME = 80  # characters
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\s", re.IGNORECASE)
_DATE_FORMS = (
    *("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d"),
)


@dataclasses.dataclass(frozen=True, slots=True)
class _Reading:
    """One cell. `seconds` count from midnight UTC, and take "13:05" for hours and minutes."""

    date: str
    seconds: float
    #: Whether it could as well be minutes and seconds.
    doubtful: bool


def is_clock_time(cell: str) -> bool:
    """Whether a cell is meant as a time of day, and not as a number."""
    return ":" in cell or bool(_DOTTED.search(cell) or _COMPACT.search(cell))


def clock_seconds(table: Table, column: int, date_column: int | None = None) -> Floats:
    """Seconds since the first row, of shape (rows,). Without dates they fall back at midnight.

    Args:
        table: the table.
        column: the column of times of day, each perhaps with its date.
        date_column: a column of dates, for times that have none.
    """
    readings = []
    for row, cell in enumerate(table.texts(column)):
        reading = _read(cell)
        if reading is None:
            raise table.error(f"cannot read the time {cell[:40]!r}: {_MEND}", row)
        readings.append(reading)
    seconds = np.array([reading.seconds for reading in readings])
    dates = [reading.date for reading in readings]
    if date_column is not None and not any(dates):
        dates = table.texts(date_column)
    if any(dates):
        seconds += DAY * _days(table, dates)
    elif all(reading.doubtful for reading in readings):
        seconds = _two_part_seconds(table, column, seconds)
    return np.round(seconds - seconds[0], 6)


def _read(cell: str) -> _Reading | None:
    if len(cell) > _LONGEST_TIME:
        return None
    if ":" not in cell:
        cell = _DOTTED.sub(r"\1:\2:\3", cell)
    cell = _COMPACT.sub(r"\1:\2:\3", cell)
    parts = _TIME_OF_DAY.fullmatch(cell)
    if parts is None:
        return None
    first = int(parts["first"])
    fraction = parts["fraction"] or parts["milliseconds"]
    if parts["half"]:
        first = first % 12 + (12 if parts["half"] in "Pp" else 0)
    if parts["third"] is None and fraction:  # a spreadsheet's mm:ss.0
        seconds = MINUTE * first + int(parts["second"])
    else:
        seconds = HOUR * first + MINUTE * int(parts["second"]) + int(parts["third"] or 0)
    seconds += float(f"0.{fraction or 0}")
    if parts["sign"]:
        ahead = HOUR * int(parts["zone_hours"]) + MINUTE * int(parts["zone_minutes"] or 0)
        seconds -= ahead if parts["sign"] == "+" else -ahead
    date = f"{parts['date'] or ''} {parts['year'] or ''}".strip()
    return _Reading(date, seconds, doubtful=not (parts["third"] or fraction or parts["half"]))


def _two_part_seconds(table: Table, column: int, as_hours_and_minutes: Floats) -> Floats:
    """Seconds from cells like "13:05", by what the column's name says of them."""
    name = table.names[column].lower() if column < len(table.names) else ""
    if re.search(r"h\W?mm", name):
        return as_hours_and_minutes
    if not re.search(r"m\W?ss|min\W?s", name):
        mend = "call the column 'time (mm:ss)' or 'time (hh:mm)'"
        if not np.diff(as_hours_and_minutes).all():
            raise table.error(f"its times may be minutes and seconds, or hours and minutes: {mend}")
        table.warn(f"read its times as minutes and seconds. To say which they are, {mend}.")
    return as_hours_and_minutes / MINUTE


def _days(table: Table, dates: list[str]) -> Floats:
    """Days since the first row. Whether the day or the month is first is taken from the dates."""
    distinct = list(dict.fromkeys(dates))
    readings = set()
    furthest = 0
    for form in _DATE_FORMS:
        days = _day_numbers(distinct, form)
        furthest = max(furthest, len(days))
        if len(days) == len(distinct):
            readings.add(tuple(day - days[0] for day in days))
    if not readings:
        date = distinct[furthest]
        raise table.error(f"cannot read the date {date[:40]!r}: {_MEND}", dates.index(date))
    rising = {days for days in readings if list(days) == sorted(days)} or readings
    if len(rising) > 1:
        raise table.error(f"its dates may have the day or the month first: {_MEND}")
    day_of = dict(zip(distinct, rising.pop(), strict=True))
    return np.array([day_of[date] for date in dates], float)


def _day_numbers(dates: list[str], form: str) -> list[int]:
    """The number of each date's day, up to the first date that is not of this form."""
    days = []
    with contextlib.suppress(ValueError):
        for date in dates:
            spaced = re.sub(r"[-./,:\s]+", " ", date).strip()
            days.append(datetime.datetime.strptime(_WEEKDAY.sub("", spaced), form).toordinal())
    return days
