"""The Stable-Baselines3 face."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from fieldgym.envs.core.environment import Environment
from fieldgym.io.errors import InputError


class TaskVecEnv(VecEnv):
    """One row for each agent of each world, so that a team shares one policy.

    Finished episodes carry `info["episode"]`, as `Monitor` would give it. `get_attr` and `env_method` reach what
    the other faces have on `env.unwrapped`, such as `configure`.
    """

    def __init__(self, task_id: str, n_envs: int, **keywords: Any) -> None:
        self.face = Environment(task_id, n_envs, **keywords)
        self.engine = self.face.engine
        self._team_size = max(len(self.engine.task.agents), 1)
        self.num_envs = n_envs * self._team_size
        super().__init__(
            self.num_envs, self.face.agent_observation_space(), self.engine.actions.space()
        )
        self.metadata["render_fps"] = self.face.metadata["render_fps"]
        self._returns = np.zeros(self.num_envs)
        self._seed: int | None = None
        self._cuts = np.full(n_envs, np.inf)

    def stagger(self) -> None:
        """Truncate the worlds' next episodes at evenly spread times, and leave those out of `info["episode"]`.

        Worlds that start together and run out of time together show a short rollout only one moment of an episode.
        """
        task, count = self.engine.task, self.engine.count
        self._cuts = np.ceil(task.config.time_limit / task.dt * np.arange(1, count + 1) / count)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """World i starts from `seed + i` at the next reset."""
        self._seed = seed
        return [
            None if seed is None else seed + row // self._team_size for row in range(self.num_envs)
        ]

    def reset(self) -> Any:
        step, self._seed = self.engine.reset(seed=self._seed), None
        self._returns[:] = 0.0
        self.reset_infos = self._infos(step.info)
        return self._rows(step.observation)

    def step_async(self, actions: np.ndarray) -> None:
        if np.shape(actions) != (self.num_envs, self.engine.actions.size):
            raise InputError(
                f"the actions must have shape {(self.num_envs, self.engine.actions.size)}, got {np.shape(actions)}"
            )
        self._actions = np.reshape(actions, (*self.engine.lead, -1))

    def step_wait(self) -> VecEnvStepReturn:
        observation, reward, terminated, truncated, info = self.engine.step(self._actions)
        cut = (self.engine.task.steps >= self._cuts) & ~(terminated | truncated)
        ended, infos = terminated | truncated | cut, self._infos(info)
        done = np.repeat(ended, self._team_size)
        self._returns += reward.ravel()
        for row in np.flatnonzero(done).tolist():
            world, agent = divmod(row, self._team_size)
            final = observation[world].reshape(self._team_size, -1)[agent]
            infos[row] |= {
                "terminal_observation": self.face.with_image(final.copy(), world),
                "TimeLimit.truncated": not terminated[world],
            }
            if not cut[world]:
                infos[row]["episode"] = {
                    "r": self._returns.item(row),
                    "l": self.engine.task.steps.item(world),
                }
        if ended.any():
            self._returns[done], self._cuts[ended] = 0.0, np.inf
            observation[ended] = self.engine.reset(ended).observation[ended]
        return self._rows(observation), reward.ravel().astype(np.float32), done, infos

    def close(self) -> None:
        self.face.screen.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return [self.face.screen.frame(world) for world in range(self.engine.count)]

    def render(self, mode: str | None = None) -> np.ndarray | None:
        if self.render_mode == "human":
            self.face.screen.show()
            return None
        return super().render(mode)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.face, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices)
        setattr(self.face, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        self._require_all(indices)
        return [getattr(self.face, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        # `evaluate_policy` asks this to learn whether `info["episode"]` exists.
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def _require_all(self, indices: VecEnvIndices) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise InputError(
                "the worlds of a batch share their attributes and methods: leave out `indices`"
            )

    def _rows(self, observation: np.ndarray) -> Any:
        return self.face.with_image(observation.reshape(self.num_envs, -1))

    def _infos(self, info: dict[str, np.ndarray]) -> list[dict[str, Any]]:
        columns = [
            values.tolist() if values.ndim == 1 else list(values) for values in info.values()
        ]
        return [
            dict(zip(info, row, strict=True))
            for row in zip(*columns, strict=True)
            for _ in range(self._team_size)
        ]
