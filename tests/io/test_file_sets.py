from pathlib import Path

import pytest

from fieldgym import InputError
from fieldgym.io.file_sets import FileSet


def test_a_folder_is_carried_with_the_files_that_are_listed_in_it(tmp_path):
    scans = tmp_path / "scans"
    (scans / "mug").mkdir(parents=True)
    (scans / "mug" / "mug.stl").write_bytes(b"mug")
    (scans / "unused.stl").write_bytes(b"unused")
    paths = [scans, scans / "mug" / "mug.stl"]

    assert FileSet.read(paths, limit=2) is None
    copy = FileSet.read(paths, limit=3).write(tmp_path / "copy")
    assert copy == tmp_path / "copy" / "scans"
    assert [path.relative_to(copy) for path in copy.rglob("*.stl")] == [Path("mug/mug.stl")]


def test_nothing_is_written_outside_the_folder(tmp_path):
    for name in ("../outside", str(tmp_path / "outside")):
        with pytest.raises(InputError, match="outside its folder"):
            FileSet(name, {name: b"text"}).write(tmp_path / "inside")
    assert not list(tmp_path.iterdir())
