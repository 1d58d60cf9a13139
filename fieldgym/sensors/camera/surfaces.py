"""The direction and the colour of the surface that each ray of a sweep has met."""

import numpy as np

from fieldgym.sensors.camera.textures import (
    PROJECTED,
    UNWRAPPED,
    Textures,
    projected_texel,
    unwrapped_texel,
)
from fieldgym.sensors.rays.meshes import Meshes, triangle_normal
from fieldgym.sensors.rays.primitives import MESH, primitive_normal
from fieldgym.sensors.rays.shapes import Fields, Shapes, colour
from fieldgym.sensors.rays.sweep import ORIGIN, SIZE, Sweep, into, out_of, placed, placed_axes
from fieldgym.sim.arrays import Floats
from fieldgym.sim.kernels import Vec, add, dot, helper, kernel, norm, scale

_MOST_SLANT = 4.0  # by which a slanting surface blurs its texture

#: A row, its first column, and the column after the last.
Stretch = tuple[int, int, int]


@kernel
def read_surfaces(
    sweep: Sweep,
    shapes: Shapes,
    meshes: Meshes,
    fields: Fields,
    textures: Textures,
    world: int,
    spacing: float,
    normals: Floats,
    reflectances: Floats,
) -> None:
    """Describe what a pinhole's sweep has met in one world.

    Args:
        sweep: the rays, just cast.
        shapes: what they could meet.
        meshes: their triangles.
        fields: the worlds' live fields.
        textures: the shapes' textures.
        world: the index of one.
        spacing: rad between neighbouring rays.
        normals: (3, rays), written: outward vectors of any length, in the camera's frame.
        reflectances: (3, rays), written: red, green and blue, which are 0 for a miss.
    """
    rows, columns = sweep.t.shape
    met = sweep.shape
    for row in range(rows):
        end = 0
        while end < columns:  # over stretches of the row that show one shape
            shape = met[row, end]
            first = end
            while end < columns and met[row, end] == shape:
                end += 1
            stretch = (row, first, end)
            if shape < 0:
                _fill(normals, columns, stretch, (1.0, 0.0, 0.0))
                _fill(reflectances, columns, stretch, (0.0, 0.0, 0.0))
                continue

            if shapes.kind[shape] == MESH:
                _mesh_normals(sweep, meshes.triangles, shape, stretch, normals)
            else:
                _primitive_normals(sweep, shapes.kind[shape], shape, stretch, normals)
            # A model's colours are as a screen shows them, with a gamma of about 2.
            red, green, blue, _ = colour(shapes, fields, world, shape)
            _fill(reflectances, columns, stretch, (red * red, green * green, blue * blue))
            if textures.texture[shape]:
                _paint(sweep, meshes, textures, shape, stretch, spacing, normals, reflectances)


@helper
def _fill(values: Floats, columns: int, stretch: Stretch, value: Vec) -> None:
    row, first, end = stretch
    for axis in range(3):
        for ray in range(np.uint64(row * columns + first), np.uint64(row * columns + end)):
            values[axis, ray] = value[axis]


@helper
def _primitive_normals(
    sweep: Sweep, kind: int, shape: int, stretch: Stretch, normals: Floats
) -> None:
    row, first, end = stretch
    across = sweep.across
    depths = sweep.t
    up = sweep.tilt[1, row]
    origin = placed(sweep.placed, shape, ORIGIN)
    size = placed(sweep.placed, shape, SIZE)
    axes = placed_axes(sweep.placed, shape)
    start = np.uint64(row * depths.shape[1])
    for column in range(np.uint64(first), np.uint64(end)):
        direction = out_of(axes, (1.0, across[1, column], up))
        point = add(origin, scale(direction, depths[row, column]))
        normal = into(axes, primitive_normal(kind, point, size))
        for axis in range(3):
            normals[axis, start + column] = normal[axis]


@helper
def _mesh_normals(
    sweep: Sweep, triangles: Floats, shape: int, stretch: Stretch, normals: Floats
) -> None:
    row, first, end = stretch
    met = sweep.triangle
    axes = placed_axes(sweep.placed, shape)
    for column in range(first, end):
        normal = into(axes, triangle_normal(triangles, met[row, column]))
        for axis in range(3):
            normals[axis, row * met.shape[1] + column] = normal[axis]


@helper
def _paint(
    sweep: Sweep,
    meshes: Meshes,
    textures: Textures,
    shape: int,
    stretch: Stretch,
    spacing: float,
    normals: Floats,
    reflectances: Floats,
) -> None:
    """Multiply a stretch's reflectances by its shape's texture."""
    row, first, end = stretch
    across = sweep.across
    depths = sweep.t
    triangles = sweep.triangle
    up = sweep.tilt[1, row]
    origin = placed(sweep.placed, shape, ORIGIN)
    axes = placed_axes(sweep.placed, shape)
    texels = textures.texels[textures.texture[shape]]
    mapping = textures.mapping[shape]
    repeats = (textures.repeats[shape, 0], textures.repeats[shape, 1])
    for column in range(first, end):
        ray = row * depths.shape[1] + column
        direction = (1.0, across[1, column], up)
        normal = (normals[0, ray], normals[1, ray], normals[2, ray])
        slant = norm(normal) / abs(dot(normal, direction))
        footprint = depths[row, column] * spacing * min(slant, _MOST_SLANT)
        point = add(origin, scale(out_of(axes, direction), depths[row, column]))
        if mapping == PROJECTED:
            texel = projected_texel(repeats, point, footprint)
        elif mapping == UNWRAPPED:
            triangle = triangles[row, column]
            texel = unwrapped_texel(textures, meshes, shape, triangle, point, footprint)
        else:
            texel = len(texels) - 1
        for channel in range(3):
            reflectances[channel, ray] *= texels[texel, channel]
