import shutil
import sys

import pytest

from fieldgym.envs.core import registry

from .pages import ROOT


@pytest.fixture(autouse=True)
def reader_folder(tmp_path, monkeypatch):
    """A folder that stands for a reader's clone. Nothing that a page does outlasts it."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "fieldgym/train/recipes", tmp_path / "fieldgym/train/recipes")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, ""])  # as `python` and `fieldgym` have it
    monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__") if module else "").startswith(str(tmp_path)):
            del sys.modules[name]
