"""From a task's verdict on a step to its reward and its endings, in one kernel."""

import math

import numpy as np

from fieldgym.envs.core.form import ACHIEVED, DESIRED, ObservationForm
from fieldgym.envs.core.task import Outcome, Task
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.kernels import helper, kernel

_CLOCK_ROUNDING = 1e-9  # s
_NO_LIMIT = np.iinfo(np.int64).max
# The rows of the flags. One for each cause of failure follows.
_TERMINATED, _TRUNCATED, _SUCCESS, _SIM_ERROR, _FAILED, _OUT_OF_TIME, _FIRST_CAUSE = range(7)


class Referee:
    """Adds up rewards, ends episodes, and keeps what is not finite from the agent.

    A world whose reward or observation is not finite has diverged. It fails, with no reward and no
    cause of its own, and repeats its last good observation.

    A task with goals is paid for the goals as they are observed, so that `compute_reward` gives
    the very same number.

    Args:
        task: the running task.
        form: of one agent's observation.
        episode_seed: (N,), which is negative for a world that has not started.
        ended: (N,), where it notes the episodes that are over.
        observation: (N, ...), where it keeps the last good observation.
    """

    def __init__(
        self,
        task: Task,
        form: ObservationForm,
        episode_seed: Ints,
        ended: Bools,
        observation: Floats,
    ) -> None:
        count = task.worlds.count
        self._task = task
        layout = form.layout
        self._layout = layout
        self._has_goals = form.has_goals
        self._ended = ended
        self._observation = observation
        self._lead = observation.shape[:-1]
        self._flag_rows = {"is_success": _SUCCESS, "sim_error": _SIM_ERROR}
        for row, cause in enumerate(task.failure_causes, _FIRST_CAUSE):
            self._flag_rows[f"failure_{cause}"] = row
        if form.has_goals:
            self._flag_rows.update(failed=_FAILED, out_of_time=_OUT_OF_TIME)

        self._flags = np.zeros((_FIRST_CAUSE + len(task.failure_causes), count), bool)
        self._reward = np.zeros(self._lead)
        self._max_steps = np.zeros(1, np.int64)
        self._terms = np.zeros((0, *self._lead))
        self._rule: Call | None = None

        self._raw = np.zeros_like(observation)
        as_rows = (count, -1, layout.size)
        self._accept = prepare(
            _accept,
            self._raw.reshape(as_rows),
            layout.high,
            episode_seed,
            task.worlds.diverged,
            observation.reshape(as_rows),
        )

    def observe(self) -> Floats:
        """A new array of every world's clipped observation."""
        self._layout.pack(self._task.observe(), self._raw)
        self._accept()
        return self._observation.copy()

    def rule(
        self, outcome: Outcome, max_steps: int | None
    ) -> tuple[Floats, Floats, Bools, Bools, dict[str, Bools]]:
        """The observation, reward, terminated, truncated, and flags for `info`, as new arrays."""
        if self._rule is None or len(self._terms) != len(outcome.rewards):
            self._rule = self._prepare(len(outcome.rewards))
        for row, term in enumerate(outcome.rewards.values()):
            self._terms[row] = term if term.ndim == len(self._lead) else term[:, None]
        self._flags[_SUCCESS] = outcome.success
        for row, cause in enumerate(self._task.failure_causes, _FIRST_CAUSE):
            self._flags[row] = outcome.failures[cause]
        self._max_steps[0] = max_steps or _NO_LIMIT
        self._add_up()
        observation = self.observe()
        self._rule()
        rows = self._flags.copy()
        flags = {name: rows[row] for name, row in self._flag_rows.items()}
        reward = self._goal_reward() if self._has_goals else self._reward.copy()
        return observation, reward, rows[_TERMINATED], rows[_TRUNCATED], flags

    def flags_at_start(self) -> dict[str, Bools]:
        """The flags for the `info` of a reset."""
        flags = {name: np.zeros_like(self._ended) for name in self._flag_rows}
        flags["sim_error"] = self._task.worlds.diverged.copy()
        return flags

    def _goal_reward(self) -> Floats:
        achieved = self._observation[:, self._layout.slices[ACHIEVED]].astype(float)
        desired = self._observation[:, self._layout.slices[DESIRED]].astype(float)
        reward = self._task.goal_reward(achieved, desired, self._flags[_FAILED].copy())
        return np.where(self._flags[_SIM_ERROR], 0.0, reward).astype(float)

    def _prepare(self, term_count: int) -> Call:
        task = self._task
        count = task.worlds.count
        reward = self._reward.reshape(count, -1)
        self._terms = np.zeros((term_count, *self._lead))
        terms = self._terms.reshape(term_count, *reward.shape)
        self._add_up = prepare(_add_up, terms, reward, task.worlds.diverged)
        return prepare(
            _end_episodes,
            task.steps,
            task.dt,
            task.episode.time_limit,
            self._max_steps,
            task.worlds.diverged,
            self._flags,
            reward,
            self._ended,
        )


@helper
def _is_finite(values: Floats) -> bool:
    total = 0.0
    for value in values.flat:
        total += float(value)
    return math.isfinite(total)


@kernel
def _add_up(terms: Floats, reward: Floats, diverged: Bools) -> None:
    """`terms` is (terms, worlds, agents), and `reward` (worlds, agents)."""
    for world in range(len(reward)):
        for agent in range(reward.shape[1]):
            total = 0.0
            for term in range(len(terms)):
                total += terms[term, world, agent]
            reward[world, agent] = total
        diverged[world] |= not _is_finite(reward[world])


@kernel
def _accept(raw: Floats, bounds: Floats, episode_seed: Ints, diverged: Bools, kept: Floats) -> None:
    """Clip each sound world's observation, (worlds, agents, size), into `kept`."""
    for world in range(len(raw)):
        if episode_seed[world] >= 0 and not _is_finite(raw[world]):
            diverged[world] = True
        if diverged[world]:
            continue
        for agent in range(raw.shape[1]):
            for entry, bound in enumerate(bounds):
                kept[world, agent, entry] = min(max(raw[world, agent, entry], -bound), bound)


@kernel
def _end_episodes(
    steps: Ints,
    dt: float,
    time_limit: Floats,
    max_steps: Ints,
    diverged: Bools,
    flags: Bools,
    reward: Floats,
    ended: Bools,
) -> None:
    """Turn the task's `flags`, (flags, worlds), into the final ones. A failure wins a tie."""
    for world in range(len(steps)):
        failed = diverged[world]
        for cause in range(_FIRST_CAUSE, len(flags)):
            flags[cause, world] &= not diverged[world]
            failed |= flags[cause, world]
        if diverged[world]:
            reward[world] = 0.0
        flags[_SIM_ERROR, world] = diverged[world]
        flags[_FAILED, world] = failed
        flags[_SUCCESS, world] &= not failed

        terminated = failed or flags[_SUCCESS, world]
        is_late = steps[world] * dt >= time_limit[world] - _CLOCK_ROUNDING
        out_of_time = is_late or steps[world] >= max_steps[0]
        flags[_OUT_OF_TIME, world] = out_of_time
        flags[_TERMINATED, world] = terminated
        flags[_TRUNCATED, world] = out_of_time and not terminated
        ended[world] = terminated or out_of_time
