from pathlib import Path

import numpy as np
import pytest

from fieldgym.io.errors import InputError
from fieldgym.physics.skin import icub_palm, read_positions

SAMPLES = Path(__file__).parents[4] / "shared" / "samples" / "skin"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="the iCub's own files are not here")

HEADER = "name pad\nspatial_sampling taxel\ntaxel2Repr ( 1 1 -2 1 )\n[calibration]\n"
ROWS = """0.0 0.0 0.0 0.0 0.0 0.0
0.01 -0.02 0.0 0.0 0.0 0.5
0.02 0.0 0.0 0.0 0.0 1.0
0.03 0.0 0.0 0.0 1.0 0.0
"""


def read(tmp_path, content, **options):
    path = tmp_path / "pad.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_positions(path, **options)


@pytest.mark.parametrize(
    "content",
    [
        HEADER + ROWS,
        (HEADER + ROWS).replace("\n", "\r\n").replace(" ", "\t").encode("utf-16"),
        "My skin, 2024\n\n" + HEADER.upper() + "# x y z\n" + ROWS.replace("\n", "\n\n"),
        HEADER + "x;y;z;nx;ny;nz\n" + ROWS.replace(" ", ";").replace(".", ","),
        HEADER.replace("-2", "-2\n") + ROWS.replace(" ", ",").rstrip(),
    ],
)
def test_a_file_reads_alike_however_it_is_saved(tmp_path, content):
    file = read(tmp_path, content)
    assert file.name.lower() == "pad" and len(file.rows) == 4 and file.taxels.ids.tolist() == [1, 3]
    assert file.taxels.positions.tolist() == [[0.01, -0.02, 0], [0.03, 0, 0]]
    assert file.taxels.normals.tolist() == [[0, 0, 1], [0, 1, 0]]


def test_the_list_may_be_padded_with_unused_channels(tmp_path):
    file = read(tmp_path, HEADER.replace("1 )", "1 -1 -1 -2 )") + ROWS)
    assert file.groups.tolist() == [1, 1, -2, 1]
    assert file.taxels.ids.tolist() == [1, 3]


def test_channels_past_the_end_of_the_list_count_if_they_have_a_position(tmp_path):
    file = read(tmp_path, HEADER.replace("-2 1 )", "-2 )") + ROWS + "0 0 0 0 0 0")
    assert file.groups.tolist() == [1, 1, -2, 3, -1]
    assert file.taxels.ids.tolist() == [1, 3]


def cuff(around, ending):
    """Rows of four rings round the y axis, and their true normals."""
    angles = np.tile(np.arange(around) * np.pi / 6, 4)
    normals = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    points = 0.025 * normals + np.outer(np.repeat([-0.02, -0.03, -0.04, -0.05], around), [0, 1, 0])
    return "".join(f"{x:.4f} {y:.4f} {z:.4f}{ending}\n" for x, y, z in points), normals


@pytest.mark.parametrize(("around", "ending", "degrees"), [(12, " 0 0 0", 1), (7, "", 40)])
def test_absent_normals_are_estimated(tmp_path, around, ending, degrees):
    rows, normals = cuff(around, ending)
    file = read(tmp_path, "name cuff\n[calibration]\n" + rows)
    assert file.rows.shape == (4 * around, 6) and not file.rows[:, 3:].any()
    with pytest.warns(UserWarning, match="have no normal, so theirs are estimated"):
        cosines = (file.taxels.normals * normals).sum(axis=1)
    # At an open edge, all the neighbours lie to one side.
    assert np.median(cosines) > np.cos(np.radians(5))
    assert cosines.min() > np.cos(np.radians(degrees))


def test_a_few_absent_normals_are_those_of_their_neighbours(tmp_path):
    with pytest.warns(UserWarning, match="1 taxel"):
        taxels = read(tmp_path, ROWS.replace("0.5", "0")).taxels
    assert taxels.normals.tolist() == [[0, 0, 1], [0, 0, 1], [0, 1, 0]]


def test_a_flat_patch_without_normals_has_rows_but_no_taxels(tmp_path):
    file = read(tmp_path, "".join(f"0.0{x} 0.0{y} 0.01\n" for x in range(4) for y in range(4)))
    assert len(file.rows) == 16
    with pytest.raises(InputError, match="pad.txt: normals are lacking"):
        _ = file.taxels


def test_one_normal_for_a_whole_limb_is_kept_and_warned_of(tmp_path):
    with pytest.warns(UserWarning, match="every taxel has the same normal"):
        assert (read(tmp_path, cuff(12, " 1 0 0")[0]).taxels.normals == (1, 0, 0)).all()


@needs_samples
def test_estimated_normals_agree_with_those_of_a_real_forearm(tmp_path):
    real = read_positions(SAMPLES / "left_forearm_mesh.txt").taxels
    with pytest.warns(UserWarning, match="estimated"):
        estimated = read(tmp_path, "".join(f"{x} {y} {z}\n" for x, y, z in real.positions)).taxels
    angles = np.degrees(np.arccos((estimated.normals * real.normals).sum(axis=1)))
    assert np.median(angles) < 5 and angles.max() < 90


def test_rows_alone_and_millimetres(tmp_path):
    assert read(tmp_path, ROWS).taxels.ids.tolist() == [1, 2, 3]
    assert read(tmp_path, "10 20 0 0 0 1", unit="mm").taxels.positions.tolist() == [[0.01, 0.02, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + ROWS.replace("-0.02 ", ""), "line 6: expected six numbers"),
        (HEADER + ROWS.replace("-0.02", "nan"), "line 6: y must be a finite number"),
        (HEADER + ROWS.replace("0.03", "30"), 'line 8: .* unit="mm"'),
        (HEADER + ROWS[:24], "line 3: taxel2Repr lists 4 channels, but the file has 1 rows"),
        (HEADER.replace("-2", "x") + ROWS, "line 3: taxel2Repr holds whole numbers"),
        (HEADER.replace(" taxel\n", " texel\n") + ROWS, "line 2: unknown spatial_sampling"),
        ("O" + ROWS[1:], "line 1: x must be a finite number"),
        ("", "has no rows"),
        (ROWS[:24], "no taxel has a position"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=f"pad.txt: {message}"):
        read(tmp_path, content)


@needs_samples
@pytest.mark.parametrize(
    ("name", "rows", "placed", "taxels"),
    [
        ("right_hand_V2_1", 192, 48, 44),
        ("left_hand_V2_1", 192, 48, 44),
        ("right_forearm_V2", 384, 240, 240),
        ("left_forearm_mesh", 384, 276, 276),
    ],
)
def test_the_robots_files_load(name, rows, placed, taxels):
    file = read_positions(SAMPLES / f"{name}.txt")
    assert (len(file.rows), file.rows.any(axis=1).sum(), len(file.taxels)) == (rows, placed, taxels)


@needs_samples
@pytest.mark.parametrize("side", ["left", "right"])
def test_the_generated_palm_stands_in_for_the_real_one_id_by_id(side):
    real, generated = read_positions(SAMPLES / f"{side}_hand_V2_1.txt").taxels, icub_palm(side)
    assert real.ids.tolist() == generated.ids.tolist() and (real.normals == generated.normals).all()
    apart = np.linalg.norm(real.positions - generated.positions, axis=1)
    assert apart.mean() < 0.002 and apart.max() < 0.006
