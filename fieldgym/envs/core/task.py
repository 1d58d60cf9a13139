"""What a task's author writes: one class, over arrays of N worlds."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.sim.worlds import BatchWorlds, Part


@dataclasses.dataclass(frozen=True)
class TaskConfig(Config):
    """The settings that every task has."""

    time_limit: float = setting(20.0, "s, after which an episode is truncated", above=0)
    dt: float = setting(0.1, "s per agent step", above=0, fixed=True)
    timestep: float = setting(0.01, "s per physics step", least=1e-5, most=0.01, fixed=True)

    def check(self) -> None:
        steps = self.dt / self.timestep
        if round(steps) < 1 or abs(steps - round(steps)) > 1e-6:
            raise InputError(
                f"dt ({self.dt:g} s) must be a whole multiple of timestep ({self.timestep:g} s)"
            )


@dataclasses.dataclass
class Outcome:
    """How a step went, as arrays over worlds. Success or any failure ends an episode; a failure wins a tie.

    `rewards` are named terms that add up to the reward. In a team, a term may also have an agent axis.
    """

    rewards: Mapping[str, np.ndarray]
    success: np.ndarray
    failures: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)


ConfigT = TypeVar("ConfigT", bound=TaskConfig)


class Task(Generic[ConfigT]):
    """A task over N worlds. `fieldgym.register` gives a subclass every face and the command line.

    All memory between steps must come from `worlds.array`, and all randomness from `worlds.random`.
    Matrix products (`@`, `np.dot`) make results depend on N: use elementwise operations or a kernel.

    Attributes:
        config: the settings for episodes that start now. Read it in `build` and `start`, and elsewhere only
            for fixed settings.
        episode: the same tree of settings, each number an array over worlds that holds the value with which
            that world's episode began. Read it while stepping.
        worlds: the simulation. It exists from `setup` on.
        steps: agent steps so far in each world's episode.
        agents: the names of a team's agents, to be set by `build`. Observations and actions of a team have
            shape (worlds, agents, size).
    """

    config_class: ClassVar[type[TaskConfig]] = TaskConfig
    #: Changes to the default config for "easy" and "hard".
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    #: What each reward term is, by name.
    reward_terms: ClassVar[Mapping[str, str]] = {}
    #: What each way of failing is, by name.
    failure_causes: ClassVar[Mapping[str, str]] = {}
    #: The names of the values of a metric called "stage", if the task has one.
    stages: ClassVar[Sequence[str]] = ()
    #: The camera whose image the `pixels` keyword adds to a single agent's observation.
    observation_camera: ClassVar[str] = ""

    episode: Any
    worlds: BatchWorlds
    steps: np.ndarray
    agents: tuple[str, ...] = ()

    def __init__(self, config: ConfigT) -> None:
        self.config = config
        self.dt = config.dt
        self.parts: list[Part] = []

    def build(self) -> mujoco.MjSpec:
        """The model. Parts appended to `self.parts` are then attached to it, and update in that order."""
        raise NotImplementedError

    def observation_channels(self) -> Sequence[Channel]:
        raise NotImplementedError

    def action_channels(self) -> Sequence[Channel]:
        raise NotImplementedError

    def setup(self) -> None:
        """Look up ids, and take every field and array that the task will use from `self.worlds`."""

    def start(self, ids: np.ndarray) -> None:
        """Write the first state of these worlds, which have just been reset and seeded."""
        raise NotImplementedError

    def act(self, action: np.ndarray) -> None:
        """Apply actions, which are finite and within [-1, 1]. The physics then runs for `dt`."""
        raise NotImplementedError

    def sense(self, ids: np.ndarray) -> None:
        """Draw sensor noise and update memory: for all worlds after a step, and for those just started."""

    def judge(self) -> Outcome:
        """Score the step that was just taken."""
        raise NotImplementedError

    def observe(self) -> Mapping[str, np.ndarray]:
        """An array over all worlds for each observation channel. It must change nothing and draw nothing."""
        raise NotImplementedError

    def metrics(self) -> Mapping[str, np.ndarray]:
        """Numbers for `info`, one per world. Evaluation reports their values at the end of each episode."""
        return {}

    def true_state(self) -> np.ndarray:
        """What a critic may know, one row per world."""
        return np.concatenate([self.worlds.field("qpos"), self.worlds.field("qvel")], axis=1)

    def signals(self) -> Mapping[str, np.ndarray]:
        """Numbers, one per world, whose history the overlay and reports plot. A name ends in its unit."""
        return {}

    def view(self, world: int, scene: Any) -> Any:
        """The name of the camera for pictures, for a task that has no `View` of its own."""
        return None
