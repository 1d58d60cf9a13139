import types

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldgym.benchmark import estimates


def seed(won, scores=()):
    return types.SimpleNamespace(won="".join(str(int(each)) for each in won), scores=list(scores))


def winning(count, episodes=100):
    return seed(np.arange(episodes) < count)


def test_one_policy_has_wilsons_interval():
    # Newcombe (1998) works this example.
    assert estimates.success([winning(81, 263)]) == pytest.approx((0.308, 0.2553, 0.3662), abs=1e-4)


def test_the_interquartile_mean_drops_a_quarter_of_the_seeds_at_each_end():
    seeds = [winning(count) for count in (0, 10, 60, 70, 80, 82, 99, 100)]
    assert estimates.success(seeds).value == pytest.approx((60 + 70 + 80 + 82) / 400)
    assert estimates.success(seeds[:3]).value == pytest.approx(70 / 300)


def test_seeds_that_disagree_widen_the_interval():
    alike = estimates.success([winning(50, 100)] * 5)
    unlike = estimates.success([winning(count) for count in (10, 30, 50, 70, 90)])
    assert alike.value == pytest.approx(unlike.value)
    assert alike.high - alike.low == pytest.approx(2 * 1.96 * 0.05, abs=0.015)
    assert unlike.high - unlike.low > 0.5


def test_seeds_that_never_fail_leave_some_doubt():
    assert estimates.success([winning(100)] * 3) == pytest.approx((1, 0.963, 1), abs=1e-3)


def test_a_lost_episode_does_not_raise_the_lower_end():
    flawless = [winning(20, 20)] * 20
    assert (
        estimates.success([*flawless[1:], winning(19, 20)]).low <= estimates.success(flawless).low
    )


def test_the_interval_holds_the_true_interquartile_mean_nineteen_times_in_twenty():
    generator = np.random.default_rng(0)
    covered = []
    for _ in range(120):
        rates = generator.uniform(0.4, 0.8, (10, 1))
        found = estimates.success([seed(won) for won in generator.random((10, 40)) < rates])
        covered.append(found.low <= 0.6 <= found.high)
    assert np.mean(covered) >= 0.92


def test_a_gap_is_over_the_episodes_that_both_have_and_pairs_them():
    gap = estimates.success_gap([winning(48, 100)], winning(50, 200))
    assert gap.value == pytest.approx(0.02)
    assert gap.low < 0  # two episodes are no proof
    assert gap.high <= 0.06  # unpaired, it would reach 0.16


def test_policies_that_always_agree_or_never_do_leave_some_doubt():
    # Of 100 episodes, none shows what happens in 3% of them about one time in twenty.
    assert estimates.success_gap([winning(70)], winning(70)) == pytest.approx(
        (0, -0.03, 0.03), abs=0.005
    )
    assert estimates.success_gap([winning(0)], winning(100)) == pytest.approx(
        (1, 0.94, 1), abs=0.005
    )


def test_the_interval_of_a_small_gap_holds_it_nineteen_times_in_twenty():
    generator = np.random.default_rng(0)
    gaps = [
        estimates.success_gap([seed(generator.random(64) > 0.02)], winning(64, 64))
        for _ in range(60)
    ]
    assert np.mean([gap.low <= 0.02 <= gap.high for gap in gaps]) >= 0.92


def test_a_score_is_compared_where_both_won():
    oracle = seed([1] * 8, [100, 200, 100, 200, 100, 200, None, 1])
    ours = seed([1] * 8, [110, 220, 110, 220, 110, 220, 999, None])
    assert estimates.score_excess([ours], oracle) == pytest.approx((0.1, 0.1, 0.1))
    assert estimates.score_excess([seed([1] * 8, [110] * 4 + [None] * 4)], oracle) is None
    assert estimates.score_excess([seed([1] * 8)], seed([1] * 8)) is None


@given(st.lists(st.integers(0, 20), min_size=1, max_size=7))
def test_an_estimate_lies_among_its_seeds_and_within_its_interval(counts):
    value, low, high = estimates.success([winning(count, 20) for count in counts])
    assert 0 <= low <= value <= high <= 1
    assert min(counts) - 1e-9 <= 20 * value <= max(counts) + 1e-9
