"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import contextlib
import json
import os
import re
import tomllib
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fieldgym.errors import InputError, NewerFormatError

PathLike = str | os.PathLike[str]

MEGABYTE = 1 << 20
_MOST_ARRAYS = 2000
_MOST_VALUES = 10_000  # of a TOML file
_DEEPEST = 32  # levels of tables and lists
_LONGEST_LINE = 100_000  # characters
_LONG_LINE = re.compile(rf"^.{{{_LONGEST_LINE + 1}}}", re.MULTILINE)
# tomllib takes time and memory with the square of a key's parts.
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_DEEPEST}}}""")
_BACKSLASH_HINT = "In TOML, write a Windows path in single quotes, or with forward slashes."
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[BinaryIO]:
    if re.search(r"[\0-\x1f]", name := os.fspath(path)) and not os.path.exists(name):
        raise InputError(f"{name!r}: cannot be read: the name holds a control character. {_BACKSLASH_HINT}")
    try:
        with open(os.path.expanduser(name), "rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def _check_size(path: PathLike, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{path}: larger than the limit of {limit / MEGABYTE:g} MB for this kind of file")


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
    with _opened(path) as file:
        _check_size(path, os.fstat(file.fileno()).st_size, limit)
        raw = file.read(limit + 1)
    _check_size(path, len(raw), limit)  # a pipe has no size beforehand
    return raw


def read_text(path: PathLike, limit: int, lines: int | None = None) -> str:
    """A UTF-8, UTF-16, UTF-32 or Windows-1252 file as text, with `\\n` line ends and no byte order mark.

    With `lines`, it may have that many, of up to 100,000 characters each.
    """
    raw = read_bytes(path, limit)
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if raw.startswith(mark)), "utf-8")
    if encoding == "utf-8" and b"\0" in raw[:2]:
        encoding = "utf-16-be" if raw[0] == 0 else "utf-16-le"
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError:
        text = raw.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    if "\0" in text:
        hint = ". Unpack it if it is an archive, or save it as CSV if it is a workbook."
        raise InputError(f"{path}: not a text file{hint if raw.startswith(_WORKBOOK_MARKS) else ''}")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").replace("\ufeff", "").rstrip("\x1a")
    if lines is not None:
        if text.count("\n") > lines:
            raise InputError(f"{path}: has more than the limit of {lines:,} lines")
        if long := _LONG_LINE.search(text):
            number = text.count("\n", 0, long.start()) + 1
            raise InputError(f"{path}, line {number}: longer than the limit of {_LONGEST_LINE:,} characters")
    return text


def read_toml(path: PathLike, version: int = 1) -> dict[str, Any]:
    """A TOML file of up to 1 MB. Its optional `format` key is checked against `version` and removed."""
    text = read_text(path, MEGABYTE)
    if _DEEP_KEY.search(text):
        raise InputError(f"{path}: nested too deeply")
    try:
        table = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {str(error)[:200]}{_quoted_line(text, str(error))}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    values = _flattened(path, table)
    if len(values) > _MOST_VALUES:
        raise InputError(f"{path}: has more than the limit of {_MOST_VALUES:,} values")
    if any(isinstance(value, int) and value.bit_length() > 64 for value in values):
        raise InputError(f"{path}: not valid TOML: a whole number has over 64 bits")
    check_format(path, table.pop("format", version), version)
    return table


def _quoted_line(text: str, complaint: str) -> str:
    """The line that tomllib complains of, and the mend for the usual slips."""
    place = re.search(r"at line (\d+), column \d+\)$", complaint)
    line = text.split("\n")[int(place[1]) - 1 if place else -1].strip()[:80]
    hints = {
        r"\\": _BACKSLASH_HINT,
        "[“”‘’„]": "Use straight quotes.",
        r"= *-?\d+,\d": "Write a decimal point, and put a list in square brackets.",
        r"= *[^\W\d]": "Put text in quotes, and write true and false in lower case.",
    }
    hint = next((f". {mend}" for slip, mend in hints.items() if re.search(slip, line)), "")
    return f": {line}{hint}" if line else ""


def _flattened(path: PathLike, tree: object) -> list[object]:
    """Every value of nested dicts and lists, which may not go deep."""
    values: list[object] = []
    level = [tree]
    for _ in range(_DEEPEST):
        groups = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        if not (level := [value for group in groups for value in group]):
            return values
        values += level
    raise InputError(f"{path}: nested too deeply")


def check_format(path: PathLike, found: object, newest: int) -> None:
    """Refuse a file whose format version this release does not know."""
    if type(found) is not int or found < 1:
        raise InputError(f"{path}: format must be a whole number such as {newest}, got {found!r:.40}")
    if found > newest:
        raise NewerFormatError(
            f"{path}: has format {found!r:.40}, and this fieldgym reads formats up to {newest}. Upgrade fieldgym."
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


def read_arrays(
    path: PathLike, kind: str, newest: int, limit: int = 256 * MEGABYTE
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and arrays of an archive from `write_arrays`, of at most `limit` bytes. Nothing is unpickled."""
    with _opened(path) as file:
        _check_size(path, os.fstat(file.fileno()).st_size, limit)
        try:
            archive = zipfile.ZipFile(file)
            entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
            if len(entries) > _MOST_ARRAYS or sum(entry.file_size for entry in entries.values()) > limit:
                raise InputError(f"{path}: unpacks to over {limit / MEGABYTE:g} MB or {_MOST_ARRAYS:,} arrays")
            if "header" not in entries:
                raise ValueError("it has no header")
            header = dict(json.loads(_array(archive, entries.pop("header"), "U").item()))
            _flattened(path, header)
            if header.get("kind") != kind:
                raise InputError(f"{path}: holds a {header.get('kind')!s:.40}, not a {kind}")
            check_format(path, header.get("format"), newest)
            return header, {name: _array(archive, entry, "biuf") for name, entry in entries.items()}
        except InputError:
            raise
        except Exception as error:  # zipfile, zlib and NumPy's parser of headers raise a dozen kinds between them
            raise InputError(f"{path}: truncated, damaged or not a fieldgym {kind} ({error!s:.200})") from None


def _array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, kinds: str) -> np.ndarray:
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without a bound
        raise ValueError(f"{entry.filename} is not compressed as NumPy does it")
    with archive.open(entry) as file:
        values = np.lib.format.read_array(file, allow_pickle=False)
        if file.read(1):  # the checksum is tested at the end
            raise ValueError(f"{entry.filename} is longer than its shape says")
    if values.dtype.kind not in kinds:
        raise ValueError(f"{entry.filename} has the type {values.dtype}")
    return values
