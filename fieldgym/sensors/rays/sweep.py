"""A grid of rays from one point, as a camera or a lidar has it, cast shape by shape.

Each shape is tried only on the rays in its window on the screen, and near shapes come first, so
that what they hide costs little. The sensor's frame has x ahead, y to the left and z up. Rows run
from the top down, and columns from left to right.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldgym.sensors.rays import primitives, windows
from fieldgym.sensors.rays.meshes import STACK_SIZE, Meshes, hit_mesh
from fieldgym.sensors.rays.primitives import MESH, primitive_span
from fieldgym.sensors.rays.shapes import Fields, Shapes, bounds, colour, place
from fieldgym.sensors.rays.windows import Window
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import Vec, add, dot, helper, kernel, norm, scale, sub, unrotate

# Rows of `Sweep.placed[shape]`. The first four are the sensor's, in the shape's frame.
ORIGIN, AHEAD, LEFT, UP, SIZE = range(5)

_LANES = 4  # rays that one vector instruction casts
_SLACK = 1e-6  # of a ray's spacing, around a window

Axes = tuple[Vec, Vec, Vec]


class Sweep(NamedTuple):
    """A sensor's grid of rays, what they met in one world, and room for working that out.

    Attributes:
        is_pinhole: whether the rays pass through evenly spaced points of the plane x = 1.
            Otherwise they are unit vectors at evenly spaced azimuths and elevations.
        near: the t before which rays meet nothing. For a pinhole, t is the depth along x.
        far: the t from which on they meet nothing.
        across: (2, columns), the x and y of each column's rays, before they are tilted.
        tilt: (2, rows), the factor on those for each row, and its rays' z.
        t: (rows, columns), where each ray met a shape, or `far`.
        shape: (rows, columns), its row in `Shapes`, or -1.
        triangle: (rows, columns), where that shape is a mesh.
        placed: (shapes, 5, 3), see `ORIGIN`.
        blocks: (shapes, 4), the rays that can meet each shape.
        nearest: (shapes,), the least t at which they can.
        order: (shapes,), the shapes in view, the nearest first.
        stack: for `hit_mesh`.
    """

    is_pinhole: bool
    near: float
    far: float
    across: Floats
    tilt: Floats
    t: Floats
    shape: Ints
    triangle: Ints
    placed: Floats
    blocks: Ints
    nearest: Floats
    order: Ints
    stack: Ints


def new_sweep(
    shapes: Shapes, rows: int, columns: int, near: float, far: float, is_pinhole: bool
) -> Sweep:
    """Room for sweeps of one grid over some shapes, one world at a time."""
    count = len(shapes.geom)
    return Sweep(
        is_pinhole=is_pinhole,
        near=float(near),
        far=float(far),
        across=np.empty((2, columns)),
        tilt=np.empty((2, rows)),
        t=np.empty((rows, columns)),
        shape=np.empty((rows, columns), np.int64),
        triangle=np.empty((rows, columns), np.int64),
        placed=np.empty((count, 5, 3)),
        blocks=np.empty((count, 4), np.int64),
        nearest=np.empty(count),
        order=np.empty(count, np.int64),
        stack=np.empty(STACK_SIZE, np.int64),
    )


@kernel
def run_sweep(
    sweep: Sweep,
    shapes: Shapes,
    meshes: Meshes,
    fields: Fields,
    world: int,
    origin: Vec,
    axes: Axes,
    screen: Window,
) -> None:
    """Cast the grid in one world. A shape that holds the sensor, such as its housing, is not seen.

    Args:
        sweep: the grid, and where the results go.
        shapes: what the rays can meet.
        meshes: their triangles.
        fields: the worlds' live fields.
        world: the index of one.
        origin: m, the sensor's position in the world frame.
        axes: its x, y and z there.
        screen: the outer edges of the grid's cells. Each ray passes through the middle of a cell.
    """
    _aim(sweep, screen)
    sweep.t[:] = sweep.far
    sweep.shape[:] = -1
    in_view = _find_in_view(sweep, shapes, meshes, fields, world, origin, axes, screen)
    for shape in sweep.order[:in_view]:
        kind = shapes.kind[shape]
        # Each call is inlined with its constant, which leaves a loop with no branch in it.
        if kind == MESH:
            _sweep_mesh(sweep, meshes, shapes.root[shape], shape)
        elif kind == primitives.BOX:
            _sweep_primitive(sweep, primitives.BOX, shape)
        elif kind == primitives.CYLINDER:
            _sweep_primitive(sweep, primitives.CYLINDER, shape)
        elif kind == primitives.CAPSULE:
            _sweep_primitive(sweep, primitives.CAPSULE, shape)
        elif kind == primitives.SPHERE:
            _sweep_primitive(sweep, primitives.SPHERE, shape)
        elif kind == primitives.ELLIPSOID:
            _sweep_primitive(sweep, primitives.ELLIPSOID, shape)
        else:
            _sweep_primitive(sweep, primitives.PLANE, shape)


@helper
def placed(table: Floats, shape: int, row: int) -> tuple[float, float, float]:
    return (table[shape, row, 0], table[shape, row, 1], table[shape, row, 2])


@helper
def placed_axes(table: Floats, shape: int) -> Axes:
    return placed(table, shape, AHEAD), placed(table, shape, LEFT), placed(table, shape, UP)


@helper
def into(axes: Axes, vector: Vec) -> tuple[float, float, float]:
    """A vector's components along three axes."""
    return (dot(vector, axes[0]), dot(vector, axes[1]), dot(vector, axes[2]))


@helper
def out_of(axes: Axes, vector: Vec) -> tuple[float, float, float]:
    """The vector that has these components along three axes."""
    level = add(scale(axes[0], vector[0]), scale(axes[1], vector[1]))
    return add(level, scale(axes[2], vector[2]))


@helper
def _aim(sweep: Sweep, screen: Window) -> None:
    right, left, bottom, top = screen
    rows, columns = sweep.t.shape
    for column in range(columns):
        across = left + (right - left) * (column + 0.5) / columns
        sweep.across[0, column] = 1.0 if sweep.is_pinhole else math.cos(across)
        sweep.across[1, column] = across if sweep.is_pinhole else math.sin(across)
    for row in range(rows):
        up = top + (bottom - top) * (row + 0.5) / rows
        sweep.tilt[0, row] = 1.0 if sweep.is_pinhole else math.cos(up)
        sweep.tilt[1, row] = up if sweep.is_pinhole else math.sin(up)


@helper
def _find_in_view(
    sweep: Sweep,
    shapes: Shapes,
    meshes: Meshes,
    fields: Fields,
    world: int,
    origin: Vec,
    axes: Axes,
    screen: Window,
) -> int:
    """Fill `placed`, `blocks`, `nearest` and `order`, and return how many shapes are in view."""
    rows, columns = sweep.t.shape
    in_view = 0
    for shape, kind in enumerate(shapes.kind):
        position, orientation, size = place(shapes, fields, world, shape)
        eye = unrotate(orientation, sub(origin, position))
        ahead = unrotate(orientation, axes[0])
        left = unrotate(orientation, axes[1])
        up = unrotate(orientation, axes[2])
        centre, half = bounds(kind, size, meshes.boxes, shapes.root[shape])
        nearest, window = _look_at_box(sweep, sub(centre, eye), half, (ahead, left, up), screen)
        first_row, end_row = _cells(window[2], window[3], screen[2], screen[3], rows)
        first_column, end_column = _cells(window[0], window[1], screen[0], screen[1], columns)
        if not (first_row < end_row and first_column < end_column and nearest < sweep.far):
            continue
        if colour(shapes, fields, world, shape)[3] == 0:
            continue

        for row, vector in enumerate((eye, ahead, left, up, size)):
            for axis in range(3):
                sweep.placed[shape, row, axis] = vector[axis]
        for number, edge in enumerate((first_row, end_row, first_column, end_column)):
            sweep.blocks[shape, number] = edge
        sweep.nearest[shape] = nearest
        rank = in_view
        while rank and sweep.nearest[sweep.order[rank - 1]] > nearest:
            sweep.order[rank] = sweep.order[rank - 1]
            rank -= 1
        sweep.order[rank] = shape
        in_view += 1
    return in_view


@helper
def _look_at_box(
    sweep: Sweep, offset: Vec, half: Vec, axes: Axes, screen: Window
) -> tuple[float, Window]:
    """The least t at which rays can meet a box, and its window. Vectors are in the box's frame."""
    if half[0] + half[1] == math.inf:
        return 0.0, screen
    centre = into(axes, offset)
    if not sweep.is_pinhole:
        return norm(centre) - norm(half), windows.spherical_window(centre, norm(half))
    edges = (
        into(axes, (half[0], 0.0, 0.0)),
        into(axes, (0.0, half[1], 0.0)),
        into(axes, (0.0, 0.0, half[2])),
    )
    nearest = centre[0] - windows.extent(edges, (1.0, 0.0, 0.0))
    return nearest, windows.pinhole_window(centre, edges, sweep.near, screen)


@helper
def _cells(low: float, high: float, end: float, start: float, count: int) -> tuple[int, int]:
    """Of cells that run down from `start` to `end`, those with their middles in a range."""
    if not (low <= high and low <= start and high >= end):  # NaN too, in a diverged world
        return 0, 0
    if start == end:
        return 0, count
    per_cell = count / (start - end)
    first = (start - min(high, start)) * per_cell - 0.5 - _SLACK
    last = (start - max(low, end)) * per_cell - 0.5 + _SLACK
    return max(math.ceil(first), 0), min(math.floor(last) + 1, count)


@helper
def _is_hidden(t: Floats, row: int, first: int, end: int, nearest: float) -> bool:
    """Whether all rays of a stretch of a row have met something before `nearest`."""
    still_open = 0
    for column in range(np.uint64(first), np.uint64(end)):
        still_open += t[row, column] > nearest
    return still_open == 0


@helper
def _sweep_primitive(sweep: Sweep, kind: int, shape: int) -> None:
    across = sweep.across
    tilt = sweep.tilt
    depths = sweep.t
    met = sweep.shape
    near = sweep.near
    far = sweep.far
    shape_count = len(sweep.order)
    nearest = sweep.nearest[shape]
    origin = placed(sweep.placed, shape, ORIGIN)
    size = placed(sweep.placed, shape, SIZE)
    ahead, left, up = placed_axes(sweep.placed, shape)
    # A few more rays cost less than the odd ones at the end of a row, which are cast one by one.
    first = sweep.blocks[shape, 2] // _LANES * _LANES
    end = min(-(-sweep.blocks[shape, 3] // _LANES) * _LANES, depths.shape[1])
    for row in range(sweep.blocks[shape, 0], sweep.blocks[shape, 1]):
        if _is_hidden(depths, row, first, end, nearest):
            continue
        row_ahead = scale(ahead, tilt[0, row])
        row_left = scale(left, tilt[0, row])
        rise = scale(up, tilt[1, row])
        # An unsigned index needs no test for counting from the end, which would stop vectorising.
        for column in range(np.uint64(first), np.uint64(end)):
            level = add(scale(row_ahead, across[0, column]), scale(row_left, across[1, column]))
            enter, leave = primitive_span(kind, origin, add(level, rise), size)
            so_far = depths[row, column]
            is_first = (enter <= leave) & (enter >= near) & (enter < so_far)
            # The limits change no value. Without them the compiler stores only what has changed, by
            # masked instructions that take AMD's processors longer than all the rest.
            depths[row, column] = min(far, enter if is_first else so_far)
            met[row, column] = min(shape_count, shape if is_first else met[row, column])


@helper
def _sweep_mesh(sweep: Sweep, meshes: Meshes, root: int, shape: int) -> None:
    across = sweep.across
    tilt = sweep.tilt
    depths = sweep.t
    met = sweep.shape
    triangles = sweep.triangle
    stack = sweep.stack
    nearest = sweep.nearest[shape]
    origin = placed(sweep.placed, shape, ORIGIN)
    axes = placed_axes(sweep.placed, shape)
    first = sweep.blocks[shape, 2]
    end = sweep.blocks[shape, 3]
    for row in range(sweep.blocks[shape, 0], sweep.blocks[shape, 1]):
        for column in range(first, end):
            so_far = depths[row, column]
            if so_far <= nearest:
                continue
            level = scale((across[0, column], across[1, column], 0.0), tilt[0, row])
            direction = out_of(axes, (level[0], level[1], tilt[1, row]))
            t, triangle = hit_mesh(
                meshes, root, origin, direction, sweep.near, so_far, False, stack
            )
            if triangle >= 0:
                depths[row, column] = t
                met[row, column] = shape
                triangles[row, column] = triangle
