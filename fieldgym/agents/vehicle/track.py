"""A scripted driver for EVTrack."""

from collections.abc import Mapping

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.agents.vehicle.steering import steer_for
from fieldgym.envs.vehicle.survey import AIM_POINTS, STRETCHES
from fieldgym.physics.vehicle import load_car, pedal_for
from fieldgym.physics.vehicle.spec import GRAVITY
from fieldgym.sim.arrays import Floats

# Shares of the grip that it plans on.
_CORNERING = 0.85
_BRAKING = 0.8
_DRIVING = 0.7
_MOST_STEERING = 1.1
_LEAST_SPARE = 0.25  # for the pedal, however hard it corners

_LOOK_AHEAD = 5.0  # m
_LOOK_TIME = 0.45  # s of travel on top
_SPEED_GAIN = 3.0  # 1/s
_YAW_GAIN = 0.25  # s
_CRAWL = 3.0  # m/s, below which sideslip is measured against this speed
_HAIRPIN = 10.0  # m, the radius of the corner that may lie beyond the horizon
_STRAIGHT = 1e-4  # 1/m, added to every curvature


class TrackPolicy(Policy):
    """Pure pursuit of the centre line, as fast as it can still brake for every corner in sight."""

    def setup(self) -> None:
        self._car = load_car(self.config.car)

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        speed, _, _ = seen["velocity"].T
        pedal = pedal_for(self._car, speed, _acceleration(seen))
        steering = steer_for(self._car, seen, _pursuit_curvature(seen), _YAW_GAIN)
        return np.column_stack([pedal, steering])


def _pursuit_curvature(seen: Mapping[str, Floats]) -> Floats:
    """1/m of the arc to a point ahead on the centre line, within what the tyres can hold."""
    speed, sideways, _ = seen["velocity"].T
    grip = seen["grip"][:, 0]
    reach = _LOOK_AHEAD + _LOOK_TIME * speed / np.sqrt(grip)

    # Interpolate between the bearings of the aim points on either side of that reach.
    numbers = np.arange(len(AIM_POINTS))
    place = np.interp(reach, AIM_POINTS, numbers)
    weights = np.maximum(1 - np.abs(place[:, None] - numbers), 0.0)
    sideslip = np.arctan2(sideways, np.maximum(speed, _CRAWL))
    bearing = (weights * seen["bearings"]).sum(axis=1) - sideslip

    curvature = 2 * np.sin(bearing) / np.minimum(reach, AIM_POINTS[-1])
    most = _MOST_STEERING * (GRAVITY * grip) / np.maximum(speed, 1.0) ** 2
    return np.clip(curvature, -most, most)


def _acceleration(seen: Mapping[str, Floats]) -> Floats:
    """m/s2 towards the speed limit, within what cornering leaves of the friction circle."""
    speed, _, yaw_rate = seen["velocity"].T
    traction = GRAVITY * seen["grip"][:, 0]
    limit = _speed_limit(seen["curvatures"], traction, lead=speed / _SPEED_GAIN)
    cornering = speed * yaw_rate
    spare = np.sqrt(np.maximum(traction**2 - cornering**2, (_LEAST_SPARE * traction) ** 2))
    return np.clip(_SPEED_GAIN * (limit - speed), -spare, _DRIVING * spare)


def _speed_limit(curvatures: Floats, traction: Floats, lead: Floats) -> Floats:
    """m/s to have `lead` metres on, worked back from the horizon. `traction` is in m/s2."""
    corner_limits = _CORNERING * traction[:, None] / (np.abs(curvatures) + _STRAIGHT)
    distances = np.maximum(np.subtract(STRETCHES, lead[:, None]), 0.0)
    lengths = np.diff(distances, axis=1)
    squared_speed = _CORNERING * traction * _HAIRPIN
    for n in reversed(range(curvatures.shape[1])):
        used_to_corner = np.minimum(squared_speed / corner_limits[:, n], 1.0)
        braked_off = 2 * _BRAKING * traction * (1 - used_to_corner) * lengths[:, n]
        squared_speed = np.minimum(squared_speed + braked_off, corner_limits[:, n])
    return np.sqrt(squared_speed)
