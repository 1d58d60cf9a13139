"""The iCub's arms and hands, their skin, and the table that the robot stands at."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from fieldgym.io.errors import unknown
from fieldgym.physics.skin import FINGERTIP, PALM, Link, Patch, Skin, Spread
from fieldgym.physics.skin.icub_layouts import ICUB_FINGERS, icub_fingertip, icub_palm
from fieldgym.sim.arrays import Floats
from fieldgym.sim.specs import SCENERY_GROUP, load_mjcf

__all__ = ["ARM_JOINTS", "FINGER_JOINTS", "MOTORS", "arm_spec", "hand_skin", "table_scene"]

#: The prefix of every name in an arm.
PREFIXES = {"right": "r_", "left": "l_"}
#: The names of an arm's joints, from the shoulder to the wrist, without their prefix.
ARM_JOINTS = (
    "shoulder_pitch",
    "shoulder_roll",
    "shoulder_yaw",
    "elbow",
    "wrist_prosup",
    "wrist_pitch",
    "wrist_yaw",
)
#: The names of a hand's motors, without their prefix.
MOTORS = (
    "hand_finger",
    "thumb_oppose",
    "thumb_proximal",
    "thumb_distal",
    "index_proximal",
    "index_distal",
    "middle_proximal",
    "middle_distal",
    "pinky",
)
#: The hand's 19 moving joints. The middle finger does not spread.
FINGER_JOINTS = (
    *("thumb0", "thumb1", "thumb2", "thumb3"),
    *("index0", "index1", "index2", "index3"),
    *("middle1", "middle2", "middle3"),
    *("ring0", "ring1", "ring2", "ring3"),
    *("little0", "little1", "little2", "little3"),
)
#: The patches of `hand_skin`, in order.
PADS = (*ICUB_FINGERS, "palm")

_LINKS = {
    "right": Link("r_hand", body_part=4, number=6, skin_part=4),
    "left": Link("l_hand", body_part=3, number=6, skin_part=1),
}
_FINGERTIP_CONTACTS = 4
_FINGERS_TOGETHER = np.pi / 3  # rad of the motor "hand_finger"
_RESTING_ARM = np.radians([8, 18, 0, 24, 0, 0, 0])
_RESTING_MOTORS = np.radians([30, 30, 10, 30, 15, 40, 15, 40, 60])

# What a reflection in the plane z = 0 multiplies each kind of quantity by.
_MIRRORED_POINT = np.array([1, 1, -1])
_MIRRORED_AXIS = np.array([-1, -1, 1])
_MIRRORED_QUAT = np.array([1, -1, -1, 1])


def arm_spec(side: str = "right") -> mujoco.MjSpec:
    """One arm with its hand, to attach to a model of your own.

    Args:
        side: "right" or "left".
    """
    _check_side(side)
    spec = load_mjcf("tactile/icub_arm.xml")
    if side == "left":
        _mirror(spec)
    return spec


def table_scene(sides: Sequence[str] = ("left", "right")) -> mujoco.MjSpec:
    """The robot at a table whose top is z = 0.

    Args:
        sides: the arms that move. Any other is only drawn, at rest.
    """
    spec = load_mjcf("tactile/table.xml")
    for side in sides:
        arm = arm_spec(side)
        arm.option.tolerance = spec.option.tolerance
        spec.attach(arm, prefix=PREFIXES[side], frame=spec.frame("robot"))
    for side in PREFIXES:
        if side not in sides:
            _draw_resting_arm(spec, side)
    return spec


def hand_skin(
    side: str = "right", fingertip: Spread = FINGERTIP, palm: Spread = PALM, **options: Any
) -> Skin:
    """The 104 taxels of a hand whose names carry the prefix "r_" or "l_".

    Args:
        side: "right" or "left".
        fingertip: how a contact spreads on a fingertip.
        palm: how it spreads on the palm.
        **options: further arguments of `Skin`. Its name and link default to the robot's.
    """
    _check_side(side)
    prefix = PREFIXES[side]
    patches = [
        Patch(f"{prefix}{finger}3", icub_fingertip(finger, side), fingertip, _FINGERTIP_CONTACTS)
        for finger in ICUB_FINGERS
    ]
    patches.append(Patch(f"{prefix}hand", icub_palm(side), palm))
    options.setdefault("name", f"{side}_hand")
    options.setdefault("link", _LINKS[side])
    skin = Skin(patches, **options)
    # A fingertip on a compound shape, such as the mug's rim, fills its slots in ordinary use.
    skin.warn_when_full = False
    return skin


def finger_angles(motors: Floats) -> Floats:
    """The angles (..., 19) of `FINGER_JOINTS` in free motion, rad.

    Args:
        motors: (..., 9) the angles of `MOTORS`, rad.
    """
    motor = dict(zip(MOTORS, np.moveaxis(motors, -1, 0), strict=True))
    spread = (_FINGERS_TOGETHER - motor["hand_finger"]) / 3
    angles = {
        "thumb0": motor["thumb_oppose"],
        "index0": -spread,
        "ring0": spread,
        "little0": spread,
    }
    # A tendon's travel is shared evenly among the joints that it closes.
    for finger in ("thumb", "index", "middle"):
        angles[f"{finger}1"] = motor[f"{finger}_proximal"]
        for joint in (2, 3):
            angles[f"{finger}{joint}"] = motor[f"{finger}_distal"] / 2
    for finger in ("ring", "little"):
        for joint in (1, 2, 3):
            angles[f"{finger}{joint}"] = motor["pinky"] / 3
    return np.stack([angles[name] for name in FINGER_JOINTS], axis=-1)


def _check_side(side: str) -> None:
    if side not in PREFIXES:
        raise unknown("side", side, PREFIXES)


def _mirror(spec: mujoco.MjSpec) -> None:
    """Reflect the arm in the robot's plane y = 0, and each body's contents in its own z = 0."""
    # Compiling turns every way of giving a pose or a size into `pos`, `quat` and `size`.
    model = spec.compile()
    _world, *bodies = spec.bodies
    for body in bodies:
        body.pos = model.body_pos[body.id] * _MIRRORED_POINT
        body.quat = model.body_quat[body.id] * _MIRRORED_QUAT
        body.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    for geom in spec.geoms:
        geom.fromto[0] = np.nan  # MuJoCo's mark of an attribute that is not given
        geom.size = model.geom_size[geom.id]
        geom.pos = model.geom_pos[geom.id] * _MIRRORED_POINT
        geom.quat = model.geom_quat[geom.id] * _MIRRORED_QUAT
    for joint in spec.joints:
        joint.pos = joint.pos * _MIRRORED_POINT
        joint.axis = joint.axis * _MIRRORED_AXIS

    # Reflecting in z = 0 and then turning half round about x is reflecting in y = 0.
    shoulder = bodies[0]
    half_turn = np.array([0.0, 1.0, 0.0, 0.0])
    shoulder.pos = shoulder.pos * (1, -1, -1)
    mujoco.mju_mulQuat(shoulder.quat, half_turn, shoulder.quat.copy())


def _draw_resting_arm(spec: mujoco.MjSpec, side: str) -> None:
    """Add an arm's visible geoms to the scene as scenery, with no bodies or joints."""
    model = arm_spec(side).compile()
    data = mujoco.MjData(model)
    data.qpos = np.concatenate([_RESTING_ARM, finger_angles(_RESTING_MOTORS)])
    mujoco.mj_kinematics(model, data)
    for visible in np.flatnonzero(model.geom_group <= SCENERY_GROUP):
        geom = spec.worldbody.add_geom(
            type=mujoco.mjtGeom(model.geom_type[visible]),
            size=model.geom_size[visible],
            pos=data.geom_xpos[visible],
            rgba=model.mat_rgba[model.geom_matid[visible]],
            group=SCENERY_GROUP,
            contype=0,
            conaffinity=0,
        )
        geom.set_frame(spec.frame("robot"))
        mujoco.mju_mat2Quat(geom.quat, data.geom_xmat[visible])
