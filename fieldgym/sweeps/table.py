"""A sweep's results as one table and one plot, with 95% intervals."""

import csv
import dataclasses
import io
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fieldgym.evaluation.episodes import wilson_interval
from fieldgym.io.atomic import atomic_path

SUCCESS = "success_rate"
_COLORS = ("#1f6fb5", "#d9730d", "#16855b", "#c0392b", "#7d4fb5", "#6b7780")


@dataclasses.dataclass(frozen=True)
class Row:
    """One point of the grid, with the result of each seed. `trained` seeds each have a policy of their own."""

    point: dict[str, Any]
    results: list[dict[str, Any]]
    trained: bool

    @property
    def episodes(self) -> int:
        return sum(result["episodes"] for result in self.results)

    def values(self, metric: str) -> list[float]:
        found = [
            (each if metric == SUCCESS else each["metrics"]).get(metric) for each in self.results
        ]
        return [value for value in found if value is not None]

    def estimate(self, metric: str) -> tuple[float, float, float]:
        """The mean and its interval, which is NaN where one seed cannot give one."""
        values = self.values(metric)
        mean = float(np.mean(values)) if values else math.nan
        half = math.nan
        if len(values) > 1:
            half = (
                student_t(len(values) - 1) * float(np.std(values, ddof=1)) / math.sqrt(len(values))
            )
        if metric != SUCCESS:
            return mean, mean - half, mean + half
        low, high = wilson_interval(mean, self.episodes)
        if (
            self.trained and len(values) > 1
        ):  # trainings differ by more than the luck of their episodes
            low, high = max(min(low, mean - half), 0.0), min(max(high, mean + half), 1.0)
        return mean, low, high


def student_t(freedom: int) -> float:
    """The two-sided 95% point of Student's distribution, whose density is cos^(freedom - 1) of an angle."""
    angles = np.linspace(0, np.pi / 2, 20_001)
    area = np.concatenate([[0], np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))])
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * area[-1], area, angles))


def as_text(rows: Sequence[Row], metric: str) -> str:
    others = [metric] * (metric != SUCCESS)
    lines = [[*rows[0].point, "seeds", "episodes", "success", "95% interval"]]
    lines[0] += [heading for name in others for heading in (name, "95% interval")]
    for row in rows:
        cells = [*map(_label, row.point.values()), str(len(row.results)), str(row.episodes)]
        for name, form in zip((SUCCESS, *others), (".1%", ".4g"), strict=False):
            mean, low, high = row.estimate(name)
            cells += [
                f"{mean:{form}}",
                "-" if math.isnan(low) else f"{low:{form}} to {high:{form}}",
            ]
        lines.append(cells)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)


def as_records(rows: Sequence[Row]) -> list[dict[str, Any]]:
    metrics = dict.fromkeys(
        name for row in rows for result in row.results for name in result["metrics"]
    )
    records = []
    for row in rows:
        record = {"seeds": len(row.results), "episodes": row.episodes}
        for metric in (SUCCESS, *metrics):
            name = f"mean_{metric}" if metric in row.point else metric
            numbers = [
                None if math.isnan(each) else float(f"{each:.6g}") for each in row.estimate(metric)
            ]
            record |= dict(zip((name, f"{name}_low", f"{name}_high"), numbers, strict=True))  # type: ignore[arg-type]
        records.append(row.point | record)
    return records


def as_csv(rows: Sequence[Row]) -> str:
    records, text = as_records(rows), io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(
        {key: "" if value is None else _label(value) for key, value in each.items()}
        for each in records
    )
    return text.getvalue()


def draw(path: Path, title: str, rows: Sequence[Row], metric: str) -> None:
    """The metric against the first key of the grid, with a line for each combination of the others."""
    from matplotlib.figure import Figure

    first, *rest = rows[0].point or [""]
    ticks = {_label(row.point.get(first, "")): row.point.get(first) for row in rows}
    numeric = all(type(value) in (int, float) for value in ticks.values())
    places: dict[str, Any] = (
        ticks if numeric else {label: number for number, label in enumerate(ticks)}
    )
    series: dict[str, list[tuple[float, Row]]] = {}
    for row in rows:
        name = ", ".join(f"{key} = {_label(row.point[key])}" for key in rest)
        series.setdefault(name, []).append((places[_label(row.point.get(first, ""))], row))

    figure = Figure(figsize=(7, 4.2), dpi=130, layout="constrained")
    axes, scale = figure.subplots(), 100 if metric == SUCCESS else 1
    for number, (name, members) in enumerate(series.items()):
        members.sort(key=lambda member: member[0])
        color, style = (
            _COLORS[number % len(_COLORS)],
            ("o-", "s--", "^:")[number // len(_COLORS) % 3],
        )
        xs = np.array([x for x, _ in members]) + (
            0 if numeric else 0.5 * ((number + 0.5) / len(series) - 0.5)
        )
        mean, low, high = scale * np.array([row.estimate(metric) for _, row in members]).T
        axes.errorbar(
            xs,
            mean,
            np.abs([mean - low, high - mean]),
            fmt=style if numeric else style[0],
            color=color,
            capsize=3,
            label=name,
        )
        if numeric:
            axes.fill_between(xs, low, high, color=color, alpha=0.12, linewidth=0)
        for x, (_, row) in zip(xs, members, strict=True):
            values = scale * np.array(row.values(metric))
            axes.plot(np.full(len(values), x), values, ".", color=color, alpha=0.35, markersize=4)
    if not numeric:
        axes.set(xticks=range(len(ticks)), xticklabels=list(ticks), xlim=(-0.6, len(ticks) - 0.4))
    elif min(places.values()) > 0 and max(places.values()) >= 30 * min(places.values()):
        axes.set_xscale("log")
    axes.set(
        title=title,
        xlabel=first,
        ylabel=("success, %" if metric == SUCCESS else metric) + " (95% interval)",
    )
    if metric == SUCCESS:
        axes.set_ylim(-2, 102)
    if rest:
        axes.legend(frameon=False)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    with atomic_path(path) as partial:
        figure.savefig(partial)


def _label(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
