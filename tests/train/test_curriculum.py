import csv
import json
from pathlib import Path

import numpy as np
import pytest

from fieldgym.agents.network import Network
from fieldgym.io.archives import read_arrays
from fieldgym.train import make_vec_env
from fieldgym.train.curriculum import Curriculum
from fieldgym.train.recipe import CurriculumRecipe

TINY = ["ppo.worlds=32", "ppo.n_steps=10", "layers=[8]"]


def curriculum_on(task, recipe, **settings):
    engine = make_vec_env(task, 2, num_threads=1, **settings).engine
    return engine, Curriculum(engine, CurriculumRecipe(**recipe), "standard")


def test_numbers_and_ranges_move_from_a_difficulty_and_switches_stay(reach):
    engine, curriculum = curriculum_on(reach, {"start": "easy", "steps": 100}, glimpse=True)
    own = engine.config
    curriculum.advance(0)
    assert engine.config == own.merged({"tolerance": 0.55, "distance": (0.2, 0.4)})
    curriculum.advance(50)
    assert engine.config.tolerance == pytest.approx(0.35)
    assert engine.config.distance == pytest.approx((0.5, 0.6))
    curriculum.advance(70)
    assert engine.config == own and not engine.config.ranges() and curriculum.level == 1


def test_it_waits_for_success(reach):
    recipe = {"start": {"tolerance": 1}, "steps": 100, "success": 0.6}
    _, curriculum = curriculum_on(reach, recipe)
    levels = []
    for successes, failures in [(10, 0), (40, 50), (100, 0), (0, 150)]:
        for success in [True] * successes + [False] * failures:
            curriculum.record(success)
        curriculum.advance(25)
        levels.append(curriculum.level)
    assert levels == [0, 0, 0.25, 0.25]


def test_it_survives_a_resume_and_the_curve_tells_its_levels(train, monkeypatch, capsys):
    monkeypatch.setattr("fieldgym.train.monitor._STEPS_PER_ROW", 1)
    monkeypatch.setattr("fieldgym.cli._progress._LOG_SECONDS", -1)
    course = ["curriculum.start.tolerance=1.5", "curriculum.steps=3200"]
    assert train(*TINY, *course, "--steps=1600") == 0
    log = capsys.readouterr().err
    assert "success 100% at level 0.00" in log and "curriculum reached only level 0.50" in log
    assert train("--resume", "--steps=4800") == 0
    assert "reached only" not in capsys.readouterr().err

    with open("run/progress.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    levels = [float(row["curriculum_level"]) for row in rows]
    assert levels == sorted(levels) and levels[0] == 0 and levels[-1] == 1
    for row, level in zip(rows, levels, strict=True):
        assert level < int(row["steps"]) / 3200
        assert level < 1 or float(row["success_rate"]) < 0.6
    assert json.loads(Path("run/run.json").read_text())["config"]["tolerance"] == 0.15


@pytest.mark.parametrize(
    ("start", "complaint"),
    [
        ("start.dt=0.2", "dt shapes the model"),
        ("start=hard", "dt shapes the model"),
        ("start.glimpse=true", "only numbers can"),
        ("start.tolerence=1", "Did you mean 'tolerance'"),
        ("start.tolerance=-1", "must be above 0"),
        ("start=simple", "difficulty"),
    ],
)
def test_a_wrong_start_is_refused_before_anything_is_written(start, complaint, train, capsys):
    assert train(*TINY, f"curriculum.{start}") == 2
    error = capsys.readouterr().err
    assert "in curriculum.start" in error and complaint in error
    assert not Path("run/run.json").exists()


def test_a_run_starts_from_all_that_another_has_learnt(train, capsys):
    networks = [*TINY, "history=[1]", "ppo.privileged_critic=true"]
    assert train(*networks, "--difficulty=easy", "--steps=640", out="first") == 0
    assert train(*networks, "--start-from=first", "--steps=0", "--seed=1", out="second") == 0
    saved = [max(Path(name, "checkpoints").glob("0*")) for name in ("first", "second")]
    for name, kind in (("policy.npz", "policy"), ("trainer.npz", "checkpoint")):
        np.testing.assert_equal(*(read_arrays(each / name, kind, 2)[1] for each in saved))

    assert train(*networks, f"--start-from={saved[1]}", "--steps=320", out="third") == 0
    Path("second").rename("moved")
    assert train("--resume", "--steps=640", out="third") == 0
    sources = Network.load("third/policy.npz").about["started_from"]
    assert [(each["difficulty"], each["steps"]) for each in sources] == [
        ("standard", 0),
        ("easy", 640),
    ]
    assert json.loads(Path("third/run.json").read_text())["started_from"] == sources

    assert train(*networks, "history=[2]", "--start-from=first", out="other") == 2
    assert "--tune 'history=[1]'" in capsys.readouterr().err
    assert train(*networks, "--start-from=first/policy.npz", out="other") == 2
    assert "has no critic" in capsys.readouterr().err
