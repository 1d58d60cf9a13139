"""The interface of every policy, for every face."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fieldgym.envs.core.engine import Engine
from fieldgym.io.errors import InputError


class Policy:
    """Maps observations to actions. A subclass writes `act`, over one row for each agent of each world.

    It is given the task's public constants (`config`, `dt` and the layouts), and never the simulation.
    """

    def __init__(self, engine: Engine) -> None:
        self.config: Any = engine.task.config
        self.dt = engine.task.dt
        self.observation_slices = engine.observations.slices
        self.action_slices = engine.actions.slices
        self.observation_size, self.action_size = engine.observations.size, engine.actions.size
        self.agents = engine.task.agents
        self.rows = int(np.prod(engine.lead))
        self._memories: list[tuple[np.ndarray, ArrayLike]] = []
        self.setup()

    def setup(self) -> None:
        """Create memory with `self.memory`."""

    def act(self, observation: np.ndarray) -> np.ndarray:
        """(rows, action size) from (rows, observation size). A team's agents are consecutive rows."""
        raise NotImplementedError

    def memory(
        self, shape: tuple[int, ...] = (), dtype: DTypeLike = float, fill: ArrayLike = 0
    ) -> np.ndarray:
        """An array with one entry per row, which `reset` refills."""
        values = np.full((self.rows, *shape), fill, dtype)
        self._memories.append((values, fill))
        return values

    def named(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        """The channels of some rows, by name, in double precision."""
        values = observation.astype(float)
        return {name: values[:, where] for name, where in self.observation_slices.items()}

    def reset(self, mask: ArrayLike | None = None) -> None:
        """Forget the episodes of all worlds, or of those that a boolean mask selects."""
        per_world = max(len(self.agents), 1)
        worlds = np.zeros(self.rows // per_world, bool)
        worlds[slice(None) if mask is None else np.asarray(mask)] = True
        for values, fill in self._memories:
            values[np.repeat(worlds, per_world)] = fill

    def __call__(self, observation: Any) -> Any:
        if isinstance(observation, Mapping):
            if not self.agents:
                return self(observation["state"])
            return dict(
                zip(
                    self.agents,
                    self(np.stack([observation[name] for name in self.agents])),
                    strict=True,
                )
            )
        if isinstance(observation, tuple) and isinstance(observation[-1], Mapping):
            raise InputError("pass the observation alone, not all that reset() or step() returns")
        values = np.asarray(observation, np.float32)
        if values.shape[-1:] != (self.observation_size,) or (
            self._memories and values.size != self.rows * self.observation_size
        ):
            raise InputError(
                f"this policy was loaded for {self.rows} observation(s) of {self.observation_size} numbers, "
                f"and got shape {values.shape}"
            )
        action = self.act(values.reshape(-1, self.observation_size))
        return (
            np.clip(action, -1.0, 1.0)
            .astype(np.float32)
            .reshape(*values.shape[:-1], self.action_size)
        )
