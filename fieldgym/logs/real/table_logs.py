"""A robot's log from a text table, with one row for each time."""

import re

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.io.tables import Table, cells, read_table, words
from fieldgym.io.tables.timeline import TIME_UNITS, read_timeline
from fieldgym.io.text import PathLike
from fieldgym.logs.real.converting import Readings, make_log
from fieldgym.logs.real.log import Log
from fieldgym.logs.real.matching import Match, match_columns, squashed
from fieldgym.logs.real.settings import LogTable, log_settings
from fieldgym.robots.subsea import Robot
from fieldgym.sim.arrays import Floats

_TIME = re.compile(
    r"%? ?(t|(ros |unix |epoch |utc |log |sim |elapsed |date ?)?time( ?stamp| boot)?|stamp|elapsed"
    rf"|secs|seconds)( ({'|'.join(TIME_UNITS.values())}|utc|h+ m+ s+|m+ s+))?"
)
_SLOWEST_SAMPLING = 2.0  # s between rows, beyond which a vehicle's motion cannot be followed


def read_table_log(path: PathLike, robot: Robot) -> Log:
    """A log of a robot, from a table such as a CSV file of up to 32 MB and two hours.

    Args:
        path: The file.
        robot: Whose log it is. Its `[log]` table says what the headers do not.
    """
    settings = log_settings(robot)
    table = read_table(path)
    if len(table.names) < 2:
        raise table.error("needs a header that names its columns, such as t, roll, pitch")
    table, times = _timed_rows(_without_cut_row(table), settings)
    try:
        matches = match_columns(table.names, robot, settings)
    except InputError as error:
        raise table.error(str(error)) from None
    columns = [_readings(table, match, times) for match in matches]

    found = {match.quantity.name for match in matches}
    for mapped in settings.columns:
        is_of_bags = (mapped.column or "").startswith("/")
        if mapped.column and not is_of_bags and mapped.name not in found:
            table.warn(f"has no column {mapped.column!r}, which [log.columns] gives {mapped.name}.")
    unread = [*settings.ignore, *(each.name for each in settings.columns if each.column == "")]
    table.warn_of_unused(
        "Map a column under [log.columns] in the robot's file, or list it in [log] under `ignore`.",
        expected="|".join(re.escape(" ".join(words(name))) for name in unread),
    )
    return make_log(table.path, columns, robot, settings)


def _without_cut_row(table: Table) -> Table:
    """A logger that is killed stops within a row, and perhaps within a number."""
    *earlier, last = (row[-1] for row in table.rows)
    if last or len(earlier) < 2 or not all(earlier):
        return table
    table.warn("left out the last row, which is cut short.", len(earlier))
    return table.select(range(len(earlier)))


def _timed_rows(table: Table, settings: LogTable) -> tuple[Table, Floats]:
    """The rows that have a time, and (rows,) those times in s."""
    columns = _time_columns(table, settings)
    is_timed = [not cells.is_gap(cell) for cell in table.texts(columns[0])]
    if sum(is_timed) < 2:
        raise table.error("needs at least two rows with a time")
    if not all(is_timed):
        table.warn(f"left out {is_timed.count(False)} row(s) with no time.", is_timed.index(False))
        table = table.select(np.flatnonzero(is_timed))
    for column in columns:
        table.texts(column)  # a second clock is no news

    timeline = read_timeline(table, columns, table.find("date"))
    if timeline.restarts:
        problem = "its time starts again, so another run begins here: give each a file of its own"
        raise table.error(problem, timeline.restarts[0])
    usual_step = np.median(np.diff(timeline.seconds))
    if usual_step > _SLOWEST_SAMPLING:
        raise table.error(
            f"its rows are {usual_step:g} s apart, too far to follow a vehicle. If the times are "
            "not seconds, call their column time_ms or time_us."
        )
    return table, timeline.seconds


def _time_columns(table: Table, settings: LogTable) -> list[int]:
    if settings.time is not None:
        return [table.column(settings.time)]
    keys = [" ".join(words(name)) for name in table.names]
    columns = [index for index, key in enumerate(keys) if _TIME.fullmatch(key)]
    if not columns:
        raise table.error(
            'needs a column of times called t or time, or else time = "HEADER" under [log] in the '
            f"robot's file. Its header names: {', '.join(table.names):.300}."
        )
    return columns


def _readings(table: Table, match: Match, times: Floats) -> Readings:
    header = table.names[match.index]
    values, suffixes = table.quantities(match.index, blank=np.nan)
    written = {
        suffix for suffix, value in zip(suffixes, values, strict=True) if not np.isnan(value)
    }
    if any(written):  # a spreadsheet's "12°" or "50%"
        unit = match.quantity.unit(squashed(max(written)))
        if unit is None or len(written) > 1:
            row = suffixes.index(max(written))
            raise table.error(f"column {header!r} must hold numbers that are all in one unit", row)
        match = Match(match.quantity, match.index, unit, match.scale, match.offset)
    return Readings(match, header, times, values)
