"""The saved state of one or more worlds."""

import dataclasses
from typing import Any

import numpy as np

from fieldgym.errors import InputError
from fieldgym.files import PathLike, read_arrays, write_arrays

FORMAT = 1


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
        header, arrays = read_arrays(path, "snapshot", FORMAT)
        if "state" not in arrays or not {"task", "settings"} <= header.keys():
            raise InputError(f"{path}: the snapshot is incomplete")
        return cls(header["task"], header["settings"], arrays)
