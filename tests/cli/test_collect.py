import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import fieldgym
from fieldgym.cli import run
from fieldgym.train import evaluate

minari = pytest.importorskip("minari")

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*Overriding environment"),
    pytest.mark.usefixtures("crane"),
]

CRANE = ["mine/Crane-v0", "--threads", "1"]


def collect(*arguments, policy="scripted"):
    return run(["collect", *map(str, arguments), "--policy", policy])


def by_seed(name):
    dataset = minari.load_dataset(name)
    seeds = [each["seed"] for each in dataset.storage.get_episode_metadata(dataset.episode_indices)]
    assert len(set(seeds)) == len(seeds) and sum(map(len, dataset)) == dataset.total_steps
    return dict(zip(seeds, dataset, strict=True))


def test_actions_replay_to_the_same_observations():
    assert (
        collect("PlugInsert-v0", "--episodes", 2, "--difficulty", "hard", "--set", "latency=0.15")
        == 0
    )
    name = "fieldgym/PlugInsert/scripted-hard-v0"
    env = minari.load_dataset(name).recover_environment()
    assert env.unwrapped.config.latency == 0.15 and name in minari.list_local_datasets()
    for seed, episode in by_seed(name).items():
        first, steps = env.reset(seed=seed)[0], [env.step(action) for action in episode.actions]
        observations, rewards, terminations, truncations, infos = zip(*steps, strict=True)
        np.testing.assert_array_equal([first, *observations], episode.observations)
        np.testing.assert_array_equal(
            [rewards, terminations, truncations],
            [episode.rewards, episode.terminations, episode.truncations],
        )
        assert [info["peak_force"] for info in infos] == episode.infos["peak_force"][1:].tolist()


def test_a_team_has_an_agent_axis():
    assert (
        collect("TunnelSearch-v0", "--episodes", 1, "--set", "time_limit=0.5", "--out", "team-v0")
        == 0
    )
    ((seed, episode),) = by_seed("team-v0").items()
    env = fieldgym.make_team_vec("fieldgym/TunnelSearch-v0", time_limit=0.5)
    replayed = [
        env.reset(seed=seed)[0][0],
        *(env.step(action[None])[0][0] for action in episode.actions),
    ]
    np.testing.assert_array_equal(replayed, episode.observations)
    np.testing.assert_allclose(episode.infos["agent_rewards"][1:].mean(axis=1), episode.rewards)


def test_spikes_and_contact_lists_agree_with_the_skin():
    from fieldgym.physics.skin import from_bottle

    touch = ["--episodes=1", "--set=time_limit=2.5", "--spikes", "--contacts"]
    assert collect("TactileGrasp-v0", *touch, "--out=t-v0") == 0
    ((seed, episode),) = by_seed("t-v0").items()
    env = minari.load_dataset("t-v0").recover_environment()
    env.reset(seed=seed)
    for action in episode.actions:
        env.step(action)
    skin, spikes, lines = (
        env.unwrapped.engine.task.skin,
        episode.infos["spikes"],
        episode.infos["skin_contacts"],
    )
    for polarity, counts in ((1, skin.on[0]), (-1, skin.off[0])):
        fired = spikes["taxel"][spikes["polarity"] == polarity]
        assert [(fired == taxel).sum() for taxel in skin.ids] == counts.tolist() and counts.any()
    touched = [taxel for contact in from_bottle(lines[-1].decode()) for taxel in contact.taxels]
    assert (
        len(lines) == len(episode) + 1
        and sorted(touched) == sorted(skin.ids[skin.force[0] > 0.01]) != []
    )


def test_a_killed_collection_keeps_its_episodes_and_resumes_to_the_same_set(tmp_path):
    """The process dies in its second commit, between replacing the links and the metadata."""
    script = f"""
import os, runpy, sys
runpy.run_path({str(Path(__file__).parents[2] / "examples" / "own_task.py")!r})
from fieldgym.cli import run
from fieldgym.logs import collecting, dataset
collecting._COMMIT_BYTES, write = 0, dataset.write_json
dataset.write_json = lambda path, text: os._exit(9) if path.exists() else write(path, text)
run(["collect", *{CRANE}, "--policy", "scripted", "--episodes", "70", "--out", "cut-v0"])
"""
    assert subprocess.run([sys.executable, "-c", script], env=os.environ).returncode == 9
    assert 0 < len(by_seed("cut-v0")) < 70
    assert collect(*CRANE, "--episodes", 70, "--out", "cut-v0", "--resume") == 0
    assert collect(*CRANE, "--episodes", 70, "--out", "whole-v0") == 0
    cut, whole = by_seed("cut-v0"), by_seed("whole-v0")
    assert cut.keys() == whole.keys() and len(cut) == 70
    assert all(np.array_equal(cut[seed].observations, whole[seed].observations) for seed in cut)


def test_ctrl_c_commits_the_finished_episodes(monkeypatch, capsys):
    import contextlib
    import signal

    def interrupting(phase, done, total, remark):
        if done >= 3:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(
        "fieldgym.cli.collect.progress", lambda: contextlib.nullcontext(interrupting)
    )
    assert collect(*CRANE, "--episodes", 1000, "--out", "cut-v0") == 130
    assert 3 <= len(by_seed("cut-v0")) < 64 and "--resume" in capsys.readouterr().err


def test_memory_is_flat_at_ten_times_the_episodes(monkeypatch):
    monkeypatch.setattr("fieldgym.cli.collect._WORLDS", 4)
    monkeypatch.setattr("fieldgym.logs.collecting._COMMIT_BYTES", 20_000)
    peaks = []
    for number, episodes in enumerate((1, 8, 80)):
        tracemalloc.start()
        assert collect(*CRANE, "--episodes", episodes, "--out", f"set-v{number}") == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (
        peaks[2] - peaks[1] < 150_000
    )  # keeping the further episodes would take over 400,000 bytes


def test_a_dataset_is_cloned(capsys):
    pytest.importorskip("stable_baselines3")
    assert collect(*CRANE, "--episodes", 30, "--out", "./demos") == 0
    tuning = [
        "--tune",
        "clone.dataset_updates=400",
        "--tune",
        "layers=[32]",
        "--tune",
        "clone.learning_rate=0.02",
    ]
    assert (
        run(["train", *CRANE, "--from-dataset", "demos", "--steps", "0", "--out", "run", *tuning])
        == 0
    )
    assert (
        evaluate("mine/Crane-v0", "run", 40).success_rate
        >= 0.9
        > evaluate("mine/Crane-v0", "idle", 40).success_rate
    )


def test_mistakes_get_a_message(capsys, monkeypatch):
    pytest.importorskip("stable_baselines3")

    def refused(status, words):
        assert status == 2 and words in capsys.readouterr().err

    def clone(id, name, *more):
        return run(["train", id, "--from-dataset", name, "--steps", "0", "--out", "run", *more])

    assert collect(*CRANE, "--episodes", 1, "--out", "./set", policy="idle") == 0
    refused(collect(*CRANE, "--out", "./set"), "add --resume")
    refused(collect(*CRANE, "--out", "./set", "--resume"), "another policy: idle, not scripted")
    refused(collect(*CRANE, "--out", "."), "is no dataset")
    refused(collect(*CRANE, "--spikes"), "has no skin")
    refused(
        clone("EVLaneChange-v0", "set", "--tune", "ppo.worlds=1"),
        "a dataset of mine/Crane-v0, not of",
    )
    refused(clone("Crane-v0", "none-v0"), "there is no dataset")
    refused(
        clone("Crane-v0", "set", "--tune", "clone.successes_only=true"), "no successful episodes"
    )
    Path("set/data/episodes-000000000.hdf5").write_bytes(b"cut")
    refused(clone("Crane-v0", "set"), "episodes-000000000.hdf5: damaged")
    metadata = json.loads(Path("set/data/metadata.json").read_text())
    Path("set/data/metadata.json").write_text(json.dumps(metadata | {"fieldgym": {"format": 3}}))
    refused(clone("Crane-v0", "set"), "Upgrade fieldgym")
    monkeypatch.setitem(sys.modules, "minari", None)
    refused(collect(*CRANE), "needs the `data` extra")
    assert not Path("run/run.json").exists()


def test_cloning_a_dataset_of_another_control_mode_names_the_setting_to_add(capsys):
    settings = ["--set", "control=joint", "--set", "time_limit=0.2"]
    line = ["PlugInsert-v0", "--policy", "idle", "--episodes", "1", "--out", "./joint-v0"]
    assert run(["collect", *line, *settings]) == 0
    assert run(["train", "PlugInsert-v0", "--from-dataset", "./joint-v0", "--out", "run"]) == 2
    assert 'add --set control="joint"' in capsys.readouterr().err
