"""Runs, datasets, sweeps and policies while a task gains settings, and while its files move."""

import dataclasses
import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import fieldgym
from fieldgym import agents
from fieldgym.agents.network import Network
from fieldgym.cli import run
from fieldgym.envs.core import registry
from fieldgym.io.config import file_setting
from fieldgym.sweeps.jobs import run_job

minari = pytest.importorskip("minari")
pytest.importorskip("stable_baselines3")

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment", "ignore:.*cannot be won")

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "released" / "format-1"
CRANE = "mine/Crane-v0"
TRAIN = ["train", CRANE, "--threads=1", "--tune=ppo.worlds=2", "--tune=layers=[8]"]
COLLECT = ["collect", CRANE, "--threads=1", "--policy=scripted", "--set=time_limit=1"]
SWEEP = ["sweep", CRANE, "--seeds=1", "--episodes=1", "--set=time_limit=1", "--out=sweep"]
EVAL = ["eval", CRANE, "--episodes=1", "--set=time_limit=1", "--json"]
MINE = "lab/robots/mine.toml"


def robot_files(robot):
    """A robot's file holds the relative path of another, which holds the gear of its motor."""
    if robot == "stock":
        return []
    path = Path(robot)
    return [path, path.parent / path.read_text()] if path.exists() else [path]


def add_robot_setting(id):
    """Register a task again as a later release would have it, with a `robot` and a `wind`."""
    entry = registry.lookup(id)
    task = entry.task_class()

    @dataclasses.dataclass(frozen=True)
    class GrownConfig(task.config_class):
        wind: float = fieldgym.setting(0.0, "m/s")
        robot: str = file_setting("stock", "a name or a file", files=robot_files)

    class Grown(task):
        config_class = GrownConfig
        embodiment = ("robot",)

        def build(self):
            spec = super().build()
            for path in robot_files(self.config.robot)[1:]:
                spec.actuators[0].gear[0] = float(path.read_text())
            return spec

    registry._entries[entry.id] = dataclasses.replace(entry, task=Grown)


def add_neutral_settings(id):
    entry = registry.lookup(id)
    task = entry.task_class()

    @dataclasses.dataclass(frozen=True)
    class GrownConfig(task.config_class):
        tide: float = fieldgym.setting(0.0, "m")
        tool: str = file_setting("stock", "a name or a file", files=robot_files)

    class Grown(task):
        config_class = GrownConfig
        embodiment = (*task.embodiment, "tool")

    registry._entries[entry.id] = dataclasses.replace(entry, task=Grown)


@pytest.fixture(autouse=True)
def ran(crane, monkeypatch):
    """The jobs that were run, which is in this process. Nothing is drawn."""
    monkeypatch.setattr("fieldgym.train.training.draw_curve", lambda *_: None)
    monkeypatch.setattr("fieldgym.sweeps.plot.draw", lambda *_: None)
    jobs = []

    def here(wanted, workers):
        jobs.extend(wanted)
        return ((job, run_job(job)) for job in wanted)

    monkeypatch.setattr("fieldgym.sweeps.workers.run_here", here)
    return jobs


@pytest.fixture
def robot():
    add_robot_setting(CRANE)
    for name, text in {MINE: "../motors/gear.txt", "lab/motors/gear.txt": "20"}.items():
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(text)


def read(path):
    return json.loads(Path(path).read_text())


def printed(command, capsys):
    capsys.readouterr()
    assert run(command) == 0
    return json.loads(capsys.readouterr().out)


def refusal(command, capsys):
    capsys.readouterr()
    assert run(command) == 2
    return capsys.readouterr().err


def assert_replays(folder):
    dataset = minari.load_dataset(str(Path(folder).resolve()))
    env = dataset.recover_environment()
    for episode in dataset:
        env.reset(seed=int(episode.infos["episode_seed"][0]))
        observations = [env.step(action)[0] for action in episode.actions]
        np.testing.assert_array_equal(observations, episode.observations[1:])


def go_elsewhere(monkeypatch, *folders):
    """Move some folders to another working directory, and lose the robot's files."""
    Path("elsewhere").mkdir()
    for folder in folders:
        shutil.move(folder, "elsewhere")
    shutil.rmtree("lab")
    monkeypatch.chdir("elsewhere")


def test_what_was_written_before_a_task_gained_settings_goes_on(ran, capsys):
    training = [*SWEEP, "--train", "--steps=0", "--tune=ppo.worlds=1"]
    assert run([*TRAIN, "--out=run", "--steps=0"]) == 0
    assert run([*COLLECT, "--out=./set", "--episodes=1"]) == 0
    assert run([*SWEEP, "--policy=run"]) == run(training) == 0
    before = printed([*EVAL, "--policy=run"], capsys)

    add_robot_setting(CRANE)
    assert printed([*EVAL, "--policy=run"], capsys) == before
    assert run([*SWEEP, "--policy=run"]) == run(training) == 0 and len(ran) == 2
    assert run([*TRAIN, "--out=run", "--resume", "--steps=64"]) == 0
    assert run([*COLLECT, "--out=./set", "--episodes=2", "--resume"]) == 0
    assert_replays("set")
    windy = ["--resume", "--set=wind=1"]
    assert "wind = 0.0, not 1.0" in refusal([*TRAIN, "--out=run", *windy], capsys)
    assert "wind = 0.0, not 1.0" in refusal([*COLLECT, "--out=./set", *windy], capsys)


def test_format_1_goes_on_in_a_task_that_has_gained_settings(ran):
    for name in ("run", "dataset", "sweep"):
        shutil.copytree(RELEASED / name, name)
    add_neutral_settings("PlugInsert-v0")
    task = ["PlugInsert-v0", f"--config={RELEASED / 'config.toml'}"]

    assert run(["eval", *task, "--policy=run", "--episodes=1"]) == 0
    assert run(["train", *task, "--out=run", "--resume", "--steps=48"]) == 0
    assert read("run/run.json")["format"] == 2
    assert Network.load("run/policy.npz").about["embodiment"]["tool"] == "stock"

    scripted = [*task, "--policy=scripted"]
    assert run(["collect", *scripted, "--episodes=3", "--out=./dataset", "--resume"]) == 0
    assert read("dataset/data/metadata.json")["fieldgym"]["format"] == 2
    assert len(list(minari.load_dataset(str(Path("dataset").resolve())))) == 3

    sweep = ["sweep", *scripted, "--seeds=1", "--episodes=2", "--out=sweep"]
    assert run([*sweep, "--grid=latency=0,0.1,0.2"]) == 0
    assert run([*sweep, "--grid=latency=0,0.1,0.2"]) == 0
    assert [job.config["latency"] for job in ran] == [0.2]
    assert read("sweep/sweep.json")["points"][:2] == read(RELEASED / "sweep/sweep.json")["points"]


def test_a_job_of_format_1_counts_as_finished_while_its_file_is_unchanged(ran):
    shutil.copytree(RELEASED / "sweep-with-a-file", "sweep")
    shutil.move("sweep/mine.csv", "mine.csv")
    task = ["EVDriveCycle-v0", "--set=cycle=./mine.csv", "--set=time_limit=2"]
    training = ["--train", "--steps=0", "--tune=ppo.worlds=1", "--tune=clone.teacher="]
    sweep = ["sweep", *task, *training, "--seeds=1", "--episodes=1", "--out=sweep"]
    assert run(sweep) == 0 and not ran
    with open("mine.csv", "a") as file:
        file.write("20,0\n")
    assert run(sweep) == 0 and len(ran) == 1


def test_a_job_has_the_same_name_in_every_release(ran):
    arguments = ["--policy=idle", "--seeds=1", "--episodes=1", "--set=time_limit=0.1"]
    assert run(["sweep", "PlugInsert-v0", *arguments]) == 0
    assert ran[0].name == "seed0-632f7519c5be"


def test_a_job_is_not_taken_for_finished_after_a_default_was_edited(capsys):
    assert run([*SWEEP, "--policy=idle"]) == 0
    crane = registry.lookup(CRANE).task_class()

    @dataclasses.dataclass(frozen=True)
    class EditedConfig(crane.config_class):
        distance: float = fieldgym.setting(1.5, "m")

    crane.config_class = EditedConfig
    assert "distance = 1.0, not 1.5" in refusal([*SWEEP, "--policy=idle"], capsys)


def test_a_run_knows_its_files_by_content_and_carries_them(robot, capsys, monkeypatch):
    assert run([*TRAIN, "--out=run", "--steps=64", f"--robot={MINE}"]) == 0
    expected = printed([*EVAL, "--policy=run", f"--set=robot={MINE}"], capsys)
    resume = [*TRAIN, "--out=run", "--resume"]
    assert run([*resume, f"--robot=./lab/../{MINE}"]) == 0
    shutil.rmtree("run/files")
    assert run(resume) == 0  # from the originals, which it copies again
    Path("lab/motors/gear.txt").write_text("21")
    assert "robot = 'mine.toml' (content" in refusal([*resume, f"--robot={MINE}"], capsys)

    go_elsewhere(monkeypatch, "run")
    assert printed([*EVAL, "--policy=run"], capsys) == expected
    assert run([*resume, "--steps=128"]) == 0
    assert run([*EVAL, "--policy=run/checkpoints/000000000128"]) == 0
    assert read("run/run.json")["files"]["robot"]["path"].endswith(MINE)

    assert run(["export", "run", "--out=alone.npz"]) == 0
    assert "which is gone" in refusal([*EVAL, "--policy=alone.npz"], capsys)
    copy = "run/files/robot/robots/mine.toml"
    assert run([*EVAL, "--policy=alone.npz", f"--set=robot={copy}"]) == 0
    Path("run/files/robot/motors/gear.txt").write_text("22")
    assert "content has changed" in refusal([*EVAL, "--policy=run"], capsys)
    assert "robot = 'mine.toml' (content" in refusal(resume, capsys)


def test_files_over_the_limit_stay_where_they_are(robot, monkeypatch):
    monkeypatch.setattr("fieldgym.io.stored_settings.CARRIED_LIMIT", 10)
    assert run([*TRAIN, "--out=run", "--steps=0", f"--robot={MINE}"]) == 0
    assert run([*COLLECT, "--out=./set", "--episodes=1", f"--robot={MINE}"]) == 0
    assert not list(Path().rglob("files"))
    monkeypatch.chdir("run")
    assert run([*EVAL, "--policy=."]) == run([*TRAIN, "--out=.", "--resume"]) == 0
    assert_replays("../set")


def test_a_dataset_knows_its_files_by_content_and_carries_them(robot, capsys, monkeypatch):
    collect = [*COLLECT, "--out=./set", "--resume"]
    assert run([*collect, "--episodes=1", f"--robot={MINE}"]) == 0
    assert run([*collect, "--episodes=2", f"--robot=./{MINE}"]) == 0
    Path("lab/motors/gear.txt").write_text("21")
    copy = "set/data/files/robot/robots/mine.toml"
    assert copy in refusal([*collect, f"--robot={MINE}"], capsys)

    go_elsewhere(monkeypatch, "set")
    assert_replays("set")
    assert run([*collect, "--episodes=3", f"--robot={copy}"]) == 0
    assert_replays("set")
    cloning = [*TRAIN, "--from-dataset=./set", "--steps=0", "--tune=clone.dataset_updates=1"]
    assert "not 'stock'" in refusal(cloning, capsys)
    assert run([*cloning, f"--robot={copy}"]) == 0


def test_a_dataset_with_files_too_large_to_embed_recovers_from_its_copies(robot, monkeypatch):
    monkeypatch.setattr("fieldgym.logs.recovery._EMBEDDED_LIMIT", 10)
    assert run([*COLLECT, "--out=./set", "--episodes=1", f"--robot={MINE}"]) == 0
    go_elsewhere(monkeypatch)
    assert_replays("../set")


def test_a_dataset_knows_its_policy_by_content(capsys):
    collect = [*COLLECT, "--out=./set", "--resume"]
    assert run([*TRAIN, "--out=run", "--steps=0"]) == 0
    assert run([*collect, "--episodes=1", "--policy=run"]) == 0
    assert run([*collect, "--episodes=2", "--policy=./run/policy.npz"]) == 0
    assert run([*TRAIN, "--out=run", "--steps=64", "--resume"]) == 0
    assert "another policy" in refusal([*collect, "--episodes=3", "--policy=run"], capsys)


def test_a_sweep_knows_its_files_by_content_and_its_jobs_carry_them(robot, ran, monkeypatch):
    sweep = [*SWEEP, "--train", "--steps=0", "--tune=ppo.worlds=1"]
    assert run([*sweep, f"--robot={MINE}"]) == 0
    assert run([*sweep, f"--grid=robot=./{MINE},stock"]) == 0 and len(ran) == 2
    Path("lab/motors/gear.txt").write_text("21")
    assert run([*sweep, f"--robot={MINE}"]) == 0 and len(ran) == 3

    go_elsewhere(monkeypatch, "sweep")
    folder = Path("sweep/jobs", ran[0].name)
    sent = pickle.loads(pickle.dumps(ran[0]))
    assert run_job(sent)["result.json"] == (folder / "result.json").read_bytes()
    assert read(folder / "run.json")["files"]["robot"]["path"] == MINE
    assert run([*EVAL, f"--policy={folder}"]) == 0
    assert run([*SWEEP, f"--policy={folder}"]) == 0


def test_a_policy_for_another_robot_is_refused_with_the_command_that_trains_one(robot):
    assert run([*TRAIN, "--out=stock", "--steps=0"]) == 0
    assert run([*TRAIN, "--out=mine", "--steps=0", f"--robot={MINE}"]) == 0
    older = Network.load("stock/policy.npz")
    del older.about["embodiment"]
    older.save("older.npz")

    shutil.copytree("lab", "moved")
    own_robot = gym.make(CRANE, robot="moved/robots/mine.toml")
    agents.load("mine", own_robot)
    agents.load("older.npz", gym.make(CRANE))
    for policy in ("stock", "older.npz"):
        command = f"fieldgym train {CRANE} --robot moved/robots/mine.toml$"
        with pytest.raises(fieldgym.InputError, match=command):
            agents.load(policy, own_robot)
    with pytest.raises(fieldgym.InputError, match=f"fieldgym train {CRANE}$"):
        agents.load("mine", gym.make(CRANE))


def test_ranges_survive_runs_datasets_and_sweeps(ran, capsys):
    ranged = "--set=distance=0.5,1.5"
    cloning = ["--from-policy=scripted", "--tune=clone={rounds=1, samples=4, worlds=2, updates=1}"]
    assert run([*TRAIN, "--out=run", "--steps=0", ranged, *cloning]) == 0
    assert run([*TRAIN, "--out=run", "--steps=64", "--resume"]) == 0
    assert read("run/run.json")["config"]["distance"] == [0.5, 1.5]
    assert run([*TRAIN, "--out=run", "--resume", ranged]) == 0
    assert "distance" in refusal([*TRAIN, "--out=run", "--resume", "--set=distance=1"], capsys)

    assert run([*COLLECT, "--out=./set", "--episodes=2", ranged]) == 0
    assert run([*COLLECT, "--out=./set", "--episodes=4", ranged, "--resume"]) == 0
    assert "distance" in refusal([*COLLECT, "--out=./set", "--resume"], capsys)
    dataset = minari.load_dataset(str(Path("set").resolve()))
    drawn = {episode.infos["distance"][0] for episode in dataset}
    assert len(drawn) == 4 and all(0.5 <= each <= 1.5 for each in drawn)
    assert_replays("set")
    assert agents.load("run", dataset.recover_environment()).config.distance == 1.0

    assert run([*SWEEP, "--policy=idle", ranged, "--grid=distance=1,(0.5,1.5)"]) == 0
    assert run([*SWEEP, "--policy=idle", ranged]) == 0
    assert [job.config["distance"] for job in ran] == [1, (0.5, 1.5)]
