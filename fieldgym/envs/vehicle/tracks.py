"""Circuits, as tables of evenly spaced points round a closed centre line: read from files, or generated."""

import dataclasses
import math
from typing import Any

import numpy as np

from fieldgym.io.tables import Table, read_table, words
from fieldgym.io.text import PathLike
from fieldgym.sim import kernels as k
from fieldgym.sim.streams import next_uniform

__all__ = ["read_track"]

# Columns. Curvature is positive to the left; the widths reach from the centre line to each edge.
X, Y, HEADING, CURVATURE, RIGHT, LEFT, COLUMNS = range(7)

LONGEST = 200_000.0  # m
_SHORTEST = 30.0  # m
_SPACING = 2.0  # m between the points of a track from a file
_SMOOTHING = 5  # points over which its curvature is averaged


@dataclasses.dataclass(frozen=True)
class Track:
    """`points` has a row every `spacing` metres: x, y, heading, curvature, right width and left width."""

    points: np.ndarray
    spacing: float

    @property
    def length(self) -> float:
        return len(self.points) * self.spacing


def read_track(path: PathLike, width: float = 12.0, scale: float = 1.0) -> Track:
    """A closed centre line, in metres times `scale`. `width` is for a file that gives none."""
    table = read_table(path)
    rows = np.column_stack(_columns(table, width / scale)) * scale
    for row in np.flatnonzero((rows[:, 2:] <= 0).any(axis=1))[:1]:
        raise table.error("each width must be above 0", row)
    if np.abs(rows).max() > 1e8:
        raise table.error(f"holds {np.abs(rows).max():g}, which is no distance on Earth in metres")
    rows = rows[np.hypot(*(np.roll(rows[:, :2], -1, axis=0) - rows[:, :2]).T) > 1e-6]
    if len(rows) < 3:
        raise table.error(
            f"a track needs at least 3 different points, and this has {max(len(rows), 1)}"
        )
    steps = np.roll(rows[:, :2], -1, axis=0) - rows[:, :2]
    chords = np.hypot(*steps.T)
    if not _SHORTEST <= chords.sum() <= LONGEST:
        raise table.error(
            f"is {chords.sum():.4g} m long, outside {_SHORTEST:g} to {LONGEST:g}: "
            "coordinates are metres, times track_scale"
        )
    if chords[-1] > max(3 * chords[:-1].max(), 0.02 * chords.sum()):
        raise table.error(
            f"is no closed circuit: its last point is {chords[-1]:.0f} m from its first"
        )
    turns = (steps * np.roll(steps, 1, axis=0)).sum(axis=1) / (chords * np.roll(chords, 1))
    for row in np.flatnonzero(turns < -0.95)[:1]:
        x, y = rows[row, :2] / scale
        raise table.error(
            f"doubles back on itself at x = {x:g}, y = {y:g}: check the order of the points"
        )
    rows[:, :2] -= np.round(
        rows[0, :2], -4
    )  # map coordinates are too large to draw in single precision
    return _resampled(rows, chords)


def _columns(table: Table, width: float) -> list[np.ndarray]:
    if not table.names:
        if table.width not in (2, 4):
            raise table.error(
                f"has {table.width} unnamed columns: add the header x_m,y_m,w_tr_right_m,w_tr_left_m"
            )
        values = [table.numbers(column) for column in range(table.width)]
        return values + [np.full(len(table), width / 2)] * (4 - table.width)
    x, y = (
        table.numbers(table.column(f"{axis}_m", axis, f"{axis}_m_m", f"{axis}_ref_m"))
        for axis in "xy"
    )
    names = {
        side: (
            f"w_tr_{side}_m",
            *(
                f"{stem}{unit}"
                for stem in (f"w_tr_{side}", f"w_{side}", f"width_{side}", f"{side}_width", side)
                for unit in ("", "_m", "_m_m")
            ),
        )
        for side in ("right", "left")
    }
    if any(table.find(*each) is not None for each in names.values()):
        return [x, y, *(table.numbers(table.column(*each)) for each in names.values())]
    whole = table.find("width_m", "width", "track_width_m", "track_width")
    if whole is None and (
        odd := [name for name in table.names if {"w", "width"} & set(words(name))]
    ):
        raise table.error(
            f"cannot tell which width {odd[0]!r} is: use w_tr_right_m and w_tr_left_m, or width_m"
        )
    half = np.full(len(table), width / 2) if whole is None else table.numbers(whole) / 2
    return [x, y, half, half]


def _resampled(rows: np.ndarray, chords: np.ndarray) -> Track:
    """Evenly spaced points on a closed cubic Hermite spline through the rows."""
    knots, points = np.concatenate([[0.0], np.cumsum(chords)]), rows[:, :2]
    ahead = (np.roll(points, -1, axis=0) - points) / chords[:, None]
    behind, before = np.roll(ahead, 1, axis=0), np.roll(chords, 1)
    tangents = (ahead * before[:, None] + behind * chords[:, None]) / (before + chords)[:, None]

    def spline(along: np.ndarray) -> np.ndarray:
        i = np.minimum(np.searchsorted(knots, along, side="right") - 1, len(chords) - 1)
        j, t = (i + 1) % len(chords), ((along - knots[i]) / chords[i])[:, None]
        bend = (1 - t) * (tangents[i] - ahead[i]) - t * (tangents[j] - ahead[i])
        return points[i] + chords[i, None] * t * (ahead[i] + (1 - t) * bend)

    fine = np.linspace(0, knots[-1], math.ceil(4 * knots[-1] / _SPACING) + 1)
    arc = np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(spline(fine), axis=0).T))])
    count = round(arc[-1] / _SPACING)
    spacing = arc[-1] / count
    along = np.interp(np.arange(count) * spacing, arc, fine)
    xy = spline(along)
    dx, dy = (np.roll(xy, -1, axis=0) - np.roll(xy, 1, axis=0)).T
    heading = np.arctan2(dy, dx)
    reach = _SMOOTHING // 2
    turn = (np.roll(heading, -reach) - np.roll(heading, reach) + np.pi) % (2 * np.pi) - np.pi
    widths = [np.interp(along, knots[:-1], each, period=knots[-1]) for each in rows[:, 2:].T]
    return Track(
        np.column_stack([xy, heading, turn / (2 * reach * spacing), *widths]), float(spacing)
    )


@k.kernel
def generate(
    random: Any, ids: Any, length: float, tightest: float, width: float, out: Any, spacing: Any
) -> None:
    """Write circuits of straights and arcs: a star-shaped polygon, which cannot cross itself, with round corners.

    Each is at least `length` long, and its sharpest corner has the radius `tightest`.
    """
    most = 16
    x, y, edge, heading = np.zeros(most), np.zeros(most), np.zeros(most), np.zeros(most)
    turn, radius, cut = np.zeros(most), np.zeros(most), np.zeros(most)
    for i in ids:
        size, total, count = (0.16 + 0.05 * next_uniform(random, i)) * length, 0.0, most
        while total < length:
            size *= 1.01  # so that any settings come to an end
            count = 9 + int(next_uniform(random, i) * (most - 8))
            mirror = 1.0 if next_uniform(random, i) < 0.5 else -1.0
            stretch = 1 + 0.35 * next_uniform(random, i)
            gap = 0.6 + 1.5 * next_uniform(
                random, i
            )  # rad without a corner, across which the main straight runs
            for n in range(count):
                angle = (
                    math.pi / 2
                    + gap / 2
                    + (2 * math.pi - gap) * (n + 0.7 * next_uniform(random, i)) / count
                )
                reach = size * (0.4 + 0.75 * next_uniform(random, i) if 0 < n < count - 1 else 1.15)
                x[n], y[n] = (
                    reach * stretch * math.cos(angle),
                    mirror * reach / stretch * math.sin(angle),
                )
            for n in range(count):  # edge n leads to corner n
                dx, dy = x[n] - x[(n - 1) % count], y[n] - y[(n - 1) % count]
                edge[n], heading[n] = math.hypot(dx, dy), math.atan2(dy, dx)
            sharpest = 0
            for n in range(count):
                turn[n] = (heading[(n + 1) % count] - heading[n] + math.pi) % (
                    2 * math.pi
                ) - math.pi
                sharpest = n if abs(turn[n]) > abs(turn[sharpest]) else sharpest
            total = 0.0
            for n in range(count):
                tangent = math.tan(abs(turn[n]) / 2)
                fitting = 0.48 * min(edge[n], edge[(n + 1) % count]) / tangent
                radius[n] = min(
                    tightest * (1.0 if n == sharpest else 16.0 ** next_uniform(random, i)), fitting
                )
                cut[n] = radius[n] * tangent
                total += (
                    edge[n] - 2 * cut[n] + radius[n] * abs(turn[n])
                    if radius[n] >= tightest
                    else -math.inf
                )

        spacing[i] = total / out.shape[1]
        half = width / 2 * (1 + 0.2 * next_uniform(random, i))
        n, begun = (
            0,
            -(edge[0] - cut[0] - cut[count - 1]) / 8,
        )  # the lap starts early on the main straight
        for point in range(out.shape[1]):
            while True:
                straight = edge[n] - cut[n] - cut[(n - 1) % count]
                into = point * spacing[i] - begun - straight
                if into < radius[n] * abs(turn[n]):
                    break
                begun, n = begun + straight + radius[n] * abs(turn[n]), (n + 1) % count
            bend = math.copysign(1 / radius[n], turn[n]) if into > 0 else 0.0
            along = (math.sin(bend * into) / bend if into > 0 else into) - cut[n]
            across = (1 - math.cos(bend * into)) / bend if into > 0 else 0.0
            cos, sin = math.cos(heading[n]), math.sin(heading[n])
            px, py = x[n] + along * cos - across * sin, y[n] + along * sin + across * cos
            k.put(out[i, point], 0, (px, py, heading[n] + bend * into, bend, half, half))
