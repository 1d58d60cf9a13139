"""A speed schedule, its limits, and the stops that join the trips of a log."""

import dataclasses

import numpy as np

from fieldgym.sim.arrays import Floats, Ints

LONGEST = 86_400.0  # s
FASTEST = 120.0  # m/s
STEEPEST = 0.5  # rise over run

# A log is taken to start another trip after a gap that is this long,
_BREAK = 60.0  # s
# and this many times its usual step.
_BREAK_STEPS = 20
# What stands in for the gap: braking to rest, standing, and driving off again.
_BREAK_ACCELERATION = 1.0  # m/s2
_BREAK_STOP = 5.0  # s


@dataclasses.dataclass(frozen=True)
class Cycle:
    """A schedule. Values between the rows are linear.

    Attributes:
        times: (rows,) s, rising from 0.
        speeds: (rows,) m/s.
        grades: (rows,) rise over run.
    """

    times: Floats
    speeds: Floats
    grades: Floats

    @property
    def duration(self) -> float:
        """Seconds."""
        return float(self.times[-1])

    @property
    def distance(self) -> float:
        """Metres."""
        return float(np.trapezoid(self.speeds, self.times))


def trip_starts(times: Floats) -> Ints:
    """The rows, other than the first, at which a log with these times in seconds starts a trip."""
    steps = np.diff(times)
    longest_step = max(_BREAK, _BREAK_STEPS * float(np.median(steps)))
    return np.flatnonzero(steps > longest_step) + 1


def with_stops(log: Cycle, starts: Ints) -> Cycle:
    """The log with a short stop, in place of whatever time passed, before each row in `starts`."""
    if not starts.size:
        return log
    ends = starts - 1
    braking = log.speeds[ends] / _BREAK_ACCELERATION + 1
    standing = np.full(len(ends), _BREAK_STOP)
    driving_off = log.speeds[starts] / _BREAK_ACCELERATION + 1

    # Each stop adds two rows: where the car comes to rest, and where it leaves.
    stop_after = np.repeat(ends, 2)
    steps = np.diff(log.times)
    steps[ends] = driving_off
    steps = np.insert(steps, stop_after, np.column_stack([braking, standing]).ravel())
    return Cycle(
        times=np.concatenate([[0.0], np.cumsum(steps)]),
        speeds=np.insert(log.speeds, stop_after + 1, 0.0),
        grades=np.insert(log.grades, stop_after + 1, log.grades[stop_after]),
    )
