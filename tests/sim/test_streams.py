import numpy as np
from scipy import stats

from fieldgym.sim.streams import Streams, hashed


def seeded(seeds):
    streams, ids = Streams(np.zeros((len(seeds), 2), np.uint64)), np.arange(len(seeds))
    streams.seed(ids, seeds)
    return streams, ids


def test_the_hash_is_splitmix64():
    assert hashed(0)[0] == 0xE220A8397B1DCDAF  # the generator's first output from a zero state


def test_draws_have_their_distributions_along_a_stream_and_across_neighbouring_seeds():
    streams, ids = seeded(np.arange(4000))
    assert stats.kstest(streams.uniform(ids), "uniform").pvalue > 0.01
    assert stats.kstest(streams.normal(ids[:1], (4000,))[0], "norm").pvalue > 0.01
    assert (
        stats.kstest(np.linalg.norm(streams.in_ball(ids, 2.0), axis=1) ** 3 / 8, "uniform").pvalue
        > 0.01
    )
    assert abs(np.corrcoef(streams.uniform(ids[:2], shape=(4000,)))[0, 1]) < 0.05


def test_a_stream_does_not_depend_on_its_neighbours():
    (many, ids), (one, first) = seeded([5, 6, 7]), seeded([7])
    many.normal(ids[:2], (9,))
    np.testing.assert_array_equal(many.normal(ids, (3,))[2], one.normal(first, (3,))[0])
