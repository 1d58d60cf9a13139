"""What a task was when results were measured on it, and whether it has changed since."""

import contextlib
import dataclasses
from typing import Any

import numpy as np

from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.seeds import evaluation_seed
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.stored_settings import as_words
from fieldgym.sim.arrays import Floats

#: As in `fieldgym eval --seed`. It chooses the benchmark's episodes.
SEED = 0

_WORLDS = 4
# So few that contact magnifies another processor's rounding to only a twentieth of the tolerance.
_STEPS = 10
_RELATIVE_TOLERANCE = 1e-3
_ABSOLUTE_TOLERANCE = 1e-6


@dataclasses.dataclass(frozen=True)
class Conditions:
    """A task at one difficulty.

    Attributes:
        settings: every setting, by dotted name.
        opening: a checksum for each channel and each reward term, over the first steps of the
            first episodes under fixed actions.
    """

    settings: dict[str, Any]
    opening: dict[str, float]

    @classmethod
    def of(cls, entry: Entry, difficulty: str) -> "Conditions":
        """The task as it is today."""
        config = entry.make_config(difficulty)
        return cls(config.identity(), _opening(entry, config))

    def changes(self, entry: Entry, difficulty: str) -> list[str]:
        """How today's task differs, in words. A new setting that changes nothing is no change."""
        config = entry.make_config(difficulty)
        changes = [as_words(each) for each in config.differences(self.settings)]
        today = _opening(entry, config)
        for name in dict.fromkeys([*self.opening, *today]):
            before = self.opening.get(name, np.nan)
            now = today.get(name, np.nan)
            if not np.isclose(now, before, _RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE):
                changes.append(f"its first steps differ in {name}")
        return changes


def changed_settings(entry: Entry, difficulty: str, config: TaskConfig) -> dict[str, Any]:
    """The settings in which `config` departs from a difficulty's, by dotted name.

    Those that follow from others, as load limits do from the robot, are left out.
    """
    leaves = {leaf.name: leaf for leaf in config.leaves()}
    departures = config.differences(entry.make_config(difficulty).identity())
    fixed = {name: now for name, _, now in departures if name in leaves and leaves[name].fixed}
    implied = entry.make_config(difficulty, {name: leaves[name].value for name in fixed})
    return fixed | {name: now for name, _, now in config.differences(implied.identity())}


def _opening(entry: Entry, config: TaskConfig) -> dict[str, float]:
    with contextlib.closing(Engine(entry, config, _WORLDS, 1)) as engine:
        shape = (_STEPS, *engine.lead, engine.actions.size)
        steps = [engine.reset(seed=evaluation_seed(SEED))]
        for action in _pattern(shape) - 1:
            step = engine.step(action)
            steps.append(step)
            if (ended := step.terminated | step.truncated).any():
                engine.reset(ended)

        observations = np.array([step.observation for step in steps])
        sums = {
            name: _checksum(observations[..., place])
            for name, place in engine.observations.slices.items()
        }
        for term in engine.blueprint.reward_terms:
            key = f"reward_{term}"
            sums[key] = _checksum(np.array([step.info[key] for step in steps[1:]]))
    return sums


def _checksum(values: Floats) -> float:
    """Weighted by place and by sign, so that a swap or a flip changes it and nothing cancels."""
    sizes = np.abs(values) + 0.5 * values
    return float(f"{np.sum(_pattern(values.shape) * sizes):.7g}")


def _pattern(shape: tuple[int, ...]) -> Floats:
    """Irregular numbers from 0.5 to 1.5, which depend on no random generator."""
    return 1 + 0.5 * np.sin(np.arange(np.prod(shape)) ** 1.5).reshape(shape)
