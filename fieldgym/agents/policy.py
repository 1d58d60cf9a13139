"""What every policy offers, whichever interface its environment has."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.form import Pictures, split
from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike
from fieldgym.sim.arrays import Bools, Floats


class Policy:
    """Maps observations to actions, over one row for each agent of each world.

    A subclass writes `act`. It may write `setup`, to create memory, and `from_mission`, to run
    mission files. Its users call it with an observation, and call `reset` when episodes end.
    It is given the task's public constants, and never the simulation.

    Args:
        engine: that of the environment in which it will act.

    Attributes:
        config: the task's settings, as plain numbers. A range stands as its middle, since a policy
            is not told what an episode drew.
        dt: s per step.
        observation_slices: where each channel lies in a row of observations.
        action_slices: where each channel lies in a row of actions.
        agents: the names of a team's agents, and empty for a single one.
        rows: the number of worlds times that of agents.
        pictures: the images of the observation that `act` is being given, by name, each
            (rows, ...). It is empty if that observation has none.
    """

    def __init__(self, engine: Engine) -> None:
        self.config: Any = engine.blueprint.config
        self.dt = engine.blueprint.dt
        self.observation_slices = engine.observations.slices
        self.action_slices = engine.actions.slices
        self.observation_size = engine.observations.size
        self.action_size = engine.actions.size
        self.agents = engine.agents
        self.rows = math.prod(engine.lead)
        self.pictures: Pictures = {}
        self._memories: list[tuple[NDArray[Any], ArrayLike]] = []
        self.setup()

    @classmethod
    def from_mission(cls, engine: Engine, path: PathLike) -> Self:
        """A policy that carries out a mission file. Unless a subclass can, the file is refused.

        Args:
            engine: that of the environment.
            path: the mission's TOML file.
        """
        raise InputError(f"{engine.entry.id} does not run mission files such as {path}")

    @classmethod
    def completed(cls, policy: "Policy", engine: Engine) -> "Policy":
        """In a task's scripted policy, what `load` makes of any policy for that task.

        Args:
            policy: the one that was asked for.
            engine: that of the task's environment.
        """
        return policy

    def setup(self) -> None:
        """Create memory with `self.memory`."""

    def act(self, observation: Floats) -> Floats:
        """Choose actions, which are then clipped to [-1, 1].

        Args:
            observation: (rows, observation size). A team's agents are consecutive rows.
                It is the flat vector, also where the environment gives a dict.

        Returns:
            (rows, action size).
        """
        raise NotImplementedError

    def borrows(self, observation: Floats) -> Bools:
        """(rows,): where `act` hands over to a policy of another task, as a clone of it may too.

        Args:
            observation: (rows, observation size).
        """
        return np.zeros(len(observation), bool)

    def memory(
        self, shape: tuple[int, ...] = (), dtype: DTypeLike = float, fill: ArrayLike = 0
    ) -> NDArray[Any]:
        """An array of shape (rows, *shape) that lasts between steps.

        Args:
            shape: that of one row's entry.
            dtype: the type of its values.
            fill: what a row holds at first, and again after its `reset`.
        """
        values = np.full((self.rows, *shape), fill, dtype)
        self._memories.append((values, fill))
        return values

    def named(self, observation: Floats) -> dict[str, Floats]:
        """The channels of an `observation` of (rows, size), by name, in double precision."""
        values = observation.astype(float)
        return {name: values[:, where] for name, where in self.observation_slices.items()}

    def reset(self, mask: ArrayLike | None = None) -> None:
        """Forget episodes that have ended.

        Args:
            mask: their worlds, as booleans or as indices. By default, all worlds.
        """
        team_size = max(len(self.agents), 1)
        ended = np.zeros(self.rows // team_size, bool)
        ended[slice(None) if mask is None else np.asarray(mask)] = True
        rows = np.repeat(ended, team_size)
        for values, fill in self._memories:
            values[rows] = fill

    def __call__(self, observation: Any) -> Any:
        """The action for an observation, both in the form of the environment's interface."""
        if self.agents and isinstance(observation, Mapping):
            return self._for_team(observation)
        if isinstance(observation, tuple) and isinstance(observation[-1], Mapping):
            raise InputError("pass the observation alone, not all that reset() or step() returns")
        values, pictures = split(observation)
        self._check_shape(values)
        lead = values.shape[:-1]
        self.pictures = {
            name: picture.reshape(-1, *picture.shape[len(lead) :])
            for name, picture in pictures.items()
        }
        action = self.act(values.reshape(-1, self.observation_size))
        clipped = np.clip(action, -1.0, 1.0).astype(np.float32)
        return clipped.reshape(*lead, self.action_size)

    def _for_team(self, observation: Mapping[str, Any]) -> dict[str, Floats]:
        actions = self(np.stack([observation[name] for name in self.agents]))
        return dict(zip(self.agents, actions, strict=True))

    def _check_shape(self, values: Floats) -> None:
        has_right_width = values.shape[-1:] == (self.observation_size,)
        has_every_row = values.size == self.rows * self.observation_size
        # Without memory, a policy takes any number of rows.
        if not has_right_width or (self._memories and not has_every_row):
            raise InputError(
                f"this policy was loaded for {self.rows} observation(s) of "
                f"{self.observation_size} numbers, and got shape {values.shape}"
            )
