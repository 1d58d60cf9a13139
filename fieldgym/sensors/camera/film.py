"""From light to numbers: exposure, a gamma of 2, and noise."""

import math

from fieldgym.sensors.rays.readout import three_normals
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import clip, helper, kernel

_MID_GREY = 0.18  # the reflectance at which automatic exposure shows the mean of a frame
# Assumed. Below good light the camera raises its gain, and with it the noise, as far as the least.
_GOOD_LIGHT = 100.0  # lx
_LEAST_LIGHT = 2.0  # lx


@kernel
def develop(
    light: Floats,
    exposure: float,
    noise: float,
    table: Floats,
    random: Ints,
    stream: int,
    colour: Ints,
) -> float:
    """Expose one picture, and return the lx that filled its scale.

    Args:
        light: (3, rays), lx, of a whole number of rays to each side of a pixel. It is overwritten.
        exposure: the lx that fill the scale, or 0 to choose them.
        noise: its standard deviation in good light, in levels.
        table: from `normal_table`.
        random: the state of some random streams.
        stream: the one to draw from.
        colour: (rows, columns, 3), written.
    """
    rows, columns, _ = colour.shape
    pixels = rows * columns
    if light.shape[1] > pixels:
        _bin(light, rows, columns)
    if exposure == 0:
        total = 0.0
        for pixel in range(pixels):
            total += light[0, pixel] + light[1, pixel] + light[2, pixel]
        exposure = max(total / (3 * pixels * _MID_GREY), _LEAST_LIGHT)

    per_lux = 1.0 / exposure
    for channel in range(3):
        for pixel in range(pixels):
            light[channel, pixel] = 255.0 * math.sqrt(max(light[channel, pixel], 0.0) * per_lux)

    # Shot noise grows as the root of the light, so after the gamma it is the same at every level.
    spread = noise * math.sqrt(max(_GOOD_LIGHT / exposure, 1.0))
    levels = colour.reshape(pixels, 3)
    for pixel in range(pixels):
        errors = three_normals(table, random, stream)
        for channel in range(3):
            level = light[channel, pixel] + spread * errors[channel]
            levels[pixel, channel] = int(clip(level, 0.0, 255.0) + 0.5)
    return exposure


@helper
def _bin(light: Floats, rows: int, columns: int) -> None:
    """Put the mean of each pixel's rays at the start of the array."""
    side = round(math.sqrt(light.shape[1] / (rows * columns)))
    for channel in range(3):
        for row in range(rows):
            for column in range(columns):
                total = 0.0
                for fine_row in range(row * side, (row + 1) * side):
                    start = (fine_row * columns + column) * side
                    for ray in range(start, start + side):
                        total += light[channel, ray]
                light[channel, row * columns + column] = total / side**2
