"""A scripted driver for EVTrack."""

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.agents.vehicle.steering import steer_for
from fieldgym.envs.vehicle.track import AIM_POINTS, STRETCHES
from fieldgym.physics.vehicle import load_car, pedal_for
from fieldgym.physics.vehicle.spec import GRAVITY

_CORNERING, _BRAKING, _DRIVING = 0.85, 0.8, 0.7  # shares of the grip that it plans on
_LOOK_AHEAD, _LOOK_TIME = 5.0, 0.45  # m, and s on top
_SPEED_GAIN = 3.0  # 1/s
_YAW_GAIN = 0.25  # s
_HAIRPIN = 10.0  # m, the radius of the corner that may lie beyond the horizon


class TrackPolicy(Policy):
    """Pure pursuit of the centre line, as fast as it can still brake for every corner in sight."""

    def setup(self) -> None:
        self._car = load_car(self.config.car)

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        speed, sideways, yaw_rate = seen["velocity"].T
        grip = GRAVITY * seen["grip"]

        reach = _LOOK_AHEAD + _LOOK_TIME * speed / np.sqrt(seen["grip"][:, 0])
        place = np.interp(reach, AIM_POINTS, np.arange(len(AIM_POINTS)))
        weights = np.maximum(1 - np.abs(place[:, None] - np.arange(len(AIM_POINTS))), 0.0)
        bearing = (weights * seen["bearings"]).sum(axis=1) - np.arctan2(
            sideways, np.maximum(speed, 3.0)
        )
        most = 1.1 * grip[:, 0] / np.maximum(speed, 1.0) ** 2
        curvature = np.clip(2 * np.sin(bearing) / np.minimum(reach, AIM_POINTS[-1]), -most, most)

        limit = _speed_limit(seen["curvatures"], grip[:, 0], speed / _SPEED_GAIN)
        spare = np.sqrt(
            np.maximum(grip[:, 0] ** 2 - (speed * yaw_rate) ** 2, (0.25 * grip[:, 0]) ** 2)
        )
        wanted = np.clip(_SPEED_GAIN * (limit - speed), -spare, _DRIVING * spare)
        return np.column_stack(
            [pedal_for(self._car, speed, wanted), steer_for(self._car, seen, curvature, _YAW_GAIN)]
        )


def _speed_limit(curvatures: np.ndarray, grip: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """The speed to have `lead` metres on, worked back from the horizon with the grip that cornering leaves."""
    cornering = _CORNERING * grip[:, None] / (np.abs(curvatures) + 1e-4)
    lengths = np.diff(np.maximum(np.subtract(STRETCHES, lead[:, None]), 0.0), axis=1)
    squared = _CORNERING * grip * _HAIRPIN
    for n in reversed(range(curvatures.shape[1])):
        used = np.minimum(squared / cornering[:, n], 1.0)
        squared = np.minimum(
            squared + 2 * _BRAKING * grip * (1 - used) * lengths[:, n], cornering[:, n]
        )
    return np.sqrt(squared)
