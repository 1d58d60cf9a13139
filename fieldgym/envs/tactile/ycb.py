"""32 objects of the YCB set (Calli et al., 2015), as primitives with the real masses and sizes.

Masses here are in grams, and lengths in millimetres, with full sizes. Colours and labels are only
suggestions of the real ones.
"""

import dataclasses
import itertools
import math
from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.envs.tactile.objects import Piece, RigidObject
from fieldgym.io.errors import unknown
from fieldgym.sim import rotations

__all__ = ["NAMES", "ycb_object"]

_Point = Sequence[float]

_BLACK = "232326"
_BLUE = "2350aa"
_BRICK = "a8503c"
_BROWN = "643c23"
_GREEN = "3c9646"
_LIME = "c8e13c"
_ORANGE = "f08018"
_PEACH = "f5a064"
_PEAR = "96b43c"
_PLUM = "5f2850"
_RED = "c8201e"
_TIN = "bec3c8"
_WHITE = "f0f0eb"
_WOOD = "d2af78"
_YELLOW = "f0cd28"

_PAINT = 0.4  # mm by which a label is wider than what it is on
_CAN_RIM = 3  # mm of bare tin above and below a label
_WALL = 4.0  # mm, the thickness of a bowl or a mug
_STAVES = 12  # boards that make up such a wall
_STICKER = 16.5  # mm


def _piece(kind: str, sizes: _Point, at: _Point, colour: str, quat: _Point = (1, 0, 0, 0)) -> Piece:
    half_sizes = tuple(size / 2000 for size in sizes)
    position = tuple(coordinate / 1000 for coordinate in at)
    red, green, blue = (channel / 255 for channel in bytes.fromhex(colour))
    return Piece(kind, half_sizes, position, (red, green, blue, 1.0), tuple(quat))


def _box(x: float, y: float, z: float, colour: str, base: float = 0) -> Piece:
    return _piece("box", (x, y, z), (0, 0, base + z / 2), colour)


def _drum(diameter: float, height: float, colour: str, base: float = 0, x: float = 0) -> Piece:
    return _piece("cylinder", (diameter, height, 0), (x, 0, base + height / 2), colour)


def _ball(diameter: float, colour: str, at: _Point | None = None) -> Piece:
    return _piece("sphere", (diameter, 0, 0), at or (0, 0, diameter / 2), colour)


def _egg(x: float, y: float, z: float, colour: str) -> Piece:
    return _piece("ellipsoid", (x, y, z), (0, 0, z / 2), colour)


def _rod(diameter: float, start: _Point, end: _Point, colour: str, kind: str = "capsule") -> Piece:
    quat = np.empty(4)
    mujoco.mju_quatZ2Vec(quat, np.subtract(end, start, dtype=float))
    middle = np.add(start, end) / 2
    sizes = (diameter, math.dist(start, end), 0)
    return _piece(kind, sizes, middle.tolist(), colour, quat.tolist())


def _bent_rod(diameter: float, colour: str, points: Sequence[_Point]) -> list[Piece]:
    return [_rod(diameter, start, end, colour) for start, end in itertools.pairwise(points)]


def _paint(piece: Piece) -> Piece:
    return dataclasses.replace(piece, solid=False)


def _vessel(foot: float, rim: float, height: float, colour: str) -> list[Piece]:
    """A disc and a ring of thin boards, whose outer diameter goes from `foot` to `rim`."""
    flare = math.atan2((rim - foot) / 2, height)
    board_width = (rim - _WALL) * math.tan(math.pi / _STAVES)
    board_length = (height - _WALL * math.sin(flare)) / math.cos(flare)
    board_sizes = (_WALL, board_width, board_length)
    radius = (foot + rim) / 4 - _WALL / 2
    pieces = [_drum(foot - _WALL, _WALL, colour)]
    for angle in np.linspace(0, 2 * math.pi, _STAVES, endpoint=False).tolist():
        at = (radius * math.cos(angle), radius * math.sin(angle), height / 2)
        attitude = rotations.from_rpy((0, flare, angle))
        pieces.append(_piece("box", board_sizes, at, colour, attitude.tolist()))
    return pieces


def _can(diameter: float, height: float, upper: str, lower: str) -> list[Piece]:
    """A tin whose label has an upper and a lower colour."""
    band = height / 2 - _CAN_RIM
    return [
        _drum(diameter, height, _TIN),
        _paint(_drum(diameter + _PAINT, band, lower, base=_CAN_RIM)),
        _paint(_drum(diameter + _PAINT, band, upper, base=height / 2)),
    ]


def _carton(x: float, y: float, z: float, colour: str, label_colour: str) -> list[Piece]:
    """A box with a label on its front if it stands, or on its top if it lies."""
    if z > y:
        label = _box(0.75 * x, y + _PAINT, 0.4 * z, label_colour, base=0.4 * z)
    else:
        label = _box(0.75 * x, 0.4 * y, 1, label_colour, base=z - 0.8)
    return [_box(x, y, z, colour), _paint(label)]


def _fruit(diameter: float, colour: str) -> list[Piece]:
    stalk = _drum(4, 2, _BROWN, base=diameter - 1.5)
    return [_ball(diameter, colour), _paint(stalk)]


def _seamed_ball(diameter: float, colour: str, seam_colour: str) -> list[Piece]:
    # The seam is the rim of a thin, tilted disc through the ball's centre.
    below = (-0.8, 0, diameter / 2 - 0.6)
    above = (0.8, 0, diameter / 2 + 0.6)
    seam = _rod(diameter + 0.3, below, above, seam_colour, "cylinder")
    return [_ball(diameter, colour), _paint(seam)]


def _mustard_bottle() -> list[Piece]:
    sides = [_drum(54, 150, _YELLOW, x=x) for x in (-20, 20)]
    cap = _drum(36, 41, _YELLOW, base=150)
    return [_box(40, 54, 150, _YELLOW), *sides, cap]


def _banana() -> list[Piece]:
    centreline = [(-82, -13, 17.5), (-30, 10, 17.5), (30, 10, 17.5), (82, -13, 17.5)]
    return _bent_rod(35, _YELLOW, centreline)


def _strawberry() -> list[Piece]:
    leaves = _drum(16, 2, _GREEN, base=44.5)
    return [_egg(47, 44, 46, _RED), _paint(leaves)]


def _bleach_bottle() -> list[Piece]:
    cap = _drum(48, 36, _WHITE, base=215)
    return [*_carton(94, 60, 215, _WHITE, _BLUE), cap]


def _mug() -> list[Piece]:
    handle = _bent_rod(9, _RED, [(41, 0, 68), (62, 0, 62), (62, 0, 28), (41, 0, 18)])
    return [*_vessel(82, 82, 81, _RED), *handle]


def _power_drill() -> list[Piece]:
    battery = _box(105, 55, 45, _BLACK)
    grip = _drum(42, 90, _ORANGE, base=45)
    motor = _rod(52, (-62, 0, 161), (122, 0, 161), _ORANGE, "cylinder")
    return [battery, grip, motor]


def _screwdriver() -> list[Piece]:
    handle = _rod(33, (16.5, 0, 16.5), (98.5, 0, 16.5), _BLACK)
    shaft = _rod(7, (115, 0, 16.5), (216, 0, 16.5), _TIN, "cylinder")
    return [handle, shaft]


def _hammer() -> list[Piece]:
    handle = _rod(30, (-302, 0, 16), (-16, 0, 16), _WOOD)
    head = _box(35, 122, 32, _BLACK)
    return [handle, head]


def _foam_brick() -> list[Piece]:
    holes = [_paint(_drum(13, 1, _BROWN, base=50.2, x=x)) for x in (-22, 0, 22)]
    return [_box(78, 53, 51, _BRICK), *holes]


def _die() -> list[Piece]:
    pip = _drum(4, 1, _BLACK, base=17.2)
    return [_box(17, 17, 18, _WHITE), _paint(pip)]


def _rubiks_cube() -> list[Piece]:
    x, y, z = 60, 59, 58
    # Each face that shows: its colour, the axis of its normal, and its side.
    faces = ((_RED, 0, 1), (_ORANGE, 0, -1), (_BLUE, 1, 1), (_GREEN, 1, -1), (_WHITE, 2, 1))
    pieces = [_box(x, y, z, _BLACK)]
    for colour, axis, side in faces:
        sticker_sizes = [_STICKER, _STICKER]
        sticker_sizes.insert(axis, _PAINT)
        for on_face in itertools.product((-1 / 3, 0, 1 / 3), repeat=2):
            at = np.insert(on_face, axis, side / 2) * (x, y, z) + (0, 0, z / 2)
            pieces.append(_paint(_piece("box", sticker_sizes, at.tolist(), colour)))
    return pieces


#: Each object's grams and pieces.
_TABLE: dict[str, tuple[float, list[Piece]]] = {
    "002_master_chef_can": (414, _can(102, 140, _BLUE, _BLUE)),
    "003_cracker_box": (411, _carton(160, 66, 210, _RED, _ORANGE)),
    "004_sugar_box": (514, _carton(91, 43, 175, _YELLOW, _WHITE)),
    "005_tomato_soup_can": (349, _can(67, 102, _RED, _WHITE)),
    "006_mustard_bottle": (603, _mustard_bottle()),
    "007_tuna_fish_can": (171, _can(85, 34, _BLUE, _BLUE)),
    "008_pudding_box": (187, _carton(113, 90, 39, _BROWN, _WHITE)),
    "009_gelatin_box": (97, _carton(90, 74, 30, _RED, _WHITE)),
    "010_potted_meat_can": (370, _carton(102, 58, 84, _BLUE, _YELLOW)),
    "011_banana": (66, _banana()),
    "012_strawberry": (18, _strawberry()),
    "013_apple": (68, _fruit(74, _RED)),
    "014_lemon": (29, [_egg(61, 58, 53, _YELLOW)]),
    "015_peach": (33, _fruit(61, _PEACH)),
    "016_pear": (49, [_ball(66, _PEAR), _ball(36, _PEAR, at=(44, 0, 33))]),
    "017_orange": (47, _fruit(72, _ORANGE)),
    "018_plum": (25, _fruit(54, _PLUM)),
    "021_bleach_cleanser": (1131, _bleach_bottle()),
    "024_bowl": (147, _vessel(90, 160, 55, _RED)),
    "025_mug": (118, _mug()),
    "035_power_drill": (895, _power_drill()),
    "036_wood_block": (729, [_box(91, 90, 206, _WOOD)]),
    "040_large_marker": (15.8, [_rod(19, (-60.5, 0, 9.5), (60.5, 0, 9.5), _BLACK, "cylinder")]),
    "043_phillips_screwdriver": (97, _screwdriver()),
    "048_hammer": (665, _hammer()),
    "054_softball": (191, _seamed_ball(96, _LIME, _RED)),
    "056_tennis_ball": (58, _seamed_ball(67, _LIME, _WHITE)),
    "057_racquetball": (41, [_ball(56, _BLUE)]),
    "058_golf_ball": (46, [_ball(43, _WHITE)]),
    "061_foam_brick": (28, _foam_brick()),
    "062_dice": (5.2, _die()),
    "077_rubiks_cube": (94, _rubiks_cube()),
}

#: The names that `ycb_object` takes.
NAMES = tuple(_TABLE)


def ycb_object(name: str) -> RigidObject:
    """A built-in object.

    Args:
        name: its YCB name, such as "025_mug". `NAMES` has them all.
    """
    if name not in _TABLE:
        raise unknown("YCB object", name, _TABLE)
    grams, pieces = _TABLE[name]
    as_drawn = RigidObject(name, grams / 1000, tuple(pieces))
    footprint_centre = as_drawn.bounds().mean(axis=0) * (1, 1, 0)
    centred = []
    for piece in pieces:
        position = piece.pos - footprint_centre
        centred.append(dataclasses.replace(piece, pos=tuple(position.tolist())))
    return dataclasses.replace(as_drawn, pieces=tuple(centred))
