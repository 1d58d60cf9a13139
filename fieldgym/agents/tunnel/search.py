"""A scripted team for TunnelSearch. Each robot acts on its own observation, and has no other memory."""

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.tunnel.briefing import WAY_UNIT
from fieldgym.envs.tunnel.rovers import TOP_SPEED
from fieldgym.envs.tunnel.search import COST_UNIT, TIME_UNIT
from fieldgym.envs.tunnel.sensors import RAY_ANGLES

_CRUISE = 0.8 * TOP_SPEED  # m/s, corners included
_SPARE = 2.0  # s kept in hand for the way back
_GOOD_FIX = (
    0.35  # standard error of a find, as a share of the tolerance, at which it is worth an attempt
)
_DROP_COST = 2.5  # visibility cost from the nearest relay at which a breadcrumb is due
_CLEARANCE = 0.8  # m from the rover's centre within which an obstacle deflects it


class TunnelSearchPolicy(Policy):
    """Split up and search, lay a chain of relays, and carry finds towards the base when they cannot be sent."""

    def act(self, observation: np.ndarray) -> np.ndarray:
        seen = self.named(observation)
        unsearched, unclaimed, base = (
            seen["way_unsearched"],
            seen["way_unclaimed"],
            seen["way_base"],
        )
        carrying, missing = seen["finds"][:, 0] > 0, seen["finds"][:, 2] > 0
        way_back = base[:, 2] * WAY_UNIT * self.config.tile / _CRUISE
        # A robot that already faces home keeps going, or it would dither around the deadline.
        due = seen["time"][:, 0] * TIME_UNIT < way_back + _SPARE * (1.5 + base[:, 0])
        searched_out = unsearched[:, 2] == 0
        # Each new position costs an attempt, so a find waits while it is rough or still in view.
        settled = (seen["sighting"][:, 0] < 0.5) & (seen["find_error"][:, 0] < _GOOD_FIX)
        report = settled | searched_out | due & (seen["sighting"][:, 0] < 0.5)
        home = searched_out | carrying & (due | settled & ~missing)
        way = np.where(home[:, None], base, np.where(unclaimed[:, 2:] > 0, unclaimed, unsearched))
        drop = seen["relays"][:, 1] * COST_UNIT > _DROP_COST
        return np.column_stack(
            [self._drive(seen, way), np.ones(len(way)), 2.0 * report - 1, 2.0 * drop - 1]
        )

    def _drive(self, seen: dict[str, np.ndarray], way: np.ndarray) -> np.ndarray:
        ranges = seen["ranges"] * self.config.sensors.lidar_range / self.config.shrink
        nearness = np.maximum(1 - ranges / _CLEARANCE, 0)
        ahead, left = np.cos(RAY_ANGLES), np.sin(RAY_ANGLES)
        in_the_way = np.maximum(way[:, :1] * ahead + way[:, 1:2] * left + 0.3, 0) * nearness
        # Obstacles push the rover away and a little to its right, so that two which meet pass each other.
        x = way[:, 0] - (in_the_way * (0.4 * ahead - 0.25 * left)).sum(axis=1)
        y = way[:, 1] - (in_the_way * (0.4 * left + 0.25 * ahead)).sum(axis=1)
        bearing = np.arctan2(y, x)
        return np.column_stack(
            [np.clip(1.4 * np.cos(bearing), 0, 1), np.clip(1.2 * bearing, -1, 1)]
        )
