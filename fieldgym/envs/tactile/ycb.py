"""32 objects of the YCB set (Calli et al., 2015), as primitives with the real masses and sizes.

The table is in grams and millimetres, with full sizes. Colours and labels are only suggestions of the real ones.
"""

import dataclasses
import math
from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.envs.tactile.objects import Piece, RigidObject
from fieldgym.io.errors import unknown
from fieldgym.sim import rotations

__all__ = ["NAMES", "ycb_object"]

_Point = Sequence[float]

_RED, _BRICK, _ORANGE, _YELLOW, _LIME, _GREEN = (
    "c8201e",
    "a8503c",
    "f08018",
    "f0cd28",
    "c8e13c",
    "3c9646",
)
_BLUE, _PLUM, _BROWN, _WOOD, _BLACK, _TIN, _WHITE = (
    "2350aa",
    "5f2850",
    "643c23",
    "d2af78",
    "232326",
    "bec3c8",
    "f0f0eb",
)


def _piece(kind: str, sizes: _Point, at: _Point, colour: str, quat: _Point = (1, 0, 0, 0)) -> Piece:
    rgba = (*(channel / 255 for channel in bytes.fromhex(colour)), 1.0)
    return Piece(
        kind, tuple(size / 2000 for size in sizes), tuple(x / 1000 for x in at), rgba, tuple(quat)
    )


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
    middle = [(a + b) / 2 for a, b in zip(start, end, strict=True)]
    return _piece(kind, (diameter, math.dist(start, end), 0), middle, colour, quat.tolist())


def _chain(diameter: float, colour: str, *points: _Point) -> list[Piece]:
    return [_rod(diameter, points[k], points[k + 1], colour) for k in range(len(points) - 1)]


def _paint(*pieces: Piece) -> list[Piece]:
    return [dataclasses.replace(piece, solid=False) for piece in pieces]


def _vessel(foot: float, rim: float, height: float, colour: str, staves: int = 12) -> list[Piece]:
    """A disc and a ring of thin boards, whose outer diameter goes from `foot` to `rim`."""
    thickness, flare = 4.0, math.atan2((rim - foot) / 2, height)
    sizes = (
        thickness,
        (rim - thickness) * math.tan(math.pi / staves),
        (height - thickness * math.sin(flare)) / math.cos(flare),
    )
    radius = (foot + rim) / 4 - thickness / 2
    pieces = [_drum(foot - thickness, thickness, colour)]
    for angle in np.linspace(0, 2 * math.pi, staves, endpoint=False).tolist():
        at = (radius * math.cos(angle), radius * math.sin(angle), height / 2)
        pieces.append(
            _piece("box", sizes, at, colour, rotations.from_rpy((0, flare, angle)).tolist())
        )
    return pieces


def _can(diameter: float, height: float, upper: str, lower: str) -> list[Piece]:
    band, wider = height / 2 - 3, diameter + 0.4
    return [
        _drum(diameter, height, _TIN),
        *_paint(_drum(wider, band, lower, 3), _drum(wider, band, upper, height / 2)),
    ]


def _carton(x: float, y: float, z: float, colour: str, label: str) -> list[Piece]:
    front = (
        _box(0.75 * x, y + 0.4, 0.4 * z, label, 0.4 * z)
        if z > y
        else _box(0.75 * x, 0.4 * y, 1, label, z - 0.8)
    )
    return [_box(x, y, z, colour), *_paint(front)]


def _fruit(diameter: float, colour: str) -> list[Piece]:
    return [_ball(diameter, colour), *_paint(_drum(4, 2, _BROWN, diameter - 1.5))]


def _seamed(diameter: float, colour: str, seam: str) -> list[Piece]:
    ring = _rod(
        diameter + 0.3,
        (-0.8, 0, diameter / 2 - 0.6),
        (0.8, 0, diameter / 2 + 0.6),
        seam,
        "cylinder",
    )
    return [_ball(diameter, colour), *_paint(ring)]


def _cube() -> list[Piece]:
    faces = zip(
        (_RED, _ORANGE, _BLUE, _GREEN, _WHITE), (0, 0, 1, 1, 2), (1, -1, 1, -1, 1), strict=True
    )
    sizes, stickers = np.array([60, 59, 58]), []
    for colour, axis, sign in faces:
        for cell in np.ndindex(3, 3):
            at = np.insert((np.array(cell) - 1) / 3, axis, sign / 2) * sizes + (0, 0, 29)
            stickers.append(
                _piece("box", np.insert([16.5, 16.5], axis, 0.4).tolist(), at.tolist(), colour)
            )
    return [_box(60, 59, 58, _BLACK), *_paint(*stickers)]


_TABLE: dict[str, tuple[float, list[Piece]]] = {
    "002_master_chef_can": (414, _can(102, 140, _BLUE, _BLUE)),
    "003_cracker_box": (411, _carton(160, 66, 210, _RED, _ORANGE)),
    "004_sugar_box": (514, _carton(91, 43, 175, _YELLOW, _WHITE)),
    "005_tomato_soup_can": (349, _can(67, 102, _RED, _WHITE)),
    "006_mustard_bottle": (
        603,
        [
            _box(40, 54, 150, _YELLOW),
            *(_drum(54, 150, _YELLOW, x=x) for x in (-20, 20)),
            _drum(36, 41, _YELLOW, 150),
        ],
    ),
    "007_tuna_fish_can": (171, _can(85, 34, _BLUE, _BLUE)),
    "008_pudding_box": (187, _carton(113, 90, 39, _BROWN, _WHITE)),
    "009_gelatin_box": (97, _carton(90, 74, 30, _RED, _WHITE)),
    "010_potted_meat_can": (370, _carton(102, 58, 84, _BLUE, _YELLOW)),
    "011_banana": (
        66,
        _chain(35, _YELLOW, (-82, -13, 17.5), (-30, 10, 17.5), (30, 10, 17.5), (82, -13, 17.5)),
    ),
    "012_strawberry": (18, [_egg(47, 44, 46, _RED), *_paint(_drum(16, 2, _GREEN, 44.5))]),
    "013_apple": (68, _fruit(74, _RED)),
    "014_lemon": (29, [_egg(61, 58, 53, _YELLOW)]),
    "015_peach": (33, _fruit(61, "f5a064")),
    "016_pear": (49, [_ball(66, "96b43c"), _ball(36, "96b43c", (44, 0, 33))]),
    "017_orange": (47, _fruit(72, _ORANGE)),
    "018_plum": (25, _fruit(54, _PLUM)),
    "021_bleach_cleanser": (
        1131,
        [*_carton(94, 60, 215, _WHITE, _BLUE), _drum(48, 36, _WHITE, 215)],
    ),
    "024_bowl": (147, _vessel(90, 160, 55, _RED)),
    "025_mug": (
        118,
        [
            *_vessel(82, 82, 81, _RED),
            *_chain(9, _RED, (41, 0, 68), (62, 0, 62), (62, 0, 28), (41, 0, 18)),
        ],
    ),
    "035_power_drill": (
        895,
        [
            _box(105, 55, 45, _BLACK),
            _drum(42, 90, _ORANGE, 45),
            _rod(52, (-62, 0, 161), (122, 0, 161), _ORANGE, "cylinder"),
        ],
    ),
    "036_wood_block": (729, [_box(91, 90, 206, _WOOD)]),
    "040_large_marker": (15.8, [_rod(19, (-60.5, 0, 9.5), (60.5, 0, 9.5), _BLACK, "cylinder")]),
    "043_phillips_screwdriver": (
        97,
        [
            _rod(33, (16.5, 0, 16.5), (98.5, 0, 16.5), _BLACK),
            _rod(7, (115, 0, 16.5), (216, 0, 16.5), _TIN, "cylinder"),
        ],
    ),
    "048_hammer": (665, [_rod(30, (-302, 0, 16), (-16, 0, 16), _WOOD), _box(35, 122, 32, _BLACK)]),
    "054_softball": (191, _seamed(96, _LIME, _RED)),
    "056_tennis_ball": (58, _seamed(67, _LIME, _WHITE)),
    "057_racquetball": (41, [_ball(56, _BLUE)]),
    "058_golf_ball": (46, [_ball(43, _WHITE)]),
    "061_foam_brick": (
        28,
        [_box(78, 53, 51, _BRICK), *_paint(*(_drum(13, 1, _BROWN, 50.2, x) for x in (-22, 0, 22)))],
    ),
    "062_dice": (5.2, [_box(17, 17, 18, _WHITE), *_paint(_drum(4, 1, _BLACK, 17.2))]),
    "077_rubiks_cube": (94, _cube()),
}

NAMES = tuple(_TABLE)


def ycb_object(name: str) -> RigidObject:
    """A built-in object by its YCB name, such as "025_mug"."""
    if name not in _TABLE:
        raise unknown("YCB object", name, _TABLE)
    grams, pieces = _TABLE[name]
    shift = RigidObject(name, grams, tuple(pieces)).bounds().mean(axis=0) * (1, 1, 0)
    centred = (
        dataclasses.replace(piece, pos=tuple((piece.pos - shift).tolist())) for piece in pieces
    )
    return RigidObject(name, grams / 1000, tuple(centred))
