"""A sweep's results as one table, with 95% intervals."""

import dataclasses
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fieldgym.evaluation.statistics import wilson_interval
from fieldgym.io.spreadsheets import write_csv

SUCCESS = "success_rate"

_UPPER_QUANTILE = 0.975  # of a two-sided 95% interval


class Estimate(NamedTuple):
    """A mean and its 95% interval, which is NaN where one seed cannot give one."""

    mean: float
    low: float
    high: float


@dataclasses.dataclass(frozen=True)
class Row:
    """One point of the grid.

    Attributes:
        point: the value of each key of the grid.
        results: the `result.json` of each seed.
        trained: whether each seed has a policy of its own.
    """

    point: dict[str, Any]
    results: list[dict[str, Any]]
    trained: bool

    @property
    def episodes(self) -> int:
        return sum(result["episodes"] for result in self.results)

    def values(self, metric: str) -> list[float]:
        """A metric's mean for each seed that has one."""
        if metric == SUCCESS:
            return [result[SUCCESS] for result in self.results]
        means = [result["metrics"].get(metric) for result in self.results]
        return [mean for mean in means if mean is not None]

    def episodes_with(self, metric: str) -> int:
        """In how many episodes, of all seeds, a metric meant something."""
        count = 0
        for result in self.results:
            if metric in result["metrics"]:
                # Release 0.1 took every mean over all episodes.
                count += result.get("metric_episodes", {}).get(metric, result["episodes"])
        return count

    def estimate(self, metric: str) -> Estimate:
        """A metric over all seeds."""
        over_seeds = _student_estimate(self.values(metric))
        if metric != SUCCESS:
            return over_seeds
        low, high = wilson_interval(over_seeds.mean, self.episodes)
        # Trainings differ by more than the luck of their episodes.
        if self.trained and len(self.results) > 1:
            low = max(min(low, over_seeds.low), 0.0)
            high = min(max(high, over_seeds.high), 1.0)
        return Estimate(over_seeds.mean, low, high)


def _student_estimate(values: list[float]) -> Estimate:
    from scipy import stats

    if len(values) < 2:
        return Estimate(float(values[0]) if values else math.nan, math.nan, math.nan)
    mean = float(np.mean(values))
    standard_error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    half_width = float(stats.t.ppf(_UPPER_QUANTILE, len(values) - 1)) * standard_error
    return Estimate(mean, mean - half_width, mean + half_width)


def label(value: Any) -> str:
    """A value of the grid, as `--grid` takes it."""
    return value if isinstance(value, str) else json.dumps(value)


def as_text(rows: Sequence[Row], metric: str) -> str:
    """Aligned columns with the success rate, and with `metric` if that is another."""
    header = [*rows[0].point, "seeds", "episodes", "success", "95% interval"]
    if metric != SUCCESS:
        header += [metric, "95% interval"]
    is_partial = _is_partial(rows, metric)
    if is_partial:
        header.append("over episodes")
    lines = [header]
    for row in rows:
        cells = [label(value) for value in row.point.values()]
        cells += [str(len(row.results)), str(row.episodes)]
        cells += _text_cells(row.estimate(SUCCESS), ".1%")
        if metric != SUCCESS:
            cells += _text_cells(row.estimate(metric), ".4g")
        if is_partial:
            cells.append(str(row.episodes_with(metric)))
        lines.append(cells)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)


def _is_partial(rows: Sequence[Row], metric: str) -> bool:
    """Whether a metric meant nothing in some episodes, so that a table must say how many count."""
    return metric != SUCCESS and any(row.episodes_with(metric) < row.episodes for row in rows)


def _text_cells(estimate: Estimate, form: str) -> list[str]:
    mean, low, high = estimate
    return [
        "-" if math.isnan(mean) else f"{mean:{form}}",
        "-" if math.isnan(low) else f"{low:{form}} to {high:{form}}",
    ]


def as_records(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """A dict for each row, with every metric and its interval. `None` stands for no value."""
    results = [result for row in rows for result in row.results]
    metrics = dict.fromkeys(name for result in results for name in result["metrics"])
    partial = {metric for metric in metrics if _is_partial(rows, metric)}
    records = []
    for row in rows:
        record = {**row.point, "seeds": len(row.results), "episodes": row.episodes}
        for metric in (SUCCESS, *metrics):
            column = f"mean_{metric}" if metric in row.point else metric
            estimate = row.estimate(metric)
            record[column] = _rounded(estimate.mean)
            record[f"{column}_low"] = _rounded(estimate.low)
            record[f"{column}_high"] = _rounded(estimate.high)
            if metric in partial:
                record[f"{column}_episodes"] = row.episodes_with(metric)
        records.append(record)
    return records


def _rounded(number: float) -> float | None:
    return None if math.isnan(number) else float(f"{number:.6g}")


def write_table(path: Path, rows: Sequence[Row]) -> None:
    """Write `as_records` as CSV."""
    records = as_records(rows)
    cells = [[_cell(value) for value in record.values()] for record in records]
    write_csv(path, list(records[0]), cells)


def _cell(value: Any) -> object:
    return value if value is None or is_number(value) else label(value)


def is_number(value: Any) -> bool:
    """Whether a value of the grid is a number, as true and false are not."""
    return type(value) in (int, float)
