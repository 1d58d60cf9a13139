"""The work site's geometry: public constants, which scripted policies may use too.

The site's origin is on the seabed under the panel, which faces +x. Lengths are in m.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.pose import Pose

X_AXIS = np.array([1.0, 0.0, 0.0])
Z_AXIS = np.array([0.0, 0.0, 1.0])


class Mount(NamedTuple):
    """A socket's gender, and the point of the panel's face on which it stands."""

    gender: str
    foot: tuple[float, float, float]

    def position(self, standoff: float) -> Floats:
        """(3,), the origin of a socket that lies this far in front of the face, to 0.1 mm."""
        return along_axis(Pose(self.foot, SOCKET_ATTITUDE), standoff).position.round(4)


#: The socket of DAVE's first demo.
LONE_SOCKET = {"socket": Mount("female", (0.419, 0.31, 1.259))}
#: The sockets of its second.
SOCKETS = {
    "receptacle1": Mount("male", (0.424, 0.31, 1.254)),
    "socket": Mount("female", (0.419, -0.125, 1.259)),
    "receptacle3": Mount("male", (0.424, 0.98, 1.254)),
}
#: Every socket faces up and out at 45 degrees.
SOCKET_ATTITUDE = np.array([math.cos(math.pi / 8), 0, -math.sin(math.pi / 8), 0])

SHELF_TOP = 1.1
SHELF_X = (-0.25, 0.75)
SHELF_Y = (1.95, 3.45)
#: The x and y at which each plug stands on the shelf, alone or with the other.
HOMES = {
    ("male",): [(0.25, 2.7)],
    ("male", "female"): [(0.25, 2.35), (0.25, 3.05)],
}
#: The attitude of a plug that stands on its nose.
UPRIGHT = np.array([math.sqrt(0.5), 0, -math.sqrt(0.5), 0])
#: Where the plugs' leads come from.
REEL = np.array([-0.32, 1.72, 1.55])

#: About z: from a connector's frame, whose x points back, to that of a tool that holds the plug.
HALF_TURN = np.array([0.0, 0.0, 0.0, 1.0])
#: The attitude of a level vehicle whose bow points at the panel.
FACING_PANEL = HALF_TURN

#: The least upward component of a standing plug's axis.
STANDING = 0.95


def home_poses(plugs: tuple[str, ...], noses: Floats) -> Pose:
    """Where plugs stand on the shelf, given the place of each one's nose along its axis."""
    positions = np.column_stack([HOMES[plugs], SHELF_TOP - noses])
    return Pose(positions, np.tile(UPRIGHT, (len(plugs), 1)))


def level_attitude(heading: Floats) -> Floats:
    """Quaternions (rows, 4) of level frames, from (rows,) rad away from facing the panel."""
    return rotations.from_rotvec(np.outer(heading + np.pi, Z_AXIS))


def heading_of(attitude: Floats) -> Floats:
    """(rows,) rad by which vehicles face away from the panel, from their quaternions (rows, 4)."""
    _, _, heading = rotations.to_rpy(rotations.multiply(HALF_TURN, attitude)).T
    return heading


def tool_drift(hull: Pose, twist: Floats, tool: Pose) -> tuple[Floats, Floats]:
    """The m/s and rad/s that a tool would have if its arm were still, in its own frame.

    Args:
        hull: the vehicle's pose, for each row.
        twist: (rows, 6), its velocity in the site's axes, then its spin in its own.
        tool: the tool's pose at the site.
    """
    linear, angular = np.hsplit(twist, 2)
    spin = rotations.rotate(hull.attitude, angular)
    velocity = linear + rotations.cross(spin, tool.position - hull.position)
    return rotations.unrotate(tool.attitude, velocity), rotations.unrotate(tool.attitude, spin)


def along_axis(pose: Pose, distance: Floats | float) -> Pose:
    """Poses moved along their own x axes."""
    axis = rotations.rotate(pose.attitude, X_AXIS)
    return Pose(pose.position + axis * np.asarray(distance)[..., None], pose.attitude)


def tool_frame(connector: Pose, distance: Floats | float) -> Pose:
    """A point on a connector's x axis, with the axes of a tool that holds the plug."""
    point = along_axis(connector, distance).position
    return Pose(point, rotations.multiply(connector.attitude, HALF_TURN))


def carrying(tool: Pose, plug: Pose, destination: Pose) -> Pose:
    """Where the tool must go for the plug that it holds to be at `destination`."""
    turn = rotations.multiply(destination.attitude, rotations.conjugate(plug.attitude))
    position = destination.position + rotations.rotate(turn, tool.position - plug.position)
    return Pose(position, rotations.multiply(turn, tool.attitude))


def choose(condition: Bools, if_true: Pose, if_false: Pose) -> Pose:
    """One of two poses for each row, as `np.where` chooses numbers."""
    mask = condition[:, None]
    return Pose(
        np.where(mask, if_true.position, if_false.position),
        np.where(mask, if_true.attitude, if_false.attitude),
    )


def on_shelf(plug: Pose, nose: Floats, tolerance: float) -> Bools:
    """Whether plugs stand on the shelf.

    Args:
        plug: a pose for each row.
        nose: (rows,), the place of each one's nose along its axis.
        tolerance: how far the nose may be from the shelf's top.
    """
    axis = rotations.rotate(plug.attitude, X_AXIS)
    x, y, z = (plug.position + axis * nose[:, None]).T
    over_shelf = (SHELF_X[0] < x) & (x < SHELF_X[1]) & (SHELF_Y[0] < y) & (y < SHELF_Y[1])
    touching = np.abs(z - SHELF_TOP) < tolerance
    upright = axis[:, 2] > STANDING
    return over_shelf & touching & upright
