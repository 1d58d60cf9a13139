"""Users' callables and Stable-Baselines3 models, baselines, and the choice of "pretrained"."""

import dataclasses
import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from fieldgym import agents
from fieldgym.agents import pretrained
from fieldgym.agents.network import Network, interface
from fieldgym.cli import run
from fieldgym.envs.core import registry
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.seeds import evaluation_seed
from fieldgym.evaluation import report
from fieldgym.io.errors import InputError
from fieldgym.train import evaluate, load_model, make_vec_env

ID = "fieldgym/PlugInsert-v0"
SHORT = {"time_limit": 0.5}
EVAL = ["eval", ID, "--episodes", "2", "--set", "time_limit=0.5", "--threads", "1"]
SMALL = {"n_steps": 8, "batch_size": 16, "n_epochs": 1, "seed": 0}

pytestmark = pytest.mark.filterwarnings("ignore:.* is out of date")


@pytest.fixture(autouse=True)
def in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def batch(worlds=2):
    return make_vec_env(ID, worlds, 0, num_threads=1, config=SHORT)


def rewards(policy, episodes=2):
    result = evaluate(ID, policy, episodes, config=SHORT, num_threads=1)
    return [episode.reward for episode in result.episodes]


def plain_loop(model, env):
    """The return of the second evaluation episode, as Stable-Baselines3's manual would get it."""
    env.seed(evaluation_seed(0) + 1)
    observation = env.reset()
    state = None
    while True:
        action, state = model.predict(observation, state, deterministic=True)
        observation, _, done, infos = env.step(action)
        if done[0]:
            return infos[0]["episode"]["r"]


@pytest.mark.parametrize(
    ("make", "frames"),
    [
        (lambda env: PPO("MlpPolicy", env, **SMALL), 3),
        (lambda env: SAC("MlpPolicy", env, buffer_size=64, seed=0), 1),
        (lambda env: RecurrentPPO("MlpLstmPolicy", env, **SMALL), 1),
    ],
    ids=["stacked PPO", "SAC", "recurrent PPO"],
)
def test_a_model_acts_as_in_its_own_loop_whether_object_or_file(make, frames):
    def stacked(env):
        return VecFrameStack(env, frames) if frames > 1 else env

    normaliser = VecNormalize(batch())
    model = make(stacked(normaliser)).learn(16)
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights *= 3  # a new network hardly acts
    model.save("model.zip")
    normaliser.save("vecnormalize.pkl")
    frozen = VecNormalize.load("vecnormalize.pkl", batch(1))
    frozen.training = False

    of_object = rewards(model)
    assert of_object[1] == pytest.approx(plain_loop(model, stacked(frozen)), abs=1e-4)
    assert rewards("model.zip") == of_object
    assert rewards(load_model("model.zip", "none"))[1] != pytest.approx(of_object[1], abs=1e-4)


def test_the_verbs_take_a_saved_model_and_miss_its_statistics(capsys):
    normaliser = VecNormalize(batch())
    PPO("MlpPolicy", normaliser, **SMALL).learn(16).save("model.zip")
    assert run([*EVAL, "--policy", "model.zip"]) == 2
    assert "without its statistics" in capsys.readouterr().err

    normaliser.save("other.pkl")
    named = ["--policy", "model.zip", "--vec-normalize", "other.pkl"]
    assert run([*EVAL, *named]) == 0
    assert "model.zip with other.pkl" in capsys.readouterr().out
    video = ["video", ID, "--set", "time_limit=0.2", "--size", "96x54", "--fps", "1"]
    assert run([*video, *named, "--out", "clip.gif"]) == 0

    assert run(["eval", "EVDriveCycle-v0", *named]) == 2
    assert "acts in" in capsys.readouterr().err
    Path("model.zip").write_bytes(Path("model.zip").read_bytes()[:500])
    assert run([*EVAL, *named]) == 2
    assert "cannot be read as a model" in capsys.readouterr().err


def test_a_model_is_found_as_its_own_load_finds_it_and_as_macos_leaves_it(capsys):
    PPO("MlpPolicy", batch(), **SMALL).save("saved/model")
    Path("saved/._model.zip").write_bytes(b"\0\5\26\7")
    for name in ("saved/model", "saved"):
        assert run([*EVAL, "--policy", name, "--vec-normalize", "None"]) == 0
        assert "model.zip" in capsys.readouterr().out
    shutil.unpack_archive("saved/model.zip", "unpacked")
    assert run([*EVAL, "--policy", "unpacked"]) == 2
    assert "give its .zip file" in capsys.readouterr().err


def test_no_code_in_a_file_is_run():
    class Own(FlattenExtractor):
        pass

    class MakesAFolder:
        def __reduce__(self):
            return Path.mkdir, (Path("made"),)

    own = PPO("MlpPolicy", batch(), policy_kwargs={"features_extractor_class": Own}, **SMALL)
    own.save("own.zip")
    with pytest.raises(InputError, match="needs code of its own"):
        load_model("own.zip")
    assert len(rewards(own)) == 2

    PPO("MlpPolicy", batch(), policy_kwargs={"activation_fn": torch.nn.ELU}, **SMALL).save("a.zip")
    Path("stats.pkl").write_bytes(pickle.dumps(MakesAFolder()))
    with pytest.raises(InputError, match="stats.pkl needs code of its own"):
        load_model("a.zip", "stats.pkl")
    assert not Path("made").exists()


def test_functions_of_one_observation_and_of_a_batch_agree():
    size = gym.make(ID).action_space.shape[0]

    def of_one(observation):
        return observation[..., :size] / np.abs(observation).max()

    def of_batch(observations):
        return observations[:, :size] / np.abs(observations).max(axis=1, keepdims=True)

    assert rewards(of_one) == rewards(of_batch) != rewards("idle")
    with pytest.raises(InputError, match="must return one action for each row"):
        rewards(lambda observation: [0.0])


def test_each_world_has_its_own_copy_of_a_callable_with_memory():
    size = gym.make(ID).action_space.shape[0]

    class Ramp:
        def reset(self):
            self.steps = 0

        def __call__(self, observation):
            self.steps += 1
            return np.full(size, self.steps / 10)

    assert rewards(Ramp(), 3)[0] == rewards(Ramp(), 1)[0]
    without_reset = Ramp()
    without_reset.reset()
    with pytest.warns(UserWarning, match="mixes up the worlds"):
        rewards(without_reset.__call__)


class Forward(agents.Policy):
    def act(self, observation):
        return np.full((len(observation), self.action_size), 0.5)


def test_baselines_are_listed_and_run_beside_a_policy(monkeypatch, capsys):
    entry = dataclasses.replace(registry.lookup(ID), baselines={"forward": Forward})
    monkeypatch.setitem(registry._entries, ID, entry)
    monkeypatch.setattr(report, "_VIDEO_FPS", 0.2)
    monkeypatch.setattr(report, "_VIDEO_SIZE", (96, 54))
    assert run(["list"]) == 0
    assert "pretrained, forward, random" in capsys.readouterr().out
    assert run([*EVAL, "--policy", "idle", "--beside", "forwrad"]) == 2
    assert "forward" in capsys.readouterr().err

    assert run([*EVAL, "--policy", "idle", "--beside", "forward", "--json"]) == 0
    (other,) = json.loads(capsys.readouterr().out)["beside"]
    assert other["policy"] == "forward"
    assert other["metrics"] == evaluate(ID, Forward, 2, config=SHORT).summary()["metrics"]

    line = [*EVAL, "--set", "time_limit=14", "--policy", "idle", "--beside", "scripted"]
    assert run([*line, "--report", "out"]) == 0
    rows = [row.split() for row in capsys.readouterr().out.splitlines()]
    assert ["success", "0.0%", "100.0%"] in rows
    assert any(row[:3] == ["peak_torque,", "worst", "-"] for row in rows)
    assert "<td>0.0%</td><td>100.0%</td>" in Path("out/report.html").read_text()
    assert len(Path("out/episodes.csv").read_text().splitlines()) == 5


def test_pretrained_is_the_network_that_fits_best(monkeypatch, tmp_path):
    entry = registry.lookup(ID)
    monkeypatch.setattr(pretrained, "_WEIGHTS", tmp_path)
    small = {"robot": "bluerov2", "connector": "light"}

    def ship(variant, difficulty, settings):
        about = interface(Engine(entry, entry.make_config(config=settings), 1, 1))
        about |= {"settings": settings, "difficulty": difficulty, "variant": variant}
        inputs, outputs = (sum(n for _, n in about[key]) for key in ("observations", "actions"))
        layer = [np.zeros((inputs, outputs))], [np.zeros(outputs)], ["linear"]
        network = Network(np.zeros(inputs), np.ones(inputs), 5.0, *layer, about)
        network.save(f"{entry.name}{variant}.npz")

    def chosen(**keywords):
        return agents.load("pretrained", gym.make(ID, **keywords)).network.about["variant"]

    ship("", "standard", {})
    ship(".rough", "hard", {})
    ship(".blind", "standard", {"sensing.force": False})
    ship(".small", "standard", small)
    assert chosen() == chosen(difficulty="easy") == ""
    assert chosen(difficulty="hard", time_limit=25) == ".rough"
    assert chosen(difficulty="hard", config={"sensing.force": False}) == ".blind"
    assert chosen(difficulty="hard", **small) == ".small"
    with pytest.raises(InputError, match="ones for connector = light with robot = bluerov2; the"):
        chosen(connector="light")
