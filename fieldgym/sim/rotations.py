"""Quaternion algebra over arrays of worlds, for task logic. Quaternions are (w, x, y, z).

Arguments broadcast over their leading axes, and each row's result does not depend on the other rows.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.sim import kernels as k

_MULTIPLY, _ROTATE, _UNROTATE, _FROM_ROTVEC, _TO_ROTVEC, _TO_RPY, _CROSS = range(7)


def multiply(p: ArrayLike, q: ArrayLike) -> np.ndarray:
    return _apply(_MULTIPLY, 4, p, q)


def conjugate(q: ArrayLike) -> np.ndarray:
    return np.multiply(q, (1.0, -1.0, -1.0, -1.0))


def rotate(q: ArrayLike, v: ArrayLike) -> np.ndarray:
    """Vectors of the frames `q`, in the parent frame."""
    return _apply(_ROTATE, 3, q, v)


def unrotate(q: ArrayLike, v: ArrayLike) -> np.ndarray:
    """Vectors of the parent frame, in the frames `q`."""
    return _apply(_UNROTATE, 3, q, v)


def from_rotvec(v: ArrayLike) -> np.ndarray:
    return _apply(_FROM_ROTVEC, 4, v, v)


def to_rotvec(q: ArrayLike) -> np.ndarray:
    """Axis times angle, by the shorter way round."""
    return _apply(_TO_ROTVEC, 3, q, q)


def from_rpy(rpy: ArrayLike) -> np.ndarray:
    """R = Rz(yaw) Ry(pitch) Rx(roll)."""
    roll, pitch, yaw = (from_rotvec(np.multiply(rpy, axis)) for axis in np.eye(3))
    return multiply(yaw, multiply(pitch, roll))


def to_rpy(q: ArrayLike) -> np.ndarray:
    return _apply(_TO_RPY, 3, q, q)


def cross(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """As `np.cross`, in a fifth of its time on small arrays."""
    return _apply(_CROSS, 3, a, b)


def length(v: np.ndarray) -> np.ndarray:
    """The norm over the last axis."""
    return np.sqrt((v * v).sum(axis=-1))


def _apply(operation: int, width: int, first: ArrayLike, second: ArrayLike) -> np.ndarray:
    a, b = np.array(first, float, order="C"), np.array(second, float, order="C")
    lead = a.shape[:-1] if a.ndim > 1 else b.shape[:-1]
    if a.ndim > 1 and b.ndim > 1 and lead != b.shape[:-1]:
        lead = np.broadcast_shapes(lead, b.shape[:-1])
        a, b = (np.broadcast_to(x, (*lead, x.shape[-1])).copy() for x in (a, b))
    out = np.empty((*lead, width))
    _rows(operation, a.reshape(-1, a.shape[-1]), b.reshape(-1, b.shape[-1]), out.reshape(-1, width))
    return out


@k.kernel
def _rows(operation: int, a: Any, b: Any, out: Any) -> None:
    for i in range(len(out)):
        p, q = a[i if len(a) > 1 else 0], b[i if len(b) > 1 else 0]
        if operation == _MULTIPLY:
            k.put(out[i], 0, k.multiply(k.quat(p, 0), k.quat(q, 0)))
        elif operation == _ROTATE:
            k.put(out[i], 0, k.rotate(k.quat(p, 0), k.vec(q, 0)))
        elif operation == _UNROTATE:
            k.put(out[i], 0, k.unrotate(k.quat(p, 0), k.vec(q, 0)))
        elif operation == _FROM_ROTVEC:
            k.put(out[i], 0, k.from_rotvec(k.vec(p, 0)))
        elif operation == _TO_ROTVEC:
            k.put(out[i], 0, k.to_rotvec(k.quat(p, 0)))
        elif operation == _CROSS:
            k.put(out[i], 0, k.cross(k.vec(p, 0), k.vec(q, 0)))
        else:
            k.put(out[i], 0, k.to_rpy(k.quat(p, 0)))
