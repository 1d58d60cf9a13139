"""The seeds of episodes: a user's own, their successors, and those of training and evaluation."""

import hashlib
import numbers
import secrets
from collections.abc import Sequence

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Ints
from fieldgym.sim.streams import hashed

#: One seed, from which the worlds count up, or one for each world. `None` means a successor.
Seed = int | Sequence[int | None] | np.ndarray | None

# An episode's successor keeps the bits above these, so a run never leaves its range of seeds.
SEED_BITS = 60
_TRAINING = 1
_EVALUATION = 2


def training_seed(seed: int, stretch: object = 0) -> int:
    """The first world's seed. Each `stretch` of a run, such as a resumption, has its own."""
    return _first(_TRAINING, seed, stretch)


def evaluation_seed(seed: int) -> int:
    """The first episode's seed. The others count up from it."""
    return _first(_EVALUATION, seed, 0)


def successors(seeds: Ints) -> Ints:
    """The seed that follows each of these, unless a user gives another."""
    low_bits = (1 << SEED_BITS) - 1
    return (seeds & ~low_bits) | (hashed(seeds).view(np.int64) & low_bits)


def next_seeds(last_seeds: Ints, ids: Ints, seed: Seed) -> Ints:
    """(len(ids),), the seeds of some worlds' next episodes.

    Args:
        last_seeds: (N,), the seed of every world's last episode, or -1 if it has had none.
        ids: the worlds that start.
        seed: world i takes `seed + i`, or `seed[i]`. Without one, it takes its last's successor.
    """
    last = last_seeds[ids]
    seeds = successors(last)
    is_first = last < 0
    seeds[is_first] = [secrets.randbits(SEED_BITS) for _ in range(is_first.sum())]
    if seed is None:
        return seeds
    count = len(last_seeds)
    if not isinstance(seed, list | tuple | np.ndarray):
        return _checked(seed, count) + ids
    if len(seed) != count:
        raise InputError(f"a list of seeds needs {count} entries, got {len(seed)}")
    for row, world in enumerate(ids.tolist()):
        if seed[world] is not None:
            seeds[row] = _checked(seed[world], count)
    return seeds


def _checked(seed: object, count: int) -> int:
    if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) < 2**63 - count:
        raise InputError(f"a seed is a whole number from 0 to below 2**63, got {seed!r}")
    return int(seed)


def _first(purpose: int, seed: int, stretch: object) -> int:
    digest = hashlib.blake2b(f"{seed}/{stretch}".encode(), digest_size=8).digest()
    within_range = int.from_bytes(digest) >> (65 - SEED_BITS)  # the spare bit is room to count up
    return purpose << SEED_BITS | within_range
