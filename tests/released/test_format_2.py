"""What users wrote and stored with release 0.2.0 keeps working.

The files in `format-2` are never to be rewritten. `own` has those that a user writes, and the
rest were made from them by that release's verbs; only the folder in which that was done has been
renamed to /lab in them. `expected.npz` has what the release read from them. `test_rollouts.py`
replays `rollouts` and `mid-episode`; `pin.py` made those and `missions`.
"""

import csv
import json
import shutil
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest

from fieldgym import InputError, Snapshot, agents
from fieldgym.agents.tactile.search import SearchPolicy
from fieldgym.cli import run
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.logs.real import read_log, read_logs, replay
from fieldgym.robots.connectors import connector_files
from fieldgym.robots.subsea import load_robot

STORED = Path(__file__).parent / "format-2"
OWN = STORED / "own"
SEED = 7
# Another processor rounds differently, and contact magnifies that over a few seconds.
TOLERANCE = {"rtol": 1e-3, "atol": 1e-3}
# A mission's plugs start exactly in touch with what holds them, so the last bit decides whether
# the first physics step has that contact. That moves observations by up to 1e-3.
MISSION_TOLERANCE = {"rtol": 1e-3, "atol": 1e-2}
BLUEROV2 = {"robot": "bluerov2", "connector": "light"}
OWN_ROBOT = {"robot": str(OWN / "mine.toml"), "connector": str(OWN / "plug.toml")}
# Each has a rollout, and a snapshot from its middle.
VARIANTS = {
    "bluerov2": ("PlugInsert-v1", BLUEROV2),
    "own-robot": ("PlugInsert-v1", {**OWN_ROBOT, "config": OWN / "config.toml"}),
    "mission": ("PlugPanel-v1", {"mission": str(OWN / "mission.toml")}),
    "route": ("EVEcoDrive-v0", {"route": str(OWN / "route.csv")}),
    "hills": ("EVTrack-v0", {"track": str(OWN / "hills.csv"), "elevation": True}),
}
POLICIES = {
    "policies/plain.npz": ("PlugInsert-v0", BLUEROV2),
    "policies/history.npz": ("PlugInsert-v1", {"observation": "goal"}),
    "policies/lstm.npz": ("PlugInsert-v1", OWN_ROBOT),
    "policies/team.npz": ("EVConvoy-v1", {}),
    "run/cloning": ("PlugInsert-v1", OWN_ROBOT),
    "run-vision": ("PlugInsert-v1", {"observation": "vision"}),
}

pytestmark = pytest.mark.filterwarnings("ignore:.*cannot be won")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy to work in."""
    pins = shutil.ignore_patterns("rollouts", "mid-episode", "missions", "variants")
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True, ignore=pins)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def expected(name):
    with np.load(STORED / "expected.npz") as arrays:
        return arrays[name]


def make(id, settings):
    return TaskVectorEnv(id, 1, num_threads=1, **settings)


def made_up(space, step):
    """An observation that varies in every entry, and owes nothing to the physics."""
    if isinstance(space, gym.spaces.Dict):
        return {name: made_up(part, step) for name, part in space.items()}
    wave = np.sin(0.37 * np.arange(np.prod(space.shape)) + step).reshape(space.shape)
    return (128 + 100 * wave if space.dtype == np.uint8 else wave / 10).astype(space.dtype)


def actions_of(policy, id, settings):
    """Over enough steps for a history and an LSTM to tell."""
    env = make(id, settings)
    act = agents.load(policy, env)
    return np.array([act(made_up(env.observation_space, step)) for step in range(6)])


def readings(log):
    """The count, the last time and the mean of each signal."""
    signals = [signal for _, signal in sorted(log.signals.items())]
    return np.array([(len(each.times), each.times[-1], each.values.mean()) for each in signals])


def assert_replays(env, pinned, first):
    is_mission = "skill" in env.observation_slices
    tolerance = MISSION_TOLERANCE if is_mission else TOLERANCE
    for step in range(first, len(pinned["action"])):
        observation, reward, terminated, truncated, _ = env.step(pinned["action"][step])
        np.testing.assert_allclose(observation, pinned["observation"][step + 1], **tolerance)
        np.testing.assert_allclose(reward, pinned["reward"][step], **tolerance)
        np.testing.assert_array_equal(terminated | truncated, pinned["ended"][step])


@pytest.mark.parametrize("path", sorted(STORED.glob("missions/*.npz")), ids=lambda path: path.stem)
def test_a_seed_and_its_actions_give_a_missions_pinned_rollout(path):
    id, difficulty = path.stem.split(".")
    pinned = dict(np.load(path))
    env = TaskVectorEnv(id, pinned["action"].shape[1], num_threads=1, difficulty=difficulty)
    observation, _ = env.reset(seed=SEED)
    np.testing.assert_allclose(observation, pinned["observation"][0], **TOLERANCE)
    assert_replays(env, pinned, first=0)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_users_files_give_the_pinned_rollout_and_its_snapshot_goes_on(name):
    pinned = dict(np.load(STORED / f"variants/{name}.rollout.npz"))
    env = make(*VARIANTS[name])
    observation, _ = env.reset(seed=SEED)
    np.testing.assert_allclose(observation, pinned["observation"][0], **TOLERANCE)
    assert_replays(env, pinned, first=0)

    env.reset(seed=SEED + 1)
    env.set_state(Snapshot.load(STORED / f"variants/{name}.npz"))
    assert_replays(env, pinned, first=len(pinned["action"]) // 2)


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_gives_the_same_actions(name):
    actions = actions_of(STORED / name, *POLICIES[name])
    np.testing.assert_allclose(actions, expected(name), rtol=1e-4, atol=1e-6)


def test_a_classifier_gives_the_same_answers():
    env = make("HapticExplore-v1", {})
    act = SearchPolicy(env.engine, STORED / "policies/classifier.npz")
    actions = np.array([act(made_up(env.observation_space, step)) for step in range(6)])
    answers = actions[:, 0, env.action_slices["answer"]]
    np.testing.assert_allclose(answers, np.load(STORED / "policies/answers.npy"), atol=1e-4)


@pytest.mark.parametrize("name", ["policies/plain.npz", "policies/lstm.npz"])
def test_a_policy_is_still_tied_to_its_robot(name):
    id, settings = POLICIES[name]
    with pytest.raises(InputError, match="robot"):
        agents.load(STORED / name, make(id, {**settings, "robot": str(OWN / "fitted.toml")}))


@pytest.mark.parametrize(("folder", "steps"), [("run", 48), ("run-vision", 32)])
def test_a_run_resumes_from_its_weights_with_the_files_that_it_carries(stored, folder, steps):
    shutil.rmtree("own")
    before = dict(np.load(f"{folder}/policy.npz"))
    resume = f"train PlugInsert-v1 --out {folder} --resume --steps {steps} --threads 1 --seed 0"
    assert run(resume.split()) == 0
    after = dict(np.load(f"{folder}/checkpoints/{steps:012}/policy.npz"))
    assert after.keys() == before.keys()
    learned = [name for name in before if "weight" in name or "kernel" in name]
    change = max(np.abs(after[name] - before[name]).max() for name in learned)
    assert change < 0.02
    assert (change > 0) == (folder == "run")  # in the other, only the critic learns as yet


def test_a_run_is_evaluated_on_the_robot_that_it_carries(stored, capsys):
    shutil.rmtree("own")
    evaluation = "eval PlugInsert-v1 --policy run --set time_limit=1.5 --episodes 1 --threads 1"
    assert run([*evaluation.split(), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["episodes"] == 1
    Path("run/files/connector/plug.toml").write_text('base = "light"')
    assert run(evaluation.split()) == 2
    assert "whose content has changed" in capsys.readouterr().err


def test_a_dataset_opens_replays_and_grows(stored):
    dataset = minari.load_dataset(str(stored / "dataset"))
    rewards = np.array([episode.rewards for episode in dataset])
    np.testing.assert_array_equal(rewards, expected("dataset"))

    env = gym.make("fieldgym/PlugInsert-v1", config="own/config.toml", **OWN_ROBOT)
    (about,) = dataset.storage.get_episode_metadata([1])
    env.reset(seed=int(about["seed"]))
    observations = [env.step(action)[0] for action in dataset[1].actions]
    np.testing.assert_allclose(observations, dataset[1].observations[1:], **TOLERANCE)

    collect = "collect PlugInsert-v1 --policy scripted --episodes 3 --out ./dataset --resume"
    files = "--robot own/mine.toml --connector own/plug.toml --config own/config.toml --threads 1"
    assert run([*collect.split(), *files.split()]) == 0
    grown = minari.load_dataset(str(stored / "dataset"))
    assert len(grown) == 3
    np.testing.assert_array_equal(grown[1].rewards, rewards[1])


def test_a_sweep_knows_its_jobs_in_another_folder(stored):
    results = {path: path.read_bytes() for path in stored.glob("sweep/jobs/*/result.json")}
    table = Path("sweep/table.csv")
    before = list(csv.DictReader(table.read_text("utf-8").splitlines()))
    table.unlink()
    sweep = "sweep PlugInsert-v1 --policy scripted --grid sea.speed=0,0.2 --seeds 1 --episodes 2"
    files = "--robot bluerov2 --connector own/plug.toml --config own/config.toml"
    assert run([*sweep.split(), *files.split(), "--workers", "1", "--out", "sweep"]) == 0
    assert {path: path.read_bytes() for path in stored.glob("sweep/jobs/*/result.json")} == results
    after = list(csv.DictReader(table.read_text("utf-8").splitlines()))
    assert len(after) == 2
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=True))


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_fitted_robot_reads_and_follows_its_log():
    robot = load_robot(OWN / "fitted.toml")
    assert robot.description.hull.buoyancy_centre == (0.00739015, 0.00200122, 0.0300137)
    log = read_log(OWN / "dive.csv", robot)
    np.testing.assert_allclose(readings(log), expected("dive"), atol=1e-9)
    errors = replay(log, robot).rms
    assert max(errors["imu_r"], errors["pitch"]) < 0.005
    assert replay(log, load_robot(OWN / "logger.toml")).rms["imu_r"] > 0.02


def test_a_recorded_bag_gives_its_episodes():
    logs = read_logs(STORED / "insertion.mcap", load_robot("bluerov2"))
    np.testing.assert_allclose([readings(log) for log in logs], expected("bag"), atol=1e-9)


def test_a_connector_of_meshes_names_its_files():
    names = [file.name for file in connector_files(OWN / "meshes.toml")]
    assert names == ["meshes.toml", "plug.stl", "socket.stl"]
