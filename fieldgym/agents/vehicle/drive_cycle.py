"""A scripted driver for EVDriveCycle."""

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.vehicle.drive_cycle import PREVIEW
from fieldgym.physics.vehicle import load_car, pedal_for

_HORIZON = 1.0  # s within which it means to be on the schedule
_HOLD = -0.5  # m/s2 asked of the brakes at a stop


class DriveCyclePolicy(Policy):
    """Aims at where the schedule will be in a second, through the car's own longitudinal model."""

    def setup(self) -> None:
        self._car = load_car(self.config.car)

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        speed, gap = seen["speed"][:, 0], seen["schedule"][:, PREVIEW.index(_HORIZON)]
        wanted = np.where(speed + gap < 0.01, np.minimum(gap / _HORIZON, _HOLD), gap / _HORIZON)
        return pedal_for(self._car, speed, wanted, seen["grade"][:, 0])[:, None]
