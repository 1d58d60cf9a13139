"""From the keys that are held down to a car's command."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.vehicle.car_state import COMMAND_SIZE, GEAR
from fieldgym.sim.arrays import Floats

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

    The gear stays until a key selects another.

    Args:
        table: each key's [throttle, steering, gear, brake], by the key's name.
        steering_rate: rad/s at which steering builds up. With `math.inf` it jumps.
        centring_rate: rad/s at which it returns to the centre.
    """

    def __init__(
        self,
        table: Mapping[str, Sequence[float]] = KEY_COMMANDS,
        steering_rate: float = 0.6,
        centring_rate: float = 0.9,
    ) -> None:
        for key, command in table.items():
            if np.shape(command) != (COMMAND_SIZE,) or not np.isfinite(command).all():
                raise InputError(
                    f"key {key!r} needs [throttle, steering, gear, brake], got {command!r}"
                )
        if not (steering_rate > 0 and centring_rate > 0):
            raise InputError(
                f"steering rates must be above 0, got {steering_rate} and {centring_rate}"
            )
        self.table = {_name(key): command for key, command in table.items()}
        self.steering_rate = steering_rate
        self.centring_rate = centring_rate
        self.reset()

    def reset(self) -> None:
        """Centre the steering and select neutral."""
        self._steering = 0.0
        self._gear = 0.0

    def command(self, held: Iterable[str], dt: float) -> Floats:
        """The car's [throttle, steering, gear, brake].

        Args:
            held: the names of the keys that are down. Those not in the table are ignored.
            dt: s for which they were held since the last call.
        """
        if not 0 < dt < math.inf:
            raise InputError(f"dt must be above 0 s, got {dt}")
        keys = [held] if isinstance(held, str) else held
        names = {_name(key) for key in keys}
        pressed = [command for key, command in self.table.items() if key in names]
        commands = np.array([np.zeros(COMMAND_SIZE), *pressed])

        throttle, _, _, brake = commands.max(axis=0)
        _, steering, gear, _ = commands.sum(axis=0)
        if gear:
            self._gear = math.copysign(1.0, gear)
        opposed_gears = not gear and commands[:, GEAR].any()
        if brake or opposed_gears:
            throttle = 0.0
        self._steer_towards(steering, dt)
        return np.array([throttle, self._steering, self._gear, brake])

    def _steer_towards(self, target: float, dt: float) -> None:
        change = target - self._steering
        centring = change * self._steering < 0
        most = dt * (self.centring_rate if centring else self.steering_rate)
        self._steering += min(max(change, -most), most)


def _name(key: str) -> str:
    return "space" if key == " " else key.lower()
