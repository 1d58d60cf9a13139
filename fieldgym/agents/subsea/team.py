"""The scripted team of PlugTeam. Each vehicle acts on its own observation only."""

from collections.abc import Mapping

import numpy as np

from fieldgym.agents.subsea.insert import PlugInsertPolicy
from fieldgym.agents.subsea.touch import within_full_action
from fieldgym.envs.subsea import spotter
from fieldgym.envs.subsea.team_link import LONG_AGO, WORKER
from fieldgym.sim.arrays import Floats

_VIEWPOINT = (0.25, 0.95, 0.42)  # m in front of the socket, to the spotter's side of it, and above
_AIM = 0.2  # m in front of the socket, the point that the spotter faces
_GAIN = 1.5  # 1/s
_PATIENCE = 10.0  # s that the worker waits for a fix before it trusts its own estimate
_JOB = 15.0  # s over which the spotter spreads its packets
_FORGET = 0.5  # share of the correction by touch that a new fix replaces
_SILENT = -1.0  # a `send` action


class PlugTeamPolicy(PlugInsertPolicy):
    """The spotter flies beside the socket and sends fixes. The worker waits for one, and mates."""

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        ever_heard, just_heard, _ = seen["heard"].T > 0
        self.correction[just_heard] *= 1 - _FORGET
        seconds = seen["time"][:, 0] * self.config.time_limit
        working = ever_heard | (seconds > _PATIENCE)
        arm = super().act(observation) * working[:, None]

        is_worker = seen["role"][:, WORKER, None] > 0
        flight = _fly_to_viewpoint(seen)
        send = np.where(is_worker, _SILENT, self._urge_to_send(seen)[:, None])
        return np.hstack([arm * is_worker, flight * ~is_worker, send])

    def _urge_to_send(self, seen: Mapping[str, Floats]) -> Floats:
        """(rows,): a ramp that passes zero when a packet is due, which a network can imitate."""
        interval = min(_JOB / max(self.config.link.packets, 1), LONG_AGO - self.dt)
        _, _, waited = seen["modem"].T
        overdue = waited * LONG_AGO + self.dt - interval
        ramp = overdue / (2 * self.dt) + 0.25
        return np.where(seen["in_view"].all(axis=1), ramp, _SILENT)


def _fly_to_viewpoint(seen: Mapping[str, Floats]) -> Floats:
    """(rows, 4): the spotter's action."""
    x, y, z = seen["spotter_position"].T
    cosine, sine = seen["spotter_heading"].T
    ahead, aside, above = _VIEWPOINT
    error_x = ahead - x
    error_y = np.copysign(aside, y) - y
    forward = cosine * error_x + sine * error_y
    leftward = cosine * error_y - sine * error_x

    turn = np.arctan2(-y, _AIM - x) - np.arctan2(sine, cosine)
    shorter_turn = (turn + np.pi) % (2 * np.pi) - np.pi
    shares = _GAIN * np.column_stack([forward, leftward, above - z, shorter_turn]) / spotter.SPEED
    travel, turning = np.hsplit(shares, [3])
    return np.hstack([within_full_action(travel), turning])
