"""Meshes and height fields as triangles, each under a bounding volume hierarchy (a tree)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from fieldgym.sensors.rays.primitives import inverse, overlap, slab
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import Vec, cross, dot, helper, kernel, sub

Index = int | np.uint64

#: The length of the stack that `hit_mesh` needs.
STACK_SIZE = 96

_LEAF_TRIANGLES = 4
_CUTS = 5  # that are tried along each axis of a node
_SAMPLE = 64  # triangles of a node, at most, on which they are tried
_DEEPEST_SPLIT_BY_PLACE = 48  # deeper nodes are split by count, which bounds a tree's depth
_PADDING = 1e-6  # of a mesh's size, around each box: a ray that grazes one must not slip past
_EDGE_TOLERANCE = 1e-9  # of a triangle's size: no ray slips between two neighbours


class Meshes(NamedTuple):
    """The trees of several meshes, in shared arrays. Node m is the root of mesh m.

    Attributes:
        triangles: (triangles, 3 corners, 3), m in the geom's frame, anticlockwise from outside.
        boxes: (nodes, 6), the low and the high corner of each node's box.
        first: (nodes,), a leaf's first triangle, or the first of another node's two children.
        held: (nodes,), the number of a leaf's triangles, or 0 for another node.
        face: (triangles,), each triangle's number in its own mesh.
    """

    triangles: Floats
    boxes: Floats
    first: Ints
    held: Ints
    face: Ints


def mesh_triangles(model: mujoco.MjModel, mesh: int) -> Floats:
    """(triangles, 3, 3), a mesh's faces in the frame of a geom that uses it."""
    faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    return model.mesh_vert[model.mesh_vertadr[mesh] + faces]


def height_field_triangles(model: mujoco.MjModel, field: int) -> Floats:
    """(triangles, 3, 3), a height field's top, its four sides and its base."""
    rows = model.hfield_nrow[field]
    columns = model.hfield_ncol[field]
    half_x, half_y, height, base = model.hfield_size[field]
    levels = model.hfield_data[model.hfield_adr[field] :][: rows * columns].reshape(rows, columns)
    x, y = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows))
    top = np.stack([x, y, levels * height], axis=-1)

    rim = np.concatenate([top[0, :-1], top[:-1, -1], top[-1, :0:-1], top[::-1, 0]])
    foot = rim * (1, 1, 0) - (0, 0, base)
    lid = top[[0, -1]][:, [0, -1]] * (1, 1, 0)  # of the base: `mj_ray` meets it from within
    bottom = lid[:, ::-1] - (0, 0, base)
    sheets = (top, np.stack([foot, rim]), lid, bottom)
    return np.concatenate([_grid_triangles(sheet) for sheet in sheets])


def _grid_triangles(points: Floats) -> Floats:
    """Two triangles for each cell of (rows, columns, 3) points, split as MuJoCo splits them."""
    corner = points[:-1, :-1]
    opposite = points[1:, 1:]
    lower = np.stack([corner, points[:-1, 1:], opposite], axis=2)
    upper = np.stack([corner, opposite, points[1:, :-1]], axis=2)
    return np.concatenate([lower, upper]).reshape(-1, 3, 3).astype(np.float32)


def build(meshes: Sequence[Floats]) -> Meshes:
    """The trees of some meshes, each given as (triangles, 3, 3)."""
    triangles = np.concatenate([np.empty((0, 3, 3)), *meshes], dtype=np.float32)
    sizes = np.array([len(mesh) for mesh in meshes], np.int32)
    most_nodes = 2 * len(triangles)
    boxes = np.empty((most_nodes, 6), np.float32)
    first = np.empty(most_nodes, np.int32)
    held = np.empty(most_nodes, np.int32)
    starts = np.cumsum(sizes) - sizes
    first[: len(sizes)] = starts
    held[: len(sizes)] = sizes

    order = np.arange(len(triangles))
    extents = np.concatenate([triangles.min(axis=1), triangles.max(axis=1)], axis=1)
    depth = np.zeros(most_nodes, np.int32)
    nodes = _grow(extents, order, boxes, first, held, depth, len(sizes))
    padding = _PADDING * np.abs(boxes[:nodes]).max(axis=1, keepdims=True, initial=0)
    padded = boxes[:nodes] + padding * np.array([-1, -1, -1, 1, 1, 1], np.float32)
    faces = order - np.repeat(starts, sizes)
    return Meshes(triangles[order], padded, first[:nodes].copy(), held[:nodes].copy(), faces)


@kernel
def _grow(
    extents: Floats, order: Ints, boxes: Floats, first: Ints, held: Ints, depth: Ints, roots: int
) -> int:
    """Split nodes until all leaves are small, reordering the triangles. Returns how many nodes."""
    nodes = roots
    node = 0
    while node < nodes:
        start = first[node]
        size = held[node]
        members = order[start : start + size]
        _enclose(extents, members, boxes[node])
        if size > _LEAF_TRIANGLES:
            is_deep = depth[node] >= _DEEPEST_SPLIT_BY_PLACE
            left = 0 if is_deep else _partition(extents, members, boxes[node])
            if left == 0 or left == size:
                left = size // 2
            first[nodes] = start
            held[nodes] = left
            first[nodes + 1] = start + left
            held[nodes + 1] = size - left
            depth[nodes] = depth[nodes + 1] = depth[node] + 1
            first[node] = nodes
            held[node] = 0
            nodes += 2
        node += 1
    return nodes


@helper
def _enclose(extents: Floats, members: Ints, box: Floats) -> None:
    for axis in range(3):
        box[axis] = math.inf
        box[3 + axis] = -math.inf
        for member in members:
            box[axis] = min(box[axis], extents[member, axis])
            box[3 + axis] = max(box[3 + axis], extents[member, 3 + axis])


@helper
def _partition(extents: Floats, members: Ints, box: Floats) -> int:
    """Split triangles in two, and return how many come first.

    Of some even cuts along each axis, it takes the one at which the halves' areas, times their
    numbers of triangles, add up to least: that is what a random ray will cost.
    """
    least = math.inf
    best_axis = 0
    best_cut = 0.0
    halves = np.empty((2, 6))
    for axis in range(3):
        for step in range(1, _CUTS + 1):
            cut = box[axis] + (box[3 + axis] - box[axis]) * step / (_CUTS + 1)
            cost = _cost(extents, members[:: 1 + len(members) // _SAMPLE], axis, cut, halves)
            if cost < least:
                least = cost
                best_axis = axis
                best_cut = cut
    left = 0
    for place in range(len(members)):
        member = members[place]
        if not _is_beyond(extents, member, best_axis, best_cut):
            members[place] = members[left]
            members[left] = member
            left += 1
    return left


@helper
def _is_beyond(extents: Floats, triangle: int, axis: int, cut: float) -> bool:
    return bool(extents[triangle, axis] + extents[triangle, 3 + axis] > 2 * cut)


@helper
def _cost(extents: Floats, members: Ints, cut_axis: int, cut: float, halves: Floats) -> float:
    for axis in range(3):
        halves[0, axis] = halves[1, axis] = math.inf
        halves[0, 3 + axis] = halves[1, 3 + axis] = -math.inf
    beyond = 0
    for member in members:
        half = int(_is_beyond(extents, member, cut_axis, cut))
        beyond += half
        for axis in range(3):
            halves[half, axis] = min(halves[half, axis], extents[member, axis])
            halves[half, 3 + axis] = max(halves[half, 3 + axis], extents[member, 3 + axis])
    if beyond == 0 or beyond == len(members):
        return math.inf
    return _area(halves, 0) * (len(members) - beyond) + _area(halves, 1) * beyond


@helper
def _area(boxes: Floats, box: int) -> float:
    x = boxes[box, 3] - boxes[box, 0]
    y = boxes[box, 4] - boxes[box, 1]
    z = boxes[box, 5] - boxes[box, 2]
    return x * y + y * z + z * x


@helper
def corner(triangles: Floats, triangle: Index, number: int) -> tuple[float, float, float]:
    return (
        np.float64(triangles[triangle, number, 0]),
        np.float64(triangles[triangle, number, 1]),
        np.float64(triangles[triangle, number, 2]),
    )


@helper
def triangle_normal(triangles: Floats, triangle: int) -> tuple[float, float, float]:
    """The outward direction, of any length."""
    a = corner(triangles, triangle, 0)
    return cross(sub(corner(triangles, triangle, 1), a), sub(corner(triangles, triangle, 2), a))


@helper
def _hit_triangle(
    triangles: Floats, triangle: Index, origin: Vec, direction: Vec, two_sided: bool
) -> float:
    """The ray's t at a triangle, or infinity (Möller and Trumbore, 1997)."""
    a = corner(triangles, triangle, 0)
    side_b = sub(corner(triangles, triangle, 1), a)
    side_c = sub(corner(triangles, triangle, 2), a)
    across = cross(direction, side_c)
    facing = dot(side_b, across)
    if facing == 0.0 or (facing < 0.0 and not two_sided):
        return math.inf
    per_facing = 1.0 / facing
    offset = sub(origin, a)
    along = cross(offset, side_b)
    u = dot(offset, across) * per_facing
    v = dot(direction, along) * per_facing
    is_inside = min(u, v, 1.0 - u - v) >= -_EDGE_TOLERANCE
    return dot(side_c, along) * per_facing if is_inside else math.inf


@helper
def _enter_box(
    boxes: Floats, node: Index, origin: Vec, per_direction: Vec, near: float, far: float
) -> float:
    """The least t from `near` to `far` at which the ray is in a node's box, or infinity."""
    along_x = slab(origin[0], per_direction[0], boxes[node, 0], boxes[node, 3])
    along_y = slab(origin[1], per_direction[1], boxes[node, 1], boxes[node, 4])
    along_z = slab(origin[2], per_direction[2], boxes[node, 2], boxes[node, 5])
    enter, leave = overlap(overlap(along_x, along_y), overlap(along_z, (near, far)))
    return enter if enter <= leave else math.inf


@helper
def hit_mesh(
    meshes: Meshes,
    root: int,
    origin: Vec,
    direction: Vec,
    near: float,
    far: float,
    two_sided: bool,
    stack: Ints,
) -> tuple[float, int]:
    """The least t from `near` to `far` at which a ray meets a mesh, and the triangle there.

    A miss gives `(far, -1)`. Unless `two_sided`, the ray passes through the backs of triangles.
    """
    triangles, boxes, first, held, _ = meshes
    per_direction = (inverse(direction[0]), inverse(direction[1]), inverse(direction[2]))
    found = -1
    stack[0] = root
    waiting = 1 if _enter_box(boxes, root, origin, per_direction, near, far) < math.inf else 0
    while waiting:
        waiting -= 1
        node = np.uint64(stack[waiting])  # unsigned indices are quicker
        start = first[node]
        if held[node]:
            for triangle in range(start, start + held[node]):
                t = _hit_triangle(triangles, np.uint64(triangle), origin, direction, two_sided)
                if near <= t < far:
                    far = t
                    found = triangle
            continue
        to_left = _enter_box(boxes, np.uint64(start), origin, per_direction, near, far)
        to_right = _enter_box(boxes, np.uint64(start + 1), origin, per_direction, near, far)
        # The nearer child goes on top, so that a hit in it can rule out much of the other.
        nearer = int(to_right < to_left)
        if max(to_left, to_right) < math.inf:
            stack[waiting] = start + 1 - nearer
            waiting += 1
        if min(to_left, to_right) < math.inf:
            stack[waiting] = start + nearer
            waiting += 1
    return far, found
