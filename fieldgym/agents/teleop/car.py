"""The car, by its table of keys, with steering that returns to the centre."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldgym.agents.teleop.pilot import Pilot
from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.vehicle.driving import steering_range
from fieldgym.physics.vehicle.keys import Keyboard
from fieldgym.viewing.inputs import Control, Hint, Inputs

_STEER = Control("steer left, right", ("a", "d"), "left stick ↔")


class CarPilot(Pilot):
    """The tasks have no reverse gear, so the table's reverse throttle brakes."""

    @staticmethod
    def patience(config: TaskConfig) -> dict[str, Any]:
        return {"stall_time": 60.0} if hasattr(config, "stall_time") else {}

    def setup(self) -> None:
        self._keyboard, self._steers = Keyboard(), self._engine.actions.size > 1
        self.controls = [
            Control("half throttle", ("w",), "RT"),
            Control("half brake", ("s",), "LT"),
            *[_STEER] * self._steers,
            Control("full brake", ("space",), "A"),
            Control("with W: full throttle", ("shift",)),
        ]

    def reset(self) -> None:
        self._keyboard.reset()

    def command(self, inputs: Inputs, seen: Mapping[str, np.ndarray]) -> np.ndarray:
        throttle, angle, gear, brake = self._keyboard.command(inputs.keys, self.task.dt)
        pedal = gear * throttle * (2 if gear > 0 and inputs.key("shift") else 1)
        pedal = (
            -1.0
            if brake or inputs.button("a")
            else pedal + inputs.axis("rt", 0.02) - inputs.axis("lt", 0.02)
        )
        steering = angle / steering_range(self.task.car.spec, self.task.motion[0, 3]) - inputs.axis(
            "left_x"
        )
        return np.array([pedal, steering][: 1 + self._steers])

    def readings(self, seen: Mapping[str, np.ndarray]) -> dict[str, Hint]:
        angle = round(np.degrees(self.task.car.command[0, 1]))
        return {_STEER.label: Hint(f"{angle:+d}°")} if self._steers else {}
