"""The plots of a report, each as the content of a PNG file. Names are drawn as plain text."""

import collections
import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from fieldgym.evaluation.energy import Budget
from fieldgym.evaluation.statistics import Bin

_WIDTH = 6.4  # inches
_AXIS_HEIGHT = 0.6  # inches, for the time axis
_ROW_HEIGHT = 1.5  # inches, for each group of signals
_SUCCESS_HEIGHT = 3.4  # inches
_BAR_HEIGHT = 0.13  # inches, for each bar of energy and for the gap after each group
_DPI = 110
_GREEN = "#16855b"
_GREY = "#5b6b7a"
PLAIN_TEXT: dict[Any, bool] = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
}


@matplotlib.rc_context(PLAIN_TEXT)
def signals_against_time(signals: Mapping[str, Sequence[float]]) -> bytes:
    """Signals whose names end in the same unit share their axes.

    Args:
        signals: "time" in s, and at least one signal, each with a value for every step.
    """
    names_by_unit = collections.defaultdict(list)
    for name in signals:
        if name != "time":
            unit = name.rpartition(", ")[2]
            names_by_unit[unit].append(name)

    figure = _figure(_AXIS_HEIGHT + _ROW_HEIGHT * len(names_by_unit))
    rows = figure.subplots(len(names_by_unit), sharex=True, squeeze=False)[:, 0]
    for axes, names in zip(rows, names_by_unit.values(), strict=True):
        lines = [axes.plot(signals["time"], signals[name], linewidth=1.3)[0] for name in names]
        axes.legend(lines, names, loc="upper left", fontsize=8, frameon=False)
        axes.grid(alpha=0.3)
    rows[-1].set_xlabel("time, s")
    return _png(figure)


@matplotlib.rc_context(PLAIN_TEXT)
def success_against_setting(name: str, bins: Sequence[Bin]) -> bytes:
    """Each bin's success rate as a line over its width, with its interval and its episodes.

    Args:
        name: the setting.
        bins: the parts of its range.
    """
    figure = _figure(_SUCCESS_HEIGHT)
    axes = figure.subplots()
    for each in bins:
        middle = (each.low + each.high) / 2
        axes.text(middle, 106, f"n = {each.episodes}", color=_GREY, fontsize=8, ha="center")
        axes.update_datalim([(each.low, 0), (each.high, 0)])
        if each.success_rate is None or each.interval is None:
            continue
        percent = 100 * each.success_rate
        low, high = 100 * np.array(each.interval)
        axes.hlines(percent, each.low, each.high, color=_GREEN, alpha=0.4)
        axes.errorbar(
            middle, percent, [[percent - low], [high - percent]], fmt="o", color=_GREEN, capsize=3
        )
    axes.set(
        xlabel=name, ylabel="success, % (95% interval)", ylim=(-3, 114), yticks=range(0, 101, 20)
    )
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return _png(figure)


@matplotlib.rc_context(PLAIN_TEXT)
def where_energy_went(budgets: Sequence[Budget]) -> bytes:
    """A bar for each part and policy, above those for their sum and for the battery's readings."""
    names = [*budgets[0].parts, "sum of the parts", "out of the battery", "recovered"]
    pitch = len(budgets) + 1
    figure = _figure(_AXIS_HEIGHT + _BAR_HEIGHT * (pitch * len(names) + 2 * len(budgets)))
    axes = figure.subplots()
    rows = pitch * np.arange(len(names))
    swatches = []
    for number, budget in enumerate(budgets):
        parts = budget.parts.values()
        values = [*parts, sum(parts), budget.battery, budget.recovered]
        bars = axes.barh(rows + number, values, height=0.95)
        swatches.append(bars[0])
        axes.bar_label(bars, fmt="{:z.1f}", padding=2, fontsize=7, color=_GREY)
    labels = [f"{each.policy}, {each.episodes}" for each in budgets]
    figure.legend(swatches, labels, loc="outside upper right", fontsize=8, frameon=False)
    axes.axhline(pitch * len(budgets[0].parts) - 1, color=_GREY, linewidth=0.8)
    axes.axvline(0, color=_GREY, linewidth=0.8)
    axes.set_yticks(rows + (len(budgets) - 1) / 2, names)
    axes.set(xlabel="Wh in an episode", ylim=(rows[-1] + pitch - 1, -1), xmargin=0.12)
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return _png(figure)


def _figure(height: float) -> Figure:
    return Figure(figsize=(_WIDTH, height), dpi=_DPI, layout="constrained")


def _png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
