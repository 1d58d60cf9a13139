"""What runs, datasets and sweeps share: a folder with one writer, and a description in JSON."""

import contextlib
import json
import os
import reprlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock

from fieldgym.io.atomic import PARTIAL, flush_to_disk, naming, require_writable, write_text
from fieldgym.io.errors import InputError
from fieldgym.io.formats import check_format, flattened
from fieldgym.io.text import MEGABYTE, read_text

LOCK = ".lock"

_JSON_LIMIT = 64 * MEGABYTE
_LARGEST_FLOAT = 1e300
# What the holder of a lock writes. A video may be on its way into the folder without the lock.
_OWN_SUFFIXES = ("", ".csv", ".json", ".npz", ".png")
_WANTED = {
    int: "a whole number, 0 or more",
    float: "a number",
    str: "text",
    dict: "an object",
    list: "a list",
}


def is_used(folder: Path) -> bool:
    """Whether a folder holds more than a lock and what a killed writer had begun."""
    if not folder.is_dir():
        return False
    return any(name != LOCK and not name.startswith(PARTIAL) for name in os.listdir(folder))


@contextlib.contextmanager
def locked(folder: Path, check: Callable[[], object]) -> Iterator[None]:
    """Keep other writers out, and remove the files that a killed one had begun.

    The lock dies with the process.

    Args:
        folder: where to write. It is created if need be.
        check: raises `InputError` if the folder holds something that must not be written over.
            It is called before the lock is taken, so that none is left in a stranger's folder,
            and again under the lock, since another writer may have finished in between.
    """
    check()
    require_writable(folder)
    try:
        lock = filelock.FileLock(folder / LOCK, timeout=0).acquire()
    except filelock.Timeout:
        raise InputError(f"another process is writing to {folder}") from None
    with lock:
        check()
        for partial in folder.glob(f"{PARTIAL}-*"):
            if partial.suffix in _OWN_SUFFIXES:
                partial.unlink(missing_ok=True)
        yield


@contextlib.contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `path` in one rename. It is for the holder of the lock."""
    partial = path.with_name(PARTIAL)
    shutil.rmtree(partial, ignore_errors=True)
    try:
        with naming(path, partial):
            partial.mkdir(parents=True)
            yield partial
            for each in partial.rglob("*"):
                if each.is_file():
                    flush_to_disk(each)
            partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def remove_folder(path: Path) -> None:
    """Remove a folder, so that a kill leaves no part of it under its name."""
    shutil.rmtree(path.rename(path.with_name(PARTIAL)))


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Write a description atomically."""
    write_text(path, json.dumps(content, indent=2) + "\n")


def read_json(
    path: Path, newest: int, shape: dict[str, Any], format_under: str | None = None
) -> dict[str, Any]:
    """Read a description of up to 64 MB.

    Args:
        path: the file.
        newest: the highest `format` that this release reads.
        shape: what it must hold, as `check_shape` takes it.
        format_under: the key of the object that holds `format`, if that is not at the top.
    """
    text = read_text(path, _JSON_LIMIT)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged ({error})") from None
    flattened(path, content)
    ours = content
    if format_under and isinstance(content, dict):
        ours = content.get(format_under)
    if not isinstance(ours, dict):
        raise InputError(f"{path}: was not written by fieldgym")
    check_format(path, ours.get("format"), newest)
    check_shape(path, content, shape)
    return content


def check_shape(path: Path, value: Any, shape: Any, name: str = "") -> None:
    """Refuse a value that was read from JSON and is of the wrong kind.

    Args:
        path: the file that it came from, for the message.
        value: the value.
        shape: a type, `[shape]` for a list, or a dict with the shapes of the keys that must be
            there.
        name: where the value stands in the file.
    """
    kind = shape if isinstance(shape, type) else type(shape)
    if not _is_of_kind(value, kind):
        raise InputError(
            f"{path}: damaged ({name or 'it'} must be {_WANTED[kind]}, got {reprlib.repr(value)})"
        )
    if isinstance(shape, list):
        for number, each in enumerate(value):
            check_shape(path, each, shape[0], f"{name}[{number}]")
    elif isinstance(shape, dict):
        for key, inner_shape in shape.items():
            if key not in value:
                raise InputError(f"{path}: damaged ({name or 'it'} has no {key!r})")
            check_shape(path, value[key], inner_shape, f"{name}.{key}" if name else key)


def _is_of_kind(value: Any, kind: type) -> bool:
    if type(value) is int and kind is float:
        return abs(value) < _LARGEST_FLOAT
    if type(value) is int and kind is int:
        return value >= 0
    return type(value) is kind
