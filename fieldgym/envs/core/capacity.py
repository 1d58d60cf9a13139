"""How many worlds and threads this machine has room for."""

import numbers
import os
import sys

import numpy as np

from fieldgym.envs.core.runner import Runner, Setup
from fieldgym.io.errors import InputError

MOST_WORLDS = 1_000_000
_WEIGH_ABOVE = 4096  # worlds, above which one is built first, to see whether all would fit
_WORKING_COPIES = 2  # a step's temporary arrays take about as much again as the state


def available_cores() -> int:
    """How many cores this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def require_count(name: str, value: object) -> None:
    """Refuse a keyword that is neither `None` nor a whole number of at least 1."""
    if value is not None and (not isinstance(value, numbers.Integral) or int(value) < 1):
        raise InputError(f"{name} must be a whole number of at least 1, got {value!r}")


def require_room(setup: Setup, count: int) -> None:
    """Refuse `count` worlds before they are made, if they would not fit in memory."""
    if count > MOST_WORLDS:
        raise InputError(f"num_envs must be at most {MOST_WORLDS:,}, got {count:,}")
    if count <= _WEIGH_ABOVE or sys.platform == "win32":
        return
    one_world = Runner(setup, 1, 1).save(np.arange(1))
    needed = count * _WORKING_COPIES * sum(values.nbytes for values in one_world.values())
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > installed:
        raise InputError(
            f"num_envs={count:,} needs about {needed / 1e9:.0f} GB of memory, "
            f"and this machine has {installed / 1e9:.0f} GB"
        )
