"""What a learner's networks are given, made from what its environment observes."""

from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from fieldgym.agents.history import History, Recall
from fieldgym.envs.core.form import split
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.train.vec_env import Info, TaskVecEnv

#: The observation with its history.
NUMBERS = "observation"
#: `Task.true_state`, for the critic alone.
TRUE_STATE = "true_state"

_FINAL = "terminal_observation"


class Inputs(VecEnvWrapper):
    """Adds the history to each observation, and the true state if the environment is privileged.

    The inputs are a dict by the names above or, if `NUMBERS` is all there is, that array itself.

    Args:
        env: the batch.
        recall: what to remember.
    """

    def __init__(self, env: TaskVecEnv, recall: Recall) -> None:
        self._env = env
        self._history = History(recall, env.num_envs)
        parts = {NUMBERS: _unbounded(env.engine.observations.size + recall.size)}
        if env.engine.privileged:
            parts[TRUE_STATE] = _unbounded(env.true_state.shape[1])
        super().__init__(env, gym.spaces.Dict(parts) if len(parts) > 1 else parts[NUMBERS])

    def reset(self) -> Any:
        observation = self._env.reset()
        self._history.reset()
        return self._joined(self._parts(observation, self._env.true_state))

    def step_wait(self) -> VecEnvStepReturn:
        observation, rewards, done, infos = self._env.step_wait()
        ended = np.flatnonzero(done)
        if len(ended):
            self._end_episodes(ended, [infos[row] for row in ended])
        return self._joined(self._parts(observation, self._env.true_state)), rewards, done, infos

    def _end_episodes(self, rows: Ints, infos: list[Info]) -> None:
        """Turn their final observations into inputs, from which a cut episode is bootstrapped."""
        finals = _stacked([info[_FINAL] for info in infos])
        parts = self._parts(finals, self._env.terminal_true_state[rows], rows)
        for place, info in enumerate(infos):
            info[_FINAL] = self._joined({name: values[place] for name, values in parts.items()})
        self._history.reset(rows)

    def _parts(
        self, observation: Any, true_state: Floats, rows: Ints | None = None
    ) -> dict[str, Floats]:
        numbers, pictures = split(observation)
        parts = {NUMBERS: self._history.extend(numbers, rows)}
        if self._env.engine.privileged:
            parts[TRUE_STATE] = true_state
        return parts

    def _joined(self, parts: dict[str, Floats]) -> Any:
        return parts if len(parts) > 1 else parts[NUMBERS]


def _stacked(observations: list[Any]) -> Any:
    """Single rows' observations as that of a batch."""
    first = observations[0]
    if not isinstance(first, dict):
        return np.stack(observations)
    return {key: np.stack([each[key] for each in observations]) for key in first}


def _unbounded(size: int) -> gym.spaces.Box:
    return gym.spaces.Box(-np.inf, np.inf, (size,), np.float32)
