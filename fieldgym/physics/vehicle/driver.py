"""The calls of Webots' `Driver` and `Car`, with their names, units and signs."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike
from fieldgym.physics.vehicle.car import Car
from fieldgym.physics.vehicle.ground import on_open_road
from fieldgym.physics.vehicle.pedals import pedal_for
from fieldgym.physics.vehicle.spec import RPM, CarSpec
from fieldgym.sim.worlds import Worlds

_WEBOTS_WHEELS = ("front_right", "front_left", "rear_right", "rear_left")
_CRUISE_GAIN, _CRUISE_INTEGRAL = 2.0, 0.8  # 1/s and 1/s2
_CRUISE_LIMIT = 100 / 3.6 / 10  # m/s2: Webots' default of 10 s to 100 km/h


class Driver:
    """Drives one car as a Webots controller would.

    `Driver("model3")` makes a world with that car on an open road. `Driver(car, worlds)` drives a `Car` that
    is bound to a world of your own. `step` returns -1 once `duration` seconds have passed.
    """

    UNDEFINED_CONTROL_MODE, SPEED, TORQUE = -1, 0, 1
    TRACTION, PROPULSION, FOUR_BY_FOUR = range(3)
    ELECTRIC_ENGINE = 1

    def __init__(
        self,
        car: Car | CarSpec | Mapping[str, Any] | PathLike = "model3",
        worlds: Worlds | None = None,
        duration: float = math.inf,
    ) -> None:
        self.car = car if isinstance(car, Car) else Car(car)
        self.worlds = on_open_road(self.car) if worlds is None else worlds
        if self.car not in self.worlds.parts or self.worlds.count != 1:
            raise InputError("a Driver needs a single world, to which its car is bound")
        self._duration, self._steps = duration, 0
        self._mode, self._gear = self.UNDEFINED_CONTROL_MODE, 0
        self._throttle = self._brake = self._steering = self._cruise = self._trim = 0.0

    def step(self) -> int:
        if self.getTime() >= self._duration - 1e-9:
            return -1
        self.send()
        self.worlds.step()
        self._steps += 1
        return 0

    def send(self) -> None:
        """Pass the controls to the car. Of several drivers in one world, one calls `step` and the rest this."""
        throttle, gear, brake = self._throttle, self._gear, self._brake
        if self._mode == self.SPEED:
            throttle, gear, slowing = self._cruise_control()
            throttle, brake = throttle * (1 - brake), max(brake, slowing)
        self.car.command[0] = (throttle, self._steering, gear, brake)

    def getTime(self) -> float:
        return self._steps * self.worlds.timestep

    def getBasicTimeStep(self) -> float:
        """Milliseconds."""
        return 1000 * self.worlds.timestep

    def setSteeringAngle(self, angle: float) -> None:
        """Radians, positive to the right."""
        self._steering = _finite("the steering angle", angle)

    def getSteeringAngle(self) -> float:
        """The mean of the two front wheels' measured angles."""
        return -sum(self._joint("qpos", wheel, "steering") for wheel in range(2)) / 2

    def setThrottle(self, throttle: float) -> None:
        self._throttle, self._mode = _unit("throttle", throttle), self.TORQUE

    def getThrottle(self) -> float:
        return self._throttle

    def setBrakeIntensity(self, intensity: float) -> None:
        self._brake = _unit("brake intensity", intensity)

    def getBrakeIntensity(self) -> float:
        return self._brake

    def setGear(self, gear: int) -> None:
        if gear not in (-1, 0, 1):
            raise InputError(
                f"this car has the gears -1 (reverse), 0 (neutral) and 1, got {gear!r}"
            )
        self._gear = int(gear)

    def getGear(self) -> int:
        return self._gear

    def getGearNumber(self) -> int:
        """Reverse and one forward gear."""
        return 2

    def setCruisingSpeed(self, speed: float) -> None:
        """km/h, negative to reverse. It works in any gear, until the next `setThrottle`."""
        self._cruise, self._mode = _finite("the cruising speed", speed), self.SPEED

    def getTargetCruisingSpeed(self) -> float:
        return self._cruise

    def getCurrentSpeed(self) -> float:
        """km/h, from the spin of the driven wheels as a speedometer has it."""
        shares = np.take(self.car.spec.torque_shares, (1, 0, 3, 2))
        spin = sum(share * self.getWheelSpeed(wheel) for wheel, share in enumerate(shares.tolist()))
        return 3.6 * spin * self.car.spec.wheels.radius

    def getRpm(self) -> float:
        """Of the motor; 0 in neutral."""
        return abs(float(self.car.motor_speed[0])) / RPM if self.car.command[0, 2] else 0.0

    def getControlMode(self) -> int:
        return self._mode

    def getWheelSpeed(self, wheel: int) -> float:
        """rad/s of wheel 0 (front right), 1 (front left), 2 (rear right) or 3 (rear left)."""
        return self._joint("qvel", wheel, "spin")

    def getWheelEncoder(self, wheel: int) -> float:
        return self._joint("qpos", wheel, "spin")

    def getWheelbase(self) -> float:
        return self.car.spec.body.wheelbase

    def getTrackFront(self) -> float:
        return self.car.spec.body.track

    def getFrontWheelRadius(self) -> float:
        return self.car.spec.wheels.radius

    getTrackRear, getRearWheelRadius = getTrackFront, getFrontWheelRadius

    def getType(self) -> int:
        return ("front", "rear", "all").index(self.car.spec.drivetrain.driven)

    def getEngineType(self) -> int:
        return self.ELECTRIC_ENGINE

    def _joint(self, field: str, wheel: int, kind: str) -> float:
        if wheel not in range(4):
            raise InputError(f"wheels are numbered 0 to 3, got {wheel!r}")
        joint = self.worlds.model.joint(f"{self.car.name}/{_WEBOTS_WHEELS[wheel]}_{kind}")
        return float(
            self.worlds.field(field)[0, (joint.qposadr if field == "qpos" else joint.dofadr)[0]]
        )

    def _cruise_control(self) -> tuple[float, int, float]:
        speed, target = float(self.car.motion()[0, 3]), self._cruise / 3.6
        gear = int(math.copysign(1, speed if abs(speed) > 0.2 or not target else target))
        error = gear * (target - speed)
        if not target and abs(speed) < 0.2:
            self._trim = 0.0
            return 0.0, gear, 0.5
        if abs(_CRUISE_GAIN * error) < _CRUISE_LIMIT:
            self._trim += _CRUISE_INTEGRAL * error * self.worlds.timestep
            self._trim = min(max(self._trim, -_CRUISE_LIMIT), _CRUISE_LIMIT)
        wanted = min(max(_CRUISE_GAIN * error, -_CRUISE_LIMIT), _CRUISE_LIMIT) + self._trim
        pedal = float(pedal_for(self.car.spec, abs(speed), wanted))
        return max(pedal, 0.0), gear, max(-pedal, 0.0)


def _finite(name: str, value: float) -> float:
    if not math.isfinite(value):
        raise InputError(f"{name} must be finite, got {value}")
    return float(value)


def _unit(name: str, value: float) -> float:
    if not 0 <= _finite(name, value) <= 1:
        warnings.warn(f"{name} {value:g} is clamped to between 0 and 1", stacklevel=3)
    return min(max(float(value), 0.0), 1.0)
