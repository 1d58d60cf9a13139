"""A car alone on an endless road, for trials and for calibration."""

import math

import mujoco

from fieldgym.io.errors import InputError
from fieldgym.physics.vehicle.car import Car
from fieldgym.physics.vehicle.car_files import CarLike, load_car
from fieldgym.physics.vehicle.car_state import BRAKE
from fieldgym.physics.vehicle.chassis import longest_step
from fieldgym.physics.vehicle.spec import CarSpec
from fieldgym.sim.specs import load_mjcf
from fieldgym.sim.worlds import SingleWorld

_USUAL_STEP = 0.01  # s
_SHORT_STEP = 0.002  # s
_LONGEST_STOP = 600.0  # s


def on_open_road(car: Car, timestep: float | None = None) -> SingleWorld:
    """A level world that holds only this car.

    Args:
        car: a car that is not yet attached.
        timestep: s. By default 10 ms, or 2 ms if the car needs it.
    """
    if not timestep:
        timestep = _USUAL_STEP if longest_step(car.spec) >= _USUAL_STEP else _SHORT_STEP
    spec = load_mjcf("vehicle/ground.xml")
    spec.option.timestep = timestep
    car.attach(spec)
    return SingleWorld(mujoco.MjData(spec.compile()), (car,))


def drag_as_braking(car: CarLike, intensity: float = 0.5, speed: float = 20.0) -> CarSpec:
    """The same car, with its rolling and air resistance applied as a brake intensity.

    What intensity 1 is worth is measured by timing a stop without resistance.

    Args:
        car: anything that `load_car` takes.
        intensity: of the brakes in that stop, up to 1.
        speed: m/s at its start.
    """
    if not (0 < intensity <= 1 and 1 <= speed < math.inf):
        raise InputError(
            f"a timed stop needs an intensity in (0, 1] and 1 m/s or more, got {intensity}, {speed}"
        )
    spec = load_car(car)
    no_resistance = {"rolling": 0.0, "drag_area": 0.0, "epa": None, "method": "force"}
    seconds = _time_a_stop(spec.merged({"resistance": no_resistance}), intensity, speed)
    full_braking = speed / seconds / intensity
    return spec.merged({"resistance": {"method": "brake", "full_braking": full_braking}})


def _time_a_stop(spec: CarSpec, intensity: float, speed: float) -> float:
    car = Car(spec)
    world = on_open_road(car)
    car.place(0, speed=speed)
    car.command[0, BRAKE] = intensity
    while car.qvel[0, 0] > 0:
        world.step()
        if world.data.time > _LONGEST_STOP:
            raise InputError(
                f"intensity {intensity} did not stop the car in {_LONGEST_STOP:g} s: brake harder"
            )
    return world.data.time
