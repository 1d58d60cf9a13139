"""The car's longitudinal model turned round, for controllers."""

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.physics.vehicle.spec import GRAVITY, RPM, CarSpec
from fieldgym.sim.arrays import Floats


def drive_force(car: CarSpec, speed: ArrayLike) -> Floats:
    """N at the road under full throttle at some speeds in m/s, if the tyres hold."""
    by_torque = car.motor.torque * car.drivetrain.gear_ratio / car.wheels.radius
    by_power = car.motor.power / np.maximum(speed, 1e-6)
    return car.drivetrain.efficiency * np.minimum(by_torque, by_power)


def pedal_for(
    car: CarSpec, speed: ArrayLike, acceleration: ArrayLike, grade: ArrayLike = 0.0
) -> Floats:
    """Throttle (positive) or brake (negative), within [-1, 1], while driving forwards.

    Args:
        car: the car.
        speed: m/s. The three arrays broadcast.
        acceleration: m/s2 that is wanted.
        grade: rise over run.
    """
    speed = np.asarray(speed)
    constant, linear, quadratic = car.road_load
    inertia = car.inertial_mass * np.asarray(acceleration)
    climb = car.mass * GRAVITY * np.sin(np.arctan(grade))
    force = inertia + constant + linear * speed + quadratic * speed * speed + climb
    full_pedal = np.where(force > 0, drive_force(car, speed), car.brake_force)
    return np.minimum(np.maximum(force / full_pedal, -1.0), 1.0)


def top_speed(car: CarSpec) -> float:
    """m/s that the car holds on the level in still air, by its governor or its power."""
    governed = car.motor.max_rpm * RPM / car.drivetrain.gear_ratio * car.wheels.radius
    speeds = np.linspace(0.0, governed, 1001)
    held = pedal_for(car, speeds, 0.0) < 1
    return float(speeds[held].max(initial=0.0))
