"""What the explorer remembers, made only from its joint angles and from what it has felt.

Its lengths are in centimetres, which keeps them near 1 for a network.
"""

import math

import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.tactile.pads import TIP, TOUCH_NORMAL, TOUCH_POINT
from fieldgym.envs.tactile.sums import pairwise_sum
from fieldgym.physics import Worlds
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import prepare

_CELLS = 10  # along each side of the reach map
_CELL_SIZE = 0.018  # m
_CEILING = 0.16  # m, from which the reach map measures down
_TABLE = 0.01  # m, below which a touch is taken to be of the table
_CM = 100.0  # per metre

_AZIMUTHS = 16
_ELEVATIONS = (0, 35, 65)  # degrees
_NO_EXTENT = -1000.0  # cm, below any that a touch can give

# A sample is a touched point, its normal and a 1. So the sum of the samples' outer products holds
# their second moments, their sums in its last row, and their count in its corner.
_FEATURES = 6
_ONE = _FEATURES

CHANNELS = (
    Channel(
        "reach_map",
        _CELLS**2,
        "cm by which a fingertip has been below 16 cm in each 18 mm cell, x by x",
        16,
    ),
    Channel(
        "felt_centre", 3, "cm: the middle of the outline of all touched points, and their top", 50
    ),
    Channel(
        "felt_extent",
        _AZIMUTHS * len(_ELEVATIONS),
        "cm that they extend from it, 16 ways at each of 3 elevations",
        30,
    ),
    Channel("felt_mean", 6, "their mean position from it (cm) and mean outward normal", 30),
    Channel(
        "felt_covariance", 21, "the covariance of those six numbers, as its upper triangle", 100
    ),
    Channel("felt_count", 1, "touched points so far, in hundreds", 100),
)


def _directions() -> Floats:
    """Unit vectors along which extents are measured: a ring at each elevation, then straight up."""
    directions = []
    for elevation in np.radians(_ELEVATIONS):
        level = math.cos(elevation)
        for azimuth in np.arange(_AZIMUTHS) * 2 * math.pi / _AZIMUTHS:
            x = level * math.cos(azimuth)
            y = level * math.sin(azimuth)
            directions.append((x, y, math.sin(elevation)))
    return np.array([*directions, (0.0, 0.0, 1.0)])


_DIRECTIONS = _directions()
_UP = -1


class Memory:
    """Running summaries of each world's episode.

    Args:
        worlds: where they are kept.
        spot: the point on the table (m) from which they are measured.
    """

    def __init__(self, worlds: Worlds, spot: tuple[float, float, float]) -> None:
        self._spot = spot
        self._reach_map = worlds.array("reach_map", (_CELLS, _CELLS))
        self._extents = worlds.array("extents", (len(_DIRECTIONS),), fill=_NO_EXTENT)
        self._moments = worlds.array("moments", (_FEATURES + 1, _FEATURES + 1))
        _, *felt = CHANNELS
        self._felt = {channel.name: np.zeros((worlds.count, channel.size)) for channel in felt}
        self._summarise = prepare(
            _summarise, _DIRECTIONS, self._extents, self._moments, *self._felt.values()
        )

    def update(self, ids: Ints, pads: Floats) -> None:
        """Add to some worlds' summaries.

        Args:
            ids: the worlds' indices.
            pads: (worlds, pads, 9) from `Pads.locate`.
        """
        _map_reach(ids, pads[..., TIP], self._spot, self._reach_map)
        _add_touches(
            ids,
            pads[..., TOUCH_POINT],
            pads[..., TOUCH_NORMAL],
            self._spot,
            _DIRECTIONS,
            self._extents,
            self._moments,
        )

    def observe(self) -> dict[str, Floats]:
        """The values of `CHANNELS`, which the next call overwrites."""
        self._summarise()
        return {"reach_map": self._reach_map, **self._felt}


@k.helper
def _centre(directions: Floats, extents: Floats) -> k.Vec:
    """The Steiner point of one world's outline, which moves and turns with it, at its top."""
    outline = extents[:_AZIMUTHS]  # along the level ring
    x = pairwise_sum(outline * directions[:_AZIMUTHS, 0])
    y = pairwise_sum(outline * directions[:_AZIMUTHS, 1])
    return x * 2 / _AZIMUTHS, y * 2 / _AZIMUTHS, extents[_UP]


@k.kernel
def _summarise(
    directions: Floats,
    extents: Floats,
    moments: Floats,
    centres: Floats,
    centred_extents: Floats,
    means: Floats,
    covariances: Floats,
    hundreds: Floats,
) -> None:
    """Write the channels from `felt_centre` on, which are zeros until the first touch."""
    for world, sums in enumerate(moments):
        count = sums[_ONE, _ONE]
        hundreds[world, 0] = count / 100
        centre: k.Vec = (0.0, 0.0, 0.0)
        centred_extents[world] = 0.0
        if count > 0:
            centre = _centre(directions, extents[world])
            for way in range(centred_extents.shape[1]):
                along = k.dot(centre, k.vec(directions[way], 0))
                centred_extents[world, way] = extents[world, way] - along
        k.put(centres[world], 0, centre)

        samples = max(count, 1.0)
        mean = means[world]
        for feature in range(_FEATURES):
            mean[feature] = sums[_ONE, feature] / samples
        entry = 0
        for row in range(_FEATURES):
            for column in range(row, _FEATURES):
                covariances[world, entry] = sums[row, column] / samples - mean[row] * mean[column]
                entry += 1
        k.put(mean, 0, k.sub(k.vec(mean, 0), centre))


@k.kernel
def _map_reach(ids: Ints, tips: Floats, spot: k.Vec, reach_map: Floats) -> None:
    """Deepen the cell under each fingertip. The last of `tips` (worlds, pads, 3) is the palm's."""
    fingers = tips.shape[1] - 1
    for world in ids:
        for finger in range(fingers):
            x, y, z = k.sub(k.vec(tips[world, finger], 0), spot)
            row = x / _CELL_SIZE + _CELLS / 2
            column = y / _CELL_SIZE + _CELLS / 2
            if 0 <= row < _CELLS and 0 <= column < _CELLS:
                cell = (world, int(row), int(column))
                reach_map[cell] = max(reach_map[cell], _CM * (_CEILING - z))


@k.kernel
def _add_touches(
    ids: Ints,
    points: Floats,
    normals: Floats,
    spot: k.Vec,
    directions: Floats,
    extents: Floats,
    moments: Floats,
) -> None:
    """Add touches to `extents` and `moments`. `points` and `normals` are (worlds, pads, 3)."""
    for world in ids:
        for pad in range(points.shape[1]):
            touch = k.vec(points[world, pad], 0)
            if not touch[2] > _TABLE:  # An untouched pad's point is NaN.
                continue
            point = k.scale(k.sub(touch, spot), _CM)
            for way in range(len(directions)):
                extent = k.dot(point, k.vec(directions[way], 0))
                extents[world, way] = max(extents[world, way], extent)

            x, y, z = point
            normal_x, normal_y, normal_z = k.vec(normals[world, pad], 0)
            sample = (x, y, z, normal_x, normal_y, normal_z, 1.0)
            for row in range(len(sample)):
                for column in range(len(sample)):
                    moments[world, row, column] += sample[row] * sample[column]
