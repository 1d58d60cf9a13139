"""The scripted team of PlugTeam. Each vehicle acts on its own observation only."""

import numpy as np

from fieldgym.agents.subsea.insert import PlugInsertPolicy
from fieldgym.envs.subsea import spotter
from fieldgym.envs.subsea.team import LONG_AGO

# From the socket, on whichever side the spotter is: where it hovers, and how far out from the panel it faces.
_VIEWPOINT, _AIM = np.array([0.25, 0.95, 0.42]), 0.2  # m
_GAIN = 1.5  # 1/s
_PATIENCE = 10.0  # s that the worker waits for a fix before it trusts its own estimate
_JOB = 15.0  # s over which the spotter spreads its packets
_FORGET = 0.5  # share of the correction by touch that a new fix replaces


class PlugTeamPolicy(PlugInsertPolicy):
    """The spotter flies to the socket's side and sends fixes at a steady rate. The worker waits for one, and mates."""

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        heard, arrived = seen["heard"][:, :2].T > 0
        self._correction[arrived] *= 1 - _FORGET
        working = heard | (seen["time"][:, 0] * self.config.time_limit > _PATIENCE)
        arm = super().act(observation) * working[:, None]

        position, (cosine, sine) = seen["spotter_position"], seen["spotter_heading"].T
        x, y, z = (
            np.where([False, True, False], np.copysign(_VIEWPOINT, position), _VIEWPOINT) - position
        ).T
        turn = np.arctan2(-position[:, 1], _AIM - position[:, 0]) - np.arctan2(sine, cosine)
        error = [
            cosine * x + sine * y,
            cosine * y - sine * x,
            z,
            (turn + np.pi) % (2 * np.pi) - np.pi,
        ]
        velocity = _GAIN * np.column_stack(error) / spotter.SPEED
        velocity[:, :3] /= np.maximum(np.abs(velocity[:, :3]).max(axis=1, keepdims=True), 1)

        interval = min(_JOB / max(self.config.link.packets, 1), LONG_AGO - self.dt)
        due = (seen["modem"][:, 2] * LONG_AGO + self.dt - interval) / (2 * self.dt) + 0.25
        send = np.where(seen["in_view"].all(axis=1), due, -1.0)
        worker = seen["role"][:, :1] > 0
        return np.hstack([arm * worker, velocity * ~worker, np.where(worker, -1.0, send[:, None])])
