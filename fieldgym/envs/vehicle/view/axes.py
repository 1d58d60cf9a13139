"""From the values of a plot to pixels of the overlay."""

import dataclasses

import numpy as np

from fieldgym.sim.arrays import Floats


@dataclasses.dataclass(frozen=True)
class Axes:
    """The lowest and highest values along x and y, and the pixels of the plot's four sides."""

    x_limits: tuple[float, float]
    y_limits: tuple[float, float]
    left: float
    right: float
    bottom: float
    top: float

    def place(self, x: Floats, y: Floats) -> Floats:
        """(points, 2) pixels. Values beyond the limits lie on the sides."""
        columns = np.interp(x, self.x_limits, (self.left, self.right))
        rows = np.interp(y, self.y_limits, (self.bottom, self.top))
        return np.column_stack([columns, rows])
