"""The settings of each world's episode, and drawing those that are given as ranges."""

import math
import types
import zlib
from collections.abc import Collection, Mapping

import numpy as np

from fieldgym.io.config import Config
from fieldgym.io.errors import InputError
from fieldgym.io.values import Range
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.worlds import Worlds


class EpisodeSettings:
    """Every number that is not fixed, as each world's episode began with it. `None` is NaN.

    Attributes:
        tree: what a task knows as `self.episode`: the settings' tree, with an (N,) array for each.
    """

    def __init__(self, worlds: Worlds, config: Config) -> None:
        self._worlds = worlds
        self._names = list(config.episode_numbers())
        self.configure(config)
        self._values = np.tile(self._row, (worlds.count, 1))
        self._columns = dict(zip(self._names, self._values.T, strict=True))
        self.tree = _tree(self._columns)
        # A snapshot that lacks a setting is older than it, and ran as its default runs.
        defaults = _numbers(type(config)())
        for name, column in self._columns.items():
            worlds.remember(f"setting.{name}", column, defaults.get(name, column[0]))

    def configure(self, config: Config) -> None:
        """Take the settings of the episodes to come."""
        numbers = _numbers(config)
        for name in sorted(numbers.keys() ^ set(self._names)):
            raise InputError(f"{name} shapes the task: make a new environment to add or remove it")
        self._row = np.array([numbers[name] for name in self._names])
        self.ranges = config.ranges()

    def draw(self, ids: Ints) -> dict[str, Floats]:
        """Give their settings to worlds that have just been seeded.

        Each setting has a branch of the world's stream to itself. So a range changes no other
        draw, and an episode meets the same start and noise whichever settings vary.

        Returns:
            For each range, (len(ids),): how far up it each world lies, from 0 to 1.
        """
        self._values[ids] = self._row
        shares = {}
        for name, ends in self.ranges.items():
            branch = self._worlds.random.branch(ids, zlib.crc32(name.encode()))
            shares[name] = branch.uniform(np.arange(len(ids)))
            self._columns[name][ids] = [ends.at(share) for share in shares[name].tolist()]
        return shares

    def drawn(self) -> dict[str, Floats]:
        """For each range, (N,): a copy of every world's value."""
        return {name: self._columns[name].copy() for name in self.ranges}


def is_among(name: str, settings: Collection[str]) -> bool:
    """Whether a dotted name is one of `settings`, or lies in a table that is."""
    return any(name == each or name.startswith(f"{each}.") for each in settings)


def _numbers(config: Config) -> dict[str, float]:
    numbers = {}
    for name, value in config.episode_numbers().items():
        if isinstance(value, Range):
            value = value.at(0.5)
        numbers[name] = math.nan if value is None else float(value)
    return numbers


def _tree(columns: Mapping[str, Floats]) -> types.SimpleNamespace:
    root = types.SimpleNamespace()
    for name, column in columns.items():
        *path, last = name.split(".")
        node = root
        for key in path:
            node = vars(node).setdefault(key, types.SimpleNamespace())
        setattr(node, last, column)
    return root
