"""Where a car is on its circuit, and what lies ahead of it."""

import math

from fieldgym.envs.vehicle.tracks import CURVATURE, HEADING, LEFT, RIGHT, X, Y
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints

#: Metres along the centre line of the points whose bearings are observed.
AIM_POINTS = (4.0, 8.0, 13.0, 19.0, 27.0, 37.0, 50.0, 68.0, 90.0)
#: Metres along it between which each observed curvature is the sharpest.
STRETCHES = (
    0.0, 5.0, 10.0, 16.0, 22.0, 29.0, 37.0, 46.0, 56.0, 68.0, 82.0, 98.0, 118.0, 142.0, 172.0,
    210.0, 260.0,
)  # fmt: skip

# The columns of a car's place.
PROGRESS = 0  # m along the centre line
GAIN = 1  # m of that in the last step
MARGIN = 2  # m from the outermost wheel to its edge
HEADING_ERROR = 3  # rad to the left of the centre line
RIGHT_EDGE = 4  # m from the car's centre
LEFT_EDGE = 5
BEARINGS = 6  # rad to the left, of each of `AIM_POINTS`
CURVATURES = BEARINGS + len(AIM_POINTS)  # 1/m, in each of `STRETCHES`
COLUMNS = CURVATURES + len(STRETCHES) - 1

_SEARCH_HOPS = 8
_LONGEST_HOP = 20.0  # rows
_NEAR_ENOUGH = 0.6  # rows
_LEAST_STRETCH = 0.3  # of a line beside the centre line, near the centre of a corner


@k.helper
def _in_frame(dx: float, dy: float, cos: float, sin: float) -> tuple[float, float]:
    """How far ahead and to the left an offset lies, for a heading with this cosine and sine."""
    return dx * cos + dy * sin, dy * cos - dx * sin


@k.helper
def _project(
    points: Floats, spacing: float, near: float, x: float, y: float
) -> tuple[float, float, float, float]:
    """A point's m along the centre line and to the right and left edges, and the line's heading.

    The search walks from `near` metres along the line, so that it keeps to its own branch where a
    track crosses itself.
    """
    row = round(near / spacing)
    point = points[row % len(points)]
    along = 0.0
    left = 0.0
    for _ in range(_SEARCH_HOPS):
        point = points[row % len(points)]
        heading = point[HEADING]
        along, left = _in_frame(x - point[X], y - point[Y], math.cos(heading), math.sin(heading))
        if not abs(along) > _NEAR_ENOUGH * spacing:
            break
        row += round(k.clip(along / spacing, -_LONGEST_HOP, _LONGEST_HOP))

    # From the tangent at that row to the arc.
    stretch = max(1 - point[CURVATURE] * left, _LEAST_STRETCH)
    along = k.clip(along / stretch, -spacing, spacing)
    left -= point[CURVATURE] * along**2 / 2
    heading = point[HEADING] + point[CURVATURE] * along
    return row * spacing + along, point[RIGHT] + left, point[LEFT] - left, heading


@k.helper
def _centre_at(points: Floats, place: float) -> tuple[float, float]:
    """x and y of the centre line at a fractional row."""
    row = math.floor(place)
    before = points[row % len(points)]
    after = points[(row + 1) % len(points)]
    share = place - row
    return before[X] + (after[X] - before[X]) * share, before[Y] + (after[Y] - before[Y]) * share


@k.helper
def _sharpest(points: Floats, first_row: int, last_row: int) -> float:
    sharpest = 0.0
    for row in range(first_row, last_row + 1):
        curvature = points[row % len(points), CURVATURE]
        if abs(curvature) > abs(sharpest):
            sharpest = curvature
    return sharpest


@k.kernel
def locate(
    ids: Ints,
    circuits: Floats,
    spacings: Floats,
    widening: Floats,
    motion: Floats,
    wheels: Floats,
    places: Floats,
) -> None:
    """Bring the places of some worlds' cars up to date.

    Args:
        ids: the worlds.
        circuits: (worlds or 1, points, columns of `tracks`).
        spacings: (worlds,), m between points.
        widening: (worlds,), m added to the road on each side.
        motion: (worlds, 6), of `Car.motion()`.
        wheels: (4, 2), m ahead of the car's centre and to its left.
        places: (worlds, `COLUMNS`), which holds the last places and gets the new ones.
    """
    for i in ids:
        points = circuits[i % len(circuits)]
        spacing = spacings[i]
        place = places[i]
        x, y, yaw = k.vec(motion[i], 0)
        if not math.isfinite(x + y + yaw):
            continue
        cos = math.cos(yaw)
        sin = math.sin(yaw)

        progress, to_right, to_left, heading = _project(points, spacing, place[PROGRESS], x, y)
        place[GAIN] = progress - place[PROGRESS]
        place[PROGRESS] = progress
        place[HEADING_ERROR] = (yaw - heading + math.pi) % (2 * math.pi) - math.pi
        place[RIGHT_EDGE] = to_right + widening[i]
        place[LEFT_EDGE] = to_left + widening[i]

        margin = math.inf
        for n in range(len(wheels)):
            ahead = wheels[n, X]
            left = wheels[n, Y]
            wheel_x = x + ahead * cos - left * sin
            wheel_y = y + ahead * sin + left * cos
            _, to_right, to_left, _ = _project(points, spacing, progress + ahead, wheel_x, wheel_y)
            margin = min(margin, to_right, to_left)
        place[MARGIN] = margin + widening[i]

        for n in range(len(AIM_POINTS)):
            aim_x, aim_y = _centre_at(points, (progress + AIM_POINTS[n]) / spacing)
            ahead, left = _in_frame(aim_x - x, aim_y - y, cos, sin)
            place[BEARINGS + n] = math.atan2(left, ahead)
        for n in range(len(STRETCHES) - 1):
            first_row = round((progress + STRETCHES[n]) / spacing)
            last_row = round((progress + STRETCHES[n + 1]) / spacing)
            place[CURVATURES + n] = _sharpest(points, first_row, last_row)
