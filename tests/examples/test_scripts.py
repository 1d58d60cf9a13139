import runpy
import sys
from pathlib import Path

import pytest

from fieldgym.envs.core import registry

HERE = Path(__file__).parent
CHECKED_CLOSELY = (HERE / "test_trainers.py").read_text(encoding="utf-8")
SCRIPTS = sorted(HERE.parents[1].glob("examples/*.py"))
EXAMPLES = [path for path in SCRIPTS if f'"{path.stem}"' not in CHECKED_CLOSELY]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs_and_says_something(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(example)])
    monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out.strip()
