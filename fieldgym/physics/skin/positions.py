"""The reader of iCub taxel position files."""

import dataclasses
import functools
import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fieldgym.io.errors import InputError, blaming, unknown, warn_of
from fieldgym.io.text import MEGABYTE, PathLike, read_text
from fieldgym.physics.skin.layouts import MAX_TAXELS, Taxels
from fieldgym.physics.skin.normals import are_placeholders, completed_normals
from fieldgym.sim.arrays import Floats, Ints

_LIMIT = 8 * MEGABYTE
_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_FARTHEST = 2.0  # m from the link's origin. Beyond it, the file is not in the stated unit.
_LARGEST = 1e100  # so that arithmetic on the rows cannot overflow
_SAMPLINGS = ("taxel", "triangle")
_UNUSED = -1  # in taxel2Repr

_COLUMNS = ["x", "y", "z", "nx", "ny", "nz"]
_POSITION = slice(0, 3)
_NORMAL = slice(3, 6)
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


@dataclasses.dataclass(frozen=True, eq=False)
class PositionFile:
    """A position file: one row per channel, whose index is the taxel's id.

    Attributes:
        name: the skin part's name, or else the file's.
        spatial_sampling: "taxel" or "triangle".
        rows: (channels, 6) positions in metres, and normals as written. A row of zeros has no
            position, and a normal of zeros was not given.
        groups: (channels,) from `taxel2Repr`, each channel's representative, negative if it is
            unused or thermal; or `None`.
        ids: (taxels,) the channels that have a position and sense touch.
    """

    name: str
    spatial_sampling: str
    rows: Floats
    groups: Ints | None
    ids: Ints
    _path: str = dataclasses.field(default="", repr=False)

    @functools.cached_property
    def taxels(self) -> Taxels:
        """The channels of `ids`. Normals that the file lacks are estimated from the points."""
        with blaming(self._path):
            return self._make_taxels()

    def _make_taxels(self) -> Taxels:
        positions = self.rows[self.ids, _POSITION]
        normals = self.rows[self.ids, _NORMAL]
        lacking = np.count_nonzero(~normals.any(axis=1))
        if lacking:
            normals = completed_normals(positions, normals)
            warn_of(self._path, f"{lacking} taxel(s) have no normal, so theirs are estimated")
        elif are_placeholders(positions, normals):
            warn_of(
                self._path,
                "every taxel has the same normal, though they lie on no surface that faces that "
                "way. Set the normals to 0 to have them estimated.",
            )
        return Taxels(positions, normals, self.ids)


class _Line(NamedTuple):
    number: int
    text: str

    def error(self, problem: object) -> InputError:
        return InputError(f"line {self.number}: {problem}")


def read_positions(path: PathLike, unit: str = "m") -> PositionFile:
    """Read a file of rows `x y z nx ny nz`, or `x y z`, perhaps below a header.

    Args:
        path: a file of up to 8 MB.
        unit: that of its positions: "m", "cm" or "mm".
    """
    if unit not in _UNITS:
        raise unknown("unit", unit, _UNITS)
    lines = _content_lines(read_text(path, _LIMIT, MAX_TAXELS))
    with blaming(path):
        return _parse(path, lines, _UNITS[unit])


def _content_lines(text: str) -> list[_Line]:
    """The lines that hold something, without comments and what a spreadsheet adds."""
    lines = []
    for number, line in enumerate(text.replace("\N{MINUS SIGN}", "-").split("\n"), 1):
        before_comment = re.split("#|//", line, maxsplit=1)[0]
        content = before_comment.replace('"', "").strip(" \t;,")
        if content:
            lines.append(_Line(number, content))
    return lines


def _parse(path: PathLike, lines: list[_Line], scale: float) -> PositionFile:
    start = _table_start(lines)
    header = _header(lines[:start])
    rows = _rows(lines[start:], scale)

    sampling = header.get("spatial_sampling", _Line(0, "taxel"))
    if sampling.text.lower() not in _SAMPLINGS:
        raise sampling.error(unknown("spatial_sampling", sampling.text, _SAMPLINGS))
    groups = _groups(header["taxel2repr"], rows) if "taxel2repr" in header else None
    sensing = rows.any(axis=1)
    if groups is not None:
        sensing &= groups >= 0
    if not sensing.any():
        raise InputError("no taxel has a position: every row is zero or marked unused")
    name = header["name"].text if "name" in header else Path(path).stem
    ids = np.flatnonzero(sensing)
    return PositionFile(name, sampling.text.lower(), rows, groups, ids, str(path))


def _table_start(lines: list[_Line]) -> int:
    """The index of the line after `[calibration]`, or else of the first line of numbers."""
    for index, line in enumerate(lines):
        if line.text.replace(" ", "").lower() == "[calibration]":
            return index + 1
    in_list = False
    for index, line in enumerate(lines):
        if not in_list and _NUMBER.fullmatch(_fields(line.text)[0]):
            return index
        in_list = (in_list or "(" in line.text) and ")" not in line.text
    return len(lines)


def _header(lines: list[_Line]) -> dict[str, _Line]:
    """The header's values, by their keys in lower case."""
    header: dict[str, _Line] = {}
    rest_of_list: list[str] = []  # taxel2Repr may run over several lines
    in_list = False
    for line in lines:
        if in_list and not line.text.startswith("["):
            rest_of_list.append(line.text)
            in_list = ")" not in line.text
            continue
        if _is_like_a_row(line):
            # Taking a damaged row for a title would shift every id after it.
            _numbers(line, len(_fields(line.text)))
            raise line.error("a row of numbers stands above [calibration]")
        key, *value = re.split(r"[\s;,=]+|(?=\()", line.text, maxsplit=1)
        header[key.lower()] = _Line(line.number, "".join(value))
        in_list = key.lower() == "taxel2repr" and "(" in line.text and ")" not in line.text
    if rest_of_list:
        first = header["taxel2repr"]
        header["taxel2repr"] = _Line(first.number, " ".join([first.text, *rest_of_list]))
    return header


def _is_like_a_row(line: _Line) -> bool:
    """Whether a line is a row of numbers, if perhaps with its first one damaged."""
    first, *others = _fields(line.text)
    if "(" in line.text or not all(_NUMBER.fullmatch(field) for field in others):
        return False
    return len(others) == 5 or (len(others) == 2 and not first.isalpha())


def _fields(text: str) -> list[str]:
    """Commas separate fields only where nothing else does, and are otherwise decimal commas."""
    fields = [field.rstrip(",") for field in re.split(r"[\s;]+", text)]
    if len(fields) == 1:
        return text.split(",")
    return [field for field in fields if field] or [text]


def _rows(lines: list[_Line], scale: float) -> Floats:
    """(channels, 6) from the lines of the table."""
    if lines and _fields(lines[0].text.lower()) in (_COLUMNS, _COLUMNS[_POSITION]):
        lines = lines[1:]
    if not lines:
        raise InputError("has no rows of `x y z nx ny nz`")
    has_normals = any(len(_fields(line.text)) > 3 for line in lines)
    count = 6 if has_normals else 3
    rows = np.zeros((len(lines), 6))
    rows[:, :count] = [_numbers(line, count) for line in lines]
    rows[:, _POSITION] *= scale
    too_far = np.abs(rows[:, _POSITION]).max(axis=1) > _FARTHEST
    if too_far.any():
        raise lines[too_far.argmax()].error(
            f"the taxel is over {_FARTHEST:g} m from its link. "
            'If the file is in millimetres, pass unit="mm"'
        )
    return rows


def _numbers(line: _Line, count: int) -> list[float]:
    fields = _fields(line.text)
    if len(fields) != count:
        expected = "six numbers, x y z nx ny nz" if count == 6 else "three numbers, x y z"
        raise line.error(f"expected {expected}, and found {len(fields)} field(s)")
    values = []
    for column, field in zip(_COLUMNS, fields, strict=False):
        value = float(field.replace(",", ".")) if _NUMBER.fullmatch(field) else math.inf
        if abs(value) >= _LARGEST:
            raise line.error(f"{column} must be a finite number, got {field[:40]!r}")
        values.append(value)
    return values


def _groups(line: _Line, rows: Floats) -> Ints:
    """(channels,) from taxel2Repr, which need not be as long as the table."""
    if not (line.text.startswith("(") and line.text.endswith(")")):
        raise line.error("taxel2Repr must be a list in parentheses")
    entries = re.findall(r"[^\s;,]+", line.text[1:-1])
    for entry in entries:
        if not re.fullmatch(r"-?[0-9]{1,9}", entry):
            raise line.error(f"taxel2Repr holds whole numbers, got {entry[:40]!r}")
    listed = np.array([int(entry) for entry in entries], int)
    # The iCub's newer files pad the list with unused channels.
    if (listed[len(rows) :] >= 0).any():
        last_live = np.flatnonzero(listed >= 0)[-1]
        raise line.error(
            f"taxel2Repr lists {len(listed)} channels, but the file has {len(rows)} rows, "
            f"and channel {last_live} is in use. Is it cut short?"
        )
    # Past the end of the list, a channel with a position stands for itself.
    groups = np.where(rows.any(axis=1), np.arange(len(rows)), _UNUSED)
    groups[: len(listed)] = listed[: len(rows)]
    return groups
