"""Sample files in the shapes that users bring, with their known values."""

from pathlib import Path

import numpy as np
import pytest

from fieldgym.comms import TileGraph
from fieldgym.envs.vehicle.cycles import read_cycle
from fieldgym.physics.skin import read_positions

SAMPLES = Path(__file__).parents[3] / "shared/samples/faults"

pytestmark = pytest.mark.skipif(not SAMPLES.exists(), reason="needs the sample files")


@pytest.mark.parametrize(
    ("name", "seconds", "metres"),
    [("gps_log_day_wrap.csv", 40, 268.2), ("cycle_ten_per_row.txt", 24, 171.7)],
)
def test_cycles(name, seconds, metres):
    cycle = read_cycle(SAMPLES / name)
    assert (cycle.duration, cycle.distance) == pytest.approx((seconds, metres), abs=0.05)


@pytest.mark.parametrize(("name", "first"), [("edge_default", 3), ("shared_line", 2)])
def test_graphs(name, first):
    assert TileGraph.load(SAMPLES / f"graph_{name}.dot").edges == {(0, 1): first, (1, 2): 6}


def test_skins():
    padded = read_positions(SAMPLES / "skin_padded_list.txt")
    assert len(padded.rows) == 36
    assert set(padded.taxels.ids) == set(range(12, 36)) - {18, 22, 30, 34}
    with pytest.warns(UserWarning, match="48 taxel"):
        cuff = read_positions(SAMPLES / "skin_no_normals.txt").taxels
    outward = cuff.positions * (1, 0, 1) / 0.025
    assert np.sum(cuff.normals * outward, axis=1).min() > 0.96
