"""What every interface (Gymnasium, PettingZoo, Stable-Baselines3) wraps: N worlds of one task."""

import contextlib
import gc
import math
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.envs.core.actions import clipped_action
from fieldgym.envs.core.capacity import available_cores, require_count, require_room
from fieldgym.envs.core.form import Pictures
from fieldgym.envs.core.migration import upgraded_arrays
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.runner import Runner, Setup, Step
from fieldgym.envs.core.seeds import Seed, next_seeds
from fieldgym.envs.core.shards import Shards, worth_sharding
from fieldgym.envs.core.task import Task, TaskConfig
from fieldgym.io.errors import InputError
from fieldgym.io.held_files import HeldFiles
from fieldgym.io.identity import agree, described, identify
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.mirror import Mirror
from fieldgym.sim.snapshot import Snapshot
from fieldgym.sim.worlds import select


class _Saved(NamedTuple):
    """What a runner holds beyond its setup."""

    edits: Mapping[str, np.ndarray]
    arrays: Mapping[str, np.ndarray]


class Engine:
    """Checks a user's input, and keeps the worlds going over snapshots, copies, forks and `close`.

    One `Runner` runs them or, in a large batch on several cores, `Shards` of one each.

    Args:
        entry: the registered task.
        config: its settings.
        count: N, the number of worlds.
        threads: how many cores step them; by default all.
        privileged: whether `info` has the true state.
        max_steps: agent steps after which an episode is truncated, if the time limit is later.

    Attributes:
        identity: every setting by dotted name, a file as its content was when it was read.
        lead: the leading shape of observations and actions: (N,), or for a team (N, agents).
        image_channels: the pictures that the task adds to its observation.
        form: how the interfaces give an observation, with its `space()`.
    """

    def __init__(
        self,
        entry: Entry,
        config: TaskConfig,
        count: int = 1,
        threads: int | None = None,
        privileged: bool = False,
        max_steps: int | None = None,
    ) -> None:
        require_count("num_envs", count)
        require_count("num_threads", threads)
        require_count("max_episode_steps", max_steps)
        self._setup = Setup(entry, config, privileged, max_steps)
        require_room(self._setup, count)
        self.entry = entry
        self.count = count
        self.threads = min(threads or available_cores(), count)
        self._every_world = np.arange(count)
        self._mirror: Mirror | None = None
        self._saved: _Saved | None = None
        self._open: Runner | Shards | None = None
        self._keeps_whole = False
        self._all_started = False

        driver = self._driver
        self.identity = config.identity()
        if self.threads > 1 and config.files():  # for workers, and after `close` or a fork
            self._setup.files = HeldFiles(config, self.identity)
        self.observations = driver.observations
        self.form = driver.form
        self.image_channels = driver.form.images
        self.actions = driver.actions
        self.agents = driver.blueprint.agents
        self.lead = (count, len(self.agents)) if self.agents else (count,)
        self.warn_of_obstacles()

    @property
    def config(self) -> TaskConfig:
        """The settings with which new episodes start, ranges included."""
        return self._setup.config

    @property
    def privileged(self) -> bool:
        return self._setup.privileged

    @property
    def max_steps(self) -> int | None:
        return self._setup.max_steps

    @max_steps.setter
    def max_steps(self, steps: int | None) -> None:
        self._setup.max_steps = steps

    @property
    def longest_episode(self) -> int:
        """The most agent steps that an episode which starts now can last."""
        longest = self.config.drawn({"time_limit": 1.0})
        steps = max(math.ceil(longest.time_limit / longest.dt - 1e-6), 1)
        return min(steps, self.max_steps or steps)

    @property
    def blueprint(self) -> Task[Any]:
        """The task, for its constants and settings only: its arrays may be of some worlds."""
        return self._driver.blueprint

    @property
    def task(self) -> Task[Any]:
        """The task on all worlds. Taking it, or `worlds`, ends the use of worker processes."""
        return self._runner.task

    @property
    def worlds(self) -> BatchWorlds:
        return self._runner.worlds

    @property
    def spec(self) -> mujoco.MjSpec:
        """The model with its scenery."""
        return self._runner.spec

    @property
    def episode_seed(self) -> Ints:
        """(N,), the seed of each world's episode, or -1 before its first."""
        return self._driver.episode_seed

    @property
    def ended(self) -> Bools:
        """(N,), whether each world's episode is over."""
        return self._driver.ended

    @property
    def steps(self) -> Ints:
        """(N,), agent steps so far in each world's episode."""
        return self._driver.steps

    @property
    def is_sharded(self) -> bool:
        """Whether the worlds are shared out among processes."""
        return isinstance(self._driver, Shards)

    @property
    def mirror(self) -> Mirror:
        """World 0 as a real model and data. It costs nothing until first used."""
        if self._mirror is None:
            self._mirror = Mirror(self.worlds)
        return self._mirror

    def drawn(self) -> dict[str, Floats]:
        """For each setting that was given as a range, (N,): its value in each world's episode."""
        return self._driver.drawn()

    def true_state(self) -> Floats:
        """(N, size), what a critic or an oracle may know. Worker processes go on."""
        self.apply_edits()
        return self._driver.true_state()

    def pictures(self) -> Pictures:
        """For each image channel, a copy of every world's latest picture."""
        return {name: values.copy() for name, values in self._driver.pictures.items()}

    def present(self, step: Step) -> Any:
        """A step's observation of all worlds as a vector environment gives it, for a policy."""
        return self.form.join(step.observation, step.pictures)

    def engine_seconds(self) -> float:
        """The wall time spent in MuJoCo's own steps so far, in the mean over processes."""
        return self._driver.engine_seconds()

    def reset(self, ids: ArrayLike | None = None, seed: Seed = None) -> Step:
        """Start new episodes in some worlds, and describe all of them.

        Args:
            ids: an index, several of them or a mask; by default all worlds.
            seed: world i takes `seed + i`, or `seed[i]` from a list. Without one, it takes the
                successor of its last.
        """
        chosen = select(self._every_world, ids)
        seeds = next_seeds(self.episode_seed, chosen, seed)
        self.apply_edits()
        try:
            return self._driver.reset(chosen, seeds)
        finally:
            self._refresh_mirror()

    def step(self, action: ArrayLike) -> Step:
        """One agent step in every world. `action` is (*lead, size), and is clipped to [-1, 1]."""
        clipped = clipped_action(action, (*self.lead, self.actions.size))
        if not self._all_started:
            if self.episode_seed.min() < 0:
                raise InputError("call reset() before step()")
            self._all_started = True
        self.apply_edits()
        try:
            return self._driver.step(clipped)
        finally:
            self._refresh_mirror()

    def configure(self, changes: Any) -> None:
        """Lay settings over the current ones. Each world takes them at its next reset.

        It is quick enough to call between episodes, and so leaves out `warn_of_obstacles`.
        """
        config = self.config.merged(changes)
        before = {leaf.name: leaf.value for leaf in self.config.leaves()}
        identity = {}
        for name, value, _, fixed in config.leaves():
            if not fixed:
                identity[name] = identify(value)
            elif name in before and (
                value == before[name] or agree(config.identity()[name], self.identity[name])
            ):
                identity[name] = self.identity[name]
            else:
                raise InputError(
                    f"{name} shapes the model or the spaces: make a new environment to change it"
                )
        self._driver.configure(config)
        self.identity = identity

    def warn_of_obstacles(self) -> None:
        """Warn of each reason why no policy can succeed with the current settings."""
        scope = " (ranges are checked at their ends)" if self.config.ranges() else ""
        for sentence in self._driver.obstacles():
            warnings.warn(f"{self.entry.name} cannot be won: {sentence}{scope}", stacklevel=3)

    def get_state(self, worlds: ArrayLike | None = None) -> Snapshot:
        """A snapshot of some worlds, by default all."""
        self.apply_edits()
        arrays = self._driver.save(select(self._every_world, worlds))
        fixed = [leaf.name for leaf in self.config.leaves() if leaf.fixed]
        return Snapshot(self.entry.id, {name: self.identity[name] for name in fixed}, arrays)

    def set_state(
        self, state: Snapshot, worlds: ArrayLike | None = None, seed: int | None = None
    ) -> Floats:
        """Restore worlds, and return the flat observation of all.

        Args:
            state: a snapshot of as many worlds, or of one, which is then copied to each.
            worlds: an index, several of them or a mask; by default all.
            seed: if given, world i draws its future noise afresh, from `seed + i`.
        """
        self._require_same_task(state)
        chosen = select(self._every_world, worlds)
        if len(state) not in (1, len(chosen)):
            raise InputError(f"a snapshot of {len(state)} worlds cannot be set into {len(chosen)}")
        seeds = None if seed is None else next_seeds(self.episode_seed, chosen, seed)
        self.apply_edits()
        arrays = upgraded_arrays(state, self.config)
        self._all_started = False  # the snapshot may be from before any reset
        self._driver.load(arrays, chosen, seeds)
        self._refresh_mirror()
        return self._driver.observation.copy()

    def apply_edits(self) -> None:
        """Pass on what the user wrote to the mirror. If any of it is refused, none is taken."""
        if self._mirror is None:
            return
        runner = self._runner
        if not self._mirror.is_edited():
            return
        worlds = runner.worlds
        before = _save(runner)
        try:
            if self._mirror.push(worlds, runner.edits):
                runner.rehearse_reset()
        except InputError:
            runner.edits.restore(before.edits)
            worlds.load(before.arrays, worlds.all)
            raise
        finally:
            self._mirror.pull(worlds)

    def close(self) -> None:
        """Free threads and processes now. An engine that is used again starts new ones."""
        if self.threads == 1:
            return
        has_threads = isinstance(self._open, Runner)
        with contextlib.suppress(ChildProcessError):  # the step that found it dead has said so
            self._put_away()
        if has_threads:
            gc.collect()  # a task and its parts refer to each other, and their arrays to the batch

    def __getstate__(self) -> dict[str, Any]:
        self.apply_edits()
        setup = self._setup
        arguments = (
            setup.entry,
            setup.config,
            self.count,
            self.threads,
            setup.privileged,
            setup.max_steps,
        )
        return {"arguments": arguments, "identity": self.identity, **_save(self._driver)._asdict()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Engine.__init__(self, *saved["arguments"])
        self.identity = saved.get("identity", self.identity)
        for name, before, now in self.config.differences(self.identity):
            raise InputError(f"{name} was {described(before)}, and is now {described(now)}")
        arrays = upgraded_arrays(
            Snapshot(self.entry.id, self.identity, saved["arrays"]), self.config
        )
        driver = self._runner if saved["edits"] else self._driver
        self._restore(driver, _Saved(saved["edits"], arrays))

    @property
    def _driver(self) -> Runner | Shards:
        """What runs the worlds now. It is made anew after `close` and after a fork."""
        if self._open is not None and self._open.is_forked_copy:
            self._put_away()
        if self._open is None:
            driver: Runner | Shards
            if not self._keeps_whole and worth_sharding(self._setup, self.count, self.threads):
                driver = Shards(self._setup, self.count, self.threads)
            else:
                driver = Runner(self._setup, self.count, self.threads)
            if self._saved is not None:
                self._restore(driver, self._saved)
            self._open = driver
            self._saved = None
        return self._open

    @property
    def _runner(self) -> Runner:
        """All worlds in this process. They stay here, as the caller may keep their arrays."""
        self._keeps_whole = True
        if isinstance(self._open, Shards):
            self._put_away()
        runner = cast(Runner, self._driver)
        runner.expose()
        return runner

    def _put_away(self) -> None:
        """Keep the worlds' state, and let go of threads and processes."""
        driver = self._open
        if driver is None:
            return
        try:
            if isinstance(driver, Runner) or driver.has_started:
                self._saved = _save(driver)
        finally:
            self._open = None
            if isinstance(driver, Shards):
                driver.close()

    def _restore(self, driver: Runner | Shards, saved: _Saved) -> None:
        if isinstance(driver, Runner) and saved.edits:
            driver.expose()
            driver.edits.restore(saved.edits)
        driver.load(saved.arrays, self._every_world)

    def _refresh_mirror(self) -> None:
        if self._mirror is not None:
            self._mirror.pull(self.worlds)

    def _require_same_task(self, state: Snapshot) -> None:
        if not isinstance(state, Snapshot):
            kind = type(state).__name__
            raise InputError(f"set_state takes a snapshot from get_state, got {kind}")
        if state.task != self.entry.id:
            raise InputError(f"the snapshot is of {state.task}, not of {self.entry.id}")
        free = {leaf.name for leaf in self.config.leaves() if not leaf.fixed}
        for name, before, now in self.config.differences(state.settings, self.identity):
            if name in state.settings or name not in free:
                raise InputError(
                    f"the snapshot was taken with {name} = {described(before)}, "
                    f"not {described(now)}"
                )


def _save(driver: Runner | Shards) -> _Saved:
    edits = dict(driver.edits.values) if isinstance(driver, Runner) else {}
    return _Saved(edits, driver.save(np.arange(len(driver.ended))))
