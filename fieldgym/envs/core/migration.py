"""Snapshots of format 1, as format 2.

Format 1 held each episode's settings as the columns of one array, and did not name them.
`format1_settings.json` has the names for the ids of that release. A name that ends in "?" had a
column only while its setting was not `None`.
"""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fieldgym.io.config import Config
from fieldgym.io.errors import InputError
from fieldgym.sim.snapshot import Snapshot

_UNNAMED = "own.settings"


def upgraded_arrays(snapshot: Snapshot, config: Config) -> Mapping[str, np.ndarray]:
    """A snapshot's arrays, with one for each of its settings that can now differ between worlds.

    Args:
        snapshot: of any format.
        config: the settings of the environment that is to take it.
    """
    arrays = dict(snapshot.arrays)
    if _UNNAMED in arrays and "setting.time_limit" not in arrays:
        arrays |= _named(arrays.pop(_UNNAMED), snapshot.task, config)
    for name in config.episode_numbers().keys() & snapshot.settings.keys():
        once_fixed = snapshot.settings[name]
        if isinstance(once_fixed, int | float):
            arrays.setdefault(f"setting.{name}", np.full(len(snapshot), float(once_fixed)))
    return arrays


def _named(columns: np.ndarray, task: str, config: Config) -> dict[str, np.ndarray]:
    for names in _possible_columns(task, config):
        if columns.shape[1:] == (len(names),):
            return {f"setting.{name}": columns[:, n] for n, name in enumerate(names)}
    raise InputError("the snapshot does not fit this environment: its settings differ")


def _possible_columns(task: str, config: Config) -> list[list[str]]:
    numbers = config.episode_numbers()
    released = json.loads(Path(__file__).with_name("format1_settings.json").read_bytes())
    if task not in released:  # a user's own task, whose settings are in their own order
        return [[name for name, value in numbers.items() if value is not None]]
    names = released[task].split()
    always = [name for name in names if not name.endswith("?")]
    every = [name.removesuffix("?") for name in names]
    set_here = [name for name in every if name in always or numbers[name] is not None]
    return [set_here, always, every]
