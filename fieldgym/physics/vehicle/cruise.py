"""Cruise control for one car, forwards and backwards."""

import math

from fieldgym.physics.vehicle.pedals import pedal_for
from fieldgym.physics.vehicle.spec import KMH_PER_MPS, CarSpec

_GAIN = 2.0  # 1/s
_INTEGRAL_GAIN = 0.8  # 1/s2
_LIMIT = 100 / KMH_PER_MPS / 10  # m/s2: Webots' default of 10 s to 100 km/h
_AT_REST = 0.2  # m/s, below which the gear may change
_PARKING_PEDAL = -0.5


class CruiseControl:
    """A PI controller of speed that asks for a limited acceleration.

    Args:
        car: the car whose longitudinal model turns that acceleration into a pedal.
        dt: s between updates.
    """

    def __init__(self, car: CarSpec, dt: float) -> None:
        self._car = car
        self._dt = dt
        self._integral = 0.0

    def update(self, speed: float, target: float) -> tuple[float, int]:
        """The pedal, negative to brake, and the gear. Speeds are in m/s, negative backwards."""
        keeps_direction = abs(speed) > _AT_REST or not target
        gear = int(math.copysign(1, speed if keeps_direction else target))
        if not target and abs(speed) < _AT_REST:
            self._integral = 0.0
            return _PARKING_PEDAL, gear

        error = gear * (target - speed)
        if abs(_GAIN * error) < _LIMIT:
            self._integral = _limited(self._integral + _INTEGRAL_GAIN * error * self._dt)
        acceleration = _limited(_GAIN * error) + self._integral
        return float(pedal_for(self._car, abs(speed), acceleration)), gear


def _limited(acceleration: float) -> float:
    return min(max(acceleration, -_LIMIT), _LIMIT)
