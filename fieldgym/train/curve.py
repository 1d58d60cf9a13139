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

_GREEN = "#16855b"
_BLUE = "#1f6fb5"


def write_curve(path: Path, rows: list[Row]) -> None:
    """Write the curve as CSV."""
    write_csv(path, list(ROW_SHAPE), ([row[key] for key in ROW_SHAPE] for row in rows))


def draw_curve(path: Path, title: str, rows: list[Row]) -> None:
    """Plot success and return against steps."""
    from matplotlib.figure import Figure

    million_steps = [row["steps"] / 1e6 for row in rows]
    success_percent = [100 * row["success_rate"] for row in rows]
    returns = [row["mean_return"] for row in rows]

    figure = Figure(figsize=(7, 5), dpi=130, layout="constrained")
    upper, lower = figure.subplots(2, sharex=True)
    upper.plot(million_steps, success_percent, color=_GREEN)
    upper.set(title=title, ylabel="success while exploring, %", ylim=(-2, 102))
    lower.plot(million_steps, returns, color=_BLUE)
    lower.set(xlabel="million agent steps", ylabel="mean return")
    for axes in (upper, lower):
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    with atomic_path(path) as partial:
        figure.savefig(partial)
