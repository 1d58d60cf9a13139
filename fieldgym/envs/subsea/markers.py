"""The square marker around a socket's foot, which the robot's camera tracks."""

import mujoco
import numpy as np

from fieldgym.sim.pose import Pose
from fieldgym.sim.specs import SCENERY_GROUP

# From a socket's axes, whose x points out of it, to a marker's, whose z does.
_FACING_OUT = (np.sqrt(0.5), 0.0, np.sqrt(0.5), 0.0)
_THICKNESS = 0.001  # m of the plate, and of the paint on it
_DOT = 0.09  # half the side of a corner's dot, as a share of the marker's side
_PLATE_COLOUR = (0.85, 0.85, 0.8, 1.0)
_DOT_COLOUR = (0.03, 0.03, 0.03, 1.0)


def marker_name(socket: str) -> str:
    """The name of the site that a socket's marker has."""
    return f"{socket}/marker"


def marker_pose(standoff: float) -> Pose:
    """A marker in the frame of its socket, whose origin is `standoff` m before the panel's face."""
    return Pose((2 * _THICKNESS - standoff, 0.0, 0.0), _FACING_OUT)


def add_marker(spec: mujoco.MjSpec, socket: str, standoff: float, side: float) -> None:
    """Add a pale plate with a dark dot at each corner of a square of `side` m. Nothing hits it."""
    body = spec.body(socket)
    pose = marker_pose(standoff)
    body.add_site(name=marker_name(socket), pos=pose.position, quat=pose.attitude, group=4)

    def paint(centre: tuple[float, float, float], half: float, colour: tuple[float, ...]) -> None:
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=(half, half, _THICKNESS),
            pos=pose.apply(centre),
            quat=pose.attitude,
            rgba=colour,
            group=SCENERY_GROUP,
            contype=0,
            conaffinity=0,
            density=0,
        )

    paint((0.0, 0.0, -_THICKNESS), (0.5 + 1.5 * _DOT) * side, _PLATE_COLOUR)
    for x in (-side / 2, side / 2):
        for y in (-side / 2, side / 2):
            paint((x, y, 0.0), _DOT * side, _DOT_COLOUR)
