"""Where the batched classes keep their state, so that an environment's snapshots cover it."""

import math
import numbers
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.streams import Streams

#: The most memory that one array of a link, a mailbox or a map may take, over all worlds.
MOST_ARRAY_GIB = 4

_BYTES_PER_NUMBER = 8
_SEED_LIMIT = 2**63


class Memory(Protocol):
    """A task's `worlds`, or `Arrays`."""

    count: int
    random: Streams

    def array(
        self, name: str, shape: tuple[int, ...] = (), dtype: DTypeLike = float, fill: ArrayLike = 0
    ) -> NDArray[Any]: ...


class Arrays:
    """Memory and random streams for worlds that have no simulation.

    Args:
        count: the number of worlds.
        seed: world i has the seed `seed + i`.
    """

    def __init__(self, count: int = 1, seed: int = 0) -> None:
        require_count("the number of worlds", count)
        require_room(f"{count} worlds", (count, 2), "use fewer")
        self.count: int = count
        self.all: Ints = np.arange(count)
        self.random: Streams = Streams(np.zeros((count, 2), np.uint64))
        self._arrays: list[tuple[NDArray[Any], ArrayLike]] = []
        self.reset(seed=seed)

    def array(
        self, name: str, shape: tuple[int, ...] = (), dtype: DTypeLike = float, fill: ArrayLike = 0
    ) -> NDArray[Any]:
        """A new array, which each reset refills.

        Args:
            name: is not used: it is there to match `Worlds.array`.
            shape: that of one world's part, after the axis of worlds.
            dtype: the type of its entries.
            fill: their value after a reset.
        """
        values = np.full((self.count, *shape), fill, dtype)
        self._arrays.append((values, fill))
        return values

    def reset(self, ids: ArrayLike | None = None, seed: int | None = None) -> None:
        """Refill the arrays of some worlds.

        Args:
            ids: the indices of the worlds; by default all.
            seed: world i takes `seed + i`. Without one, the streams run on.
        """
        chosen = self.all if ids is None else self.all[np.atleast_1d(ids)]
        if seed is not None:
            highest = _SEED_LIMIT - self.count - 1
            if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) <= highest:
                raise InputError(f"a seed is a whole number from 0 to below 2**63, got {seed!r}")
            self.random.seed(chosen, seed + chosen)
        for values, fill in self._arrays:
            values[chosen] = fill


def require_count(name: str, value: int, least: int = 1) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if not isinstance(value, numbers.Integral) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, got {value!r:.80}")


def require_room(what: str, shape: tuple[int, ...], remedy: str) -> None:
    """Refuse an absurd array before it is allocated.

    Args:
        what: what the array would hold, for the message.
        shape: its whole shape, worlds included.
        remedy: which settings to change.
    """
    size = _BYTES_PER_NUMBER * math.prod(int(length) for length in shape)
    if size > MOST_ARRAY_GIB * 2**30:
        raise InputError(f"{what} would take over {MOST_ARRAY_GIB} GiB of memory: {remedy}")


def shaped(
    name: str, values: ArrayLike, shape: tuple[int, ...], dtype: DTypeLike = float
) -> NDArray[Any]:
    """A contiguous array of this shape, broadcast if need be.

    Kernels check no bounds, so all that a user hands to one passes through here.
    """
    try:
        array = np.asarray(values, dtype, order="C")
        if array.shape == shape:
            return array
        return np.broadcast_to(array, shape).copy()
    except (TypeError, ValueError):
        found = f"shape {values.shape}" if isinstance(values, np.ndarray) else f"{values!r:.60}"
        raise InputError(f"{name} must be numbers of shape {shape}, got {found}") from None


def points(name: str, values: ArrayLike, lead: tuple[int, ...]) -> Floats:
    """Positions of shape `(*lead, 3)`. Those given in two dimensions get a height of 0."""
    is_planar = np.shape(values)[-1:] == (2,)
    if not is_planar:
        return shaped(name, values, (*lead, 3))
    padded = np.zeros((*lead, 3))
    padded[..., :2] = shaped(name, values, (*lead, 2))
    return padded
