"""What a car cannot do even as a point mass, for warnings about settings that cannot be won.

Each bound favours the car, so a task that passes them all may still be too hard.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.envs.vehicle import cycles
from fieldgym.envs.vehicle.schedules import HIGHEST, LOWEST, Schedules
from fieldgym.physics.vehicle import CarSpec
from fieldgym.physics.vehicle.pedals import drive_force, top_speed
from fieldgym.physics.vehicle.spec import GRAVITY, JOULES_PER_KWH, KMH_PER_MPS
from fieldgym.sim.arrays import Floats

_WINDOWS = (1, 2, 3, 4, 6, 8, 16, 32)  # s over which a schedule's changes of speed are tested
_GOVERNOR_OVERSHOOT = 1.01


def best_acceleration(car: CarSpec, grip: float, speed: ArrayLike) -> Floats:
    """m/s2 at some speeds in m/s, without resistance and with all the weight on driven wheels."""
    return np.minimum(drive_force(car, speed) / car.inertial_mass, grip * GRAVITY)


def least_time(car: CarSpec, grip: float, distance: float, start: float = 0.0) -> float:
    """s to cover a distance in m, flat out in a straight line from a speed in m/s."""
    speeds, speed_step = np.linspace(start, max(_fastest(car), start, 1e-3), 200, retstep=True)
    seconds = speed_step / best_acceleration(car, grip, speeds)
    times = np.cumsum(seconds)
    distances = np.cumsum(seconds * speeds)
    at_top_speed = max(distance - distances[-1], 0.0) / speeds[-1]
    return float(np.interp(distance, distances, times) + at_top_speed)


def of_battery(car: CarSpec) -> Iterator[str]:
    """A sentence if the car cannot set off."""
    if car.battery.charge == 0:
        yield "the car's battery.charge is 0"


def of_generated_schedule(
    car: CarSpec, grip: float, peak_speed: float, briskness: float
) -> Iterator[str]:
    """A sentence for each way in which schedules up to this m/s and m/s2 outdo the car."""
    yield from _of_peak_speed(car, peak_speed)
    from_rest = best_acceleration(car, grip, 0.0)
    if briskness > from_rest:
        yield (
            f"briskness is {briskness:g} m/s2, and this car sets off with {from_rest:.2g} m/s2 "
            f"at most on a grip of {grip:g}"
        )


def of_schedule(
    car: CarSpec, grip: float, cycle: cycles.Cycle, shift: float, tolerance: float
) -> Iterator[str]:
    """A sentence for each way in which a schedule, with its band in s and m/s, outdoes the car."""
    band = Schedules.from_cycle(cycle).band(0, np.arange(cycle.duration), shift, tolerance)
    lowest = band[:, LOWEST]
    highest = band[:, HIGHEST]
    yield from _of_peak_speed(car, lowest.max())

    from_slopes = GRAVITY * np.abs(cycle.grades).max()
    speeding = best_acceleration(car, grip, highest) + from_slopes
    slowing = grip * GRAVITY + from_slopes + _road_load(car, highest.max()) / car.mass
    for window in _WINDOWS:
        too_brisk = lowest[window:] - highest[:-window] > window * speeding[:-window]
        too_abrupt = lowest[:-window] - highest[window:] > window * slowing
        beyond = np.flatnonzero(too_brisk | too_abrupt)
        if len(beyond):
            yield (
                f"from {beyond[0]} to {beyond[0] + window} s the schedule changes speed faster "
                f"than this car can on a grip of {grip:g}"
            )
            break

    slow_speeds = np.maximum(lowest, 0.0)
    against_road = np.sum(_road_load(car, slow_speeds) * slow_speeds)  # a sample each second
    climbed = np.trapezoid(cycle.speeds * np.sin(np.arctan(cycle.grades)), cycle.times)
    needed_kwh = (against_road + car.mass * GRAVITY * climbed) / JOULES_PER_KWH
    stored_kwh = car.battery.charge * car.battery.capacity_kwh
    if needed_kwh > stored_kwh:
        yield (
            f"the schedule takes over {needed_kwh:.3g} kWh, and the battery starts with "
            f"{stored_kwh:.3g} kWh"
        )


def _of_peak_speed(car: CarSpec, peak_speed: float) -> Iterator[str]:
    if peak_speed > _fastest(car):
        yield (
            f"the schedule asks for up to {KMH_PER_MPS * peak_speed:.0f} km/h, and this car's top "
            f"speed is {KMH_PER_MPS * top_speed(car):.0f} km/h"
        )


def _fastest(car: CarSpec) -> float:
    return _GOVERNOR_OVERSHOOT * top_speed(car)


def _road_load(car: CarSpec, speed: Floats) -> Floats:
    constant, linear, quadratic = car.road_load
    return constant + linear * speed + quadratic * speed**2
