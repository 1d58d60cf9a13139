"""What users wrote and stored with a release keeps working. The files in `format-1` are never to be rewritten."""

import csv
import runpy
import shutil
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest

import fieldgym
from fieldgym import agents
from fieldgym.cli import run
from fieldgym.envs.vector import TaskVectorEnv
from fieldgym.physics.vehicle import load_car

HERE = Path(__file__).parent
STORED = HERE / "format-1"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def expected(name):
    with np.load(STORED / "expected.npz") as arrays:
        return arrays[name]


def test_the_public_surface_is_the_pinned_one():
    now = set(runpy.run_path(str(HERE / "surface.py"))["surface"]())
    pinned = set((HERE / "surface.txt").read_text(encoding="utf-8").splitlines())
    assert sorted(pinned - now) == [], "gone or changed; edit a pinned line only to add an optional last argument"
    assert sorted(now - pinned) == [], "newly public; if that is meant, run: python tests/released/surface.py"


@pytest.mark.parametrize("path", sorted((STORED / "snapshots").iterdir()), ids=lambda path: path.stem)
def test_a_snapshot_goes_on_to_the_same_observation_and_reward(path):
    env = TaskVectorEnv(path.stem, 1)
    env.set_state(fieldgym.Snapshot.load(path))
    for _ in range(2):
        observation, reward, *_ = env.step(np.full(env.action_space.shape, 0.25))
    np.testing.assert_allclose(np.append(observation, reward), expected(path.stem), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("name", ["run", "run/policy.npz", "run/checkpoints/000000000032"])
def test_a_policy_gives_the_same_action(name):
    env = gym.make("fieldgym/PlugInsert-v0")
    action = agents.load(STORED / name, env)(np.linspace(-0.1, 0.1, env.observation_space.shape[0]))
    np.testing.assert_allclose(action, expected("policy"), rtol=1e-4, atol=1e-7)


def test_a_run_resumes(stored):
    assert run(["train", "PlugInsert-v0", "--out", "run", "--resume", "--steps", "48"]) == 0
    assert [int(path.name) for path in sorted((stored / "run/checkpoints").iterdir())] == [32, 48]


def test_a_dataset_opens_grows_and_is_cloned_with_a_recipe(stored):
    collect = "collect PlugInsert-v0 --policy scripted --episodes 3 --config config.toml --out ./dataset --resume"
    assert [len(episode) for episode in minari.load_dataset(str(stored / "dataset"))] == [5, 5]
    assert run(collect.split()) == 0
    assert len(minari.load_dataset(str(stored / "dataset"))) == 3
    clone = "train PlugInsert-v0 --recipe recipe.toml --from-dataset ./dataset --tune clone.dataset_updates=2 --steps 0"
    assert run([*clone.split(), "--out", "clone"]) == 0
    with np.load(stored / "clone/policy.npz") as policy:
        assert policy["bias_0"].shape == (8,)


def test_a_sweep_grows_and_keeps_its_results(stored):
    results = {path: path.read_bytes() for path in stored.glob("sweep/jobs/*/result.json")}
    sweep = "sweep PlugInsert-v0 --policy scripted --config config.toml --seeds 1 --episodes 2 --workers 1 --out sweep"
    assert run([*sweep.split(), "--grid", "latency=0,0.1,0.2"]) == 0
    with (stored / "sweep/table.csv").open(encoding="utf-8") as table:
        assert [float(row["latency"]) for row in csv.DictReader(table)] == [0, 0.1, 0.2]
    assert len(results) == 2 and all(path.read_bytes() == content for path, content in results.items())


def test_config_car_and_mission_files_load():
    config = gym.make("fieldgym/PlugInsert-v0", config=STORED / "config.toml").unwrapped.config
    assert (config.time_limit, config.sea.speed, config.latch.dwell) == (0.5, (0.1, 0.2), 1.0)
    assert load_car(STORED / "car.toml").body.mass == 1580
    env = gym.make("fieldgym/PlugMission-v0")
    assert agents.load(STORED / "mission.toml", env)(env.reset(seed=0)[0]).any()
