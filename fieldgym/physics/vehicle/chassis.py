"""A car's bodies and joints.

The chassis frame is at the centre of gravity, with x forward, y left and z up.
"""

import math

import mujoco
import numpy as np

from fieldgym.physics.vehicle import bodywork
from fieldgym.physics.vehicle.spec import GRAVITY, CarSpec
from fieldgym.sim.arrays import Floats
from fieldgym.sim.specs import index

CORNERS = ("front_left", "front_right", "rear_left", "rear_right")

_STEERED = CORNERS[:2]
_HIDDEN = 3  # the geom group of collision shapes
_SINK = 0.001  # m by which a new car stands in the road, so that its tyres carry load at once
_SERVO_LAG = 0.02  # s of the steering rack
_SERVO_STIFFNESS = 80  # N m/rad per kg of car and m of wheel radius

# Assumed proportions.
_ROLL_GYRATION = 0.33  # radius of gyration over body width
_PITCH_INERTIA = 0.95  # of the yaw inertia
_WHEEL_INERTIA = (0.6, 1.0, 0.6)  # of that about the axle
_GROUND_CLEARANCE = 0.6  # of the wheel radius
_WAIST_HEIGHT = 0.62  # of the body's height
_CABIN_LENGTH = 0.5  # of the body's length
_CABIN_WIDTH = 0.75  # of the body's width

# Measured limits of a step: in radians of the body's roll, and in time constants of a wheel on
# its damper.
_STEP_IN_ROLL = 0.3
_STEP_IN_DAMPING = 9
_STEP_IN_EXPLICIT_DAMPING = 2  # the limit of stability of Euler's method

# What a car must not inherit from the defaults of a user's model.
_JOINT_DEFAULTS = (
    "actfrclimited", "actfrcrange", "armature", "damping", "frictionloss", "limited", "margin",
    "pos", "range", "ref", "solimp_limit", "solref_limit", "springdamper", "springref",
    "springyield", "stiffness",
)  # fmt: skip
_GEOM_DEFAULTS = (
    "adhesion", "conaffinity", "condim", "contype", "friction", "fromto", "gap", "margin",
    "material", "pos", "priority", "quat", "rgba", "solimp", "solref", "surfacevel",
)  # fmt: skip


def ride_height(car: CarSpec) -> float:
    """m from the road to the chassis frame of a car that has just been set down."""
    return car.body.cg_height - _SINK


def steering_stiffness(car: CarSpec) -> float:
    """N m/rad: stiff enough that road forces turn a wheel by a few milliradians at most."""
    return _SERVO_STIFFNESS * car.mass * car.wheels.radius


def longest_step(car: CarSpec, explicit_damping: bool = False) -> float:
    """s, beyond which stiff springs or light wheels start to chatter.

    Args:
        car: the car.
        explicit_damping: whether the integrator steps joint damping explicitly, as RK4 does.
    """
    roll_frequency = _bounce_frequency(car) * math.sqrt(1 + car.suspension.anti_roll)
    heavier_share = max(car.body.front_share, 1 - car.body.front_share)
    damping = _damping(car, carried=car.mass * heavier_share / 2)
    time_constants = _STEP_IN_EXPLICIT_DAMPING if explicit_damping else _STEP_IN_DAMPING
    return min(_STEP_IN_ROLL / roll_frequency, time_constants * car.wheels.mass / damping)


def suspension_joints(model: mujoco.MjModel, name: str) -> list[int]:
    """The ids of the slides of the car with this name, in the order of `CORNERS`."""
    return [index(model, "joint", f"{name}/{corner}_suspension") for corner in CORNERS]


def steering_joints(model: mujoco.MjModel, name: str) -> list[int]:
    """The ids of its left and right steering pivots."""
    return [index(model, "joint", f"{name}/{corner}_steering") for corner in _STEERED]


def add_chassis(
    spec: mujoco.MjSpec, car: CarSpec, name: str, pos: tuple[float, float, float], yaw: float
) -> None:
    """Add a free body on four wheels, with the arguments of `Car`."""
    defaults = _plain_defaults(spec, name)
    hubs = _hubs(car)
    sprung_mass = car.mass - 4 * car.wheels.mass
    x, y, road = pos
    chassis = spec.worldbody.add_body(
        defaults,
        name=name,
        pos=(x, y, road + ride_height(car)),
        quat=(math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)),
        mass=sprung_mass,
        ipos=-car.wheels.mass * hubs.sum(axis=0) / sprung_mass,
        inertia=_sprung_inertia(car, sprung_mass),
        explicitinertial=True,
    )
    chassis.add_joint(defaults, name=name, type=mujoco.mjtJoint.mjJNT_FREE, align=False)
    _add_collision_boxes(chassis, defaults, car)
    bodywork.add_shell(spec, chassis, defaults, car, name)
    for corner, hub, drive_share in zip(CORNERS, hubs, car.torque_shares, strict=True):
        _add_wheel(chassis, defaults, car, corner, hub, drive_share)


def _plain_defaults(spec: mujoco.MjSpec, name: str) -> mujoco.MjsDefault:
    """A class with MuJoCo's own defaults. A user's are meant for other things than a car."""
    defaults = spec.add_default(name, None)
    blank = mujoco.MjSpec()
    for field in _JOINT_DEFAULTS:
        setattr(defaults.joint, field, getattr(blank.default.joint, field))
    for field in _GEOM_DEFAULTS:
        setattr(defaults.geom, field, getattr(blank.default.geom, field))
    return defaults


def _hubs(car: CarSpec) -> Floats:
    """(4, 3), m in the chassis frame."""
    front, rear = car.axles
    left = car.body.track / 2
    z = car.wheels.radius - car.body.cg_height
    return np.array([(front, left, z), (front, -left, z), (-rear, left, z), (-rear, -left, z)])


def _sprung_inertia(car: CarSpec, sprung_mass: float) -> tuple[float, float, float]:
    """kg m2 in roll, pitch and yaw."""
    yaw = car.yaw_inertia - car.unsprung_yaw_inertia
    roll = sprung_mass * (_ROLL_GYRATION * car.body.width) ** 2
    # These bounds keep each moment below the sum of the other two, as MuJoCo requires.
    roll = min(max(roll, 0.06 * yaw), yaw)
    return roll, _PITCH_INERTIA * yaw, yaw


def _add_collision_boxes(
    chassis: mujoco.MjsBody, defaults: mujoco.MjsDefault, car: CarSpec
) -> None:
    body = car.body

    def add_box(part: str, length: float, width: float, bottom: float, top: float) -> None:
        chassis.add_geom(
            defaults,
            name=f"{chassis.name}/{part}",
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=(length / 2, width / 2, (top - bottom) / 2),
            pos=(car.nose - body.length / 2, 0, (top + bottom) / 2 - body.cg_height),
            group=_HIDDEN,
        )

    floor = _GROUND_CLEARANCE * car.wheels.radius
    waist = _WAIST_HEIGHT * body.height
    add_box("hull", body.length, body.width, floor, waist)
    add_box("cabin", _CABIN_LENGTH * body.length, _CABIN_WIDTH * body.width, waist, body.height)


def _add_wheel(
    chassis: mujoco.MjsBody,
    defaults: mujoco.MjsDefault,
    car: CarSpec,
    corner: str,
    hub: Floats,
    drive_share: float,
) -> None:
    wheels = car.wheels
    wheel = chassis.add_body(
        defaults,
        name=f"{chassis.name}/{corner}",
        pos=hub,
        mass=wheels.mass,
        ipos=(0, 0, 0),
        inertia=np.multiply(wheels.inertia, _WHEEL_INERTIA),
        explicitinertial=True,
    )
    in_front = corner in _STEERED
    axle_share = car.body.front_share if in_front else 1 - car.body.front_share
    _add_suspension(wheel, defaults, car, carried=car.mass * axle_share / 2 - wheels.mass)
    if in_front:
        _add_steering(wheel, defaults, car)
    wheel.add_joint(
        defaults,
        name=f"{wheel.name}_spin",
        type=mujoco.mjtJoint.mjJNT_HINGE,
        axis=(0, 1, 0),
        armature=drive_share * car.motor.inertia * car.drivetrain.gear_ratio**2,
    )
    wheel.add_geom(
        defaults,
        name=wheel.name,
        type=mujoco.mjtGeom.mjGEOM_ELLIPSOID,
        size=(wheels.radius, wheels.width / 2, wheels.radius),
        group=_HIDDEN,
    )
    bodywork.add_wheel(wheel, defaults, car, side=1 if corner.endswith("left") else -1)


def _add_suspension(
    wheel: mujoco.MjsBody, defaults: mujoco.MjsDefault, car: CarSpec, carried: float
) -> None:
    frequency = _bounce_frequency(car)
    wheel.add_joint(
        defaults,
        name=f"{wheel.name}_suspension",
        type=mujoco.mjtJoint.mjJNT_SLIDE,
        axis=(0, 0, 1),
        stiffness=carried * frequency**2,
        damping=_damping(car, carried),
        springref=-GRAVITY / frequency**2,  # preloaded, so that the car stands as it is built
        range=(-car.suspension.travel, car.suspension.travel),
        limited=True,
    )


def _add_steering(wheel: mujoco.MjsBody, defaults: mujoco.MjsDefault, car: CarSpec) -> None:
    damping = steering_stiffness(car) * _SERVO_LAG
    wheel.add_joint(
        defaults,
        name=f"{wheel.name}_steering",
        type=mujoco.mjtJoint.mjJNT_HINGE,
        axis=(0, 0, 1),
        damping=damping,
        armature=damping * _SERVO_LAG / 3,
    )


def _bounce_frequency(car: CarSpec) -> float:
    """rad/s of the body on its springs."""
    return 2 * math.pi * car.suspension.frequency


def _damping(car: CarSpec, carried: float) -> float:
    """N s/m of a damper that carries so many kg."""
    return 2 * car.suspension.damping_ratio * carried * _bounce_frequency(car)
