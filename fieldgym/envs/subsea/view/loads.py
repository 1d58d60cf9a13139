"""Bars of the loads on a -v1 task's plug and panel, against the limits that fail an episode."""

from typing import Any, NamedTuple

from fieldgym.envs.core.view import Box
from fieldgym.envs.subsea.base import SubseaTask
from fieldgym.envs.subsea.damage import limit_columns
from fieldgym.viewing.overlay import AMBER, GREEN, GREY, RED, WHITE, Color, Overlay

_NAMES = ("side force", "bending", "twist", "impact")
_UNITS = ("N", "N m", "N m", "N")
# Shares of a limit. From the first on a load costs reward.
_STRAINED = 0.5
_CRITICAL = 0.85

_MARGIN = 10
_HEADING_HEIGHT = 26
_NAME_WIDTH = 64
_FIGURES_WIDTH = 104
_BAR_HEIGHT = 9
_MARK_HEIGHT = 15


class Load(NamedTuple):
    """One of the loads that a task judges, in its `unit`. `peak` is its highest in the episode."""

    name: str
    unit: str
    now: float
    peak: float
    limit: float


def loads_of(task: SubseaTask[Any], world: int) -> list[Load]:
    """Side force, bending, twist and impact in one world of a -v1 task."""
    assert task.realism is not None
    damage = task.realism.damage
    now = (*damage.load[world], task.gauge.force[world])
    peaks = (*damage.peak[world], task.gauge.peak[world])
    limits = (*limit_columns(task.episode.limits)[world], task.episode.force_limit[world])
    return [Load(*row) for row in zip(_NAMES, _UNITS, now, peaks, limits, strict=True)]


def draw_loads(task: SubseaTask[Any], world: int, overlay: Overlay, box: Box) -> None:
    """A panel with a bar for each load, which is full at the limit and has a mark at the peak."""
    left, top, width, height = box
    overlay.panel(box)
    overlay.text((left + _MARGIN, top + 14), "Loads", 13, bold=True)
    overlay.text((left + width - _MARGIN, top + 14), "peak / limit", 12, GREY, "rm")

    loads = loads_of(task, world)
    row_height = (height - _HEADING_HEIGHT - _MARGIN / 2) / len(loads)
    for row, load in enumerate(loads):
        y = top + _HEADING_HEIGHT + (row + 0.5) * row_height
        _draw_row(load, overlay, left + _MARGIN, left + width - _MARGIN, y)


def _draw_row(load: Load, overlay: Overlay, left: float, right: float, y: float) -> None:
    bar_left = left + _NAME_WIDTH
    bar_width = right - _FIGURES_WIDTH - bar_left
    is_broken = load.peak > load.limit
    # The episode ends with the step in which a limit is passed, by when the load may have fallen.
    share = 1.0 if is_broken else load.now / load.limit
    overlay.text((left, y), load.name, 12, RED if is_broken else GREY, bold=is_broken)
    overlay.gauge((bar_left, y - _BAR_HEIGHT / 2, bar_width, _BAR_HEIGHT), share, _color(share))

    mark = bar_left + bar_width * min(load.peak / load.limit, 1.0)
    overlay.line([(mark, y - _MARK_HEIGHT / 2), (mark, y + _MARK_HEIGHT / 2)], WHITE, 1.5)
    decimals = sum(load.limit < size for size in (20, 1))
    figures = f"{load.peak:.{decimals}f} / {load.limit:.{decimals}f} {load.unit}"
    overlay.text((right, y), figures, 12, RED if is_broken else WHITE, "rm")


def _color(share: float) -> Color:
    if share < _STRAINED:
        return GREEN
    return AMBER if share < _CRITICAL else RED
