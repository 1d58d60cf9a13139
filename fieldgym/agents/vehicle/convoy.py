"""A scripted follower for EVConvoy."""

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.vehicle.convoy import TRACKER_LAG
from fieldgym.physics.vehicle import load_car, pedal_for

_SILENCE = 0.55  # s without a packet, after which the link counts as down
_SPEED_GAIN, _GAP_GAIN = 1.2, 0.8  # 1/s and 1/s2
# AutoDrive's car following: its gains, its gap in m, and its limits in m/s2.
_KP, _KD, _GAP, _SLOWING, _SPEEDING = 2.0, 2.828, 25.0, -1.4, 1.2


class ConvoyPolicy(Policy):
    """Cooperative adaptive cruise control, which falls back on PD following by range alone when packets stop."""

    def setup(self) -> None:
        self._car = load_car(self.config.car)
        # With this share of the acceleration ahead, a steady one leaves no gap error.
        self._feedforward = max(1 - _SPEED_GAIN * self.config.headway, 0.0)

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        error, (gap, rate), (faster, acceleration, age) = (
            seen["gap_error"][:, 0],
            seen["range"].T,
            seen["ahead"].T,
        )
        cooperative = (
            self._feedforward * acceleration
            + _SPEED_GAIN * (faster + acceleration * age)
            + _GAP_GAIN * error
        )
        # These gains oscillate on a late rate, so bring it up to date with this car's own acceleration.
        rate = rate - TRACKER_LAG * seen["acceleration"][:, 0]
        alone = np.clip(_KP * (gap - _GAP) + _KD * rate, _SLOWING, _SPEEDING)
        # No hard brake can be survived at that limit, so it gives way when the convoy's own gap is at stake.
        alone = np.minimum(alone, _KP * error + _KD * rate)
        return pedal_for(
            self._car, seen["speed"][:, 0], np.where(age < _SILENCE, cooperative, alone)
        )[:, None]
