"""Figures with 95% intervals, from one seed or across several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from fieldgym.benchmark.results import Result
from fieldgym.evaluation.statistics import wilson_interval
from fieldgym.sim.arrays import Floats

_RESAMPLES = 4000
_FEWEST_SHARED = 5  # successes of both policies, below which their scores are not compared


class Estimate(NamedTuple):
    """A figure, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


def interquartile_mean(values: Floats, axis: int = -1) -> Floats:
    """The mean without the lowest and the highest quarter, each rounded down to whole values."""
    return stats.trim_mean(values, 0.25, axis=axis)


def success(seeds: Sequence[Result]) -> Estimate:
    """The share of episodes won.

    One policy has Wilson's interval. Several have the interquartile mean and the bootstrap's, which
    is widened to Wilson's where that reaches further: near 0 and 1, resampling shows no doubt.
    """
    won = _won(seeds)
    rate = float(interquartile_mean(won.mean(axis=1)))
    low, high = wilson_interval(rate, won.shape[1])
    if len(seeds) == 1:
        return Estimate(rate, low, high)
    resampled = _bootstrap(won, np.ones_like(won))
    return Estimate(rate, min(low, resampled.low), max(high, resampled.high))


def success_gap(seeds: Sequence[Result], reference: Result) -> Estimate:
    """By what share of the same episodes the reference wins more.

    Where few episodes tell the two apart, resampling shows too little doubt. So the interval is
    widened to a normal one, for which each side is given one more episode that it alone won.
    """
    won = _won([reference, *seeds])
    differences = won[0] - won[1:]
    resampled = _bootstrap(differences, np.ones_like(differences))

    padded = np.append(differences.mean(axis=0), (1, -1))
    low, high = stats.norm.interval(0.95, padded.mean(), stats.sem(padded, ddof=0))
    low = max(min(float(low), resampled.low), -1.0)
    high = min(max(float(high), resampled.high), 1.0)
    return Estimate(resampled.value, low, high)


def score_excess(seeds: Sequence[Result], reference: Result) -> Estimate | None:
    """By what share the score exceeds the reference's, in total over episodes that both won.

    There is none if any seed shares too few successes with the reference.
    """
    count = min(len(each.scores) for each in (reference, *seeds))
    scores = np.array([each.scores[:count] for each in seeds], float)
    theirs = np.array(reference.scores[:count], float)
    shared = ~np.isnan(scores + theirs)
    if shared.sum(axis=1).min() < _FEWEST_SHARED:
        return None
    return _bootstrap(np.where(shared, scores - theirs, 0), np.where(shared, theirs, 0))


def _won(seeds: Sequence[Result]) -> Floats:
    """(seeds, episodes), over the episodes that all have."""
    count = min(len(each.won) for each in seeds)
    return np.array([list(each.won[:count]) for each in seeds], float)


def _bootstrap(parts: Floats, wholes: Floats) -> Estimate:
    """The interquartile mean over seeds of `sum(parts) / sum(wholes)`, each (seeds, episodes).

    Seeds and episodes are both resampled. All seeds get the same episodes, as when they were run.
    """
    seeds, episodes = parts.shape
    generator = np.random.default_rng(0)
    repeats = generator.multinomial(episodes, np.full(episodes, 1 / episodes), _RESAMPLES)
    with np.errstate(invalid="ignore"):  # a resample may lack every shared success
        ratios = (repeats @ parts.T) / (repeats @ wholes.T)
    picked = generator.integers(seeds, size=(_RESAMPLES, seeds))
    resampled = interquartile_mean(np.take_along_axis(ratios, picked, axis=1))
    low, high = np.nanpercentile(resampled, [2.5, 97.5]).tolist()
    value = float(interquartile_mean(parts.sum(axis=1) / wholes.sum(axis=1)))
    return Estimate(value, min(low, value), max(high, value))
