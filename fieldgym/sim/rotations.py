"""Quaternion algebra over arrays of worlds, for task logic. Quaternions are (w, x, y, z).

Vectors are (..., 3) and quaternions (..., 4); angles are in rad. Arguments broadcast over their
leading axes, and no row's result depends on another row.
"""

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

_MULTIPLY, _ROTATE, _UNROTATE, _FROM_ROTVEC, _TO_ROTVEC, _TO_RPY, _CROSS = range(7)


def multiply(p: ArrayLike, q: ArrayLike) -> Floats:
    """The attitude `q` of the frame `p`, in the parent frame of `p`."""
    return _apply(_MULTIPLY, 4, p, q)


def conjugate(q: ArrayLike) -> Floats:
    """The opposite turns."""
    return np.multiply(q, (1.0, -1.0, -1.0, -1.0))


def rotate(q: ArrayLike, v: ArrayLike) -> Floats:
    """Vectors of the frames `q`, in the parent frame."""
    return _apply(_ROTATE, 3, q, v)


def unrotate(q: ArrayLike, v: ArrayLike) -> Floats:
    """Vectors of the parent frame, in the frames `q`."""
    return _apply(_UNROTATE, 3, q, v)


def from_rotvec(v: ArrayLike) -> Floats:
    """Turns about `v` by its length."""
    return _apply(_FROM_ROTVEC, 4, v, v)


def to_rotvec(q: ArrayLike) -> Floats:
    """Axis times angle, by the shorter way round."""
    return _apply(_TO_ROTVEC, 3, q, q)


def from_rpy(rpy: ArrayLike) -> Floats:
    """R = Rz(yaw) Ry(pitch) Rx(roll)."""
    roll, pitch, yaw = (from_rotvec(np.multiply(rpy, axis)) for axis in np.eye(3))
    return multiply(yaw, multiply(pitch, roll))


def to_rpy(q: ArrayLike) -> Floats:
    """Roll, pitch and yaw, as `from_rpy` takes them."""
    return _apply(_TO_RPY, 3, q, q)


def cross(a: ArrayLike, b: ArrayLike) -> Floats:
    """As `np.cross`, in a fifth of its time on small arrays."""
    return _apply(_CROSS, 3, a, b)


def length(v: Floats) -> Floats:
    """The norm over the last axis."""
    return np.sqrt((v * v).sum(axis=-1))


def _apply(operation: int, width: int, first: ArrayLike, second: ArrayLike) -> Floats:
    """One kernel serves every operation, so that there is only one to compile and to load."""
    a = np.array(first, float, order="C")
    b = np.array(second, float, order="C")
    lead = a.shape[:-1] if a.ndim > 1 else b.shape[:-1]
    if a.ndim > 1 and b.ndim > 1 and lead != b.shape[:-1]:
        lead = np.broadcast_shapes(lead, b.shape[:-1])
        a, b = (np.broadcast_to(x, (*lead, x.shape[-1])).copy() for x in (a, b))
    out = np.empty((*lead, width))
    _rows(operation, a.reshape(-1, a.shape[-1]), b.reshape(-1, b.shape[-1]), out.reshape(-1, width))
    return out


@k.kernel
def _rows(operation: int, a: Floats, b: Floats, out: Floats) -> None:
    for i in range(len(out)):
        p = a[i if len(a) > 1 else 0]
        q = b[i if len(b) > 1 else 0]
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
