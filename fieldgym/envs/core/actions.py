"""Checking and clipping the action that a user gives."""

import math
from typing import Any

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats
from fieldgym.sim.kernels import kernel


def as_action(action: Any, shape: tuple[int, ...]) -> Floats:
    """An action as a float array of exactly this shape."""
    try:
        values = np.asarray(action, float)
    except (TypeError, ValueError):
        raise InputError(
            f"the action must be numbers of shape {shape}, got {action!r:.80}"
        ) from None
    if values.shape != shape:
        raise InputError(f"the action must have shape {shape}, got {values.shape}")
    return values


def clipped_action(action: Any, shape: tuple[int, ...]) -> Floats:
    """A new array of an action of this shape, within [-1, 1]. One that is not finite is refused."""
    clipped = np.array(as_action(action, shape), order="C")
    if not _clip_if_finite(clipped.reshape(-1)):
        raise InputError("the action is not finite")
    return clipped


@kernel
def _clip_if_finite(values: Floats) -> bool:
    for index, value in enumerate(values):
        if not math.isfinite(value):
            return False
        values[index] = min(max(value, -1.0), 1.0)
    return True
