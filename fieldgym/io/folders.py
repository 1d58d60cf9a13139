"""What runs, datasets and sweeps share: a folder with one writer, and a versioned description in JSON."""

import contextlib
import json
import os
import reprlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from fieldgym.io.atomic import naming, require_writable, write_text
from fieldgym.io.errors import InputError
from fieldgym.io.formats import check_format
from fieldgym.io.text import MEGABYTE, read_text

_WANTED = {
    int: "a whole number, 0 or more",
    float: "a number",
    str: "text",
    dict: "an object",
    list: "a list",
}


def is_used(folder: Path) -> bool:
    """Whether it holds more than a lock and what a killed writer had begun."""
    return folder.is_dir() and any(
        name != ".lock" and not name.startswith(".partial-") for name in os.listdir(folder)
    )


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out, and remove the files that a killed one had begun. The lock dies with the process."""
    require_writable(folder)
    try:
        lock = filelock.FileLock(folder / ".lock", timeout=0).acquire()
    except filelock.Timeout:
        raise InputError(f"another process is writing to {folder}") from None
    with lock:
        for partial in folder.glob(".partial-*"):
            if partial.suffix in (
                "",
                ".csv",
                ".json",
                ".npz",
                ".png",
            ):  # a video may still be on its way
                partial.unlink(missing_ok=True)
        yield


@contextlib.contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `path` in one rename. It is for the holder of the lock."""
    partial = path.with_name(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        with naming(path, partial):
            partial.mkdir(parents=True)
            yield partial
            for each in filter(Path.is_file, partial.rglob("*")):
                with each.open("r+b") as file:
                    os.fsync(file.fileno())
            partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_text(path, json.dumps(content, indent=2) + "\n")


def read_json(
    path: Path, newest: int, shape: dict[str, Any], format_under: str | None = None
) -> dict[str, Any]:
    """A description of that `shape`, whose `format` is at the top or in the object `format_under`."""
    text = read_text(path, 64 * MEGABYTE)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged ({error})") from None
    own = content.get(format_under) if format_under and isinstance(content, dict) else content
    if not isinstance(own, dict):
        raise InputError(f"{path}: was not written by fieldgym")
    check_format(path, own.get("format"), newest)
    check_shape(path, content, shape)
    return content


def check_shape(path: Path, value: Any, shape: Any, name: str = "") -> None:
    """A shape is a type, `[shape]` for a list, or a dict with the shapes of the keys that must be there."""
    kind = shape if isinstance(shape, type) else type(shape)
    fits = type(value) is kind or (kind is float and type(value) is int and abs(value) < 1e300)
    if not fits or (kind is int and value < 0):
        raise InputError(
            f"{path}: damaged ({name or 'it'} must be {_WANTED[kind]}, got {reprlib.repr(value)})"
        )
    if isinstance(shape, list):
        for number, each in enumerate(value):
            check_shape(path, each, shape[0], f"{name}[{number}]")
    elif isinstance(shape, dict):
        for key, inner in shape.items():
            if key not in value:
                raise InputError(f"{path}: damaged ({name or 'it'} has no {key!r})")
            check_shape(path, value[key], inner, f"{name}.{key}" if name else key)
