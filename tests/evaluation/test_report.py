import base64
import csv
import json
import os
import re
import shutil
from pathlib import Path

import imageio_ffmpeg
import pytest

from fieldgym.agents.loading import network_file
from fieldgym.cli import run
from fieldgym.envs.core.registry import lookup
from fieldgym.evaluation import encoding, plots, report
from fieldgym.evaluation.statistics import Bin
from fieldgym.io import folders

IDLE = ["eval", "PlugInsert-v0", "--policy", "idle", "--episodes", "2", "--set", "time_limit=0.2"]

pytestmark = pytest.mark.filterwarnings("ignore:.* cannot be won")  # time limits are short here


@pytest.fixture(autouse=True)
def small_videos_in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report, "_VIDEO_FPS", 0.5)
    monkeypatch.setattr(report, "_VIDEO_SIZE", (96, 54))


def read_rows():
    return list(csv.DictReader(Path("out/episodes.csv").read_text().splitlines()))


def test_a_report_is_self_contained_replays_its_episodes_and_keeps_names_as_text():
    name = "=1+1<script>{{7}}.npz"
    shutil.copy(network_file("pretrained", lookup("PlugInsert-v0")), name)
    line = ["eval", "PlugInsert-v0", "--policy", name, "--episodes", "8", "--report", "out"]
    line += ["--set", "time_limit=1,14"]
    assert run(line) == 0

    rows = {row["seed"]: row for row in read_rows()}
    assert len(rows) == 8
    assert {row["policy"] for row in rows.values()} == {f"'{name}"}
    assert {row["outcome"] for row in rows.values()} == {"success", "timeout"}

    page = Path("out/report.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;{{7}}" in page
    sources = re.findall(r'src="data:([^;]*);base64,([^"]*)"', page)
    assert len(sources) == page.count("src=")
    assert [kind for kind, _ in sources] == ["image/png", *["video/mp4", "image/png"] * 2]
    Path("clip.mp4").write_bytes(base64.b64decode(sources[1][1]))
    assert imageio_ffmpeg.count_frames_and_secs("clip.mp4")[0] > 1

    caption = r"Episode seed (\d+): (\w+) after ([\d.]+) s.*?time_limit = ([\d.]+)\."
    replays = re.findall(caption, page, re.DOTALL)
    assert len(replays) == 2
    for seed, outcome, seconds, time_limit in replays:
        assert (outcome, seconds) == (rows[seed]["outcome"], rows[seed]["seconds"])
        assert float(time_limit) == pytest.approx(float(rows[seed]["time_limit"]), rel=1e-3)
    assert run(line) == 2


def test_the_lap_time_of_no_lap_is_blank_everywhere(capsys):
    no_lap = ["EVTrack-v0", "--policy", "idle", "--episodes", "2", "--set", "time_limit=0.2"]
    assert run(["eval", *no_lap, "--report", "out"]) == 0
    assert re.search(r"lap_time +- +over 0 of 2 episodes", capsys.readouterr().out)
    assert [row["lap_time"] for row in read_rows()] == ["", ""]
    assert re.search(r"lap_time</td>\s*<td>-<", Path("out/report.html").read_text())

    assert run(["eval", *no_lap, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["metrics"]["lap_time"] is None

    sweep = ["sweep", *no_lap, "--seeds", "1", "--workers", "1", "--metric", "lap_time"]
    assert run([*sweep, "--out", "sweep", "--json"]) == 0
    (record,) = json.loads(capsys.readouterr().out)
    assert (record["lap_time"], record["lap_time_episodes"]) == (None, 0)


def test_plots_take_any_name_as_text():
    name = r"_$\nonsense{$, N"
    assert plots.signals_against_time({"time": [0, 1], name: [1, 2]}).startswith(b"\x89PNG")
    bins = [Bin(0, 1, 0, None, None), Bin(1, 2, 4, 0.5, (0.15, 0.85))]
    assert plots.success_against_setting(name, bins).startswith(b"\x89PNG")


def test_a_report_that_another_run_finishes_first_is_kept(monkeypatch, capsys):
    def finish_another_report(folder):
        folder.mkdir()
        (folder / "episodes.csv").write_text("theirs")

    # This is called between the first look at the folder and the taking of its lock.
    monkeypatch.setattr(folders, "require_writable", finish_another_report)
    assert run([*IDLE, "--report", "out"]) == 2
    assert "episodes.csv exists" in capsys.readouterr().err
    assert Path("out/episodes.csv").read_text() == "theirs"


def test_two_reports_cannot_share_a_folder(capsys):
    with report.reserved(Path("out")):
        assert run([*IDLE, "--report", "out"]) == 2
    assert "another process is writing" in capsys.readouterr().err


def test_a_video_that_fails_names_the_page_and_keeps_the_rows(monkeypatch, capsys):
    monkeypatch.setitem(encoding._OUTPUT_OPTIONS, ".mp4", "-vcodec none_such")
    assert run([*IDLE, "--report", "out"]) == 2
    assert "report.html: ffmpeg could not write it" in capsys.readouterr().err
    assert set(os.listdir("out")) - {".lock"} == {"episodes.csv"}
    assert len(read_rows()) == 2
