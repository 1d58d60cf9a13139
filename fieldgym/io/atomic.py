"""Writing files whole or not at all."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike

#: How the name of everything that is still being written begins.
PARTIAL = ".partial"


@contextlib.contextmanager
def naming(path: PathLike, partial: PathLike = "") -> Iterator[None]:
    """Put `path` into an `OSError` that names no file, as that of a full disk does not.

    Args:
        path: the file or folder that the block writes.
        partial: its temporary stand-in, whose name would mean nothing to the user.
    """
    try:
        yield
    except OSError as error:
        is_ours = not error.filename or Path(str(error.filename)).is_relative_to(partial or path)
        if error.errno and is_ours:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


@contextlib.contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A temporary path to write to, which replaces `path` only if the block finishes."""
    target = Path(path)
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {target.parent}")
    partial = target.with_name(_partial_name() + target.suffix)
    try:
        with naming(target, partial):
            yield partial
            flush_to_disk(partial)
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_bytes(path: PathLike, content: bytes) -> None:
    """Write bytes atomically."""
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def flush_to_disk(path: Path) -> None:
    """Wait until a file's content would outlast a power cut."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def require_writable(folder: PathLike) -> None:
    """Create `folder` if need be, and prove that files can be written in it."""
    probe = Path(folder) / _partial_name()
    try:
        probe.parent.mkdir(parents=True, exist_ok=True)
        try:
            probe.write_bytes(b"0")
        finally:
            probe.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write to {folder}: {error.strerror}. Choose another place."
        ) from None


def _partial_name() -> str:
    return f"{PARTIAL}-{uuid.uuid4().hex[:8]}"
