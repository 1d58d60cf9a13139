"""Electric cars, and tyres for the wheels of any model."""

from fieldgym.physics.vehicle.car import Car
from fieldgym.physics.vehicle.car_files import load_car
from fieldgym.physics.vehicle.driver import Driver
from fieldgym.physics.vehicle.ground import drag_as_braking
from fieldgym.physics.vehicle.keys import KEY_COMMANDS, Keyboard
from fieldgym.physics.vehicle.pedals import pedal_for
from fieldgym.physics.vehicle.spec import CarSpec
from fieldgym.physics.vehicle.surfaces import SURFACES, Surface
from fieldgym.physics.vehicle.tyres import Tyres

__all__ = [
    "KEY_COMMANDS",
    "SURFACES",
    "Car",
    "CarSpec",
    "Driver",
    "Keyboard",
    "Surface",
    "Tyres",
    "drag_as_braking",
    "load_car",
    "pedal_for",
]
