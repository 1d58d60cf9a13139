"""Loading and editing `MjSpec`s."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from fieldgym.io.errors import InputError, unknown
from fieldgym.sim.arrays import Ints

ASSETS = Path(__file__).parents[1] / "assets"

# The group of geoms that are only drawn. `scenery.py` leaves them out of the physics model.
SCENERY_GROUP = 2

_PLURALS = {"body": "bodies", "equality": "equalities", "mesh": "meshes"}
_OBJECTS = {
    "geom": mujoco.mjtObj.mjOBJ_GEOM,
    "body": mujoco.mjtObj.mjOBJ_BODY,
    "subtree": mujoco.mjtObj.mjOBJ_XBODY,
}
_REDUCTIONS = ("none", "mindist", "maxforce", "netforce")
_JOINT_SIZES = {mujoco.mjtJoint.mjJNT_FREE: (7, 6), mujoco.mjtJoint.mjJNT_BALL: (4, 3)}


def load_mjcf(name: str) -> mujoco.MjSpec:
    """One of the package's MJCF files, by its path under `assets/mjcf`."""
    return mujoco.MjSpec.from_file(str(ASSETS / "mjcf" / name))


def find(spec: mujoco.MjSpec, kind: str, name: str) -> Any:
    """A named body, geom, site or joint of a spec, or an error that lists the valid names."""
    if not isinstance(spec, mujoco.MjSpec):
        raise InputError(
            f"parts attach to an MjSpec before it is compiled, got {type(spec).__name__}"
        )
    element = getattr(spec, kind)(name) if name else None
    if element is None:
        raise unknown(
            kind, name, (each.name for each in getattr(spec, _PLURALS.get(kind, kind + "s")))
        )
    return element


def index(model: mujoco.MjModel, kind: str, name: str) -> int:
    """The id of an element that a part relies on."""
    try:
        return int(getattr(model, kind)(name).id)
    except KeyError:
        raise InputError(
            f"the model has no {kind} {name!r}: attach the part to the spec before compiling it"
        ) from None


def add_contact_sensor(
    spec: mujoco.MjSpec,
    name: str,
    first: tuple[str, str],
    second: tuple[str, str] | None = None,
    fields: Sequence[str] = ("force",),
    reduce: str = "netforce",
    slots: int = 1,
) -> None:
    """Add MJCF's contact sensor. By default it reads the net force of `first` on `second`.

    Args:
        spec: the model.
        name: the sensor's.
        first: `(kind, name)`, where kind is "geom", "body" or "subtree".
        second: likewise. Without it, all of the first's contacts count.
        fields: what each slot holds, by MJCF's names. A net force is in N, in the world frame.
        reduce: "none", "mindist", "maxforce" or "netforce".
        slots: how many contacts it reports.
    """
    data = sum(
        1 << int(getattr(mujoco.mjtConDataField, f"mjCONDATA_{field.upper()}")) for field in fields
    )
    sensor = spec.add_sensor(name=name, type=mujoco.mjtSensor.mjSENS_CONTACT)
    sensor.intprm = [data, _REDUCTIONS.index(reduce), slots]
    kind, sensor.objname = first
    sensor.objtype = _OBJECTS[kind]
    if second is not None:
        kind, sensor.refname = second
        sensor.reftype = _OBJECTS[kind]


@contextlib.contextmanager
def keeping_keyframes(spec: mujoco.MjSpec) -> Iterator[None]:
    """Keep each keyframe's values with their joints while the block adds joints to the spec."""
    if not spec.keys:
        yield
        return
    before = spec.compile()
    addresses = [
        (joint, int(before.jnt_qposadr[joint.id]), int(before.jnt_dofadr[joint.id]))
        for joint in spec.joints
    ]
    for key in spec.keys:
        key.qpos = []
        key.qvel = []
    yield
    after = spec.compile()
    for number, key in enumerate(spec.keys[: before.nkey]):
        qpos = after.qpos0.copy()
        qvel = np.zeros(after.nv)
        for joint, position, velocity in addresses:
            nq, nv = _JOINT_SIZES.get(joint.type, (1, 1))
            qpos[after.jnt_qposadr[joint.id] :][:nq] = before.key_qpos[number, position:][:nq]
            qvel[after.jnt_dofadr[joint.id] :][:nv] = before.key_qvel[number, velocity:][:nv]
        key.qpos = qpos
        key.qvel = qvel


def free_joint(model: mujoco.MjModel, body: str) -> tuple[int, int, int]:
    """A floating body's id, and where its joint starts in `qpos` and in `qvel`."""
    number = index(model, "body", body)
    joint = model.body_jntadr[number]
    if joint < 0 or model.jnt_type[joint] != mujoco.mjtJoint.mjJNT_FREE:
        raise InputError(f"body {body!r} must float: give it a free joint")
    return number, int(model.jnt_qposadr[joint]), int(model.jnt_dofadr[joint])


def sensor_address(model: mujoco.MjModel, name: str) -> int:
    """Where a part's sensor starts in `sensordata`."""
    return int(model.sensor_adr[index(model, "sensor", name)])


def subtree_ids(model: mujoco.MjModel, root: int) -> Ints:
    """The ids of a body and of all that it carries, parents first."""
    bodies = [int(root)]
    for body in range(root + 1, model.nbody):  # a parent comes before its children
        if model.body_parentid[body] in bodies:
            bodies.append(body)
    return np.array(bodies)
