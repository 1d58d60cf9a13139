import numpy as np
import pytest

from fieldgym import InputError
from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.atomic import atomic_path


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "kept.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "kept.txt") as partial:
        partial.write_text("half of the n")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("kept.txt", "old")]


def test_an_archive_cut_anywhere_is_refused(tmp_path):
    path = tmp_path / "a.npz"
    write_arrays(path, "policy", {"format": 1}, {"x": np.arange(100.0)})
    whole = path.read_bytes()
    assert read_arrays(path, "policy", 1)[1]["x"][99] == 99
    with pytest.raises(InputError, match="holds a policy, not a snapshot"):
        read_arrays(path, "snapshot", 1)
    for length in range(0, len(whole), 37):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="a.npz: "):
            read_arrays(path, "policy", 1)


def test_an_archive_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", header='{"kind": "policy", "format": 1}', x=np.array([{}], object))
    with pytest.raises(InputError, match="allow_pickle"):
        read_arrays(tmp_path / "a.npz", "policy", 1)
