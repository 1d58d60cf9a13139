"""Numbers in cells, with either decimal mark."""

import re
from collections.abc import Sequence

#: Units that a spreadsheet writes into the cell, as in "0.5%".
CELL_UNITS = ("%", "‰", "°")

_NUMBER = re.compile(
    r"[+-]?((\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?|inf|infinity|nan)", re.IGNORECASE | re.ASCII
)
# Such as "1,234,567", for each mark that may stand between thousands.
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
# Such as "1 234,5" and "1'234.5", which can be read in one way only.
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?")
_GAP_WORDS = {"", "-", "--", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"}


def is_gap(cell: str) -> bool:
    """Whether a cell says that it has no value."""
    return cell.lower() in _GAP_WORDS


def split_unit(cell: str) -> tuple[str, str]:
    """A cell without the unit that ends it, and that unit or ""."""
    if cell.endswith(CELL_UNITS):
        return cell[:-1].rstrip(), cell[-1]
    return cell, ""


def is_numeric(cell: str) -> bool:
    """Whether a cell has the form of a number, perhaps with a unit."""
    return bool(_NUMBER.fullmatch(_digits(cell)))


def _digits(cell: str) -> str:
    return _without_spaces(split_unit(cell)[0])


def _without_spaces(cell: str) -> str:
    return re.sub("[ '’]", "", cell) if _SPACED.fullmatch(cell) else cell


def decimal_mark(rows: Sequence[Sequence[str]], separator: str) -> str:
    """The decimal mark, judged by the first number that can be read in one way only.

    It is "" if the rows do not show whether "1,234" is above or below 2.
    """
    doubtful_marks = set()
    for row in rows:
        for cell in row:
            last_mark = max(".,", key=cell.rfind)
            if last_mark in cell and is_numeric(cell):
                if not _GROUPED[last_mark].fullmatch(_digits(cell)):
                    return last_mark
                doubtful_marks.add(last_mark)
    if "," not in doubtful_marks:
        return "."
    if separator == ";" and "." not in doubtful_marks:
        return ","
    return ""


def number(cell: str, decimal: str) -> float | None:
    """The value of a cell in a file with this decimal mark, or `None` if it has none."""
    if not _NUMBER.fullmatch(cell):
        cell = _without_spaces(cell)
        if not _NUMBER.fullmatch(cell):
            return None
    thousands = "." if decimal == "," else ","
    if thousands in cell:
        if not decimal or not _GROUPED[thousands].fullmatch(cell.partition(decimal)[0]):
            return None
        # Among decimal commas, a lone "7.520" is as likely a slip as 7520.
        if thousands == "." and "," not in cell:
            return None
        cell = cell.replace(thousands, "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def why_no_number(cell: str, decimal: str) -> str:
    """What is wrong with a cell, as the end of a sentence about its column."""
    if not cell:
        return "is empty"
    other_mark = "." if decimal == "," else ","
    if not decimal and _GROUPED[","].fullmatch(cell):
        cause = (
            "whose comma may mark decimals or thousands: "
            "write a decimal point, and no thousands separator"
        )
    elif number(cell, decimal) is None and number(cell, other_mark) is not None:
        cause = f"but other numbers have the decimal mark {decimal!r}: use one mark throughout"
    else:
        cause = "which is not a plain finite number"
    return f"holds {cell[:40]!r}, {cause}"
