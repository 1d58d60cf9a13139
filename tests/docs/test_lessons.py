"""The tutorial and the how-tos run, and show what they say that they show."""

import shutil

import imageio_ffmpeg
import pytest

from fieldgym import cli

from .pages import DOCS, LESSONS, ROOT, blocks, title
from .runner import run_page

YOUR_ROBOT = DOCS / "your-robot.md"


@pytest.mark.parametrize("page", [page for page in LESSONS if page != YOUR_ROBOT], ids=title)
def test_the_code_on_a_page_runs(page):
    run_page(page)


@pytest.mark.filterwarnings("error:.*Robot mine cannot")
def test_a_urdf_leads_to_a_video_and_the_run_carries_the_robot(tmp_path, monkeypatch, capsys):
    shutil.copytree("examples", "lab/examples")
    monkeypatch.chdir("lab")
    run_page(YOUR_ROBOT)
    said = capsys.readouterr()
    assert "Nothing is wrong with it" in said.out and "cannot push" not in said.out
    assert imageio_ffmpeg.count_frames_and_secs("mine.mp4")[0] >= 2

    monkeypatch.chdir(tmp_path)
    shutil.move("lab/runs/mine", "moved")
    shutil.rmtree("lab")
    evaluation = ["eval", "PlugInsert-v1", "--policy", "moved", "--episodes", "1"]
    assert cli.run([*evaluation, "--set", "time_limit=2"]) == 0
    assert cli.run([*evaluation, "--robot", "bluerov2"]) == 2
    assert "fieldgym train PlugInsert-v1 --robot bluerov2" in capsys.readouterr().err


def test_only_installing_is_left_out():
    excuses = [block.excuse for page in LESSONS for block in blocks(page) if block.excuse]
    assert excuses == ["installs packages"]


@pytest.mark.parametrize(
    ("page", "example"), [("your-robot.md", "own_robot/mine.toml"), ("your-task.md", "own_task.py")]
)
def test_the_file_on_a_page_is_the_example(page, example):
    (shown,) = [block.code for block in blocks(DOCS / page) if block.file_name]
    kept = (ROOT / "examples" / example).read_text(encoding="utf-8")
    assert shown.partition("\n")[2] == kept.partition('\nif __name__ == "__main__"')[0]
