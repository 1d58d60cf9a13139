"""Speed schedules as evenly spaced tables, one for each world or one for all."""

import dataclasses
import math

import numpy as np

from fieldgym.envs.vehicle import cycles
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.worlds import Worlds

#: Seconds ahead at which the schedule is observed.
PREVIEW = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0)

# The columns of a table.
TABLE_SPEED = 0  # m/s
TABLE_GRADE = 1  # rise over run

# The columns of what is looked up for one instant.
TARGET = 0  # m/s
LOWEST = 1  # m/s that are allowed
HIGHEST = 2
GRADE = 3
AHEAD = 4  # m/s at each time of `PREVIEW`
LOOKUP_SIZE = AHEAD + len(PREVIEW)

_FINEST = 0.1  # s between the rows of a file's table
_COARSEST = 1.0


@dataclasses.dataclass(frozen=True)
class Schedules:
    """Speed and grade over time, linear between rows and constant after the last.

    Attributes:
        tables: (worlds, rows, 2), or (1, rows, 2) if the worlds share one.
        spacing: s between rows.
    """

    tables: Floats
    spacing: float

    @classmethod
    def in_memory(cls, worlds: Worlds, seconds: int) -> "Schedules":
        """Room in each world for `cycles.generate` to write a schedule."""
        return cls(worlds.array("schedule", (seconds, 2), keep=True), spacing=1.0)

    @classmethod
    def from_cycle(cls, cycle: cycles.Cycle) -> "Schedules":
        """One table for all worlds, at about the cycle's own rate."""
        usual_interval = np.clip(np.median(np.diff(cycle.times)), _FINEST, _COARSEST)
        intervals = math.ceil(cycle.duration / usual_interval - 1e-6)
        times, spacing = np.linspace(0, cycle.duration, intervals + 1, retstep=True)
        return cls.sampled(cycle, times, float(spacing))

    @classmethod
    def sampled(cls, cycle: cycles.Cycle, times: Floats, spacing: float) -> "Schedules":
        """One table for all worlds, at times that are `spacing` seconds apart."""
        speeds = np.interp(times, cycle.times, cycle.speeds)
        grades = np.interp(times, cycle.times, cycle.grades)
        return cls(np.column_stack([speeds, grades])[None], spacing)

    def speeds_at(self, ids: Ints | int, rows: Ints | int | slice) -> Floats:
        """m/s in some rows of some worlds' tables."""
        return self.tables[ids % len(self.tables), rows, TABLE_SPEED]

    def look_up(self, times: Floats, shift: Floats, tolerance: Floats, out: Floats) -> None:
        """Describe each world's schedule at its own time.

        Args:
            times: (worlds,), s.
            shift: (worlds,), s by which the speed may lead or lag.
            tolerance: (worlds,), m/s by which it may leave the schedule.
            out: (worlds, `LOOKUP_SIZE`), which is filled.
        """
        _look_up(self.tables, self.spacing, times, shift, tolerance, out)

    def band(self, world: int, times: Floats, shift: float, tolerance: float) -> Floats:
        """(times, `LOOKUP_SIZE`): one world's schedule at many times."""
        table = self.tables[world % len(self.tables)]
        out = np.empty((len(times), LOOKUP_SIZE))
        # Columns of one array, as a task's settings are, so that both share a compiled kernel.
        shifts, tolerances = np.tile([shift, tolerance], (len(times), 1)).T
        _look_up(table[None], self.spacing, times, shifts, tolerances, out)
        return out


@k.helper
def interpolate(table: Floats, place: float, column: int) -> float:
    """A column of one table at a fractional row."""
    place = k.clip(place, 0.0, len(table) - 1.0)
    row = min(int(place), len(table) - 2)
    return table[row, column] + (table[row + 1, column] - table[row, column]) * (place - row)


@k.helper
def _speed_span(table: Floats, first: float, last: float) -> tuple[float, float]:
    """The lowest and highest speed between two fractional rows."""
    early = interpolate(table, first, TABLE_SPEED)
    late = interpolate(table, last, TABLE_SPEED)
    lowest = min(early, late)
    highest = max(early, late)
    for row in range(max(math.ceil(first), 0), min(int(last) + 1, len(table))):
        lowest = min(lowest, table[row, TABLE_SPEED])
        highest = max(highest, table[row, TABLE_SPEED])
    return lowest, highest


@k.kernel
def _look_up(
    tables: Floats, spacing: float, times: Floats, shift: Floats, tolerance: Floats, out: Floats
) -> None:
    for i in range(len(out)):
        table = tables[i % len(tables)]
        place = times[i] / spacing
        slack = shift[i] / spacing
        lowest, highest = _speed_span(table, place - slack, place + slack)
        out[i, TARGET] = interpolate(table, place, TABLE_SPEED)
        out[i, LOWEST] = lowest - tolerance[i]
        out[i, HIGHEST] = highest + tolerance[i]
        out[i, GRADE] = interpolate(table, place, TABLE_GRADE)
        for n in range(len(PREVIEW)):
            out[i, AHEAD + n] = interpolate(table, place + PREVIEW[n] / spacing, TABLE_SPEED)
