"""A plug's handle, and its mass and hydrodynamics, from simple blocks. All is assumed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fieldgym.physics.marine.water import SEA_WATER, Hydrodynamics
from fieldgym.robots.connectors.assembly import Box, Cylinder, Inertia
from fieldgym.robots.connectors.description import Handle
from fieldgym.sim.arrays import Floats

# A heavy nose under a nearly neutral handle is what lets a plug stand in a current.
METAL = 7000.0  # kg/m^3 of steel with its inserts
PLASTIC = 1100.0  # kg/m^3
HOUSING = 2700.0  # kg/m^3 of a socket's outline

_DRAG_COEFFICIENT = 1.0  # of a blunt body
_LINEAR_SPEED = 0.03  # m/s at which linear and quadratic drag are equal
_LINEAR_SPIN = 0.2  # rad/s, likewise
_STEM_SHARE = 0.6  # of the bar's thickness, so that the jaws close on the bar alone


class Block(NamedTuple):
    """A part of a plug, and its density in kg/m^3."""

    shape: Cylinder | Box
    density: float


def handle_shapes(handle: Handle, start: float) -> tuple[Cylinder, Box]:
    """The stem and the bar of a handle that begins at this x."""
    stem = Cylinder(start, start + handle.stem, _STEM_SHARE * handle.thickness / 2)
    bar = Box(stem.end, stem.end + handle.depth, handle.width / 2, handle.thickness / 2)
    return stem, bar


def inertia(blocks: Sequence[Block], mass: float | None = None) -> Inertia:
    """Of the blocks together. Given a `mass` in kg, their densities are scaled to make it up."""
    masses = np.array([block.density * _volume(block.shape) for block in blocks])
    if mass is not None:
        masses *= mass / masses.sum()
    centre = float(np.average([_middle(block.shape) for block in blocks], weights=masses))
    spreads = np.array([_spread(block.shape, centre) for block in blocks])
    xx, yy, zz = (masses @ spreads).tolist()
    return Inertia(float(masses.sum()), centre, (yy + zz, xx + zz, xx + yy))


def hydrodynamics(blocks: Sequence[Block], centre: float) -> Hydrodynamics:
    """By strip theory, about the centre of mass at x = `centre`."""
    shapes = [block.shape for block in blocks]
    volumes = np.array([_volume(shape) for shape in shapes])
    levers = np.array([_middle(shape) - centre for shape in shapes])
    lengths, widths, heights = np.array([_extents(shape) for shape in shapes]).T
    xx, yy, zz = volumes @ np.array([_spread(shape, centre) for shape in shapes])

    # Across the axis, a strip carries its own volume of water along. Along it, the widest block
    # carries what a disc of its area does.
    frontal_area = float((volumes / lengths).max())
    disc = 8 / 3 * (frontal_area / math.pi) ** 1.5
    carried = np.array([disc, volumes.sum(), volumes.sum(), abs(yy - zz), xx, xx])

    side_areas = lengths * heights
    top_areas = lengths * widths
    # The mean of |x|^3 over each block, about the centre of mass.
    near = levers - lengths / 2
    far = levers + lengths / 2
    cubes = (np.abs(far) * far**3 - np.abs(near) * near**3) / (4 * lengths)
    paddles = sum(_paddle(shape) for shape in shapes)
    areas = (frontal_area, side_areas.sum(), top_areas.sum())
    moments = (paddles, top_areas @ cubes, side_areas @ cubes)
    quadratic = SEA_WATER * _DRAG_COEFFICIENT / 2 * np.array([*areas, *moments])
    linear = quadratic * np.repeat([_LINEAR_SPEED, _LINEAR_SPIN], 3)

    return Hydrodynamics(
        volume=float(volumes.sum()),
        buoyancy_centre=(float(np.average(levers, weights=volumes)), 0, 0),
        added_mass=tuple(SEA_WATER * carried),
        linear_drag=tuple(linear),
        quadratic_drag=tuple(quadratic),
    )


def _extents(shape: Cylinder | Box) -> Floats:
    length = shape.end - shape.start
    if isinstance(shape, Cylinder):
        return np.array([length, 2 * shape.radius, 2 * shape.radius])
    return np.array([length, 2 * shape.half_width, 2 * shape.half_height])


def _volume(shape: Cylinder | Box) -> float:
    filled = math.pi / 4 if isinstance(shape, Cylinder) else 1.0
    return filled * float(_extents(shape).prod())


def _middle(shape: Cylinder | Box) -> float:
    return (shape.start + shape.end) / 2


def _spread(shape: Cylinder | Box, centre: float) -> Floats:
    """(3,), m^2: the means of (x - centre)^2, y^2 and z^2 over the shape."""
    divisors = (12, 16, 16) if isinstance(shape, Cylinder) else (12, 12, 12)
    spread = _extents(shape) ** 2 / divisors
    spread[0] += (_middle(shape) - centre) ** 2
    return spread


def _paddle(shape: Cylinder | Box) -> float:
    """m^5: the integral of r^3 over the area that a roll drives through the water."""
    if isinstance(shape, Cylinder):
        return 0.0
    return (shape.end - shape.start) * (shape.half_width**4 + shape.half_height**4) / 2
