"""Steering that the scripted drivers share."""

from collections.abc import Mapping

import numpy as np

from fieldgym.envs.vehicle.driving import steering_range
from fieldgym.physics.vehicle import CarSpec
from fieldgym.sim.arrays import Floats


def steer_for(
    car: CarSpec, seen: Mapping[str, Floats], curvature: Floats, yaw_gain: Floats | float
) -> Floats:
    """The steering action for a path: the bicycle model's angle, corrected by the yaw rate.

    Args:
        car: the car.
        seen: the observation by channel, with "velocity" and "grip".
        curvature: (rows,), 1/m to the left.
        yaw_gain: rad of steering per rad/s by which the yaw rate falls short.
    """
    speed, _, yaw_rate = seen["velocity"].T
    understeer = car.understeer / np.sqrt(seen["grip"][:, 0])
    steady_angle = (car.body.wheelbase + understeer * speed**2) * curvature
    correction = yaw_gain * (speed * curvature - yaw_rate)
    return -(steady_angle + correction) / steering_range(car, speed)
