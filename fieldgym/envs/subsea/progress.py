"""How far each world has come with its present goal, and where the tool is needed next."""

import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.plugs import FreePlugs
from fieldgym.physics.mating import Mating, State
from fieldgym.sim import rotations

STAGES = ("approach", "grasp", "carry", "mate", "unmate", "retreat")
_WITHIN_REACH = 0.3  # m from the bar, or the seat, at which the next stage begins
_BEYOND = 0.15  # m past the clearance, to which the target leads


class Progress:
    """The true state of a goal: `plug` must reach `place`, which is a socket's index, then "clear", then "shelf"."""

    def __init__(
        self,
        plugs: FreePlugs,
        mating: Mating,
        sockets: np.ndarray,
        tool: np.ndarray,
        goal: np.ndarray,
        clearance: np.ndarray,
    ) -> None:
        self._plugs, self._tool, self._clearance, self._rows = (
            plugs,
            tool,
            clearance,
            np.arange(len(tool)),
        )
        self.plug, self.place = goal.T
        self.to_clear, self.to_shelf = self.place == len(sockets), self.place == len(sockets) + 1
        pose = plugs.poses[self._rows, self.plug]
        from_seats = (
            rotations.length(pose[:, None, :3] - sockets[:, :3]) - plugs.seat[self.plug, None]
        )
        holding = mating.partner == self.plug[:, None]
        self.held, self.latched = plugs.held[self._rows, self.plug], holding.any(axis=1)
        self.fixed = (holding & (mating.state == State.FIXED)).any(axis=1)
        #: The socket that matters now: the one that the plug is in, else the one that it is for, else the nearest.
        self.socket = np.where(
            self.latched | (self.place >= len(sockets)), from_seats.argmin(axis=1), self.place
        )
        self.pulling = self.to_clear | (self.latched & (self.socket != self.place))

        standing = ~self.held & site.on_shelf(pose, plugs.nose[self.plug], 0.005)
        self.delivered = np.where(self.to_shelf, standing, self.fixed & ~self.pulling)
        from_bar = rotations.length(tool[:, :3] - site.shifted(pose, plugs.bar[self.plug])[:, :3])
        out = self.to_clear & self.held & ~self.latched & (from_seats.min(axis=1) > clearance)
        #: Enough for a goal that others follow, and enough for the last one.
        self.arrived = self.delivered | out
        self.finished = out | (self.delivered & ~self.held & (from_bar > clearance))

        near_seat = from_seats[self._rows, self.socket] < _WITHIN_REACH
        self.stage = np.select(
            [self.delivered | (self.to_clear & self.held & ~self.latched), self.held & self.pulling,
             self.held & near_seat, self.held, from_bar < _WITHIN_REACH],
            [5, 4, 3, 2, 1],
        )  # fmt: skip

    def target(self, plug_poses: np.ndarray, socket_poses: np.ndarray) -> np.ndarray:
        """The tool's next pose, from true or estimated poses: on the bar, with the plug in place, or backed off."""
        plugs, away = self._plugs, self._clearance + _BEYOND
        pose, socket = plug_poses[self._rows, self.plug], socket_poses[self._rows, self.socket]
        destination = site.shifted(socket, plugs.seat[self.plug] + away * self.pulling)
        destination = np.where(
            (self.to_shelf & ~self.pulling)[:, None], plugs.homes[self.plug], destination
        )
        at_bar = site.tool_frame(pose, plugs.bar[self.plug] + away * self.delivered)
        return np.where(
            (self.held & ~self.delivered)[:, None],
            site.carrying(self._tool, pose, destination),
            at_bar,
        )
