"""Writing CSV files in which a user's text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence

from fieldgym.io.atomic import write_text
from fieldgym.io.text import PathLike

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table atomically, as UTF-8.

    Args:
        path: the file to write.
        header: the name of each column.
        rows: the cells. Pass numbers as numbers, so that negative ones stay numbers. `None` gives
            an empty cell. Text that a spreadsheet would run gets an apostrophe in front.
    """
    lines = [_line(row) for row in (header, *rows)]
    write_text(path, "".join(lines))


def _line(cells: Sequence[object]) -> str:
    # The writer quotes only the line ends that it writes itself, so it is left with CR LF.
    text = io.StringIO()
    csv.writer(text).writerow(_inert(cell) for cell in cells)
    return text.getvalue().removesuffix("\r\n") + "\n"


def _inert(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
