"""The base of every set of controls, and the one that serves any task."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldgym.agents.loading import load
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats
from fieldgym.viewing.inputs import Control, Hint, Inputs

SLOW = Control("slowly, while held", ("shift",))
SLOW_SHARE = 0.25  # of the full speed

# The positive and the negative key of each action, in order.
_LETTER_PAIRS = ("ws", "ad", "rf", "ik", "jl", "uo", "qe", "zx", "cv", "tg", "yh", "bn")
_KEY_PAIRS = (*_LETTER_PAIRS, "12", "34", "56", "78", "90")
_STICKS = {
    "left_y": "left stick ↕",
    "left_x": "left stick ↔",
    "right_y": "right stick ↕",
    "right_x": "right stick ↔",
}


class Pilot:
    """Turns a person's inputs into actions. A subclass writes `setup`, `command` and `readings`.

    Args:
        engine: one world. In a team the person drives the first agent, and a shipped policy the
            others.

    Attributes:
        controls: the rows of the window's panel.
        task: the running task, for its constants.
    """

    controls: Sequence[Control]

    def __init__(self, engine: Engine) -> None:
        self.task: Any = engine.task
        self._engine = engine
        self._teammates = None
        if engine.agents:
            self._teammates = load("scripted" if engine.entry.scripted else "idle", engine)
        self.setup()

    @staticmethod
    def patience(config: TaskConfig) -> dict[str, Any]:
        """Settings that give a person time, where the task's own limit was made for a policy."""
        return {}

    def setup(self) -> None:
        """Set `controls`."""

    def command(self, inputs: Inputs, seen: Mapping[str, Floats]) -> Floats:
        """The driven agent's action for the next step, or its first numbers.

        Args:
            inputs: what the person did during the last step.
            seen: that agent's observation, by channel.
        """
        raise NotImplementedError

    def readings(self, seen: Mapping[str, Floats]) -> dict[str, Hint]:
        """What to show beside the controls, by label. It is called once for each step."""
        return {}

    def reset(self) -> None:
        """Forget the last episode."""
        if self._teammates:
            self._teammates.reset()

    def act(self, inputs: Inputs, observation: Floats) -> Floats:
        """The engine's action, (1, size) or in a team (1, agents, size), from its observation."""
        size = self._engine.actions.size
        if self._teammates:
            action = self._teammates(observation)
        else:
            action = np.zeros((*self._engine.lead, size), np.float32)
        command = np.clip(self.command(inputs, self._seen(observation)), -1, 1)
        first_agent = action.reshape(-1, size)[0]
        first_agent[: len(command)] = command
        return action

    def hints(self, observation: Floats) -> dict[str, Hint]:
        """The `readings`, from the engine's observation."""
        return self.readings(self._seen(observation))

    def _seen(self, observation: Floats) -> dict[str, Floats]:
        layout = self._engine.observations
        first_agent = observation.reshape(-1, layout.size)[0].astype(float)
        return {name: first_agent[where] for name, where in layout.slices.items()}


class GenericPilot(Pilot):
    """A pair of keys for each number of the action, and the sticks for the first four."""

    def setup(self) -> None:
        labels = []
        for channel in self._engine.actions.channels:
            if channel.size == 1:
                labels.append(channel.name)
            else:
                labels += [f"{channel.name} {number}" for number in range(channel.size)]
        if len(labels) > len(_KEY_PAIRS):
            raise InputError(
                f"{self._engine.entry.id} has {len(labels)} actions; "
                f"teleop has keys for {len(_KEY_PAIRS)}"
            )

        sticks = iter(_STICKS.values())
        self._axes = [
            Control(label, tuple(keys), next(sticks, ""))
            for label, keys in zip(labels, _KEY_PAIRS, strict=False)
        ]
        self.controls = [*self._axes, SLOW]

    def command(self, inputs: Inputs, seen: Mapping[str, Floats]) -> Floats:
        action = keyed(inputs, self._axes)
        for number, stick in enumerate(list(_STICKS)[: len(action)]):
            action[number] += inputs.axis(stick)
        return action


def keyed(inputs: Inputs, controls: Sequence[Control]) -> Floats:
    """(controls,), what the keys ask of each, from -1 to 1, and less while Shift is down."""
    asked = np.array([inputs.key(*control.keys) for control in controls])
    share_of_speed = 1 - (1 - SLOW_SHARE) * inputs.key("shift")
    return asked * share_of_speed
