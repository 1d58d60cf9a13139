"""Reading files of bounded size, as bytes or as text."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from fieldgym.io.errors import InputError

PathLike = str | os.PathLike[str]

MEGABYTE = 1 << 20
BACKSLASH_HINT = "In TOML, write a Windows path in single quotes, or with forward slashes."

_LONGEST_LINE = 100_000  # characters
_LONG_LINE = re.compile(rf"^.{{{_LONGEST_LINE + 1}}}", re.MULTILINE)
_CONTROL_CHARACTER = re.compile(r"[\0-\x1f]")
_DOS_END_OF_FILE = "\x1a"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


@contextlib.contextmanager
def opened(path: PathLike) -> Iterator[BinaryIO]:
    """A file, open for reading. The system's errors become `InputError`s that name it."""
    name = os.fspath(path)
    if _CONTROL_CHARACTER.search(name) and not os.path.exists(name):
        raise InputError(
            f"{name!r}: cannot be read: the name holds a control character. {BACKSLASH_HINT}"
        )
    try:
        with open(os.path.expanduser(name), "rb") as file:
            yield file
    except OSError as error:
        from_windows = isinstance(error, FileNotFoundError) and "\\" in name and os.sep == "/"
        mend = ". Write its path with forward slashes." if from_windows else ""
        raise InputError(f"{name:.1000}: cannot be read: {error.strerror}{mend}") from None


def check_size(path: PathLike, size: int, limit: int) -> None:
    """Refuse a file of `size` bytes if that is above `limit`."""
    if size > limit:
        raise InputError(
            f"{path}: larger than the limit of {limit / MEGABYTE:g} MB for this kind of file"
        )


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
    with opened(path) as file:
        check_size(path, os.fstat(file.fileno()).st_size, limit)
        content = file.read(limit + 1)
    check_size(path, len(content), limit)  # a pipe has no size beforehand
    return content


def read_text(
    path: PathLike, limit: int, lines: int | None = None, *, may_be_cut: bool = False
) -> str:
    """A file's text, with `\\n` line ends, plain spaces and no byte order mark.

    Args:
        path: a file in UTF-8, in Windows-1252, or in UTF-16 or UTF-32 with a byte order mark.
        limit: the most bytes that it may have.
        lines: the most lines that it may have, each of up to 100,000 characters. By default,
            neither is bounded.
        may_be_cut: whether to drop zeros at the end, which a loss of power leaves in place of the
            last block. A log is of use without its end, but settings or a model would be wrong.
    """
    from charset_normalizer import from_bytes

    # The library judges an encoding by how much like prose the result is, which misleads it on
    # short files of numbers. Given no sample to judge, it takes the first that decodes.
    # That rules out UTF-16 without a byte order mark, as which nearly any bytes decode.
    match = from_bytes(
        read_bytes(path, limit),
        steps=1,
        chunk_size=0,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    text = str(match).rstrip("\0") if may_be_cut else str(match)
    if match is None or "\0" in text:
        raise InputError(
            f"{path}: not a text file. Unpack it if it is an archive, save it as CSV if it is a "
            "workbook, and save it as UTF-8 if it is UTF-16 without a byte order mark."
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    text = text.replace("\N{BYTE ORDER MARK}", "")  # files that were joined have several
    text = text.rstrip(_DOS_END_OF_FILE)
    if lines is not None:
        _check_lines(path, text, lines)
    return text


def _check_lines(path: PathLike, text: str, most: int) -> None:
    if text.count("\n") > most:
        raise InputError(f"{path}: has more than the limit of {most:,} lines")
    long_line = _LONG_LINE.search(text)
    if long_line:
        number = text.count("\n", 0, long_line.start()) + 1
        raise InputError(
            f"{path}, line {number}: longer than the limit of {_LONGEST_LINE:,} characters"
        )
