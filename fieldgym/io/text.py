"""Reading files of bounded size, as bytes or as text."""

import codecs
import contextlib
import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from fieldgym.io.errors import InputError

PathLike = str | os.PathLike[str]

MEGABYTE = 1 << 20
_LONGEST_LINE = 100_000  # characters
_LONG_LINE = re.compile(rf"^.{{{_LONGEST_LINE + 1}}}", re.MULTILINE)
BACKSLASH_HINT = "In TOML, write a Windows path in single quotes, or with forward slashes."
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@contextlib.contextmanager
def opened(path: PathLike) -> Iterator[BinaryIO]:
    if re.search(r"[\0-\x1f]", name := os.fspath(path)) and not os.path.exists(name):
        raise InputError(
            f"{name!r}: cannot be read: the name holds a control character. {BACKSLASH_HINT}"
        )
    try:
        with open(os.path.expanduser(name), "rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def check_size(path: PathLike, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{path}: larger than the limit of {limit / MEGABYTE:g} MB for this kind of file"
        )


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
    with opened(path) as file:
        check_size(path, os.fstat(file.fileno()).st_size, limit)
        raw = file.read(limit + 1)
    check_size(path, len(raw), limit)  # a pipe has no size beforehand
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
        raise InputError(
            f"{path}: not a text file{hint if raw.startswith(_WORKBOOK_MARKS) else ''}"
        )
    text = (
        text.replace("\r\n", "\n")
        .replace("\r", "\n")
        .replace("\xa0", " ")
        .replace("\ufeff", "")
        .rstrip("\x1a")
    )
    if lines is not None:
        if text.count("\n") > lines:
            raise InputError(f"{path}: has more than the limit of {lines:,} lines")
        if long := _LONG_LINE.search(text):
            number = text.count("\n", 0, long.start()) + 1
            raise InputError(
                f"{path}, line {number}: longer than the limit of {_LONGEST_LINE:,} characters"
            )
    return text
