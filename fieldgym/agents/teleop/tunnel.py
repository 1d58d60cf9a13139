"""The first robot of a tunnel team. The scripted policy drives the others."""

from collections.abc import Mapping

import numpy as np

from fieldgym.agents.teleop.pilot import SLOW, Pilot, keyed
from fieldgym.sim.arrays import Floats
from fieldgym.viewing.inputs import Control, Hint, Inputs

_DRIVE = (
    Control("ahead, back", ("w", "s"), "left stick ↕"),
    Control("turn left, right", ("a", "d"), "left stick ↔"),
)
_SILENCE = Control("radio silence, while held", ("m",), "X")
_REPORT = Control("report finds", ("space",), "A")
_DROP = Control("drop a breadcrumb", ("b",), "B")


class TunnelPilot(Pilot):
    """Drives, and makes the robot's three choices: to share, to report and to drop."""

    controls = (*_DRIVE, _SILENCE, _REPORT, _DROP, SLOW)

    def command(self, inputs: Inputs, seen: Mapping[str, Floats]) -> Floats:
        stick = np.array([inputs.axis("left_y"), inputs.axis("left_x")])
        drive = keyed(inputs, _DRIVE) + stick
        share = not _is_held(inputs, _SILENCE)
        report = _is_held(inputs, _REPORT)
        drop = _is_held(inputs, _DROP)
        return np.concatenate([drive, np.where([share, report, drop], 1.0, -1.0)])

    def readings(self, seen: Mapping[str, Floats]) -> dict[str, Hint]:
        if seen["finds"][0] > 0:
            return {_REPORT.label: Hint("has a find", "space")}
        return {}


def _is_held(inputs: Inputs, control: Control) -> bool:
    return inputs.key(*control.keys) > 0 or inputs.button(control.gamepad.lower()) > 0
