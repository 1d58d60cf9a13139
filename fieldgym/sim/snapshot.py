"""The saved state of one or more worlds."""

import dataclasses
from typing import Any

import numpy as np

from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError
from fieldgym.io.text import MEGABYTE, PathLike

FORMAT = 1
_LIMIT = 2048 * MEGABYTE


@dataclasses.dataclass(frozen=True, eq=False)
class Snapshot:
    """What `get_state` returns: it continues bit for bit in an environment with the same fixed settings."""

    task: str
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray] = dataclasses.field(repr=False)

    def __len__(self) -> int:
        return len(self.arrays["state"])

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file, which holds no pickle."""
        header = {"format": FORMAT, "task": self.task, "settings": self.settings}
        write_arrays(path, "snapshot", header, self.arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Snapshot":
        header, arrays = read_arrays(path, "snapshot", FORMAT, _LIMIT)
        if "state" not in arrays or not (
            type(header.get("task")) is str and type(header.get("settings")) is dict
        ):
            raise InputError(
                f"{path}: the snapshot is incomplete: it needs a task, its settings and a state"
            )
        for name, values in arrays.items():
            if not values.ndim or not len(values) or values.shape[:1] != arrays["state"].shape[:1]:
                raise InputError(
                    f"{path}: the snapshot is damaged: {name} lacks a row for each world"
                )
        return cls(header["task"], header["settings"], arrays)
