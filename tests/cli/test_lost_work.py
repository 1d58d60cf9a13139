"""Folders that have lost files, writers that race for one folder, and a learner that turns NaN."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from fieldgym.agents.network import Network
from fieldgym.cli import run
from fieldgym.io import folders
from fieldgym.sweeps.jobs import run_job

pytest.importorskip("minari")
pytest.importorskip("stable_baselines3")

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")

OUT = Path("out")
TASK = ["Crane-v0", "--set=time_limit=1", "--out=./out"]
TRAIN = ["train", *TASK, "--threads=1", "--tune=ppo.worlds=2", "--tune=layers=[8]"]
COLLECT = ["collect", *TASK, "--threads=1", "--policy=scripted"]
SWEEP = ["sweep", *TASK, "--policy=scripted", "--episodes=1"]


@pytest.fixture(autouse=True)
def workplace(crane, monkeypatch):
    """Jobs run in this process, and nothing is drawn."""
    monkeypatch.setattr("fieldgym.train.training.draw_curve", lambda *_: None)
    monkeypatch.setattr("fieldgym.sweeps.plot.draw", lambda *_: None)
    monkeypatch.setattr(
        "fieldgym.sweeps.workers.run_here", lambda jobs, _: ((job, run_job(job)) for job in jobs)
    )


def contents():
    files = [path for path in OUT.rglob("*") if path.is_file() and path.name != ".lock"]
    return {path: path.read_bytes() for path in files}


def assert_refused_and_unchanged(command, words, capsys):
    before = contents()
    capsys.readouterr()
    assert run(command) == 2
    assert words in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize("lost", ["checkpoints", "checkpoints/*", "run.json"])
def test_a_run_that_has_lost_files_is_left_alone(lost, capsys):
    assert run([*TRAIN, "--steps=64"]) == 0
    for path in OUT.glob(lost):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert_refused_and_unchanged([*TRAIN, "--resume"], lost.removesuffix("/*"), capsys)
    assert_refused_and_unchanged(TRAIN, "is not empty", capsys)


def test_a_run_gets_back_its_policy_and_its_curve():
    assert run([*TRAIN, "--steps=64"]) == 0
    whole = contents()
    (OUT / "policy.npz").unlink()
    (OUT / "progress.csv").unlink()
    assert run([*TRAIN, "--resume"]) == 0 and contents() == whole


@pytest.mark.parametrize(
    "lost",
    ["episodes-000000000.hdf5", "episodes-000000002.hdf5", "metadata.json", "main_data.hdf5"],
)
def test_a_dataset_that_has_lost_a_file_is_left_alone(lost, capsys):
    assert run([*COLLECT, "--episodes=2"]) == run([*COLLECT, "--episodes=3", "--resume"]) == 0
    (OUT / "data" / lost).unlink()
    for episodes in ("--episodes=3", "--episodes=5"):
        assert_refused_and_unchanged([*COLLECT, episodes, "--resume"], f"{lost}: missing", capsys)
    assert_refused_and_unchanged(COLLECT, "already holds a dataset", capsys)
    cloning = ["train", "Crane-v0", "--from-dataset=./out", "--tune=ppo.worlds=1"]
    assert_refused_and_unchanged(cloning, f"{lost}: missing", capsys)


@pytest.mark.parametrize("lost", ["sweep.json", "jobs/*/result.json"])
def test_a_sweep_that_has_lost_a_file_is_left_alone(lost, capsys):
    assert run([*SWEEP, "--seeds=2"]) == 0
    path = min(OUT.glob(lost))
    path.unlink()
    assert_refused_and_unchanged([*SWEEP, "--seeds=2"], str(path), capsys)


RIVALS = {
    "train": [*TRAIN, "--steps=0", "--seed=1"],
    "collect": [*COLLECT, "--episodes=1", "--seed=1"],
    "sweep": [*SWEEP, "--seeds=1"],
}


@pytest.mark.parametrize(
    ("slow", "quick"),
    [(slow, quick) for slow in RIVALS for quick in RIVALS if (slow, quick) != ("sweep", "sweep")],
)
def test_a_writer_that_finishes_just_before_the_lock_is_taken_keeps_its_work(
    slow, quick, monkeypatch
):
    finished = {}
    require_writable = folders.require_writable

    def let_the_rival_in(folder):
        monkeypatch.setattr(folders, "require_writable", require_writable)
        assert run(RIVALS[quick]) == 0
        finished.update(contents())

    monkeypatch.setattr(folders, "require_writable", let_the_rival_in)
    assert run([*RIVALS[slow], "--seed=2"]) == 2
    assert finished and contents() == finished


@pytest.mark.parametrize(
    "tuning",
    [
        ["ppo.learning_rate=1e30"],
        ["ppo.learning_rate=1e30", "ppo.n_epochs=1"],
        ["algorithm=sac", "sac.learning_rate=1e30", "sac.learning_starts=8", "sac.worlds=2"],
    ],
)
def test_a_learner_that_turns_nan_keeps_its_last_good_checkpoint(tuning, monkeypatch, capsys):
    monkeypatch.setattr("fieldgym.train.monitor._CHECKPOINT_SECONDS", 0)
    assert run([*TRAIN, "--steps=256", *(f"--tune={each}" for each in tuning)]) == 2
    complaint, kept = capsys.readouterr().err.splitlines()
    network = Network.load(OUT / "policy.npz")
    assert "turned NaN" in complaint and f"of {network.about['steps']} steps" in kept
    assert np.abs(network.weights[0]).max() < 10


def test_cloning_that_turns_nan_writes_no_policy(capsys):
    tuning = ["learning_rate=1e30", "samples=8", "worlds=2", "updates=5", "rounds=2"]
    cloning = ["--from-policy=scripted", "--tune=activation=relu"]
    assert run([*TRAIN, *cloning, *(f"--tune=clone.{each}" for each in tuning)]) == 2
    assert "turned NaN" in capsys.readouterr().err and not (OUT / "policy.npz").exists()
