"""What the robot knows of the plugs and the sockets: the drawing, its fixes, and its own deeds."""

import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.belief import Belief, Fixes
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Worlds

#: In place of the index of a plug or of a socket.
NONE = -1

_ENOUGH_SIGHTINGS = 8  # steps with a fix from nearby, after which the tool may close in
_NEARBY = 1.6  # m from the camera
_HEADING_SHARE = 0.12  # of a fix's news of a heading, that is taken at each step
_LEVEL_SIGHT = 0.2  # sine of the slope below which a line of sight tells little of a heading


class Knowledge:
    """A thing is the index of a plug, or the number of plugs plus that of a socket.

    Args:
        worlds: gives its memory.
        worksite: the drawing.
        belief: the mean of the fixes of each thing: of a plug's handle, and of a socket's origin.

    Attributes:
        socket_of: (worlds, plugs), the socket that each plug is locked in, or `NONE`.
        held: (worlds,), the plug in the gripper, or `NONE`.
        in_hand: that plug's pose in the tool's frame, over worlds.
        shift: (worlds, 3), m by which the site lay off the drawing, where it was last worked on.
    """

    def __init__(self, worlds: Worlds, worksite: Worksite, belief: Belief) -> None:
        self._worksite = worksite
        self._worlds = worlds.all
        self._bars = worksite.plug_lengths.bar
        self.belief = belief
        self.plug_count = plugs = len(worksite.plugs)
        things = plugs + len(worksite.sockets)
        self._sightings = worlds.array("knowledge.sightings", (things,), np.int64)
        self.socket_of = worlds.array("knowledge.socket_of", (plugs,), np.int64, NONE)
        self.held = worlds.array("knowledge.held", dtype=np.int64, fill=NONE)
        self._in_hand = worlds.array("knowledge.in_hand", (7,), fill=Pose().to_array())
        self.in_hand = Pose.from_array(self._in_hand)
        self.shift = worlds.array("knowledge.shift", (3,))
        self._found_at = worlds.array("knowledge.found_at", (plugs, 3))
        self._was_found = worlds.array("knowledge.was_found", (plugs,), bool)

    def start(self, world: int, socket_of: Ints) -> None:
        """Believe the drawing. `socket_of` is (plugs,): where each starts, or `NONE`."""
        self.socket_of[world] = socket_of
        things = range(self._sightings.shape[1])
        expected = np.array([self._drawn(world, thing).to_array() for thing in things])
        self.belief.start(np.array([world]), expected[None])

    def take_in(self, ids: Ints, fixes: Fixes, sight: Floats) -> None:
        """Learn from the tracker's latest fixes.

        Args:
            ids: the worlds.
            fixes: of each thing.
            sight: (len(ids), things, 3), unit vectors from the camera towards them.
        """
        self.belief.update(ids, fixes)
        counts = ~np.isnan(fixes.times) & (fixes.ranges < _NEARBY)
        self._sightings[ids] += counts
        _turn_to_fixes(ids, counts, fixes.poses, sight, self.belief.poses.attitude)

    def is_located(self, thing: Ints) -> Bools:
        """(worlds,): whether one thing of each world has been seen well enough to close in on."""
        return self._sightings[self._worlds, thing] >= _ENOUGH_SIGHTINGS

    def forget_sightings(self, world: int) -> None:
        """Look anew after a flight, over which the navigation drifts."""
        self._sightings[world] = 0

    def note_shift(self, world: int, thing: int) -> None:
        """Learn the navigation's error from a thing that it has located."""
        positions = self.belief.poses.position[world]
        shift = positions[thing] - self._drawn(world, thing).position
        if thing < self.plug_count and self.socket_of[world, thing] == NONE:
            shift[:2] = self.shift[world, :2]  # a plug may stand anywhere near its home
        never_seen = self.belief.seen_at[world] == 0
        never_seen[thing] = False
        positions[never_seen] += shift - self.shift[world]
        self.shift[world] = shift

    def handles(self, plug: Ints) -> Pose:
        """Of one plug of each world. One on a shelf is upright, as gravity shows best."""
        believed = self.belief.poses[self._worlds, plug]
        home = self._worksite.homes[plug]
        yaw = rotations.to_rotvec(believed.relative_to(home).attitude) * site.X_AXIS
        upright = rotations.multiply(home.attitude, rotations.from_rotvec(yaw))
        on_shelf = self.socket_of[self._worlds, plug] == NONE
        return Pose(believed.position, np.where(on_shelf[:, None], upright, believed.attitude))

    def socket_poses(self, socket: Ints) -> Pose:
        """One socket of each world."""
        return self.belief.poses[self._worlds, self.plug_count + socket]

    def homes(self, plug: Ints) -> Pose:
        """Where one plug of each world is to be stowed: where it was found, or else as drawn."""
        home = self._worksite.homes[plug]
        was_found = self._was_found[self._worlds, plug, None]
        found_at = self._found_at[self._worlds, plug]
        return Pose(np.where(was_found, found_at, home.position + self.shift), home.attitude)

    def take(self, world: int, plug: int, tool: Pose, bar: Pose) -> None:
        """The jaws have shut on a plug. They centre its bar, and leave it free along the pads.

        Args:
            world: which.
            plug: its index.
            tool: the tool's pose.
            bar: where that would be if it held the plug squarely, by the last fixes.
        """
        seen = bar.relative_to(tool)
        offset = seen.position * (1, 1, 0)
        turn = rotations.from_rotvec(rotations.to_rotvec(seen.attitude) * (0, 0, 1))
        on_bar = Pose((self._bars[plug], 0, 0), site.HALF_TURN)
        self._in_hand[world] = (Pose(offset, turn) @ on_bar).to_array()
        self.held[world] = plug
        if self.socket_of[world, plug] == NONE:
            self._found_at[world, plug] = (tool @ self.in_hand[world]).position
            self._was_found[world, plug] = True

    def let_go(self, world: int, tool: Pose) -> None:
        """A held plug stays where this pose of the tool has it."""
        plug = self.held[world]
        if plug == NONE:
            return
        handle = site.along_axis(tool @ self.in_hand[world], self._bars[plug])
        self.belief.poses.position[world, plug] = handle.position
        self.belief.poses.attitude[world, plug] = handle.attitude
        self.held[world] = NONE

    def _drawn(self, world: int, thing: int) -> Pose:
        worksite = self._worksite
        if thing >= self.plug_count:
            return worksite.socket_poses[thing - self.plug_count]
        socket = self.socket_of[world, thing]
        if socket == NONE:
            return site.along_axis(worksite.homes[thing], self._bars[thing])
        seat = worksite.plug_lengths.seat[thing]
        return site.along_axis(worksite.socket_poses[socket], seat + self._bars[thing])


@k.kernel
def _turn_to_fixes(
    ids: Ints, counts: Bools, fixes: Floats, sight: Floats, attitudes: Floats
) -> None:
    """Turn each belief about the vertical, until it agrees with its fix about the line of sight.

    Gravity and the drawing give a thing's slope, and only its heading is in doubt. A fix is far
    better about the line of sight than across it, so this can be quicker than `Belief` is.
    """
    for row, world in enumerate(ids):
        for thing in range(counts.shape[1]):
            if not counts[row, thing]:
                continue
            believed = k.quat(attitudes[world, thing], 0)
            news = k.to_rotvec(k.multiply(k.quat(fixes[row, thing], 3), k.conjugate(believed)))
            line = k.vec(sight[row, thing], 0)
            heading = k.dot(news, line) * line[2] / (line[2] ** 2 + _LEVEL_SIGHT**2)
            turn = k.from_rotvec((0.0, 0.0, _HEADING_SHARE * heading))
            k.put(attitudes[world, thing], 0, k.multiply(turn, believed))
