"""Holding a vehicle level on a station, which may move, by its thrusters."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError
from fieldgym.physics.marine.thrusters import Thrusters
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.specs import free_joint
from fieldgym.sim.worlds import Part, Worlds

__all__ = ["Autopilot"]

# The station stays this near the vehicle (m, rad), so that a blocked vehicle does not wind up without end.
_LEASH = 0.3


class Autopilot(Part):
    """A PID loop on each of the six axes, with perfect navigation. It updates before its thrusters.

    `station` (worlds, 4) is x, y, z and heading. `velocity` (worlds, 4) moves it: forward, left, up and turning.
    `inertia` is that of each axis with added mass, and `bandwidth` (rad/s) sets all gains from it.
    """

    def __init__(
        self, thrusters: Thrusters, inertia: Sequence[float], bandwidth: float = 1.5
    ) -> None:
        self._thrusters = thrusters
        # The poles are at -bandwidth, twice, and at a quarter of that.
        self._gains = np.outer([1.5 * bandwidth**2, 0.25 * bandwidth**3, 2.25 * bandwidth], inertia)

    def bind(self, worlds: Worlds) -> None:
        body = self._thrusters.body
        if self._thrusters not in worlds.parts:
            raise InputError("bind the Thrusters as well, after the Autopilot that commands them")
        _, position, velocity = free_joint(worlds.model, body)
        self._timestep = worlds.timestep
        self._pose = worlds.field("qpos")[:, position : position + 7]
        self._twist = worlds.field("qvel")[:, velocity : velocity + 6]
        self.station = worlds.array(f"{body}.station", (4,))
        self.velocity = worlds.array(f"{body}.station_velocity", (4,))
        self._integral = worlds.array(f"{body}.integral", (6,))

    def reset(self, ids: np.ndarray) -> None:
        self.station[ids, :3] = self._pose[ids, :3]
        self.station[ids, 3] = rotations.to_rpy(self._pose[ids, 3:])[:, 2]

    def hold(self, ids: np.ndarray, trim: ArrayLike) -> None:
        """Take the present pose as the station, settled against a steady load by the wrench `trim`."""
        self.reset(ids)
        self._integral[ids] = trim
        self._thrusters.spin_up(ids, trim)

    def update(self) -> None:
        _steer(
            self._pose, self._twist, self.velocity, self._gains, self._timestep,
            self.station, self._integral, self._thrusters.wrench,
        )  # fmt: skip


@k.kernel
def _steer(
    pose: Any,
    twist: Any,
    wanted: Any,
    gains: Any,
    dt: float,
    station: Any,
    integral: Any,
    wrench: Any,
) -> None:
    for i in range(len(pose)):
        q = k.quat(pose[i], 3)
        level = (math.cos(station[i, 3] / 2), 0.0, 0.0, math.sin(station[i, 3] / 2))
        drift = k.rotate(level, k.vec(wanted[i], 0))
        for c in range(3):
            if drift[c] != 0:
                station[i, c] = k.clip(
                    station[i, c] + drift[c] * dt, pose[i, c] - _LEASH, pose[i, c] + _LEASH
                )
        turn = k.multiply(k.conjugate(q), level)
        tilt = k.scale(k.vec(turn, 1), math.copysign(2.0, turn[0]))
        if tilt[2] * math.copysign(1.0, wanted[i, 3]) < _LEASH:
            station[i, 3] += wanted[i, 3] * dt
        error = k.unrotate(q, k.sub(k.vec(station[i], 0), k.vec(pose[i], 0))) + tilt
        spin = k.sub((0.0, 0.0, wanted[i, 3]), k.vec(twist[i], 3))
        rate = k.unrotate(q, k.sub(drift, k.vec(twist[i], 0))) + spin
        for c in range(6):
            most = gains[0, c] * _LEASH
            integral[i, c] = k.clip(
                integral[i, c] + gains[1, c] * error[c] * dt, -2 * most, 2 * most
            )
            wrench[i, c] = (
                k.clip(gains[0, c] * error[c], -most, most) + integral[i, c] + gains[2, c] * rate[c]
            )
