"""What a skin needs of a model: the options that it refuses, and the layouts that it warns of."""

import warnings

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.skin.layouts import Taxels
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

_NEEDED_FLAGS = {
    "sensor": mujoco.mjtDisableBit.mjDSBL_SENSOR,
    "contact": mujoco.mjtDisableBit.mjDSBL_CONTACT,
    "constraint": mujoco.mjtDisableBit.mjDSBL_CONSTRAINT,
}
_NUDGE = 1e-5  # m along a normal, to see which way it leads
_INWARD = -0.5  # the cosine with the surface's own normal, below which a taxel faces inwards
_CHUNK = 1024  # points that are measured against a mesh's planes at once


def refuse_unreadable_contacts(model: mujoco.MjModel, body: int) -> None:
    """Raise `InputError` if MuJoCo will not report the contacts of a body that has a patch."""
    for flag, bit in _NEEDED_FLAGS.items():
        if model.opt.disableflags & int(bit):
            raise InputError(
                f'a skin reads contact sensors, and the model has <flag {flag}="disable">: '
                "enable it"
            )

    is_static = model.body_weldid[body] == 0
    if not is_static:
        return
    name = model.body(body).name
    is_mocap = model.body_mocapid[model.body_rootid[body]] >= 0
    # A moving body's sensors hold their values while it sleeps, and a mocap body is always awake.
    if model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_SLEEP) and not is_mocap:
        raise InputError(
            f"the skin on the static body {name!r} would stop feeling whatever falls asleep on "
            'it: remove <flag sleep="enable">, or make it a mocap body'
        )
    ipc_for_all = model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_IPC)
    for flex in range(model.nflex):
        if ipc_for_all or model.flex_ipc[flex]:
            flex_name = mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_FLEX, flex)
            raise InputError(
                f"the skin on the static body {name!r} cannot feel the flex {flex_name!r}, since "
                "no sensor reports IPC contacts: turn `ipc` off, or give the body a joint"
            )


def warn_if_numb(taxels: Taxels, model: mujoco.MjModel, body: int, reach: float) -> None:
    """Warn if most taxels cannot feel a contact on their body.

    Args:
        taxels: the layout, in the body's frame.
        model: the compiled model.
        body: the body's id.
        reach: m from a taxel within which a contact is felt.
    """

    def warn(count: int, cause: str) -> None:
        warnings.warn(
            f"{count} of the {len(taxels)} taxels on body {model.body(body).name!r} "
            f"can feel nothing: {cause}",
            stacklevel=3,
        )

    if body in model.flex_vertbodyid:
        return  # Its surface is a flex's, whose contacts are felt too.
    own_geoms = np.flatnonzero(model.geom_bodyid == body).tolist()
    geoms = [geom for geom in own_geoms if _collides(model, geom)]
    if not own_geoms:
        warn(len(taxels), "it has no geoms of its own. Put the patch on the body that has them.")
        return
    if not geoms:
        warn(len(taxels), "none of its geoms has a contype, a conaffinity or a <pair>.")
        return

    heights = _heights(taxels.positions, model, geoms)
    out_of_reach = np.abs(heights) > reach
    if out_of_reach.mean() > 0.5:
        cause = (
            f"they lie about {1000 * np.median(np.abs(heights)):.3g} mm from the surface of its "
            f"colliding geoms, and their reach is {1000 * reach:.3g} mm. "
            "A layout is in metres in the body's frame: see `Taxels.moved` and `Patch.reach`."
        )
        has_mesh = (model.geom_type[geoms] == mujoco.mjtGeom.mjGEOM_MESH).any()
        if has_mesh and np.median(heights) < 0:
            cause += " They are inside, and a mesh collides as its convex hull."
        warn(int(out_of_reach.sum()), cause)
        return

    nudged = _heights(taxels.positions + _NUDGE * taxels.normals, model, geoms)
    inward = (nudged - heights) / _NUDGE < _INWARD
    if inward.mean() > 0.5:
        warn(int(inward.sum()), "their normals point into the body, and must point out of it.")


def _collides(model: mujoco.MjModel, geom: int) -> bool:
    paired = geom in model.pair_geom1 or geom in model.pair_geom2
    return bool(paired or model.geom_contype[geom] or model.geom_conaffinity[geom])


def _heights(points: Floats, model: mujoco.MjModel, geoms: list[int]) -> Floats:
    """How far (m) points (n, 3) in a body's frame lie outside some geoms; negative inside."""
    heights = np.full(len(points), np.inf)
    for geom in geoms:
        local = Pose(model.geom_pos[geom], model.geom_quat[geom]).locate(points)
        heights = np.minimum(heights, _above_geom(local, model, geom))
    return heights


def _above_geom(points: Floats, model: mujoco.MjModel, geom: int) -> Floats:
    """The signed distances (m) from a geom's surface of points (n, 3) in its own frame."""
    size = model.geom_size[geom]
    radius, half_length, _ = size
    x, y, z = points.T
    from_axis = np.hypot(x, y)
    match mujoco.mjtGeom(model.geom_type[geom]):
        case mujoco.mjtGeom.mjGEOM_PLANE:
            return z
        case mujoco.mjtGeom.mjGEOM_SPHERE:
            return np.hypot(from_axis, z) - radius
        case mujoco.mjtGeom.mjGEOM_CAPSULE:
            return np.hypot(from_axis, np.maximum(np.abs(z) - half_length, 0)) - radius
        case mujoco.mjtGeom.mjGEOM_CYLINDER:
            return _above_corner(np.column_stack([from_axis - radius, np.abs(z) - half_length]))
        case mujoco.mjtGeom.mjGEOM_BOX:
            return _above_corner(np.abs(points) - size)
        case mujoco.mjtGeom.mjGEOM_ELLIPSOID:
            return _above_ellipsoid(points, size)
        case mujoco.mjtGeom.mjGEOM_MESH if model.mesh_polynum[model.geom_dataid[geom]]:
            return _above_hull(points, model, model.geom_dataid[geom])
        case _:
            # Anywhere in the bounding box of a height field or an SDF counts as on its surface.
            centre, half_sizes = model.geom_aabb[geom].reshape(2, 3)
            return np.maximum(_above_corner(np.abs(points - centre) - half_sizes), 0)


def _above_corner(beyond: Floats) -> Floats:
    """Signed distances from how far each point is beyond each of some perpendicular faces."""
    outside = np.linalg.norm(np.maximum(beyond, 0), axis=1)
    inside = np.minimum(beyond.max(axis=1), 0)
    return outside + inside


def _above_ellipsoid(points: Floats, radii: Floats) -> Floats:
    """Signed distances to first order: the level of the ellipsoid's equation over its gradient."""
    off_centre = np.maximum(np.abs(points), 1e-12)
    level = rotations.length(off_centre / radii)
    gradient = rotations.length(off_centre / radii**2) / level
    return (level - 1) / gradient


def _above_hull(points: Floats, model: mujoco.MjModel, mesh: int) -> Floats:
    """Signed distances from the nearest plane of a mesh's convex hull, which is what collides."""
    polygons = model.mesh_polyadr[mesh] + np.arange(model.mesh_polynum[mesh])
    normals = model.mesh_polynormal[polygons]
    first_corners = model.mesh_polyvert[model.mesh_polyvertadr[polygons]]
    corners = model.mesh_vert[model.mesh_vertadr[mesh] + first_corners]
    offsets = (normals * corners).sum(axis=1)
    chunks = np.array_split(points, len(points) // _CHUNK + 1)
    return np.concatenate([(chunk @ normals.T - offsets).max(axis=1) for chunk in chunks])
