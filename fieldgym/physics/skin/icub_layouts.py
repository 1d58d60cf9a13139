"""Where the taxels of the iCub's fingertips and palms sit."""

import numpy as np

from fieldgym.io.errors import unknown
from fieldgym.physics.skin.layouts import Taxels
from fieldgym.sim import rotations

#: In the order of their taxel ids.
ICUB_FINGERS = ("index", "middle", "ring", "little", "thumb")

# The right fingertip's points (mm) in the Gazebo plugin of
# 2103simon/icub_haptic_exploration_environment. Most lie under the surface, so they are projected
# onto the phalanx's capsule.
_TIP_POINTS = (
    (12, 3.25, -3.25),
    (12, 6.5, 0),
    (12, 3.25, 3.25),
    (13.5, -1.5, 6.5),
    (13.5, -1.5, -6.5),
    (15, 3.25, 3.25),
    (15, 6.5, 0),
    (15, 3.25, -3.25),
    (19.625, 1.625, -3.25),
    (21.25, 3.25, 0),
    (19.625, 1.625, 3.25),
    (24.5, 0, 0),
)
_TIP_RADIUS = 6.5  # mm
_TIP_AXIS_END = 18.0  # mm along x, where the capsule's dome begins

_PALM_PITCH = 0.005  # m
_PALM_OFFSET = 0.001  # m along y, of cell 0
# The palm is a 5 mm grid. A row runs along y from its first cell; rows step towards the wrist.
# Each cell has the id of the robot's taxel that it stands in for.
_PALM_FIRST_CELLS = (-5, -4, -1, 0, 0, 0, 0, 2)
_PALM_IDS = {
    "right": (
        (123, 122, 121, 120, 127, 102, 99, 98, 97, 96),
        (125, 124, 126, 128, 129, 103, 104, 100, 101),
        (130, 105, 106, 112, 111),
        (116, 117, 113, 115, 110),
        (143, 142, 118, 114, 109),
        (132, 138, 141, 108),
        (133, 134, 137, 140),
        (135, 136),
    ),
    "left": (
        (125, 124, 126, 127, 129, 102, 103, 104, 105, 106),
        (123, 122, 121, 128, 130, 99, 97, 100, 101),
        (120, 98, 96, 113, 116),
        (111, 110, 112, 115, 117),
        (142, 143, 109, 114, 118),
        (141, 138, 132, 108),
        (140, 136, 134, 133),
        (137, 135),
    ),
}


def icub_fingertip(finger: str, side: str = "right") -> Taxels:
    """12 taxels in the last phalanx's frame: x towards the tip, y out of the pad.

    Args:
        finger: "index", "middle", "ring", "little" or "thumb".
        side: "right" or "left".
    """
    if finger not in ICUB_FINGERS:
        raise unknown("finger", finger, ICUB_FINGERS)
    points = np.array(_TIP_POINTS) * (1, 1, _handedness(side))
    on_axis = np.minimum(points, _TIP_AXIS_END) * (1, 0, 0)
    outward = points - on_axis
    normals = outward / rotations.length(outward)[:, None]
    on_surface = on_axis + _TIP_RADIUS * normals
    first_id = len(points) * ICUB_FINGERS.index(finger)
    return Taxels(on_surface / 1000, normals, first_id + np.arange(len(points)))


def icub_palm(side: str = "right") -> Taxels:
    """44 taxels in the hand's frame: x towards the fingers, y towards the little finger.

    Args:
        side: "right" or "left".
    """
    normal = (0, 0, _handedness(side))
    positions = {}
    for row, row_ids in enumerate(_PALM_IDS[side]):
        for cell, taxel in enumerate(row_ids, start=_PALM_FIRST_CELLS[row]):
            positions[taxel] = (-_PALM_PITCH * row, _PALM_OFFSET + _PALM_PITCH * cell, 0.0)
    ids = sorted(positions)
    return Taxels([positions[taxel] for taxel in ids], normal, ids)


def _handedness(side: str) -> int:
    """The factor on z: the left hand is the right one's mirror image."""
    if side not in _PALM_IDS:
        raise unknown("side", side, _PALM_IDS)
    return 1 if side == "right" else -1
