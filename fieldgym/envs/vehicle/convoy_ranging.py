"""What each follower makes of its noisy ranges to the car ahead."""

from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.worlds import Worlds

#: Seconds by which the tracked rate of a gap trails the true one.
TRACKER_LAG = 0.3


class RangeTracker:
    """An alpha-beta filter for each gap, with Benedict and Bordner's gains.

    Args:
        worlds: where it keeps its memory.
        gaps: how many each world has.
        dt: s between ranges.

    Attributes:
        gap: (worlds, gaps), m.
        rate: (worlds, gaps), m/s at which that grows.
        state: (worlds, gaps, 2), both together.
    """

    def __init__(self, worlds: Worlds, gaps: int, dt: float) -> None:
        self.state = worlds.array("tracked", (gaps, 2))
        self.gap = self.state[..., 0]
        self.rate = self.state[..., 1]
        self._dt = dt
        self._alpha = 2 * dt / (TRACKER_LAG + 1.5 * dt)
        self._beta = self._alpha**2 / (2 - self._alpha)

    def update(self, ids: Ints, ranges: Floats) -> None:
        """Take in new ranges (ids, gaps), in m, for some worlds."""
        predicted = self.gap[ids] + self.rate[ids] * self._dt
        surprise = ranges - predicted
        self.gap[ids] = ranges - (1 - self._alpha) * surprise
        self.rate[ids] += self._beta / self._dt * surprise
