"""What a latch adds to a model: a carriage for each socket, and a weld and sensors for each pair.

Every attribute that matters is spelled out, so that nothing comes from the defaults of the user's
model.
"""

import mujoco

from fieldgym.io.errors import InputError, unknown
from fieldgym.physics.mating.machine import RIGID
from fieldgym.physics.mating.settings import BoreSocket, Socket
from fieldgym.sim.specs import add_contact_sensor

#: One side of a contact sensor: "geom", "body" or "subtree", and a name.
Side = tuple[str, str]

# A constraint's stiffness scales with the inertia behind it, so a light carriage would sag.
# Armature gives it inertia along the slide without adding mass to whatever carries the socket.
_CARRIAGE_MASS = 0.01  # kg
_CARRIAGE_INERTIA = 1e-5  # kg m^2
_CARRIAGE_ARMATURE = 1.0  # kg
_SOLIMP = (RIGID, RIGID, 0.001, 0.5, 2)
_TIME_CONSTANT = 0.02  # s, MuJoCo's default

# A weld's anchor, relative position and relative quaternion. Its torque scale follows them.
_WELD_DATA = (0, 0, 0, 0, 0, 0, 1, 0, 0, 0)
_RELATIVE_SENSORS = {
    "framepos": mujoco.mjtSensor.mjSENS_FRAMEPOS,
    "framequat": mujoco.mjtSensor.mjSENS_FRAMEQUAT,
    "framelinvel": mujoco.mjtSensor.mjSENS_FRAMELINVEL,
}


def plate_side(spec: mujoco.MjSpec, name: str) -> Side:
    """A socket's sensor plate, which is a geom or a body."""
    if name and spec.geom(name) is not None:
        return "geom", name
    if name and spec.body(name) is not None:
        return body_side(spec, name)
    known = [each.name for each in (*spec.geoms, *spec.bodies)]
    raise unknown("sensor plate geom or body", name, known)


def body_side(spec: mujoco.MjSpec, name: str) -> Side:
    """A body, or its descendants if it has no geoms of its own."""
    return ("body" if spec.body(name).geoms else "subtree"), name


def plug_side(spec: mujoco.MjSpec, name: str) -> Side:
    """A plug with all its descendants."""
    return ("subtree" if spec.body(name).bodies else "body"), name


def slides(socket: Socket) -> dict[str, tuple[int, int, int]]:
    """The names and axes of the joints of a socket's carriage.

    In a bore, the carriage follows the plug sideways and the weld lets it turn, so that the lock
    acts along the axis alone. To hold more, it would fight the walls with thousands of newtons.
    """
    if isinstance(socket, BoreSocket):
        return {"slide": (1, 0, 0), "slide_y": (0, 1, 0), "slide_z": (0, 0, 1)}
    return {"slide": (1, 0, 0)}


def add_carriage(spec: mujoco.MjSpec, socket: Socket) -> mujoco.MjsBody:
    """Add a body that slides along the socket's axis, and the equality that can stop it."""
    if spec.body(f"{socket.body}/carriage") is not None:
        raise InputError(
            f"socket {socket.body!r} already has a latch: give all sockets and plugs to one Mating"
        )
    carriage = spec.body(socket.body).add_body(
        name=f"{socket.body}/carriage",
        mass=_CARRIAGE_MASS,
        ipos=(0, 0, 0),
        inertia=(_CARRIAGE_INERTIA,) * 3,
        explicitinertial=True,
        gravcomp=1,
    )
    # MuJoCo takes a "simple" body's inertia from its mass alone, and would miss the armature.
    carriage.simple = False
    for name, axis in slides(socket).items():
        carriage.add_joint(
            name=f"{socket.body}/{name}",
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=axis,
            armature=_CARRIAGE_ARMATURE,
            limited=False,
            frictionloss=0,
            damping=0,
            stiffness=0,
            springdamper=(0, 0),
            ref=0,
        )
    lock = _add_equality(spec, f"{socket.body}/lock", mujoco.mjtEq.mjEQ_JOINT)
    lock.objtype = mujoco.mjtObj.mjOBJ_JOINT
    lock.name1 = f"{socket.body}/slide"
    lock.data[:5] = 0
    return carriage


def add_weld(spec: mujoco.MjSpec, socket: str, plug: str, holds_attitude: bool) -> None:
    """Add the equality that can tie a plug, or only its origin, to a socket's carriage."""
    weld = _add_equality(spec, f"{socket}/{plug}", mujoco.mjtEq.mjEQ_WELD)
    weld.objtype = mujoco.mjtObj.mjOBJ_BODY
    weld.name1 = f"{socket}/carriage"
    weld.name2 = plug
    weld.data[: len(_WELD_DATA) + 1] = (*_WELD_DATA, float(holds_attitude))


def add_pair_sensors(spec: mujoco.MjSpec, socket: str, plate: Side, plug: str) -> None:
    """Add a pair's sensors, in the order that `columns.py` gives."""
    frame = mujoco.mjtObj.mjOBJ_XBODY
    prefix = f"{socket}/{plug}"
    for name, sensor_type in _RELATIVE_SENSORS.items():
        spec.add_sensor(
            name=f"{prefix}/{name}",
            type=sensor_type,
            objtype=frame,
            objname=plug,
            reftype=frame,
            refname=socket,
        )
    spec.add_sensor(
        name=f"{prefix}/attitude",
        type=mujoco.mjtSensor.mjSENS_FRAMEQUAT,
        objtype=frame,
        objname=plug,
    )
    touching = plug_side(spec, plug)
    add_contact_sensor(spec, f"{prefix}/plate", plate, touching)
    add_contact_sensor(spec, f"{prefix}/gap", plate, touching, ["dist"], "mindist")


def add_pull_sensor(spec: mujoco.MjSpec, plug: str, gripper: str) -> None:
    """Add a sensor of the force that a gripper exerts on a plug."""
    name = f"{plug}/{gripper}/pull"
    add_contact_sensor(spec, name, body_side(spec, gripper), plug_side(spec, plug))


def keep_awake(spec: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    """Forbid a body's tree to sleep: asleep, it would not follow an equality that is switched."""
    root = None
    while body.name != spec.worldbody.name:
        if body.joints:
            root = body
        body = body.parent
    if root is not None:
        root.sleep = mujoco.mjtSleepPolicy.mjSLEEP_NEVER


def _add_equality(spec: mujoco.MjSpec, name: str, kind: mujoco.mjtEq) -> mujoco.MjsEquality:
    # A time constant under two steps is unstable, and a model may turn MuJoCo's own guard off.
    time_constant = max(_TIME_CONSTANT, 2 * spec.option.timestep)
    return spec.add_equality(
        name=name, type=kind, active=False, solimp=_SOLIMP, solref=(time_constant, 1)
    )
