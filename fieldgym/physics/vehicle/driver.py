"""The calls of Webots' `Driver` and `Car`, with their names, units and signs."""

import math
import warnings

from fieldgym.io.errors import InputError
from fieldgym.physics.vehicle.car import Car
from fieldgym.physics.vehicle.car_files import CarLike
from fieldgym.physics.vehicle.car_state import GEAR
from fieldgym.physics.vehicle.chassis import CORNERS
from fieldgym.physics.vehicle.cruise import CruiseControl
from fieldgym.physics.vehicle.ground import on_open_road
from fieldgym.physics.vehicle.motion import SPEED
from fieldgym.physics.vehicle.spec import KMH_PER_MPS, RPM
from fieldgym.sim.worlds import Worlds

_WEBOTS_WHEELS = ("front_right", "front_left", "rear_right", "rear_left")


class Driver:
    """Drives one car as a Webots controller would.

    Args:
        car: a `Car`, or anything that `load_car` takes.
        worlds: a world of your own, to which that `Car` is bound. By default, an open road.
        duration: s after which `step` returns -1.
    """

    #: The control mode before any throttle or cruising speed is set.
    UNDEFINED_CONTROL_MODE = -1
    #: The control mode after `setCruisingSpeed`.
    SPEED = 0
    #: The control mode after `setThrottle`.
    TORQUE = 1
    # Transmissions, and the engine.
    TRACTION = 0
    PROPULSION = 1
    FOUR_BY_FOUR = 2
    ELECTRIC_ENGINE = 1

    def __init__(
        self,
        car: Car | CarLike = "model3",
        worlds: Worlds | None = None,
        duration: float = math.inf,
    ) -> None:
        self.car = car if isinstance(car, Car) else Car(car)
        self.worlds = on_open_road(self.car) if worlds is None else worlds
        if self.car not in self.worlds.parts or self.worlds.count != 1:
            raise InputError("a Driver needs a single world, to which its car is bound")
        self._duration = duration
        self._steps = 0
        self._mode = self.UNDEFINED_CONTROL_MODE
        self._gear = 0
        self._throttle = 0.0
        self._brake = 0.0
        self._steering = 0.0
        self._cruising_kmh = 0.0
        self._cruise_control = CruiseControl(self.car.spec, self.worlds.timestep)

    def step(self) -> int:
        """Advance by one physics step and return 0, or return -1 once the duration is over."""
        if self.getTime() >= self._duration - 1e-9:
            return -1
        self.send()
        self.worlds.step()
        self._steps += 1
        return 0

    def send(self) -> None:
        """Pass the controls to the car, for a world that another driver steps."""
        if self._mode == self.SPEED:
            speed = float(self.car.motion()[0, SPEED])
            pedal, gear = self._cruise_control.update(speed, self._cruising_kmh / KMH_PER_MPS)
            throttle = max(pedal, 0.0) * (1 - self._brake)
            brake = max(self._brake, -pedal)
        else:
            throttle = self._throttle
            gear = self._gear
            brake = self._brake
        self.car.command[0] = (throttle, self._steering, gear, brake)

    def getTime(self) -> float:
        """Seconds since the start."""
        return self._steps * self.worlds.timestep

    def getBasicTimeStep(self) -> float:
        """Milliseconds."""
        return 1000 * self.worlds.timestep

    def setSteeringAngle(self, angle: float) -> None:
        """Steer by `angle`, in rad, positive to the right."""
        self._steering = _finite("the steering angle", angle)

    def getSteeringAngle(self) -> float:
        """The mean of the two front wheels' measured angles."""
        return -(self._angle(0, "steering") + self._angle(1, "steering")) / 2

    def setThrottle(self, throttle: float) -> None:
        """Set the `throttle`, from 0 to 1. It ends cruise control."""
        self._throttle = _unit("throttle", throttle)
        self._mode = self.TORQUE

    def getThrottle(self) -> float:
        """The throttle as it was set, from 0 to 1."""
        return self._throttle

    def setBrakeIntensity(self, intensity: float) -> None:
        """Brake with an `intensity` from 0 to 1."""
        self._brake = _unit("brake intensity", intensity)

    def getBrakeIntensity(self) -> float:
        """The brake as it was set, from 0 to 1."""
        return self._brake

    def setGear(self, gear: int) -> None:
        """Select a `gear`: -1 for reverse, 0 for neutral, or 1."""
        if gear not in (-1, 0, 1):
            raise InputError(
                f"this car has the gears -1 (reverse), 0 (neutral) and 1, got {gear!r}"
            )
        self._gear = int(gear)

    def getGear(self) -> int:
        """-1 for reverse, 0 for neutral, or 1."""
        return self._gear

    def getGearNumber(self) -> int:
        """Reverse and one forward gear."""
        return 2

    def setCruisingSpeed(self, speed: float) -> None:
        """Hold a `speed` in km/h, negative to reverse, in any gear, until `setThrottle`."""
        self._cruising_kmh = _finite("the cruising speed", speed)
        self._mode = self.SPEED

    def getTargetCruisingSpeed(self) -> float:
        """km/h, as it was set."""
        return self._cruising_kmh

    def getCurrentSpeed(self) -> float:
        """km/h, from the spin of the driven wheels as a speedometer has it."""
        spec = self.car.spec
        shares = dict(zip(CORNERS, spec.torque_shares, strict=True))
        spin = 0.0
        for wheel, corner in enumerate(_WEBOTS_WHEELS):
            spin += shares[corner] * self.getWheelSpeed(wheel)
        return KMH_PER_MPS * spin * spec.wheels.radius

    def getRpm(self) -> float:
        """Of the motor; 0 in neutral."""
        if not self.car.command[0, GEAR]:
            return 0.0
        return abs(float(self.car.motor_speed[0])) / RPM

    def getControlMode(self) -> int:
        """`SPEED`, `TORQUE` or `UNDEFINED_CONTROL_MODE`."""
        return self._mode

    def getWheelSpeed(self, wheel: int) -> float:
        """rad/s of `wheel` 0 (front right), 1 (front left), 2 (rear right) or 3 (rear left)."""
        joint = self.worlds.model.joint(self._joint_name(wheel, "spin"))
        return float(self.worlds.field("qvel")[0, joint.dofadr[0]])

    def getWheelEncoder(self, wheel: int) -> float:
        """rad through which that `wheel` has turned."""
        return self._angle(wheel, "spin")

    def getWheelbase(self) -> float:
        """m between the axles."""
        return self.car.spec.body.wheelbase

    def getTrackFront(self) -> float:
        """m between the wheels of an axle."""
        return self.car.spec.body.track

    def getFrontWheelRadius(self) -> float:
        """m. All four wheels are alike."""
        return self.car.spec.wheels.radius

    getTrackRear = getTrackFront
    getRearWheelRadius = getFrontWheelRadius

    def getType(self) -> int:
        """Which wheels are driven, by Webots' numbers: 0 for the front, 1 the rear, and 2 all."""
        types = {"front": self.TRACTION, "rear": self.PROPULSION, "all": self.FOUR_BY_FOUR}
        return types[self.car.spec.drivetrain.driven]

    def getEngineType(self) -> int:
        """Always 1, Webots' number for an electric engine."""
        return self.ELECTRIC_ENGINE

    def _angle(self, wheel: int, kind: str) -> float:
        joint = self.worlds.model.joint(self._joint_name(wheel, kind))
        return float(self.worlds.field("qpos")[0, joint.qposadr[0]])

    def _joint_name(self, wheel: int, kind: str) -> str:
        if wheel not in range(len(_WEBOTS_WHEELS)):
            raise InputError(f"wheels are numbered 0 to 3, got {wheel!r}")
        return f"{self.car.name}/{_WEBOTS_WHEELS[wheel]}_{kind}"


def _finite(name: str, value: float) -> float:
    if not math.isfinite(value):
        raise InputError(f"{name} must be finite, got {value}")
    return float(value)


def _unit(name: str, value: float) -> float:
    if not 0 <= _finite(name, value) <= 1:
        warnings.warn(f"{name} {value:g} is clamped to between 0 and 1", stacklevel=3)
    return min(max(float(value), 0.0), 1.0)
