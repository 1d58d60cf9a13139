"""What `gym.make_vec` gives: the batch as a vector environment, with all three autoreset modes."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from fieldgym.envs.core.environment import Environment
from fieldgym.envs.core.runner import Step
from fieldgym.io.errors import InputError, unknown
from fieldgym.sim.arrays import Bools, Floats

_MODES = {mode.value.lower(): mode for mode in AutoresetMode}


class TaskVectorEnv(Environment, gym.vector.VectorEnv[Any, Any, Any]):
    """N worlds. A team's observations, actions and rewards have an agent axis after the worlds'.

    Args:
        task_id: the registered id.
        num_envs: N.
        autoreset_mode: "next_step", "same_step" or "disabled", as in Gymnasium.
        keywords: those of `Environment`.

    Attributes:
        possible_agents: the names of a team's agents, in the order of their axis; otherwise empty.
        closed: whether `close` has been called, which frees its threads or processes.
    """

    closed = True  # until it is whole: Gymnasium closes what is left of a failed construction

    def __init__(
        self,
        task_id: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        self.autoreset_mode = _mode(autoreset_mode)
        super().__init__(task_id, num_envs, **keywords)
        self.closed = False
        self.num_envs = num_envs
        self.metadata["autoreset_mode"] = self.autoreset_mode
        self.possible_agents = list(self.engine.agents)

        observations = self.agent_observation_space()
        actions: gym.Space[Any] = self.engine.actions.space()
        if self.possible_agents:
            observations = batch_space(observations, len(self.possible_agents))
            actions = batch_space(actions, len(self.possible_agents))
        self.single_observation_space = observations
        self.single_action_space = actions
        self.observation_space = batch_space(observations, num_envs)
        self.action_space = batch_space(actions, num_envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start new episodes.

        Args:
            seed: world i takes `seed + i`, or `seed[i]` from a list.
            options: `{"reset_mask": mask}` resets some worlds only.
        """
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be a boolean array of shape ({self.num_envs},)")
        step = self.engine.reset(mask, seed)
        if isinstance(seed, int):
            gym.vector.VectorEnv.reset(self, seed=seed)
        self._show()
        return self._present(step.observation, step.pictures), _masked(step.info, mask)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Act for `dt` s in every world. Returns Gymnasium's five values, each for all worlds.

        Args:
            actions: (N, action size), or for a team (N, agents, action size), all finite. They are
                clipped to [-1, 1].
        """
        mode = self.autoreset_mode
        ended_before = self.engine.ended.copy()
        if mode == AutoresetMode.DISABLED and ended_before.any():
            waiting = np.flatnonzero(ended_before).tolist()
            raise InputError(f"worlds {waiting} have ended: reset them first")

        step = self.engine.step(actions)
        ended_now = step.terminated | step.truncated
        final: dict[str, Any] = {}
        if mode == AutoresetMode.SAME_STEP and ended_now.any():
            final = self._final(step, ended_now)
            self._restart(step, ended_now)
        elif mode == AutoresetMode.NEXT_STEP and ended_before.any():
            step.reward[ended_before] = 0.0
            step.terminated[ended_before] = False
            step.truncated[ended_before] = False
            self._restart(step, ended_before)
        self._show()

        everywhere = _masks(step.info, np.ones(self.num_envs, bool))
        info = {**step.info, **everywhere, **final}
        observation = self._present(step.observation, step.pictures)
        return observation, step.reward, step.terminated, step.truncated, info

    def render(self) -> Any:
        """In the mode "rgb_array", a (height, width, 3) `uint8` picture of each world."""
        if self.render_mode == "rgb_array":
            return tuple(self._render(world) for world in range(self.num_envs))
        return self._render()

    def close_extras(self, **keywords: Any) -> None:
        self.screen.close()
        self.engine.close()

    def _restart(self, step: Step, worlds: Bools) -> None:
        """Reset some worlds, and put their first observation and `info` into `step`."""
        fresh = self.engine.reset(worlds)
        ids = np.flatnonzero(worlds)
        step.observation[ids] = fresh.observation[ids]
        for name, values in step.pictures.items():
            values[ids] = fresh.pictures[name][ids]
        for name, values in step.info.items():
            values[ids] = fresh.info[name][ids]

    def _final(self, step: Step, ended: Bools) -> dict[str, Any]:
        observations = np.full(self.num_envs, None, object)
        for world in np.flatnonzero(ended).tolist():
            observations[world] = self.observation_of(world, step.observation, step.pictures)
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": _masked(step.info, ended),
            "_final_info": ended.copy(),
        }


class SharedRewardVectorEnv(TaskVectorEnv):
    """A team's batch whose reward is (N,), the mean over its agents, for Gymnasium's wrappers."""

    def step(self, actions: Any) -> tuple[Any, Floats, np.ndarray, np.ndarray, dict[str, Any]]:
        observation, rewards, terminated, truncated, info = super().step(actions)
        return observation, rewards.mean(axis=1), terminated, truncated, info


def _mode(given: AutoresetMode | str) -> AutoresetMode:
    name = given.value if isinstance(given, AutoresetMode) else str(given)
    mode = _MODES.get(name.lower().replace("_", "").replace("-", ""))
    if mode is None:
        raise unknown("autoreset_mode", given, (each.value for each in AutoresetMode))
    return mode


def _masked(info: dict[str, np.ndarray], mask: Bools) -> dict[str, Any]:
    """Gymnasium's layout: each key's `_key` says which worlds have it, and the others hold zero."""
    ids = np.flatnonzero(mask)
    masked = {}
    for name, values in info.items():
        masked[name] = np.zeros(values.shape, values.dtype)
        masked[name][ids] = values[ids]
    return masked | _masks(info, mask)


def _masks(info: dict[str, np.ndarray], mask: Bools) -> dict[str, Bools]:
    """A copy of the mask for each key of `info`, under `_key`."""
    copies = mask[None].repeat(len(info), axis=0)
    return {f"_{name}": copy for name, copy in zip(info, copies, strict=True)}
