"""What the scripted subsea agent makes of an observation: which skill its step needs, and where.

`seen` holds the observation's channels by name, with a row for each world.
"""

from collections.abc import Mapping

import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import PlugLengths
from fieldgym.envs.subsea.job_config import JobConfig
from fieldgym.physics.mating import State
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.pose import Pose

VERBS = ("goto", "grasp", "mate", "release", "unmate", "stow", "hover", "rest")
GOTO, GRASP, MATE, RELEASE, UNMATE, STOW, HOVER, REST = range(len(VERBS))

#: A step: indices of a verb, a plug and a socket, and for `goto` a position (m) and heading (rad).
STEP = np.dtype(
    [("verb", int), ("plug", int), ("socket", int), ("position", float, 3), ("heading", float)]
)
#: In place of the plug or socket of a step that names none.
NONE = -1

_AT_SEAT = 0.2  # m from a seat, within which that socket's state is the plug's
_IN_SOCKET = 0.15  # m from a socket's origin, within which a plug is taken to be in it
_IN_GRIPPER = 0.2  # m from the tool, within which a bar is still between the jaws
_ON_SHELF = 0.05  # m by which a standing plug's estimate may miss the shelf's top
_MARGIN = 0.05  # m beyond the clearance, for the error of the estimates
_HOVER_DISTANCE = 0.45  # m in front of a socket


class Situation:
    """How each world stands with its step. Every attribute is an array over worlds.

    Attributes:
        seen: the observation.
        tool: the tool's pose at the site.
        plug: the index of the step's plug.
        socket: the index of the socket that matters now.
        skill: the verb that the step needs now, which may be to mend what went wrong.
        held: whether the jaws hold the plug.
        latched: whether it is joined or fixed in a socket.
        plug_length: m from the tool point to the held plug's nose.
    """

    def __init__(
        self, seen: Mapping[str, Floats], step: np.ndarray, config: JobConfig, lengths: PlugLengths
    ) -> None:
        """Read an observation, given each world's `STEP`."""
        worlds = np.arange(len(step))
        plugs, sockets = _estimated_poses(seen)
        self.seen = seen
        self.tool = Pose.from_array(seen["tool_pose"])
        self.plug = step["plug"]
        self.plug_length = lengths.bar[self.plug] - lengths.nose[self.plug]
        self._verb = step["verb"]
        self._seat = lengths.seat[self.plug]
        self._home = site.home_poses(config.plugs, lengths.nose)[self.plug]
        self._pose = plugs[worlds, self.plug]
        self._bar = site.tool_frame(self._pose, lengths.bar[self.plug])

        from_sockets = rotations.length(self._pose.position[:, None] - sockets.position)
        from_seats = from_sockets - self._seat[:, None]
        nearest = from_seats.argmin(axis=1)
        from_seat = from_seats.min(axis=1)
        latch = np.where(from_seat < _AT_SEAT, seen["latches"][worlds, nearest], State.FREE)
        self.held = seen["held"][worlds, self.plug] > 0
        self.latched = latch != State.FREE

        clearance = config.clearance + _MARGIN
        at_own_socket = nearest == step["socket"]
        self._mated = (latch == State.FIXED) & at_own_socket
        self._standing = ~self.held & site.on_shelf(self._pose, lengths.nose[self.plug], _ON_SHELF)
        self._backed_off = rotations.length(self.tool.position - self._bar.position) > clearance
        self._pulled_clear = self.held & ~self.latched & (from_seat > clearance)

        self.skill = self._skill_needed(at_own_socket)
        names_no_socket = (step["socket"] == NONE) & (self.skill != HOVER)
        self.socket = np.where((self.skill == UNMATE) | names_no_socket, nearest, step["socket"])
        self._socket_pose = sockets[worlds, self.socket]

    def _skill_needed(self, at_own_socket: Bools) -> np.ndarray:
        to_mate = self._verb == MATE
        to_stow = self._verb == STOW
        to_unmate = self._verb == UNMATE
        delivered = (to_mate & self._mated) | (to_stow & self._standing)
        lost = (to_mate | to_stow | to_unmate) & ~self.held
        stuck = self.latched & (to_stow | (to_mate & ~at_own_socket))
        return np.select([delivered, lost, stuck], [RELEASE, GRASP, UNMATE], self._verb)

    def target(self) -> Pose:
        """Where the tool works: on the bar, with the plug in place, or in front of a socket."""
        seat = site.along_axis(self._socket_pose, self._seat)
        place = site.choose(self.skill == STOW, self._home, seat)
        carrying = np.isin(self.skill, (MATE, UNMATE, STOW))
        at_plug = site.choose(carrying, site.carrying(self.tool, self._pose, place), self._bar)
        hovering = (self.skill == HOVER) & (self.socket != NONE)
        return site.choose(hovering, site.tool_frame(self._socket_pose, _HOVER_DISTANCE), at_plug)

    def step_is_done(self, arrived: Bools) -> Bools:
        """Whether each world may take its next step, given whether its vehicle has arrived."""
        done = {
            GOTO: arrived,
            GRASP: self.held,
            MATE: self._mated,
            RELEASE: ~self.held & self._backed_off,
            UNMATE: self._pulled_clear,
            STOW: self._standing & self._backed_off,
            HOVER: arrived,
        }
        return np.select([self._verb == verb for verb in done], list(done.values()), False)


def goal_step(seen: Mapping[str, Floats], config: JobConfig, lengths: PlugLengths) -> np.ndarray:
    """Each world's observed goal, as a `STEP`."""
    socket_count = len(config.sockets)
    place = seen["goal_place"].argmax(axis=1)
    to_socket = place < socket_count
    to_clear = place == socket_count
    step = np.zeros(len(place), STEP)
    step["verb"] = np.select([to_socket, to_clear], [MATE, UNMATE], STOW)
    step["plug"] = seen["goal_plug"].argmax(axis=1)
    step["socket"] = np.where(to_socket, place, NONE)

    # A plug that the goal before left in the gripper is let go or stowed first.
    plugs, sockets = _estimated_poses(seen)
    bars = site.along_axis(plugs, lengths.bar)
    tool = Pose.from_array(seen["tool_pose"])
    from_bars = rotations.length(bars.position - tool.position[:, None])
    nearest = from_bars.argmin(axis=1)
    has_other_plug = (nearest != step["plug"]) & (from_bars.min(axis=1) < _IN_GRIPPER)
    other_position = plugs.position[np.arange(len(place)), nearest]
    from_sockets = rotations.length(other_position[:, None] - sockets.position)
    in_socket = from_sockets.min(axis=1) < _IN_SOCKET
    step["verb"][has_other_plug] = np.where(in_socket, RELEASE, STOW)[has_other_plug]
    step["plug"][has_other_plug] = nearest[has_other_plug]
    step["socket"][has_other_plug] = NONE
    return step


def _estimated_poses(seen: Mapping[str, Floats]) -> tuple[Pose, Pose]:
    """Of the plugs, over (worlds, plugs), and of the sockets, over (worlds, sockets)."""
    worlds = len(seen["held"])
    plugs = Pose.from_array(seen["plug_poses"].reshape(worlds, -1, 7))
    sockets = Pose.from_array(seen["socket_poses"].reshape(worlds, -1, 7))
    return plugs, sockets
