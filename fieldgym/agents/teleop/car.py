"""The car, by its table of keys, with steering that returns to the centre."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldgym.agents.teleop.pilot import Pilot
from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.vehicle.driving import steering_range
from fieldgym.envs.vehicle.track import TrackConfig
from fieldgym.physics.vehicle.keys import Keyboard
from fieldgym.sim.arrays import Floats
from fieldgym.viewing.inputs import Control, Hint, Inputs

_STEER = Control("steer left, right", ("a", "d"), "left stick ↔")
_TRIGGER_DEAD_ZONE = 0.02
_STALL_TIME = 60.0  # s that a person may stand still


class CarPilot(Pilot):
    """The tasks have no reverse gear, so the table's reverse throttle brakes."""

    @staticmethod
    def patience(config: TaskConfig) -> dict[str, Any]:
        return {"stall_time": _STALL_TIME} if isinstance(config, TrackConfig) else {}

    def setup(self) -> None:
        self._keyboard = Keyboard()
        self._steers = self._engine.actions.size > 1
        self.controls = [
            Control("half throttle", ("w",), "RT"),
            Control("half brake", ("s",), "LT"),
            *([_STEER] if self._steers else []),
            Control("full brake", ("space",), "A"),
            Control("with W: full throttle", ("shift",)),
        ]

    def reset(self) -> None:
        self._keyboard.reset()

    def command(self, inputs: Inputs, seen: Mapping[str, Floats]) -> Floats:
        throttle, angle, gear, brake = self._keyboard.command(inputs.keys, self.task.dt)
        pedal = gear * throttle
        if gear > 0 and inputs.key("shift"):
            pedal *= 2
        pedal += inputs.axis("rt", _TRIGGER_DEAD_ZONE) - inputs.axis("lt", _TRIGGER_DEAD_ZONE)
        if brake or inputs.button("a"):
            pedal = -1.0
        if not self._steers:
            return np.array([pedal])
        by_keys = angle / steering_range(self.task.car.spec, self.task.speed[0])
        return np.array([pedal, by_keys - inputs.axis("left_x")])

    def readings(self, seen: Mapping[str, Floats]) -> dict[str, Hint]:
        if not self._steers:
            return {}
        degrees = round(np.degrees(self.task.steering_command[0]))
        return {_STEER.label: Hint(f"{degrees:+d}°")}
