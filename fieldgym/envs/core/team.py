"""What `pettingzoo.make` gives: a batch of one world, with a dict entry for each agent."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from pettingzoo import ParallelEnv

from fieldgym.envs.core.actions import as_action
from fieldgym.envs.core.environment import Environment
from fieldgym.envs.core.form import Pictures
from fieldgym.envs.core.info import world_info
from fieldgym.io.errors import InputError, unknown

_STATE_BOUND = np.float32(1e6)


class TeamEnv(Environment, ParallelEnv[str, np.ndarray, np.ndarray]):
    """A team, as `pettingzoo.make` gives it. All agents start and end an episode together.

    Args:
        task_id: the registered id.
        max_cycles: agent steps after which an episode is truncated, if `time_limit` is later.
        keywords: those of `Environment`.
    """

    def __init__(self, task_id: str, max_cycles: int | None = None, **keywords: Any) -> None:
        super().__init__(task_id, 1, **keywords)
        if max_cycles is not None:
            self.max_cycles = max_cycles
        engine = self.engine
        self.metadata |= {"name": engine.entry.id, "is_parallelizable": True}
        self.possible_agents = list(engine.agents)
        self.agents: list[str] = []
        self.observation_spaces = {
            agent: engine.observations.space() for agent in self.possible_agents
        }
        self.action_spaces = {agent: engine.actions.space() for agent in self.possible_agents}
        self.state_space = gym.spaces.Box(
            -_STATE_BOUND, _STATE_BOUND, self.state().shape, np.float32
        )

    @property
    def max_cycles(self) -> int | None:
        """Agent steps after which an episode is truncated, if `time_limit` is later."""
        return self.engine.max_steps

    @max_cycles.setter
    def max_cycles(self, steps: int | None) -> None:
        if steps is not None and (not isinstance(steps, int | np.integer) or steps < 1):
            raise InputError(f"max_cycles must be a whole number of at least 1, got {steps!r}")
        self.engine.max_steps = steps

    def observation_space(self, agent: str) -> gym.Space[np.ndarray]:
        """What the `agent` of this name observes."""
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> gym.Space[np.ndarray]:
        """What the `agent` of this name can do: a box from -1 to 1."""
        return self.action_spaces[self._known(agent)]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, np.ndarray], dict[str, dict[str, Any]]]:
        """Start an episode, and return the first observations and infos, by agent.

        Args:
            seed: decides the whole episode.
            options: is not used.
        """
        step = self.engine.reset(seed=seed)
        self._show()
        return self._present(step.observation, step.pictures), self._infos(step.info)

    def step(self, actions: Mapping[str, np.ndarray]) -> tuple[Any, Any, Any, Any, Any]:
        """Act for `dt` s. Returns PettingZoo's five dicts, by agent.

        Args:
            actions: (action size,) for every agent, by its name. They are clipped to [-1, 1].
        """
        step = self.engine.step(self._stacked(actions))
        self._show()
        everyone = self.possible_agents
        return (
            self._present(step.observation, step.pictures),
            dict(zip(everyone, step.reward[0].tolist(), strict=True)),
            dict.fromkeys(everyone, step.terminated.item()),
            dict.fromkeys(everyone, step.truncated.item()),
            self._infos(step.info),
        )

    def state(self) -> np.ndarray:
        """The task's true state, for a critic."""
        self.engine.apply_edits()
        with np.errstate(all="ignore"):
            state = np.nan_to_num(self.engine.task.true_state()[0])
        return np.clip(state, -_STATE_BOUND, _STATE_BOUND).astype(np.float32)

    def render(self) -> Any:
        """A (height, width, 3) `uint8` picture in the mode "rgb_array", and otherwise `None`."""
        return self._render()

    def close(self) -> None:
        """Close the window, and free the renderer."""
        self.screen.close()

    def _known(self, agent: str) -> str:
        if agent not in self.possible_agents:
            raise unknown("agent", agent, self.possible_agents)
        return agent

    def _stacked(self, actions: Mapping[str, np.ndarray]) -> np.ndarray:
        if not self.agents:
            raise InputError("no episode is running: call reset() before step()")
        if not isinstance(actions, Mapping):
            raise InputError(
                f"actions must be a dict with an entry for each agent, got {actions!r:.80}"
            )
        for agent in actions:
            self._known(agent)
        missing = [agent for agent in self.agents if agent not in actions]
        if missing:
            raise InputError(
                f"every agent needs an action, and none was given for {', '.join(missing)}"
            )
        shape = (self.engine.actions.size,)
        return np.array([[as_action(actions[agent], shape) for agent in self.agents]])

    def _present(self, observation: np.ndarray, pictures: Pictures) -> dict[str, np.ndarray]:
        # Every reset, step and restored snapshot passes here, so `agents` follows all three.
        running = self.engine.episode_seed[0] >= 0 and not self.engine.ended[0]
        self.agents = list(self.possible_agents) if running else []
        return dict(zip(self.possible_agents, observation[0], strict=True))

    def _infos(self, info: dict[str, np.ndarray]) -> dict[str, dict[str, Any]]:
        shared = world_info(info, 0)
        return {agent: dict(shared) for agent in self.possible_agents}
