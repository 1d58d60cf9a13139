"""The iCub's hand: its pose, a grip of thumb and two fingers, each finger, and an answer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fieldgym.agents.teleop.pilot import SLOW, Pilot, keyed
from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.tactile.explore import HapticExploreConfig
from fieldgym.robots.icub import MOTORS, PADS
from fieldgym.sim.arrays import Floats
from fieldgym.viewing.inputs import Control, Hint, Inputs

_SPEED = 0.3  # of the task's top speeds, which are too quick for a person
_TIME_LIMIT = 180.0  # s
_TRIGGER_DEAD_ZONE = 0.02

_POSE = (
    Control("hand ahead, back", ("w", "s"), "right stick ↕"),
    Control("hand left, right", ("a", "d"), "right stick ↔"),
    Control("hand up, down", ("r", "f"), "left stick ↕"),
    Control("roll right, left", ("o", "u"), "D-pad ↔"),
    Control("tilt down, up", ("k", "i"), "D-pad ↕"),
    Control("turn left, right", ("j", "l"), "left stick ↔"),
)
#: The gamepad's axis for each of those, with its sign.
_POSE_AXES = {"right_y": 1, "right_x": 1, "left_y": 1, "dpad_x": -1, "dpad_y": -1, "left_x": 1}


class _Drive(NamedTuple):
    """A control, its share of some motors, and the pads whose force is shown beside it."""

    control: Control
    shares: Mapping[str, float]
    pads: Sequence[str] = ()

    def motor_shares(self) -> list[float]:
        return [self.shares.get(motor, 0.0) for motor in MOTORS]


_THUMB = {"thumb_proximal": 0.6, "thumb_distal": 1.0}
_INDEX = {"index_proximal": 1.0, "index_distal": 0.5}
_MIDDLE = {"middle_proximal": 1.0, "middle_distal": 0.5}
_GRIP = _Drive(
    Control("grip close, open", ("x", "z"), "RT, LT"), {**_THUMB, **_INDEX, **_MIDDLE}, PADS
)
_OPPOSE = _Drive(Control("thumb across, back", ("c", "v"), "RB, LB"), {"thumb_oppose": 1.0})
_DRIVES = (
    _GRIP,
    _OPPOSE,
    _Drive(Control("fingers together, apart", ("t", "g")), {"hand_finger": 1.0}),
    _Drive(Control("thumb", ("1", "2")), _THUMB, ["thumb"]),
    _Drive(Control("index finger", ("3", "4")), _INDEX, ["index"]),
    _Drive(Control("middle finger", ("5", "6")), _MIDDLE, ["middle"]),
    _Drive(Control("ring and little finger", ("7", "8")), {"pinky": 1.0}, ["ring", "little"]),
)
_FINGERS = [drive.control for drive in _DRIVES]
_MOTOR_SHARES = np.array([drive.motor_shares() for drive in _DRIVES])

_CHOOSE = Control("choose", ("n", "b"), "Y, X")
_ANSWER = Control("give that answer", ("space",), "A")


class HandPilot(Pilot):
    """Moves the hand and its fingers, and in HapticExplore picks and gives the answer."""

    @staticmethod
    def patience(config: TaskConfig) -> dict[str, Any]:
        if isinstance(config, HapticExploreConfig):
            return {"time_limit": _TIME_LIMIT, "last_answer": _TIME_LIMIT - 1}
        return {"time_limit": _TIME_LIMIT}

    def setup(self) -> None:
        config = self.task.config
        self._answers = config.objects if isinstance(config, HapticExploreConfig) else ()
        answering = [_CHOOSE, _ANSWER] if self._answers else []
        self.controls = [*_POSE, *_FINGERS, *answering, SLOW]
        self.reset()

    def reset(self) -> None:
        self._choice = 0
        self._last_press = 0

    def command(self, inputs: Inputs, seen: Mapping[str, Floats]) -> Floats:
        sticks = [sign * inputs.axis(name) for name, sign in _POSE_AXES.items()]
        pose = keyed(inputs, _POSE) + sticks

        drives = keyed(inputs, _FINGERS)
        triggers = inputs.axis("rt", _TRIGGER_DEAD_ZONE) - inputs.axis("lt", _TRIGGER_DEAD_ZONE)
        drives[_DRIVES.index(_GRIP)] += triggers
        drives[_DRIVES.index(_OPPOSE)] += inputs.button("rb", "lb")

        motion = _SPEED * np.concatenate([pose, drives @ _MOTOR_SHARES])
        if not self._answers:
            return motion
        return np.concatenate([motion, self._answer(inputs)])

    def readings(self, seen: Mapping[str, Floats]) -> dict[str, Hint]:
        forces = dict(zip(PADS, seen["pads"], strict=True))
        hints = {}
        for drive in _DRIVES:
            if drive.pads:
                force = sum(forces[pad] for pad in drive.pads)
                hints[drive.control.label] = Hint(f"{force:.1f} N")
        if self._answers:
            hints[_CHOOSE.label] = Hint(self._answers[self._choice])
        return hints

    def _answer(self, inputs: Inputs) -> Floats:
        """The `answer` and `commit` actions. The choice moves once for each press."""
        press = int(np.sign(inputs.key("n", "b") + inputs.button("y", "x")))
        if press != self._last_press:
            self._choice = (self._choice + press) % len(self._answers)
            self._last_press = press
        scores = np.full(len(self._answers), -1.0)
        scores[self._choice] = 1.0
        committing = inputs.key("space") + inputs.button("a") > 0
        return np.append(scores, 1.0 if committing else -1.0)
