"""A scripted driver for EVDriveCycle."""

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.vehicle.schedules import PREVIEW
from fieldgym.physics.vehicle import load_car, pedal_for
from fieldgym.sim.arrays import Floats

_HORIZON = 1.0  # s within which it means to be on the schedule
_STOPPED = 0.01  # m/s of the schedule
_CRAWL = 0.2  # m/s
_HOLD = -0.5  # m/s2 asked of the brakes at a stop


class DriveCyclePolicy(Policy):
    """Aims at where the schedule will be in a second, through the car's longitudinal model."""

    def setup(self) -> None:
        self._car = load_car(self.config.car)

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        speed = seen["speed"][:, 0]
        shortfall = seen["schedule"][:, PREVIEW.index(_HORIZON)]
        wanted = shortfall / _HORIZON
        stopping = speed + shortfall < _STOPPED
        wanted = np.where(stopping, np.minimum(wanted, _HOLD), wanted)
        # A hill that has helped to stop the car would then roll it back.
        grade = seen["grade"][:, 0]
        grade = np.where(stopping & (speed < _CRAWL), -np.abs(grade), grade)
        return pedal_for(self._car, speed, wanted, grade)[:, None]
