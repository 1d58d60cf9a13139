"""A car's bodies and joints. The chassis frame is at the centre of gravity: x forward, y left, z up."""

import math
from typing import Any

import mujoco
import numpy as np

from fieldgym.physics.vehicle import bodywork
from fieldgym.physics.vehicle.spec import GRAVITY, CarSpec

CORNERS = ("front_left", "front_right", "rear_left", "rear_right")

_HIDDEN = 3  # the geom group of collision shapes
_SINK = (
    0.001  # m by which a new car stands in the road, so that its tyres carry load at the first step
)
_SERVO_LAG = 0.02  # s of the steering rack
_ROLL_GYRATION = 0.33  # radius of gyration over body width, assumed


def ride_height(car: CarSpec) -> float:
    return car.body.cg_height - _SINK


def steering_stiffness(car: CarSpec) -> float:
    """N m/rad: stiff enough that road forces turn a wheel by a few milliradians at most."""
    return 80 * car.mass * car.wheels.radius


def longest_step(car: CarSpec) -> float:
    """s, beyond which stiff springs or light wheels start to chatter. Both factors are measured."""
    suspension, omega = car.suspension, 2 * math.pi * car.suspension.frequency
    carried = car.mass * max(car.body.front_share, 1 - car.body.front_share) / 2
    damping = 2 * suspension.damping_ratio * carried * omega
    return min(0.3 / (omega * math.sqrt(1 + suspension.anti_roll)), 9 * car.wheels.mass / damping)


def add_chassis(
    spec: mujoco.MjSpec, car: CarSpec, name: str, pos: tuple[float, ...], yaw: float
) -> None:
    body, wheels = car.body, car.wheels
    front, rear = car.axles
    hubs = np.array(
        [
            (x, side * body.track / 2, wheels.radius - body.cg_height)
            for x in (front, -rear)
            for side in (1, -1)
        ]
    )
    sprung = car.mass - 4 * wheels.mass
    yaw_inertia = car.yaw_inertia - car.unsprung_yaw_inertia
    # The bounds keep each moment below the sum of the other two, as MuJoCo requires.
    roll_inertia = min(
        max(sprung * (_ROLL_GYRATION * body.width) ** 2, 0.06 * yaw_inertia), yaw_inertia
    )
    # A user's defaults are meant for other things than a car.
    plain = spec.add_default(name, None)
    blank = mujoco.MjSpec().default
    for kind, fields in _RESET.items():
        for field in fields:
            setattr(getattr(plain, kind), field, getattr(getattr(blank, kind), field))
    chassis = spec.worldbody.add_body(
        plain,
        name=name,
        pos=(pos[0], pos[1], pos[2] + ride_height(car)),
        quat=(math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)),
        **_inertial(
            sprung,
            -wheels.mass * hubs.sum(axis=0) / sprung,
            (roll_inertia, 0.95 * yaw_inertia, yaw_inertia),
        ),
    )
    chassis.add_joint(plain, name=name, type=mujoco.mjtJoint.mjJNT_FREE)
    middle = car.nose - body.length / 2
    for part, bottom, top, length, width in (
        ("hull", 0.6 * wheels.radius, 0.62 * body.height, body.length, body.width),
        ("cabin", 0.62 * body.height, body.height, 0.5 * body.length, 0.75 * body.width),
    ):
        chassis.add_geom(
            plain,
            name=f"{name}/{part}",
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=(length / 2, width / 2, (top - bottom) / 2),
            pos=(middle, 0, (top + bottom) / 2 - body.cg_height),
            group=_HIDDEN,
        )
    bodywork.add_shell(spec, chassis, plain, car, name)
    for corner, hub, drive_share in zip(CORNERS, hubs, car.torque_shares, strict=True):
        weight_share = body.front_share if hub[0] > 0 else 1 - body.front_share
        wheel = chassis.add_body(
            plain,
            name=f"{name}/{corner}",
            pos=hub,
            **_inertial(wheels.mass, np.zeros(3), np.multiply(wheels.inertia, (0.6, 1.0, 0.6))),
        )
        _add_joints(wheel, plain, car, car.mass * weight_share / 2 - wheels.mass, drive_share)
        wheel.add_geom(
            plain,
            name=wheel.name,
            type=mujoco.mjtGeom.mjGEOM_ELLIPSOID,
            size=(wheels.radius, wheels.width / 2, wheels.radius),
            group=_HIDDEN,
        )
        bodywork.add_wheel(wheel, plain, car, math.copysign(1, hub[1]))


_RESET = {
    "joint": (
        "armature",
        "damping",
        "frictionloss",
        "stiffness",
        "springref",
        "ref",
        "range",
        "limited",
        "pos",
    ),
    "geom": (
        "contype",
        "conaffinity",
        "condim",
        "friction",
        "margin",
        "gap",
        "solref",
        "solimp",
        "material",
        "pos",
        "quat",
    ),
}


def _inertial(mass: float, centre: Any, inertia: Any) -> dict[str, Any]:
    return {"mass": mass, "ipos": centre, "inertia": inertia, "explicitinertial": True}


def _add_joints(wheel: Any, plain: Any, car: CarSpec, carried: float, drive_share: float) -> None:
    suspension, omega = car.suspension, 2 * math.pi * car.suspension.frequency
    wheel.add_joint(
        plain,
        name=f"{wheel.name}_suspension",
        type=mujoco.mjtJoint.mjJNT_SLIDE,
        axis=(0, 0, 1),
        stiffness=carried * omega**2,
        damping=2 * suspension.damping_ratio * carried * omega,
        springref=-GRAVITY / omega**2,  # preloaded, so that the car stands as it is built
        range=(-suspension.travel, suspension.travel),
        limited=True,
    )
    hinge = mujoco.mjtJoint.mjJNT_HINGE
    if wheel.pos[0] > 0:
        damping = steering_stiffness(car) * _SERVO_LAG
        wheel.add_joint(
            plain,
            name=f"{wheel.name}_steering",
            type=hinge,
            axis=(0, 0, 1),
            damping=damping,
            armature=damping * _SERVO_LAG / 3,
        )
    rotor = drive_share * car.motor.inertia * car.drivetrain.gear_ratio**2
    wheel.add_joint(plain, name=f"{wheel.name}_spin", type=hinge, axis=(0, 1, 0), armature=rotor)
