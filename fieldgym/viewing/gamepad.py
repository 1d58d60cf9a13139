"""Reading a gamepad through SDL, whose numbers are alike for every make."""

from fieldgym.viewing.sdl import controller

_FULL_SCALE = 32767
# SDL's sticks are positive to the right and down, and ours to the left and up.
_STICKS = {"left_x": 0, "left_y": 1, "right_x": 2, "right_y": 3}
_TRIGGERS = {"lt": 4, "rt": 5}
_DPAD = {"dpad_y": (11, 12), "dpad_x": (13, 14)}  # the positive and the negative button
BUTTONS = {"a": 0, "b": 1, "x": 2, "y": 3, "back": 4, "start": 6, "lb": 9, "rb": 10}


class Gamepad:
    """The first gamepad that SDL knows. It may be plugged in or pulled out at any time."""

    def __init__(self) -> None:
        controller.init()
        self._device: controller.Controller | None = None

    @property
    def connected(self) -> bool:
        return self._device is not None

    def read(self) -> dict[str, float]:
        """The state as of the last poll of the window's events, named as in `Inputs`."""
        if self._device is None or not self._device.attached():
            self._device = _first_device()
        device = self._device
        if device is None:
            return {}

        state = {}
        for name, number in _STICKS.items():
            state[name] = -_deflection(device, number)
        for name, number in _TRIGGERS.items():
            state[name] = _deflection(device, number)
        for name, number in BUTTONS.items():
            state[name] = float(device.get_button(number))
        for name, (positive, negative) in _DPAD.items():
            state[name] = float(device.get_button(positive) - device.get_button(negative))
        return state

    def close(self) -> None:
        controller.quit()


def _first_device() -> controller.Controller | None:
    for number in range(controller.get_count()):
        if controller.is_controller(number):
            return controller.Controller(number)
    return None


def _deflection(device: controller.Controller, axis: int) -> float:
    """From -1 to 1."""
    return max(device.get_axis(axis) / _FULL_SCALE, -1.0)
