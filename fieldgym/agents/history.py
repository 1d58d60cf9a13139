"""A policy's memory: earlier observations, given beside the newest."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fieldgym.io.errors import unknown
from fieldgym.sim.arrays import Floats, Ints

OLDEST_AGE = 1000  # steps

#: From one row's shape and a type to zeros for all rows, as `Policy.memory` gives them.
Allocator = Callable[[tuple[int, ...], DTypeLike], NDArray[Any]]


class Recall(NamedTuple):
    """What is remembered. The default is nothing.

    Attributes:
        ages: in steps, of the earlier observations.
        columns: the places in an observation of the numbers that are kept.
    """

    ages: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()

    @classmethod
    def of(cls, ages: Sequence[int], names: Sequence[str], slices: dict[str, slice]) -> "Recall":
        """The recall of some channels, which keep the order that they have in an observation.

        Args:
            ages: in steps.
            names: those of the channels.
            slices: where each channel lies in an observation.
        """
        for name in names:
            if name not in slices:
                raise unknown("history channel", name, slices)
        columns: list[int] = []
        for name, where in slices.items():
            if ages and name in names:
                columns += range(where.start, where.stop)
        return cls(tuple(ages), tuple(columns))

    @property
    def size(self) -> int:
        """How many numbers it adds to an observation."""
        return len(self.ages) * len(self.columns)


class History:
    """The recent observations of some rows. It needs no environment, so it also runs on a robot.

    Until an episode has as many steps as an age, its first observation stands in.

    Args:
        recall: what to remember, such as a `Network`'s own.
        rows: how many episodes run side by side.
        allocate: what makes its arrays, for an owner that zeroes their rows in place of `reset`.
    """

    def __init__(self, recall: Recall, rows: int = 1, allocate: Allocator | None = None) -> None:
        def zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
            return np.zeros((rows, *shape), dtype)

        allocate = allocate or zeros
        self._ages = np.array(recall.ages, int)
        self._columns = np.array(recall.columns, int)
        self._every_row = np.arange(rows)
        self._slots = max(recall.ages, default=0) + 1
        # Step t of an episode lies in slot t modulo their number.
        self._ring = allocate((self._slots, len(recall.columns)), np.float32)
        self._steps = allocate((), np.int64)

    def extend(self, observation: Floats, rows: Ints | None = None) -> Floats:
        """Remember one step's observations, and return each with its past, age by age.

        Args:
            observation: (rows, size).
            rows: those that the observations are of; by default all.

        Returns:
            (rows, size + recall.size).
        """
        if rows is None:
            rows = self._every_row
        steps = self._steps[rows]
        self._ring[rows, steps % self._slots] = observation[:, self._columns]
        earlier_steps = np.maximum(steps[:, None] - self._ages, 0)
        past = self._ring[rows[:, None], earlier_steps % self._slots]
        self._steps[rows] = steps + 1
        return np.concatenate([observation, past.reshape(len(rows), -1)], axis=1)

    def reset(self, rows: ArrayLike | None = None) -> None:
        """Forget episodes that have ended: some rows, as booleans or indices, or by default all."""
        self._steps[slice(None) if rows is None else np.asarray(rows)] = 0
