"""The how-to "Your own robot", run as it is written, but with few steps and small pictures."""

import re
import shlex
import shutil
from pathlib import Path

import imageio_ffmpeg

from fieldgym import cli

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/your-robot.md").read_text(encoding="utf-8")
QUICKLY = {
    "train": "--steps 64 --tune ppo.worlds=4 --tune ppo.batch_size=32 --threads 1",
    "eval": "--episodes 2 --threads 1",
    "video": "--size 160x90 --fps 5 --set time_limit=1",
}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_files_on_the_page_are_the_examples():
    files = [ROOT / "examples/own_robot" / name for name in ("mine.toml", "plug.toml")]
    assert blocks("toml") == [file.read_text(encoding="utf-8") for file in files]


def test_it_leads_from_a_urdf_to_a_video_and_the_run_carries_the_robot(
    tmp_path, monkeypatch, capsys
):
    shutil.copytree(ROOT / "examples/own_robot", tmp_path / "lab")
    monkeypatch.chdir(tmp_path / "lab")
    for line in "".join(blocks("sh")).splitlines():
        program, verb, *options = shlex.split(line, comments=True)
        assert program == "fieldgym"
        assert cli.run([verb, *options, *QUICKLY.get(verb, "").split()]) == 0, line
    exec("".join(blocks("python")), {})
    said = capsys.readouterr()
    assert "Nothing is wrong with it" in said.out and "cannot" not in said.out + said.err
    assert imageio_ffmpeg.count_frames_and_secs("mine.mp4")[0] >= 5

    monkeypatch.chdir(tmp_path)
    shutil.move("lab/runs/mine", "moved")
    shutil.rmtree("lab")
    evaluation = ["eval", "PlugInsert-v0", "--policy", "moved", *QUICKLY["eval"].split()]
    assert cli.run(evaluation) == 0
    assert cli.run([*evaluation, "--robot", "bluerov2"]) == 2
    assert "fieldgym train PlugInsert-v0 --robot bluerov2" in capsys.readouterr().err
