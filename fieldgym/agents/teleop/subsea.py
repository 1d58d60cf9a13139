"""The ROV and its arm. The gamepad follows the joystick map of DAVE's RexROV and Oberon7."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np

from fieldgym.agents.teleop.pilot import SLOW, Pilot, keyed
from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.subsea.equipment import TOOL_SPEED
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose
from fieldgym.viewing.inputs import Control, Hint, Inputs

# Both are DAVE's.
_VEHICLE_DEAD_ZONE = 0.5
_ARM_DEAD_ZONE = 0.8
_AXIS_NAMES = {
    "left_x": "left stick ↔",
    "left_y": "left stick ↕",
    "right_x": "right stick ↔",
    "right_y": "right stick ↕",
    "dpad_x": "D-pad ↔",
    "dpad_y": "D-pad ↕",
}


class _Binding(NamedTuple):
    """What drives one number of the action."""

    keys: tuple[str, str]  # the positive one, then the negative
    axis: str = ""  # of the gamepad, if it has one to spare
    sign: int = 1  # of that axis


# Each table is in the order of the actions.
_VEHICLE = {
    "ROV ahead, astern": _Binding(("up", "down"), "right_y"),
    "ROV left, right": _Binding(("left", "right"), "right_x"),
    "ROV up, down": _Binding(("page up", "page down"), "left_y"),
    "ROV turn left, right": _Binding(("q", "e"), "left_x"),
}
# From the arm's base outwards. The robot gives the labels.
_JOINTS = (
    _Binding(("a", "d"), "right_x"),
    _Binding(("w", "s"), "right_y"),
    _Binding(("r", "f"), "left_y"),
    _Binding(("u", "o"), "dpad_x"),
    _Binding(("i", "k"), "dpad_y"),
    _Binding(("j", "l"), "left_x"),
    _Binding(("t", "g")),
    _Binding(("c", "v")),
)
# DAVE has no tool control. Here the sticks move the tool as they move the vehicle.
_TOOL = {
    "tool in, out": _Binding(("w", "s"), "right_y"),
    "tool left, right": _Binding(("a", "d"), "right_x"),
    "tool up, down": _Binding(("r", "f"), "left_y"),
    "tool roll right, left": _Binding(("o", "u"), "dpad_x", sign=-1),
    "tool tilt down, up": _Binding(("k", "i"), "dpad_y", sign=-1),
    "tool turn left, right": _Binding(("j", "l"), "left_x"),
}
_JAWS = Control("jaws open, close", ("z", "x"), "RB + B, X")
_HOME = Control("arm home", ("h",), "RB + Start")

_HOMING_GAIN = 10.0  # action for each m or rad from the home pose
_HOMING_PROBE = 0.01  # share of the way home over which the tool's motion is found

# Errors that need no mending
_TOOL_CLOSE = 0.004  # m
_TOOL_ALIGNED = math.radians(1.5)
_VEHICLE_CLOSE = 0.1  # m
_VEHICLE_ALIGNED = math.radians(3)

_NEAR_LIMIT = 0.1  # rad from the end of a joint's travel, where the tool stops obeying
_SMOOTHING = 1.5  # s over which the readings average the noise of the target's estimate
_JUMP = 0.15  # m by which the estimate moves when there is a new target


class SubseaPilot(Pilot):
    """Beside each control stands how far it has to go, by the estimates that a policy observes."""

    @staticmethod
    def patience(config: TaskConfig) -> dict[str, Any]:
        return {"time_limit": 900.0}

    def setup(self) -> None:
        self._robot = self.task.robot
        self._flies = "vehicle_velocity" in self._engine.actions.slices
        self._grasps = "held" in self._engine.observations.slices
        self._by_joint = self.task.config.control == "joint"
        joints = dict(zip(self._robot.arm.joints, _JOINTS, strict=False))
        self._arm_bindings = joints if self._by_joint else _TOOL
        self._arm = _controls(self._arm_bindings, "RB + " if self._flies else "")
        self._vehicle = _controls(_VEHICLE)
        if self._grasps:
            self.controls = [*self._vehicle, *self._arm, _JAWS, _HOME, SLOW]
        elif self._flies:
            self.controls = [*self._vehicle, *self._arm, SLOW]
        else:
            self.controls = [*self._arm, SLOW]
        self.reset()

    def reset(self) -> None:
        self._squeezing = False
        self._target = Pose(np.zeros(3), np.zeros(4))  # the average of its estimates, at the site
        self._estimates_averaged = 0

    def command(self, inputs: Inputs, seen: Mapping[str, Floats]) -> Floats:
        left_bumper = inputs.button("lb")
        right_bumper = inputs.button("rb")
        sticks_on_arm = (right_bumper or not self._flies) and not left_bumper
        arm = keyed(inputs, self._arm)
        if sticks_on_arm:
            arm += _sticks(inputs, self._arm_bindings, _ARM_DEAD_ZONE)
        if not self._flies:
            return arm

        vehicle = keyed(inputs, self._vehicle)
        if not (left_bumper or right_bumper):
            vehicle += _sticks(inputs, _VEHICLE, _VEHICLE_DEAD_ZONE)
        if not self._grasps:
            return np.concatenate([arm, vehicle])
        if inputs.key("h") or (sticks_on_arm and inputs.button("start")):
            arm = self._homeward(seen["joint_position"])

        # Jaws that closed on a plug keep squeezing until they are told to open.
        jaws = inputs.key("z", "x") + sticks_on_arm * inputs.button("b", "x")
        if jaws > 0:
            self._squeezing = False
        elif jaws < 0 and seen["held"].any():
            self._squeezing = True
        return np.concatenate([arm, vehicle, [-1.0 if self._squeezing else jaws]])

    def readings(self, seen: Mapping[str, Floats]) -> dict[str, Hint]:
        push = -seen["force"][0]
        hints = {SLOW.label: Hint(f"push {round(push)} N")}
        hints.update(self._joint_hints(seen) if self._by_joint else self._tool_hints(seen))
        if self._grasps:
            hints.update(self._vehicle_hints(seen))
            hints.update(self._gripper_hints(seen))
        return hints

    def _joint_hints(self, seen: Mapping[str, Floats]) -> dict[str, Hint]:
        joints = zip(self._arm, self._robot.arm.joints, seen["joint_position"], strict=True)
        return {control.label: Hint(self._reading(joint, at)) for control, joint, at in joints}

    def _reading(self, joint: str, position: float) -> str:
        if self.task.worlds.model.joint(joint).type == mujoco.mjtJoint.mjJNT_SLIDE:
            return f"{1000 * position:.1f} mm"
        return f"{math.degrees(position):.0f}°"

    def _tool_hints(self, seen: Mapping[str, Floats]) -> dict[str, Hint]:
        goal = "target" if self._grasps else "socket"
        offsets, turns = self._steadied(seen[f"{goal}_position"], seen[f"{goal}_rotation"])
        hints = {}
        for control, offset in zip(self._arm[:3], offsets, strict=True):
            hints[control.label] = _hint(control, offset, _TOOL_CLOSE, _centimetres(offset))
        for control, turn in zip(self._arm[3:], turns, strict=True):
            hints[control.label] = _hint(control, turn, _TOOL_ALIGNED, _degrees(turn))
        return hints

    def _vehicle_hints(self, seen: Mapping[str, Floats]) -> dict[str, Hint]:
        *travel, turning = self._vehicle
        if "route" in seen:  # an executive gives the way
            *offsets, turn = seen["route"]
        else:
            offsets = list(seen["target_level"] - seen["tool_level"])
            turn = -seen["vehicle_pose"][-1]
        hints = {}
        for control, offset in zip(travel, offsets, strict=True):
            hints[control.label] = _hint(control, offset, _VEHICLE_CLOSE, f"{abs(offset):.2f} m")
        hints[turning.label] = _hint(turning, turn, _VEHICLE_ALIGNED, _degrees(turn))
        return hints

    def _gripper_hints(self, seen: Mapping[str, Floats]) -> dict[str, Hint]:
        opening, _ = seen["jaws"]
        jaws = (
            "holding" if seen["held"].any() else self._reading(self._robot.gripper.drive, opening)
        )
        hints = {_JAWS.label: Hint(jaws)}
        room = np.abs(self.task.rov.arm.range - seen["joint_position"][:, None]).min(axis=1)
        if room.min() < _NEAR_LIMIT:
            hints[_HOME.label] = Hint(f"{self._robot.arm.joints[room.argmin()]} limit", "h")
        return hints

    def _steadied(self, position: Floats, rotation: Floats) -> tuple[Floats, Floats]:
        """The target's position and rotation vector in the tool frame, with less noise.

        It is averaged at the site, so that the tool's own motion shows without lag.
        """
        tool = self.task.rov.tool[0]
        estimate = tool @ Pose(position, rotations.from_rotvec(rotation))
        average = self._target
        if math.dist(estimate.position, average.position) >= _JUMP:
            self._estimates_averaged = 0
        self._estimates_averaged += 1
        weight = max(1 / self._estimates_averaged, min(self.task.dt / _SMOOTHING, 1))

        # A quaternion and its negative are one attitude: take the one nearer to the average.
        nearer = estimate.attitude * math.copysign(1, estimate.attitude @ average.attitude)
        attitude = average.attitude + weight * (nearer - average.attitude)
        self._target = Pose(
            average.position + weight * (estimate.position - average.position),
            attitude / np.linalg.norm(attitude),
        )
        from_tool = self._target.relative_to(tool)
        return from_tool.position, rotations.to_rotvec(from_tool.attitude)

    def _homeward(self, joints: Floats) -> Floats:
        """The arm's action that takes it towards its cruising posture."""
        error = self.task.equipment.cruise_posture - joints
        if not self._by_joint:
            # Follow the tool's motion under a small move of the joints towards home.
            poses = self.task.rov.tool_on_arm(np.stack([joints, joints + _HOMING_PROBE * error]))
            move = poses[1].relative_to(poses[0])
            twist = np.concatenate([move.position, rotations.to_rotvec(move.attitude)])
            error = twist / _HOMING_PROBE * (TOOL_SPEED[0] / TOOL_SPEED)
        return error * _HOMING_GAIN / max(_HOMING_GAIN * np.abs(error).max(), 1.0)


def _controls(bindings: Mapping[str, _Binding], bumper: str = "") -> list[Control]:
    return [
        Control(label, binding.keys, bumper + _AXIS_NAMES[binding.axis] if binding.axis else "")
        for label, binding in bindings.items()
    ]


def _sticks(inputs: Inputs, bindings: Mapping[str, _Binding], dead_zone: float) -> Sequence[float]:
    return [each.sign * inputs.axis(each.axis, dead_zone) for each in bindings.values()]


def _hint(control: Control, error: float, close: float, text: str) -> Hint:
    """A reading, with the key that mends the error unless it is small."""
    if abs(error) <= close:
        return Hint(text, "")
    positive, negative = control.keys
    return Hint(text, negative if error < 0 else positive)


def _centimetres(metres: float) -> str:
    return f"{100 * abs(metres):.1f} cm"


def _degrees(radians: float) -> str:
    return f"{math.degrees(abs(radians)):.0f}°"
