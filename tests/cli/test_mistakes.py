"""Mistakes in the options of each verb: status 2, a plain message, and nothing written."""

import shlex
from pathlib import Path

import pytest

from fieldgym.cli import run

ID = "PlugInsert-v0"
SWEEP = f"sweep {ID} --policy idle"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"eval {ID} --policy idle --set time_limit", "must be written as KEY=VALUE"),
        (f"eval {ID} --policy math:pi", "neither a function nor a Policy subclass"),
        (f"eval {ID} --policy numpy:negative --episodes 1", "one action for each row"),
        (f"eval {ID} --policy idle --set latch=1 --set latch.dwell=1", "latch"),
        (f"video {ID} --policy idle --out folder.gif", "folder.gif is a folder"),
        (f"view {ID} --policy idle --port 8123", "go with --web"),
        (f"view {ID} --policy idle --public", "go with --web"),
        (f"teleop {ID} --resume", "--resume goes with --record"),
        ("export runs/none --out policy.npz", "no such"),
        (f"export {ID} --out policy.pt", "must end in .npz or .onnx"),
        (f"{SWEEP} --grid time_limit=5,5", "one of its values, twice"),
        (f"{SWEEP} --grid time_limit=5 --grid time_limit=6", "--grid has time_limit"),
        (f"{SWEEP} --seeds 10000000", "the sweep has 10,000,000 jobs"),
        (f"{SWEEP} --ray 127.0.0.1", "--ray takes HOST:PORT"),
        ("comms-test --relay 1", "go with --graph"),
        ("comms-test --graph bare.dot", "holds no coordinates"),
        ("comms-test --plot coverage.txt", "--plot takes a file name"),
        ("comms-test --keys @", "--keys has '@'"),
        ("comms-test --keys 'j B'", "--keys has ' '"),
        ("comms-test --size 1", "bytes for its number"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(line, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder.gif").mkdir()
    Path("bare.dot").write_text("graph { 0 -- 1 }")
    before = sorted(tmp_path.rglob("*"))

    assert run(shlex.split(line)) == 2

    error = capsys.readouterr().err
    complaint = error[error.index("fieldgym: ") :]
    assert message in complaint
    assert len(complaint.splitlines()) <= 2
    assert sorted(tmp_path.rglob("*")) == before
