"""A two-finger gripper: what follows from its model, fixing it shut, and driving it."""

from typing import Any

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.marine.arm import is_speed_servo
from fieldgym.robots.subsea.assembly import JAWS, PALM, TOOL
from fieldgym.robots.subsea.description import GripperTable
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.specs import subtree_ids
from fieldgym.sim.worlds import Part, Worlds

_SAMPLES = 41  # of the gap, over the jaws' range
_SAME_BAR = 1e-5  # m
_DECIMALS = 14  # of a joint's axis, so that a half turn of its body leaves no residue in it


class Gripper:
    """Two fingers that one actuator, "jaws", drives. They close along the tool's z axis.

    A position of the jaws is that of the driven joint, in rad or m. It rises as they open.

    Attributes:
        fingers: The names of the two fingers' bodies.
        pads: The names of their box geoms, which grip with their -y faces.
        bodies: The names of the palm and all that it carries, which are beyond the wrist's sensor.
        joints: The names of its joints.
        drive: The name of the driven one.
        range: The jaws' positions when shut and when widest.
        open: Their position when ready to grasp.
        speed: Their top speed.
        effort: The most N m or N of the driven joint.
        opening: m between the pads at the tool point, when widest.
        force: N with which each pad presses there, half open.
        tool: The tool's frame in the palm's.
    """

    def __init__(self, model: mujoco.MjModel, table: GripperTable) -> None:
        self._model = model
        self._grips = table.grips
        palm = model.body(PALM).id
        carried = subtree_ids(model, palm)
        moved = np.flatnonzero(np.isin(model.jnt_bodyid, carried[1:]))
        servo = model.actuator(JAWS)
        drive = int(servo.trnid[0])
        if drive not in moved or not is_speed_servo(model, servo.id, drive):
            raise InputError(
                f"in [gripper]: actuator {JAWS!r} must be an intvelocity on a finger's joint, with "
                "a ctrlrange and a forcerange"
            )

        self.pads = table.pads
        self.fingers = tuple(model.body(model.geom(pad).bodyid[0]).name for pad in self.pads)
        self.bodies = tuple(model.body(body).name for body in carried)
        self.joints = tuple(model.joint(joint).name for joint in moved)
        self.drive: str = model.joint(drive).name
        self.range = (float(model.jnt_range[drive, 0]), float(model.jnt_range[drive, 1]))
        self.open = self.range[1] if table.open is None else table.open
        if not self.range[0] <= self.open <= self.range[1]:
            raise InputError(f"in [gripper]: open must be within {self.range}, got {self.open:g}")
        self.speed = float(model.actuator_ctrlrange[model.actuator_ctrladr[servo.id], 1])
        self.effort = float(servo.forcerange[1])
        self.tool = Pose(model.site(TOOL).pos, model.site(TOOL).quat)
        self._ratios = np.array([_ratio(model, int(joint), drive) for joint in moved])

        self._positions = np.linspace(*self.range, _SAMPLES)
        self._gaps = self._measure_gaps(model.jnt_qposadr[moved])
        if not (np.diff(self._gaps) > 0).all():
            raise InputError(
                f"in [gripper]: the pads must part along the tool's z axis as {self.drive!r} rises "
                "through its range"
            )
        self.opening = float(self._gaps[-1])
        # By virtual work: the effort times the joint's travel is the force times the gap's.
        self.force = float(self.effort / np.gradient(self._gaps, self._positions)[_SAMPLES // 2])

    def joint_positions(self, position: float | Floats) -> Floats:
        """(..., joints), for positions of the jaws."""
        return np.multiply.outer(position, self._ratios)

    def position_on(self, thickness: float) -> float:
        """The jaws' position on a bar of this many m at the tool point."""
        for known, position in self._grips:
            if abs(known - thickness) < _SAME_BAR:
                return position
        if not self._gaps[0] <= thickness <= self.opening:
            raise InputError(
                f"the gripper opens {1000 * self.opening:.0f} mm, and cannot hold a bar of "
                f"{1000 * thickness:.0f} mm"
            )
        return float(np.interp(thickness, self._gaps, self._positions))

    def fix_shut(self, spec: mujoco.MjSpec, thickness: float) -> None:
        """Make the fingers rigid with the palm, where they lie on a bar of this many m."""
        positions = self.joint_positions(self.position_on(thickness))
        spec.delete(spec.actuator(JAWS))
        for equality in spec.equalities:
            if equality.name1 in self.joints:
                spec.delete(equality)
        for name, position in zip(self.joints, positions, strict=True):
            joint = self._model.joint(name)
            at_rest = self._model.body(joint.bodyid[0])
            pose = _moved(Pose(at_rest.pos, at_rest.quat), joint, position)
            finger = spec.joint(name).parent
            spec.delete(spec.joint(name))
            finger.set_frame(finger.parent.add_frame())  # the compiled pose includes any frame's
            finger.pos = pose.position
            finger.quat = pose.attitude
            finger.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT

    def _measure_gaps(self, addresses: Ints) -> Floats:
        """m between the pads' faces, along the line through the tool point."""
        model = self._model
        data = mujoco.MjData(model)
        tool = data.site(TOOL)
        gaps = np.zeros(_SAMPLES)
        for sample, position in enumerate(self._positions):
            data.qpos[addresses] = self.joint_positions(position)
            mujoco.mj_kinematics(model, data)
            closing = tool.xmat.reshape(3, 3)[:, 2]
            for name in self.pads:
                pad = data.geom(name)
                outward = pad.xmat.reshape(3, 3)[:, 1]
                face = pad.xpos - outward * model.geom(name).size[1]
                gaps[sample] += (face - tool.xpos) @ outward / max(abs(closing @ outward), 1e-9)
        return gaps


class Jaws(Part):
    """The drive of a gripper whose fingers move.

    Attributes:
        position: (worlds,), of the driven joint, rad or m.
        effort: (worlds,), its N m or N; positive opens.
    """

    def __init__(self, gripper: Gripper) -> None:
        self._gripper = gripper

    def bind(self, worlds: Worlds) -> None:
        model = worlds.model
        servo = model.actuator(JAWS).id
        self._qpos = worlds.field("qpos")
        self._addresses = [model.joint(name).qposadr[0] for name in self._gripper.joints]
        self.position = self._qpos[:, model.joint(self._gripper.drive).qposadr[0]]
        self.effort = worlds.field("actuator_force")[:, model.actuator_outadr[servo]]
        self._speed = worlds.field("ctrl")[:, model.actuator_ctrladr[servo]]
        self._target = worlds.field("act")[:, model.actuator_actadr[servo]]
        self._max_lead = self._gripper.effort / model.actuator_gainprm[servo, 0]

    def place(self, ids: Ints, position: float | Floats) -> None:
        """Put the jaws at one position, or at one for each of these worlds."""
        self._qpos[np.ix_(ids, self._addresses)] = self._gripper.joint_positions(position)
        self._target[ids] = position

    def drive(self, share: Floats) -> None:
        """Command shares (worlds,) of the top speed. Positive opens."""
        self._speed[...] = share * self._gripper.speed
        # Jaws that stall on a bar keep their target near, so that they let go at once.
        lowest = self.position - self._max_lead
        self._target[...] = np.clip(self._target, lowest, self.position + self._max_lead)

    def follow(self, position: float | Floats) -> None:
        """Make the servo track readings (worlds,), as those of a log."""
        self._speed[...] = 0
        self._target[...] = position


def _moved(body: Pose, joint: Any, position: float) -> Pose:
    """A body in its parent's frame, once its joint has moved from zero to `position`."""
    travel = rotations.rotate(body.attitude, joint.axis).round(_DECIMALS) * position
    if joint.type == mujoco.mjtJoint.mjJNT_SLIDE:
        return Pose(body.position + travel, body.attitude)
    anchor = body.apply(joint.pos)
    return Pose(anchor, rotations.from_rotvec(travel)) @ Pose(body.position - anchor, body.attitude)


def _ratio(model: mujoco.MjModel, joint: int, drive: int) -> float:
    """How far a joint moves for each unit of the driven one."""
    if joint == drive:
        return 1.0
    for equality in np.flatnonzero(model.eq_type == mujoco.mjtEq.mjEQ_JOINT):
        offset, slope, *curvature = model.eq_data[equality, :5]
        pair = (model.eq_obj1id[equality], model.eq_obj2id[equality])
        if offset == 0 and slope != 0 and not any(curvature) and set(pair) == {joint, drive}:
            return float(slope if pair[0] == joint else 1 / slope)
    raise InputError(
        f"in [gripper]: joint {model.joint(joint).name!r} must follow {model.joint(drive).name!r} "
        "in proportion, by a joint equality"
    )
