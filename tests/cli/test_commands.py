import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from fieldgym import validate
from fieldgym.cli import run

ID = "PlugInsert-v0"


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_list_names_the_shipped_policies(capsys):
    assert run(["list"]) == 0
    assert all(
        "scripted, pretrained" in line
        for line in capsys.readouterr().out.splitlines()
        if line.startswith("fieldgym/")
    )


def test_eval_and_bench_print_json(capsys):
    assert (
        run(
            [
                "eval",
                f"fieldgym/{ID}",
                "--policy",
                "idle",
                "--episodes",
                "3",
                "--set",
                "time_limit=0.5",
                "--json",
            ]
        )
        == 0
    )
    summary = json.loads(capsys.readouterr().out)
    assert (summary["success_rate"], summary["failures"], summary["metrics"]["seconds"]) == (
        0,
        {"timeout": 3},
        0.5,
    )
    for worlds in ("1", "3"):
        assert run(["bench", ID, "--worlds", worlds, "--seconds", "0.02", "--json"]) == 0
        speed = json.loads(capsys.readouterr().out)
        assert (
            speed["realtime_factor"] == pytest.approx(speed["steps_per_s"] / 10)
            and 0 < speed["engine_fraction"] < 1
        )


def test_a_policy_of_the_users_own(tmp_path, monkeypatch, capsys):
    (tmp_path / "my_policy.py").write_text(
        "import numpy as np\ndef ram(rows): return np.eye(6)[[0] * len(rows)]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert (
        run(
            [
                "eval",
                ID,
                "--policy",
                "my_policy:ram",
                "--episodes",
                "2",
                "--set",
                "start.offset=0",
                "--set",
                "start.angle=0",
            ]
        )
        == 0
    )
    assert "rammed 2" in capsys.readouterr().out


def test_video_writes_a_gif_and_keeps_an_existing_one():
    line = [
        "video",
        ID,
        "--policy",
        "scripted",
        "--out",
        "a.gif",
        "--size",
        "96x54",
        "--fps",
        "2",
        "--speed",
        "4",
    ]
    assert run(line) == 0
    with Image.open("a.gif") as gif:
        assert gif.size == (96, 54) and gif.n_frames > 3
    assert run(line) == 2


def test_validate_exits_with_1_on_a_miss(monkeypatch, capsys):
    monkeypatch.setattr(
        validate,
        "run",
        lambda *_: [validate.within("a", 1, 1, 0.02), validate.within("b", float("nan"), 1, 0.02)],
    )
    assert run(["validate", "subsea"]) == 1
    assert "MISS  b" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval PlugInsrt-v0 --policy scripted", "Did you mean 'PlugInsert-v0'"),
        (f"eval {ID} --policy scriptd", "Did you mean 'scripted'"),
        (f"eval {ID} --policy runs/none", "no such file or folder"),
        (f"eval {ID} --policy .", "not a run folder"),
        (f"eval {ID} --policy nowhere:f", "cannot import"),
        (f"eval {ID} --policy mission.toml", "does not run mission files"),
        (f"eval {ID} --policy idle --set latch.mating_force=-3", "mating_force must be at least 0"),
        (f"eval {ID} --policy idle --config none.toml", "none.toml: cannot be read"),
        (f"eval {ID} --policy idle --episodes 0", "--episodes"),
        (f"video {ID} --policy idle --out a.avi", "must end in .mp4 or .gif"),
        (f"train {ID} --out /dev/null/run", "cannot write to /dev/null/run"),
        (f"train {ID} --resume", "nothing to resume"),
        (f"train {ID} --algo dqn", "unknown algorithm 'dqn'"),
        (f"train {ID} --from-policy nobody", "unknown policy 'nobody'"),
        ("validate subsee", "Did you mean 'subsea'"),
        (f"video {ID} --policy idle --out a.gif --size big", "--size must be like"),
        (f"eval {ID} --policy idle --robot nobody", "robot"),
        (f"bench {ID} --connector nothing", "connector"),
        (f"video {ID} --policy idle --out a.gif --connector nothing", "connector"),
        (f"view {ID} --policy idle --web --robot nobody", "robot"),
        ("evl", "No such command"),
    ],
)
def test_a_mistake_gets_status_2_and_a_plain_line(line, message, capsys):
    assert run(line.split()) == 2
    error = capsys.readouterr().err
    assert message in error and len(error.splitlines()) <= 2


def test_train_without_its_extra_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    assert run(["train", ID]) == 2
    assert 'pip install ".[train]"' in capsys.readouterr().err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("line", [f"bench {ID} --worlds 2 --seconds 0 --json", "validate comms"])
def test_output_to_a_full_disk_is_a_plain_error(line):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "fieldgym", *line.split()]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert result.stderr.endswith("fieldgym: standard output: No space left on device\n")
