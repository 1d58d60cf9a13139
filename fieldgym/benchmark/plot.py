"""A comparison as a picture: success at each difficulty, beside the learning curves."""

import itertools
import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fieldgym.benchmark import estimates
from fieldgym.benchmark.rows import Row
from fieldgym.benchmark.suite import DIFFICULTIES, YOURS
from fieldgym.benchmark.training import Point
from fieldgym.evaluation.plots import PLAIN_TEXT
from fieldgym.io.atomic import atomic_path

_OWN_COLOURS = (
    *("#d9730d", "#c0392b", "#b5489a", "#8c6d1f"),
    *("#111111", "#8aa812", "#f06c8f", "#c9a100"),
)
_LEARNED_COLOURS = ("#1f6fb5", "#16855b", "#7d4fb5", "#17a2b8", "#24365e")
_GREY = "#6b7780"
_ROW_HEIGHT = 0.36  # inches
_MARGIN = 1.3  # inches, for the title, the axis and the legend
_LEAST_HEIGHT = 3.2  # inches
_PANEL_WIDTH = 5.6  # inches
_DPI = 100
_LABEL_WIDTH = 34  # characters
_SHIFT = 0.17  # rows, of each difficulty's mark from its row's line
_CURVE_POINTS = 60
# The run's own settings are drawn in full, and a curriculum's easier ones dotted.
_LINES = {False: "-", True: ":"}


@matplotlib.rc_context(PLAIN_TEXT)
def draw(paths: Sequence[Path], title: str, rows: Sequence[Row]) -> None:
    """Write the picture to each path, in the format of its suffix."""
    trained = [row for row in rows if any(each.curve for each in row.trainings)]
    panels = 2 if trained else 1
    height = max(_MARGIN + _ROW_HEIGHT * len(rows), _LEAST_HEIGHT)
    figure = Figure(figsize=(_PANEL_WIDTH * panels, height), dpi=_DPI, layout="constrained")
    figure.suptitle(title)
    left, *right = figure.subplots(1, panels, squeeze=False)[0]

    colours = _colours(rows)
    _draw_success(left, rows, colours)
    for axes in right:
        _draw_curves(axes, rows, colours)
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    for path in paths:
        with atomic_path(path) as partial:
            figure.savefig(partial)


def _colours(rows: Sequence[Row]) -> list[str]:
    """A colour of its own for each of a user's rows, and for each row with a curve."""
    own = itertools.cycle(_OWN_COLOURS)
    learned = itertools.cycle(_LEARNED_COLOURS)
    colours = []
    for row in rows:
        if row.baseline.role == YOURS:
            colours.append(next(own))
        else:
            colours.append(next(learned) if row.trainings else _GREY)
    return colours


def _draw_success(axes: Axes, rows: Sequence[Row], colours: Sequence[str]) -> None:
    for difficulty, shift, fill in zip(DIFFICULTIES, (-_SHIFT, _SHIFT), ("", "white"), strict=True):
        if not any(row.at(difficulty) for row in rows):
            continue
        axes.plot([], [], "o", color=_GREY, markerfacecolor=fill or _GREY, label=difficulty)
        for place, (row, colour) in enumerate(zip(rows, colours, strict=True)):
            if seeds := row.at(difficulty):
                value, low, high = 100 * np.array(estimates.success(seeds))
                axes.hlines(place + shift, low, high, color=colour)
                axes.plot(value, place + shift, "o", color=colour, markerfacecolor=fill or colour)

    labels = [textwrap.fill(_label(row), _LABEL_WIDTH, max_lines=2) for row in rows]
    axes.set_yticks(range(len(rows)), labels, fontsize=8)
    for label, colour in zip(axes.get_yticklabels(), colours, strict=True):
        label.set_color("black" if colour == _GREY else colour)
    axes.set(xlabel="success, % (95% interval)", xlim=(-3, 103), ylim=(len(rows) - 0.4, -0.6))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, fontsize=8)


def _label(row: Row) -> str:
    role = row.baseline.role
    return row.label if role == row.baseline.name else f"{role}: {row.label}"


def _draw_curves(axes: Axes, rows: Sequence[Row], colours: Sequence[str]) -> None:
    """Each seed's curve, and of several their interquartile mean. The labels give the colours."""
    is_any_eased = False
    for row, colour in zip(rows, colours, strict=True):
        curves = [each.curve for each in row.trainings if each.curve]
        if len(curves) > 1:
            for curve in curves:
                _draw_curve(axes, curve, colour, alpha=0.25)
        if curves:
            _draw_curve(axes, _typical(curves), colour, alpha=1)
        is_any_eased |= any(point.eased for curve in curves for point in curve)

    axes.set(xlabel="million agent steps", ylabel="success while training, %", ylim=(-3, 103))
    axes.set_xlim(left=0)
    axes.plot([], [], _LINES[False], color=_GREY, label="coloured as on the left")
    if is_any_eased:
        axes.plot([], [], _LINES[True], color=_GREY, label="at a curriculum's easier settings")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, fontsize=8)


def _typical(curves: Sequence[Sequence[Point]]) -> Sequence[Point]:
    """The interquartile mean, over the steps that all curves cover."""
    if len(curves) == 1:
        return curves[0]
    first = max(curve[0].steps for curve in curves)
    last = min(curve[-1].steps for curve in curves)
    if first > last:
        return []
    steps = np.unique(np.linspace(first, last, _CURVE_POINTS).astype(int))
    columns = [np.array(curve, float).T for curve in curves]
    rates = np.array([np.interp(steps, own, rate) for own, rate, _ in columns])
    eased = np.array([np.interp(steps, own, is_eased) for own, _, is_eased in columns])
    means = estimates.interquartile_mean(rates, axis=0)
    return list(map(Point, steps.tolist(), means.tolist(), (eased.max(axis=0) > 0).tolist()))


def _draw_curve(axes: Axes, curve: Sequence[Point], colour: str, alpha: float) -> None:
    """Each stretch joins on to the one before. The last point is marked, since it may be alone."""
    stretch: list[Point] = []
    for is_eased, points in itertools.groupby(curve, lambda point: point.eased):
        stretch = [*stretch[-1:], *points]
        steps, rates, _ = np.array(stretch, float).T
        axes.plot(steps / 1e6, 100 * rates, _LINES[is_eased], color=colour, alpha=alpha)
    for last in stretch[-1:]:
        axes.plot(last.steps / 1e6, 100 * last.success_rate, ".", color=colour, alpha=alpha)
