"""The first robot of a tunnel team. The scripted policy drives the others."""

from collections.abc import Mapping

import numpy as np

from fieldgym.agents.teleop.pilot import SLOW, Pilot, keyed
from fieldgym.viewing.inputs import Control, Hint, Inputs

_DRIVE = (
    Control("ahead, back", ("w", "s"), "left stick ↕"),
    Control("turn left, right", ("a", "d"), "left stick ↔"),
)
_REPORT = Control("report finds", ("space",), "A")
_CHOICES = (
    Control("radio silence, while held", ("m",), "X"),
    _REPORT,
    Control("drop a breadcrumb", ("b",), "B"),
)


class TunnelPilot(Pilot):
    controls = (*_DRIVE, *_CHOICES, SLOW)

    def command(self, inputs: Inputs, seen: Mapping[str, np.ndarray]) -> np.ndarray:
        drive = keyed(inputs, _DRIVE) + np.array([inputs.axis("left_y"), inputs.axis("left_x")])
        silent, report, drop = (
            inputs.key(*each.keys) + inputs.button(each.gamepad.lower()) > 0 for each in _CHOICES
        )
        return np.concatenate([drive, np.where([not silent, report, drop], 1.0, -1.0)])

    def readings(self, seen: Mapping[str, np.ndarray]) -> dict[str, Hint]:
        return {_REPORT.label: Hint("has a find", "space")} if seen["finds"][0] > 0 else {}
