"""What tyres need of a model's wheels: preparing a spec, and checking and measuring the model."""

from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.vehicle.assumptions import Watch
from fieldgym.physics.vehicle.linkage import carrying_bodies, joints_of
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.specs import add_contact_sensor, find, index, sensor_address

#: The constants of a wheel. Vectors are in its body's frame.
WHEEL = np.dtype(
    [
        ("body", np.int64),
        ("dof", np.int64),  # of the hinge on which it spins
        ("sensor", np.int64),  # where its contact force starts in `sensordata`
        ("radius", float),  # m
        ("inertia", float),  # kg m2 about the hinge
        ("cornering", float),  # side force per load and radian
        ("relaxation", float),  # m
        ("rolling", float),  # Crr
        ("axis", float, 3),
        ("centre", float, 3),  # m
        ("mass_centre", float, 3),  # m
    ]
)

_SPHERE = mujoco.mjtGeom.mjGEOM_SPHERE
_ELLIPSOID = mujoco.mjtGeom.mjGEOM_ELLIPSOID
_ROUND = (_SPHERE, _ELLIPSOID, mujoco.mjtGeom.mjGEOM_CYLINDER, mujoco.mjtGeom.mjGEOM_CAPSULE)
_FRICTIONLESS = 1  # as a contact's `condim`
_OUT_OF_ROUND = 0.02  # of the radius, which is put down to the rounding of a model's numbers
_FRICTION_REASON = "tyres take their grip from a `Surface`, over a frictionless contact"


def prepare_wheel(spec: mujoco.MjSpec, name: str) -> None:
    """Make every contact of a geom frictionless, keep it awake, and add a sensor of its load."""
    geom = find(spec, "geom", name)
    if geom.type not in _ROUND:
        raise InputError(f"the wheel {name!r} must be a sphere, ellipsoid, cylinder or capsule")
    joints = geom.parent.joints
    if not joints or joints[-1].type != mujoco.mjtJoint.mjJNT_HINGE:
        raise InputError(
            f"the body of the wheel {name!r} needs a hinge as its last joint, to spin on"
        )
    if spec.sensor(f"{name}/load") is not None:
        raise InputError(f"the wheel {name!r} has a tyre already")

    # Of two things in contact, that of the higher priority decides, unless they are a <pair>.
    geom.condim = _FRICTIONLESS
    geom.priority = 1 + max(each.priority for each in (*spec.geoms, *spec.flexes))
    for pair in spec.pairs:
        if name in (pair.geomname1, pair.geomname2):
            pair.condim = _FRICTIONLESS
    # A sleeping tree has no contacts, and so would wake with no load on its tyres.
    _tree_root(geom.parent).sleep = mujoco.mjtSleepPolicy.mjSLEEP_NEVER
    add_contact_sensor(spec, f"{name}/load", ("geom", name))


def measure_wheel(model: mujoco.MjModel, name: str, wheel: np.void) -> None:
    """Fill in what the model says of a `WHEEL` record."""
    geom = index(model, "geom", name)
    body = model.geom_bodyid[geom]
    hinge = joints_of(model, body)[-1]
    dof = model.jnt_dofadr[hinge]
    wheel["sensor"] = sensor_address(model, f"{name}/load")
    wheel["body"] = body
    wheel["dof"] = dof
    wheel["radius"] = _rolling_radius(model, geom, hinge)
    wheel["inertia"] = model.dof_M0[dof]
    wheel["axis"] = model.jnt_axis[hinge]
    wheel["centre"] = model.geom_pos[geom]
    wheel["mass_centre"] = model.body_ipos[body]


def check_contacts(model: mujoco.MjModel, name: str, radius: float) -> None:
    """Refuse a wheel that would not rest on frictionless contacts with ground that is at rest."""
    geom = index(model, "geom", name)
    pairs = _pairs_of(model, geom)
    colliding = _may_collide(model, geom)
    if not (model.geom_contype[geom] or model.geom_conaffinity[geom] or len(pairs)):
        raise InputError(
            f"the wheel {name!r} touches nothing: give it a contype or conaffinity, or a <pair>"
        )
    if model.geom_adhesion[geom] or model.pair_adhesion[pairs].any():
        raise InputError(f"the wheel {name!r} has adhesion, and tyres only press on the road")
    if model.geom_condim[geom] != _FRICTIONLESS or (model.pair_dim[pairs] != _FRICTIONLESS).any():
        raise InputError(f"the wheel {name!r} and each <pair> with it need condim 1, for its tyre")

    overruling = colliding & (model.geom_priority >= model.geom_priority[geom])
    for other in np.flatnonzero(overruling & (model.geom_condim != _FRICTIONLESS)):
        raise InputError(
            f"{_label(model, other)} would put friction on the wheel {name!r}, by its priority: "
            "lower that, or attach the tyres after it is added"
        )
    touched = colliding.copy()
    touched[model.pair_geom1[pairs]] = True
    touched[model.pair_geom2[pairs]] = True
    for other in np.flatnonzero(touched & model.geom_surfacevel.any(axis=1)):
        raise InputError(
            f"{_label(model, other)} has a surfacevel, which the tyre of {name!r} would not feel: "
            "remove it, or keep the two apart by contype and conaffinity"
        )
    _check_alone_on_body(model, geom, radius)


def hold_wheels(model: mujoco.MjModel, names: Sequence[str], watch: Watch) -> None:
    """Say which rows of the model the tyres on these geoms have read or overridden."""
    geoms = [index(model, "geom", name) for name in names]
    pairs = [pair for geom in geoms for pair in _pairs_of(model, geom)]
    contact_fields = ("geom_friction", "geom_condim", "geom_adhesion", "geom_surfacevel")
    watch.hold((*contact_fields, "geom_priority"), geoms, _FRICTION_REASON)
    watch.hold(("pair_friction", "pair_dim", "pair_adhesion"), pairs, _FRICTION_REASON)

    reason = "tyres read the shape and inertia of their wheels once"
    bodies = model.geom_bodyid[geoms].tolist()
    dofs = [model.jnt_dofadr[joints_of(model, body)[-1]] for body in bodies]
    watch.hold(("geom_type", "geom_size", "geom_pos", "geom_quat"), geoms, reason)
    watch.hold(("body_inertia", "body_ipos", "body_iquat"), bodies, reason)
    watch.hold(("dof_armature",), dofs, reason)

    reason = "tyres read the links that carry their wheels once"
    carriers = sorted({carrier for body in bodies for carrier in carrying_bodies(model, body)})
    joints = [joint for body in carriers for joint in joints_of(model, body)]
    free_joints = [joint for joint in joints if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_FREE]
    joints = [joint for joint in joints if joint not in free_joints]
    linked = [body for body in carriers if body not in model.jnt_bodyid[free_joints]]
    watch.hold(("body_pos", "body_quat"), linked, reason)
    watch.hold(("jnt_axis", "jnt_pos"), joints, reason)
    watch.hold(("qpos0",), model.jnt_qposadr[joints].tolist(), reason)


def _tree_root(body: mujoco.MjsBody) -> mujoco.MjsBody:
    """The first body with a joint on the way from the world to this one."""
    root = body
    while body.parent is not None:
        if body.joints:
            root = body
        body = body.parent
    return root


def _rolling_radius(model: mujoco.MjModel, geom: int, hinge: int) -> float:
    """m, of a geom that is round about a hinge."""
    size = model.geom_size[geom]
    axis = model.jnt_axis[hinge]
    axis_in_geom = rotations.unrotate(model.geom_quat[geom], axis)
    along = int(np.abs(axis_in_geom).argmax())
    tilt = float(np.linalg.norm(np.delete(axis_in_geom, along)))

    radii: Floats = size[:1]
    if model.geom_type[geom] == _SPHERE:
        aligned = True
    elif model.geom_type[geom] == _ELLIPSOID:
        radii = np.delete(size, along)
        aligned = tilt < _OUT_OF_ROUND
    else:  # cylinders and capsules lie along their own z
        aligned = along == 2 and tilt < _OUT_OF_ROUND
    radius = float(radii.max())
    off_centre = np.linalg.norm(np.cross(axis, model.geom_pos[geom] - model.jnt_pos[hinge]))
    if not aligned or max(np.ptp(radii), off_centre) > _OUT_OF_ROUND * radius:
        raise InputError(
            f"the wheel {model.geom(geom).name!r} is not round about its hinge: "
            "centre the geom on the hinge, and turn its axis along the hinge's"
        )
    return radius


def _check_alone_on_body(model: mujoco.MjModel, geom: int, radius: float) -> None:
    """Refuse another solid geom that spins with the wheel and is large enough to reach the road."""
    spinning = model.body_weldid[model.geom_bodyid] == model.geom_bodyid[geom]
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    # The median of a wheel's three half-extents is its radius, however wide it is.
    reaches = np.median(model.geom_aabb[:, 3:], axis=1) > (1 - _OUT_OF_ROUND) * radius
    for other in np.flatnonzero(spinning & solid & reaches):
        if other != geom:
            raise InputError(
                f"{_label(model, other)} would touch the road beside the wheel "
                f"{model.geom(geom).name!r}, on the same hinge: make it smaller, set its contype "
                "and conaffinity to 0, or give it a hinge of its own"
            )


def _pairs_of(model: mujoco.MjModel, geom: int) -> Ints:
    return np.flatnonzero((model.pair_geom1 == geom) | (model.pair_geom2 == geom))


def _may_collide(model: mujoco.MjModel, geom: int) -> Bools:
    """Which geoms of other bodies the contact filter lets this one touch."""
    by_own_type = model.geom_contype[geom] & model.geom_conaffinity
    by_their_type = model.geom_conaffinity[geom] & model.geom_contype
    elsewhere = model.body_weldid[model.geom_bodyid] != model.geom_bodyid[geom]
    return ((by_own_type | by_their_type) != 0) & elsewhere


def _label(model: mujoco.MjModel, geom: int | np.integer) -> str:
    name = model.geom(geom).name
    return f"the geom {name!r}" if name else f"geom {geom}"
