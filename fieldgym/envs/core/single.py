"""The `gym.make` face: a batch of one world."""

from typing import Any

import gymnasium as gym
import numpy as np

from fieldgym.envs.core.engine import as_action
from fieldgym.envs.core.environment import Environment, world_info


class TaskEnv(Environment, gym.Env[np.ndarray, np.ndarray]):
    def __init__(self, task_id: str, **keywords: Any) -> None:
        super().__init__(task_id, 1, **keywords)
        self.observation_space = self.agent_observation_space()
        self.action_space = self.engine.actions.space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        step = self.engine.reset(seed=seed)
        gym.Env.reset(self, seed=None if seed is None else int(seed))
        self._show()
        return self._present(step.observation), world_info(step.info, 0)

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.engine.step(
            as_action(action, (self.engine.actions.size,))[None]
        )
        self._show()
        return (
            self._present(observation),
            reward.item(),
            terminated.item(),
            truncated.item(),
            world_info(info, 0),
        )

    def render(self) -> Any:
        return self._render()

    def close(self) -> None:
        self.screen.close()

    def _present(self, observation: np.ndarray) -> Any:
        return self.with_image(observation[0], 0)
