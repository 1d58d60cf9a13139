"""PlugTeam-v1's chart, which has the socket in the wrong place, and the start that goes by it."""

import dataclasses
from typing import Any

import numpy as np

from fieldgym.envs.subsea.placement import Placement
from fieldgym.io.config import Config, setting
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Worlds


@dataclasses.dataclass(frozen=True)
class ChartConfig(Config):
    """How far the socket may be from where both vehicles expect it."""

    position: float = setting(
        1.0, "m over the ground, at most: a USBL's 2° of bearing, from 30 m", least=0, most=2
    )
    height: float = setting(0.3, "m up or down, at most, as by tide and gauge", least=0, most=1)


def standoff(chart: Any) -> Floats:
    """(..., 3), m at the site by which the vehicles start back, to be clear of any such panel.

    Args:
        chart: a `ChartConfig`, or the task's `episode.chart`.
    """
    return np.stack(np.broadcast_arrays(chart.position, 0.0, chart.height), axis=-1)


class ChartedPlacement(Placement):
    """Stations the worker by a chart. The panel stands on the seabed, and the chart is off.

    Attributes:
        error: (worlds, 3), m at the site, from the socket's planned place to its charted one.
        start: (worlds, 3), m from the vehicles' starts without such an error to those with it.
    """

    def __init__(self, worlds: Worlds, pivot: Floats) -> None:
        super().__init__(worlds, pivot)
        self.error = worlds.array("chart.error", (3,))
        self.start = worlds.array("chart.start", (3,))

    def draw_chart(self, ids: Ints, chart: Any) -> None:
        """Call it before `station`. `chart` is the task's `episode.chart`."""
        self.error[ids, :2] = self._random.in_ball(ids, chart.position[ids], dimensions=2)
        self.error[ids, 2] = self._random.uniform(ids, -chart.height[ids], chart.height[ids])
        self.start[ids] = self.error[ids] + standoff(chart)[ids]

    def station(self, ids: Ints, placement: Any, planned: Pose, plug: Floats) -> Pose:
        hull = super().station(ids, placement, planned, plug)
        return Pose(hull.position + self.start[ids], hull.attitude)
