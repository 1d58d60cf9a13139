"""What a person's hands did during a step, and how a control is shown to them. No window is needed here."""

import collections
import dataclasses
from collections.abc import Mapping

from fieldgym.io.errors import MissingDependencyError


@dataclasses.dataclass(frozen=True)
class Inputs:
    """Keys and gamepad, by name. What is absent is 0.

    A key's value is the share of the step for which it was down, so a tap shorter than a step still counts.
    The gamepad has the axes left_x, left_y, right_x, right_y, dpad_x and dpad_y, on which left and up are
    positive, the triggers lt and rt, and the buttons a, b, x, y, lb, rb, back and start.
    """

    keys: Mapping[str, float] = dataclasses.field(default_factory=dict)
    pad: Mapping[str, float] = dataclasses.field(default_factory=dict)

    def key(self, positive: str, negative: str = "") -> float:
        return self.keys.get(positive, 0.0) - self.keys.get(negative, 0.0)

    def button(self, positive: str, negative: str = "") -> float:
        return self.pad.get(positive, 0.0) - self.pad.get(negative, 0.0)

    def axis(self, name: str, dead_zone: float = 0.15) -> float:
        """0 within the dead zone, and from there rising evenly to 1."""
        value = self.pad.get(name, 0.0)
        return max(abs(value) - dead_zone, 0.0) / (1 - dead_zone) * (1 if value > 0 else -1)


@dataclasses.dataclass(frozen=True)
class Control:
    """A row of the window's panel. `keys` are the positive and the negative one, or a single key."""

    label: str
    keys: tuple[str, ...]
    gamepad: str = ""


@dataclasses.dataclass(frozen=True)
class Hint:
    """A reading beside a control. `key` is the one that would bring it to zero, if it is far enough off."""

    text: str
    key: str = ""


class KeyClock:
    """Turns presses and releases, with their times, into shares of a step."""

    def __init__(self) -> None:
        self.down: dict[str, float] = {}  # since when
        self._seconds: dict[str, float] = collections.defaultdict(float)
        self._since = 0.0

    def press(self, key: str, now: float) -> None:
        self.down.setdefault(key, now)

    def release(self, key: str, now: float) -> None:
        self._seconds[key] += now - self.down.pop(key, now)

    def restart(self, now: float) -> None:
        self._since, self.down = now, dict.fromkeys(self.down, now)
        self._seconds.clear()

    def shares(self, now: float) -> dict[str, float]:
        """Each key's share of the time since the last call. If no time has passed, the keys that are down."""
        span, shares = now - self._since, dict.fromkeys(self.down, 1.0)
        if span > 0:
            shares = {
                key: min((self._seconds[key] + (now - self.down.get(key, now))) / span, 1.0)
                for key in {*self._seconds, *self.down}
            }
        self.restart(now)
        return {key: share for key, share in shares.items() if share > 0}


def no_display(reason: str) -> MissingDependencyError:
    return MissingDependencyError(
        f"teleop cannot open a window: {reason}. To watch a policy from another machine, use `fieldgym view --web`."
    )
