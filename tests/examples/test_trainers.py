"""What the examples for other people's trainers leave behind."""

import runpy
from pathlib import Path

import pytest

from fieldgym.envs.core import registry

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    return lambda name: runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")


@pytest.mark.parametrize(("name", "rows"), [("sb3_plain", 2), ("supersuit_team", 6)])
def test_stable_baselines_updates_a_policy(example, name, rows):
    model = example(name)["model"]
    assert model.n_envs == rows and model.policy.log_std.abs().max() > 0


def test_gymnasiums_wrappers_count_episodes_and_write_a_video(example):
    import imageio_ffmpeg

    assert example("vector_wrappers")["info"]["episode"]["l"].tolist() == [10] * 4
    assert imageio_ffmpeg.count_frames_and_secs("videos/rl-video-episode-0.mp4")[0] >= 3


def test_the_curriculum_advances(example):
    task = example("curriculum")["envs"].unwrapped.engine.task
    assert task.config.sea.speed[0] > 0


def test_planning_lines_the_plug_up(example):
    left = example("sampling_mpc")
    assert all(
        left["info"][name] < 0.8 * left["first"][name] for name in ("lateral_error", "angle_error")
    )


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
def test_an_own_task_is_short_and_meets_the_contract(example):
    assert example("own_task")["success"] == 1
    assert len((EXAMPLES / "own_task.py").read_text().splitlines()) < 100
