"""Separate ranges of episode seeds for training and for evaluation."""

import hashlib

from fieldgym.envs.core.engine import SEED_BITS

_TRAINING, _EVALUATION = 1, 2


def training_seed(seed: int, stretch: object = 0) -> int:
    """The first world's seed. Each `stretch` of a run, such as each resumption, gets episodes of its own."""
    return _first(_TRAINING, seed, stretch)


def evaluation_seed(seed: int) -> int:
    """The first episode's seed. The others count up from it."""
    return _first(_EVALUATION, seed, 0)


def _first(purpose: int, seed: int, stretch: object) -> int:
    digest = hashlib.blake2b(f"{seed}/{stretch}".encode(), digest_size=8).digest()
    return purpose << SEED_BITS | int.from_bytes(digest) >> (
        65 - SEED_BITS
    )  # the spare bit is room to count up
