"""How much of an object's surface has been touched. It is for the reward, not for the agent."""

import math
from collections.abc import Sequence

import numpy as np

from fieldgym.envs.tactile.objects import RigidObject
from fieldgym.physics import Worlds
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Bools, Floats, Ints

_POINTS = 128  # that stand for an object's surface
_NEAR = 0.012  # m from a touch within which the surface counts as covered


class Coverage:
    """The points of each world's object that have been near a touch.

    Args:
        objects: all that a world may hold.
        worlds: where the marks are kept.

    Attributes:
        points: (objects, points, 3) m, spread over each object, in its frame.
        covered: (worlds, points) the marks.
    """

    def __init__(self, objects: Sequence[RigidObject], worlds: Worlds) -> None:
        self.points = np.array([each.surface_points(_POINTS) for each in objects])
        self.covered = worlds.array("covered", (_POINTS,), bool)

    def update(self, chosen: Ints, touches: Floats) -> Floats:
        """Mark the surface near some touches, and return the share that each world has gained.

        Args:
            chosen: (worlds,) the index of each world's object.
            touches: (worlds, pads, 3) m, in that object's frame, and NaN for an untouched pad.
        """
        before = self.share()
        _cover(self.points, chosen, touches, self.covered)
        return self.share() - before

    def share(self) -> Floats:
        """(worlds,) from 0 to 1."""
        return np.count_nonzero(self.covered, axis=1) / _POINTS


@k.kernel
def _cover(points: Floats, chosen: Ints, touches: Floats, covered: Bools) -> None:
    for world in range(len(touches)):
        surface = points[chosen[world]]
        for pad in range(touches.shape[1]):
            touch = k.vec(touches[world, pad], 0)
            if not math.isfinite(touch[0]):
                continue
            for point in range(len(surface)):
                offset = k.sub(k.vec(surface[point], 0), touch)
                covered[world, point] |= k.dot(offset, offset) < _NEAR**2
