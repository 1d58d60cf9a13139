"""From the keys that are held down to a car's command."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from fieldgym.io.errors import InputError

#: Each key's [throttle, steering, gear, brake]: half of the maximum torque, and 0.3 rad.
KEY_COMMANDS: Mapping[str, Sequence[float]] = {
    "w": (0.5, 0.0, 1, 0.0),
    "s": (0.5, 0.0, -1, 0.0),
    "a": (0.0, -0.3, 0, 0.0),
    "d": (0.0, 0.3, 0, 0.0),
    "space": (0.0, 0.0, 0, 1.0),
}


class Keyboard:
    """Combines held keys, so that the car steers under power and nothing sticks after a release.

    Steering builds up at `steering_rate` and returns to the centre at `centring_rate`, both in rad/s; with
    `math.inf` it jumps. The gear stays until a key selects another.
    """

    def __init__(
        self,
        table: Mapping[str, Sequence[float]] = KEY_COMMANDS,
        steering_rate: float = 0.6,
        centring_rate: float = 0.9,
    ) -> None:
        for key, command in table.items():
            if np.shape(command) != (4,) or not np.isfinite(command).all():
                raise InputError(
                    f"key {key!r} needs [throttle, steering, gear, brake], got {command!r}"
                )
        if not (steering_rate > 0 and centring_rate > 0):
            raise InputError(
                f"steering rates must be above 0, got {steering_rate} and {centring_rate}"
            )
        self.table = {_name(key): command for key, command in table.items()}
        self.steering_rate, self.centring_rate = steering_rate, centring_rate
        self.reset()

    def reset(self) -> None:
        self._steering = self._gear = 0.0

    def command(self, held: Iterable[str], dt: float) -> np.ndarray:
        """[throttle, steering, gear, brake] after these keys were held for `dt` more seconds."""
        if not 0 < dt < math.inf:
            raise InputError(f"dt must be above 0 s, got {dt}")
        names = {_name(key) for key in ([held] if isinstance(held, str) else held)}
        rows = np.array(
            [(0.0, 0.0, 0.0, 0.0), *(row for key, row in self.table.items() if key in names)]
        )
        throttle, _, _, brake = rows.max(axis=0)
        _, target, gears, _ = rows.sum(axis=0)
        if gears:
            self._gear = math.copysign(1.0, gears)
        elif rows[:, 2].any():  # forward and reverse at once
            throttle = 0.0
        change = target - self._steering
        step = dt * (self.centring_rate if change * self._steering < 0 else self.steering_rate)
        self._steering += min(max(change, -step), step)
        return np.array([0.0 if brake else throttle, self._steering, self._gear, brake])


def _name(key: str) -> str:
    return "space" if key == " " else key.lower()
