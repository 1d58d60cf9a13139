"""The rows of a comparison: each method with the results of its seeds."""

import dataclasses
import json
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fieldgym.benchmark.results import Result
from fieldgym.benchmark.suite import ROLES, VARIANT, YOURS, Baseline, Suite
from fieldgym.benchmark.training import Training
from fieldgym.io.identity import is_file


@dataclasses.dataclass(frozen=True)
class Row:
    """One method.

    Attributes:
        baseline: its name, role and settings. A user's has the role `YOURS`.
        results: those of all its seeds, at all difficulties.
    """

    baseline: Baseline
    results: Sequence[Result]

    @property
    def label(self) -> str:
        """Its name, and any settings of its own."""
        settings = settings_text(self.baseline.settings)
        return f"{self.baseline.name} ({settings})" if settings else self.baseline.name

    def at(self, difficulty: str) -> list[Result]:
        """The result of each seed."""
        return [each for each in self.results if each.difficulty == difficulty]

    @property
    def seeds(self) -> int:
        return max(len(self.at(each.difficulty)) for each in self.results)

    @property
    def episodes(self) -> int:
        """The fewest that any of its results is over."""
        return min(len(each.won) for each in self.results)

    @property
    def trainings(self) -> list[Training]:
        """That of each seed whose run folder was at hand."""
        return [each.training for each in self.at(self.results[0].difficulty) if each.training]

    @property
    def steps(self) -> int | None:
        """Agent steps of training: the median over the seeds."""
        steps = self.baseline.steps or _median(each.steps for each in self.trainings)
        return None if steps is None else round(steps)

    @property
    def minutes(self) -> float | None:
        """Of training. A published row has CPU time, and a user's the median on the clock."""
        if self.baseline.role != YOURS:
            return self.baseline.minutes
        return _median(each.minutes for each in self.trainings)


def published_rows(suite: Suite, results: Sequence[Result]) -> list[Row]:
    """The baselines that have results, by role."""
    order = (*ROLES, VARIANT)
    baselines = sorted(suite.baselines, key=lambda each: order.index(each.role))
    rows = [Row(each, results_of(each, results)) for each in baselines]
    return [row for row in rows if row.results]


def own_rows(results: Sequence[Result]) -> list[Row]:
    """A user's results, with a row for each name and choice of settings."""
    baselines = {}
    for each in results:
        key = (each.name, json.dumps(each.settings, sort_keys=True))
        baselines[key] = Baseline(YOURS, title=each.name, settings=each.settings)
    return [Row(each, results_of(each, results)) for each in baselines.values()]


def results_of(baseline: Baseline, results: Iterable[Result]) -> list[Result]:
    """Those that belong in a baseline's row."""
    return [
        each
        for each in results
        if each.name == baseline.name and each.settings == baseline.settings
    ]


def oracle_result(
    rows: Sequence[Row], difficulty: str, settings: Mapping[str, Any] | None = None
) -> Result | None:
    """The oracle's result under some settings. It is published, or a user has measured it."""
    names = {row.baseline.policy for row in rows if row.baseline.role == "oracle"} or {"oracle"}
    found = (
        result
        for row in rows
        for result in row.at(difficulty)
        if result.policy in names and result.settings == (settings or {})
    )
    return next(found, None)


def settings_text(settings: Mapping[str, Any]) -> str:
    """Settings as `--set` takes them. A file is given by its name."""
    return ", ".join(f"{name}={_value_text(value)}" for name, value in settings.items())


def _value_text(value: Any) -> str:
    if is_file(value):
        return str(value["file"])
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value)


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None
