"""Counter-based random numbers: one stream per world, whatever the batch around it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import helper, kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Streams:
    """Draws for chosen worlds.

    `ids` is an array of world indices, and results are `(len(ids), *shape)`. A kernel draws from
    the same streams with `next_uniform(state, i)` and `next_normal(state, i)`.

    Args:
        state: (N, 2) `uint64`, each world's key and how many numbers it has drawn.
    """

    def __init__(self, state: Ints) -> None:
        self.state = state

    def seed(self, ids: Ints, seeds: ArrayLike) -> None:
        """Start these worlds' streams afresh."""
        self.state[ids, 0] = hashed(seeds)
        self.state[ids, 1] = 0

    def branch(self, ids: Ints, label: int) -> "Streams":
        """New streams, one row for each of these worlds, that follow from its seed and `label`."""
        branches = Streams(np.zeros((len(ids), 2), np.uint64))
        branches.state[:, 0] = hashed(self.state[ids, 0] ^ hashed(label))
        return branches

    def uniform(
        self,
        ids: Ints,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        shape: tuple[int, ...] = (),
    ) -> Floats:
        """Numbers spread evenly from `low` to `high`, which broadcast against the result."""
        return np.add(low, np.subtract(high, low) * self._draw(ids, shape, normal=False))

    def normal(self, ids: Ints, shape: tuple[int, ...] = ()) -> Floats:
        """Standard normal numbers."""
        return self._draw(ids, shape, normal=True)

    def integers(self, ids: Ints, count: int, shape: tuple[int, ...] = ()) -> Ints:
        """Whole numbers from 0 to `count - 1`."""
        return (self._draw(ids, shape, normal=False) * count).astype(np.int64)

    def in_ball(self, ids: Ints, radius: Floats | float, dimensions: int = 3) -> Floats:
        """Points spread evenly through a ball, or a disc in two dimensions."""
        points = self.normal(ids, (dimensions,))
        reach = radius * self.uniform(ids) ** (1 / dimensions)
        return points * (reach / np.sqrt((points * points).sum(axis=1)))[:, None]

    def _draw(self, ids: Ints, shape: tuple[int, ...], normal: bool) -> Floats:
        out = np.empty((len(ids), math.prod(shape)))
        _fill(self.state, np.asarray(ids, np.int64), normal, out)
        return out.reshape(len(ids), *shape)


def hashed(values: ArrayLike) -> Ints:
    """A one-to-one scramble of 64-bit integers."""
    return _hash_all(np.array(values, np.uint64, ndmin=1))


@helper
def _mix(z: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@helper
def next_uniform(state: Ints, i: int) -> float:
    """World i's next number in [0, 1)."""
    state[i, 1] += np.uint64(1)
    bits = _mix(state[i, 0] ^ _mix(state[i, 1] * _GOLDEN))
    return (bits >> np.uint64(11)) * 2.0**-53  # the 53 that a float holds


@helper
def next_normal(state: Ints, i: int) -> float:
    """World i's next standard normal number."""
    return to_normal(next_uniform(state, i), next_uniform(state, i))


@helper
def to_normal(size: float, angle: float) -> float:
    """Box and Muller's normal number from two uniform ones.

    It is within x of zero if size < 1 - exp(-x^2 / 2).
    """
    return math.sqrt(-2.0 * math.log(1.0 - size)) * math.cos(2.0 * math.pi * angle)


@kernel
def _hash_all(values: Ints) -> Ints:
    for i in range(len(values)):
        values[i] = _mix(values[i] + _GOLDEN)
    return values


@kernel
def _fill(state: Ints, ids: Ints, normal: bool, out: Floats) -> None:
    for row in range(len(ids)):
        for column in range(out.shape[1]):
            out[row, column] = (
                next_normal(state, ids[row]) if normal else next_uniform(state, ids[row])
            )
