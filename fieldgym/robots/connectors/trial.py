"""Trying a plug in its socket, as MuJoCo will collide them: is the bore still open?"""

import math
from collections.abc import Callable
from typing import NamedTuple

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.mating.connectors import attach, attach_plug
from fieldgym.robots.connectors.description import Meshed
from fieldgym.robots.connectors.kind import Blueprint
from fieldgym.sim import rotations

_BEARINGS = 8  # in which the play is measured
_BISECTIONS = 8
_LEAST_PLAY = 0.25  # of the stated clearance
_MOST_PLAY = 4.0
_DEPTH_TOLERANCE = 0.002  # m between the stated and the measured `length`
_TRIAL_ROLLS = (0.3, 0.7, 1.3, 2.0, 3.0)  # rad


class Fit(NamedTuple):
    """How a plug sits in its socket, in m.

    Attributes:
        seat: the socket's x at which the nose stops.
        least_play: how far a nearly seated plug can move sideways, in the tightest direction.
        most_play: and in the loosest.
        turns_freely: whether it fits at any roll.
    """

    seat: float
    least_play: float
    most_play: float
    turns_freely: bool


class _Pair:
    """A socket at the origin, and a plug that can be put anywhere."""

    def __init__(self, plug: Blueprint, socket: Blueprint) -> None:
        spec = mujoco.MjSpec()
        origin = (0, 0, 0)
        unturned = (1, 0, 0, 0)
        attach(spec, socket.spec(), "socket", "world", origin, unturned)
        attach_plug(spec, plug.spec(), "plug", "world", origin, unturned)
        for geom in spec.geoms:
            geom.gap = 0
        self._data = mujoco.MjData(spec.compile())

    def touches(self, x: float, y: float = 0.0, z: float = 0.0, roll: float = 0.0) -> bool:
        data = self._data
        data.qpos = (x, y, z, *rotations.from_rpy((roll, 0, 0)))
        mujoco.mj_kinematics(data.model, data)
        mujoco.mj_collision(data.model, data)
        return data.ncon > 0

    def play(self, x: float, bearing: float, clearance: float) -> float:
        """How far the plug can move from the axis in one direction, at this x."""
        y = math.cos(bearing)
        z = math.sin(bearing)
        return _free_run(
            lambda way: self.touches(x, way * y, way * z), 2 * _MOST_PLAY * clearance, clearance
        )


def measure_fit(plug: Blueprint, socket: Blueprint, mouth: float, given: Meshed) -> Fit:
    """Slide a plug's nose, its origin, in from x = `mouth`, and refuse one that does not fit."""
    pair = _Pair(plug, socket)
    deepest = given.length + 2 * _DEPTH_TOLERANCE
    depth = _free_run(lambda way: pair.touches(mouth - way), deepest, given.clearance)
    if depth < given.length - _DEPTH_TOLERANCE:
        raise InputError(
            f"the bore is not open: the plug stops after {depth:.4f} m of its length of "
            f"{given.length:g} m. Check axis, and that the meshes share their axis and roll. "
            "If they do fit, state a smaller tolerance, which cuts them more finely."
        )
    if depth > given.length + _DEPTH_TOLERANCE:
        raise InputError(
            f"nothing stops the plug at its length of {given.length:g} m: a seated plug must "
            "press on the socket. Check length, and that the meshes share their axis."
        )

    seat = mouth - depth
    nearly_seated = seat + _DEPTH_TOLERANCE
    bearings = np.arange(_BEARINGS) * 2 * math.pi / _BEARINGS
    plays = [pair.play(nearly_seated, bearing, given.clearance) for bearing in bearings]
    if min(plays) < _LEAST_PLAY * given.clearance or max(plays) > _MOST_PLAY * given.clearance:
        raise InputError(
            f"clearance is {given.clearance:g} m, but the plug has from {min(plays):.2g} to "
            f"{max(plays):.2g} m of play in its bore. State the meshes' own clearance, or a "
            "smaller tolerance."
        )
    turns_freely = not any(pair.touches(nearly_seated, roll=roll) for roll in _TRIAL_ROLLS)
    return Fit(seat, min(plays), max(plays), turns_freely)


def _free_run(touches: Callable[[float], bool], farthest: float, stride: float) -> float:
    """The distance from 0 to the first touch, or `farthest` if there is none."""
    for way in np.arange(stride, farthest + stride, stride):
        if touches(way):
            free = way - stride
            for _ in range(_BISECTIONS):
                stride /= 2
                if not touches(free + stride):
                    free += stride
            return float(free)
    return farthest
