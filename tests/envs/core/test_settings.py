"""Ranges, settings that name files, and snapshots that outlive new settings."""

import copy
import dataclasses
import shutil

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fieldgym
from fieldgym import Channel, InputError, Outcome, Snapshot, Task, TaskConfig, setting
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import Entry
from fieldgym.io.values import Range

ID = "fieldgym/PlugInsert-v0"
RANGES = {"latency": (0, 0.3), "latch": {"mating_force": (50, 120)}}


@dataclasses.dataclass(frozen=True)
class SliderConfig(TaskConfig):
    place: float = setting(1.0, "m at the start")
    push: float = setting(2.0, "N")
    stop: float = setting(9.0, "m")
    gear: int = setting(1, "a whole number")

    def check(self):
        if self.place >= self.stop:
            raise InputError("place must be short of stop")


class Slider(Task):
    """Written as for the first release: it reads `config` in `start`, and knows no ranges."""

    config_class = SliderConfig

    def build(self):
        body = '<body><joint type="slide" axis="1 0 0"/><geom size=".1" mass="1"/></body>'
        return mujoco.MjSpec.from_string(f"<mujoco><worldbody>{body}</worldbody></mujoco>")

    def observation_channels(self):
        return [Channel("place", 1, "m", 100)]

    def action_channels(self):
        return [Channel("push", 1, "share")]

    def start(self, ids):
        self.worlds.field("qpos")[ids] = self.config.place

    def act(self, action):
        self.worlds.field("qfrc_applied")[:] = action * self.episode.push[:, None]

    def judge(self):
        return Outcome({}, np.zeros(self.worlds.count, bool))

    def observe(self):
        return {"place": self.worlds.field("qpos")}

    def obstacles(self):
        if self.config.push < 1:
            yield "the push is under 1 N"


@dataclasses.dataclass(frozen=True)
class GrownConfig(SliderConfig):
    wind: float = setting(0.0, "N")
    wheels: bool = setting(False, "a new fixed setting", fixed=True)


class GrownSlider(Slider):
    """The same task a release later, with new settings, new memory and a new derived field."""

    config_class = GrownConfig

    def setup(self):
        self.odometer = self.worlds.array("odometer", fill=7)
        self.position = self.worlds.field("xpos")

    def act(self, action):
        super().act(action)
        self.worlds.field("qfrc_applied")[:] += self.episode.wind[:, None]


def slider(count=1, task=Slider, **settings):
    entry = Entry("test/Slider-v0", task)
    return Engine(entry, entry.make_config(**settings), count, 1)


def test_each_episode_starts_and_runs_with_the_values_in_its_info():
    engine = slider(200, place=(1, 3), push=[2, 4], gear=(1, 3))
    first = engine.reset(seed=0)
    np.testing.assert_allclose(first.observation[:, 0], first.info["place"], rtol=1e-6)
    engine.step(np.ones((200, 1)))
    np.testing.assert_allclose(engine.worlds.field("qvel")[:, 0], 0.1 * first.info["push"])
    assert 1 <= first.info["place"].min() < 1.1 and 2.9 < first.info["place"].max() <= 3
    assert abs(np.corrcoef(first.info["place"], first.info["push"])[0, 1]) < 0.2
    assert set(first.info["gear"]) == {1, 2, 3}
    assert not np.isin(engine.reset().info["place"], first.info["place"]).any()


def test_an_episode_with_ranges_is_the_episode_with_the_values_drawn():
    envs = gym.make_vec(ID, 3, difficulty="hard", config=RANGES)
    _, info = envs.reset(seed=10)
    drawn = {name: info[name][2] for name in ("latency", "latch.mating_force")}
    plain = gym.make(ID, difficulty="hard", config=drawn)
    assert "latency" not in plain.reset(seed=12)[1]
    for _ in range(3):
        observation = envs.step(np.ones((3, 6)))[0]
        np.testing.assert_array_equal(observation[2], plain.step(np.ones(6))[0])


def test_ranges_last_through_copies_dicts_and_configure():
    env = gym.make(ID, config=RANGES).unwrapped
    assert env.config.latency == (0, 0.3)
    assert gym.make(ID, config=env.config.to_dict()).unwrapped.config == env.config
    assert copy.deepcopy(env).reset(seed=1)[1] == env.reset(seed=1)[1]
    env.configure({"latency": 0.1, "sea.gust": (0.01, 0.02)})
    assert env.config.ranges() == {"latch.mating_force": (50, 120), "sea.gust": (0.01, 0.02)}
    assert 0.01 <= env.reset(seed=1)[1]["sea.gust"] <= 0.02


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"dt": (0.1, 0.2)}, "dt cannot vary between episodes"),
        ({"latch": {"force_window": (0.1, 0.2)}}, "latch.force_window cannot vary"),
        ({"latency": (0.3, 0)}, "from low to high"),
        ({"latency": (0, 5)}, "latency must be at most 0.5"),
        ({"latency": (0, 0.1, 0.2)}, "latency must be a finite number"),
    ],
)
def test_a_bad_range_is_named(config, message):
    with pytest.raises(InputError, match=message):
        gym.make(ID, config=config)


def test_ranges_that_can_contradict_each_other_are_refused():
    with pytest.raises(InputError, match="short of stop"):
        slider(place=(0, 5), stop=(4, 9))


@given(st.integers(-5, 5), st.integers(0, 9), st.floats(0, 1))
def test_a_whole_range_gives_whole_values_within_it(low, width, share):
    assert Range(low, low + width).at(share) in range(low, low + width + 1)


def test_a_setting_that_cannot_be_won_warns_also_at_the_end_of_a_range():
    with pytest.warns(UserWarning, match="cannot be won: the push is under 1 N.*at their ends"):
        engine = slider(push=(0.5, 9))
    engine.configure({"push": 0.2})
    with pytest.warns(UserWarning, match="under 1 N"):
        engine.warn_of_obstacles()


def test_a_snapshot_outlives_new_settings_and_arrays(tmp_path):
    old = slider(push=3)
    old.reset(seed=0)
    old.get_state().save(tmp_path / "old.npz")
    new = slider(task=GrownSlider, wind=5)
    new.reset(seed=1)
    new.task.odometer[:] = 99
    new.worlds.field("xpos")[:] = 99
    new.set_state(Snapshot.load(tmp_path / "old.npz"))
    assert (new.task.odometer[0], new.task.position[0, 1, 0]) == (7, 1)
    np.testing.assert_array_equal(new.step([[1]]).observation, old.step([[1]]).observation)

    with pytest.raises(InputError, match="taken with wheels = False, not True"):
        slider(task=GrownSlider, wheels=True).set_state(old.get_state())
    with pytest.raises(InputError, match="taken with wheels"):
        old.set_state(new.get_state())


def test_a_format_1_snapshot_of_a_users_task_opens():
    engine = slider(push=3)
    engine.reset(seed=0)
    now = engine.get_state()
    arrays = {name: each for name, each in now.arrays.items() if not name.startswith("setting.")}
    arrays["own.settings"] = np.array([[20.0, 1.0, 5.0, 9.0, 1.0]])
    engine.set_state(fieldgym.Snapshot(now.task, now.settings, arrays))
    assert engine.task.episode.push.tolist() == [5.0]


def test_a_setting_that_was_fixed_when_a_snapshot_was_taken_must_agree_and_is_kept():
    engine = slider(push=3)
    engine.reset(seed=0)
    older = engine.get_state()
    older.settings["push"] = older.arrays.pop("setting.push").item()
    engine.set_state(older)
    assert engine.task.episode.push.tolist() == [3.0]
    with pytest.raises(InputError, match="taken with push = 3.0, not 2.0"):
        slider().set_state(older)


def test_a_snapshot_knows_a_file_by_its_content(tmp_path, monkeypatch):
    def car(cycle):
        return gym.make("fieldgym/EVDriveCycle-v0", cycle=cycle).unwrapped

    monkeypatch.chdir(tmp_path)
    (tmp_path / "same.csv").write_text("time_s,speed_mps\n0,0\n5,5\n10,0\n")
    shutil.copy("same.csv", "renamed.csv")
    env = car("same.csv")
    observation, _ = env.reset(seed=0)
    snapshot = env.get_state()
    for name in ("./same.csv", tmp_path / "renamed.csv"):
        np.testing.assert_array_equal(car(name).set_state(snapshot), observation)

    (tmp_path / "same.csv").write_text("time_s,speed_mps\n0,0\n5,6\n10,0\n")
    with pytest.raises(InputError, match=r"taken with cycle = 'same.csv' \(content"):
        car("same.csv").set_state(snapshot)
    with pytest.raises(InputError, match="cycle was 'same.csv'"):
        copy.deepcopy(env)
    np.testing.assert_array_equal(env.set_state(snapshot), observation)
