"""Where a socket's opening may lie, from the places at which a plug has touched it."""

from collections.abc import Callable

import numpy as np

from fieldgym.robots.connectors import Kind
from fieldgym.sim.arrays import Bools, Floats

_CELLS = 27  # along each side of the grid
_REACH = 3.0  # standard deviations of the estimate's error, from its middle to a side
_DOUBT = 0.05  # the chance that a contact misleads

# In shares of the offset that the lead-in accepts, or of this many m for the sensor's error.
_LEAST_SCALE = 0.006
_RIM_WIDTH = 0.4
_RIM_BLUR = 0.55
_WALL_BLUR = 0.9
_WALL_OFFSET = 0.45
_BRIDGING = 0.3  # how much less likely a push between two contacts on the rim is


class OpeningMap:
    """A histogram filter over the error of the socket's estimate, across its axis.

    Vectors are (rows, 2), in m along the tool's y and z.

    Args:
        kind: the plug.
        spread: m, the standard deviation of that error on each axis.
        memory: the policy's, from one row's shape.
    """

    def __init__(
        self, kind: Kind, spread: float, memory: Callable[[tuple[int, ...]], Floats]
    ) -> None:
        self._scale = max(kind.accepted_offset, _LEAST_SCALE)
        self._accepted = kind.accepted_offset
        self._rim = kind.radius + kind.accepted_offset + _RIM_WIDTH * self._scale / 2
        steps = np.linspace(-_REACH, _REACH, _CELLS)
        grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        self._errors = spread * grid
        self._log_prior = -(grid**2).sum(axis=1) / 2
        self._evidence = memory((len(grid),))  # the log likelihood of each cell

    def forget(self, share: Floats | float) -> None:
        """Let old contacts count for less, since the navigation drifts."""
        self._evidence *= 1 - share

    def blocked(self, rows: Bools, to_axis: Floats, contact: Floats, weight: Floats) -> None:
        """Take in that some plugs press on the rim.

        Args:
            rows: (rows,), which.
            to_axis: from the nose's centre to the socket's axis, as estimated.
            contact: from the nose's centre to where the push acts.
            weight: (rows, 1), how many independent readings this counts as.
        """
        centres = to_axis[rows, None] + self._errors
        beyond_rim = _length(contact[rows, None] - centres) - self._rim
        on_rim = _bell(beyond_rim / (_RIM_BLUR * self._scale))
        is_possible = np.maximum(on_rim, _BRIDGING * (beyond_rim < 0))
        would_enter = _bell(_length(centres) / self._accepted) if self._accepted else 0.0
        likelihood = is_possible * (1 - would_enter)
        self._evidence[rows] += weight[rows] * np.log(likelihood + _DOUBT)

    def guided(self, rows: Bools, to_axis: Floats, direction: Floats, weight: Floats) -> None:
        """Take in that the lead-in or the bore pushes some plugs in a unit `direction`."""
        expected = _WALL_OFFSET * self._scale * direction[rows]
        miss = _length((to_axis[rows] - expected)[:, None] + self._errors)
        likelihood = _bell(miss / (_WALL_BLUR * self._scale))
        self._evidence[rows] += weight[rows] * np.log(likelihood + _DOUBT)

    def likeliest_error(self) -> Floats:
        """What to add to the estimate."""
        return self._errors[(self._log_prior + self._evidence).argmax(axis=1)]


def _length(vectors: Floats) -> Floats:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _bell(deviations: Floats) -> Floats:
    return np.exp(-(deviations**2) / 2)
