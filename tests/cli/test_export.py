import json

import numpy as np
import pytest

from fieldgym import agents
from fieldgym.cli import run
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.io.archives import read_arrays

ID = "EVLaneChange-v0"


@pytest.mark.parametrize("algorithm", ["ppo", "sac"])
def test_both_files_give_the_checkpoints_actions(algorithm, tmp_path, monkeypatch):
    baselines, runtime = (
        pytest.importorskip("stable_baselines3"),
        pytest.importorskip("onnxruntime"),
    )
    monkeypatch.chdir(tmp_path)
    tuning = [
        f"--tune={each}"
        for each in (f"{algorithm}.worlds=2", "ppo.n_steps=32", "sac.learning_starts=60")
    ]
    arguments = [
        "--algo",
        algorithm,
        "--from-policy",
        "none",
        "--steps",
        "64",
        "--threads",
        "1",
        "--out",
        "run",
    ]
    assert run(["train", ID, *arguments, *tuning]) == 0
    assert (
        run(["export", "run", "--out", "p.npz"]) == run(["export", "run", "--out", "p.onnx"]) == 0
    )

    checkpoint, env = (
        max((tmp_path / "run" / "checkpoints").glob("0*")),
        TaskVectorEnv(ID, 8, num_threads=1),
    )
    env.reset(seed=0)
    observations = env.step(np.random.default_rng(0).uniform(-1, 1, (8, 2)))[0]
    observations[0] += 50  # beyond the clip
    _, saved = read_arrays(checkpoint / "trainer.npz", "checkpoint", 1)
    normalised = np.clip(
        (observations - saved["observation_mean"]) / np.sqrt(saved["observation_var"] + 1e-8),
        -10,
        10,
    )
    model = getattr(baselines, algorithm.upper()).load(checkpoint / "model.zip", device="cpu")
    expected = model.predict(normalised, deterministic=True)[0]
    session = runtime.InferenceSession("p.onnx", providers=["CPUExecutionProvider"])
    assert expected.std(axis=0).min() > 1e-4
    np.testing.assert_allclose(agents.load("p.npz", env)(observations), expected, atol=1e-5)
    np.testing.assert_allclose(
        session.run(["action"], {"observation": observations})[0], expected, atol=1e-5
    )
    assert (
        json.loads(session.get_modelmeta().custom_metadata_map["fieldgym"])["task"]
        == f"fieldgym/{ID}"
    )


def test_an_id_exports_its_pretrained_policy_once(tmp_path, capsys):
    arguments = ["export", "TunnelSearch-v0", "--out", str(tmp_path / "team.npz")]
    assert run(arguments) == 0 and run(arguments) == 2 and "--overwrite" in capsys.readouterr().err
    assert run([*arguments[:3], "team.pt"]) == 2 and ".npz or .onnx" in capsys.readouterr().err
