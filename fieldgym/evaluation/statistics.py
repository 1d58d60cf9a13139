"""Rates with their intervals, and means that know how many values they are over."""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fieldgym.io.values import Range
from fieldgym.sim.arrays import Bools, Floats

_Z_95 = 1.959964  # standard deviations to either side that hold 95% of a normal distribution
_EPISODES_PER_BIN = 20
_FEWEST_BINS = 2
_MOST_BINS = 10


class Mean(NamedTuple):
    """The mean of some episodes' values, or `None` if no episode has one."""

    value: float | None
    episodes: int


class Bin(NamedTuple):
    """The episodes in which a setting lay from `low` to `high`, and how often they succeeded.

    Attributes:
        interval: the 95% interval of `success_rate`. Both are `None` in an empty bin.
    """

    low: float
    high: float
    episodes: int
    success_rate: float | None
    interval: tuple[float, float] | None


def wilson_interval(rate: float, count: int) -> tuple[float, float]:
    """Wilson's 95% score interval, which stays honest at rates near 0 and 1.

    Args:
        rate: the share of trials that succeeded.
        count: the number of trials.
    """
    spread = _Z_95**2 / count
    centre = rate + spread / 2
    half_width = _Z_95 * math.sqrt(rate * (1 - rate) / count + spread / (4 * count))
    low = (centre - half_width) / (1 + spread)
    high = (centre + half_width) / (1 + spread)
    # Rounding must not put an end outside [0, 1], or on the wrong side of the rate.
    return min(max(low, 0.0), rate), max(min(high, 1.0), rate)


def mean_of(values: Iterable[float | None]) -> Mean:
    """The mean of the values that are not `None`."""
    present = [value for value in values if value is not None]
    if not present:
        return Mean(None, 0)
    return Mean(float(np.mean(present)), len(present))


def success_by_value(ends: Range, values: Floats, succeeded: Bools) -> list[Bin]:
    """The success rate in bins that divide a setting's range evenly.

    Args:
        ends: the range from which the setting was drawn.
        values: (episodes,), its value in each episode.
        succeeded: (episodes,).
    """
    wanted = min(max(len(values) // _EPISODES_PER_BIN, _FEWEST_BINS), _MOST_BINS)
    spans = _spans(ends, wanted)
    later_starts = [low for low, _ in spans[1:]]
    bin_of_episode = np.searchsorted(later_starts, values, side="right")

    bins = []
    for number, (low, high) in enumerate(spans):
        results = succeeded[bin_of_episode == number]
        if len(results) == 0:
            bins.append(Bin(low, high, 0, None, None))
            continue
        rate = float(results.mean())
        bins.append(Bin(low, high, len(results), rate, wilson_interval(rate, len(results))))
    return bins


def _spans(ends: Range, count: int) -> list[tuple[float, float]]:
    """The lowest and highest value of each of up to `count` bins."""
    if ends.low == ends.high:
        return [(ends.low, ends.high)]
    if isinstance(ends.low, int):
        choices = int(ends.high) - ends.low + 1
        count = min(count, choices)
        starts = [ends.low + choices * number // count for number in range(count + 1)]
        return [(start, following - 1) for start, following in itertools.pairwise(starts)]
    edges = np.linspace(ends.low, ends.high, count + 1).tolist()
    return list(itertools.pairwise(edges))
