"""The record of an episode: which skill ran when, how it ended, and the loads that it met."""

import enum
from collections.abc import Mapping

import numpy as np

from fieldgym.envs.core.task import Span
from fieldgym.envs.subsea.executive.program import Skill, step_names
from fieldgym.envs.subsea.worksite import Worksite
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.worlds import Worlds

#: The loads of a span, each as a share of its limit.
LOADS = ("contact", "side force", "bending", "twist")

_MOST_SPANS = 256  # the last then takes in all that follows
_SPANS = "timeline.spans"
_COUNT = "timeline.count"
_BEGIN, _END, _STEP, _SKILL, _TROUBLE, _FIRST_LOAD = range(6)


class Trouble(enum.IntEnum):
    """Why the executive broke a skill off."""

    NONE = 0
    TOO_SLOW = 1  # the try's time was up
    NOT_SEEN = 2  # so it was, and the tracker had not found the plug or the socket
    MISSED = 3  # the jaws shut on nothing
    SLIPPED = 4  # they lost the plug
    STRAINED = 5  # an insertion came near a limit of the loads


class Timeline:
    """Keeps each world's spans."""

    def __init__(self, worlds: Worlds) -> None:
        self._spans = worlds.array(_SPANS, (_MOST_SPANS, _FIRST_LOAD + len(LOADS)), np.float32)
        self._count = worlds.array(_COUNT, dtype=np.int64)

    def begin(self, world: int, step: int, skill: int, trouble: int) -> None:
        """Open a span where the last one ends, which it does with this `Trouble`."""
        count = self._count[world]
        if count == _MOST_SPANS:
            return
        now = 0.0
        if count:
            self._spans[world, count - 1, _TROUBLE] = trouble
            now = self._spans[world, count - 1, _END]
        self._spans[world, count, :_TROUBLE] = (now, now, step, skill)
        self._count[world] += 1

    def extend(self, ids: Ints, now: Floats, loads: Floats) -> None:
        """Bring the open spans of some worlds up to a time in s, with (len(ids), 4) `LOADS`."""
        last = np.maximum(self._count[ids] - 1, 0)
        self._spans[ids, last, _END] = now
        self._spans[ids, last, _FIRST_LOAD:] = np.fmax(self._spans[ids, last, _FIRST_LOAD:], loads)


def read_spans(saved: Mapping[str, np.ndarray], worksite: Worksite) -> tuple[Span, ...]:
    """The timeline of one world, from the arrays of its snapshot."""
    names = step_names(saved, worksite)
    rows = saved[f"own.{_SPANS}"][0, : saved[f"own.{_COUNT}"][0]]
    spans = []
    for begin, end, step, skill, trouble, *loads in rows.tolist():
        index = min(int(step), len(names) - 1)  # a rest after the last step belongs to that
        spans.append(
            Span(
                begin=round(begin, 3),
                end=round(end, 3),
                step=index + 1,
                name=names[index],
                skill=Skill(int(skill)).name.lower(),
                trouble=Trouble(int(trouble)).name.lower() if trouble else "",
                loads=dict(zip(LOADS, loads, strict=True)),
            )
        )
    return tuple(spans)
