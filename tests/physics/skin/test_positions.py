from pathlib import Path

import numpy as np
import pytest

from fieldgym.io.errors import InputError
from fieldgym.physics.skin import icub_palm, read_positions

SAMPLES = Path(__file__).parents[4] / "shared" / "samples" / "skin"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="the iCub's own files are not here")

HEADER = "name pad\nspatial_sampling taxel\ntaxel2Repr ( 1 1 -2 1 )\n[calibration]\n"
ROWS = "0.0 0.0 0.0 0.0 0.0 0.0\n0.01 -0.02 0.0 0.0 0.0 0.5\n0.02 0.0 0.0 0.0 0.0 1.0\n0.03 0.0 0.0 0.0 1.0 0.0\n"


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


def test_rows_alone_and_millimetres(tmp_path):
    assert read(tmp_path, ROWS).taxels.ids.tolist() == [1, 2, 3]
    assert read(tmp_path, "10 20 0 0 0 1", unit="mm").taxels.positions.tolist() == [[0.01, 0.02, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + ROWS.replace("-0.02 ", ""), "line 6: expected six numbers"),
        (HEADER + ROWS.replace("-0.02", "nan"), "line 6: y must be a finite number"),
        (HEADER + ROWS.replace("0.5", "0"), "line 6: .* normal is zero"),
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
