"""Materials' textures, each at every size down to one texel, and where they lie on a shape."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from fieldgym.sensors.rays.meshes import Meshes, corner
from fieldgym.sensors.rays.shapes import Shapes
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import Vec, cross, dot, helper, sub

#: How a texture lies on a shape: as its mean colour, projected along z, or by a mesh's coordinates.
PLAIN, PROJECTED, UNWRAPPED = range(3)

_SIDE = 256  # texels, to which every texture is brought
_TEXELS = (4 * _SIDE**2 - 1) // 3  # in all of its sizes
_FLAT = (mujoco.mjtGeom.mjGEOM_PLANE, mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_HFIELD)


class Textures(NamedTuple):
    """The textures of some shapes.

    Attributes:
        texels: (textures, texels, 3), reflectances: row by row, the largest size first, and the
            mean colour last. Texture 0 is white.
        texture: (shapes,), the texture of each.
        mapping: (shapes,), how it lies there.
        repeats: (shapes, 2), 1/m along x and y, where it is projected.
        first_face: (shapes,), where a mesh's faces start in `coordinates`.
        coordinates: (faces, 3 corners, 2).
    """

    texels: Floats
    texture: Ints
    mapping: Ints
    repeats: Floats
    first_face: Ints
    coordinates: Floats


def read_textures(model: mujoco.MjModel, shapes: Shapes) -> Textures:
    count = len(shapes.geom)
    texels = [np.ones((_TEXELS, 3), np.float32)]
    rows: dict[int, int] = {}
    texture = np.zeros(count, np.int64)
    mapping = np.full(count, PLAIN)
    repeats = np.zeros((count, 2))
    first_face = np.zeros(count, np.int64)
    coordinates = [np.empty((0, 3, 2), np.float32)]
    for shape in np.flatnonzero(shapes.material >= 0):
        geom = model.geom(shapes.geom[shape])
        material = model.material(shapes.material[shape])
        source = material.texid[mujoco.mjtTextureRole.mjTEXROLE_RGB]
        if source < 0:
            continue
        if source not in rows:
            rows[source] = len(texels)
            texels.append(_all_sizes(model, source))
        texture[shape] = rows[source]
        if model.tex_type[source] != mujoco.mjtTexture.mjTEXTURE_2D:
            continue
        is_mesh = geom.type[0] == mujoco.mjtGeom.mjGEOM_MESH
        if is_mesh and model.mesh_texcoordadr[geom.dataid[0]] >= 0:
            mapping[shape] = UNWRAPPED
            first_face[shape] = sum(map(len, coordinates))
            coordinates.append(_coordinates(model, geom.dataid[0]))
        elif is_mesh or mujoco.mjtGeom(geom.type[0]) in _FLAT:
            mapping[shape] = PROJECTED
            is_in_metres = material.texuniform[0] | (geom.size[:2] <= 0)
            repeats[shape] = material.texrepeat / (2 * np.where(is_in_metres, 1, geom.size[:2]))
    return Textures(
        np.stack(texels), texture, mapping, repeats, first_face, np.concatenate(coordinates)
    )


def _coordinates(model: mujoco.MjModel, mesh: int) -> Floats:
    faces = model.mesh_facetexcoord[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    return model.mesh_texcoord[model.mesh_texcoordadr[mesh] + faces]


def _all_sizes(model: mujoco.MjModel, texture: int) -> Floats:
    shape = (model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture])
    stored = model.tex_data[model.tex_adr[texture] :][: math.prod(shape)].reshape(shape)
    channels = [0, 1, 2] if shape[2] >= 3 else [0, 0, 0]
    image = np.square(stored[..., channels] / np.float32(255))
    for axis in (0, 1):  # the mean of the texels that each new one covers, or the nearest
        starts = np.arange(_SIDE) * shape[axis] // _SIDE
        counts = np.maximum(np.diff(starts, append=shape[axis]), 1)
        image = np.add.reduceat(image, starts, axis) / np.expand_dims(counts, (1 - axis, 2))
    sizes = [image.reshape(-1, 3)]
    while len(image) > 1:
        half = len(image) // 2
        image = image.reshape(half, 2, half, 2, 3).mean(axis=(1, 3))
        sizes.append(image.reshape(-1, 3))
    return np.concatenate(sizes, dtype=np.float32)


@helper
def projected_texel(repeats: Vec, point: Vec, footprint: float) -> int:
    """The texel at a point of a shape, for a pixel that covers `footprint` m of it."""
    u = point[0] * repeats[0] - 0.5
    v = -point[1] * repeats[1] - 0.5
    return _texel(u, v, footprint * max(repeats[0], repeats[1]))


@helper
def unwrapped_texel(
    textures: Textures, meshes: Meshes, shape: int, triangle: int, point: Vec, footprint: float
) -> int:
    """Likewise, on a triangle of a mesh that has texture coordinates."""
    a = corner(meshes.triangles, triangle, 0)
    side_b = sub(corner(meshes.triangles, triangle, 1), a)
    side_c = sub(corner(meshes.triangles, triangle, 2), a)
    normal = cross(side_b, side_c)
    area_squared = dot(normal, normal)
    share_b = dot(cross(sub(point, a), side_c), normal) / area_squared
    share_c = dot(cross(side_b, sub(point, a)), normal) / area_squared

    uv = textures.coordinates
    face = textures.first_face[shape] + meshes.face[triangle]
    to_b = (uv[face, 1, 0] - uv[face, 0, 0], uv[face, 1, 1] - uv[face, 0, 1])
    to_c = (uv[face, 2, 0] - uv[face, 0, 0], uv[face, 2, 1] - uv[face, 0, 1])
    u = uv[face, 0, 0] + share_b * to_b[0] + share_c * to_c[0]
    v = uv[face, 0, 1] + share_b * to_b[1] + share_c * to_c[1]
    per_metre = math.sqrt(abs(to_b[0] * to_c[1] - to_b[1] * to_c[0]) / math.sqrt(area_squared))
    return _texel(u, v, footprint * per_metre)


@helper
def _texel(u: float, v: float, footprint: float) -> int:
    """An index into the size whose texels are about as large as `footprint`, in texture widths."""
    side = _SIDE
    start = 0
    while side > 1 and side * footprint > 1.5:
        start += side * side
        side >>= 1
    # The side is a power of two, so the mask repeats the texture, and keeps any index in bounds.
    row = math.floor(v * side) & (side - 1)
    column = math.floor(u * side) & (side - 1)
    return start + row * side + column
