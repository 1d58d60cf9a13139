"""`fieldgym replay` and `fieldgym fit`."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from PIL import Image

from fieldgym.cli import run
from fieldgym.robots.subsea import load_robot

HEIGHT = ["--parameters", "buoyancy_centre.z"]


@pytest.fixture(scope="module")
def logs(robot, dive, save, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dives")
    stiffer = robot.changed({"hull.buoyancy_centre": [0.00754, 0.0004, 0.035]})
    for seed, name in enumerate(("a.csv", "b $x^$.csv")):
        save(folder / name, dive(stiffer, 2, seed, noise=0.2))
    return folder


@pytest.fixture(autouse=True)
def workplace(logs, tmp_path, monkeypatch):
    shutil.copytree(logs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def answer(capsys, *arguments):
    assert run([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_replay_prints_errors_and_plots(capsys):
    assert run(["replay", "b $x^$.csv", "--robot", "bluerov2"]) == 0
    printed = capsys.readouterr().out
    assert "997 kg/m^3" in printed and "thruster8" in printed and "deg/s" in printed
    assert Image.open("b $x^$-replay.png").width > 800


def test_fit_writes_a_robot_that_replays_the_held_out_log_as_it_says(capsys):
    Path("robots").mkdir()
    Path("robots/mine.toml").write_text('base = "bluerov2"\n[log]\naxes = "flu"\n')
    arguments = ["a.csv", "b $x^$.csv", "--robot", "robots/mine.toml", "--density", "998"]
    report = answer(capsys, "fit", *arguments, "--out", "new/fitted.toml", *HEIGHT)

    written = tomllib.loads(Path("new/fitted.toml").read_text())
    assert written == {
        "format": 1,
        "base": "../robots/mine.toml",
        "hull": {"buoyancy_centre": [0.00754, 0.0004, pytest.approx(0.035, rel=0.05)]},
        "log": {"density": 998},
    }
    held_out = report["held_out"]
    assert (report["fitted"]["logs"], held_out["logs"]) == (["a.csv"], ["b $x^$.csv"])
    assert held_out["after"]["pitch"] < held_out["before"]["pitch"] / 3
    again = answer(capsys, "replay", "b $x^$.csv", "--robot", "new/fitted.toml")
    assert again["rms"]["pitch"] == pytest.approx(held_out["after"]["pitch"])
    assert (again["density"], again["plot"]) == (998, None)


def test_fit_says_when_there_is_one_log_and_what_it_cannot_determine(capsys):
    Path("still.csv").write_text("t,roll,joint1,joint2,joint3,joint4\n0,0,3,1,2,3\n1,0,3,1,2,3\n")
    arguments = ["still.csv", "--robot", "bluerov2", "--out", "out.toml"]
    assert run(["fit", *arguments, "--parameters", "thrust,linear_drag.yaw"]) == 0
    printed = capsys.readouterr().out
    assert "only one log" in printed
    assert "thrust: the logs have no thruster commands" in printed
    assert "linear_drag.yaw: it" in printed
    assert load_robot("out.toml").description == load_robot("bluerov2").description


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("replay none.csv --robot bluerov2", "none.csv"),
        ("replay a.csv --robot blurov2", "Did you mean 'bluerov2'"),
        ("replay a.csv --robot bluerov2 --out a.csv --overwrite", "must end in .png"),
        ("replay a.csv --robot bluerov2 --out old.png", "add --overwrite"),
        ("replay a.csv --robot bluerov2 --density 1.025", "at least 500"),
        ("replay a.csv --robot bluerov2 --restart nan", "restart must be"),
        ("replay a.csv --robot bluerov2 --set axes=ned", "unknown axes"),
        ("fit a.csv --robot bluerov2 --out old.toml", "add --overwrite"),
        ("fit a.csv --robot old.toml --out old.toml --overwrite", "cannot replace it"),
        ("fit a.csv --robot bluerov2 --out a.csv --overwrite", "must end in .toml"),
        ("fit a.csv --robot bluerov2 --out x.toml --hold-out ./a.csv", "none to fit"),
        ("fit a.csv --robot bluerov2 --out x.toml --parameters drags", "Did you mean 'drag'"),
        ("fit a.csv --robot bluerov2 --out x.toml --columns rol", "Did you mean 'roll'"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(capsys, line, complaint):
    Path("old.png").write_text("mine")
    Path("old.toml").write_text('base = "bluerov2"')
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(line.split()) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert complaint in message
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
