"""The vehicle and the panel, each a little away from where the job was planned."""

import dataclasses
import math
from typing import Any

import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.io.config import Config, setting
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.streams import Streams
from fieldgym.sim.worlds import Worlds


@dataclasses.dataclass(frozen=True)
class PlacementConfig(Config):
    """Drawn independently, so that the arm's posture does not give the socket away. Assumed."""

    vehicle: float = setting(
        0.08, "m, the most by which the vehicle is off its planned station", least=0, most=0.3
    )
    heading: float = setting(
        math.radians(6), "rad, the most by which it is turned, about the plug", least=0, most=0.5
    )
    socket: float = setting(
        0.06, "m, the most by which the panel is off its planned place", least=0, most=0.3
    )
    tilt: float = setting(
        math.radians(5), "rad, the most by which it is turned, about the socket", least=0, most=0.3
    )


class Placement:
    """Moves the panel of each world, and gives its vehicle a station.

    Args:
        worlds: with a body "panel".
        pivot: (3,), m at the site, about which the panel turns.
    """

    def __init__(self, worlds: Worlds, pivot: Floats) -> None:
        self._random = worlds.random
        self._pivot = pivot
        panel = worlds.model.body("panel").id
        self._position = worlds.model_field("body_pos")[:, panel]
        self._attitude = worlds.model_field("body_quat")[:, panel]
        #: The live pose of each world's panel, whose planned one is the site's own frame.
        self.panel = Pose(self._position, self._attitude)

    def move_panel(self, ids: Ints, placement: Any) -> None:
        """`placement` is the task's `episode.placement`."""
        shift = self._random.in_ball(ids, placement.socket[ids])
        turn = self._random.in_ball(ids, placement.tilt[ids])
        panel = _displacement(self._pivot, shift, turn)
        self._position[ids] = panel.position
        self._attitude[ids] = panel.attitude

    def station(self, ids: Ints, placement: Any, planned: Pose, plug: Floats) -> Pose:
        """Where the hulls of some worlds really are.

        Args:
            ids: the worlds.
            placement: the task's `episode.placement`.
            planned: where they were meant to be.
            plug: (len(ids), 3), m, where their plugs would then be.
        """
        shift = self._random.in_ball(ids, placement.vehicle[ids])
        most = placement.heading[ids]
        turn = np.outer(self._random.uniform(ids, -most, most), site.Z_AXIS)
        return _displacement(plug, shift, turn) @ planned


def random_misfit(random: Streams, ids: Ints, offset: Floats | float, turn: Floats | float) -> Pose:
    """A small pose for each of some worlds, by which a thing is off its place.

    Args:
        random: the worlds' streams.
        ids: the worlds.
        offset: m, the most by which it is shifted; one for all, or one for each.
        turn: rad, likewise for its turn about any axis.
    """
    shift = random.in_ball(ids, offset)
    return Pose(shift, rotations.from_rotvec(random.in_ball(ids, turn)))


def _displacement(pivot: Floats, shift: Floats, turn: Floats) -> Pose:
    """A turn by a rotation vector about a point of the site, and then a shift."""
    return Pose(pivot + shift, rotations.from_rotvec(turn)) @ Pose(-pivot)
