"""The JONSWAP spectrum (Hasselmann and others, 1973), and linear waves in water of finite depth."""

import functools
import math

import numpy as np

from fieldgym.physics.marine.floating import STANDARD_GRAVITY
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

#: The edges of the bands, as multiples of the peak's frequency. They hold 99.8% of the energy.
BAND_EDGES = np.geomspace(0.55, 5.0, 41)

_WIDTH_BELOW_PEAK = 0.07
_WIDTH_ABOVE_PEAK = 0.09
_POINTS_IN_A_BAND = 9
_NEWTON_STEPS = 4  # from Eckart's guess, which is within 5%, these reach rounding


def jonswap(ratio: Floats, peakedness: float) -> Floats:
    """The density of the surface's variance, for a significant height of 1 m.

    Args:
        ratio: Frequencies, as multiples of the peak's. The density is in m^2 per unit of these.
        peakedness: JONSWAP's gamma. At 1 the spectrum is Pierson and Moskowitz's.
    """
    developed = 5 / 16 * ratio**-5.0 * np.exp(-1.25 * ratio**-4.0)
    width = np.where(ratio < 1, _WIDTH_BELOW_PEAK, _WIDTH_ABOVE_PEAK)
    peak = peakedness ** np.exp(-((ratio - 1) ** 2) / (2 * width**2))
    keeping_the_height = 1 - 0.287 * math.log(peakedness)
    return keeping_the_height * developed * peak


@functools.lru_cache(maxsize=16)
def band_amplitudes(peakedness: float) -> Floats:
    """(bands,), m: one wave that has each band's energy, for a significant height of 1 m."""
    ratios = np.linspace(BAND_EDGES[:-1], BAND_EDGES[1:], _POINTS_IN_A_BAND, axis=1)
    variances = np.trapezoid(jonswap(ratios, peakedness), ratios, axis=1)
    return np.sqrt(2 * variances)


@k.helper
def wave_number(frequency: float, water_depth: float) -> float:
    """The k in rad/m for which frequency^2 = g k tanh(k depth), with the frequency in rad/s."""
    deep = frequency**2 * water_depth / STANDARD_GRAVITY
    relative_depth = deep / math.sqrt(math.tanh(deep))
    for _ in range(_NEWTON_STEPS):
        tanh = math.tanh(relative_depth)
        slope = tanh + relative_depth * (1 - tanh**2)
        relative_depth -= (relative_depth * tanh - deep) / slope
    return relative_depth / water_depth
