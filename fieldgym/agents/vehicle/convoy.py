"""A scripted follower for EVConvoy."""

from collections.abc import Mapping

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.vehicle.convoy_ranging import TRACKER_LAG
from fieldgym.physics.vehicle import load_car, pedal_for
from fieldgym.sim.arrays import Floats

_SILENCE = 0.55  # s without a packet, after which the link counts as down
_SPEED_GAIN = 1.2  # 1/s
_GAP_GAIN = 0.8  # 1/s2

# AutoDrive's car following.
_KP = 2.0  # 1/s2
_KD = 2.828  # 1/s
_GAP = 25.0  # m
_SLOWING = -1.4  # m/s2 at most
_SPEEDING = 1.2  # m/s2 at most


class ConvoyPolicy(Policy):
    """Cooperative adaptive cruise control, which follows by range alone when packets stop."""

    def setup(self) -> None:
        self._car = load_car(self.config.car)
        # With this share of the acceleration ahead, a steady one leaves no gap error.
        self._feedforward = max(1 - _SPEED_GAIN * self.config.headway, 0.0)

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        _, _, age = seen["ahead"].T
        wanted = np.where(age < _SILENCE, self._by_radio(seen), self._by_range(seen))
        return pedal_for(self._car, seen["speed"][:, 0], wanted)[:, None]

    def _by_radio(self, seen: Mapping[str, Floats]) -> Floats:
        """m/s2, from the last packet of the car ahead."""
        faster, acceleration, age = seen["ahead"].T
        faster_now = faster + acceleration * age
        gap_error = seen["gap_error"][:, 0]
        return self._feedforward * acceleration + _SPEED_GAIN * faster_now + _GAP_GAIN * gap_error

    def _by_range(self, seen: Mapping[str, Floats]) -> Floats:
        """m/s2, by PD control of the gap."""
        gap, late_rate = seen["range"].T
        # These gains oscillate on a late rate, so update it with this car's own acceleration.
        rate = late_rate - TRACKER_LAG * seen["acceleration"][:, 0]
        gentle = np.clip(_KP * (gap - _GAP) + _KD * rate, _SLOWING, _SPEEDING)
        # No hard brake can be survived at that limit, so it gives way when the convoy's own gap
        # is at stake.
        urgent = _KP * seen["gap_error"][:, 0] + _KD * rate
        return np.minimum(gentle, urgent)
