"""Roads, kerbs, cones and trees. They are drawn around the car at each frame, and take no part in the physics."""

import itertools
import math

import numpy as np

from fieldgym.envs.vehicle.tracks import CURVATURE, HEADING, LEFT, RIGHT
from fieldgym.viewing.render import Scene

_ROADS = {
    "dry": (0.27, 0.275, 0.29, 1),
    "wet": (0.15, 0.17, 0.2, 1),
    "snow": (0.78, 0.8, 0.84, 1),
    "ice": (0.55, 0.68, 0.78, 1),
}
_WHITE, _RED, _ORANGE, _BLACK = (
    (0.93, 0.93, 0.93, 1),
    (0.82, 0.1, 0.1, 1),
    (1.0, 0.38, 0.05, 1),
    (0.08, 0.08, 0.08, 1),
)
_GRASS, _SNOW = (0.33, 0.5, 0.24, 1), (0.93, 0.95, 0.98, 1)
_SIGHT = 280.0  # m, beyond which the fog hides everything
_CUTS = np.array([-340.0, -200.0, -110.0, -45.0, 45.0, 110.0, 200.0, 340.0])
_KERB_RADIUS = 90.0  # m, below which a corner has kerbs
_SUN = np.array([6.0, 8.0, 20.0])


def _surroundings(scene: Scene, surface: str) -> None:
    """The fields, and a sun that keeps the small patch in which shadows are drawn around the car."""
    x, y = scene.qpos[:2]
    scene.model_fields = scene.model_fields | {"light_pos": np.add(_SUN, (x, y, 0))[None]}
    for right, left in itertools.pairwise(y + _CUTS):
        _ribbon(
            scene,
            (right + left) / 2,
            (left - right) / 2,
            -0.04,
            _SNOW if surface in ("snow", "ice") else _GRASS,
        )


def _ribbon(scene: Scene, y: float, half_width: float, top: float, rgba: tuple[float, ...]) -> None:
    """A band along x, from horizon to horizon. It comes in pieces because fog is worked out at the corners."""
    for start, end in itertools.pairwise(scene.qpos[0] + _CUTS):
        _slab(scene, ((start + end) / 2, y), ((end - start) / 2, half_width), top, rgba)


def highway(scene: Scene, x: float, surface: str) -> None:
    """Two lanes along the x axis. The car drives in the right one."""
    _surroundings(scene, surface)
    _ribbon(scene, 1.8, 4.6, 0.0, _ROADS[surface])
    for y in (-1.8, 5.4):
        _ribbon(scene, y, 0.07, 0.012, _WHITE)
    for number in range(int((x - 200) // 12), int((x + 200) // 12)):
        _slab(scene, (12 * number, 1.8), (1.5, 0.07), 0.012, _WHITE)
        side = 1 if number % 2 else -1
        _tree(
            scene,
            12 * number + 8 * _scatter(number),
            1.8 + side * (13 + 30 * _scatter(number + 0.5)),
            number,
        )
        if number % 2:
            scene.shape("box", (0.05, 0.05, 0.5), (12 * number, 6.9, 0.45), _WHITE)
            scene.shape("box", (0.055, 0.055, 0.08), (12 * number, 6.9, 0.78), _BLACK)


def circuit(
    scene: Scene, points: np.ndarray, spacing: float, position: np.ndarray, surface: str
) -> None:
    _surroundings(scene, surface)
    xy = points[:, 0] + 1j * points[:, 1]
    leftward = 1j * np.exp(1j * points[:, HEADING])
    edges = (xy - points[:, RIGHT] * leftward, xy + points[:, LEFT] * leftward)
    distances = np.abs(xy - complex(*position))
    row = piece = 0
    while row < len(points):
        bend = abs(points[row, CURVATURE])
        # Straights need few pieces.
        stride = (
            1
            if np.abs(points[row : row + 5, CURVATURE]).max() > 1e-3
            else min(4, len(points) - row)
        )
        after = (row + stride) % len(points)
        if distances[row] < _SIGHT:
            ends = [(edge[row], edge[after]) for edge in edges]
            middle = [(ends[0][end] + ends[1][end]) / 2 for end in (0, 1)]
            overlap = (
                max(abs(end - start) for start, end in ends) / abs(middle[1] - middle[0]) + 0.1
            )
            step = 0.003 * (piece % 4)  # faces in one plane would be lit twice where they overlap
            _strip(
                scene,
                middle[0],
                middle[1],
                abs(ends[0][0] - ends[1][0]),
                -step,
                _ROADS[surface],
                overlap,
            )
            for side, (start, end) in zip((-1, 1), ends, strict=True):
                if bend * _KERB_RADIUS > 1:
                    shift = [0.45 * side * leftward[each] for each in (row, after)]
                    _strip(
                        scene,
                        start + shift[0],
                        end + shift[1],
                        1.0,
                        0.025 + 0.004 * (row % 2),
                        _RED if row % 2 else _WHITE,
                        1.05,
                    )
                else:
                    _strip(scene, start, end, 0.2, 0.015, _WHITE, 1.02)
        row, piece = row + stride, piece + 1
    for row in range(0, len(points), max(round(14 / spacing), 1)):
        spot = xy[row] + leftward[row] * math.copysign(
            20 + 35 * _scatter(row), _scatter(row + 0.5) - 0.5
        )
        if (
            distances[row] < _SIGHT
            and (np.abs(xy - spot) > points[:, RIGHT:].max(axis=1) + 12).all()
        ):
            _tree(scene, spot.real, spot.imag, row)
    squares = np.linspace(edges[0][0], edges[1][0], 17)
    for rank in range(2):
        for number in range(16):
            start, end = squares[number : number + 2] - 1j * leftward[0] * rank * abs(
                squares[1] - squares[0]
            )
            _strip(
                scene,
                start,
                end,
                abs(end - start),
                0.012,
                _WHITE if (number + rank) % 2 else _BLACK,
            )


def course(scene: Scene, lanes: np.ndarray, cones: np.ndarray, radius: float, surface: str) -> None:
    _surroundings(scene, surface)
    _ribbon(scene, 2, 14, 0.0, _ROADS[surface])
    paint = (0.3, 0.42, 0.62, 1) if surface in ("snow", "ice") else _WHITE
    for start, end, right, left in lanes:
        for y in (right, left):
            _slab(scene, ((start + end) / 2, y), ((end - start) / 2, 0.03), 0.008, paint)
    layers = 10
    for x, y in cones:
        scene.shape("cylinder", (radius, 0.015, 0), (x, y, 0.015), _BLACK)
        for layer in range(layers):
            size = (radius * 0.85 * (1 - 0.085 * layer), 0.025, 0)
            scene.shape(
                "cylinder",
                size,
                (x, y, 0.055 + 0.05 * layer),
                _WHITE if layer in (5, 6) else _ORANGE,
                emission=0.25,
            )
    for number in range(50):
        side = 1 if number % 2 else -1
        _tree(scene, 6 * number - 40, 2 + side * (20 + 25 * _scatter(number)), number)


def _slab(
    scene: Scene,
    centre: tuple[float, float],
    half: tuple[float, float],
    top: float,
    rgba: tuple[float, ...],
    yaw: float = 0.0,
) -> None:
    scene.shape(
        "box",
        (*half, 0.04),
        (*centre, top - 0.04),
        rgba,
        (math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)),
    )


def _strip(
    scene: Scene,
    start: complex,
    end: complex,
    width: float,
    top: float,
    rgba: tuple[float, ...],
    overlap: float = 1.0,
) -> None:
    middle, step = (start + end) / 2, end - start
    _slab(
        scene,
        (middle.real, middle.imag),
        (overlap * abs(step) / 2, width / 2),
        top,
        rgba,
        math.atan2(step.imag, step.real),
    )


def _tree(scene: Scene, x: float, y: float, number: float) -> None:
    size, shade = 1.6 + 1.4 * _scatter(number + 0.25), _scatter(number + 0.75)
    leaves = (0.14 + 0.12 * shade, 0.36 + 0.1 * shade, 0.14, 1)
    scene.shape("cylinder", (0.1 * size, 0.6 * size, 0), (x, y, 0.5 * size), (0.33, 0.24, 0.16, 1))
    scene.shape(
        "ellipsoid",
        (size, size, (1.1 + 0.5 * shade) * size),
        (x, y, (2 + 0.5 * shade) * size),
        leaves,
    )


def _scatter(number: float) -> float:
    """A fixed, irregular value in [0, 1) for each number."""
    return math.sin(number * 12.9898) * 43758.5453 % 1
