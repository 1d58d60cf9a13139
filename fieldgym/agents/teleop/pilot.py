"""The base of every set of controls, and the one that serves any task."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldgym.agents.loading import load
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.errors import InputError
from fieldgym.viewing.inputs import Control, Hint, Inputs

SLOW = Control("slowly, while held", ("shift",))
SLOW_SHARE = 0.25

_PAIRS = (
    "ws",
    "ad",
    "rf",
    "ik",
    "jl",
    "uo",
    "qe",
    "zx",
    "cv",
    "tg",
    "yh",
    "bn",
    "12",
    "34",
    "56",
    "78",
    "90",
)
_STICKS = {
    "left_y": "left stick ↕",
    "left_x": "left stick ↔",
    "right_y": "right stick ↕",
    "right_x": "right stick ↔",
}


class Pilot:
    """Drives the one world of an engine. In a team it drives the first agent, and a shipped policy the others."""

    controls: Sequence[Control]

    def __init__(self, engine: Engine) -> None:
        self.task: Any = engine.task
        self._engine = engine
        self._teammates = (
            load("scripted" if engine.entry.scripted else "idle", engine)
            if engine.task.agents
            else None
        )
        self.setup()

    @staticmethod
    def patience(config: TaskConfig) -> dict[str, Any]:
        """Settings that give a person time, where the task's own limit was made for a policy."""
        return {}

    def setup(self) -> None:
        """Set `controls`."""

    def command(self, inputs: Inputs, seen: Mapping[str, np.ndarray]) -> np.ndarray:
        """The driven agent's action for the next step, or its first numbers, from its observation by channel."""
        raise NotImplementedError

    def readings(self, seen: Mapping[str, np.ndarray]) -> dict[str, Hint]:
        """What to show beside the controls, by label. It is called once for each step."""
        return {}

    def reset(self) -> None:
        if self._teammates:
            self._teammates.reset()

    def act(self, inputs: Inputs, observation: np.ndarray) -> np.ndarray:
        """The engine's action, from its observation."""
        shape = (*self._engine.lead, self._engine.actions.size)
        action = self._teammates(observation) if self._teammates else np.zeros(shape, np.float32)
        own = np.clip(self.command(inputs, self._seen(observation)), -1, 1)
        action.reshape(-1, shape[-1])[0, : len(own)] = own
        return action

    def hints(self, observation: np.ndarray) -> dict[str, Hint]:
        return self.readings(self._seen(observation))

    def _seen(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        row = observation.reshape(-1, observation.shape[-1])[0].astype(float)
        return {name: row[where] for name, where in self._engine.observations.slices.items()}


class GenericPilot(Pilot):
    """A pair of keys for each number of the action, and the sticks for the first four."""

    def setup(self) -> None:
        labels = [
            channel.name if channel.size == 1 else f"{channel.name} {number}"
            for channel in self._engine.actions.channels
            for number in range(channel.size)
        ]
        if len(labels) > len(_PAIRS):
            raise InputError(
                f"{self._engine.entry.id} has {len(labels)} actions; teleop has keys for {len(_PAIRS)}"
            )
        sticks = [*_STICKS.values()] + [""] * len(labels)
        self._axes = [Control(label, tuple(_PAIRS[n]), sticks[n]) for n, label in enumerate(labels)]
        self.controls = [*self._axes, SLOW]

    def command(self, inputs: Inputs, seen: Mapping[str, np.ndarray]) -> np.ndarray:
        action = keyed(inputs, self._axes)
        action[: len(_STICKS)] += [inputs.axis(name) for name in _STICKS][: len(action)]
        return action


def keyed(inputs: Inputs, controls: Sequence[Control]) -> np.ndarray:
    """What the keys ask of each control, from -1 to 1, and less while Shift is down."""
    return np.array([inputs.key(*control.keys) for control in controls]) * (
        1 - (1 - SLOW_SHARE) * inputs.key("shift")
    )
