"""Steering that the scripted drivers share."""

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.envs.vehicle.driving import steering_range
from fieldgym.physics.vehicle import CarSpec


def steer_for(
    car: CarSpec, seen: dict[str, np.ndarray], curvature: np.ndarray, yaw_gain: ArrayLike
) -> np.ndarray:
    """The steering action for a curvature: the bicycle model's angle, corrected by the yaw rate's error."""
    speed, _, yaw_rate = seen["velocity"].T
    understeer = car.understeer / np.sqrt(seen["grip"][:, 0])
    angle = (car.body.wheelbase + understeer * speed**2) * curvature + np.multiply(
        yaw_gain, speed * curvature - yaw_rate
    )
    return -angle / steering_range(car, speed)
