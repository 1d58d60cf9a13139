"""The iCub's arms and hands, their skin, and the table that the robot stands at."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from fieldgym.io.errors import unknown
from fieldgym.physics.skin import (
    FINGERTIP,
    PALM,
    Link,
    Patch,
    Skin,
    Spread,
    icub_fingertip,
    icub_palm,
)
from fieldgym.physics.skin.layouts import ICUB_FINGERS
from fieldgym.sim.specs import SCENERY_GROUP, load_mjcf

__all__ = ["ARM_JOINTS", "FINGER_JOINTS", "MOTORS", "arm_spec", "hand_skin", "table_scene"]

#: The prefix of every name in an arm.
PREFIXES = {"right": "r_", "left": "l_"}
ARM_JOINTS = (
    "shoulder_pitch",
    "shoulder_roll",
    "shoulder_yaw",
    "elbow",
    "wrist_prosup",
    "wrist_pitch",
    "wrist_yaw",
)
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
#: The hand's 19 moving joints.
FINGER_JOINTS = tuple(
    f"{finger}{number}"
    for finger in ("thumb", "index", "middle", "ring", "little")
    for number in range(finger == "middle", 4)
)

_LINKS = {"right": Link("r_hand", 4, 6, 4), "left": Link("l_hand", 3, 6, 1)}
_RESTING = np.radians([8, 18, 0, 24, 0, 0, 0, 30, 30, 10, 30, 15, 40, 15, 40, 60])  # the 16 axes


def arm_spec(side: str = "right") -> mujoco.MjSpec:
    """One arm with its hand, to attach to a model of your own."""
    _prefix(side)
    spec = load_mjcf("tactile/icub_arm.xml")
    if side == "left":
        _mirror(spec)
    return spec


def table_scene(sides: Sequence[str] = ("left", "right")) -> mujoco.MjSpec:
    """The robot at a table whose top is z = 0. An arm that is not in `sides` is only drawn, at rest."""
    spec = load_mjcf("tactile/table.xml")
    for side in sides:
        arm = arm_spec(side)
        arm.option.tolerance = spec.option.tolerance
        spec.attach(arm, prefix=_prefix(side), frame=spec.frame("robot"))
    for side in PREFIXES:
        if side not in sides:
            _draw_resting_arm(spec, side)
    return spec


def hand_skin(
    side: str = "right", fingertip: Spread = FINGERTIP, palm: Spread = PALM, **options: Any
) -> Skin:
    """The 104 taxels of a hand whose names carry its prefix. `options` go to `Skin`."""
    prefix = _prefix(side)
    patches = [
        Patch(f"{prefix}{name}3", icub_fingertip(name, side), fingertip, 4) for name in ICUB_FINGERS
    ]
    patches.append(Patch(f"{prefix}hand", icub_palm(side), palm))
    return Skin(patches, **{"name": f"{side}_hand", "link": _LINKS[side], **options})


def finger_angles(motors: np.ndarray) -> np.ndarray:
    """The angles of `FINGER_JOINTS` in free motion, from those of `MOTORS`, over the last axis."""
    together, oppose, thumb, thumb_tip, index, index_tip, middle, middle_tip, pinky = np.moveaxis(
        motors, -1, 0
    )
    spread = (np.pi / 3 - together) / 3
    joints = [
        *(oppose, thumb, thumb_tip / 2, thumb_tip / 2),
        *(-spread, index, index_tip / 2, index_tip / 2),
        *(middle, middle_tip / 2, middle_tip / 2),
        *(spread, pinky / 3, pinky / 3, pinky / 3) * 2,
    ]
    return np.stack(joints, axis=-1)


def _prefix(side: str) -> str:
    if side not in PREFIXES:
        raise unknown("side", side, PREFIXES)
    return PREFIXES[side]


def _mirror(spec: mujoco.MjSpec) -> None:
    """Reflect the arm in the robot's plane y = 0, and each body's contents in its own plane z = 0."""
    model = spec.compile()
    point, axis, turn = np.array([1, 1, -1]), np.array([-1, -1, 1]), np.array([1, -1, -1, 1])
    for body in spec.bodies[1:]:
        body.pos, body.quat = model.body_pos[body.id] * point, model.body_quat[body.id] * turn
        body.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    for geom in spec.geoms:
        geom.fromto[0], geom.size = np.nan, model.geom_size[geom.id]
        geom.pos, geom.quat = model.geom_pos[geom.id] * point, model.geom_quat[geom.id] * turn
    for joint in spec.joints:
        joint.pos, joint.axis = joint.pos * point, joint.axis * axis
    # Reflecting in z = 0 and then turning half round about x is reflecting in y = 0.
    root = spec.bodies[1]
    root.pos = root.pos * (1, -1, -1)
    mujoco.mju_mulQuat(root.quat, np.array([0.0, 1.0, 0.0, 0.0]), root.quat.copy())


def _draw_resting_arm(spec: mujoco.MjSpec, side: str) -> None:
    model = arm_spec(side).compile()
    data = mujoco.MjData(model)
    data.qpos = np.concatenate([_RESTING[:7], finger_angles(_RESTING[7:])])
    mujoco.mj_kinematics(model, data)
    for number in np.flatnonzero(model.geom_group <= SCENERY_GROUP):
        geom = spec.worldbody.add_geom(
            type=mujoco.mjtGeom(model.geom_type[number]),
            size=model.geom_size[number],
            pos=data.geom_xpos[number],
            rgba=model.mat_rgba[model.geom_matid[number]],
            group=SCENERY_GROUP,
            contype=0,
            conaffinity=0,
        )
        geom.set_frame(spec.frame("robot"))
        mujoco.mju_mat2Quat(geom.quat, data.geom_xmat[number])
