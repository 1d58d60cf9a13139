"""Plots of a model against its log."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fieldgym.io.atomic import atomic_path
from fieldgym.io.errors import InputError
from fieldgym.logs.real import quantities
from fieldgym.logs.real.log import Signal
from fieldgym.logs.real.replaying import Replay
from fieldgym.sim.arrays import Floats

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_COLUMNS = 3
_PANEL = (4.0, 1.75)  # inches
_GAP_STEPS = 5  # times the usual step, beyond which the log's line is broken
# Each begins a row of panels.
_GROUPS = (
    quantities.ATTITUDE,
    quantities.SPIN,
    quantities.VELOCITY,
    quantities.SPECIFIC_FORCE,
    (*quantities.POSITION, quantities.DEPTH),
    quantities.MOCAP_ATTITUDE,
    quantities.MOCAP_POSITION,
)


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"a plot's name must end in {', '.join(_FORMATS)}, got {path}")


def for_people(unit: str) -> tuple[str, float]:
    """The unit in which to show an SI unit's values, and the factor that converts them."""
    if unit.startswith("rad"):
        return unit.replace("rad", "deg"), math.degrees(1)
    return unit, 1.0


def draw(path: Path, result: Replay, title: str) -> None:
    """Save a panel for each of the log's signals of motion, and one for each kind of input."""
    check_format(path)
    signals = result.log.signals
    rows = []
    for group in _GROUPS:
        names = [name for name in group if name in signals]
        rows += [names[first : first + _COLUMNS] for first in range(0, len(names), _COLUMNS)]
    inputs: dict[str, list[str]] = {}
    for name, signal in signals.items():
        if name not in quantities.MOTION:
            inputs.setdefault(signal.unit, []).append(name)

    height = len(rows) + bool(inputs)
    width = max(len(row) for row in (*rows, inputs))
    size = (max(width, 2) * _PANEL[0], 0.7 + height * _PANEL[1])
    figure = Figure(figsize=size, dpi=110, layout="constrained")
    grid = figure.subplots(height, width, sharex=True, squeeze=False)
    for panels, names in zip(grid, rows, strict=False):
        for axes, name in zip(panels, names, strict=False):
            _draw_comparison(axes, result, name)
    for axes, names in zip(grid[-1], inputs.values(), strict=False):
        _draw_inputs(axes, [signals[name] for name in names])
    for panels in grid.T:
        used = [axes for axes in panels if axes.lines]
        used[-1].set_xlabel("time, s")
        used[-1].tick_params(labelbottom=True)
        for axes in panels:
            axes.set_visible(axes in used)

    figure.legend(grid[0, 0].lines, ["log", "model"], loc="outside upper right", ncols=2)
    figure.suptitle(title, x=0.01, ha="left", parse_math=False)
    with atomic_path(path) as partial:
        figure.savefig(partial)


def _draw_comparison(axes: Axes, result: Replay, name: str) -> None:
    signal = result.log.signals[name]
    trace = result.traces[name]
    unit, factor = for_people(signal.unit)
    times, values = _with_gaps(signal)
    axes.plot(times, factor * values, marker=".", markersize=1.5, color="0.25", linewidth=1.3)
    modelled = trace.values
    if name in quantities.ANGLES and name not in quantities.HEADINGS:  # on the log's own turn
        modelled = modelled + math.tau * np.round((signal.at(trace.times) - modelled) / math.tau)
    axes.plot(trace.times, factor * modelled, color="tab:orange", linewidth=1.3)
    _label(axes, f"{signal.column}: {factor * trace.rms:.3g} {unit} RMS", unit)


def _draw_inputs(axes: Axes, signals: Sequence[Signal]) -> None:
    are_thrusters = signals[0].unit == quantities.COMMAND
    unit, factor = for_people(signals[0].unit)
    for signal in signals:
        style = "steps-post" if are_thrusters else "default"
        axes.plot(signal.times, factor * signal.values, linewidth=1, drawstyle=style)
    _label(axes, "input: thrusters" if are_thrusters else "input: joints", unit)
    headers = [signal.column for signal in signals]
    legend = axes.legend(axes.lines, headers, fontsize=6, ncols=2, loc="upper right")
    for text in legend.get_texts():
        text.set_parse_math(False)


def _label(axes: Axes, title: str, unit: str) -> None:
    axes.set_title(title, fontsize=9, loc="left", parse_math=False)
    axes.set_ylabel(unit, fontsize=8)
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.3)


def _with_gaps(signal: Signal) -> tuple[Floats, Floats]:
    steps = np.diff(signal.times)
    usual_step = np.median(steps) if len(steps) else 0.0
    gaps = np.flatnonzero(steps > _GAP_STEPS * usual_step) + 1
    return np.insert(signal.times, gaps, np.nan), np.insert(signal.values, gaps, np.nan)
