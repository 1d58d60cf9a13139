"""The scripted team of PlugTeam-v0. Each vehicle acts on its own observation only."""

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
        ahead, aside, above = _VIEWPOINT
        _, y, _ = seen["spotter_position"].T
        viewpoint = np.column_stack(np.broadcast_arrays(ahead, np.copysign(aside, y), above))
        flight = fly_spotter(seen, viewpoint, np.array([_AIM, 0.0, 0.0]))
        urge = urge_to_send(seen, _JOB / max(self.config.link.packets, 1), self.dt)
        send = np.where(is_worker, _SILENT, urge[:, None])
        return np.hstack([arm * is_worker, flight * ~is_worker, send])


def urge_to_send(seen: Mapping[str, Floats], interval: float, dt: float) -> Floats:
    """(rows,): a ramp that passes zero when a packet is due, which a network can imitate.

    Args:
        seen: the observation's channels.
        interval: s between two packets.
        dt: s per step.
    """
    _, _, waited = seen["modem"].T
    overdue = waited * LONG_AGO + dt - min(interval, LONG_AGO - dt)
    ramp = overdue / (2 * dt) + 0.25
    return np.where(seen["in_view"].all(axis=1), ramp, _SILENT)


def fly_spotter(seen: Mapping[str, Floats], viewpoint: Floats, aim: Floats) -> Floats:
    """(rows, 4): the spotter's action.

    Args:
        seen: the observation's channels.
        viewpoint: (rows, 3), m from the socket's charted place, where it should be.
        aim: (3,) or (rows, 3), likewise, what it should face.
    """
    position = seen["spotter_position"]
    cosine, sine = seen["spotter_heading"].T
    error_x, error_y, error_z = (viewpoint - position).T
    forward = cosine * error_x + sine * error_y
    leftward = cosine * error_y - sine * error_x

    aim_x, aim_y, _ = (aim - position).T
    turn = np.arctan2(aim_y, aim_x) - np.arctan2(sine, cosine)
    shorter_turn = (turn + np.pi) % (2 * np.pi) - np.pi
    shares = _GAIN * np.column_stack([forward, leftward, error_z, shorter_turn]) / spotter.SPEED
    travel, turning = np.hsplit(shares, [3])
    return np.hstack([within_full_action(travel), turning])
