"""A run's learning curve, as a table and as a picture."""

from pathlib import Path

from fieldgym.io.atomic import atomic_path
from fieldgym.io.spreadsheets import write_csv

#: One point of the curve, with the keys of `ROW_SHAPE`.
Row = dict[str, float]
ROW_SHAPE = {
    "steps": int,
    "seconds": float,
    "episodes": int,
    "success_rate": float,
    "mean_return": float,
}
#: A further key, under a curriculum: the lowest level at which any of the row's episodes began.
LEVEL = "curriculum_level"

_GREEN = "#16855b"
_BLUE = "#1f6fb5"
_GREY = "#8a8f98"
_ORANGE = "#d9822b"


def write_curve(path: Path, rows: list[Row]) -> None:
    """Write the curve as CSV."""
    columns = [*ROW_SHAPE, LEVEL] if _has_curriculum(rows) else list(ROW_SHAPE)
    write_csv(path, columns, ([row.get(key, 1) for key in columns] for row in rows))


def draw_curve(path: Path, title: str, rows: list[Row]) -> None:
    """Plot success and return against steps. Those at a curriculum's easier levels are grey."""
    from matplotlib.figure import Figure

    own = [row for row in rows if row.get(LEVEL, 1) == 1]
    easier = [row for row in rows if row.get(LEVEL, 1) < 1]

    figure = Figure(figsize=(7, 5), dpi=130, layout="constrained")
    upper, lower = figure.subplots(2, sharex=True)
    upper.plot(*_line(own, "success_rate", 100), color=_GREEN, label="at the run's own settings")
    lower.plot(*_line(own, "mean_return"), color=_BLUE)
    if _has_curriculum(rows):
        upper.plot(*_line(easier, "success_rate", 100), color=_GREY, label="at easier settings")
        lower.plot(*_line(easier, "mean_return"), color=_GREY)
        upper.plot(*_line(rows, LEVEL, 100), ":", color=_ORANGE, label="curriculum level, %")
        upper.legend(frameon=False, fontsize="small")
    upper.set(title=title, ylabel="success while exploring, %", ylim=(-2, 102))
    lower.set(xlabel="million agent steps", ylabel="mean return")
    for axes in (upper, lower):
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    with atomic_path(path) as partial:
        figure.savefig(partial)


def _has_curriculum(rows: list[Row]) -> bool:
    return any(LEVEL in row for row in rows)


def _line(rows: list[Row], key: str, scale: float = 1.0) -> tuple[list[float], list[float]]:
    """Millions of steps, and a column's values."""
    return [row["steps"] / 1e6 for row in rows], [scale * row.get(key, 1) for row in rows]
