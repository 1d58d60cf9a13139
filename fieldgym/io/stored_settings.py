"""A task's settings as runs and datasets store them, with copies of the files that they name."""

import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from fieldgym.io.config import Config, nested
from fieldgym.io.file_sets import FileSet
from fieldgym.io.folders import check_shape
from fieldgym.io.identity import described
from fieldgym.io.text import MEGABYTE

#: The most bytes of one setting's files that a folder carries. Larger ones stay where they are.
CARRIED_LIMIT = 64 * MEGABYTE

_COPIES = "files"


@dataclasses.dataclass(frozen=True)
class StoredFile:
    """The file or folder that a setting names.

    Attributes:
        file: its name.
        sha256: the digest of its content, and of that of the files that it depends on.
        path: where the original was.
        copy: where its copy is, relative to the folder that carries it. Empty if there is none.
    """

    file: str
    sha256: str
    path: str
    copy: str

    @property
    def identity(self) -> dict[str, str]:
        """As `Config.identity` gives it."""
        return {"file": self.file, "sha256": self.sha256}

    def locate(self, folder: Path) -> Path:
        """The copy that `folder` carries, or else the original. Its content is not checked."""
        copy = folder / self.copy
        if self.copy and (copy.exists() or not Path(self.path).exists()):
            return copy
        return Path(self.path)


def read_stored_files(path: Path, table: Any) -> dict[str, StoredFile]:
    """The `files` of the description at `path`, by the dotted names of their settings."""
    shape = {field.name: str for field in dataclasses.fields(StoredFile)}
    check_shape(path, table, dict, "files")
    check_shape(path, table, dict.fromkeys(table, shape), "files")
    return {name: StoredFile(*(record[key] for key in shape)) for name, record in table.items()}


@dataclasses.dataclass(frozen=True)
class StoredSettings:
    """Settings that are matched by name, and files that are known by their content.

    Attributes:
        config: every setting as it was given, in a nested dict.
        files: the files that settings name, by dotted name.
        file_sets: the content of those that `carry` is to write.
    """

    config: dict[str, Any]
    files: dict[str, StoredFile]
    file_sets: dict[str, FileSet] = dataclasses.field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, config: Config, identity: Mapping[str, Any]) -> Self:
        """Take a config's values, and read its files.

        Args:
            config: the settings, with their ranges.
            identity: its `identity()` when the environment was made.
        """
        files = {}
        file_sets = {}
        for name, paths in config.files().items():
            copy = ""
            file_set = FileSet.read(paths, CARRIED_LIMIT)
            if file_set:
                file_sets[name] = file_set
                copy = f"{_COPIES}/{name}/{file_set.named}"
            files[name] = StoredFile(**identity[name], path=os.path.abspath(paths[0]), copy=copy)
        values = json.loads(json.dumps(config.to_dict()))
        return cls(values, files, file_sets)

    @classmethod
    def from_json(cls, path: Path, description: Mapping[str, Any]) -> Self:
        """Take them from the description at `path`. Format 1 has no `files`, only their paths."""
        files = {} if description["format"] == 1 else description.get("files")
        return cls(description["config"], read_stored_files(path, files))

    def to_json(self) -> dict[str, Any]:
        """The keys `config` and `files` of a description."""
        files = {name: dataclasses.asdict(file) for name, file in self.files.items()}
        return {"config": self.config, "files": files}

    def continuing(self, earlier: Self, folder: Path) -> Self:
        """These settings, with the `earlier` record of each file that is `folder`'s own copy.

        So a resumed run still knows where its files came from, and does not copy them again.
        """
        own = {
            name: file
            for name, file in earlier.files.items()
            if file.copy and self.files[name].path == os.path.abspath(folder / file.copy)
        }
        config = nested({**self.config, **{name: file.path for name, file in own.items()}})
        file_sets = {name: each for name, each in self.file_sets.items() if name not in own}
        return type(self)(config, {**self.files, **own}, file_sets)

    def carry(self, folder: Path) -> None:
        """Write the copies of the files into a folder."""
        for name, file_set in self.file_sets.items():
            file_set.write(folder / _COPIES / name)

    def values(self, folder: Path) -> dict[str, Any]:
        """A nested dict for `Config.merged`, which names the copies that `folder` carries."""
        paths = {name: os.path.abspath(file.locate(folder)) for name, file in self.files.items()}
        return nested({**self.config, **paths})

    @property
    def identity(self) -> dict[str, Any]:
        """A nested dict for `Config.differences`, in which files stand as their digests."""
        digests = {name: file.identity for name, file in self.files.items()}
        return nested({**self.config, **digests})

    def differences(self, config: Config) -> list[tuple[str, Any, Any]]:
        """The name, stored value and present value of each setting on which `config` differs."""
        return config.differences(self.identity)


def as_words(difference: tuple[str, Any, Any]) -> str:
    """One of `Config.differences`, for a message: "latency = 0.1, not 0.2"."""
    name, stored, present = difference
    return f"{name} = {described(stored)}, not {described(present)}"
