"""A sweep's results as one plot."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fieldgym.io.atomic import atomic_path
from fieldgym.sim.arrays import Floats
from fieldgym.sweeps.table import SUCCESS, Row, is_number, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLORS = ("#1f6fb5", "#d9730d", "#16855b", "#c0392b", "#7d4fb5", "#6b7780")
# A marker and a line for each round through the colours.
_STYLES = (("o", "-"), ("s", "--"), ("^", ":"))
_LOGARITHMIC_FROM = 30  # the ratio of the largest value on the x axis to the smallest
_GROUP_WIDTH = 0.5  # of the space between two named values, over which their series are spread


class _Axis:
    """The first key of the grid: numbers lie at their values, and anything else in a row."""

    def __init__(self, key: str, rows: Sequence[Row]) -> None:
        self._key = key
        values = {self._label(row): row.point.get(key) for row in rows}
        self.is_numeric = all(is_number(value) for value in values.values())
        self._places: dict[str, Any] = values
        if not self.is_numeric:
            self._places = {name: number for number, name in enumerate(values)}

    def place(self, row: Row) -> float:
        return self._places[self._label(row)]

    def decorate(self, axes: "Axes") -> None:
        axes.set_xlabel(_plain(self._key))
        places = list(self._places.values())
        if not self.is_numeric:
            axes.set_xticks(places, [_plain(name) for name in self._places])
            axes.set_xlim(-0.6, len(places) - 0.4)
        elif min(places) > 0 and max(places) >= _LOGARITHMIC_FROM * min(places):
            axes.set_xscale("log")

    def _label(self, row: Row) -> str:
        return label(row.point.get(self._key, ""))


def draw(path: Path, title: str, rows: Sequence[Row], metric: str) -> None:
    """Plot a metric against the grid's first key, with a line for each choice of the others."""
    from matplotlib.figure import Figure

    first_key, *other_keys = rows[0].point or [""]
    axis = _Axis(first_key, rows)
    series: dict[str, list[Row]] = {}
    for row in rows:
        name = ", ".join(f"{key} = {label(row.point[key])}" for key in other_keys)
        series.setdefault(name, []).append(row)

    figure = Figure(figsize=(7, 4.2), dpi=130, layout="constrained")
    axes = figure.subplots()
    for number, (name, members) in enumerate(series.items()):
        members.sort(key=axis.place)
        x = np.array([axis.place(row) for row in members], float)
        if not axis.is_numeric:
            x += _GROUP_WIDTH * ((number + 0.5) / len(series) - 0.5)
        _draw_series(axes, x, members, metric, number, name, joined=axis.is_numeric)

    axis.decorate(axes)
    axes.set_title(_plain(title))
    quantity = "success, %" if metric == SUCCESS else metric
    axes.set_ylabel(_plain(f"{quantity} (95% interval)"))
    if metric == SUCCESS:
        axes.set_ylim(-2, 102)
    if other_keys:
        axes.legend(frameon=False)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    with atomic_path(path) as partial:
        figure.savefig(partial)


def _draw_series(
    axes: "Axes", x: Floats, rows: list[Row], metric: str, number: int, name: str, joined: bool
) -> None:
    """Means with their intervals, and a faint dot for each seed."""
    color = _COLORS[number % len(_COLORS)]
    marker, line = _STYLES[number // len(_COLORS) % len(_STYLES)]
    scale = 100 if metric == SUCCESS else 1
    mean, low, high = scale * np.array([row.estimate(metric) for row in rows]).T
    errors = np.abs([mean - low, high - mean])
    style = marker + line if joined else marker
    axes.errorbar(x, mean, errors, fmt=style, color=color, capsize=3, label=_plain(name))
    if joined:
        axes.fill_between(x, low, high, color=color, alpha=0.12, linewidth=0)
    for place, row in zip(x, rows, strict=True):
        values = scale * np.array(row.values(metric))
        axes.plot(np.full(len(values), place), values, ".", color=color, alpha=0.35, markersize=4)


def _plain(text: str) -> str:
    """Matplotlib would read what stands between two dollar signs as a formula."""
    return text.replace("$", r"\$")
