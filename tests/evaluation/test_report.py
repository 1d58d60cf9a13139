import base64
import csv
import re
import shutil

import imageio_ffmpeg

from fieldgym.agents.loading import network_file
from fieldgym.cli import run
from fieldgym.envs.core.registry import lookup
from fieldgym.evaluation import report


def test_a_report_is_self_contained_and_keeps_names_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report, "_VIDEO_FPS", 0.5)
    monkeypatch.setattr(report, "_VIDEO_SIZE", (96, 54))
    name = "=1+1<script>.npz"
    shutil.copy(network_file("pretrained", lookup("PlugInsert-v0")), name)
    line = [
        "eval",
        "PlugInsert-v0",
        "--policy",
        name,
        "--episodes",
        "12",
        "--set",
        "time_limit=7.5",
        "--report",
        "out",
    ]
    assert run(line) == 0

    rows = list(csv.DictReader((tmp_path / "out/episodes.csv").read_text().splitlines()))
    assert len(rows) == 12 and {row["policy"] for row in rows} == {f"'{name}"}
    assert {row["outcome"] for row in rows} == {"success", "timeout"}
    page = (tmp_path / "out/report.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page
    sources = re.findall(r'src="([^"]*)"', page)
    assert [source.partition(";")[0] for source in sources] == [
        "data:video/mp4",
        "data:image/png",
    ] * 2
    (tmp_path / "clip.mp4").write_bytes(base64.b64decode(sources[0].partition(",")[2]))
    assert imageio_ffmpeg.count_frames_and_secs("clip.mp4")[0] > 1
    for seed, outcome, seconds in re.findall(r"Episode seed (\d+): (\w+) after ([\d.]+) s", page):
        assert (seed, outcome, seconds) in [
            (row["seed"], row["outcome"], row["seconds"]) for row in rows
        ]
    assert run(line) == 2
