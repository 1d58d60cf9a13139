"""The reader of iCub taxel position files."""

import dataclasses
import math
import re
from pathlib import Path

import numpy as np

from fieldgym.io.errors import InputError, unknown
from fieldgym.io.text import MEGABYTE, PathLike, read_text
from fieldgym.physics.skin.layouts import MAX_TAXELS, Taxels

_LIMIT = 8 * MEGABYTE
_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_LARGEST = 2.0  # m from the link's origin. Beyond it, the file is not in the stated unit.
_COLUMNS = ["x", "y", "z", "nx", "ny", "nz"]
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


@dataclasses.dataclass(frozen=True, eq=False)
class PositionFile:
    """A position file: one row per channel, whose index is the taxel's id.

    Attributes:
        rows: (channels, 6) positions in metres and normals as written. A row of zeros has no position.
        groups: `taxel2Repr`, each channel's representative, negative if it is unused or thermal; or `None`.
        taxels: the channels that have a position and sense touch.
    """

    name: str
    spatial_sampling: str
    rows: np.ndarray
    groups: np.ndarray | None
    taxels: Taxels


def read_positions(path: PathLike, unit: str = "m") -> PositionFile:
    """Read a file of up to 8 MB, with a header and `[calibration]` or as rows alone."""
    if unit not in _UNITS:
        raise unknown("unit", unit, _UNITS)
    text = read_text(path, _LIMIT, MAX_TAXELS)
    lines = [
        (number, content)
        for number, line in enumerate(text.replace("\N{MINUS SIGN}", "-").split("\n"), 1)
        if (content := re.split("#|//", line, maxsplit=1)[0].replace('"', "").strip(" \t;,"))
    ]
    try:
        return _parse(lines, Path(path).stem, _UNITS[unit])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(lines: list[tuple[int, str]], default_name: str, scale: float) -> PositionFile:
    header, body = _split(lines)
    if not body:
        raise InputError("has no rows of `x y z nx ny nz`")
    rows = np.array([_row(number, line) for number, line in body])
    rows[:, :3] *= scale
    placed = rows.any(axis=1)
    for wrong, cause in (
        (placed & ~rows[:, 3:].any(axis=1), "the taxel has a position but its normal is zero"),
        (
            np.abs(rows[:, :3]).max(axis=1) > _LARGEST,
            f'the taxel is over {_LARGEST:g} m from its link. If the file is in millimetres, pass unit="mm"',
        ),
    ):
        if wrong.any():
            raise InputError(f"line {body[wrong.argmax()][0]}: {cause}")
    number, sampling = header.get("spatial_sampling", (0, "taxel"))
    if sampling.lower() not in ("taxel", "triangle"):
        raise InputError(
            f"line {number}: {unknown('spatial_sampling', sampling, ('taxel', 'triangle'))}"
        )
    groups = _groups(*header["taxel2repr"], len(rows)) if "taxel2repr" in header else None
    ids = np.flatnonzero(placed if groups is None else placed & (groups >= 0))
    if not len(ids):
        raise InputError("no taxel has a position: every row is zero or marked unused")
    name = header.get("name", (0, default_name))[1]
    return PositionFile(
        name, sampling.lower(), rows, groups, Taxels(rows[ids, :3], rows[ids, 3:], ids)
    )


def _split(
    lines: list[tuple[int, str]],
) -> tuple[dict[str, tuple[int, str]], list[tuple[int, str]]]:
    """The header's values by key, and the lines of the table."""
    marks = [
        k for k, (_, line) in enumerate(lines) if line.replace(" ", "").lower() == "[calibration]"
    ]
    starts = (k for k, (_, line) in enumerate(lines) if _NUMBER.fullmatch(_fields(line)[0]))
    first = marks[0] + 1 if marks else next(starts, len(lines))
    header: dict[str, tuple[int, str]] = {}
    continued: list[str] = []  # the further lines of taxel2Repr's list
    unclosed = False
    for number, line in lines[:first]:
        if unclosed and line[0] != "[":
            continued.append(line)
            unclosed = ")" not in line
            continue
        fields = _fields(line)
        if (
            len(fields) == 6
            and sum(bool(_NUMBER.fullmatch(each)) for each in fields[1:]) == 5
            and "(" not in line
        ):
            # Taking a damaged row for a title would shift every id after it.
            _row(number, line)
            raise InputError(f"line {number}: a row of numbers stands above [calibration]")
        key, *value = re.split(r"[\s;,=]+|(?=\()", line, maxsplit=1)
        key = key.lower()
        header[key] = (number, "".join(value))
        unclosed = key == "taxel2repr" and "(" in line and ")" not in line
    if continued:
        number, start = header["taxel2repr"]
        header["taxel2repr"] = (number, " ".join([start, *continued]))
    if first < len(lines) and _fields(lines[first][1].lower()) == _COLUMNS:
        first += 1
    return header, lines[first:]


def _fields(line: str) -> list[str]:
    """Commas separate fields only where nothing else does, and are otherwise decimal commas."""
    fields = [each.rstrip(",") for each in re.split(r"[\s;]+", line)]
    return line.split(",") if len(fields) == 1 else [each for each in fields if each] or [line]


def _row(number: int, line: str) -> list[float]:
    fields = _fields(line)
    if len(fields) != len(_COLUMNS):
        raise InputError(
            f"line {number}: expected six numbers, x y z nx ny nz, and found {len(fields)} field(s)"
        )
    values = [
        float(each.replace(",", ".")) if _NUMBER.fullmatch(each) else math.nan for each in fields
    ]
    for column, field, value in zip(_COLUMNS, fields, values, strict=True):
        if not abs(value) < 1e100:
            raise InputError(f"line {number}: {column} must be a finite number, got {field[:40]!r}")
    return values


def _groups(number: int, text: str, rows: int) -> np.ndarray:
    if not (text.startswith("(") and text.endswith(")")):
        raise InputError(f"line {number}: taxel2Repr must be a list in parentheses")
    entries = re.findall(r"[^\s;,]+", text[1:-1])
    for entry in entries:
        if not re.fullmatch(r"-?[0-9]{1,9}", entry):
            raise InputError(f"line {number}: taxel2Repr holds whole numbers, got {entry[:40]!r}")
    if len(entries) != rows:
        raise InputError(
            f"line {number}: taxel2Repr lists {len(entries)} channels, but the file has {rows} rows. Is it cut short?"
        )
    return np.array([int(entry) for entry in entries])
