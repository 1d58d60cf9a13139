"""A sum for kernels that rounds as NumPy's does, so that recorded episodes hold to the last bit."""

from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

_LANES = 8


@k.helper
def pairwise_sum(values: Floats) -> float:
    """The sum of up to 128 numbers: eight running sums, joined in pairs, and then the rest."""
    end = len(values) - len(values) % _LANES
    first_half = _two_lanes(values, 0, end) + _two_lanes(values, 2, end)
    second_half = _two_lanes(values, 4, end) + _two_lanes(values, 6, end)
    total = first_half + second_half
    for index in range(end, len(values)):
        total += values[index]
    return total


@k.helper
def _two_lanes(values: Floats, lane: int, end: int) -> float:
    first = 0.0
    second = 0.0
    for index in range(lane, end, _LANES):
        first += values[index]
        second += values[index + 1]
    return first + second
