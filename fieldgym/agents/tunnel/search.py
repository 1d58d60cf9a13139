"""A scripted team for TunnelSearch. Each robot acts on its own observation, without memory."""

from collections.abc import Mapping

import numpy as np

from fieldgym.agents.policy import Policy
from fieldgym.envs.tunnel.briefing import AHEAD, LEFT, LENGTH, WAY_UNIT
from fieldgym.envs.tunnel.channels import (
    COST_UNIT,
    FINDS_MISSING,
    FINDS_TO_REPORT,
    RELAY_COST,
    TIME_UNIT,
)
from fieldgym.envs.tunnel.sensors import RAY_ANGLES
from fieldgym.robots.rover import TOP_SPEED
from fieldgym.sim.arrays import Bools, Floats

_CRUISE = 0.8 * TOP_SPEED  # m/s, corners included
# The time that is kept in hand for the way back: so many seconds, and up to so many more or fewer
# as the robot is heading towards the base or away from it.
_SPARE_TIME = 3.0
_SPARE_TIME_FOR_HEADING = 2.0
# The standard error of a find, as a share of the tolerance, at which it is worth an attempt.
_GOOD_FIX = 0.35
_DROP_COST = 2.5  # visibility cost from the nearest relay at which a breadcrumb is due

_CLEARANCE = 0.8  # m from the rover's centre within which an obstacle deflects it
_SIDE_VIEW = 0.3  # added to the cosine from the way, so that obstacles beside it count too
# Obstacles push the rover away and a little to its right, so that two which meet pass each other.
_PUSH_AWAY = 0.4
_PUSH_ASIDE = 0.25
_SPEED_GAIN = 1.4  # times the cosine of the bearing
_TURN_GAIN = 1.2  # per rad of bearing

_RAY_AHEAD = np.cos(RAY_ANGLES)
_RAY_LEFT = np.sin(RAY_ANGLES)
_PUSH_BACK = _PUSH_AWAY * _RAY_AHEAD - _PUSH_ASIDE * _RAY_LEFT
_PUSH_RIGHT = _PUSH_AWAY * _RAY_LEFT + _PUSH_ASIDE * _RAY_AHEAD


class TunnelSearchPolicy(Policy):
    """Split up and search, lay a chain of relays, and carry home the finds that cannot be sent."""

    def act(self, observation: Floats) -> Floats:
        seen = self.named(observation)
        is_carrying = seen["finds"][:, FINDS_TO_REPORT] > 0
        knows_all = seen["finds"][:, FINDS_MISSING] <= 0
        searched_out = seen["way_unsearched"][:, LENGTH] == 0
        time_is_short = self._time_is_short(seen)

        # Each new position costs an attempt, so a find waits while it is rough or still in view.
        out_of_view = seen["sighting"][:, 0] < 0.5
        is_settled = out_of_view & (seen["find_error"][:, 0] < _GOOD_FIX)
        reports = is_settled | searched_out | (time_is_short & out_of_view)

        must_deliver = time_is_short | (is_settled & knows_all)
        goes_home = searched_out | (is_carrying & must_deliver)
        has_unclaimed = seen["way_unclaimed"][:, LENGTH] > 0
        onward = np.where(has_unclaimed[:, None], seen["way_unclaimed"], seen["way_unsearched"])
        way = np.where(goes_home[:, None], seen["way_base"], onward)

        forward, turn = self._steer(seen["ranges"], way)
        shares = np.ones(len(way), bool)
        drops = seen["relays"][:, RELAY_COST] * COST_UNIT > _DROP_COST
        choices = np.where([shares, reports, drops], 1.0, -1.0)
        return np.column_stack([forward, turn, *choices])

    def _time_is_short(self, seen: Mapping[str, Floats]) -> Bools:
        """Whether a robot must start for the base now, to be there in time."""
        way_home = seen["way_base"]
        driving_time = way_home[:, LENGTH] * WAY_UNIT * self.config.tile / _CRUISE
        # A robot that already heads for home keeps going, or it would dither around the deadline.
        spare_time = _SPARE_TIME + _SPARE_TIME_FOR_HEADING * way_home[:, AHEAD]
        return seen["time"][:, 0] * TIME_UNIT < driving_time + spare_time

    def _steer(self, ranges: Floats, way: Floats) -> tuple[Floats, Floats]:
        """The forward and the turning command that follow a way, clear of obstacles.

        Args:
            ranges: (rows, rays), as a share of the lidar's reach.
            way: (rows, 3), as in the observation.
        """
        metres = ranges * self.config.sensors.lidar_range / self.config.shrink
        nearness = np.maximum(1 - metres / _CLEARANCE, 0)
        alignment = way[:, AHEAD, None] * _RAY_AHEAD + way[:, LEFT, None] * _RAY_LEFT
        obstruction = np.maximum(alignment + _SIDE_VIEW, 0) * nearness

        ahead = way[:, AHEAD] - (obstruction * _PUSH_BACK).sum(axis=1)
        left = way[:, LEFT] - (obstruction * _PUSH_RIGHT).sum(axis=1)
        bearing = np.arctan2(left, ahead)
        forward = np.clip(_SPEED_GAIN * np.cos(bearing), 0, 1)
        turn = np.clip(_TURN_GAIN * bearing, -1, 1)
        return forward, turn
