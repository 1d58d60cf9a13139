"""A task so small that a learner masters it in seconds."""

import dataclasses

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import fieldgym
from fieldgym import Channel, ImageChannel, Outcome, Task, TaskConfig, agents, setting
from fieldgym.cli import run
from fieldgym.envs.core import registry

ID = "tests/Reach-v0"
STRIDE = 0.2  # m per step at the most
HEIGHT, WIDTH = 12, 16  # pixels


@dataclasses.dataclass(frozen=True)
class ReachConfig(TaskConfig):
    time_limit: float = setting(1.0, "s", above=0)
    dt: float = setting(0.1, "s", above=0, fixed=True)
    distance: float = setting(0.8, "m, the most from the start to the mark along an axis", above=0)
    tolerance: float = setting(0.15, "m", above=0)
    glimpse: bool = setting(False, "whether the mark shows only in the first observation")


class Reach(Task[ReachConfig]):
    """A point moves to a mark in the plane."""

    config_class = ReachConfig
    presets = {"easy": {"tolerance": 0.55, "distance": (0.2, 0.4)}, "hard": {"dt": 0.05}}
    reward_terms = {"distance": "minus the distance"}

    def build(self):
        return mujoco.MjSpec.from_string("<mujoco/>")

    def observation_channels(self):
        return [Channel("place", 2, "m", bound=10), Channel("mark", 2, "m", bound=10)]

    def action_channels(self):
        return [Channel("stride", 2, "share of the longest")]

    def setup(self):
        self.place = self.worlds.array("place", (2,))
        self.mark = self.worlds.array("mark", (2,))
        self.strides = self.worlds.array("strides", (1,))

    def start(self, ids):
        self.place[ids] = 0
        self.strides[ids] = 0
        for axis in range(2):
            self.mark[ids, axis] = self.config.distance * self.worlds.random.uniform(ids, -1, 1)

    def act(self, action):
        self.place += STRIDE * action
        self.strides += 1

    def judge(self):
        distance = np.linalg.norm(self.mark - self.place, axis=1)
        return Outcome({"distance": -distance}, success=distance < self.episode.tolerance)

    def observe(self):
        is_hidden = (self.episode.glimpse[:, None] > 0) & (self.strides > 0)
        return {"place": self.place, "mark": np.where(is_hidden, 0.0, self.mark)}

    def true_state(self):
        return np.hstack([self.mark, self.place, self.strides])


class ReachBySight(Reach):
    """The mark is a red dent in a picture that moves with the point."""

    def observation_channels(self):
        return super().observation_channels()[:1]

    def image_channels(self):
        return [
            ImageChannel("image", (HEIGHT, WIDTH, 3), np.uint8, 255, "colour"),
            ImageChannel("depth", (HEIGHT, WIDTH), np.float32, 3, "m"),
        ]

    def observe(self):
        return {"place": self.place}

    def images(self, ids):
        x, y = (self.mark - self.place)[ids].T[..., None, None]
        rows, columns = np.meshgrid(
            *(np.linspace(-1.2, 1.2, n) for n in (HEIGHT, WIDTH)), indexing="ij"
        )
        spot = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 0.08)
        spot[(self.episode.glimpse[ids] > 0) & (self.strides[ids, 0] > 0)] = 0
        image = 40 + spot[..., None] * [200, 0, -30]
        return {"image": image.astype(np.uint8), "depth": 2 + 0.1 * spot}

    def true_state(self):
        return np.hstack([self.mark - self.place, self.strides])


class ReachGoal(Reach):
    """Nothing but arriving is rewarded."""

    reward_terms = {"away": "-1 for each step that does not arrive"}

    def observation_channels(self):
        goals = [Channel(name, 2, "m", bound=10) for name in ("achieved_goal", "desired_goal")]
        return [Channel("strides", 1, "so far", bound=100), *goals]

    def judge(self):
        arrived = self.goal_reached(self.place, self.mark)
        return Outcome({"away": arrived - 1.0}, success=arrived)

    def observe(self):
        return {"strides": self.strides, "achieved_goal": self.place, "desired_goal": self.mark}

    def goal_reached(self, achieved, desired):
        return np.linalg.norm(achieved - desired, axis=1) < self.config.tolerance

    def goal_reward(self, achieved, desired, failed):
        return self.goal_reached(achieved, desired) - 1.0


class Oracle(agents.Policy):
    def __init__(self, engine):
        super().__init__(engine)
        self.engine = engine

    def act(self, observation):
        return (self.engine.task.mark - self.engine.task.place) / STRIDE


@pytest.fixture
def reach(monkeypatch, tmp_path, request):
    """The task's id, in an empty working directory. A test module's `SENSE` chooses its kind."""
    kinds = {"state": Reach, "sight": ReachBySight, "goal": ReachGoal}
    task = kinds[getattr(request.module, "SENSE", "state")]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    fieldgym.register(ID, task, scripted=Oracle)
    yield ID
    del gym.registry[ID]


@pytest.fixture
def train(reach, monkeypatch):
    """Runs `fieldgym train` on the task, and returns its status. Bare words are for `--tune`."""
    monkeypatch.setattr("fieldgym.train.training.draw_curve", lambda *_: None)

    def train(*words, out="run"):
        flags = [word if word.startswith("--") else f"--tune={word}" for word in words]
        return run(["train", reach, f"--out={out}", "--threads=1", *flags])

    return train
