"""The car's longitudinal model turned round, for controllers."""

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.physics.vehicle.spec import GRAVITY, CarSpec


def drive_force(car: CarSpec, speed: ArrayLike) -> np.ndarray:
    """N at the road under full throttle, if the tyres hold."""
    from_rest = car.motor.torque * car.drivetrain.gear_ratio / car.wheels.radius
    return car.drivetrain.efficiency * np.minimum(
        from_rest, car.motor.power / np.maximum(speed, 1e-6)
    )


def pedal_for(
    car: CarSpec, speed: ArrayLike, acceleration: ArrayLike, grade: ArrayLike = 0.0
) -> np.ndarray:
    """Throttle (positive) or brake (negative), within [-1, 1], for an acceleration while driving forwards."""
    a, b, c = car.road_load
    v = np.asarray(speed)
    climb = car.mass * GRAVITY * np.sin(np.arctan(grade))
    force = car.inertial_mass * np.asarray(acceleration) + a + b * v + c * v * v + climb
    return np.minimum(
        np.maximum(force / np.where(force > 0, drive_force(car, v), car.brake_force), -1.0), 1.0
    )
