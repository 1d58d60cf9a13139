"""What PlugTeam's worker makes of the fixes that reach it, in each version.

A fix is the seat's pose in the tool frame at an earlier instant, so the worker keeps a short log.
"""

import numpy as np

from fieldgym.envs.subsea.belief import Belief, Fixes
from fieldgym.envs.subsea.team_link import WORKER, TeamLink
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Worlds

_TOOL, _ESTIMATE = range(2)  # the poses in each entry of the log
_SPARE_ENTRIES = 3


class FixLog:
    """The worker's tool and its estimate of the seat, back to the oldest packet that can arrive."""

    def __init__(self, worlds: Worlds, link: TeamLink, dt: float) -> None:
        self._link = link
        self._dt = dt
        # The newest entry first.
        self._log = worlds.array("log", (link.longest_flight + _SPARE_ENTRIES, 2, 7))

    def note(self, ids: Ints, tool: Pose, estimate: Pose) -> None:
        """Add this step's poses, each (len(ids),), in the frame that the worker navigates in."""
        self._log[ids, 1:] = self._log[ids, :-1]
        self._log[ids, 0, _TOOL] = tool.to_array()
        self._log[ids, 0, _ESTIMATE] = estimate.to_array()

    def correct(self, correction: Floats) -> None:
        """In -v0: where a fix has just arrived, set what it adds to the worker's own estimate.

        Args:
            correction: (worlds, 6), an offset and a rotation vector, changed in place.
        """
        ids = np.flatnonzero(self._link.arrived()[:, WORKER])
        if not len(ids):
            return
        measured = self._then(ids, _TOOL) @ self._fix(ids)
        believed = self._then(ids, _ESTIMATE)
        offset = measured.position - believed.position
        turn = rotations.multiply(measured.attitude, rotations.conjugate(believed.attitude))
        correction[ids] = np.hstack([offset, rotations.to_rotvec(turn)])

    def inform(self, belief: Belief, now: Floats) -> None:
        """In -v1: give the fixes that have just arrived to the filter that a tracker's go to.

        Args:
            belief: the worker's, of the seat.
            now: (worlds,), s since each episode began.
        """
        ids = np.flatnonzero(self._link.arrived()[:, WORKER])
        if not len(ids):
            return
        fix = self._fix(ids)
        measured = self._then(ids, _TOOL) @ fix
        taken_at = now[ids] - self._link.age()[ids, WORKER]
        # The spotter had both in view, so it was the further off the further they were apart.
        ranges = rotations.length(fix.position)
        belief.update(ids, Fixes(measured.to_array()[:, None], taken_at[:, None], ranges[:, None]))

    def _fix(self, ids: Ints) -> Pose:
        position, rotation = np.hsplit(self._link.messages()[ids, WORKER], 2)
        return Pose(position, rotations.from_rotvec(rotation))

    def _then(self, ids: Ints, which: int) -> Pose:
        """One of the logged poses, at the instant of the latest fix."""
        steps_ago = np.rint(self._link.age()[ids, WORKER] / self._dt).astype(int)
        return Pose.from_array(self._log[ids, steps_ago, which])
