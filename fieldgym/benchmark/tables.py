"""A comparison as a table: Markdown and LaTeX to read, and CSV to compute with."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fieldgym.benchmark import estimates
from fieldgym.benchmark.estimates import Estimate
from fieldgym.benchmark.rows import Row, oracle_result, settings_text
from fieldgym.benchmark.suite import DIFFICULTIES, Score
from fieldgym.io.spreadsheets import write_csv

# An underscore within a word, as in most of our names, marks nothing.
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|]|(?<![^\W_])_|_(?![^\W_])")
_HTML_SIGNS = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;", "~": "&#126;"})
_LATEX_SIGNS = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},  # which would belong to the row before's \\
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_TEXT_COLUMNS = 2  # the others hold numbers
_CSV_HEADER = (
    *("role", "policy", "settings", "difficulty", "seeds", "episodes"),
    *("success_rate", "success_low", "success_high"),
    *("above_oracle", "above_oracle_low", "above_oracle_high"),
    *("steps", "minutes"),
)


class Table(NamedTuple):
    """Cells of plain text. The first row is the header."""

    cells: list[list[str]]

    @classmethod
    def of_columns(cls, columns: Mapping[str, Sequence[str]]) -> "Table":
        """From the cells under each title. A column with nothing to say is left out."""
        filled = [[title, *cells] for title, cells in columns.items() if any(cells)]
        return cls([list(row) for row in zip(*filled, strict=True)])

    def text(self) -> str:
        """For a terminal: a pipe table, with every cell as it is."""
        return self._piped(_in_one_line)

    def markdown(self) -> str:
        """A pipe table, in which no cell is read as markup."""
        return self._piped(_for_markdown)

    def latex(self, notes: Sequence[str] = ()) -> str:
        """A `tabular`, with the rules of the package booktabs, and with notes as comments."""
        header, *body = [" & ".join(map(_for_latex, row)) + r" \\" for row in self.cells]
        alignment = "l" * _TEXT_COLUMNS + "r" * (len(self.cells[0]) - _TEXT_COLUMNS)
        lines = [
            r"% Needs \usepackage{booktabs}.",
            *(f"% {note}" for note in notes),
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
        ]
        return "\n".join(lines) + "\n"

    def _piped(self, written: Callable[[str], str]) -> str:
        header, *body = [[written(cell) for cell in row] for row in self.cells]
        widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
        rule = ["-" * width for width in widths]
        lines = [" | ".join(map(str.ljust, row, widths)) for row in (header, rule, *body)]
        return "".join(f"| {line} |\n" for line in lines)


def comparison(rows: Sequence[Row], score: Score | None) -> Table:
    """Success, any score, and the cost of training."""
    columns = {
        "Kind": [row.baseline.role for row in rows],
        "Policy": [row.label for row in rows],
        "Seeds": [str(row.seeds) if row.seeds > 1 else "" for row in rows],
        "Episodes": [str(row.episodes) for row in rows],
    }
    for difficulty in DIFFICULTIES:
        cells = [success_cell(row, difficulty) for row in rows]
        columns[f"{difficulty.title()}, %"] = cells
    if score:
        for difficulty in DIFFICULTIES:
            cells = [percent(excess(row, rows, difficulty), "+") for row in rows]
            columns[f"{score.title} above the oracle's at {difficulty}, %"] = cells
    columns["Steps"] = [_steps(row.steps) for row in rows]
    columns["Minutes"] = [f"{row.minutes:.1f}" if row.minutes else "" for row in rows]
    return Table.of_columns(columns)


def write_numbers(path: Path, rows: Sequence[Row]) -> None:
    """Write CSV, with a line for each row and difficulty. Rates are shares, from 0 to 1."""
    lines = []
    for row in rows:
        baseline = row.baseline
        for difficulty in DIFFICULTIES:
            if seeds := row.at(difficulty):
                names = [baseline.role, baseline.name, settings_text(baseline.settings), difficulty]
                counts = [len(seeds), min(len(each.won) for each in seeds)]
                success = _shares(estimates.success(seeds))
                above = _shares(excess(row, rows, difficulty))
                lines.append([*names, *counts, *success, *above, row.steps, row.minutes])
    write_csv(path, _CSV_HEADER, lines)


def success_cell(row: Row, difficulty: str) -> str:
    """A row's success in per cent with its interval, or nothing if it was not measured."""
    seeds = row.at(difficulty)
    return percent(estimates.success(seeds)) if seeds else ""


def excess(row: Row, rows: Sequence[Row], difficulty: str) -> Estimate | None:
    """A row's score above that of the oracle with its settings, if `rows` have that."""
    seeds = row.at(difficulty)
    oracle = oracle_result(rows, difficulty, row.baseline.settings)
    if not seeds or oracle is None or seeds[0] is oracle:
        return None
    return estimates.score_excess(seeds, oracle)


def percent(estimate: Estimate | None, sign: str = "") -> str:
    """Such as "92.6 (90.8 to 94.1)". With `sign="+"`, positive numbers have their sign too."""
    if estimate is None:
        return ""
    value, low, high = (f"{100 * share:{sign}z.1f}" for share in estimate)
    return f"{value} ({low} to {high})"


def _shares(estimate: Estimate | None) -> list[float | None]:
    return [round(share, 5) for share in estimate] if estimate else [None] * len(Estimate._fields)


def _steps(steps: float | None) -> str:
    if not steps:
        return ""
    if steps >= 1e6:
        return f"{steps / 1e6:.1f} M"
    return f"{steps / 1e3:.0f} k" if steps >= 1e4 else f"{steps:.0f}"


def _in_one_line(text: str) -> str:
    return " ".join(text.split())


def _for_markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", _in_one_line(text)).translate(_HTML_SIGNS)


def _for_latex(text: str) -> str:
    return _in_one_line(text).translate(_LATEX_SIGNS)
