"""What a car is made of. Units are SI unless a name says otherwise."""

import dataclasses
import itertools
import math
from typing import Literal

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError

GRAVITY = 9.81  # m/s2, for which springs, brakes and road loads are rated
MPH = 0.44704  # m/s
RPM = math.pi / 30  # rad/s
KMH_PER_MPS = 3.6
JOULES_PER_WH = 3600
JOULES_PER_KWH = 3.6e6

_POUND_FORCE = 4.448222  # N
# From less than a milk float to more than any electric racing car.
_LEAST_POWER_TO_MASS = 1.0  # W/kg
_MOST_POWER_TO_MASS = 5000.0  # W/kg


@dataclasses.dataclass(frozen=True)
class Body(Config):
    """The car's mass, size and looks."""

    mass: float = setting(doc="kg at the kerb, wheels included", above=0, most=1e5)
    length: float = setting(doc="m", above=0, most=30)
    width: float = setting(doc="m, without mirrors", above=0, most=5)
    height: float = setting(doc="m", above=0, most=5)
    wheelbase: float = setting(doc="m", above=0)
    track: float = setting(doc="m between the centres of left and right tyres", above=0)
    cg_height: float = setting(doc="m above the road", above=0)
    front_share: float = setting(0.5, "of the weight, on the front axle", least=0.2, most=0.8)
    payload: float = setting(80.0, "kg, carried at the centre of gravity", least=0, most=1e5)
    yaw_inertia: float | None = setting(None, "kg m2; if left out, mass x a x b", above=0)
    shape: Literal["hatchback", "saloon"] = setting("hatchback", "how the car is drawn")
    color: tuple[float, float, float] = setting(
        (0.1, 0.35, 0.8), "red, green and blue", least=0, most=1
    )


@dataclasses.dataclass(frozen=True)
class Wheels(Config):
    """Each of the four wheels, with its tyre."""

    radius: float = setting(doc="m, rolling", above=0)
    width: float = setting(0.21, "m", above=0)
    mass: float = setting(40.0, "kg unsprung at each corner", least=1e-9)
    inertia: float = setting(0.815, "kg m2 of each about its axle", least=1e-12)
    cornering_stiffness: tuple[float, float] = setting(
        (14.0, 20.0),
        "side force per load and radian on dry asphalt, front and rear",
        above=0,
        most=60,
    )
    relaxation_length: float = setting(0.3, "m rolled while a tyre's force builds", above=0)


@dataclasses.dataclass(frozen=True)
class Suspension(Config):
    """Springs, dampers and anti-roll bars."""

    frequency: float = setting(1.4, "Hz of the body on its springs", least=0.5, most=4)
    damping_ratio: float = setting(0.4, "of that motion", above=0, most=1.5)
    travel: float = setting(0.1, "m each way to the bump stops", above=0)
    anti_roll: float = setting(
        0.8, "roll stiffness of the bars, over that of the springs", least=0, most=3
    )


@dataclasses.dataclass(frozen=True)
class Steering(Config):
    """The limits of the steering rack."""

    lock: float = setting(0.6, "rad, of the equivalent single front wheel", above=0, most=1)
    rate: float = setting(1.2, "rad/s at most, of that wheel", above=0)


@dataclasses.dataclass(frozen=True)
class Motor(Config):
    """The motor's envelope and losses, with those of its inverter."""

    torque: float = setting(doc="N m up to base speed", above=0)
    power: float = setting(doc="W above base speed", above=0)
    max_rpm: float = setting(doc="at which the governor cuts in", above=0)
    inertia: float = setting(0.03, "kg m2 of the rotor", least=0)
    load: tuple[float, ...] = setting(
        (0.0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0),
        "shares of peak power",
        least=0,
        most=1,
    )
    efficiency: tuple[float, ...] = setting(
        (0.83, 0.85, 0.87, 0.89, 0.9, 0.91, 0.93, 0.94, 0.94, 0.93, 0.92),
        "of motor and inverter at each `load`",
        above=0,
        most=1,
    )
    loss_scale: float = setting(
        1.0, "factor on the losses of that curve, for calibration", least=0, most=3
    )
    stall_loss: float = setting(
        0.03, "copper loss at full torque, as a share of peak power", least=0, most=1
    )

    def check(self) -> None:
        if not self.load or len(self.load) != len(self.efficiency):
            raise InputError(
                "load and efficiency need equally many entries, "
                f"got {len(self.load)} and {len(self.efficiency)}"
            )
        if any(after <= before for before, after in itertools.pairwise(self.load)):
            raise InputError("load must rise from each entry to the next")
        if (1 - min(self.efficiency)) * self.loss_scale >= 1:
            raise InputError(f"loss_scale ({self.loss_scale:g}) leaves the motor no efficiency")


@dataclasses.dataclass(frozen=True)
class Drivetrain(Config):
    """One fixed gear and open differentials."""

    gear_ratio: float = setting(doc="motor turns per wheel turn", above=0)
    driven: Literal["front", "rear", "all"] = setting("front", "which wheels drive")
    front_share: float = setting(0.5, "of the torque, when all wheels drive", above=0, most=0.99)
    efficiency: float = setting(0.98, "of the gears", above=0, most=1)
    reverse_speed: float = setting(25 / 3.6, "m/s at most, backwards", above=0)
    traction_control: bool = setting(True, "cut the torque when a driven wheel spins")


@dataclasses.dataclass(frozen=True)
class Brakes(Config):
    """Friction brakes and regeneration."""

    strength: float = setting(
        1.3, "g that the full pedal asks of the car at its kerb mass", above=0, most=5
    )
    front_share: float = setting(0.72, "of the friction torque", least=0, most=1)
    anti_lock: bool = setting(True, "release a wheel that starts to lock")
    regen_power: float = setting(50e3, "W at most from regeneration; 0 for none", least=0)
    regen_deceleration: float = setting(0.2, "g at most from regeneration", least=0)


@dataclasses.dataclass(frozen=True)
class Battery(Config):
    """A store of energy with constant efficiencies."""

    capacity_kwh: float = setting(doc="usable", above=0)
    charge: float = setting(0.8, "state of charge at the start", least=0, most=1)
    efficiency: float = setting(0.97, "of a round trip", above=0, most=1)
    charger_efficiency: float = setting(
        0.9, "from the wall socket to stored energy", above=0, most=1
    )
    auxiliaries: float = setting(250.0, "W drawn at all times", least=0)


@dataclasses.dataclass(frozen=True)
class Resistance(Config):
    """Rolling resistance and air drag."""

    rolling: float | None = setting(None, "Crr; give it with `drag_area`", least=0, most=1)
    drag_area: float | None = setting(None, "m2, Cd x frontal area", least=0)
    epa: tuple[float, float, float] | None = setting(
        None, "instead of those two: EPA's A, B and C in lbf, lbf/mph and lbf/mph2"
    )
    side_area: float = setting(2.5, "m2, the drag area in a cross wind", least=0)
    air_density: float = setting(1.2, "kg/m3", least=0)
    method: Literal["force", "brake"] = setting(
        "force", "apply it as forces, or as a brake intensity"
    )
    full_braking: float | None = setting(
        None, "m/s2 at brake intensity 1, for the brake method", above=0
    )

    def check(self) -> None:
        if self.epa is None:
            given_one_way = self.rolling is not None and self.drag_area is not None
        else:
            given_one_way = self.rolling is None and self.drag_area is None
        if not given_one_way:
            raise InputError("give either rolling and drag_area, or epa")
        if self.epa is not None and min(self.epa[0], self.epa[2]) < 0:
            raise InputError(f"A and C of epa cannot be negative, got {list(self.epa)}")
        if self.method == "brake" and self.full_braking is None:
            raise InputError(
                'method = "brake" needs full_braking, which `drag_as_braking(car)` measures'
            )


@dataclasses.dataclass(frozen=True)
class CarSpec(Config):
    """Every parameter of a car. `load_car` reads one, and `merged` makes a changed copy."""

    body: Body = setting()
    wheels: Wheels = setting()
    motor: Motor = setting()
    drivetrain: Drivetrain = setting()
    battery: Battery = setting()
    resistance: Resistance = setting()
    brakes: Brakes = setting(Brakes())
    suspension: Suspension = setting(Suspension())
    steering: Steering = setting(Steering())
    name: str = setting("car", "shown in videos")

    def check(self) -> None:
        body = self.body
        wheels = self.wheels
        diameter = 2 * wheels.radius
        _require_less("body.wheelbase", body.wheelbase, "body.length", body.length)
        _require_less("body.track", body.track, "body.width", body.width)
        _require_less("body.cg_height", body.cg_height, "body.height", body.height)
        _require_less("2 x wheels.radius", diameter, "body.wheelbase", body.wheelbase)
        _require_less("2 x wheels.radius", diameter, "body.height", body.height)
        _require_less("wheels.width", wheels.width, "body.track", body.track)
        _require_less("4 x wheels.mass", 4 * wheels.mass, "a third of body.mass", body.mass / 3)
        _require_less(
            "the wheels' own yaw inertia",
            self.unsprung_yaw_inertia,
            "body.yaw_inertia",
            self.yaw_inertia,
        )
        power_to_mass = self.motor.power / body.mass
        if not _LEAST_POWER_TO_MASS <= power_to_mass <= _MOST_POWER_TO_MASS:
            raise InputError(
                f"motor.power ({self.motor.power:g}) over body.mass ({body.mass:g}) is "
                f"{power_to_mass:.3g} W/kg, outside {_LEAST_POWER_TO_MASS:g} to "
                f"{_MOST_POWER_TO_MASS:g}. Power is in watts, so 110 kW is 110e3, and mass is in "
                "kilograms."
            )

    @property
    def mass(self) -> float:
        """kg, with the payload."""
        return self.body.mass + self.body.payload

    @property
    def axles(self) -> tuple[float, float]:
        """m by which the front axle is ahead of the centre of gravity, and the rear one behind."""
        front = self.body.wheelbase * (1 - self.body.front_share)
        rear = self.body.wheelbase * self.body.front_share
        return front, rear

    @property
    def nose(self) -> float:
        """m from the centre of gravity to the front bumper. Both overhangs are taken as equal."""
        front, _ = self.axles
        overhang = (self.body.length - self.body.wheelbase) / 2
        return front + overhang

    @property
    def yaw_inertia(self) -> float:
        """kg m2 of the whole car."""
        return self.body.yaw_inertia or self.mass * math.prod(self.axles)

    @property
    def unsprung_yaw_inertia(self) -> float:
        """kg m2 of the four wheels, as point masses."""
        half_track = self.body.track / 2
        return 2 * self.wheels.mass * sum(x**2 + half_track**2 for x in self.axles)

    @property
    def inertial_mass(self) -> float:
        """kg that a force must accelerate, with the spin of the wheels and the rotor."""
        spinning = 4 * self.wheels.inertia + self.motor.inertia * self.drivetrain.gear_ratio**2
        return self.mass + spinning / self.wheels.radius**2

    @property
    def torque_shares(self) -> tuple[float, ...]:
        """Of the drive torque, at the front left, front right, rear left and rear right wheels."""
        front_shares = {"front": 1.0, "rear": 0.0, "all": self.drivetrain.front_share}
        front = front_shares[self.drivetrain.driven]
        rear = 1 - front
        return (front / 2, front / 2, rear / 2, rear / 2)

    @property
    def road_load(self) -> tuple[float, float, float]:
        """A, B and C of the resistance A + B v + C v2 in still air on the level, in N and m/s."""
        given = self.resistance
        if given.epa is not None:
            a, b, c = given.epa
            return _POUND_FORCE * a, _POUND_FORCE * b / MPH, _POUND_FORCE * c / MPH**2
        assert given.rolling is not None and given.drag_area is not None
        return given.rolling * self.mass * GRAVITY, 0.0, given.air_density * given.drag_area / 2

    @property
    def brake_force(self) -> float:
        """N that the full pedal asks for at the road."""
        return self.brakes.strength * self.body.mass * GRAVITY

    @property
    def regen_torque(self) -> float:
        """N m at most from regeneration, at all wheels together."""
        return self.brakes.regen_deceleration * self.mass * GRAVITY * self.wheels.radius

    @property
    def understeer(self) -> float:
        """rad of extra steering per m/s2 of cornering, on dry asphalt."""
        front, rear = self.wheels.cornering_stiffness
        return (1 / front - 1 / rear) / GRAVITY


def _require_less(small_name: str, small: float, large_name: str, large: float) -> None:
    if small >= large:
        raise InputError(f"{small_name} ({small:g}) must be less than {large_name} ({large:g})")
