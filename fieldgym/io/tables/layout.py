"""Finding the separator, the header and the rows of data in the text of a table."""

import collections
import csv
import dataclasses
import re
import unicodedata
from collections.abc import Iterator, Sequence

from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.tables.cells import is_numeric
from fieldgym.io.text import PathLike

_SAMPLE = 200  # rows from which the separator and the kinds of the columns are judged
_SEPARATORS = ("\t", ";", "|", ",")
_NOT_CONTENT = ("```", "sep=", '"sep=')  # a Markdown fence, and Excel's hint at the separator
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
_LONGEST_PLAIN_FORM = 4  # characters that one typographic character may turn into

_CELL_LINES = 20  # over which a quoted cell may run
_OPEN_CELL = re.compile(r'(?:^|[\t;|,]) ?"(?:[^"]|"")++$')
_CELL_END = re.compile(r'(?:[^"]|"")*+" *(?:[\t;|,]|$)')
_SPACE_BEFORE_UNIT = re.compile(r"(?<!\s)\s++(?=[(\[%‰°])")

_NUMBERED = re.compile(r"\s*#\d")
_LABEL = re.compile(r"\d+( .*|[A-Za-z]\w*)?")  # what follows the # in "#2", "#2b" or "#2 uphill"
_UNIT = re.compile(
    r"|-+|[(\[].*[)\]]|%|‰|°|(k?m|mi|ft)(/(s|h|hr)(\^?2|²)?)?"
    r"|m?s|secs?|seconds|min|h|mph|kph|mps|deg|rad|dbm?",
    re.IGNORECASE,
)


@dataclasses.dataclass(slots=True)
class Record:
    """The cells of one line, without the empty ones at its end or the `#` of a comment."""

    line: int
    cells: list[str]
    comment: bool

    def numeric_columns(self) -> set[int]:
        return {column for column, cell in enumerate(self.cells) if is_numeric(cell)}


@dataclasses.dataclass(frozen=True)
class Layout:
    """A table's parts.

    Attributes:
        separator: the character between cells, or "" for runs of spaces.
        names: the cells of the header, if there is one.
        units: the cells of a row of units below it, if there is one.
        rows: the data.
    """

    separator: str
    names: list[str]
    units: list[str]
    rows: list[Record]


def find_layout(path: PathLike, text: str) -> Layout:
    """Take the text of the file at `path` apart, leaving out titles, comments and blank rows."""
    lines = [(number, line) for number, line in _lines(text) if _has_content(line)]
    maybe_data = [line for _, line in lines if not _is_comment(line) or _NUMBERED.match(line)]
    separator = _separator(maybe_data[-_SAMPLE:])
    records = [
        Record(number, _cells(path, number, line, separator), _is_comment(line))
        for number, line in lines
    ]
    _restore_numbered_rows(records, [line for _, line in lines])

    numeric = _usual_numeric_columns(path, records)
    start = _first_row(records, numeric)
    names, units = _header(records[:start], numeric)
    _warn_of_commented_rows(path, records, numeric)
    # A logger that is started again writes its header again.
    rows = [
        record
        for record in records[start:]
        if not record.comment and record.cells != names and record.cells != units
    ]
    return Layout(separator, names, units, rows)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines. Those over which a quoted cell runs are joined."""
    lines = _in_plain_characters(text).split("\n")
    for index, line in enumerate(lines):
        if line.count('"') % 2 and _OPEN_CELL.search(line) and not _is_comment(line):
            rest = _rest_of_cell(lines[index + 1 : index + _CELL_LINES])
            line = " ".join([line, *rest])
            lines[index + 1 : index + 1 + len(rest)] = [""] * len(rest)
        yield index + 1, line


def _rest_of_cell(following: list[str]) -> list[str]:
    """The lines up to the one that closes a quoted cell, or none if the quote was a stray one."""
    for count, line in enumerate(following, 1):
        if line.count('"') % 2:
            return following[:count] if _CELL_END.match(line) else []
    return []


def _in_plain_characters(text: str) -> str:
    """The text with plain forms of full-width digits, typeset minus signs and the like."""
    if text.isascii():
        return text
    forms = {ord(each): unicodedata.normalize("NFKC", each) for each in set(text)}
    short_forms = {code: form for code, form in forms.items() if len(form) <= _LONGEST_PLAIN_FORM}
    return text.translate(short_forms).replace("\N{MINUS SIGN}", "-")


def _has_content(line: str) -> bool:
    return bool(line.strip(' \t,;|"')) and not line.startswith(_NOT_CONTENT)


def _is_comment(line: str) -> bool:
    start = line.lstrip()
    return start.startswith("#") and not start.startswith(_SPREADSHEET_ERRORS)


def _separator(lines: Sequence[str]) -> str:
    """The separator that most rows of numbers have, or "" for runs of spaces."""
    rows = [line.strip() for line in lines if re.search(r"\d", line)]
    for separator in _SEPARATORS:
        if 2 * sum(separator in row for row in rows) > len(rows):
            return "" if separator == "," and _has_spaced_decimal_commas(rows) else separator
    return ""


def _has_spaced_decimal_commas(rows: Sequence[str]) -> bool:
    """Whether the rows are like "0,5 12,25", and not like "2024-01-31 13:05:59,12"."""
    spaced = all(re.search(r"\d +[-\d]", row) for row in rows[-3:])
    return spaced and not re.search(r":|, ", rows[-1])


def _cells(path: PathLike, number: int, line: str, separator: str) -> list[str]:
    if _is_comment(line):
        line = line.lstrip(" #")
    if not separator:
        cells = _SPACE_BEFORE_UNIT.sub("", line).split()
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


def _restore_numbered_rows(records: Sequence[Record], lines: Sequence[str]) -> None:
    """Turn rows whose first cell is a label like "#2" from comments back into data.

    Where the other rows begin with a number, "#2" is a row that has been commented out.
    """
    numbered = [
        record
        for record, line in zip(records, lines, strict=True)
        if _NUMBERED.match(line)
        and _LABEL.fullmatch(record.cells[0])
        and record.numeric_columns() - {0}
    ]
    if not numbered:
        return
    plain = [record for record in records if not record.comment and record.numeric_columns()]
    begun_by_number = sum(is_numeric(record.cells[0]) for record in plain)
    if 2 * begun_by_number > len(plain):
        return
    for record in numbered:
        record.comment = False
        record.cells[0] = f"#{record.cells[0]}"


def _usual_numeric_columns(path: PathLike, records: Sequence[Record]) -> frozenset[int]:
    """The columns in which most of the last rows have their numbers."""
    last_rows = [record for record in records if not record.comment][-_SAMPLE:]
    patterns = [frozenset(record.numeric_columns()) for record in reversed(last_rows)]
    counts = collections.Counter(pattern for pattern in patterns if pattern)
    if not counts:
        raise InputError(f"{path}: has no rows of numbers")
    return counts.most_common(1)[0][0]


def _first_row(records: Sequence[Record], numeric: frozenset[int]) -> int:
    """Where the data begins: below the last row of text that comes before a full row of numbers."""
    first = next(
        index
        for index, record in enumerate(records)
        if not record.comment and numeric <= record.numeric_columns()
    )
    # A row with a blank or spoilt cell is still data, so that it is not dropped unseen.
    for index in reversed(range(first)):
        record = records[index]
        if record.comment and not _is_commented_header(record, numeric):
            continue
        if not record.numeric_columns() & numeric:
            break
        first = index
    return first


def _is_commented_header(record: Record, numeric: frozenset[int]) -> bool:
    return len(record.cells) > max(numeric) and not record.numeric_columns()


def _looks_like_data(record: Record, numeric: frozenset[int]) -> bool:
    return numeric <= record.numeric_columns()


def _header(above: Sequence[Record], numeric: frozenset[int]) -> tuple[list[str], list[str]]:
    """The names and the units, from the records above the data."""
    above = [each for each in above if each.cells and not _looks_like_data(each, numeric)]
    if not above:
        return [], []
    rows = [record.cells for record in above]
    plain_rows = [record.cells for record in above if not record.comment]
    # The header may be a comment, but a remark between the header and the data is no header.
    if above[-1].comment and plain_rows and len(plain_rows[-1]) > len(rows[-1]):
        rows = plain_rows
    last = rows[-1]
    mostly_units = 3 * sum(bool(_UNIT.fullmatch(cell)) for cell in last) > 2 * len(last)
    if mostly_units and len(rows) > 1 and len(rows[-2]) >= len(last):
        return rows[-2], last
    return last, []


def _warn_of_commented_rows(
    path: PathLike, records: Sequence[Record], numeric: frozenset[int]
) -> None:
    lines = [each.line for each in records if each.comment and _looks_like_data(each, numeric)]
    if lines:
        warn_of(
            f"{path}, line {lines[0]}",
            f"skipped {len(lines)} row(s) of numbers as comments, since they begin with #",
        )
