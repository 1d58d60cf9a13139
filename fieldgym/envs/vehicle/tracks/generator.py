"""Random circuits of straights and arcs: star-shaped polygons with round corners.

Such a polygon cannot cross itself. Edge n leads to corner n.
"""

import math

import numpy as np

from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.streams import next_uniform

_FEWEST_CORNERS = 9
_MOST_CORNERS = 16
_RADIUS_RANGE = 16.0  # of the widest corner over the tightest
_MOST_CUT = 0.48  # share of an edge that the arc at one end may take

# Columns of the table of corners.
_X = 0  # m
_Y = 1  # m
_EDGE = 2  # m, the length of the edge that leads to the corner
_HEADING = 3  # rad, of that edge
_TURN = 4  # rad, to the left
_RADIUS = 5  # m
_CUT = 6  # m that the arc takes from each of its two edges
_CORNER_COLUMNS = 7


@k.helper
def _place_corners(random: Ints, world: int, size: float, corners: Floats) -> None:
    """Draw the corners round the origin, about `size` metres from it."""
    count = len(corners)
    mirror = 1.0 if next_uniform(random, world) < 0.5 else -1.0
    stretch = 1 + 0.35 * next_uniform(random, world)
    # The main straight runs across an angle without a corner.
    gap = 0.6 + 1.5 * next_uniform(random, world)
    for n in range(count):
        place = n + 0.7 * next_uniform(random, world)
        angle = math.pi / 2 + gap / 2 + (2 * math.pi - gap) * place / count
        ends_main_straight = n == 0 or n == count - 1
        reach = size * (1.15 if ends_main_straight else 0.4 + 0.75 * next_uniform(random, world))
        corners[n, _X] = reach * stretch * math.cos(angle)
        corners[n, _Y] = mirror * reach / stretch * math.sin(angle)


@k.helper
def _measure_corners(corners: Floats) -> int:
    """Fill in the edges and the turns, and return the sharpest corner."""
    count = len(corners)
    for n in range(count):
        dx = corners[n, _X] - corners[n - 1, _X]
        dy = corners[n, _Y] - corners[n - 1, _Y]
        corners[n, _EDGE] = math.hypot(dx, dy)
        corners[n, _HEADING] = math.atan2(dy, dx)
    sharpest = 0
    for n in range(count):
        turn = corners[(n + 1) % count, _HEADING] - corners[n, _HEADING]
        corners[n, _TURN] = (turn + math.pi) % (2 * math.pi) - math.pi
        if abs(corners[n, _TURN]) > abs(corners[sharpest, _TURN]):
            sharpest = n
    return sharpest


@k.helper
def _round_corners(random: Ints, world: int, tightest: float, corners: Floats) -> float:
    """Draw the radii, and return the lap's length: -inf if some corner has too little room."""
    count = len(corners)
    sharpest = _measure_corners(corners)
    lap = 0.0
    for n in range(count):
        turn = abs(corners[n, _TURN])
        edge = corners[n, _EDGE]
        cut_per_radius = math.tan(turn / 2)
        widest = _MOST_CUT * min(edge, corners[(n + 1) % count, _EDGE]) / cut_per_radius
        widening = 1.0 if n == sharpest else _RADIUS_RANGE ** next_uniform(random, world)
        radius = min(tightest * widening, widest)
        cut = radius * cut_per_radius
        corners[n, _RADIUS] = radius
        corners[n, _CUT] = cut
        lap += edge - 2 * cut + radius * turn if radius >= tightest else -math.inf
    return lap


@k.helper
def _straight(corners: Floats, n: int) -> float:
    """Metres of straight before corner n."""
    return corners[n, _EDGE] - corners[n, _CUT] - corners[n - 1, _CUT]


@k.helper
def _arc(corners: Floats, n: int) -> float:
    """Metres of arc in corner n."""
    return corners[n, _RADIUS] * abs(corners[n, _TURN])


@k.helper
def _write_point(corner: Floats, into_arc: float, half_width: float, point: Floats) -> None:
    """Write the point `into_arc` metres past the start of a corner's arc, or before it."""
    if into_arc > 0:
        curvature = math.copysign(1 / corner[_RADIUS], corner[_TURN])
        along = math.sin(curvature * into_arc) / curvature - corner[_CUT]
        across = (1 - math.cos(curvature * into_arc)) / curvature
    else:
        curvature = 0.0
        along = into_arc - corner[_CUT]
        across = 0.0
    cos = math.cos(corner[_HEADING])
    sin = math.sin(corner[_HEADING])
    x = corner[_X] + along * cos - across * sin
    y = corner[_Y] + along * sin + across * cos
    heading = corner[_HEADING] + curvature * into_arc
    k.put(point, 0, (x, y, heading, curvature, half_width, half_width))


@k.helper
def _write_lap(corners: Floats, spacing: float, half_width: float, points: Floats) -> None:
    n = 0
    straight_start = -_straight(corners, 0) / 8  # the lap starts early on the main straight
    for index in range(len(points)):
        while True:
            into_arc = index * spacing - straight_start - _straight(corners, n)
            if into_arc < _arc(corners, n):
                break
            straight_start = straight_start + _straight(corners, n) + _arc(corners, n)
            n = (n + 1) % len(corners)
        _write_point(corners[n], into_arc, half_width, points[index])


@k.kernel
def generate(
    random: Ints,
    ids: Ints,
    length: float,
    tightest: float,
    width: float,
    out: Floats,
    spacing: Floats,
) -> None:
    """Write a circuit for some worlds.

    Args:
        random: the state of the worlds' random streams.
        ids: the worlds to write.
        length: m in a lap, at least.
        tightest: m, the radius of the sharpest corner.
        width: m from edge to edge, at least.
        out: (worlds, points, 6) receives the points, as a `Track` holds them.
        spacing: (worlds,) receives the metres from each point to the next.
    """
    room = np.zeros((_MOST_CORNERS, _CORNER_COLUMNS))
    choices = _MOST_CORNERS - _FEWEST_CORNERS + 1
    for world in ids:
        size = (0.16 + 0.05 * next_uniform(random, world)) * length
        corners = room[:]
        lap = 0.0
        while lap < length:
            size *= 1.01  # so that any settings come to an end
            corners = room[: _FEWEST_CORNERS + int(next_uniform(random, world) * choices)]
            _place_corners(random, world, size, corners)
            lap = _round_corners(random, world, tightest, corners)
        spacing[world] = lap / out.shape[1]
        half_width = width / 2 * (1 + 0.2 * next_uniform(random, world))
        _write_lap(corners, spacing[world], half_width, out[world])
