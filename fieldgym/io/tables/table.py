"""A table's columns, by name."""

import collections
import dataclasses
import itertools
import math
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.tables import cells
from fieldgym.io.tables.layout import Record, find_layout
from fieldgym.io.text import MEGABYTE, PathLike, read_text

Floats = NDArray[np.float64]

LIMIT = 32 * MEGABYTE

_MOST_LINES = 1_000_000
_MOST_CELLS = 16_000_000
_LARGEST = 1e100  # so that arithmetic on a column cannot overflow
# Columns that are for people, or that only count the rows.
_ANNOTATIONS = re.compile(
    r"(notes?|comments?|remarks?|description|name|label|unnamed|index|idx|row|no|nr|n|id)( \d+)?"
)


def words(name: str) -> list[str]:
    """The words of a column's name in lower case: "cycMps" and "Cyc (mps)" both give cyc, mps."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+|[%‰°]", spaced.lower())


@dataclasses.dataclass(frozen=True)
class Table:
    """The cells of a file. A column is given by its index or its name.

    Attributes:
        path: the file, for messages.
        names: the header's cells, each followed by its unit if a row of units stood below. It is
            empty without a header, and has one entry if the header was not split as the rows are.
        rows: the text of the cells below the header. All rows are equally long.
        lines: the line of the file on which each row stands.
        separator: the character between cells, or "" for runs of spaces.
        decimal: the decimal mark, or "" if the file does not show whether "1,234" is above 2.
    """

    path: str
    names: list[str]
    rows: list[list[str]]
    lines: list[int]
    separator: str
    decimal: str
    _used: set[int] = dataclasses.field(default_factory=set, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that is there, in any case and punctuation."""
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
            header = ", ".join(self.names)[:400] or "nothing"
            raise self.error(f"needs a column {names[0]!r}. Its header names: {header}.")
        return found

    def texts(self, column: int | str) -> list[str]:
        """The cells of a column, which from now on counts as used."""
        index = self._index(column)
        self._used.add(index)
        return [row[index] for row in self.rows]

    def numbers(
        self, column: int | str, infinite: bool = False, blank: float | None = None
    ) -> Floats:
        """A column as floats, of shape (rows,).

        Args:
            column: its index or its name.
            infinite: whether a cell may be "inf".
            blank: the value of a gap, which is a cell that is empty or says "nan", "N/A", "null"
                or "-". By default, a gap is an error.
        """
        return self._numbers(column, self.texts(column), infinite, blank)

    def quantities(self, column: int | str, blank: float | None = None) -> tuple[Floats, list[str]]:
        """As `numbers`, for cells such as "0.5%": the numbers, and each one's unit or ""."""
        parts = [cells.split_unit(cell) for cell in self.texts(column)]
        values = self._numbers(column, [digits for digits, _ in parts], False, blank)
        return values, [unit for _, unit in parts]

    def select(self, rows: Iterable[int]) -> "Table":
        """The table of only these rows. A column that either uses is used in both."""
        kept = list(rows)
        return dataclasses.replace(
            self, rows=[self.rows[row] for row in kept], lines=[self.lines[row] for row in kept]
        )

    def error(self, problem: str, row: int | None = None) -> InputError:
        """An error that names the file, and the line of a row."""
        return InputError(f"{self._place(row)}: {problem}")

    def warn(self, remark: str, row: int | None = None) -> None:
        """Give a warning that names the file, and the line of a row."""
        warn_of(self._place(row), remark)

    def warn_of_unused(self, advice: str, expected: str = "") -> None:
        """Name the columns that hold something and have not been read. Call it last.

        Notes, row numbers, and columns of nothing but gaps and zeros are passed over.

        Args:
            advice: a sentence on which columns are read.
            expected: a pattern for the names, as `words` joined by spaces, of further columns
                that this kind of file has and that would change nothing.
        """
        unused = []
        for index, name in enumerate(self.names[: self.width]):
            key = " ".join(words(name))
            harmless = not key or _ANNOTATIONS.fullmatch(key) or re.fullmatch(expected, key)
            if index not in self._used and not harmless and self._holds_something(index):
                unused.append(repr(name))
        if unused:
            self.warn(f"did not use the column(s) {', '.join(unused):.400}. {advice}")

    def _holds_something(self, index: int) -> bool:
        column = (row[index] for row in self.rows)
        return any(
            not cells.is_gap(cell) and cells.number(cell, self.decimal) != 0 for cell in column
        )

    def _index(self, column: int | str) -> int:
        return self.column(column) if isinstance(column, str) else column

    def _place(self, row: int | None) -> str:
        return self.path if row is None else f"{self.path}, line {self.lines[row]}"

    def _numbers(
        self, column: int | str, texts: list[str], infinite: bool, blank: float | None
    ) -> Floats:
        values = np.empty(len(texts))
        for row, cell in enumerate(texts):
            if blank is not None and cells.is_gap(cell):
                values[row] = blank
                continue
            value = cells.number(cell.removeprefix("#"), self.decimal)  # "#2" is number 2
            if value is None or not (abs(value) < _LARGEST or (infinite and math.isinf(value))):
                problem = cells.why_no_number(cell, self.decimal)
                raise self.error(f"column {self._title(column)} {problem}", row)
            values[row] = value
        return values

    def _title(self, column: int | str) -> str:
        """What a message calls a column: its name, or else its number from 1."""
        index = self._index(column)
        return repr(self.names[index]) if len(self.names) == self.width else str(index + 1)


def read_table(path: PathLike, limit: int = LIMIT, wide_rows: bool = False) -> Table:
    """A table with at least one column of numbers.

    Cells are separated by tabs, semicolons, bars, commas or spaces. Titles above the header, blank
    rows and `#` comments are skipped; the header itself may be a comment.

    Args:
        path: the file.
        limit: the most bytes that it may have.
        wide_rows: whether the rows may have more cells than the header has names. The caller
            must then make sense of the further columns, or refuse them.
    """
    layout = find_layout(path, read_text(path, limit, _MOST_LINES, may_be_cut=True))
    names = [
        _with_unit(name, unit)
        for name, unit in itertools.zip_longest(layout.names, layout.units, fillvalue="")
    ]
    width = _width(path, names, layout.rows, wide_rows)
    rows = [record.cells + [""] * (width - len(record.cells)) for record in layout.rows]
    return Table(
        path=str(path),
        names=names,
        rows=rows,
        lines=[record.line for record in layout.rows],
        separator=layout.separator,
        decimal=cells.decimal_mark(rows, layout.separator),
    )


def too_many_cells(count: int, width: int, named: bool = True) -> str:
    """The complaint about a row of `count` cells in a table of `width` columns."""
    measure = "header names" if named else "other rows have"
    return (
        f"has {count} cells, where the {measure} {width}. Name every column, "
        "and if numbers have decimal commas, separate the cells with semicolons."
    )


def _with_unit(name: str, unit: str) -> str:
    """The name and its unit, unless the name ends in that already."""
    ending = words(unit)
    if not ending or words(name)[-len(ending) :] == ending:
        return name
    return f"{name} {unit}".strip()


def _width(path: PathLike, names: list[str], rows: list[Record], wide_rows: bool) -> int:
    """The number of columns, which no row may exceed."""
    lengths = collections.Counter(len(record.cells) for record in rows)
    usual_length = lengths.most_common(1)[0][0]
    # EPA's header is one cell over two columns. Where the header has several, it sets the width.
    named = len(names) > 1
    width = len(names) if named else usual_length
    if wide_rows and usual_length > width:
        width = usual_length
        named = False
    if width * len(rows) > _MOST_CELLS:
        raise InputError(
            f"{path}: has {len(rows):,} rows of {width:,} cells, "
            f"over the limit of {_MOST_CELLS:,} cells"
        )
    for record in rows:
        if len(record.cells) > width:
            problem = too_many_cells(len(record.cells), width, named)
            raise InputError(f"{path}, line {record.line}: {problem}")
    return width
