"""A log as the model takes it, whatever file it came from: signals in SI units and its axes."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.logs.real import quantities
from fieldgym.sim.arrays import Floats

_SLOPE_SPAN = 0.3  # s either side of a time, over which a slope is taken


@dataclasses.dataclass(frozen=True)
class Signal:
    """The readings of one quantity, without its gaps.

    Attributes:
        column: What the log calls it.
        unit: Its SI unit. A thruster's values are commands from -1 to 1.
        times: (samples,), s since the log began. They rise, and there is at least one.
        values: (samples,).
    """

    column: str
    unit: str
    times: Floats
    values: Floats

    def at(self, times: ArrayLike) -> Floats:
        """The values at any times: linear between samples, and level beyond them."""
        return np.interp(np.asarray(times, float), self.times, self.values)

    def held_at(self, times: Floats) -> Floats:
        """The latest value at each time, as a command holds until the next. It is 0 before."""
        latest = np.searchsorted(self.times, times, side="right") - 1
        return np.where(latest >= 0, self.values[latest], 0.0)

    def slope_at(self, time: float) -> float:
        """Its rate of change, from a parabola through nearby samples; 0 if they are too few."""
        near = self.between(time - _SLOPE_SPAN, time + _SLOPE_SPAN)
        count = len(near.times)
        if count < 2:
            return 0.0
        degree = 2 if count > 4 else 1
        return float(np.polynomial.polynomial.polyfit(near.times - time, near.values, degree)[1])

    def between(self, start: float, end: float) -> "Signal":
        """The samples from `start` up to `end`, which may be none."""
        kept = slice(*np.searchsorted(self.times, (start, end)))
        return Signal(self.column, self.unit, self.times[kept], self.values[kept])


@dataclasses.dataclass(frozen=True)
class Log:
    """What one run recorded. Each signal has times of its own.

    Attributes:
        name: Its file, for messages.
        signals: By the names of `quantities.quantities_of`. A quaternion has become angles.
    """

    name: str
    signals: Mapping[str, Signal]

    @property
    def duration(self) -> float:
        """s."""
        return max(float(signal.times[-1]) for signal in self.signals.values())

    @property
    def motion(self) -> list[str]:
        """The names of its signals of the vehicle's motion."""
        return [name for name in quantities.MOTION if name in self.signals]
