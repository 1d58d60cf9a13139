"""A sweep's distances and geoms as a sensor reports them, and quick noise for many pixels."""

import functools
import statistics
import zlib

import numpy as np

from fieldgym.sensors.rays.sweep import Sweep
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import clip, helper, kernel
from fieldgym.sim.streams import hashed, next_uniform
from fieldgym.sim.worlds import Worlds

_BITS = 12  # of a random number, for each normal one


def frame_streams(worlds: Worlds, ids: Ints, sensor: str) -> Ints:
    """The state of a random stream for each world, which follows from its seed and its time.

    It draws nothing from the worlds' own streams, so a frame changes nothing in a world's future,
    and a snapshot gives the same frame again without holding it.
    """
    streams = worlds.random.branch(ids, zlib.crc32(sensor.encode()))
    times = np.array(worlds.field("time").reshape(worlds.count)[ids], np.float64)
    streams.state[:, 0] ^= hashed(times.view(np.uint64))
    return streams.state


@functools.cache
def normal_table() -> Floats:
    """Evenly spaced quantiles of the standard normal distribution: a look-up draws from it."""
    count = 1 << _BITS
    quantile = statistics.NormalDist().inv_cdf
    return np.array([quantile((place + 0.5) / count) for place in range(count)])


@helper
def three_normals(table: Floats, random: Ints, stream: int) -> tuple[float, float, float]:
    bits = np.int64(next_uniform(random, stream) * 2.0 ** (3 * _BITS))
    mask = (1 << _BITS) - 1
    return table[bits & mask], table[(bits >> _BITS) & mask], table[(bits >> 2 * _BITS) & mask]


@kernel
def read_out(
    sweep: Sweep,
    geoms: Ints,
    noise: float,
    growth: float,
    table: Floats,
    random: Ints,
    stream: int,
    distance: Floats,
    segmentation: Ints,
) -> None:
    """Write how far each ray went, which is `sweep.far` for a miss, and the geom that it met.

    Args:
        sweep: the rays, just cast.
        geoms: (shapes,), the id of each.
        noise: m, its standard deviation at 1 m.
        growth: the power of the distance by which that grows.
        table: from `normal_table`.
        random: the state of some random streams.
        stream: the one to draw from.
        distance: (rows, columns), written.
        segmentation: (rows, columns), written.
    """
    rows, columns = sweep.t.shape
    for row in range(rows):
        for column in range(columns):
            shape = sweep.shape[row, column]
            segmentation[row, column] = geoms[shape] if shape >= 0 else -1
            distance[row, column] = sweep.t[row, column]
    if noise == 0:
        return
    for row in range(rows):
        for column in range(columns):
            true = sweep.t[row, column]
            error = noise * true**growth * three_normals(table, random, stream)[0]
            if sweep.shape[row, column] >= 0:
                distance[row, column] = clip(true + error, sweep.near, sweep.far)
