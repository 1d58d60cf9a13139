"""What an evaluation found: each episode, and the figures that follow from them."""

import collections
import dataclasses
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fieldgym.envs.core.task import Span
from fieldgym.evaluation import timelines
from fieldgym.evaluation.statistics import Bin, Mean, mean_of, success_by_value, wilson_interval
from fieldgym.io.values import Range

_LOAD_PREFIX = "peak_"  # of the metrics that are loads
_WORST_NAMED = 3


class Load(NamedTuple):
    """How high one load went in the episodes that succeeded.

    Attributes:
        worst_seeds: those of the episodes with the highest, the worst first.
    """

    median: float
    percentile_95: float
    worst: float
    worst_seeds: list[int]


@dataclasses.dataclass(frozen=True)
class Episode:
    """How one episode ended.

    Attributes:
        seed: replays it, through `reset(seed=...)`.
        outcome: "success", "timeout", "sim_error", or one of the task's causes of failure.
        stage: the stage that it reached, or "" if the task has none or the world diverged.
        reward: the sum over its steps. For a team, the mean over the agents.
        seconds: its length in simulated time.
        metrics: the task's metrics, as they were in its last `info`.
        drawn: the value of each setting that was given as a range, by dotted name.
        void_metrics: those of `metrics` that mean nothing in this episode, such as the time of a
            lap that was not finished.
        timeline: what was done when, if the task runs missions.
    """

    seed: int
    outcome: str
    stage: str
    reward: float
    seconds: float
    metrics: dict[str, float]
    drawn: dict[str, float] = dataclasses.field(default_factory=dict)
    void_metrics: tuple[str, ...] = ()
    timeline: tuple[Span, ...] = dataclasses.field(default=(), repr=False)

    @property
    def succeeded(self) -> bool:
        """Whether its outcome is "success"."""
        return self.outcome == "success"

    def figures(self) -> dict[str, float | None]:
        """Its "return", its "seconds" and each metric, with `None` for one that means nothing."""
        values = {"return": self.reward, "seconds": self.seconds, **self.metrics}
        return {
            name: value if math.isfinite(value) and name not in self.void_metrics else None
            for name, value in values.items()
        }


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """A policy's results on a fixed list of episodes.

    Attributes:
        task: the task's id.
        policy: the policy, as it was named.
        difficulty: the preset under the settings.
        seed: chose the episodes.
        episodes: in the order of their seeds.
        ranges: each setting that was drawn per episode, by dotted name.
    """

    task: str
    policy: str
    difficulty: str
    seed: int
    episodes: list[Episode] = dataclasses.field(repr=False)
    ranges: dict[str, Range] = dataclasses.field(default_factory=dict)

    @property
    def successes(self) -> list[Episode]:
        """The episodes that succeeded."""
        return [episode for episode in self.episodes if episode.succeeded]

    @property
    def failures(self) -> list[Episode]:
        """All other episodes, those that ran out of time included."""
        return [episode for episode in self.episodes if not episode.succeeded]

    @property
    def success_rate(self) -> float:
        """The share of episodes that succeeded, from 0 to 1."""
        return len(self.successes) / len(self.episodes)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the success rate."""
        return wilson_interval(self.success_rate, len(self.episodes))

    def success_by_setting(self) -> dict[str, list[Bin]]:
        """For each drawn setting, the success rate in bins of its range."""
        succeeded = np.array([episode.succeeded for episode in self.episodes])
        bins = {}
        for name, ends in self.ranges.items():
            values = np.array([episode.drawn[name] for episode in self.episodes])
            bins[name] = success_by_value(ends, values, succeeded)
        return bins

    def success_loads(self) -> dict[str, Load]:
        """For each metric called "peak_...", how high it went among the successes."""
        by_name: dict[str, dict[int, float]] = collections.defaultdict(dict)
        for episode in self.successes:
            for name, value in episode.figures().items():
                if name.startswith(_LOAD_PREFIX) and value is not None:
                    by_name[name][episode.seed] = value
        return {name: _load(by_seed) for name, by_seed in by_name.items()}

    def courses(self) -> list[timelines.Course]:
        """The timeline and the outcome of each episode that has a timeline."""
        return [(each.timeline, each.outcome) for each in self.episodes if each.timeline]

    def summary(self) -> dict[str, Any]:
        """What `fieldgym eval --json` prints. `docs/training.md` explains the keys."""
        overall = means(self.episodes)
        in_successes = means(self.successes)
        summary = {
            "id": self.task,
            "policy": self.policy,
            "difficulty": self.difficulty,
            "seed": self.seed,
            "episodes": len(self.episodes),
            "success_rate": self.success_rate,
            "interval": self.interval,
            "failures": _tally(each.outcome for each in self.failures),
            "failures_by_stage": _tally(each.stage for each in self.failures if each.stage),
            "metrics": {name: mean.value for name, mean in overall.items()},
            "metric_episodes": {name: mean.episodes for name, mean in overall.items()},
            "success_metrics": {name: mean.value for name, mean in in_successes.items()},
            "success_metric_episodes": {name: mean.episodes for name, mean in in_successes.items()},
            "success_loads": {name: each._asdict() for name, each in self.success_loads().items()},
        }
        if courses := self.courses():
            summary["failures_by_step"] = [each._asdict() for each in timelines.failures(courses)]
            summary["setbacks"] = [each._asdict() for each in timelines.setbacks(courses)]
        if self.ranges:
            summary["ranges"] = {name: list(ends) for name, ends in self.ranges.items()}
            summary["success_by_setting"] = {
                name: [each._asdict() for each in bins]
                for name, bins in self.success_by_setting().items()
            }
            summary["drawn"] = [
                {"seed": each.seed, "outcome": each.outcome, "settings": each.drawn}
                for each in self.episodes
            ]
        return summary


def means(episodes: Sequence[Episode]) -> dict[str, Mean]:
    """The mean of each figure, over those of the episodes in which it means something."""
    rows = [episode.figures() for episode in episodes]
    names = list(rows[0]) if rows else []
    return {name: mean_of(row[name] for row in rows) for name in names}


def _load(by_seed: dict[int, float]) -> Load:
    median, high, worst = np.percentile(list(by_seed.values()), [50, 95, 100]).tolist()
    worst_first = sorted(by_seed, key=lambda seed: -by_seed[seed])
    return Load(median, high, worst, worst_first[:_WORST_NAMED])


def _tally(names: Iterable[str]) -> dict[str, int]:
    """How often each name occurs, the commonest first."""
    return dict(collections.Counter(names).most_common())
