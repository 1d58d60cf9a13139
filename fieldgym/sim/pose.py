"""Positions with their attitudes, over any leading axes, for task logic outside kernels."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats

__all__ = ["Pose"]


@dataclasses.dataclass(frozen=True, init=False, eq=False, slots=True)
class Pose:
    """Where a frame lies in its parent frame. `world_from_a @ a_from_b` is `world_from_b`.

    The leading axes of the two arrays broadcast, and no row depends on another.

    Attributes:
        position: (..., 3), m.
        attitude: (..., 4), unit quaternions (w, x, y, z).
    """

    position: Floats
    attitude: Floats

    def __init__(self, position: ArrayLike = (0, 0, 0), attitude: ArrayLike = (1, 0, 0, 0)) -> None:
        object.__setattr__(self, "position", np.asarray(position, float))
        object.__setattr__(self, "attitude", np.asarray(attitude, float))

    @classmethod
    def from_array(cls, rows: Floats) -> "Pose":
        """A live view of (..., 7) `rows` that are laid out as a free joint's `qpos`."""
        return cls(rows[..., :3], rows[..., 3:])

    def to_array(self) -> Floats:
        """New (..., 7) rows, laid out as a free joint's `qpos`."""
        lead = np.broadcast_shapes(self.position.shape[:-1], self.attitude.shape[:-1])
        rows = np.empty((*lead, 7))
        rows[..., :3] = self.position
        rows[..., 3:] = self.attitude
        return rows

    def __matmul__(self, child: "Pose") -> "Pose":
        return Pose(self.apply(child.position), rotations.multiply(self.attitude, child.attitude))

    def __getitem__(self, index: Any) -> "Pose":
        """Some of the poses, by an index into the leading axes."""
        return Pose(self.position[index], self.attitude[index])

    def inverse(self) -> "Pose":
        """Where the parent frame lies in this one."""
        position = -rotations.unrotate(self.attitude, self.position)
        return Pose(position, rotations.conjugate(self.attitude))

    def apply(self, points: ArrayLike) -> Floats:
        """`points` (..., 3) of this frame, in the parent frame."""
        return self.position + rotations.rotate(self.attitude, points)

    def locate(self, points: ArrayLike) -> Floats:
        """`points` (..., 3) of the parent frame, in this frame."""
        return rotations.unrotate(self.attitude, np.subtract(points, self.position))

    def shifted(self, offset: ArrayLike) -> "Pose":
        """This frame, moved by `offset` (..., 3) along its own axes."""
        return Pose(self.apply(offset), self.attitude)

    def relative_to(self, other: "Pose") -> "Pose":
        """This frame as seen from an `other` of the same parent: `other.inverse() @ self`."""
        attitude = rotations.multiply(rotations.conjugate(other.attitude), self.attitude)
        return Pose(other.locate(self.position), attitude)
