"""The base of a user's own policies, which see all of an observation, be it an array or a dict."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from fieldgym.agents.policy import Policy
from fieldgym.envs.core.engine import Engine
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats

#: The arrays of an observation by their keys. A plain array has the key "".
Parts = dict[str, NDArray[Any]]


def as_parts(observation: Any) -> Parts:
    if isinstance(observation, Mapping):
        return {key: np.asarray(values) for key, values in observation.items()}
    return {"": np.asarray(observation)}


def from_parts(parts: Parts) -> Any:
    return parts.get("", parts)


class PartsPolicy(Policy):
    """A policy that is given the observation in the form that its environment has.

    Args:
        engine: that of the environment in which it will act.
        space: what one agent observes there.
    """

    def __init__(self, engine: Engine, space: gym.Space[Any]) -> None:
        super().__init__(engine)
        self._space = space

    def act_on_parts(self, parts: Parts) -> Floats:
        """(rows, action size), from arrays that each have the rows on their first axis."""
        raise NotImplementedError

    def act(self, observation: Floats) -> Floats:
        return self.act_on_parts(as_parts(observation))

    def __call__(self, observation: Any) -> Any:
        if not isinstance(self._space, gym.spaces.Dict):
            return super().__call__(observation)
        if not isinstance(observation, Mapping):
            raise InputError(f"pass the observation alone: a dict of {', '.join(self._space)}")

        parts = {}
        for key, box in self._space.items():
            values = np.asarray(observation[key])
            shape = box.shape or ()
            lead = values.shape[: -len(shape)]
            parts[key] = values.reshape(-1, *shape)
        action = np.clip(self.act_on_parts(parts), -1.0, 1.0).astype(np.float32)
        return action.reshape(*lead, self.action_size)
