"""What a task's author writes: one class, over arrays of N worlds."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel, ImageChannel
from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.worlds import Part


@dataclasses.dataclass(frozen=True)
class TaskConfig(Config):
    """The settings that every task has.

    Any number of a task's settings that is not fixed can be given as `(low, high)`. Each episode
    then draws its own value, and the task only ever sees plain numbers.
    """

    _takes_ranges: ClassVar[bool] = True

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
    """How a step went. Success or any failure ends an episode, and a failure wins a tie.

    Attributes:
        rewards: the terms that add up to the reward, by name, each (N,). In a team, a term may
            also be (N, agents).
        success: (N,).
        failures: each cause of failure by name, (N,).
    """

    rewards: Mapping[str, Floats]
    success: Bools
    failures: Mapping[str, Bools] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Span:
    """One stretch of an episode's timeline, in which one skill served one step.

    Attributes:
        begin, end: s since the episode began.
        step: the number of the step, from 1.
        name: that step in words.
        skill: what was being done for it.
        trouble: why that was broken off, or "" if it ended well or with the episode.
        loads: the most of each load, as a share of its limit, by name.
    """

    begin: float
    end: float
    step: int
    name: str
    skill: str
    trouble: str
    loads: dict[str, float]


ConfigT = TypeVar("ConfigT", bound=TaskConfig)


class Task(Generic[ConfigT]):
    """A task over N worlds. `fieldgym.register` gives a subclass every interface and every verb.

    The methods are in the order in which they run. Every array has the worlds on its first axis.
    Four rules keep seeds and snapshots exact:

    - Keep all memory between steps in `worlds.array`, and write into it in place.
    - Draw all randomness from `worlds.random`.
    - Read settings from `config` in `build` and `start`, and from `episode` while stepping.
    - Use no matrix product (`@`, `np.dot`) over worlds: its rounding depends on their number.

    Attributes:
        config: the settings for episodes that start now. In `start`, a setting that was given as a
            range has the value drawn for those worlds, unless it is in `read_per_world`;
            elsewhere it has the middle of the range.
        episode: the same tree of settings, each number an (N,) array of the value with which each
            world's episode began.
        dt: s per agent step.
        parts: the physical laws that act before each physics step, in order.
        worlds: the simulation. It exists from `setup` on.
        steps: (N,), agent steps so far in each world's episode.
        agents: the names of a team's agents, to be set by `build`. A team's observations and
            actions are (N, agents, size).
    """

    #: The dataclass of its settings.
    config_class: ClassVar[type[TaskConfig]] = TaskConfig
    #: Changes to the default config for "easy" and "hard".
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    #: What each reward term is, by name.
    reward_terms: ClassVar[Mapping[str, str]] = {}
    #: What each way of failing is, by name.
    failure_causes: ClassVar[Mapping[str, str]] = {}
    #: The names of the values of a metric called "stage", if the task has one.
    stages: ClassVar[Sequence[str]] = ()
    #: For a metric that means nothing in some episodes, the key of `info` that must be true at an
    #: episode's end for it to be reported: {"lap_time": "is_success"}.
    metric_conditions: ClassVar[Mapping[str, str]] = {}
    #: The settings that say what the task is done with. A policy made for other values is refused.
    embodiment: ClassVar[tuple[str, ...]] = ()
    #: Whether a large batch may be shared out among forked processes, and may make its starts in
    #: advance. That needs a task that changes nothing outside `worlds`, whose start follows from
    #: the seed and the settings alone, and that calls no threaded library.
    runs_in_workers: ClassVar[bool] = False
    #: The dotted settings, or whole tables, that `start` reads from `episode` and never from
    #: `config`. While only these have ranges, worlds start together, and not one by one.
    read_per_world: ClassVar[frozenset[str]] = frozenset()
    #: The camera whose image the `pixels` keyword adds to a single agent's observation.
    observation_camera: ClassVar[str] = ""

    episode: Any
    worlds: BatchWorlds
    steps: Ints
    agents: tuple[str, ...] = ()

    def __init__(self, config: ConfigT) -> None:
        self.config = config
        self.dt = config.dt
        self.parts: list[Part] = []

    def build(self) -> mujoco.MjSpec:
        """The model. Parts that it appends to `self.parts` are then attached to that model."""
        raise NotImplementedError

    def observation_channels(self) -> Sequence[Channel]:
        """The named pieces of one agent's observation, in order.

        If the last two are "achieved_goal" and "desired_goal", and the task writes `goal_reward`
        and `goal_reached`, it is a goal environment.
        """
        raise NotImplementedError

    def image_channels(self) -> Sequence[ImageChannel]:
        """The pictures of a single agent's observation, which they make a dict."""
        return ()

    def action_channels(self) -> Sequence[Channel]:
        """The named pieces of one agent's action, in order."""
        raise NotImplementedError

    def setup(self) -> None:
        """Look up ids, and take every field and array that the task will use from `self.worlds`."""

    def obstacles(self) -> Iterable[str]:
        """A sentence for each reason why no policy can succeed with `self.config`, to warn with."""
        return ()

    def start(self, ids: Ints) -> None:
        """Write the first state of some worlds.

        Args:
            ids: the indices of those worlds, which have just been reset and seeded.
        """
        raise NotImplementedError

    def act(self, action: Floats) -> None:
        """Apply actions. The physics then runs for `dt`.

        Args:
            action: (N, size), finite and within [-1, 1].
        """
        raise NotImplementedError

    def sense(self, ids: Ints) -> None:
        """Draw sensor noise and update memory.

        Args:
            ids: every world after a step, or those that have just started.
        """

    def judge(self) -> Outcome:
        """Score the step that was just taken."""
        raise NotImplementedError

    def observe(self) -> Mapping[str, np.ndarray]:
        """(N, size) for each observation channel. It must change nothing and draw nothing."""
        raise NotImplementedError

    def images(self, ids: Ints) -> Mapping[str, np.ndarray]:
        """(len(ids), *shape) for each image channel. It is called once for each reset or step.

        Args:
            ids: the worlds that have just stepped or started, but for those that have diverged.
        """
        raise NotImplementedError

    def goal_reached(self, achieved: Floats, desired: Floats) -> Bools:
        """(rows,), whether each `achieved` goal meets the `desired` one. Both are (rows, size).

        The rows are any past steps, not the worlds, so it may read only constants of the task.
        """
        raise NotImplementedError

    def goal_reward(self, achieved: Floats, desired: Floats, failed: Bools) -> Floats:
        """(rows,), the reward of a task with goals. It takes the place of `judge`'s terms.

        Args:
            achieved: (rows, size), as observed after each step. The rows are any past steps, not
                the worlds, so it may read only constants of the task.
            desired: (rows, size).
            failed: (rows,), whether that step ended its episode with a failure.
        """
        raise NotImplementedError

    def metrics(self) -> Mapping[str, np.ndarray]:
        """Numbers for `info`, each (N,). Evaluation reports them as each episode ends."""
        return {}

    def true_state(self) -> Floats:
        """(N, size), what a critic may know."""
        return np.concatenate([self.worlds.field("qpos"), self.worlds.field("qvel")], axis=1)

    def signals(self) -> Mapping[str, np.ndarray]:
        """Numbers, each (N,), whose history overlays and reports plot. A name ends in its unit."""
        return {}

    def timeline(self, saved: Mapping[str, np.ndarray]) -> Sequence[Span]:
        """For reports, the course of an episode so far.

        Args:
            saved: the arrays of its world's snapshot, by name.
        """
        return ()

    def view(self, world: int, scene: Any) -> Any:
        """The name of the camera for pictures, for a task that has no `View` of its own.

        Args:
            world: the one that is drawn.
            scene: the picture that is being made of it.
        """
        return None
