"""What the timelines of missions add up to: where they fail, and the loads that they meet."""

import collections
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fieldgym.envs.core.task import Span

#: A timeline, and how its episode ended.
Course = tuple[Sequence[Span], str]

_GAVE_UP = "gave_up"


class Mishap(NamedTuple):
    """How often one thing went wrong at one place.

    Attributes:
        step: the step in words.
        skill: what was being done for it.
        cause: why that ended.
    """

    step: str
    skill: str
    cause: str
    times: int


class SkillFigures(NamedTuple):
    """All runs of one skill.

    Attributes:
        seconds: their median length.
        loads: for each load, the 95th percentile and the worst, as shares of its limit.
    """

    runs: int
    seconds: float
    loads: dict[str, tuple[float, float]]


def failures(courses: Iterable[Course]) -> list[Mishap]:
    """Where the episodes that failed did so, the commonest first.

    One that gave up is counted where most of its last tries ended, and not on its way out.
    """
    places = []
    for spans, outcome in courses:
        if outcome == "success" or not spans:
            continue
        last = spans[-1]
        troubled = [span for span in spans if span.trouble and span.step == last.step]
        if outcome == _GAVE_UP and troubled:
            step, skill, trouble = statistics.mode(map(_place, troubled))
            places.append((step, skill, f"{outcome}: {trouble}"))
        else:
            places.append((last.name, last.skill, outcome))
    return _counted(places)


def setbacks(courses: Iterable[Course]) -> list[Mishap]:
    """Each try that was broken off, whether or not a later one went well."""
    return _counted(_place(span) for spans, _ in courses for span in spans if span.trouble)


def by_skill(courses: Iterable[Course]) -> dict[str, SkillFigures]:
    """The skills, in the order in which they first ran."""
    runs = collections.defaultdict(list)
    for spans, _ in courses:
        for span in spans:
            runs[span.skill].append(span)
    figures = {}
    for skill, spans in runs.items():
        shares = {name: [span.loads[name] for span in spans] for name in spans[0].loads}
        loads = {name: (float(np.quantile(each, 0.95)), max(each)) for name, each in shares.items()}
        seconds = float(np.median([span.end - span.begin for span in spans]))
        figures[skill] = SkillFigures(len(spans), seconds, loads)
    return figures


def _place(span: Span) -> tuple[str, str, str]:
    return span.name, span.skill, span.trouble


def _counted(places: Iterable[tuple[str, str, str]]) -> list[Mishap]:
    return [Mishap(*place, times) for place, times in collections.Counter(places).most_common()]
