"""Delimited text tables, read as people and spreadsheets save them."""

import collections
import csv
import dataclasses
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.io.text import MEGABYTE, PathLike, read_text

LIMIT = 32 * MEGABYTE

_MOST_LINES, _MOST_CELLS = 1_000_000, 16_000_000
_LARGEST = 1e100  # so that arithmetic on a column cannot overflow
_CELL_LINES = 20  # over which a quoted cell may run
_SAMPLE = 200  # rows from which the separator and the kinds of the columns are judged
_SEPARATORS = ("\t", ";", "|", ",")
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
_NUMBER = re.compile(
    r"[+-]?((\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?|inf|infinity|nan)", re.IGNORECASE | re.ASCII
)
_OPEN_CELL = re.compile(r'(?:^|[\t;|,]) ?"(?:[^"]|"")++$')
_CELL_END = re.compile(r'(?:[^"]|"")*+" *(?:[\t;|,]|$)')
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_UNIT = re.compile(
    r"|-+|[(\[].*[)\]]|%|°|(k?m|mi|ft)(/(s|h|hr)(\^?2|²)?)?|m?s|secs?|seconds|min|h|mph|kph|mps|deg|rad|dbm?",
    re.IGNORECASE,
)


def words(name: str) -> list[str]:
    """The words of a column's name in lower case: "cycMps" and "Cyc (mps)" both give cyc, mps."""
    return re.findall(r"[^\W_]+|%|°", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


@dataclasses.dataclass(frozen=True)
class Table:
    """The cells of a file.

    Attributes:
        names: the header's cells, each followed by its unit if a row of units stood below. It is empty
            without a header, and has one entry if the header was not split as the rows are.
        rows: the text of the cells below the header. All rows are equally long.
        lines: the line of the file on which each row stands.
        decimal: the decimal mark, or "" if the file does not show whether "1,234" is above or below 2.
    """

    path: str
    names: list[str]
    rows: list[list[str]]
    lines: list[int]
    decimal: str

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the header has, whatever its case and punctuation."""
        keys = ["".join(words(name)) for name in self.names]
        for name in names:
            key = "".join(words(name))
            if keys.count(key) > 1:
                raise self.error(f"has {keys.count(key)} columns called {name!r}: keep one")
            if key in keys:
                return keys.index(key)
        return None

    def column(self, *names: str) -> int:
        """As `find`, for a column that must be there."""
        found = self.find(*names)
        if found is None:
            raise self.error(
                f"needs a column {names[0]!r}. Its header names: {', '.join(self.names)[:400] or 'nothing'}."
            )
        return found

    def texts(self, column: int | str) -> list[str]:
        index = self.column(column) if isinstance(column, str) else column
        return [row[index] for row in self.rows]

    def numbers(
        self, column: int | str, infinite: bool = False, blank: float | None = None
    ) -> np.ndarray:
        """A column as floats. `infinite` allows "inf"; `blank` allows empty cells, and is their value."""
        index = self.column(column) if isinstance(column, str) else column
        name = repr(self.names[index]) if len(self.names) == self.width else index + 1
        values = np.empty(len(self))
        for row, cell in enumerate(self.texts(index)):
            value = blank if not cell and blank is not None else _number(cell, self.decimal)
            if value is None or (
                cell and not (abs(value) < _LARGEST or (infinite and math.isinf(value)))
            ):
                raise self.error(f"column {name} {_problem(cell, self.decimal)}", row)
            values[row] = value
        return values

    def error(self, problem: str, row: int | None = None) -> InputError:
        """An error that names the file, and the line of a row."""
        where = "" if row is None else f", line {self.lines[row]}"
        return InputError(f"{self.path}{where}: {problem}")


def read_table(path: PathLike, limit: int = LIMIT) -> Table:
    """A table with at least one column of numbers, from a file of at most `limit` bytes.

    Cells are separated by tabs, semicolons, bars, commas or spaces. Titles above the header, blank rows and
    `#` comments are skipped; the header itself may be a comment.
    """
    lines = [
        (number, line)
        for number, line in _lines(read_text(path, limit, _MOST_LINES))
        if line.strip(' \t,;|"') and not line.startswith(("```", "sep=", '"sep='))
    ]
    separator = _separator([line for _, line in lines if not _is_comment(line)][-_SAMPLE:])
    records = [
        _Record(number, _cells(path, number, line, separator), _is_comment(line))
        for number, line in lines
    ]
    start = _first_row(path, records)
    names = _header(records[:start])
    body = [record for record in records[start:] if not record.comment]
    usual = collections.Counter(len(record.cells) for record in body).most_common(1)[0][0]
    # EPA's header is one cell over two columns. Where the header has several, it sets the width.
    width = len(names) if len(names) > 1 else usual
    if width * len(body) > _MOST_CELLS:
        raise InputError(
            f"{path}: has {len(body):,} rows of {width:,} cells, over the limit of {_MOST_CELLS:,} cells"
        )
    for record in body:
        if len(record.cells) > width:
            raise InputError(
                f"{path}, line {record.line}: has {len(record.cells)} cells, where the "
                f"{'header names' if len(names) > 1 else 'other rows have'} {width}. Name every column, "
                "and if numbers have decimal commas, separate the cells with semicolons."
            )
    rows = [record.cells + [""] * (width - len(record.cells)) for record in body]
    return Table(
        str(path), names, rows, [record.line for record in body], _decimal_mark(rows, separator)
    )


@dataclasses.dataclass(slots=True)
class _Record:
    line: int
    cells: list[str]
    comment: bool

    def numeric(self) -> set[int]:
        return {column for column, cell in enumerate(self.cells) if _NUMBER.fullmatch(cell)}


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, with plain forms of full-width digits and the like. A quoted cell's lines are joined."""
    if not text.isascii():
        forms = {
            ord(each): form
            for each in set(text)
            if len(form := unicodedata.normalize("NFKC", each)) <= 4
        }
        text = text.translate(forms).replace("\N{MINUS SIGN}", "-")
    lines = text.split("\n")
    for row, line in enumerate(lines):
        if line.count('"') % 2 and _OPEN_CELL.search(line) and not _is_comment(line):
            following = lines[row + 1 : row + _CELL_LINES]
            count = next((k for k, each in enumerate(following, 1) if each.count('"') % 2), 0)
            if count and _CELL_END.match(following[count - 1]):
                line = " ".join([line, *following[:count]])
                lines[row + 1 : row + 1 + count] = [""] * count
        yield row + 1, line


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and not line.lstrip().startswith(_SPREADSHEET_ERRORS)


def _separator(lines: Sequence[str]) -> str:
    """The separator that most rows of numbers have, or "" for runs of spaces."""
    rows = [line.strip() for line in lines if re.search(r"\d", line)]
    for separator in _SEPARATORS:
        if 2 * sum(separator in row for row in rows) > len(rows):
            spaced_decimals = separator == "," and all(
                re.search(r"\d +[-\d]", row) for row in rows[-3:]
            )
            return "" if spaced_decimals and not re.search(r":|, ", rows[-1]) else separator
    return ""


def _cells(path: PathLike, number: int, line: str, separator: str) -> list[str]:
    line = line.lstrip(" #") if _is_comment(line) else line
    if not separator:
        cells = re.sub(r"(?<!\s)\s++(?=[(\[])", "", line).split()
    elif '"' not in line:
        cells = line.split(separator)
    else:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _first_row(path: PathLike, records: Sequence[_Record]) -> int:
    """Where the data begins: below the last row of text that comes before a full row of numbers."""
    sample = [
        numeric
        for record in records[-_SAMPLE:]
        if not record.comment and (numeric := record.numeric())
    ]
    if not sample:
        raise InputError(f"{path}: has no rows of numbers")
    usual = collections.Counter(frozenset(each) for each in reversed(sample)).most_common(1)[0][0]
    full = next(
        row
        for row, record in enumerate(records)
        if not record.comment and usual <= record.numeric()
    )
    # A row with a spoilt cell is still data, so that it is reported rather than dropped.
    while full > 0 and not records[full - 1].comment and records[full - 1].numeric() & usual:
        full -= 1
    return full


def _header(above: Sequence[_Record]) -> list[str]:
    rows = [record.cells for record in above if record.cells]
    if above and above[-1].comment:  # a remark between the header and the data is no header
        plain = [record.cells for record in above if not record.comment]
        rows = plain if plain and len(plain[-1]) > len(above[-1].cells) else rows
    if not rows:
        return []
    known = sum(bool(_UNIT.fullmatch(cell)) for cell in rows[-1])
    if len(rows) > 1 and len(rows[-2]) >= len(rows[-1]) and 3 * known > 2 * len(rows[-1]):
        return [
            _with_unit(name, unit) for name, unit in itertools.zip_longest(*rows[-2:], fillvalue="")
        ]
    return rows[-1]


def _with_unit(name: str, unit: str) -> str:
    """The name and its unit, unless the name ends in that already."""
    ending = words(unit)
    return name if not ending or words(name)[-len(ending) :] == ending else f"{name} {unit}".strip()


def _decimal_mark(rows: Sequence[Sequence[str]], separator: str) -> str:
    """Judged by the first number that can be read in one way only."""
    seen = set()
    for row in rows:
        for cell in row:
            last = max(".,", key=cell.rfind)
            if last in cell and _NUMBER.fullmatch(cell):
                if not _GROUPED[last].fullmatch(cell):
                    return last
                seen.add(last)
    if "," not in seen:
        return "."
    return "," if separator == ";" and "." not in seen else ""


def _problem(cell: str, decimal: str) -> str:
    """Why a cell gives no number."""
    if not cell:
        return "is empty"
    if not decimal and _GROUPED[","].fullmatch(cell):
        cause = "whose comma may mark decimals or thousands: write a decimal point, and no thousands separator"
    elif (
        _number(cell, decimal) is None and _number(cell, "." if decimal == "," else ",") is not None
    ):
        cause = f"but other numbers have the decimal mark {decimal!r}: use one mark throughout"
    else:
        cause = "which is not a plain finite number"
    return f"holds {cell[:40]!r}, {cause}"


def _number(cell: str, decimal: str) -> float | None:
    if not _NUMBER.fullmatch(cell):
        return None
    group = "." if decimal == "," else ","
    if group in cell:
        whole = cell.partition(decimal)[0] if decimal else cell
        # With one mark and three digits, "7.520" in a file of decimal commas is as likely a slip as 7520.
        if (
            not decimal
            or not _GROUPED[group].fullmatch(whole)
            or (group == "." and "," not in cell)
        ):
            return None
        cell = cell.replace(group, "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
