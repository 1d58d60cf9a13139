import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from stable_baselines3 import PPO, SAC

from fieldgym.agents.network import Network
from fieldgym.cli import run
from fieldgym.train import evaluate

TRAIN = ["train", "PlugInsert-v0", "--out", "run", "--threads", "1"]
TINY = [
    "--tune",
    "ppo.worlds=4",
    "--tune",
    "sac.worlds=4",
    "--tune",
    "sac.learning_starts=200",
    "--set",
    "time_limit=1",
]


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def checkpoints():
    return sorted(Path("run/checkpoints").glob("0*"))


@pytest.mark.parametrize(("algo", "model_class"), [("ppo", PPO), ("sac", SAC)])
def test_a_run_describes_itself_and_resumes(algo, model_class, capsys):
    choices = [f"--algo={algo}", "--steps=256", "--seed=3", "--set=control=joint"]
    assert run([*TRAIN, *TINY, *choices]) == 0
    description = json.loads(Path("run/run.json").read_text())
    assert description["format"] == 2 and description["seed"] == 3
    assert description["config"]["time_limit"] == 1
    assert (
        description["versions"]["mujoco"]
        and Path("run/curve.png").exists()
        and list(Path("run/tensorboard").iterdir())
    )
    first = Network.load("run/policy.npz")

    assert run([*TRAIN, "--steps", "512"]) == run([*TRAIN, "--resume", "--seed", "4"]) == 2
    assert run([*TRAIN, "--resume", "--steps", "512"]) == 0
    network = Network.load("run/policy.npz")
    assert (
        network.about["steps"] == 512
        and len(Path("run/progress.csv").read_text().splitlines()) == 3
    )
    assert 0 < np.abs(network.weights[0] - first.weights[0]).max() < 0.1

    observations = (
        network.mean + network.std * np.random.default_rng(0).normal(size=(9, len(network.mean)))
    ).astype(np.float32)
    expected, _ = model_class.load(checkpoints()[-1] / "model.zip").predict(
        (observations - network.mean) / network.std, deterministic=True
    )
    np.testing.assert_allclose(np.clip(network(observations), -1, 1), expected, atol=1e-5)

    assert run(["eval", "PlugInsert-v0", "--policy", "run", "--episodes", "1"]) == 0
    assert run(["eval", "PlugInsert-v0", "--policy", "run", "--set", "control=tool"]) == 2
    assert run(["eval", "PlugExtract-v0", "--policy", "run"]) == 2
    assert "is a policy for fieldgym/PlugInsert-v0" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["model.zip", "trainer.npz", "policy.npz"])
def test_a_truncated_checkpoint_is_named_and_the_one_before_still_resumes(name, capsys):
    assert run([*TRAIN, *TINY, "--steps", "128"]) == 0
    damaged = checkpoints()[-1] / name
    damaged.write_bytes(damaged.read_bytes()[:900])
    assert run([*TRAIN, "--resume", "--steps", "256"]) == 2
    assert f"{damaged}: truncated" in capsys.readouterr().err
    damaged.parent.rename("removed")
    finished_policy = Network.load("run/policy.npz")
    assert run([*TRAIN, "--resume", "--steps", "256"]) == 0
    assert "kept as run/policy-128.npz" in capsys.readouterr().err
    np.testing.assert_equal(Network.load("run/policy-128.npz").weights, finished_policy.weights)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes(number):
    code = (
        "from fieldgym.train import monitor; monitor._CHECKPOINT_SECONDS = 0; "
        "from fieldgym.cli import main; main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, *TRAIN, *TINY], stderr=subprocess.PIPE, text=True
    ) as process:
        while not (checkpoints() and int(checkpoints()[-1].name) >= 256):
            assert process.poll() is None
            time.sleep(0.02)
        assert run([*TRAIN, "--resume"]) == 2  # the folder is in use
        process.send_signal(number)
        error = process.communicate()[1]
    assert number == signal.SIGKILL or (process.returncode == 130 and "--resume" in error)
    steps = int(checkpoints()[-1].name) + 128
    assert run([*TRAIN, "--resume", "--steps", str(steps)]) == 0
    assert Network.load("run/policy.npz").about["steps"] == steps


def test_cloning_the_scripted_policy_gives_one_that_succeeds():
    lessons = [
        f"--tune=clone.{each}"
        for each in ("rounds=3", "teacher_rounds=2", "samples=4000", "worlds=32", "updates=500")
    ]
    cloning = ["--from-policy=scripted", "--steps=128", "--tune=ppo.worlds=4"]
    assert run([*TRAIN, *cloning, *lessons]) == 0
    assert evaluate("PlugInsert-v0", "run", 20, num_threads=1).success_rate >= 0.5
