import errno
import os
import shutil
import subprocess
import sys
import types
from pathlib import Path

import pytest
from numba.core.caching import IndexDataCacheFile

import fieldgym

PROGRAM = """
from fieldgym.sim import rotations
print(rotations.rotate((0.0, 0.0, 0.0, 1.0), (1.0, 2.0, 3.0)).tolist())
"""
HALF_TURNED = "[-1.0, -2.0, 3.0]\n"


@pytest.fixture
def install(tmp_path):
    """A copy of the package with no cache, and a function that runs a kernel from it."""
    package = tmp_path / "fieldgym"
    shutil.copytree(
        Path(fieldgym.__file__).parent,
        package,
        ignore=shutil.ignore_patterns("__pycache__", "weights"),
    )
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def run(**variables):
        command = [sys.executable, "-c", PROGRAM]
        return subprocess.run(
            command,
            cwd=tmp_path,
            env=inherited | variables,
            capture_output=True,
            text=True,
            check=True,
        )

    return package, run


def test_only_the_first_run_compiles_and_says_so_unless_the_cache_is_damaged_or_a_helper_changes(
    install,
):
    package, run = install
    first, second = run(), run()
    assert first.stdout == second.stdout == HALF_TURNED
    assert first.stderr.count("compiling its kernels") == 1 and second.stderr == ""

    for path in package.rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:20])
    assert run().stdout == HALF_TURNED

    helpers = package / "sim" / "kernels.py"
    helpers.write_text(helpers.read_text().replace("cross(axis, v), 2.0)", "cross(axis, v), 0.0)"))
    assert run().stdout == "[1.0, 2.0, 3.0]\n"


def test_an_install_that_cannot_be_written_to_works_and_names_the_remedy(install):
    package, run = install
    blocked = package / "sim" / "__pycache__"
    blocked.write_text("a file where the folder would go, which stops root too")
    result = run(HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert result.stdout == HALF_TURNED and "set NUMBA_CACHE_DIR" in result.stderr


def test_a_full_disk_after_an_upgrade_never_brings_the_older_kernel_back(tmp_path, monkeypatch):
    source = tmp_path / "law.py"

    def answer():
        module = types.ModuleType("law")
        monkeypatch.setitem(sys.modules, "law", module)
        exec(compile(source.read_text(), source, "exec"), vars(module))
        return module.law(1.0)

    def fill_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    text = "from fieldgym.sim.kernels import kernel\n@kernel\ndef law(x):\n    return x + {}\n"
    source.write_text(text.format(1))
    assert answer() == 2
    source.write_text(text.format(10))
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_save_data", fill_disk)
        assert answer() == 11
    assert answer() == 11
