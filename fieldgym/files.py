"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import contextlib
import json
import os
import tomllib
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fieldgym.errors import InputError

PathLike = str | os.PathLike[str]

MEGABYTE = 1 << 20
_ARCHIVE_LIMIT = 2048 * MEGABYTE
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
    try:
        with Path(path).expanduser().open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(raw) > limit:
        raise InputError(f"{path}: larger than the limit of {limit / MEGABYTE:g} MB for this kind of file")
    return raw


def read_text(path: PathLike, limit: int) -> str:
    """A UTF-8, UTF-16, UTF-32 or Windows-1252 file as text, with `\\n` line ends and no byte order mark."""
    raw = read_bytes(path, limit)
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if raw.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in raw[:2]:
        encoding = "utf-16-be" if raw[0] == 0 else "utf-16-le"
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").rstrip("\x1a")


def read_toml(path: PathLike, version: int = 1) -> dict[str, Any]:
    """A TOML file of up to 1 MB. Its optional `format` key is checked against `version` and removed."""
    try:
        table = tomllib.loads(read_text(path, MEGABYTE))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    check_format(path, table.pop("format", version), version)
    return table


def check_format(path: PathLike, found: object, newest: int) -> None:
    """Refuse a file whose format version this release does not know."""
    if type(found) is not int or found < 1:
        raise InputError(f"{path}: format must be a whole number such as {newest}, got {found!r}")
    if found > newest:
        raise InputError(
            f"{path}: has format {found!r}, and this fieldgym reads formats up to {newest}. Upgrade fieldgym."
        )


@contextlib.contextmanager
def naming(path: PathLike, partial: PathLike = "") -> Iterator[None]:
    """Put `path` into an `OSError` that names no file, as that of a full disk, or that names its stand-in."""
    try:
        yield
    except OSError as error:
        if error.errno and (not error.filename or Path(str(error.filename)).is_relative_to(partial or path)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


@contextlib.contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A temporary path to write to, which replaces `path` only if the block finishes."""
    target = Path(path)
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {target.parent}")
    partial = target.with_name(f".partial-{uuid.uuid4().hex[:8]}{target.suffix}")
    try:
        with naming(target, partial):
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def require_writable(folder: PathLike) -> None:
    """Create `folder` if need be, and prove that files can be written in it."""
    probe = Path(folder) / f".partial-{uuid.uuid4().hex[:8]}"
    try:
        probe.parent.mkdir(parents=True, exist_ok=True)
        try:
            probe.write_bytes(b"0")
        finally:
            probe.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}. Choose another place.") from None


def write_arrays(path: PathLike, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write an `.npz` archive with a JSON header, which must hold its `format` version."""
    text = json.dumps({"kind": kind, **header})
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, header=np.array(text), **arrays)


def read_arrays(path: PathLike, kind: str, newest: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and arrays of an archive from `write_arrays`. Nothing is unpickled."""
    try:
        with zipfile.ZipFile(path) as listing, np.load(path, allow_pickle=False) as archive:
            if sum(entry.file_size for entry in listing.infolist()) > _ARCHIVE_LIMIT:
                raise ValueError(f"it unpacks to over {_ARCHIVE_LIMIT // MEGABYTE} MB")
            arrays = {name: archive[name] for name in archive.files}
        header = dict(json.loads(str(arrays.pop("header"))))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError, TypeError, RuntimeError) as error:
        raise InputError(f"{path}: truncated, damaged or not a fieldgym {kind} ({error})") from None
    if header.get("kind") != kind:
        raise InputError(f"{path}: holds a {header.get('kind')}, not a {kind}")
    check_format(path, header.get("format"), newest)
    return header, arrays
