"""Where the batched classes keep their state, so that an environment's resets and snapshots cover it."""

import numbers
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fieldgym.io.errors import InputError
from fieldgym.sim.streams import Streams


class Memory(Protocol):
    """A task's `worlds`, or `Arrays`."""

    count: int
    random: Streams

    def array(
        self, name: str, shape: tuple[int, ...] = (), dtype: DTypeLike = float, fill: ArrayLike = 0
    ) -> np.ndarray: ...


class Arrays:
    """Memory and random streams for `count` worlds that have no simulation. World i has seed `seed + i`."""

    def __init__(self, count: int = 1, seed: int = 0) -> None:
        if not isinstance(count, numbers.Integral) or count < 1:
            raise InputError(
                f"the number of worlds must be a whole number of at least 1, got {count!r}"
            )
        self.count: int = count
        self.all: np.ndarray = np.arange(count)
        self.random: Streams = Streams(np.zeros((count, 2), np.uint64))
        self._arrays: list[tuple[np.ndarray, ArrayLike]] = []
        self.reset(seed=seed)

    def array(
        self, name: str, shape: tuple[int, ...] = (), dtype: DTypeLike = float, fill: ArrayLike = 0
    ) -> np.ndarray:
        values = np.full((self.count, *shape), fill, dtype)
        self._arrays.append((values, fill))
        return values

    def reset(self, ids: ArrayLike | None = None, seed: int | None = None) -> None:
        """Refill the arrays of some worlds, by default all. Without a seed their streams run on."""
        chosen = self.all if ids is None else self.all[np.atleast_1d(ids)]
        if seed is not None:
            if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) < 2**63 - self.count:
                raise InputError(f"a seed is a whole number from 0 to below 2**63, got {seed!r}")
            self.random.seed(chosen, seed + chosen)
        for values, fill in self._arrays:
            values[chosen] = fill


def shaped(
    name: str, values: ArrayLike, shape: tuple[int, ...], dtype: DTypeLike = float
) -> np.ndarray:
    """A contiguous array of this shape, broadcast if need be. Kernels check no bounds, so callers must."""
    try:
        array = np.asarray(values, dtype, order="C")
        return array if array.shape == shape else np.broadcast_to(array, shape).copy()
    except (TypeError, ValueError):
        found = f"shape {values.shape}" if isinstance(values, np.ndarray) else f"{values!r:.60}"
        raise InputError(f"{name} must be numbers of shape {shape}, got {found}") from None


def points(name: str, values: ArrayLike, lead: tuple[int, ...]) -> np.ndarray:
    """Positions of shape `(*lead, 3)`. Those given in two dimensions get a height of 0."""
    if np.shape(values)[-1:] != (2,):
        return shaped(name, values, (*lead, 3))
    padded = np.zeros((*lead, 3))
    padded[..., :2] = shaped(name, values, (*lead, 2))
    return padded
