"""The form in which an interface gives an observation: a flat vector, or a dict."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from fieldgym.envs.core.layout import ImageChannel, Layout
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats

#: Images by channel, each (..., *shape), with the leading axes of the vector that they go with.
Pictures = Mapping[str, np.ndarray]

ACHIEVED = "achieved_goal"
DESIRED = "desired_goal"
_PLAIN_KEYS = ("state",)
_GOAL_KEYS = ("observation", ACHIEVED, DESIRED)


class ObservationForm:
    """Turns the engine's flat vector and its pictures into what an agent is given.

    That is the vector itself, unless there are pictures or goals. Beside pictures it is "state".
    With goals it is cut into "observation", "achieved_goal" and "desired_goal".

    Args:
        layout: of the flat vector.
        images: the pictures that go with it.
        has_goals: whether it ends with the two goals.

    Attributes:
        parts: where each key of the dict lies in the vector. It is empty if there is no dict.
    """

    def __init__(self, layout: Layout, images: Sequence[ImageChannel], has_goals: bool) -> None:
        self.layout = layout
        self.images = tuple(images)
        self.has_goals = has_goals
        self.parts: dict[str, slice] = {}
        if self.has_goals:
            self.parts = _goal_parts(layout)
        elif self.images:
            self.parts = dict.fromkeys(_PLAIN_KEYS, slice(0, layout.size))
        _require_own_names(self.images)

    def space(self) -> gym.Space[Any]:
        """What one agent of one world observes."""
        if not self.parts:
            return self.layout.space()
        spaces: dict[str, gym.Space[Any]] = {image.name: image.space() for image in self.images}
        for key, where in self.parts.items():
            high = self.layout.high[where]
            spaces[key] = gym.spaces.Box(-high, high, dtype=np.float32)
        return gym.spaces.Dict(spaces)

    def join(self, vector: Floats, pictures: Pictures) -> Any:
        """The observation that a vector, (..., size), and its pictures make. It may share them."""
        if not self.parts:
            return vector
        observation = dict(pictures)
        for key, where in self.parts.items():
            observation[key] = np.ascontiguousarray(vector[..., where])
        return observation


def split(observation: Any) -> tuple[Floats, Pictures]:
    """The flat vector, (..., size), and the pictures of an observation in any form."""
    if not isinstance(observation, Mapping):
        return np.asarray(observation, np.float32), {}
    keys = vector_keys(observation)
    parts = [np.asarray(observation[key], np.float32) for key in keys]
    pictures = {name: np.asarray(each) for name, each in observation.items() if name not in keys}
    return np.concatenate(parts, axis=-1), pictures


def vector_keys(observation: Mapping[str, Any]) -> tuple[str, ...]:
    """The keys of a dict observation whose values, side by side, are the flat vector."""
    for keys in (_GOAL_KEYS, _PLAIN_KEYS):
        if all(key in observation for key in keys):
            return keys
    raise InputError(
        f"a dict observation has 'state', or else {', '.join(map(repr, _GOAL_KEYS))}; "
        f"this one has {list(observation)!r:.200}"
    )


def _goal_parts(layout: Layout) -> dict[str, slice]:
    names = [channel.name for channel in layout.channels]
    if len(names) < len(_GOAL_KEYS) or names[-2:] != [ACHIEVED, DESIRED]:
        raise InputError(
            f"a task with goals ends its observation channels with {ACHIEVED!r} and then "
            f"{DESIRED!r}, after at least one other; got {', '.join(names)}"
        )
    achieved, desired = layout.channels[-2:]
    if achieved.size != desired.size:
        raise InputError(
            f"{ACHIEVED} and {DESIRED} must have one size, got {achieved.size} and {desired.size}"
        )
    others = slice(0, layout.slices[ACHIEVED].start)
    places = (others, layout.slices[ACHIEVED], layout.slices[DESIRED])
    return dict(zip(_GOAL_KEYS, places, strict=True))


def _require_own_names(images: Sequence[ImageChannel]) -> None:
    taken = {*_PLAIN_KEYS, *_GOAL_KEYS}
    for image in images:
        if image.name in taken:
            raise InputError(f"an image channel cannot be called {image.name!r}: that key is taken")
        taken.add(image.name)
