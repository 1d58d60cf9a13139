"""The convex pieces of a socket's wall, which make its bore, its lead-in and its keyway."""

import itertools

import numpy as np

from fieldgym.robots.connectors.layout import Layout
from fieldgym.sim.arrays import Floats

_AXIS = np.array([1.0, 0.0, 0.0])
_ROUNDING = 1e-9  # m
_THINNEST = 1e-4  # m. What the keyway leaves of a piece is dropped if it is thinner.
_FACES_KEY = 0.9  # the least cosine between the key and a wall that the keyway cuts

#: The points p with `normal @ p <= limit`.
HalfSpace = tuple[Floats, float]


def pieces(layout: Layout) -> list[Floats]:
    """The corners (n, 3) of each piece, in the socket's frame."""
    normals, _ = layout.sides()
    found = []
    for number, normal in enumerate(normals):
        stave = _stave(layout, number)
        if not layout.keyway or normal @ layout.key_up < _FACES_KEY:
            found.append(_corners(stave))
            continue
        for side in (layout.key_side, -layout.key_side):
            corners = _corners([*stave, (-side, -layout.keyway)])
            if len(corners) and np.ptp(corners @ side) > _THINNEST:
                found.append(corners)
    return found


def _stave(layout: Layout, number: int) -> list[HalfSpace]:
    """One side of the bore with its part of the lead-in, mitred to its two neighbours."""
    given = layout.given
    normals, extents = layout.sides()
    normal = normals[number]
    bore = extents[number] + given.clearance
    bounds = [
        (-_AXIS, 0.0),
        (_AXIS, layout.mouth),
        (-normal, -bore),
        (normal, extents[number] + layout.wall),
    ]
    if given.chamfer:
        slope = given.chamfer / given.lead_in
        bounds.append((slope * _AXIS - normal, slope * layout.throat - bore))
    for neighbour in (number - 1, (number + 1) % len(normals)):
        bounds.append((normals[neighbour] - normal, extents[neighbour] - extents[number]))
    return bounds


def _corners(bounds: list[HalfSpace]) -> Floats:
    """The points where three of the planes meet and no half-space is left."""
    normals = np.array([normal for normal, _ in bounds])
    limits = np.array([limit for _, limit in bounds])
    triples = np.array(list(itertools.combinations(range(len(bounds)), 3)))
    triples = triples[np.abs(np.linalg.det(normals[triples])) > _ROUNDING]
    points = np.linalg.solve(normals[triples], limits[triples, None])[..., 0]
    inside = np.all(points @ normals.T <= limits + _ROUNDING, axis=1)
    return np.unique(points[inside].round(9), axis=0)
