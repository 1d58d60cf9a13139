"""A file and those that it depends on, held in memory so that they can be written elsewhere."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from fieldgym.io.atomic import write_bytes
from fieldgym.io.errors import InputError
from fieldgym.io.text import read_bytes


@dataclasses.dataclass(frozen=True)
class FileSet:
    """Files in their layout, since one names another by a relative path.

    Attributes:
        named: the relative path of the file or folder that a setting names.
        contents: each file's bytes, by relative path.
    """

    named: str
    contents: dict[str, bytes] = dataclasses.field(repr=False)

    @classmethod
    def read(cls, paths: Sequence[Path], limit: int) -> Self | None:
        """Read some files, or give `None` if they cannot be carried.

        Args:
            paths: the named file or folder, then the files that it depends on.
            limit: the most bytes in all.
        """
        places = [Path(os.path.abspath(path)) for path in paths]
        is_on_one_drive = len({place.anchor for place in places}) == 1
        size = sum(path.stat().st_size for path in set(paths) if path.is_file())
        if size > limit or not is_on_one_drive:
            return None
        root = os.path.commonpath([place.parent for place in places])
        names = [place.relative_to(root).as_posix() for place in places]
        contents = {
            name: read_bytes(path, limit)
            for name, path in zip(names, paths, strict=True)
            if not path.is_dir()
        }
        return cls(names[0], contents) if contents else None

    @property
    def size(self) -> int:
        """Bytes in all."""
        return sum(len(content) for content in self.contents.values())

    def write(self, folder: Path) -> Path:
        """Write the files under a folder, and return the path of the named one."""
        for name, content in self.contents.items():
            path = _inside(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, content)
        return _inside(folder, self.named)


def _inside(folder: Path, name: str) -> Path:
    relative = Path(name)
    if relative.anchor or ".." in relative.parts:
        raise InputError(f"the carried file {name!r} would lie outside its folder")
    return folder / relative
