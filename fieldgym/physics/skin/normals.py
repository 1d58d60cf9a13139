"""Outward normals for points on a skin whose file gives none."""

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats

_NEIGHBOURS = 36  # to which a plane is fitted: three of the iCub's triangles
_NEAR = 4  # the neighbour at whose distance their weights have fallen to 1/e
_FEWEST_POINTS = 6
# The share of a patch's size by which it must bulge, for its outside to be known.
_LEAST_BULGE = 0.05


def completed_normals(positions: Floats, normals: Floats) -> Floats:
    """(n, 3) the normals, with an estimate for each that is zero.

    Args:
        positions: (n, 3) m.
        normals: (n, 3). If some are given, the others are those of the nearest such point.
    """
    from scipy.spatial import KDTree

    given = np.count_nonzero(normals, axis=1) > 0
    if not given.any():
        return _outward_normals(positions)
    _, nearest = KDTree(positions[given]).query(positions)
    return np.where(given[:, None], normals, normals[given][nearest])


def are_placeholders(positions: Floats, normals: Floats) -> bool:
    """Whether the normals are all alike, though the points spread far along that direction."""
    if len(positions) < _FEWEST_POINTS or (normals != normals[0]).any():
        return False
    direction = normals[0] / np.abs(normals[0]).max()
    depth = np.ptp(positions @ direction) / np.linalg.norm(direction)
    return bool(depth > 0.5 * np.ptp(positions, axis=0).max())


def _outward_normals(positions: Floats) -> Floats:
    """The normal of a plane through each point's neighbours, away from the middle of all points.

    That is outward wherever the skin covers a convex part.
    """
    from scipy.spatial import KDTree

    refusal = InputError(
        "normals are lacking, and the points are too few or too flat to show which side is "
        "outside. Add nx ny nz to the rows, or make `Taxels` from `rows` and a normal."
    )
    if len(positions) < _FEWEST_POINTS:
        raise refusal
    distances, indices = KDTree(positions).query(positions, min(_NEIGHBOURS, len(positions)))
    neighbours = positions[indices]

    # Weights that fade with distance keep the far side of a thin limb out of the fit.
    reach = distances[:, _NEAR, None] + 1e-9
    weights = np.exp(-((distances / reach) ** 2))
    weights /= weights.sum(axis=1, keepdims=True)
    middles = np.einsum("nk,nki->ni", weights, neighbours)
    offsets = neighbours - middles[:, None]
    covariances = np.einsum("nk,nki,nkj->nij", weights, offsets, offsets)
    _, axes = np.linalg.eigh(covariances)
    normals = axes[:, :, 0]  # the direction of least spread

    from_middle = positions - positions.mean(axis=0)
    bulges = np.einsum("ni,ni->n", normals, from_middle)
    size = np.linalg.norm(from_middle, axis=1).mean()
    if np.median(np.abs(bulges)) <= _LEAST_BULGE * size:
        raise refusal
    return np.where(bulges[:, None] < 0, -normals, normals)
