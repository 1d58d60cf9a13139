"""Knowing a setting by its value, or by the content of the files that it names."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fieldgym.io.text import opened

#: From a setting's value to the files that it depends on, the one that it names first.
FileLister = Callable[[Any], Sequence[Path]]


def named_file(value: Any) -> list[Path]:
    """The one file that a string names, or the folder and all that it holds."""
    if not (isinstance(value, str) and value):
        return []
    path = Path(value).expanduser()
    return [path, *sorted(each for each in path.rglob("*") if each.is_file())]


def identify(value: Any, files: Sequence[Path] = ()) -> Any:
    """A value as JSON holds it. One that names `files` is their first's name and their digest."""
    if not files:
        return json.loads(json.dumps(value, default=vars))
    digest = hashlib.sha256()
    for path in files:
        if not path.is_dir():
            with opened(path) as file:
                content = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
            digest.update(content.digest())
    return {"file": files[0].name, "sha256": digest.hexdigest()}


def is_file(identity: Any) -> bool:
    """Whether a value from `identify` stands for files."""
    return isinstance(identity, dict) and identity.keys() == {"file", "sha256"}


def agree(first: Any, second: Any) -> bool:
    """Whether two values from `identify` are the same setting. Files' names do not count."""
    if is_file(first) and is_file(second):
        return bool(first["sha256"] == second["sha256"])
    return bool(first == second)


def described(identity: Any) -> str:
    """A value from `identify`, for a message."""
    if is_file(identity):
        return f"{identity['file']!r} (content {identity['sha256']!s:.8})"
    return f"{identity!r:.80}"
