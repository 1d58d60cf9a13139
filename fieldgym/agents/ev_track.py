"""A scripted driver for EVTrack."""

import numpy as np

from fieldgym.agents.ev_steering import steer_for
from fieldgym.agents.policy import Policy
from fieldgym.envs.vehicle.track import AIM_POINTS, STRETCHES
from fieldgym.physics.vehicle import load_car, pedal_for
from fieldgym.physics.vehicle.spec import GRAVITY

_CORNERING, _BRAKING = 0.85, 0.7  # shares of the grip that it plans on
_LOOK_AHEAD, _LOOK_TIME = 5.0, 0.45  # m, and s on top
_SPEED_GAIN = 3.0  # 1/s
_YAW_GAIN = 0.15  # s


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
        bearing = (weights * seen["bearings"]).sum(axis=1) - np.arctan2(sideways, np.maximum(speed, 3.0))
        most = 1.1 * grip[:, 0] / np.maximum(speed, 1.0) ** 2
        curvature = np.clip(2 * np.sin(bearing) / np.minimum(reach, AIM_POINTS[-1]), -most, most)

        # Beyond what it sees there may be a hairpin.
        bends = np.column_stack([np.abs(seen["curvatures"]) + 1e-4, np.full(len(speed), 0.1)])
        limit = np.sqrt(_CORNERING * grip / bends + 2 * _BRAKING * grip * STRETCHES).min(axis=1)
        spare = np.sqrt(np.maximum(grip[:, 0] ** 2 - (speed * yaw_rate) ** 2, (0.25 * grip[:, 0]) ** 2))
        wanted = np.clip(_SPEED_GAIN * (limit - speed), -spare, 0.7 * spare)
        return np.column_stack([pedal_for(self._car, speed, wanted), steer_for(self._car, seen, curvature, _YAW_GAIN)])
