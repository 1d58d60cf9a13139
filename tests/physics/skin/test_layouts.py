import numpy as np
import pytest

from fieldgym.io.errors import InputError
from fieldgym.physics.skin import (
    Taxels,
    box_grid,
    capsule_grid,
    icub_fingertip,
    icub_palm,
    sphere_grid,
)


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_hand_has_the_robots_ids(side):
    tips = [icub_fingertip(name, side) for name in ("index", "middle", "ring", "little", "thumb")]
    assert np.concatenate([tip.ids for tip in tips]).tolist() == list(range(60))
    assert icub_palm(side).ids.tolist() == sorted(set(range(96, 144)) - {107, 119, 131, 139})
    assert icub_palm(side).pitch == pytest.approx(0.005)


def test_fingertip_taxels_lie_on_the_surface_around_the_pad():
    tip = icub_fingertip("index")
    axis = tip.positions - 0.0065 * tip.normals
    assert np.abs(axis[:, 1:]).max() < 1e-12 and axis[:, 0].max() < 0.018 + 1e-12
    around = np.degrees(np.arctan2(tip.normals[:5, 2], tip.normals[:5, 1]))
    assert around == pytest.approx([-45, 0, 45, 103, -103], abs=0.1)
    np.testing.assert_allclose(
        icub_fingertip("index", "left").positions, tip.positions * (1, 1, -1)
    )


@pytest.mark.parametrize("half_length", [0.0, 0.03])
def test_round_grids_cover_the_surface_evenly(half_length):
    grid = capsule_grid(0.02, half_length, 0.004) if half_length else sphere_grid(0.02, 0.004)
    axis = np.clip(grid.positions, -half_length, half_length) * (0, 0, 1)
    np.testing.assert_allclose(grid.positions - axis, 0.02 * grid.normals, atol=1e-12)
    assert len(grid) * 0.004**2 == pytest.approx(4 * np.pi * 0.02 * (0.02 + half_length), rel=0.05)


def test_a_box_grid_covers_the_named_faces_and_moves_with_its_shape():
    assert len(box_grid((0.01, 0.02, 0.03), 0.01)) == 2 * (8 + 12 + 24)
    face = box_grid((0.01, 0.02, 0.03), 0.01, "+x").moved((0, 1, 0), (1, 0, 0, 1))
    np.testing.assert_allclose(face.positions[:, 1], 1.01)
    np.testing.assert_allclose(face.normals, [(0, 1, 0)] * 24, atol=1e-12)
    assert len(face.select(face.positions[:, 2] > 0)) == 12


def test_a_pitch_wider_than_the_shape_gives_one_taxel_to_a_face():
    assert len(box_grid((1, 1, 1), 1e200)) == 6


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: box_grid((10, 10, 10), 0.004), "in metres"),
        (lambda: box_grid((1e9, 1e-15, 1), 0.004, "+z"), "in metres"),
        (lambda: capsule_grid(1e-15, 1e9, 0.004), "in metres"),
        (lambda: Taxels([(0, 0, 0)], (0, 0, 1), [2**31]), "from 0 to 2147483647"),
        (lambda: box_grid((1, 1, 1), 0.5, "top"), "unknown face"),
        (lambda: sphere_grid(0.02, 0), "above 0"),
        (lambda: icub_palm("rigth"), "Did you mean 'right'"),
        (lambda: Taxels([(0, 0, 0)], (0, 0, 0)), "no normal may be zero"),
        (lambda: Taxels([(0, 0, 0)], (0, 0, 1), [1, 2]), "one for each taxel"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
