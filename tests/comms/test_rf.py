import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra

from fieldgym import InputError, comms
from fieldgym.comms import Radio, Station, TileGraph, Visibility

SUBT = comms.preset("tunnel")


def random_world(seed, scale=1.0):
    random = np.random.default_rng(seed)
    edges = {
        (int(random.integers(max(tile - 2, 0), tile)), tile): random.choice([1, 3, 6])
        for tile in range(1, 10)
    }
    edges[0, 9] = 6
    centres = random.uniform(0, 100, (10, 3)) * scale
    graph = TileGraph(dict.fromkeys(range(10), ""), edges, dict(enumerate(centres)))
    return graph, random.choice(10, 5, replace=False).tolist(), centres


@given(st.integers(0, 10**6))
def test_the_route_is_the_best_of_all_that_can_be_listed(seed):
    graph, relays, centres = random_world(seed)
    rf, costs = Visibility(graph), dijkstra(np.nan_to_num(graph.weight_array(), posinf=0))
    for tile in relays:
        rf.add_relay(centres[tile])

    def rank(path):
        legs = list(itertools.pairwise(path))
        return (
            max(costs[leg] for leg in legs),
            len(path) - 2,
            max(math.dist(*centres[list(leg)]) for leg in legs),
        )

    for a, b in [(0, 5), (2, 8), (9, 4)]:
        best = min(
            rank((a, *through, b))
            for n in range(6)
            for through in itertools.permutations(relays, n)
        )
        route = rf.route(centres[a], centres[b])
        assert (route.cost, len(route.relays), route.range) == pytest.approx(best)
        assert rank((a, *route.relays, b)) == pytest.approx(best)


@given(st.integers(0, 10**6))
def test_a_shrunken_world_has_the_same_signals_and_they_are_symmetric(seed):
    means = []
    for factor in (1, 4):
        graph, relays, centres = random_world(seed, 1 / factor)
        rf = Visibility(graph, SUBT.path_loss.merged({"max_range_m": 90}).shrunk(factor))
        for tile in relays:
            rf.add_relay(centres[tile])
        means.append(rf.batch([SUBT.radio] * 10, centres[None]).mean[0])
    np.testing.assert_allclose(*means)
    np.testing.assert_array_equal(means[0], means[0].T)


def test_the_batch_gives_each_pairs_signal_with_both_antennas():
    graph, relays, centres = random_world(1)
    radios = [Radio(tx_power_dbm=number, antenna_gain_dbi=number / 4) for number in range(10)]
    visibility = Visibility(graph, SUBT.path_loss)
    visibility.add_relay(centres[relays[0]])
    for rf in (comms.RangeOnly(60), comms.LogNormal(), visibility):
        batch = rf.batch(radios, [centres[::-1], centres])
        for a, b in itertools.permutations(range(10), 2):
            single = rf(
                Station(tuple(centres[a]), radios[a]), Station(tuple(centres[b]), radios[b])
            )
            assert single == pytest.approx([values[1, a, b] for values in batch])
    assert batch.relayed.any() and (batch.mean.diagonal(0, 1, 2) == -np.inf).all()
    assert (
        comms.RangeOnly()(Station((0, 0, 0), radios[8]), Station((1, 0, 0), radios[4])).mean
        == 8 + 2 + 1
    )


def test_only_the_first_relay_in_a_tile_counts():
    graph, _, centres = random_world(0)
    rf = Visibility(graph)
    assert [rf.add_relay(centres[3]), rf.add_relay(centres[3] + 0.01)] == [True, False]
    rf.clear_relays()
    assert rf.add_relay(centres[3])


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="unknown modulation 'BPSK'"):
        Radio(modulation="BPSK")
    with pytest.raises(InputError, match="Did you mean 'tunnel'"):
        comms.preset("tunnels")
    with pytest.raises(InputError, match="positions must"):
        comms.LogNormal().batch([Radio()] * 3, np.zeros((4, 2, 3)))


def test_the_stack_needs_no_mujoco():
    script = (
        "import sys; sys.modules['mujoco'] = None; "
        "import fieldgym.comms, fieldgym.envs.wrappers.comms_limited"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
