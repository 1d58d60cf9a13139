"""The line of least curvature round a circuit, and the speeds at which it can be driven."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve

from fieldgym.envs.vehicle.tracks import HEADING, LEFT, RIGHT, X, Y
from fieldgym.physics.vehicle.spec import GRAVITY
from fieldgym.sim.arrays import Floats

#: Places on the map, as x + iy in m.
Points = NDArray[np.complex128]

_BARRIERS = np.geomspace(1e-4, 1e-8, 24)  # the weight of the edges in each of Newton's steps
_TO_EDGE = 0.9  # the share of the way to an edge that one step may go
_PINNED = 2  # points at the start, which fix the line's place and heading there
_LEAST_ROOM = 0.05  # m between the bounds
_INNERMOST = 0.7  # the share of a corner's radius by which the line may be inside it
_STRAIGHT = 1e-5  # 1/m, added to every curvature


def least_curvature(road: Floats, start: complex, margin: float) -> Points:
    """The line with the least integral of its squared curvature, by Gauss-Newton with a barrier.

    Args:
        road: (points, columns of `tracks`), from the start to the end.
        start: where the line begins, along the road's heading.
        margin: m that it keeps from the edges.

    Returns:
        (points,), each beside that point of the road.
    """
    centres = road[:, X] + 1j * road[:, Y]
    leftward = 1j * np.exp(1j * road[:, HEADING])
    bends = np.pad(curvatures(centres), 1, "edge")
    middle = (road[:, LEFT] - road[:, RIGHT]) / 2
    room = np.maximum((road[:, LEFT] + road[:, RIGHT]) / 2 - margin, _LEAST_ROOM)
    highest = np.minimum(middle + room, _INNERMOST / np.maximum(bends, _STRAIGHT))
    lowest = np.maximum(middle - room, _INNERMOST / np.minimum(bends, -_STRAIGHT))
    lowest = np.minimum(lowest, highest - _LEAST_ROOM)[_PINNED:]
    highest = highest[_PINNED:]

    offsets = np.full(len(road), ((start - centres[0]) / leftward[0]).real)
    free = offsets[_PINNED:]
    free[:] = (lowest + highest) / 2
    for barrier in _BARRIERS:
        gradient, hessian = _cost_slopes(centres + offsets * leftward, leftward)
        below = free - lowest
        above = highest - free
        gradient = gradient[_PINNED:] + barrier * (1 / above - 1 / below)
        walls = sparse.diags_array(barrier * (1 / above**2 + 1 / below**2))
        step = -spsolve((hessian[_PINNED:, _PINNED:] + walls).tocsc(), gradient)
        free += step * min(1.0, _TO_EDGE / np.maximum(step / above, -step / below).max())
    return centres + offsets * leftward


def curvatures(line: Points) -> Floats:
    """(points - 2,), 1/m to the left, at all but the ends."""
    chords = np.diff(line)
    return 2 * np.angle(chords[1:] / chords[:-1]) / (np.abs(chords[1:]) + np.abs(chords[:-1]))


def speed_limits(
    line: Points, heights: Floats, cornering: float, braking: float, fading: float
) -> Floats:
    """(points,), the m/s from which every later corner can still be made.

    Args:
        line: (points,).
        heights: (points,), m.
        cornering, braking: m/s2 at most on the level.
        fading: the share of `cornering` that is left unused for each (m/s)2, since a fast car's
            yaw is less damped.
    """
    lengths = np.abs(np.diff(line))
    climbs = np.diff(heights)
    # A crest takes load from the tyres, as if the corner were that much sharper.
    crests = np.maximum(-np.diff(climbs / lengths) / lengths[1:], 0.0)
    sharpness = np.abs(curvatures(line)) + crests * cornering / GRAVITY + _STRAIGHT
    in_corners = np.pad(cornering / (sharpness + fading * cornering), 1, "edge")
    squared = in_corners.copy()
    for n in reversed(range(len(lengths))):
        # Less than the friction circle leaves, since braking also unloads the rear tyres.
        spare = 1 - (squared[n + 1] / in_corners[n + 1]) ** 2
        shed = 2 * (braking * spare * lengths[n] + GRAVITY * climbs[n])
        squared[n] = min(max(squared[n + 1] + shed, 1.0), in_corners[n])
    return np.sqrt(squared)


def _cost_slopes(line: Points, leftward: Points) -> tuple[Floats, sparse.csr_array]:
    """The gradient of a line's cost by its offsets, and the Gauss-Newton Hessian."""
    chords = np.diff(line)
    lengths = np.abs(chords)
    # How the logarithm of each chord changes: its length in the real part, and its heading.
    shape = (len(chords), len(line))
    by_ends = [-leftward[:-1] / chords, leftward[1:] / chords]
    changes = sparse.diags_array(by_ends, offsets=(0, 1), shape=shape, format="csr")
    stretching = changes.real
    turning = changes.imag

    # The cost is the sum of squares of each turn over the root of its length.
    roots = np.sqrt((lengths[1:] + lengths[:-1]) / 2)
    residuals = curvatures(line) * roots
    by_turn = sparse.diags_array(1 / roots) @ (turning[1:] - turning[:-1])
    by_length = sparse.diags_array(residuals / 4) @ (stretching[1:] + stretching[:-1])
    jacobian = by_turn - by_length
    return 2 * jacobian.T @ residuals, (2 * jacobian.T @ jacobian).tocsr()
