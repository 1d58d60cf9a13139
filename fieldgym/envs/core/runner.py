"""One task on one batch of worlds: the way of a reset, and the way of a step."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import mujoco
import numpy as np

from fieldgym.envs.core.form import ACHIEVED, DESIRED, ObservationForm, Pictures
from fieldgym.envs.core.head_start import FEWEST_WORLDS, HeadStart
from fieldgym.envs.core.layout import Layout
from fieldgym.envs.core.pictures import LatestPictures
from fieldgym.envs.core.referee import Referee
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.settings import EpisodeSettings, is_among
from fieldgym.envs.core.task import Task, TaskConfig
from fieldgym.io.errors import InputError
from fieldgym.io.held_files import HeldFiles
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.edits import ModelEdits, refusal
from fieldgym.sim.scenery import without_scenery
from fieldgym.sim.streams import hashed

_GOAL_TERM = "goal"  # the only term of the reward of a task with goals


class Step(NamedTuple):
    """What a reset or a step gives. Each array is new, and has the worlds on its first axis.

    In a team, `observation` and `reward` also have an agent axis. `observation` is always the flat
    vector: `Engine.present` joins it with `pictures`, in the form of the interfaces.
    """

    observation: Floats
    reward: Floats
    terminated: Bools
    truncated: Bools
    info: dict[str, np.ndarray]
    pictures: Pictures


@dataclasses.dataclass
class Setup:
    """All that it takes to build a runner again, but for its worlds' state.

    Attributes:
        entry: the registered task.
        config: its settings, ranges included.
        privileged: whether `info` has the true state.
        max_steps: agent steps after which an episode is truncated, if the time limit is later.
        files: those that the settings name, once a first runner has read them.
    """

    entry: Entry
    config: TaskConfig
    privileged: bool = False
    max_steps: int | None = None
    files: HeldFiles | None = None


class Runner:
    """Runs episodes. It trusts its arguments, which `Engine` checks, and never resets by itself.

    Attributes:
        episode_seed: (N,), the seed of each world's episode, or -1 before its first.
        ended: (N,), whether that episode is over.
        observation: (N, ...), the last that was given out.
        pictures: those that went with it, each (N, ...).
    """

    def __init__(self, setup: Setup, count: int, threads: int) -> None:
        keep_log_out_of_working_directory()
        self.setup = setup
        if setup.files is None:
            self._build(setup.config, count, threads)
            return
        with setup.files.as_first_read(setup.config) as config:
            self._build(config, count, threads)
        self.task.config = setup.config.drawn({})

    def _build(self, config: TaskConfig, count: int, threads: int) -> None:
        task: Task[Any] = self.setup.entry.task_class()(config.drawn({}))
        self.task = task
        self.spec = task.build()
        self.spec.option.timestep = config.timestep
        for part in task.parts:
            part.attach(self.spec)
        model = without_scenery(self.spec).compile()
        worlds = BatchWorlds.of(model, count, threads, tuple(task.parts))
        self.worlds = worlds
        self.edits = ModelEdits(worlds)
        self.settings = EpisodeSettings(worlds, self.setup.config)

        self.observations = Layout(task.observation_channels())
        self.actions = Layout(task.action_channels())
        agent_axis = (len(task.agents),) if task.agents else ()
        self._lead = (count, *agent_axis)
        self._substeps = round(config.dt / config.timestep)

        task.worlds = worlds
        task.episode = self.settings.tree
        self.steps = worlds.array("steps", dtype=np.int64)
        task.steps = self.steps
        self.episode_seed = worlds.array("episode_seed", dtype=np.int64, fill=-1, keep=True)
        self.ended = worlds.array("ended", dtype=bool)
        shape = (*agent_axis, self.observations.size)
        self.observation = worlds.array("observation", shape, np.float32)
        self._latest = LatestPictures(task)
        self.pictures = self._latest.arrays
        has_goals = _has_goals(task, self.observations)
        self.form = ObservationForm(self.observations, self._latest.channels, has_goals)
        if task.agents and self.form.parts:
            raise InputError("image channels and goals are for one agent, and this task is a team")
        self._referee = Referee(task, self.form, self.episode_seed, self.ended, self.observation)
        terms = [_GOAL_TERM] if self.form.has_goals else task.reward_terms
        self._term_keys = {name: f"reward_{name}" for name in terms}
        self._starts_together = self._can_start_together()
        self._head_start: HeadStart | None = None
        if task.runs_in_workers and count >= FEWEST_WORLDS:
            self._head_start = HeadStart(worlds, self.episode_seed)
        task.setup()
        worlds.forward()

    @property
    def blueprint(self) -> Task[Any]:
        """The task, for its constants."""
        return self.task

    @property
    def is_forked_copy(self) -> bool:
        """Whether it has lost its threads to a fork, and can only be saved."""
        return self.worlds.lost_its_threads

    def expose(self) -> None:
        """Others may now write to the task or its worlds, so no start can be made in advance."""
        self._head_start = None

    def save(self, ids: Ints) -> dict[str, np.ndarray]:
        """The arrays of a snapshot of these worlds."""
        return self.worlds.save(ids)

    def load(self, arrays: Mapping[str, np.ndarray], ids: Ints, seeds: Ints | None = None) -> None:
        """Restore these worlds. With `seeds`, each draws its future noise afresh."""
        self._forget_starts()
        self.worlds.load(arrays, ids)
        if seeds is not None:
            self.worlds.random.seed(ids, hashed(seeds))

    def drawn(self) -> dict[str, Floats]:
        """For each range, (N,): its value in each world's episode."""
        return self.settings.drawn()

    def true_state(self) -> Floats:
        """A new array, (N, size), of what a critic may know: zeros where a world has diverged."""
        with np.errstate(all="ignore"):
            state = np.array(self.task.true_state(), float)
        state[self.worlds.diverged] = 0.0
        return state

    def engine_seconds(self) -> float:
        """The wall time spent in MuJoCo's own steps so far."""
        return self.worlds.engine_seconds

    def configure(self, config: TaskConfig) -> None:
        """Take the settings of the episodes to come."""
        self.settings.configure(config)
        self._starts_together = self._can_start_together()
        self._forget_starts()
        self.setup.config = config
        self.task.config = config.drawn({})

    def obstacles(self) -> list[str]:
        """Why no policy can succeed with these settings, or at some ends of their ranges."""
        middle = self.task.config
        sentences: list[str] = []
        try:
            for extreme in self.setup.config.extremes():
                self.task.config = extreme
                sentences += self.task.obstacles()
        finally:
            self.task.config = middle
        return list(dict.fromkeys(sentences))

    def reset(self, ids: Ints, seeds: Ints) -> Step:
        """Start an episode in each of these worlds, with its seed, and describe all worlds."""
        task = self.task
        with np.errstate(all="ignore"):
            if len(ids):
                stock = self._head_start
                if stock is None or not stock.take(ids, seeds, self._start_and_derive):
                    self._start_and_derive(ids, seeds)
                task.sense(ids)
            observation = self._referee.observe()
            self._latest.draw(ids)
            terms = dict.fromkeys(self._term_keys, np.zeros(self.worlds.count))
            info = self._info(self._referee.flags_at_start(), terms)
        never = np.zeros(self.worlds.count, bool)
        info.update(self.drawn())
        reward = np.zeros(self._lead)
        return Step(observation, reward, never, never.copy(), info, self._latest.copies())

    def start(self, ids: Ints, seeds: Ints) -> None:
        """Write the first state of these worlds. Refuses an edit of the model that this undoes."""
        self._start(ids, seeds)
        departed = self.edits.departures(ids)
        if not any(entries.any() for entries in departed.values()):
            return
        # The task has written to edited entries. It may have scaled them, which keeps the edit. If
        # the same start without the edit gives the same values, it has overwritten them.
        with self.edits.suspended():
            self._start(ids, seeds)
            unedited = self.edits.entries(ids)
        self._start(ids, seeds)
        for name, held in self.edits.entries(ids).items():
            if (departed[name] & (held == unedited[name])).any():
                self.edits.withdraw(name)
                self._start(ids, seeds)
                raise refusal(name, "the task sets it at every reset. Set it through `config`")

    def rehearse_reset(self) -> None:
        """Refuse now an edit of the model that a reset would undo. The worlds stay as they are."""
        first = self.worlds.all[:1]
        before = self.worlds.save(first)
        with np.errstate(all="ignore"):
            self.start(first, np.maximum(self.episode_seed[first], 0))
        self.worlds.load(before, first)

    def step(self, action: Floats) -> Step:
        """Act, run the physics for `dt`, sense, judge and observe, in every world."""
        task = self.task
        edited_before = self.edits.entries(self.worlds.all) if self.edits.values else {}
        with np.errstate(all="ignore"):  # a diverged world is full of NaN, which the referee stops
            task.act(action)
            self.worlds.step(self._substeps)
            self.steps += 1
            task.sense(self.worlds.all)
            outcome = task.judge()
            observation, reward, terminated, truncated, flags = self._referee.rule(
                outcome, self.setup.max_steps
            )
            self._latest.draw(self.worlds.all)
            terms = {_GOAL_TERM: reward} if self.form.has_goals else outcome.rewards
            info = self._info(flags, terms)
        if self.settings.ranges:
            info = self.drawn() | info
        if edited_before:
            self._require_edits_kept(edited_before)
        return Step(observation, reward, terminated, truncated, info, self._latest.copies())

    def _start_and_derive(self, ids: Ints, seeds: Ints) -> None:
        self.start(ids, seeds)
        self.worlds.forward(ids)

    def _forget_starts(self) -> None:
        if self._head_start is not None:
            self._head_start.forget()

    def _can_start_together(self) -> bool:
        """Whether `Task.start` needs no world's own values in `config`."""
        return all(is_among(name, self.task.read_per_world) for name in self.settings.ranges)

    def _start(self, ids: Ints, seeds: Ints) -> None:
        self.worlds.random.seed(ids, seeds)
        self.worlds.reset(ids, forward=False)
        self.episode_seed[ids] = seeds
        shares = self.settings.draw(ids)
        if self._starts_together:
            self.task.start(ids)
            return
        # Each world has settings of its own, so each is started by itself.
        middle = self.task.config
        try:
            for row in range(len(ids)):
                own_shares = {name: values.item(row) for name, values in shares.items()}
                self.task.config = self.setup.config.drawn(own_shares)
                self.task.start(ids[row : row + 1])
        finally:
            self.task.config = middle

    def _require_edits_kept(self, before: Mapping[str, np.ndarray]) -> None:
        for name, held in self.edits.entries(self.worlds.all).items():
            if not np.array_equal(held, before[name]):
                self.edits.withdraw(name)
                raise refusal(name, "the task sets it as it runs")

    def _info(self, flags: dict[str, Bools], terms: Mapping[str, Floats]) -> dict[str, np.ndarray]:
        measured = {key: _mean_over_agents(terms[name]) for name, key in self._term_keys.items()}
        for name, values in self.task.metrics().items():
            measured[name] = values.copy()
        if self.setup.privileged:
            measured["state"] = self.task.true_state().astype(np.float32)
        if np.count_nonzero(self.worlds.diverged):
            for values in measured.values():
                values[self.worlds.diverged] = 0
        first = {"is_success": flags["is_success"], "episode_seed": self.episode_seed.copy()}
        return {**first, **flags, **measured}


def _has_goals(task: Task[Any], layout: Layout) -> bool:
    """Without a `goal_reward`, channels with the names of goals are channels like any other."""
    pays_for_goals = type(task).goal_reward is not Task.goal_reward
    return pays_for_goals and (ACHIEVED in layout.slices or DESIRED in layout.slices)


def _mean_over_agents(term: Floats) -> Floats:
    return term.astype(float) if term.ndim == 1 else term.sum(axis=1) / term.shape[1]


def keep_log_out_of_working_directory() -> None:
    """MuJoCo would write a file there at its first warning."""
    log = mujoco.MjLogConfig.get()
    if log.logto_file and log.logfile == "MUJOCO_LOG.TXT":
        log.logto_file = False
        log.set()
