import mujoco
import numpy as np
import pytest

from fieldgym.envs.tactile.ycb import NAMES, ycb_object
from fieldgym.io.errors import InputError


@pytest.mark.parametrize(
    ("name", "grams", "millimetres"),
    [
        ("005_tomato_soup_can", 349, (68, 67, 102)),
        ("006_mustard_bottle", 603, (96, 58, 191)),
        ("011_banana", 66, (198, 70, 37)),
        ("016_pear", 49, (95, 66, 66)),
        ("024_bowl", 147, (161, 160, 55)),
        ("025_mug", 118, (105, 93, 81)),
        ("035_power_drill", 895, (184, 57, 188)),
        ("043_phillips_screwdriver", 97, (216, 34, 36)),
        ("048_hammer", 665, (335, 127, 33)),
    ],
)
def test_compound_shapes_have_the_size_of_the_scans(name, grams, millimetres):
    spec = mujoco.MjSpec()
    ycb_object(name).add_to(spec)
    assert spec.compile().body(name).mass[0] == pytest.approx(grams / 1000)
    assert 1000 * ycb_object(name).size == pytest.approx(millimetres, rel=0.18, abs=3)


def test_every_object_stands_on_the_origin():
    assert len(NAMES) == 32
    for name in NAMES:
        low, high = ycb_object(name).bounds()
        assert low[2] == pytest.approx(0, abs=0.001) and low[:2] == pytest.approx(-high[:2]), name


def test_surface_points_are_spread_evenly():
    points = ycb_object("057_racquetball").surface_points(1000) - (0, 0, 0.028)
    assert np.linalg.norm(points, axis=1) == pytest.approx(0.028)
    assert np.mean(points[:, 2] > 0.014) == pytest.approx(0.25, abs=0.04)


def test_a_name_without_its_number_is_completed():
    with pytest.raises(InputError, match="Did you mean '056_tennis_ball'"):
        ycb_object("tennis_ball")
