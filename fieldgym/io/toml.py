"""Reading TOML files, with a mend for the usual slips."""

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


def read_toml(path: PathLike, version: int = 1) -> dict[str, Any]:
    """A TOML file of up to 1 MB. Its optional `format` key is checked against `version` and removed."""
    text = read_text(path, MEGABYTE)
    if _DEEP_KEY.search(text):
        raise InputError(f"{path}: nested too deeply")
    try:
        table = tomllib.loads(text)
    except ValueError as error:
        raise InputError(
            f"{path}: not valid TOML: {str(error)[:200]}{_quoted_line(text, str(error))}"
        ) from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    values = flattened(path, table)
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
        r"\\": BACKSLASH_HINT,
        "[“”‘’„]": "Use straight quotes.",
        r"= *-?\d+,\d": "Write a decimal point, and put a list in square brackets.",
        r"= *[^\W\d]": "Put text in quotes, and write true and false in lower case.",
    }
    hint = next((f". {mend}" for slip, mend in hints.items() if re.search(slip, line)), "")
    return f": {line}{hint}" if line else ""
