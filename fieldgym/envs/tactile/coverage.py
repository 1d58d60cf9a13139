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

    def update(self, chosen: Ints, positions: Floats, attitudes: Floats, touches: Floats) -> Floats:
        """Mark the surface near some touches, and return the share that each world has gained.

        Args:
            chosen: (worlds,) the index of each world's object.
            positions: (worlds, objects, 3) m, of every object in the world frame.
            attitudes: (worlds, objects, 4), likewise.
            touches: (worlds, pads, 3) m, in the world frame, and NaN for an untouched pad.
        """
        return _cover(self.points, chosen, positions, attitudes, touches, self.covered)

    def share(self) -> Floats:
        """(worlds,) from 0 to 1."""
        return _share(self.covered)


@k.kernel
def _share(covered: Bools) -> Floats:
    shares = np.empty(len(covered))
    for world, marks in enumerate(covered):
        shares[world] = marks.sum() / _POINTS
    return shares


@k.kernel
def _cover(
    points: Floats,
    chosen: Ints,
    positions: Floats,
    attitudes: Floats,
    touches: Floats,
    covered: Bools,
) -> Floats:
    gained = np.zeros(len(touches))
    for world, own in enumerate(chosen):
        surface = points[own]
        position = k.vec(positions[world, own], 0)
        attitude = k.quat(attitudes[world, own], 0)
        for pad in range(touches.shape[1]):
            touch = k.unrotate(attitude, k.sub(k.vec(touches[world, pad], 0), position))
            if not math.isfinite(touch[0]):
                continue
            for point in range(len(surface)):
                offset = k.sub(k.vec(surface[point], 0), touch)
                if k.dot(offset, offset) < _NEAR**2 and not covered[world, point]:
                    covered[world, point] = True
                    gained[world] += 1 / _POINTS
    return gained
