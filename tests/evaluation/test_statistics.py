import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from fieldgym.evaluation.statistics import success_by_value, wilson_interval
from fieldgym.io.values import Range


@given(st.integers(1, 2000), st.floats(0, 1))
def test_the_interval_is_wilsons(count, share):
    successes = round(share * count)
    expected = binomtest(successes, count).proportion_ci(method="wilson")
    assert wilson_interval(successes / count, count) == pytest.approx(expected, abs=1e-6)


def test_bins_find_a_threshold():
    values = np.linspace(0.005, 0.995, 100)
    bins = success_by_value(Range(0.0, 1.0), values, values < 0.5)
    assert [each.episodes for each in bins] == [20] * 5
    assert [each.success_rate for each in bins] == [1, 1, 0.5, 0, 0]


def test_an_empty_bin_has_no_rate():
    _, upper = success_by_value(Range(0.0, 1.0), np.array([0.1]), np.array([True]))
    assert upper == (0.5, 1.0, 0, None, None)


@given(st.integers(-5, 5), st.integers(0, 40), st.integers(1, 300), st.sampled_from([int, float]))
def test_every_episode_is_in_one_bin_that_holds_its_value(low, width, count, kind):
    ends = Range(kind(low), kind(low + width))
    values = np.array([ends.at(share) for share in np.linspace(0, 1, count)], float)
    bins = success_by_value(ends, values, np.ones(count, bool))
    assert (bins[0].low, bins[-1].high) == ends
    for each in bins:
        inside, values = np.split(values, [each.episodes])
        assert ((each.low <= inside) & (inside <= each.high)).all()
    assert len(values) == 0
