"""How far each world has come with its present goal, and where the tool is needed next."""

import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.plugs import FreePlugs
from fieldgym.physics.mating import Mating, State
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose

STAGES = ("approach", "grasp", "carry", "mate", "unmate", "retreat")
_APPROACH, _GRASP, _CARRY, _MATE, _UNMATE, _RETREAT = range(len(STAGES))

_WITHIN_REACH = 0.3  # m from the bar, or the seat, at which the next stage begins
_BEYOND = 0.15  # m past the clearance, to which the target leads
_SET_DOWN = 0.005  # m from the shelf's top, within which a plug stands on it


class Progress:
    """The true state of each world's goal. Every attribute is an array over worlds.

    Attributes:
        plug: the index of the goal's plug.
        place: where it must go: a socket's index, then "clear", then "shelf".
        to_clear, to_shelf: whether that is one of the last two.
        held: whether the jaws hold the plug.
        latched: whether it is joined or fixed in a socket.
        fixed: whether it is fixed.
        socket: the one that the plug is in, else the one that it is for, else the nearest.
        pulling: whether it has to come out of that socket.
        delivered: whether it is locked in its socket, or stands on the shelf, as it should.
        arrived: whether enough is done for a goal that others follow.
        finished: whether enough is done for the last goal.
        stage: an index into `STAGES`.
    """

    def __init__(
        self,
        plugs: FreePlugs,
        mating: Mating,
        sockets: Pose,
        tool: Pose,
        goal: Ints,
        clearance: Floats,
    ) -> None:
        """Assess the goals.

        Args:
            plugs: the scene's plugs.
            mating: the sockets' latches.
            sockets: each socket's pose at the site.
            tool: the tool's, in each world.
            goal: (worlds, 2), a plug and a place.
            clearance: (worlds,), m that the gripper must back off or a plug must come out.
        """
        self._plugs = plugs
        self._tool = tool
        self._clearance = clearance
        worlds = self._worlds = np.arange(len(goal))
        socket_count = len(sockets.position)
        self.plug, self.place = goal.T
        self.to_clear = self.place == socket_count
        self.to_shelf = self.place == socket_count + 1

        in_each_socket = mating.partner == self.plug[:, None]
        self.held = plugs.held[worlds, self.plug]
        self.latched = in_each_socket.any(axis=1)
        self.fixed = (in_each_socket & (mating.state == State.FIXED)).any(axis=1)

        pose = plugs.poses[worlds, self.plug]
        from_sockets = rotations.length(pose.position[:, None] - sockets.position)
        from_seats = from_sockets - plugs.lengths.seat[self.plug, None]
        takes_nearest = self.latched | self.to_clear | self.to_shelf
        self.socket = np.where(takes_nearest, from_seats.argmin(axis=1), self.place)
        self.pulling = self.to_clear | (self.latched & (self.socket != self.place))

        bar = site.along_axis(pose, plugs.lengths.bar[self.plug])
        from_bar = rotations.length(tool.position - bar.position)
        nose = plugs.lengths.nose[self.plug]
        standing = ~self.held & plugs.worksite.stands_on_shelf(pose, nose, _SET_DOWN)
        pulled_free = self.to_clear & self.held & ~self.latched
        pulled_clear = pulled_free & (from_seats.min(axis=1) > clearance)
        backed_off = ~self.held & (from_bar > clearance)
        self.delivered = np.where(self.to_shelf, standing, self.fixed & ~self.pulling)
        self.arrived = pulled_clear | self.delivered
        self.finished = pulled_clear | (self.delivered & backed_off)

        near_seat = from_seats[worlds, self.socket] < _WITHIN_REACH
        latest_first = {
            _RETREAT: self.delivered | pulled_free,
            _UNMATE: self.held & self.pulling,
            _MATE: self.held & near_seat,
            _CARRY: self.held,
            _GRASP: from_bar < _WITHIN_REACH,
        }
        self.stage = np.select(list(latest_first.values()), list(latest_first), _APPROACH)

    def target(self, plug_poses: Pose, socket_poses: Pose) -> Pose:
        """The tool's next pose: on the bar, with the plug in place, or backed off.

        Args:
            plug_poses: true or estimated, at the site, over (worlds, plugs).
            socket_poses: likewise, over (worlds, sockets).
        """
        lengths = self._plugs.lengths
        away = self._clearance + _BEYOND
        plug = plug_poses[self._worlds, self.plug]
        socket = socket_poses[self._worlds, self.socket]

        on_socket_axis = site.along_axis(socket, lengths.seat[self.plug] + away * self.pulling)
        home = self._plugs.homes[self.plug]
        destination = site.choose(self.to_shelf & ~self.pulling, home, on_socket_axis)
        with_plug = site.carrying(self._tool, plug, destination)
        without_plug = site.tool_frame(plug, lengths.bar[self.plug] + away * self.delivered)
        return site.choose(self.held & ~self.delivered, with_plug, without_plug)
