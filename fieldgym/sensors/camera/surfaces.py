"""The direction and the colour of the surface that each ray of a sweep has met."""

import math

from fieldgym.sensors.camera.textures import (
    PLAIN,
    PROJECTED,
    Textures,
    projected_texel,
    unwrapped_texel,
)
from fieldgym.sensors.rays.meshes import Meshes, triangle_normal
from fieldgym.sensors.rays.primitives import MESH, primitive_normal
from fieldgym.sensors.rays.shapes import Fields, Shapes, colour
from fieldgym.sensors.rays.sweep import ORIGIN, SIZE, Sweep, into, out_of, placed, placed_axes
from fieldgym.sim.arrays import Floats
from fieldgym.sim.kernels import add, dot, kernel, scale

_MOST_SLANT = 4.0  # by which a slanting surface blurs its texture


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
    texels = textures.texels
    for row in range(rows):
        column = 0
        while column < columns:  # over stretches of the row that show one shape
            shape = met[row, column]
            start = column
            while column < columns and met[row, column] == shape:
                column += 1
            if shape < 0:
                for ray in range(row * columns + start, row * columns + column):
                    for axis in range(3):
                        normals[axis, ray] = 1.0
                        reflectances[axis, ray] = 0.0
                continue

            kind = shapes.kind[shape]
            origin = placed(sweep.placed, shape, ORIGIN)
            size = placed(sweep.placed, shape, SIZE)
            axes = placed_axes(sweep.placed, shape)
            rgba = colour(shapes, fields, world, shape)
            texture = textures.texture[shape]
            mapping = textures.mapping[shape]
            texel = texels.shape[1] - 1
            for each in range(start, column):
                direction = out_of(axes, (1.0, sweep.across[1, each], sweep.tilt[1, row]))
                depth = sweep.t[row, each]
                point = add(origin, scale(direction, depth))
                triangle = sweep.triangle[row, each]
                if kind == MESH:
                    normal = triangle_normal(meshes.triangles, triangle)
                else:
                    normal = primitive_normal(kind, point, size)

                if mapping != PLAIN:
                    slant = math.sqrt(dot(normal, normal)) / abs(dot(normal, direction))
                    footprint = depth * spacing * min(slant, _MOST_SLANT)
                    if mapping == PROJECTED:
                        texel = projected_texel(textures.repeats, shape, point, footprint)
                    else:
                        texel = unwrapped_texel(textures, meshes, shape, triangle, point, footprint)

                ray = row * columns + each
                seen_normal = into(axes, normal)
                for axis in range(3):
                    normals[axis, ray] = seen_normal[axis]
                    # A model's colours are as a screen shows them, with a gamma of about 2.
                    reflectances[axis, ray] = rgba[axis] * rgba[axis] * texels[texture, texel, axis]
