"""Propellers with a rotor lag, and the allocation of a wrench among them."""

import dataclasses
import math
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.sim import kernels as k
from fieldgym.sim.specs import find, free_joint
from fieldgym.sim.worlds import Part, Worlds

__all__ = ["ThrusterLayout", "Thrusters"]


@dataclasses.dataclass(frozen=True)
class ThrusterLayout(Config):
    positions: tuple[tuple[float, float, float], ...] = setting(doc="m, in the body's frame")
    directions: tuple[tuple[float, float, float], ...] = setting(doc="in which each pushes")
    max_thrust: float = setting(2000.0, "N of each, either way", above=0)
    lag: float = setting(0.05, "s, the time constant of rotor speed", above=0)
    coefficient: float = setting(0.00031, "N per (rad/s)^2 of rotor speed", above=0)

    def check(self) -> None:
        if (
            not self.positions
            or len(self.positions) != len(self.directions)
            or not all(map(any, self.directions))
        ):
            raise InputError("each thruster needs one position and one direction that is not zero")


class Thrusters(Part):
    """Thrusters on a body with a free joint.

    Write `wrench` (worlds, 6): the force and torque wanted, in the body's axes about its centre of mass. It is
    shared out by the pseudo-inverse, and each thruster is then clipped by itself. `thrust` is what each gives.
    """

    def __init__(self, body: str, layout: ThrusterLayout) -> None:
        self.body, self.layout = body, layout

    def attach(self, spec: mujoco.MjSpec) -> None:
        find(spec, "body", self.body)

    def bind(self, worlds: Worlds) -> None:
        layout = self.layout
        body, position, _ = free_joint(worlds.model, self.body)
        directions = np.divide(
            layout.directions, np.linalg.norm(layout.directions, axis=1, keepdims=True)
        )
        levers = np.subtract(layout.positions, worlds.model.body_ipos[body])
        self._effect = np.hstack([directions, np.cross(levers, directions)])
        self._share = np.linalg.pinv(self._effect).T.copy()
        self._attitude = worlds.field("qpos")[:, position + 3 : position + 7]
        self._applied = worlds.forces_on(body)[:, body]
        self._decay = math.exp(-worlds.timestep / layout.lag)
        self.wrench = worlds.array(f"{self.body}.wrench", (6,))
        self.rotor_speed = worlds.array(f"{self.body}.rotor_speed", (len(levers),))

    @property
    def thrust(self) -> np.ndarray:
        return self.layout.coefficient * self.rotor_speed * np.abs(self.rotor_speed)

    def spin_up(self, ids: ArrayLike, wrench: ArrayLike) -> None:
        """Command a wrench in some worlds, with the rotors already at speed."""
        chosen: Any = ids
        self.wrench[chosen] = wrench
        limit = self.layout.max_thrust
        wanted = np.clip(
            (self.wrench[chosen][..., None, :] * self._share).sum(axis=-1), -limit, limit
        )
        self.rotor_speed[chosen] = np.sign(wanted) * np.sqrt(
            np.abs(wanted) / self.layout.coefficient
        )

    def update(self) -> None:
        _push(
            self.wrench, self._share, self._effect, self.layout.max_thrust, self.layout.coefficient, self._decay,
            self._attitude, self.rotor_speed, self._applied,
        )  # fmt: skip


@k.kernel
def _push(
    wrench: Any, share: Any, effect: Any, limit: float, coefficient: float, decay: float,
    attitude: Any, speed: Any, applied: Any,
) -> None:  # fmt: skip
    for i in range(len(wrench)):
        force, torque = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
        for t in range(len(share)):
            wanted = k.dot(k.vec(share[t], 0), k.vec(wrench[i], 0)) + k.dot(
                k.vec(share[t], 3), k.vec(wrench[i], 3)
            )
            target = math.copysign(math.sqrt(min(abs(wanted), limit) / coefficient), wanted)
            speed[i, t] = decay * speed[i, t] + (1 - decay) * target
            thrust = coefficient * speed[i, t] * abs(speed[i, t])
            force = k.add(force, k.scale(k.vec(effect[t], 0), thrust))
            torque = k.add(torque, k.scale(k.vec(effect[t], 3), thrust))
        q = k.quat(attitude[i], 0)
        k.push(applied[i], k.rotate(q, force), k.rotate(q, torque))
