"""The iCub's hand: its pose, a grip of thumb and two fingers, each finger alone, and the answer of HapticExplore."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldgym.agents.teleop.pilot import SLOW, Pilot, keyed
from fieldgym.envs.core.task import TaskConfig
from fieldgym.robots.icub import MOTORS
from fieldgym.viewing.inputs import Control, Hint, Inputs

_SPEED = 0.3  # of the task's top speeds, which are too quick for a person
_SECONDS = 180.0

_POSE = (
    Control("hand ahead, back", ("w", "s"), "right stick ↕"),
    Control("hand left, right", ("a", "d"), "right stick ↔"),
    Control("hand up, down", ("r", "f"), "left stick ↕"),
    Control("roll right, left", ("o", "u"), "D-pad ↔"),
    Control("tilt down, up", ("k", "i"), "D-pad ↕"),
    Control("turn left, right", ("j", "l"), "left stick ↔"),
)
_AXES = {"right_y": 1, "right_x": 1, "left_y": 1, "dpad_x": -1, "dpad_y": -1, "left_x": 1}

_THUMB = {"thumb_proximal": 0.6, "thumb_distal": 1.0}
_INDEX = {"index_proximal": 1.0, "index_distal": 0.5}
_MIDDLE = {"middle_proximal": 1.0, "middle_distal": 0.5}
#: Each control with its share of some motors, and the pads whose force stands beside it.
_FINGERS: tuple[tuple[Control, dict[str, float], list[int]], ...] = (
    (
        Control("grip close, open", ("x", "z"), "RT, LT"),
        _THUMB | _INDEX | _MIDDLE,
        [0, 1, 2, 3, 4, 5],
    ),
    (Control("thumb across, back", ("c", "v"), "RB, LB"), {"thumb_oppose": 1.0}, []),
    (Control("fingers together, apart", ("t", "g")), {"hand_finger": 1.0}, []),
    (Control("thumb", ("1", "2")), _THUMB, [4]),
    (Control("index finger", ("3", "4")), _INDEX, [0]),
    (Control("middle finger", ("5", "6")), _MIDDLE, [1]),
    (Control("ring and little finger", ("7", "8")), {"pinky": 1.0}, [2, 3]),
)
_CHOOSE, _ANSWER = (
    Control("choose", ("n", "b"), "Y, X"),
    Control("give that answer", ("space",), "A"),
)


class HandPilot(Pilot):
    @staticmethod
    def patience(config: TaskConfig) -> dict[str, Any]:
        return {"time_limit": _SECONDS} | (
            {"last_answer": _SECONDS - 1} if hasattr(config, "last_answer") else {}
        )

    def setup(self) -> None:
        self._answers = self.task.config.objects if "answer" in self._engine.actions.slices else ()
        self._fingers = [control for control, _, _ in _FINGERS]
        self._shares = np.array(
            [[shares.get(motor, 0.0) for motor in MOTORS] for _, shares, _ in _FINGERS]
        )
        self.controls = [*_POSE, *self._fingers, *[_CHOOSE, _ANSWER] * bool(self._answers), SLOW]
        self.reset()

    def reset(self) -> None:
        self._choice = self._turning = 0

    def command(self, inputs: Inputs, seen: Mapping[str, np.ndarray]) -> np.ndarray:
        pose = keyed(inputs, _POSE) + np.array(
            [sign * inputs.axis(name) for name, sign in _AXES.items()]
        )
        fingers = keyed(inputs, self._fingers)
        fingers[:2] += inputs.axis("rt", 0.02) - inputs.axis("lt", 0.02), inputs.button("rb", "lb")
        motion = _SPEED * np.concatenate([pose, fingers @ self._shares])
        if not self._answers:
            return motion
        turning = int(np.sign(inputs.key("n", "b") + inputs.button("y", "x")))
        if turning != self._turning:  # once for each press
            self._choice, self._turning = (self._choice + turning) % len(self._answers), turning
        choices = [
            *(np.arange(len(self._answers)) == self._choice),
            inputs.key("space") + inputs.button("a") > 0,
        ]
        return np.concatenate([motion, np.where(choices, 1.0, -1.0)])

    def readings(self, seen: Mapping[str, np.ndarray]) -> dict[str, Hint]:
        hints = {
            control.label: Hint(f"{seen['pads'][pads].sum():.1f} N")
            for control, _, pads in _FINGERS
            if pads
        }
        return hints | ({_CHOOSE.label: Hint(self._answers[self._choice])} if self._answers else {})
