"""Where a robot believes its targets to be, from the fixes that it has had of them.

It uses readings only, and no simulation, so a real robot can run it too.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose

#: From a name and the shape of one row to zeroed memory, (rows, *shape). `Worlds.array` is one.
Allocator = Callable[[str, tuple[int, ...]], Floats]

# A position is averaged briefly, as the navigation that it is placed by drifts. A marker's tilt is
# far noisier than the vehicle's, and is averaged for longer. Its error grows as the square of the
# range, so a fix from beyond a few marker sizes counts for less.
_POSITION_MEMORY = 0.5  # s
_ATTITUDE_MEMORY = 4.0  # s
_NEAR_MARKER = 4.0  # marker sizes
_SAME_FRAME = 0.015  # s between two times of one fix, as clocks that add steps up give them


class Fixes(NamedTuple):
    """The latest sighting of each target.

    Attributes:
        poses: (rows, targets, 7), in the frame of the vehicle's navigation.
        times: (rows, targets), s at which each was taken, or NaN where there is none.
        ranges: (rows, targets), m from the camera at that time.
    """

    poses: Floats
    times: Floats
    ranges: Floats


class Belief:
    """A running mean of each target's fixes, in the frame of the vehicle's navigation.

    Args:
        allocate: gives its memory.
        targets: how many it follows.
        marker_size: m, the side of their markers.

    Attributes:
        poses: a live `Pose` of (rows, targets). Before a first fix, it is what `start` was told.
        seen_at: (rows, targets), s at which the newest fix was taken.
    """

    def __init__(self, allocate: Allocator, targets: int, marker_size: float) -> None:
        self._near = _NEAR_MARKER * marker_size
        self._poses = allocate("belief.poses", (targets, 7))
        self.poses = Pose.from_array(self._poses)
        self.seen_at = allocate("belief.seen_at", (targets,))
        self._fixes = allocate("belief.fixes", (targets,))

    def start(self, rows: Ints, expected: Floats, time: float = 0.0) -> None:
        """Forget all fixes.

        Args:
            rows: which.
            expected: (len(rows), targets, 7), where the targets are thought to be.
            time: s, now.
        """
        self._poses[rows] = expected
        self.seen_at[rows] = time
        self._fixes[rows] = 0

    def update(self, rows: Ints, fixes: Fixes) -> None:
        """Take in the latest fixes of some rows. One that was given before changes nothing."""
        _take_in(rows, *fixes, self._near, self._poses, self.seen_at, self._fixes)


@k.kernel
def _take_in(
    rows: Ints,
    fixes: Floats,
    times: Floats,
    ranges: Floats,
    near: float,
    poses: Floats,
    seen_at: Floats,
    counts: Floats,
) -> None:
    for number, row in enumerate(rows):
        for target in range(poses.shape[1]):
            time = times[number, target]
            interval = time - seen_at[row, target]
            is_first = counts[row, target] == 0
            if math.isnan(time) or (interval < _SAME_FRAME and not is_first):
                continue
            seen_at[row, target] = time
            counts[row, target] += 1

            # The first positions count equally. Later, the older ones fade.
            interval = k.clip(interval, 0.0, _POSITION_MEMORY)
            fading = 1 - math.exp(-interval / _POSITION_MEMORY)
            position_share = max(1 / counts[row, target], fading)
            trust = min(near / max(ranges[number, target], 1e-6), 1.0) ** 4
            attitude_share = 1 - math.exp(-trust * interval / _ATTITUDE_MEMORY)
            pose = poses[row, target]
            fix = fixes[number, target]
            shift = k.sub(k.vec(fix, 0), k.vec(pose, 0))
            turn = k.to_rotvec(k.multiply(k.quat(fix, 3), k.conjugate(k.quat(pose, 3))))
            k.put(pose, 0, k.add(k.vec(pose, 0), k.scale(shift, position_share)))
            partial_turn = k.from_rotvec(k.scale(turn, attitude_share))
            k.put(pose, 3, k.multiply(partial_turn, k.quat(pose, 3)))
