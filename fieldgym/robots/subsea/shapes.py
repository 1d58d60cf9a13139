"""The shapes and inertias of a robot's bodies: measuring them, and fitting them to our scenes."""

import itertools
import math

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose

#: The corners of a box whose half sizes are 1.
CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))

_DRAWN, _SCENERY, _HIDDEN = 0, 2, 3  # geom groups: solid and drawn, only drawn, only solid
_NOT_GIVEN = np.nan  # as the first entry of a `fullinertia`
_FRICTION = 0.3
_HARD_CONTACT = (0.99, 0.9999, 0.002, 0.5, 2)  # solimp
_HULL_COLOUR = (1.0, 0.7, 0.08, 1.0)


def set_inertia(body: mujoco.MjsBody, mass: float, centre: ArrayLike, inertia: Floats) -> None:
    """Give a body a mass, and a 3 x 3 inertia about its centre."""
    _make_explicit(body, mass, centre)
    body.iquat = (1, 0, 0, 0)
    body.inertia = (0, 0, 0)
    body.fullinertia = [*np.diag(inertia), inertia[0, 1], inertia[0, 2], inertia[1, 2]]
    if mass == 0:
        body.fullinertia[0] = _NOT_GIVEN


def adopt_inertia(body: mujoco.MjsBody, model: mujoco.MjModel) -> None:
    """Write a body's compiled inertia into its spec, so that its geoms no longer decide it."""
    _make_explicit(body, model.body_mass[body.id], model.body_ipos[body.id])
    body.iquat = model.body_iquat[body.id]
    body.inertia = model.body_inertia[body.id]
    body.fullinertia[0] = _NOT_GIVEN


def adopt_inertias(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    for body in spec.bodies[1:]:
        adopt_inertia(body, model)
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    spec.compiler.settotalmass = -1


def classify(link: mujoco.MjsBody) -> None:
    """Sort a link's geoms into those that are drawn and those that collide.

    The solid ones have no contype, so they meet the hull and the scene but not each other. A link
    that has only visuals collides as those.
    """
    solids = [geom for geom in link.geoms if geom.contype or geom.conaffinity]
    has_both = 0 < len(solids) < len(link.geoms)
    for geom in link.geoms:
        if has_both and not (geom.contype or geom.conaffinity):
            geom.group = _SCENERY
            continue
        geom.group = _HIDDEN if has_both else _DRAWN
        geom.contype = 0
        geom.conaffinity = 3
        _harden(geom)


def fit_hull(spec: mujoco.MjSpec, hull: mujoco.MjsBody, size: ArrayLike | None) -> None:
    """Make a hull collide as a box of `size`, or as its model does if there is none."""
    solids = [geom for geom in hull.geoms if geom.contype or geom.conaffinity]
    if size is None:
        if not solids:
            raise InputError("in [hull]: the model has no geom that collides: give a size")
        return
    for geom in solids:
        if geom.group >= _HIDDEN:
            spec.delete(geom)
    for geom in hull.geoms:
        geom.group = _SCENERY
        geom.contype = geom.conaffinity = 0
    group = _HIDDEN if hull.geoms else _DRAWN
    box = hull.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=np.divide(size, 2), group=group)
    box.contype = box.conaffinity = 1
    box.rgba = _HULL_COLOUR
    _harden(box)


def solid_geoms(model: mujoco.MjModel, body: int) -> Ints:
    """The geoms that stand for a body's bulk: those that collide, or else all."""
    geoms = np.flatnonzero(model.geom_bodyid == body)
    solids = geoms[(model.geom_contype[geoms] | model.geom_conaffinity[geoms]) != 0]
    return solids if len(solids) else geoms


def bounds(model: mujoco.MjModel, geoms: Ints) -> tuple[Floats, Floats]:
    """The lowest and the highest corner of the box around geoms of one body, in its frame."""
    points = []
    for geom in geoms:
        if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
            outline, _ = _mesh(model, geom)
        else:
            centre, half_sizes = np.split(model.geom_aabb[geom], 2)
            outline = centre + CORNERS * half_sizes
        points.append(Pose(model.geom_pos[geom], model.geom_quat[geom]).apply(outline))
    return np.vstack(points).min(axis=0), np.vstack(points).max(axis=0)


def hull_box(model: mujoco.MjModel, hull: str) -> tuple[Floats, Floats]:
    return bounds(model, solid_geoms(model, model.body(hull).id))


def volume(model: mujoco.MjModel, geom: int) -> float:
    """m^3 inside a geom. A mesh that is not closed counts as its convex hull."""
    kinds = mujoco.mjtGeom
    kind = kinds(model.geom_type[geom])
    if kind == kinds.mjGEOM_MESH:
        import trimesh

        mesh = trimesh.Trimesh(*_mesh(model, geom))
        return float(mesh.volume if mesh.is_volume else mesh.convex_hull.volume)
    x, y, z = model.geom_size[geom]
    ball = 4 / 3 * math.pi * x**3
    cylinder = 2 * math.pi * x**2 * y
    volumes = {
        kinds.mjGEOM_SPHERE: ball,
        kinds.mjGEOM_CYLINDER: cylinder,
        kinds.mjGEOM_CAPSULE: ball + cylinder,
        kinds.mjGEOM_ELLIPSOID: 4 / 3 * math.pi * x * y * z,
        kinds.mjGEOM_BOX: 8 * x * y * z,
    }
    return float(volumes.get(kind, 0.0))


def _mesh(model: mujoco.MjModel, geom: int) -> tuple[Floats, Ints]:
    """A mesh geom's vertices, in the geom's frame, and its faces."""
    mesh = model.geom_dataid[geom]
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    return vertices.astype(float), faces


def _make_explicit(body: mujoco.MjsBody, mass: float, centre: ArrayLike) -> None:
    body.explicitinertial = True
    body.mass = mass
    body.ipos = centre
    body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


def _harden(geom: mujoco.MjsGeom) -> None:
    """Give a geom the contact of the shipped robots' own."""
    geom.friction[0] = _FRICTION
    geom.solimp = _HARD_CONTACT
    geom.solref = (0.02, 1)
    geom.condim = 3
    geom.priority = 0
    geom.margin = 0
