"""The `gym.make_vec` face: the native batch, with Gymnasium's three autoreset modes."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from fieldgym.envs.core.environment import Environment
from fieldgym.io.errors import InputError, unknown

_MODES = {mode.value.lower(): mode for mode in AutoresetMode}


class TaskVectorEnv(Environment, gym.vector.VectorEnv[Any, Any, Any]):
    """For a team, observations, actions and rewards have an agent axis after the world axis."""

    def __init__(
        self,
        task_id: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        name = (
            autoreset_mode.value
            if isinstance(autoreset_mode, AutoresetMode)
            else str(autoreset_mode)
        )
        mode = _MODES.get(name.lower().replace("_", "").replace("-", ""))
        if mode is None:
            raise unknown("autoreset_mode", autoreset_mode, (each.value for each in AutoresetMode))
        super().__init__(task_id, num_envs, **keywords)
        self.num_envs = num_envs
        self.autoreset_mode = self.metadata["autoreset_mode"] = mode
        self.possible_agents = list(self.engine.task.agents)
        spaces: list[Any] = [self.agent_observation_space(), self.engine.actions.space()]
        if self.possible_agents:
            spaces = [batch_space(space, len(self.possible_agents)) for space in spaces]
        self.single_observation_space, self.single_action_space = spaces
        self.observation_space, self.action_space = (
            batch_space(space, num_envs) for space in spaces
        )

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options={"reset_mask": mask}` resets some worlds only."""
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be a boolean array of shape ({self.num_envs},)")
        step = self.engine.reset(mask, seed)
        if isinstance(seed, int):
            gym.vector.VectorEnv.reset(self, seed=seed)
        self._show()
        return self._present(step.observation), _masked(step.info, mask)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        mode, ended_before = self.autoreset_mode, self.engine.ended.copy()
        if mode == AutoresetMode.DISABLED and ended_before.any():
            raise InputError(
                f"worlds {np.flatnonzero(ended_before).tolist()} have ended: reset them first"
            )
        observation, reward, terminated, truncated, info = self.engine.step(actions)
        restart = ended_before if mode == AutoresetMode.NEXT_STEP else terminated | truncated
        final: dict[str, Any] = {}
        if mode != AutoresetMode.DISABLED and restart.any():
            if mode == AutoresetMode.SAME_STEP:
                final = self._final(observation, info, restart)
            else:
                reward[restart], terminated[restart], truncated[restart] = 0.0, False, False
            fresh = self.engine.reset(restart)
            observation[restart] = fresh.observation[restart]
            for name, values in info.items():
                values[restart] = fresh.info[name][restart]
        self._show()
        everywhere = {f"_{name}": np.ones(self.num_envs, bool) for name in info}
        return self._present(observation), reward, terminated, truncated, info | everywhere | final

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return tuple(self._render(world) for world in range(self.num_envs))
        return self._render()

    def close_extras(self, **keywords: Any) -> None:
        if hasattr(self, "screen"):
            self.screen.close()
            self.engine.close()

    def _final(
        self, observation: np.ndarray, info: dict[str, np.ndarray], ended: np.ndarray
    ) -> dict[str, Any]:
        observations = np.full(self.num_envs, None, object)
        for world in np.flatnonzero(ended).tolist():
            observations[world] = self.with_image(observation[world].copy(), world)
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": _masked(info, ended),
            "_final_info": ended.copy(),
        }


def _masked(info: dict[str, np.ndarray], mask: np.ndarray) -> dict[str, Any]:
    """Gymnasium's layout: each key has a `_key` that says which worlds have it, and the others hold zero."""
    masked = {}
    for name, values in info.items():
        masked[name], masked[f"_{name}"] = values.copy(), mask.copy()
        masked[name][~mask] = 0
    return masked
