"""The ROV and its arm. The gamepad follows the joystick map of DAVE's RexROV and Oberon7."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldgym.agents.teleop.pilot import SLOW, Pilot, keyed
from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.subsea import site
from fieldgym.sim import rotations
from fieldgym.viewing.inputs import Control, Hint, Inputs

_VEHICLE_DEAD_ZONE, _ARM_DEAD_ZONE = 0.5, 0.8  # DAVE's
_AXIS_NAMES = {
    "left_x": "left stick ↔",
    "left_y": "left stick ↕",
    "right_x": "right stick ↔",
    "right_y": "right stick ↕",
    "dpad_x": "D-pad ↔",
    "dpad_y": "D-pad ↕",
}

# In the order of the actions: the label, the positive and the negative key, the gamepad's axis and its sign.
_VEHICLE = (
    ("ROV ahead, astern", "up", "down", "right_y", 1),
    ("ROV left, right", "left", "right", "right_x", 1),
    ("ROV up, down", "page up", "page down", "left_y", 1),
    ("ROV turn left, right", "q", "e", "left_x", 1),
)
_JOINTS = (
    ("azimuth", "a", "d", "right_x", 1),
    ("shoulder", "w", "s", "right_y", 1),
    ("elbow", "r", "f", "left_y", 1),
    ("roll", "u", "o", "dpad_x", 1),
    ("pitch", "i", "k", "dpad_y", 1),
    ("wrist", "j", "l", "left_x", 1),
)
# DAVE has no tool control. Here the sticks move the tool as they move the vehicle.
_TOOL = (
    ("tool in, out", "w", "s", "right_y", 1),
    ("tool left, right", "a", "d", "right_x", 1),
    ("tool up, down", "r", "f", "left_y", 1),
    ("tool roll right, left", "o", "u", "dpad_x", -1),
    ("tool tilt down, up", "k", "i", "dpad_y", -1),
    ("tool turn left, right", "j", "l", "left_x", 1),
)
_JAWS = Control("jaws open, close", ("z", "x"), "RB + B, X")
_HOME = Control("arm home", ("h",), "RB + Start")

_HOMING_GAIN = 10.0  # action for each m or rad from the home pose
_CLOSE = (
    0.004,
    math.radians(1.5),
    0.1,
)  # m and rad of the tool, and m of the vehicle, that need no mending
_NEAR_LIMIT = 0.1  # rad from the end of a joint's travel, where the tool stops obeying
_SMOOTHING = 1.5  # s over which the readings average the noise of the target's estimate
_JUMP = 0.15  # m by which the estimate moves when there is a new target


class SubseaPilot(Pilot):
    """Beside each control stands how far it has to go, by the same estimates that a policy observes."""

    @staticmethod
    def patience(config: TaskConfig) -> dict[str, Any]:
        return {"time_limit": 900.0}

    def setup(self) -> None:
        self._flies = "vehicle_velocity" in self._engine.actions.slices
        self._by_joint = self.task.config.control == "joint"
        self._arm_table, bumper = _JOINTS if self._by_joint else _TOOL, "RB + " * self._flies
        self._arm = [
            Control(label, (a, b), bumper + _AXIS_NAMES[axis])
            for label, a, b, axis, _ in self._arm_table
        ]
        self._vehicle = [
            Control(label, (a, b), _AXIS_NAMES[axis]) for label, a, b, axis, _ in _VEHICLE
        ]
        self.controls = (
            [*self._vehicle, *self._arm, _JAWS, _HOME, SLOW] if self._flies else [*self._arm, SLOW]
        )
        self.reset()

    def reset(self) -> None:
        self._grip, self._target, self._averaged = False, np.zeros(7), 0

    def command(self, inputs: Inputs, seen: Mapping[str, np.ndarray]) -> np.ndarray:
        left, right = inputs.button("lb"), inputs.button("rb")
        arm, on_arm = keyed(inputs, self._arm), (right or not self._flies) and not left
        if on_arm:
            arm += [sign * inputs.axis(axis, _ARM_DEAD_ZONE) for *_, axis, sign in self._arm_table]
        if not self._flies:
            return arm
        vehicle = keyed(inputs, self._vehicle)
        if not (left or right):
            vehicle += [sign * inputs.axis(axis, _VEHICLE_DEAD_ZONE) for *_, axis, sign in _VEHICLE]
        if inputs.key("h") or (on_arm and inputs.button("start")):
            arm = self._homeward(seen["joint_position"])
        jaws = inputs.key("z", "x") + on_arm * inputs.button("b", "x")
        # Jaws that closed on a plug keep squeezing until they are told to open.
        self._grip = jaws <= 0 and (self._grip or (jaws < 0 and bool(seen["held"].any())))
        return np.concatenate([arm, vehicle, [-1.0 if self._grip else jaws]])

    def readings(self, seen: Mapping[str, np.ndarray]) -> dict[str, Hint]:
        thing = "target" if self._flies else "socket"
        error = self._steadied(seen[f"{thing}_position"], seen[f"{thing}_rotation"])
        hints = {SLOW.label: Hint(f"push {round(-seen['force'][0])} N")}
        if self._by_joint:
            angles = np.degrees(seen["joint_position"])
            hints |= {
                control.label: Hint(f"{angle:.0f}°")
                for control, angle in zip(self._arm, angles, strict=True)
            }
        else:
            for number, (control, value) in enumerate(zip(self._arm, error, strict=True)):
                text = (
                    f"{100 * abs(value):.1f} cm"
                    if number < 3
                    else f"{math.degrees(abs(value)):.0f}°"
                )
                hints[control.label] = _hint(control, value, _CLOSE[number // 3], text)
        if self._flies:
            for control, value in zip(
                self._vehicle, seen["target_level"] - seen["tool_level"], strict=False
            ):
                hints[control.label] = _hint(control, value, _CLOSE[2], f"{abs(value):.2f} m")
            turn, heading = self._vehicle[3], -seen["vehicle_pose"][3]
            hints[turn.label] = _hint(
                turn, heading, 2 * _CLOSE[1], f"{math.degrees(abs(heading)):.0f}°"
            )
            hints[_JAWS.label] = Hint(
                "holding" if seen["held"].any() else f"{math.degrees(seen['jaws'][0]):.0f}°"
            )
            room = np.abs(self.task.rov.arm.range - seen["joint_position"][:, None]).min(axis=1)
            if room.min() < _NEAR_LIMIT:
                hints[_HOME.label] = Hint(f"{_JOINTS[int(room.argmin())][0]} limit", "h")
        return hints

    def _steadied(self, position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """The way to the target, which is averaged at the site, so that the tool's own motion shows without lag."""
        rov, target = self.task.rov, self._target
        place = rov.tool_position[0] + rotations.rotate(rov.tool_attitude[0], position)
        attitude = rotations.multiply(rov.tool_attitude[0], rotations.from_rotvec(rotation))
        self._averaged = 1 + self._averaged * (math.dist(place, target[:3]) < _JUMP)
        weight = max(1 / self._averaged, min(self.task.dt / _SMOOTHING, 1))
        target += weight * (
            np.concatenate([place, attitude * math.copysign(1, attitude @ target[3:])]) - target
        )
        target[3:] /= np.linalg.norm(target[3:])
        return np.hstack(rov.relative_to_tool(target[None]))[0]

    def _homeward(self, joints: np.ndarray) -> np.ndarray:
        error = site.CRUISE_POSTURE - joints
        if not self._by_joint:  # the tool's motion under a small move of the joints towards home
            now, then = self.task.rov.arm.tool_pose(np.stack([joints, joints + 0.01 * error]))
            turn = rotations.to_rotvec(rotations.multiply(rotations.conjugate(now[3:]), then[3:]))
            error = np.concatenate([rotations.unrotate(now[3:], then[:3] - now[:3]), turn]) / 0.01
            error *= site.TOOL_SPEED[0] / site.TOOL_SPEED
        return error * _HOMING_GAIN / max(_HOMING_GAIN * np.abs(error).max(), 1.0)


def _hint(control: Control, value: float, close: float, text: str) -> Hint:
    return Hint(text, control.keys[int(value < 0)] if abs(value) > close else "")
