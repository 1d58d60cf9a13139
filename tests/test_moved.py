import importlib
import subprocess
import sys

import pytest

from fieldgym import _moved


@pytest.mark.parametrize("old", _moved.MODULES)
def test_an_old_path_gives_the_very_objects_of_the_new(old):
    module = importlib.import_module(f"fieldgym.{old}")
    places = _moved.MODULES[old]
    first = importlib.import_module(f"fieldgym.{places if isinstance(places, str) else places[0]}")
    assert module.__name__ == f"fieldgym.{old}"
    for name, value in vars(first).items():
        renamed = name in _moved.NAMES.get(old, {})
        has_own_path = f"{old}.{name}" in _moved.MODULES  # a package's module, which has its case
        if not (name.startswith("_") or renamed or has_own_path):
            assert getattr(module, name) is value
    for name in _moved.NAMES.get(old, {}):
        assert getattr(module, name) is not None


def test_an_old_path_runs_as_a_program():
    command = [sys.executable, "-m", "fieldgym.sim.gl"]
    environment = {"MUJOCO_GL": "cgl", "PYTHONPATH": ":".join(sys.path)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert "rendering needs OpenGL (cgl" in result.stderr
