"""What `gym.make` gives: a batch of one world, behind Gymnasium's interface."""

import dataclasses
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from fieldgym.envs.core.actions import as_action
from fieldgym.envs.core.environment import Environment
from fieldgym.envs.core.form import Pictures
from fieldgym.envs.core.info import world_info
from fieldgym.sim.arrays import Floats


class TaskEnv(Environment, gym.Env[np.ndarray, np.ndarray]):
    """One world, as `gym.make` gives it. `Environment` has the keywords."""

    _spec: EnvSpec | None = None

    def __init__(self, task_id: str, **keywords: Any) -> None:
        super().__init__(task_id, 1, **keywords)
        self.observation_space = self.agent_observation_space()
        self.action_space = self.engine.actions.space()

    @property
    def spec(self) -> EnvSpec | None:
        """How it was made, with the length of an episode, which wrappers look for there.

        The task keeps its own clock, so `gym.make` adds no `TimeLimit`.
        """
        if self._spec is None:
            return None
        return dataclasses.replace(self._spec, max_episode_steps=self.engine.longest_episode)

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start an episode, and return its first observation and `info`.

        Args:
            seed: decides the whole episode, as `info["episode_seed"]` of an earlier one does.
            options: is not used.
        """
        step = self.engine.reset(seed=seed)
        gym.Env.reset(self, seed=None if seed is None else int(seed))
        self._show()
        return self._present(step.observation, step.pictures), world_info(step.info, 0)

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Act for `dt` s. Returns the observation, reward, terminated, truncated and `info`.

        Args:
            action: (action size,), finite. It is clipped to [-1, 1].
        """
        one_row = as_action(action, (self.engine.actions.size,))[None]
        step = self.engine.step(one_row)
        self._show()
        return (
            self._present(step.observation, step.pictures),
            step.reward.item(),
            step.terminated.item(),
            step.truncated.item(),
            world_info(step.info, 0),
        )

    def render(self) -> Any:
        """A (height, width, 3) `uint8` picture in the mode "rgb_array", and otherwise `None`."""
        return self._render()

    def close(self) -> None:
        """Close the window, and free the renderer."""
        self.screen.close()

    def _present(self, observation: Floats, pictures: Pictures) -> Any:
        return self.observation_of(0, observation, pictures)
