"""The first policies that one would write for HapticExplore-v1 and BrailleRead.

`benchmarks/simple_gains.py` searched their gains, which are their public attributes.
"""

import numpy as np
from scipy import ndimage

from fieldgym.agents.tactile.braille import MAP_CELL, BraillePolicy
from fieldgym.agents.tactile.rolling import Roller
from fieldgym.agents.tactile.search import SearchPolicy
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.tactile.braille.alphabet import DOT_PLACES, DOT_SPACING
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Bools, Floats


class _Presser(Roller):
    """Presses the palm on the object, and keeps it there."""

    def circling(self, seen: dict[str, Floats]) -> Floats:
        return np.zeros((len(seen["time"]), 2))


class OnePress(SearchPolicy):
    """HapticExplore-v1: one press with no search, and then the scripted policy's classifier."""

    answer_at = 1.3  # s

    def __init__(self, engine: Engine) -> None:
        if engine.blueprint.config.tactile == "none":
            raise InputError('the policy simple needs the skin, and tactile is "none"')
        super().__init__(engine)
        self._mover = _Presser(engine)
        self._mover.duration = self.answer_at


class ThresholdReader(BraillePolicy):
    """BrailleRead: it slides as the scripted reader does, and thresholds where dots should be.

    It fits nothing. Every letter has a dot on its left and one in its top row, so the first dot
    gives the cells' places along the line, and a cell's highest dot gives its rows.
    """

    threshold = 0.1  # of the map's relief, the root of N
    inset = 0.0006  # m from where a dot is first felt to its middle

    def _fit_line(self, row: int) -> Bools:
        is_raised = self._heights(row) > self.threshold
        first_column = is_raised.any(axis=1).argmax() + self.inset / MAP_CELL
        along = first_column + (self._places[..., 0] - DOT_PLACES[0, 0]) / MAP_CELL
        strips = is_raised.take(np.rint(along).astype(int), axis=0, mode="clip")

        from_above = strips.any(axis=1)[:, ::-1].argmax(axis=1, keepdims=True)
        top_row = is_raised.shape[1] - 1 - from_above - self.inset / MAP_CELL
        across = top_row + (DOT_PLACES[:, 1] - DOT_SPACING) / MAP_CELL
        return ndimage.map_coordinates(is_raised, [along, across], order=0)
