"""A warning reaches the terminal once, as one plain line, whichever process it came from."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

OWN_TASK = Path(__file__).parents[2] / "examples" / "own_task.py"

HOPELESS_TASK = """
import own_task

own_task.Crane.obstacles = lambda self: ["the rope is cut"]
"""


@pytest.mark.parametrize(
    "line",
    [
        "collect hopeless:Crane-v0 --policy idle --episodes 1 --out ./set-v0",
        "sweep hopeless:Crane-v0 --policy idle --episodes 1 --seeds 2 --workers 1",
    ],
)
def test_a_warning_is_one_plain_line(line, tmp_path):
    shutil.copy(OWN_TASK, tmp_path)
    (tmp_path / "hopeless.py").write_text(HOPELESS_TASK)
    command = [sys.executable, "-m", "fieldgym", *line.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    warned = [text for text in result.stderr.splitlines() if "warn" in text.lower()]
    assert warned == ["fieldgym: warning: Crane-v0 cannot be won: the rope is cut"]
