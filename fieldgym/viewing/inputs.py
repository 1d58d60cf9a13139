"""What a person's hands did during a step, and how a control is shown. No window is needed."""

import collections
import dataclasses
from collections.abc import Mapping

from fieldgym.io.errors import MissingDependencyError


@dataclasses.dataclass(frozen=True)
class Inputs:
    """Keys and gamepad, by name. What is absent is 0.

    Attributes:
        keys: the share of the step for which each key was down, so that a tap shorter than a step
            still counts.
        pad: the axes left_x, left_y, right_x, right_y, dpad_x and dpad_y, on which left and up are
            positive; the triggers lt and rt; and the buttons a, b, x, y, lb, rb, back and start.
    """

    keys: Mapping[str, float] = dataclasses.field(default_factory=dict)
    pad: Mapping[str, float] = dataclasses.field(default_factory=dict)

    def key(self, positive: str, negative: str = "") -> float:
        """One key less its opposite, from -1 to 1."""
        return self.keys.get(positive, 0.0) - self.keys.get(negative, 0.0)

    def button(self, positive: str, negative: str = "") -> float:
        """One of the gamepad's buttons less its opposite, from -1 to 1."""
        return self.pad.get(positive, 0.0) - self.pad.get(negative, 0.0)

    def axis(self, name: str, dead_zone: float = 0.15) -> float:
        """A stick's axis: 0 within the dead zone, and from there rising evenly to -1 or 1."""
        value = self.pad.get(name, 0.0)
        size = max(abs(value) - dead_zone, 0.0) / (1 - dead_zone)
        return size if value > 0 else -size


@dataclasses.dataclass(frozen=True)
class Control:
    """A row of the window's panel.

    Attributes:
        label: what it does.
        keys: the positive and the negative key, or a single one.
        gamepad: what does the same on a gamepad, in words.
    """

    label: str
    keys: tuple[str, ...]
    gamepad: str = ""


@dataclasses.dataclass(frozen=True)
class Hint:
    """A reading beside a control.

    Attributes:
        text: the reading.
        key: the one that would bring it to zero, if it is far enough off.
    """

    text: str
    key: str = ""


class KeyClock:
    """Turns presses and releases into shares of a step. Every `now` is in s, on one clock.

    Attributes:
        down: the keys that are down, each with the time from which it still has to be counted.
    """

    def __init__(self) -> None:
        self.down: dict[str, float] = {}
        self._released: dict[str, float] = collections.defaultdict(float)  # s that each was down
        self._step_began = 0.0

    def press(self, key: str, now: float) -> None:
        self.down.setdefault(key, now)

    def release(self, key: str, now: float) -> None:
        self._released[key] += now - self.down.pop(key, now)

    def restart(self, now: float) -> None:
        """Begin a step, and forget all but which keys are down."""
        self._step_began = now
        self.down = dict.fromkeys(self.down, now)
        self._released.clear()

    def shares(self, now: float) -> dict[str, float]:
        """End a step, and give each key's share of it. In a step of no length, a held key has 1."""
        length = now - self._step_began
        shares = dict.fromkeys(self.down, 1.0)
        if length > 0:
            for key in {*self._released, *self.down}:
                still_held = now - self.down.get(key, now)
                shares[key] = min((self._released[key] + still_held) / length, 1.0)
        self.restart(now)
        return {key: share for key, share in shares.items() if share > 0}


def no_display(reason: str) -> MissingDependencyError:
    """The error for a teleoperation window that cannot open."""
    return MissingDependencyError(
        f"teleop cannot open a window: {reason}. "
        "To watch a policy from another machine, use `fieldgym view --web`."
    )
