"""Schedules from tables: EPA's, FASTSim's, GPS logs and a user's own."""

import dataclasses

import numpy as np

from fieldgym.envs.vehicle.cycles import units
from fieldgym.envs.vehicle.cycles.columns import EXPECTED, Columns, find_columns, plain_names
from fieldgym.envs.vehicle.cycles.schedule import FASTEST, STEEPEST, Cycle, trip_starts, with_stops
from fieldgym.io.tables import Table, read_table
from fieldgym.io.tables.table import too_many_cells
from fieldgym.io.tables.timeline import read_timeline
from fieldgym.io.text import PathLike
from fieldgym.sim.arrays import Bools, Floats

_HARDEST_ACCELERATION = 5.0  # m/s2, up to which a car is taken to drive on while a counter restarts
# How many times the change from row to row the samples within rows may change, all told.
_MOST_ROUGHNESS = 4.0


def cycle_from_table(path: PathLike, speed_unit: str | None) -> Cycle:
    """The schedule in a table. `speed_unit` is for a header that names none."""
    table = _stacked(read_table(path, wide_rows=True))
    columns = find_columns(table)
    table = dataclasses.replace(table, names=columns.names)
    table = _rows_with_speed(table, columns.speed)
    if len(table) < 2:
        raise table.error("a cycle needs at least two rows")

    has_unnamed_columns = any(any(row[len(table.names) :]) for row in table.rows)
    samples = _samples(table, columns) if has_unnamed_columns else table.numbers(columns.speed)
    timeline = read_timeline(table, columns.times, columns.date)
    speed_name = plain_names(table)[columns.speed]
    speeds = samples * units.speed_factor(table, speed_name, speed_unit)
    _check_speeds(table, speeds)
    if has_unnamed_columns:
        log = _one_sample_a_row(table, timeline.seconds, speeds)
        return with_stops(log, trip_starts(log.times))

    times = timeline.seconds
    grades = _grades(table, columns.grade, times)
    restarted = _pauses_at_restarts(table, timeline.restarts, times, speeds)
    kept = _without_repeats(table, columns, times, speeds)
    log = Cycle(times[kept], speeds[kept], grades[kept])
    starts = np.union1d(trip_starts(log.times), np.flatnonzero(restarted[kept]))
    table.warn_of_unused("A cycle takes its time, speed and grade.", EXPECTED)
    return with_stops(log, starts)


def _stacked(table: Table) -> Table:
    """Blocks that stand side by side under the same names, as in print, put one below another."""
    names = plain_names(table)
    filled = [column for column, name in enumerate(names) if name]
    block = list(dict.fromkeys(names[column] for column in filled))
    repeats = len(filled) // max(len(block), 1)
    is_blocks = len(block) > 1 and [names[column] for column in filled] == block * repeats
    if repeats < 2 or not is_blocks or len(names) != table.width:
        return table
    blocks = np.reshape(filled, (repeats, len(block))).tolist()
    rows = []
    lines = []
    for columns in blocks:
        for row, line in zip(table.rows, table.lines, strict=True):
            cells = [row[column] for column in columns]
            if any(cells):
                rows.append(cells)
                lines.append(line)
    header = [table.names[column] for column in blocks[0]]
    return dataclasses.replace(table, names=header, rows=rows, lines=lines)


def _rows_with_speed(table: Table, column: int) -> Table:
    """Without the rows that a logger wrote for its other sensors, or while it had no fix."""
    cells = table.texts(column)
    kept = [row for row, cell in enumerate(cells) if cell]
    if not kept:
        raise table.error(f"its column of speed, {table.names[column]!r}, is empty")
    if len(kept) < len(cells):
        table.warn(f"skipped {len(cells) - len(kept)} row(s) with no speed", cells.index(""))
    return table.select(kept)


def _samples(table: Table, columns: Columns) -> Floats:
    """(rows, samples) from rows of a time and several speeds, as in EPA's 10 Hz tables.

    The last row may end early, with NaN.
    """
    count = table.width - 1
    named = len(table.names)
    refusal = table.error(too_many_cells(table.width, named), 0)
    may_be_decimal_commas = table.separator == "," and count <= 3
    if named > 2 or columns.speed != 1 or may_be_decimal_commas:
        raise refusal
    full_rows = table.select(range(len(table) - 1))
    last_row = table.select([-1])
    samples = np.empty((len(table), count))
    for sample in range(count):
        samples[:-1, sample] = full_rows.numbers(1 + sample)
        samples[-1:, sample] = last_row.numbers(1 + sample, blank=np.nan)

    # Unnamed columns of other quantities would make the speed leap to and fro in every row.
    series = samples[~np.isnan(samples)]
    change_in_all = np.abs(np.diff(series)).sum()
    change_by_rows = np.nansum(np.abs(np.diff(samples, axis=0)), axis=0).max()
    if change_in_all > _MOST_ROUGHNESS * change_by_rows:
        raise refusal
    return samples


def _one_sample_a_row(table: Table, row_times: Floats, speeds: Floats) -> Cycle:
    """The schedule from (rows, samples) of speeds, which divide each row's step evenly."""
    steps = np.diff(row_times)
    if not steps.all():
        raise table.error("time stands still", int(steps.argmin()) + 1)
    usual_step = np.median(steps)
    spans = np.minimum(np.append(steps, usual_step), usual_step)
    shares = np.arange(speeds.shape[1]) / speeds.shape[1]
    times = row_times[:, None] + spans[:, None] * shares
    given = ~np.isnan(speeds)
    return Cycle(times[given], speeds[given], np.zeros(given.sum()))


def _check_speeds(table: Table, speeds: Floats) -> None:
    """`speeds` is (rows,) or (rows, samples), in m/s."""
    wrong = np.argwhere((speeds < 0) | (speeds > FASTEST))
    if len(wrong):
        first = tuple(wrong[0])
        raise table.error(
            f"the speed is {speeds[first]:.4g} m/s, outside 0 to {FASTEST:g}: check its unit",
            first[0],
        )


def _grades(table: Table, column: int | None, times: Floats) -> Floats:
    """(rows,) rise over run. Gaps between grades are bridged, and the road is level beyond them."""
    if column is None:
        return np.zeros(len(table))
    grades = units.read_grades(table, column, STEEPEST)
    gaps = np.isnan(grades)
    if not grades[~gaps].any():
        return np.zeros(len(table))
    if gaps.any():
        table.warn(
            f"{gaps.sum()} row(s) have no grade. It is taken as linear between those that have "
            "one, and as 0 before the first and after the last.",
            int(gaps.argmax()),
        )
        grades[gaps] = np.interp(times[gaps], times[~gaps], grades[~gaps], left=0.0, right=0.0)
    return grades


def _pauses_at_restarts(table: Table, restarts: list[int], times: Floats, speeds: Floats) -> Bools:
    """(rows,) where the counter restarts at a speed that the car cannot have reached in a step."""
    paused = np.zeros(len(table), bool)
    for row in restarts:
        reachable = _HARDEST_ACCELERATION * (times[row] - times[row - 1])
        paused[row] = abs(speeds[row] - speeds[row - 1]) > reachable
    if restarts:
        table.warn(
            f"time starts again, {len(restarts)} time(s) in all. The parts are driven in turn.",
            restarts[0],
        )
    return paused


def _without_repeats(table: Table, columns: Columns, times: Floats, speeds: Floats) -> Bools:
    """(rows,) which rows to keep: all but those that only repeat the one before."""
    repeated = np.diff(times, prepend=-np.inf) == 0
    contradicting = repeated & (np.diff(speeds, prepend=speeds[0]) != 0)
    if contradicting.any() or repeated[1:].all():
        row = int(contradicting.argmax()) or 1
        texts = table.texts(columns.times[0])
        raise table.error(f"time stands still, from {texts[row - 1]:.40} to {texts[row]:.40}", row)
    return ~repeated
