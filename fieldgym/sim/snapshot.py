"""The saved state of one or more worlds."""

import dataclasses
from typing import Any

import numpy as np

from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError
from fieldgym.io.text import MEGABYTE, PathLike

FORMAT = 2
_LIMIT = 2048 * MEGABYTE


@dataclasses.dataclass(frozen=True, eq=False)
class Snapshot:
    """What `get_state` returns. It continues bit for bit where the fixed settings are the same.

    Attributes:
        task: the environment's id.
        settings: its fixed settings by dotted name, a file as the digest of its content.
        arrays: (worlds, ...) each: "state" is MuJoCo's, "data.*" and "model.*" are its fields,
            "own.*" is the memory of the task and its parts, and "setting.*" is each episode's
            value of the settings that are not fixed.
    """

    task: str
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray] = dataclasses.field(repr=False)

    def __len__(self) -> int:
        return len(self.arrays["state"])

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file at `path`. It holds no pickle."""
        header = {"format": FORMAT, "task": self.task, "settings": self.settings}
        write_arrays(path, "snapshot", header, self.arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Snapshot":
        """Read the file at `path`, which `save` wrote in this release or an earlier one."""
        header, arrays = read_arrays(path, "snapshot", FORMAT, _LIMIT)
        is_described = type(header.get("task")) is str and type(header.get("settings")) is dict
        if "state" not in arrays or not is_described:
            raise InputError(
                f"{path}: the snapshot is incomplete: it needs a task, its settings and a state"
            )
        for name, values in arrays.items():
            if not values.ndim or not len(values) or values.shape[:1] != arrays["state"].shape[:1]:
                raise InputError(
                    f"{path}: the snapshot is damaged: {name} lacks a row for each world"
                )
        return cls(header["task"], header["settings"], arrays)
