"""Runs a task's episodes in N worlds. Every face (Gymnasium, PettingZoo, Stable-Baselines3) wraps this."""

import json
import math
import numbers
import os
import secrets
import types
from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from mujoco.batch import Batch
from numpy.typing import ArrayLike

from fieldgym.envs.core.layout import Layout
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.errors import InputError
from fieldgym.sim.mirror import Mirror, apply_edit
from fieldgym.sim.snapshot import Snapshot
from fieldgym.sim.specs import without_scenery
from fieldgym.sim.streams import hashed
from fieldgym.sim.worlds import BatchWorlds

# An episode's successor keeps the top three bits of its seed, so a run never leaves its range of seeds.
SEED_BITS = 60

_forked_away: list[
    Any
] = []  # batches whose threads stayed in the parent process: freeing one would hang


class Step(NamedTuple):
    """Arrays over worlds. In a team, `observation` and `reward` also have an agent axis."""

    observation: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    info: dict[str, np.ndarray]


class Engine:
    """N worlds of one task: seeds, clocks, endings, divergence and snapshots. It never resets by itself."""

    def __init__(
        self,
        entry: Entry,
        config: TaskConfig,
        count: int = 1,
        threads: int | None = None,
        privileged: bool = False,
        max_steps: int | None = None,
    ) -> None:
        for name, value in (
            ("num_envs", count),
            ("num_threads", threads),
            ("max_episode_steps", max_steps),
        ):
            if value is not None and (not isinstance(value, numbers.Integral) or value < 1):
                raise InputError(f"{name} must be a whole number of at least 1, got {value!r}")
        self.entry, self.count, self.privileged, self.max_steps = (
            entry,
            count,
            privileged,
            max_steps,
        )
        self.threads = min(threads or available_cores(), count)
        self._pid = os.getpid()
        self._mirror: Mirror | None = None
        self._model_edits: dict[str, np.ndarray] = {}
        _keep_log_out_of_working_directory()

        task = self.task = entry.task_class()(config)
        self.spec = task.build()
        self.spec.option.timestep = config.timestep
        for part in task.parts:
            part.attach(self.spec)
        batch = Batch(without_scenery(self.spec).compile(), count, self.threads)
        worlds = self.worlds = task.worlds = BatchWorlds(batch, tuple(task.parts), sole_reader=True)
        self.observations = Layout(task.observation_channels())
        self.actions = Layout(task.action_channels())
        self.lead = (count, len(task.agents)) if task.agents else (count,)
        self._substeps = round(config.dt / config.timestep)

        self._numbers = _episode_numbers(config)
        self._episode_numbers = worlds.array(
            "settings", (len(self._numbers),), fill=list(self._numbers.values())
        )
        task.episode = _namespace(dict(zip(self._numbers, self._episode_numbers.T, strict=True)))
        task.steps = worlds.array("steps", dtype=np.int64)
        self.episode_seed = worlds.array("episode_seed", dtype=np.int64, fill=-1, keep=True)
        self.ended = worlds.array("ended", dtype=bool)
        self._last_observation = worlds.array(
            "observation", (*self.lead[1:], self.observations.size), np.float32
        )
        task.setup()
        worlds.forward()

    def reset(
        self, ids: ArrayLike | None = None, seed: int | Sequence[int | None] | None = None
    ) -> Step:
        """Start new episodes in some worlds, and describe all of them.

        World i takes `seed + i`, or `seed[i]` from a list. Without one, it takes the successor of its last.
        """
        chosen = self.worlds.indices(ids)
        seeds = self._seeds(chosen, seed)
        self._before_change()
        worlds, task = self.worlds, self.task
        worlds.random.seed(chosen, seeds)
        worlds.reset(chosen, forward=False)
        self.episode_seed[chosen] = seeds
        self._episode_numbers[chosen] = list(self._numbers.values())
        with np.errstate(all="ignore"):
            task.start(chosen)
            worlds.forward(chosen)
            task.sense(chosen)
            observation = self._observe()
            never = np.zeros(self.count, bool)
            terms = {name: np.zeros(self.count) for name in task.reward_terms}
            info = self._info(never, dict.fromkeys(task.failure_causes, never), terms)
        self._after_change()
        return Step(observation, np.zeros(self.lead), never.copy(), never.copy(), info)

    def step(self, action: ArrayLike) -> Step:
        action = self._checked(action)
        self._before_change()
        worlds, task = self.worlds, self.task
        with np.errstate(all="ignore"):  # a diverged world is full of NaN, and is dealt with below
            task.act(action)
            worlds.step(self._substeps)
            task.steps += 1
            task.sense(worlds.all)
            outcome = task.judge()
            reward = np.zeros(self.lead)
            for term in outcome.rewards.values():
                reward += term if term.ndim == reward.ndim else term[:, None]
            worlds.diverged |= _not_finite(reward)
            observation = self._observe()
            sound = ~worlds.diverged
            failures = {cause: outcome.failures[cause] & sound for cause in task.failure_causes}
            failed = worlds.diverged.copy()
            for happened in failures.values():
                failed |= happened
            success = outcome.success & ~failed
            terms = {name: _mean_over_agents(outcome.rewards[name]) for name in task.reward_terms}
            info = self._info(success, failures, terms)
        reward[worlds.diverged] = 0.0
        terminated = success | failed
        out_of_time = task.steps * task.dt >= task.episode.time_limit - 1e-9
        truncated = (out_of_time | (task.steps >= (self.max_steps or math.inf))) & ~terminated
        self.ended[:] = terminated | truncated
        self._after_change()
        return Step(observation, reward, terminated, truncated, info)

    def configure(self, changes: Any) -> None:
        """Lay settings over the current ones. Each world takes them at its next reset."""
        config = self.task.config.merged(changes)
        before, after = _fixed_settings(self.task.config), _fixed_settings(config)
        for name in after:
            if before.get(name) != after[name]:
                raise InputError(
                    f"{name} shapes the model or the spaces: make a new environment to change it"
                )
        self.task.config, self._numbers = config, _episode_numbers(config)

    def get_state(self, worlds: ArrayLike | None = None) -> Snapshot:
        self._before_change()
        arrays = self.worlds.save(self.worlds.indices(worlds))
        return Snapshot(self.entry.id, _fixed_settings(self.task.config), arrays)

    def set_state(
        self, state: Snapshot, worlds: ArrayLike | None = None, seed: int | None = None
    ) -> np.ndarray:
        """Restore worlds, and return the observation of all. `seed + i` redraws world i's future noise."""
        if not isinstance(state, Snapshot):
            raise InputError(
                f"set_state takes a snapshot from get_state, got {type(state).__name__}"
            )
        if state.task != self.entry.id:
            raise InputError(f"the snapshot is of {state.task}, not of {self.entry.id}")
        for name, value in _fixed_settings(self.task.config).items():
            if state.settings.get(name, value) != value:
                raise InputError(
                    f"the snapshot was taken with {name} = {state.settings[name]!r}, not {value!r}"
                )
        chosen = self.worlds.indices(worlds)
        if len(state) not in (1, len(chosen)):
            raise InputError(f"a snapshot of {len(state)} worlds cannot be set into {len(chosen)}")
        seeds = None if seed is None else self._seeds(chosen, seed)
        self._before_change()
        self.worlds.load(state.arrays, chosen)
        if seeds is not None:
            self.worlds.random.seed(chosen, hashed(seeds))
        self._after_change()
        return self._last_observation.copy()

    @property
    def mirror(self) -> Mirror:
        """World 0 as a real model and data. It costs nothing until first used."""
        if self._mirror is None:
            self._mirror = Mirror(self.worlds)
            self._mirror.edits = self._model_edits
        return self._mirror

    def apply_edits(self) -> None:
        """Pass on what the user wrote to the mirror."""
        if self._mirror is not None:
            self._mirror.push()

    def __getstate__(self) -> dict[str, Any]:
        self.apply_edits()
        arguments = (
            self.entry,
            self.task.config,
            self.count,
            self.threads,
            self.privileged,
            self.max_steps,
        )
        return {
            "arguments": arguments,
            "edits": self._model_edits,
            "arrays": self.worlds.save(self.worlds.all),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Engine.__init__(self, *saved["arguments"])
        self._model_edits.update(saved["edits"])
        for name, values in self._model_edits.items():
            apply_edit(self.worlds, name, values)
        self.worlds.load(saved["arrays"], self.worlds.all)

    def _before_change(self) -> None:
        if self._pid != os.getpid() and self.threads > 1:
            _forked_away.append(self.worlds)
            self._mirror = None
            self.__setstate__(self.__getstate__())
        self.apply_edits()

    def _after_change(self) -> None:
        if self._mirror is not None:
            self._mirror.pull()

    def _checked(self, action: ArrayLike) -> np.ndarray:
        shape = (*self.lead, self.actions.size)
        values = as_action(action, shape)
        if not np.isfinite(values).all():
            raise InputError("the action is not finite")
        if self.episode_seed.min() < 0:
            raise InputError("call reset() before step()")
        return np.minimum(np.maximum(values, -1.0), 1.0)

    def _seeds(self, ids: np.ndarray, seed: Any) -> np.ndarray:
        last, low = self.episode_seed[ids], (1 << SEED_BITS) - 1
        seeds = (last & ~low) | (hashed(last).view(np.int64) & low)
        seeds[last < 0] = [secrets.randbits(SEED_BITS) for _ in range((last < 0).sum())]
        if seed is None:
            return seeds
        listed = isinstance(seed, list | tuple | np.ndarray)
        if listed and len(seed) != self.count:
            raise InputError(f"a list of seeds needs {self.count} entries, got {len(seed)}")
        for row, world in enumerate(ids.tolist()):
            base = seed[world] if listed else seed
            if base is not None:
                if (
                    not isinstance(base, numbers.Integral)
                    or not 0 <= int(base) < 2**63 - self.count
                ):
                    raise InputError(
                        f"a seed is a whole number from 0 to below 2**63, got {base!r}"
                    )
                seeds[row] = int(base) + (0 if listed else world)
        return seeds

    def _observe(self) -> np.ndarray:
        """The clipped observation. A diverged world repeats its last good one."""
        layout, diverged = self.observations, self.worlds.diverged
        observation = layout.pack(self.lead, self.task.observe())
        diverged |= _not_finite(observation) & (self.episode_seed >= 0)
        np.minimum(
            np.maximum(observation, layout.low, out=observation), layout.high, out=observation
        )
        if np.count_nonzero(diverged):
            observation[diverged] = self._last_observation[diverged]
        self._last_observation[...] = observation
        return observation

    def _info(self, success: np.ndarray, failures: Any, terms: Any) -> dict[str, np.ndarray]:
        diverged = self.worlds.diverged
        measured = {f"reward_{name}": term for name, term in terms.items()} | dict(
            self.task.metrics()
        )
        if self.privileged:
            measured["state"] = self.task.true_state().astype(np.float32)
        info = {
            "is_success": success.copy(),
            "episode_seed": self.episode_seed.copy(),
            "sim_error": diverged.copy(),
        }
        info |= {f"failure_{cause}": happened.copy() for cause, happened in failures.items()}
        info |= {name: values.copy() for name, values in measured.items()}
        if np.count_nonzero(diverged):
            for name in measured:
                info[name][diverged] = 0
        return info


def as_action(action: Any, shape: tuple[int, ...]) -> np.ndarray:
    """An action as a float array of exactly this shape."""
    try:
        values = np.asarray(action, float)
    except (TypeError, ValueError):
        raise InputError(
            f"the action must be numbers of shape {shape}, got {action!r:.80}"
        ) from None
    if values.shape != shape:
        raise InputError(f"the action must have shape {shape}, got {values.shape}")
    return values


def _not_finite(values: np.ndarray) -> np.ndarray:
    """For each world, whether any of its values is not finite."""
    return ~np.isfinite(np.add.reduce(values.reshape(len(values), -1), axis=1))


def _mean_over_agents(term: np.ndarray) -> np.ndarray:
    return np.asarray(term, float) if term.ndim == 1 else term.sum(axis=1) / term.shape[1]


def _episode_numbers(config: TaskConfig) -> dict[str, float]:
    return {
        leaf.name: leaf.value
        for leaf in config.leaves()
        if not leaf.fixed and isinstance(leaf.value, int | float)
    }


def _fixed_settings(config: TaskConfig) -> dict[str, Any]:
    return json.loads(
        json.dumps({leaf.name: leaf.value for leaf in config.leaves() if leaf.fixed}, default=vars)
    )


def _namespace(values: dict[str, Any]) -> types.SimpleNamespace:
    root = types.SimpleNamespace()
    for name, value in values.items():
        *path, last = name.split(".")
        node = root
        for key in path:
            node = vars(node).setdefault(key, types.SimpleNamespace())
        setattr(node, last, value)
    return root


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _keep_log_out_of_working_directory() -> None:
    log = mujoco.MjLogConfig.get()
    if log.logto_file and log.logfile == "MUJOCO_LOG.TXT":
        log.logto_file = False
        log.set()
