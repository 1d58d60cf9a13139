"""Reading TOML files, with a mend for the usual slips."""

import copy
import re
import tomllib
from typing import Any

from fieldgym.io.errors import InputError
from fieldgym.io.formats import DEEPEST, check_format, flattened
from fieldgym.io.text import BACKSLASH_HINT, MEGABYTE, PathLike, read_text

_MOST_VALUES = 10_000  # of a TOML file
# tomllib takes time and memory with the square of a key's parts.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{DEEPEST}}}"""
)
# A pattern in a line that cannot be parsed, and the mend. The first that matches is shown.
_USUAL_SLIPS = {
    r"\\": BACKSLASH_HINT,
    "[“”‘’„]": "Use straight quotes.",
    r"= *-?\d+,\d": "Write a decimal point, and put a list in square brackets.",
    r"= *[^\W\d]": "Put text in quotes, and write true and false in lower case.",
}


def read_toml(path: PathLike, version: int = 1) -> dict[str, Any]:
    """The tables of a TOML file.

    Args:
        path: a file of up to 1 MB.
        version: the newest format that the caller reads. The file's optional `format` key is
            checked against it, and removed.
    """
    table = _parse(path, read_text(path, MEGABYTE))
    values = flattened(path, table)
    if len(values) > _MOST_VALUES:
        raise InputError(f"{path}: has more than the limit of {_MOST_VALUES:,} values")
    if any(isinstance(value, int) and value.bit_length() > 64 for value in values):
        raise InputError(f"{path}: not valid TOML: a whole number has over 64 bits")
    check_format(path, table.pop("format", version), version)
    return table


def overlaid(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A file's tables over those of its base, key by key at every depth."""
    merged = dict(base)
    for key, value in own.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlaid(base[key], value) if both_tables else copy.deepcopy(value)
    return merged


def _parse(path: PathLike, text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):
        raise InputError(f"{path}: nested too deeply")
    try:
        return tomllib.loads(text)
    except ValueError as error:
        complaint = str(error)
        raise InputError(
            f"{path}: not valid TOML: {complaint[:200]}{_quoted_line(text, complaint)}"
        ) from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None


def _quoted_line(text: str, complaint: str) -> str:
    """The line that tomllib complains of, and the mend for the usual slips."""
    place = re.search(r"at line (\d+), column \d+\)$", complaint)
    index = int(place[1]) - 1 if place else -1  # without a place, it is the end of the file
    line = text.split("\n")[index].strip()[:80]
    if not line:
        return ""
    for slip, mend in _USUAL_SLIPS.items():
        if re.search(slip, line):
            return f": {line}. {mend}"
    return f": {line}"
