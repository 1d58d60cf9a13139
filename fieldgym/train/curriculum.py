"""Settings that move, as training goes on, from an easier start to the run's own."""

import collections
import math
from typing import Any

from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import DIFFICULTIES, Entry
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.io.values import Range
from fieldgym.train.recipe import CurriculumRecipe

# The settings move in this many stages, since each change discards the resets made in advance.
_STAGES = 20
# The recent success rate is that of at most, and at least, this many episodes.
_RECENT_EPISODES = 200
_FEWEST_EPISODES = 50


class Curriculum:
    """Moves an engine's settings. Without a `start` in the recipe it leaves them alone.

    Args:
        engine: the batch, which has the run's own settings.
        recipe: where to start, and how fast to move.
        difficulty: the run's own.

    Attributes:
        steps: the agent steps that have counted towards the recipe's. A checkpoint keeps them.
        level: how far the engine's settings have moved, from 0 at the start to 1 at the run's own.
    """

    def __init__(self, engine: Engine, recipe: CurriculumRecipe, difficulty: str) -> None:
        self._engine = engine
        self._recipe = recipe
        self._recent: collections.deque[bool] = collections.deque(maxlen=_RECENT_EPISODES)
        self.steps = 0
        self.level = 1.0
        with blaming("in curriculum.start"):
            self._ends = _ends(engine.entry, engine.config, recipe.start, difficulty)
            for stage in range(_STAGES if self._ends else 0):
                engine.config.merged(self.settings(stage / _STAGES))

    @property
    def is_used(self) -> bool:
        """Whether any setting moves."""
        return bool(self._ends)

    def settings(self, level: float) -> dict[str, Any]:
        """The settings that move, by dotted name, at a level from 0 to 1."""
        return {name: _between(first, last, level) for name, (first, last) in self._ends.items()}

    def record(self, success: bool) -> None:
        """Take note of an episode that has ended."""
        self._recent.append(success)

    def advance(self, steps: int) -> None:
        """Count some more agent steps, if success allows it, and set the episodes to come."""
        if not self.is_used:
            return
        if self._succeeds_enough():
            self.steps = min(self.steps + steps, self._recipe.steps)
        level = math.floor(_STAGES * self.steps / self._recipe.steps) / _STAGES
        if level != self.level:
            self._engine.configure(self.settings(level))
            self.level = level

    def _succeeds_enough(self) -> bool:
        if self._recipe.success is None:
            return True
        episodes = len(self._recent)
        return episodes >= _FEWEST_EPISODES and sum(self._recent) / episodes > self._recipe.success


def _ends(
    entry: Entry, own: TaskConfig, start: str | dict[str, Any], difficulty: str
) -> dict[str, tuple[Any, Any]]:
    """The first and the last value of each setting that moves, by dotted name."""
    if not start:
        return {}
    if isinstance(start, str):
        first = _difficulty_over(own, entry, start, difficulty)
    else:
        first = own.merged(start)
    last_values = _values(own)
    ends = {}
    for name, value, _, is_fixed in first.leaves():
        last = last_values.get(name)
        if value == last:
            continue
        if is_fixed:
            raise InputError(
                f"{name} shapes the model or the spaces, so it cannot move: "
                "give a table of settings without it"
            )
        if not _can_move(value, last):
            raise InputError(f"{name} cannot move from {value!r} to {last!r}: only numbers can")
        ends[name] = (value, last)
    return ends


def _difficulty_over(own: TaskConfig, entry: Entry, start: str, difficulty: str) -> TaskConfig:
    """The run's settings with another difficulty's numbers. Its robot and its switches stay."""
    if start not in DIFFICULTIES:
        raise unknown("difficulty", start, DIFFICULTIES)
    own_values = _values(own)
    preset_values = _values(entry.make_config(difficulty))
    changes = {}
    for name, value, _, is_fixed in entry.make_config(start).leaves():
        if is_fixed:
            is_taken = value != preset_values.get(name)  # and then refused
        else:
            is_taken = _can_move(value, own_values.get(name))
        if is_taken:
            changes[name] = value
    return own.merged(changes)


def _values(config: TaskConfig) -> dict[str, Any]:
    return {leaf.name: leaf.value for leaf in config.leaves()}


def _can_move(first: Any, last: Any) -> bool:
    """Whether both are numbers or ranges, or equally long lists of numbers."""
    if type(first) is tuple and type(last) is tuple:
        return len(first) == len(last) and all(map(_can_move, first, last))
    return {type(first), type(last)} <= {int, float, Range}


def _between(first: Any, last: Any, level: float) -> Any:
    if level == 1 or first == last:
        return last
    if isinstance(first, Range) or isinstance(last, Range):
        return Range(*_between(_as_pair(first), _as_pair(last), level))
    if isinstance(first, tuple):
        return tuple(_between(one, other, level) for one, other in zip(first, last, strict=True))
    # In this form rounding keeps the order of a range's ends.
    value = (1 - level) * first + level * last
    return round(value) if type(last) is int else value


def _as_pair(value: float | Range) -> tuple[float, float]:
    return (value.low, value.high) if isinstance(value, Range) else (value, value)
