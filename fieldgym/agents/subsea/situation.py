"""What the scripted subsea agent makes of an observation: which skill its step needs now, and where.

A step is a row of seven numbers: its verb, plug and socket (or -1), and a position and heading for `goto`.
"""

import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.job import JobConfig
from fieldgym.sim import rotations

VERBS = ("goto", "grasp", "mate", "release", "unmate", "stow", "hover", "rest")
GOTO, GRASP, MATE, RELEASE, UNMATE, STOW, HOVER, REST = range(len(VERBS))


class Situation:
    def __init__(self, seen: dict[str, np.ndarray], step: np.ndarray, config: JobConfig) -> None:
        rows, (plugs, sockets) = np.arange(len(step)), _poses(seen)
        self.seen, self._homes = seen, site.home_poses(config.plugs)
        self._verb, self.plug, socket = step[:, :3].T.astype(int)
        nose, bar, self._seat = (values[self.plug] for values in site.shapes(config.plugs))
        self.length = bar - nose  # m from the tool point to the held plug's nose
        self._pose = plugs[rows, self.plug]
        self._bar = site.tool_frame(self._pose, bar)

        from_seats = (
            rotations.length(self._pose[:, None, :3] - sockets[..., :3]) - self._seat[:, None]
        )
        nearest, from_seat = from_seats.argmin(axis=1), from_seats.min(axis=1)
        state = np.where(from_seat < 0.2, seen["latches"][rows, nearest], 0)
        self.held, self.latched = seen["held"][rows, self.plug] > 0, state > 0
        self._standing = ~self.held & site.on_shelf(self._pose, nose, 0.05)
        self._mated = (state == 2) & (nearest == socket)
        self._away = (
            rotations.length(seen["tool_pose"][:, :3] - self._bar[:, :3]) > config.clearance + 0.05
        )
        self._out = self.held & ~self.latched & (from_seat > config.clearance + 0.05)

        mate, stow = self._verb == MATE, self._verb == STOW
        delivered = (mate & self._mated) | (stow & self._standing)
        lost = (mate | stow | (self._verb == UNMATE)) & ~self.held
        stuck = self.latched & (stow | (mate & (nearest != socket)))
        self.skill = np.select([delivered, lost, stuck], [RELEASE, GRASP, UNMATE], self._verb)
        self.socket = np.where(
            (self.skill == UNMATE) | ((socket < 0) & (self.skill != HOVER)), nearest, socket
        )
        self._socket_pose = sockets[rows, self.socket]

    def target(self) -> np.ndarray:
        """The pose on whose axis the tool works: on the bar, with the plug in place, or in front of a socket."""
        seat = site.shifted(self._socket_pose, self._seat)
        place = np.where((self.skill == STOW)[:, None], self._homes[self.plug], seat)
        carrying, hovering = (
            np.isin(self.skill, (MATE, UNMATE, STOW)),
            (self.skill == HOVER) & (self.socket >= 0),
        )
        target = np.where(
            carrying[:, None], site.carrying(self.seen["tool_pose"], self._pose, place), self._bar
        )
        return np.where(hovering[:, None], site.tool_frame(self._socket_pose, 0.45), target)

    def step_is_done(self, arrived: np.ndarray) -> np.ndarray:
        done = {
            GOTO: arrived,
            GRASP: self.held,
            MATE: self._mated,
            RELEASE: ~self.held & self._away,
            UNMATE: self._out,
            STOW: self._standing & self._away,
            HOVER: arrived,
        }
        return np.select([self._verb == verb for verb in done], list(done.values()), False)


def goal_step(seen: dict[str, np.ndarray], config: JobConfig) -> np.ndarray:
    """The observed goal as a step. A plug that the goal before left in the gripper is let go or stowed first."""
    (plugs, sockets), count = _poses(seen), len(config.sockets)
    plug, place = seen["goal_plug"].argmax(axis=1), seen["goal_place"].argmax(axis=1)
    step = np.zeros((len(plug), 7))
    step[:, 0] = np.select([place < count, place == count], [MATE, UNMATE], STOW)
    step[:, 1], step[:, 2] = plug, np.where(place < count, place, -1)

    bars = site.shifted(plugs, site.shapes(config.plugs)[1])
    reach = rotations.length(bars[..., :3] - seen["tool_pose"][:, None, :3])
    other = reach.argmin(axis=1)
    busy = (other != plug) & (reach.min(axis=1) < 0.2)
    in_socket = (
        rotations.length(plugs[np.arange(len(plug)), other, None, :3] - sockets[..., :3]).min(
            axis=1
        )
        < 0.15
    )
    step[busy, 0], step[busy, 1], step[busy, 2] = (
        np.where(in_socket, RELEASE, STOW)[busy],
        other[busy],
        -1,
    )
    return step


def _poses(seen: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    rows = len(seen["held"])
    return seen["plug_poses"].reshape(rows, -1, 7), seen["socket_poses"].reshape(rows, -1, 7)
