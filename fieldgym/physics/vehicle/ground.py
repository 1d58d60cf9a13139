"""A car alone on an endless road, for trials and for calibration."""

import math
from collections.abc import Mapping
from typing import Any

import mujoco

from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike
from fieldgym.physics.vehicle.car import Car
from fieldgym.physics.vehicle.chassis import longest_step
from fieldgym.physics.vehicle.spec import CarSpec, load_car
from fieldgym.sim.specs import load_mjcf
from fieldgym.sim.worlds import SingleWorld

_LONGEST_STOP = 600.0  # s


def on_open_road(car: Car, timestep: float | None = None) -> SingleWorld:
    """A level world that holds only this car. By default it takes steps of 10 ms, or 2 ms if the car needs them."""
    spec = load_mjcf("vehicle/ground.xml")
    spec.option.timestep = timestep or (0.01 if longest_step(car.spec) >= 0.01 else 0.002)
    car.attach(spec)
    return SingleWorld(mujoco.MjData(spec.compile()), (car,))


def drag_as_braking(
    car: CarSpec | Mapping[str, Any] | PathLike, intensity: float = 0.5, speed: float = 20.0
) -> CarSpec:
    """The same car, with its rolling and air resistance applied as a brake intensity instead of as forces.

    What intensity 1 is worth is measured by timing a stop from `speed` at `intensity`, without resistance.
    """
    if not (0 < intensity <= 1 and 1 <= speed < math.inf):
        raise InputError(
            f"a timed stop needs an intensity in (0, 1] and 1 m/s or more, got {intensity}, {speed}"
        )
    spec = load_car(car)
    free = {"rolling": 0.0, "drag_area": 0.0, "epa": None, "method": "force"}
    trial = Car(spec.merged({"resistance": free}))
    world = on_open_road(trial)
    trial.place(0, speed=speed)
    trial.command[0] = (0, 0, 0, intensity)
    while trial.qvel[0, 0] > 0:
        world.step()
        if world.data.time > _LONGEST_STOP:
            raise InputError(
                f"intensity {intensity} did not stop the car in {_LONGEST_STOP:g} s: brake harder"
            )
    worth = speed / world.data.time / intensity
    return spec.merged({"resistance": {"method": "brake", "full_braking": worth}})
