"""Thrusters: sharing a wrench out among them, their limits, and the lag of their rotors."""

import dataclasses
import math

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.physics.marine.floating import (
    ANGULAR,
    ATTITUDE,
    ZERO,
    FloatingBody,
    require_own_frame,
)
from fieldgym.physics.marine.last_bits import settled
from fieldgym.physics.marine.thrust_curve import ThrustCurve
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.worlds import KernelPart, Worlds

__all__ = ["ThrusterLayout", "Thrusters"]

# The entries of the kernels' `rotor`: four thrusts in N, then the constants of the rotor.
_MOST_REVERSE, _MOST_FORWARD, _LEAST_REVERSE, _LEAST_FORWARD, _COEFFICIENT, _DECAY = range(6)


@dataclasses.dataclass(frozen=True)
class ThrusterLayout(Config):
    """Where a body's thrusters are, and what each can give."""

    positions: tuple[tuple[float, float, float], ...] = setting(doc="m, in the body's frame")
    directions: tuple[tuple[float, float, float], ...] = setting(doc="in which each pushes")
    max_thrust: float = setting(2000.0, "N of each, either way", above=0)
    lag: float = setting(0.05, "s, the time constant of rotor speed", above=0)
    coefficient: float = setting(0.00031, "N per (rad/s)^2 of rotor speed", above=0)

    def check(self) -> None:
        paired = len(self.positions) == len(self.directions) > 0
        if not paired or not all(any(direction) for direction in self.directions):
            raise InputError("each thruster needs one position and one direction that is not zero")


def unit_wrenches(layout: ThrusterLayout, centre: ArrayLike) -> Floats:
    """(thrusters, 6): the force, and the torque about `centre`, that 1 N from each one gives."""
    lengths = np.linalg.norm(layout.directions, axis=1, keepdims=True)
    directions = np.divide(layout.directions, lengths)
    levers = np.subtract(layout.positions, centre)
    return np.hstack([directions, np.cross(levers, directions)])


def allocation(effects: Floats) -> Floats:
    """(thrusters, 6): each one's thrust per unit of each entry of a wrench, by least squares."""
    return settled(np.linalg.pinv(effects).T.copy())


class Thrusters(KernelPart):
    """Thrusters on a body with a free joint.

    A wrench is shared out by the pseudo-inverse, and each thruster is then clipped by itself.

    Args:
        body: The name of the body.
        layout: Where the thrusters are, and what each can give.

    Attributes:
        wrench: (worlds, 6), to be written: the force and torque wanted, in the body's axes about
            the model's centre of mass.
        rotor_speed: (worlds, thrusters), rad/s.
        strength: (worlds,), a factor on all thrust. It may be written, and a reset keeps it.
    """

    def __init__(self, body: str, layout: ThrusterLayout) -> None:
        self.body = body
        self.layout = layout
        self._limits = (-layout.max_thrust, layout.max_thrust)
        self._least = (0.0, 0.0)

    def attach(self, spec: mujoco.MjSpec) -> None:
        require_own_frame(spec, self.body)

    def bind(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self._body = FloatingBody(worlds, self.body)
        self._applied = self._body.applied_wrench()
        self._centre = self._body.model_field("body_ipos")
        self._nominal_centre = worlds.model.body_ipos[self._body.id].copy()
        self._effects = unit_wrenches(self.layout, self._nominal_centre)
        self._shares = allocation(self._effects)
        decay = math.exp(-worlds.timestep / self.layout.lag)
        self._rotor = np.array([*self._limits, *self._least, self.layout.coefficient, decay])
        self.wrench = worlds.array(f"{self.body}.wrench", (6,))
        self.rotor_speed = worlds.array(f"{self.body}.rotor_speed", (len(self._effects),))
        self._direct = np.zeros_like(self.rotor_speed)  # N asked of each, besides its share
        self.strength = worlds.array(f"{self.body}.strength", fill=1.0, keep=True)

    @property
    def thrust(self) -> Floats:
        """(worlds, thrusters), the N that each gives now, at a `strength` of 1."""
        return self.layout.coefficient * self.rotor_speed * np.abs(self.rotor_speed)

    def share_out(self, wrench: Floats) -> Floats:
        """(..., thrusters), the N that are asked of each for wrenches (..., 6), within limits."""
        wanted = (wrench[..., None, :] * self._shares).sum(axis=-1)
        return np.clip(wanted, *self._limits)

    def asked(self) -> Floats:
        """(worlds, thrusters), the N that an update asks of each, outside any deadband."""
        return _all_asked(self.wrench, self._direct, self._shares, self._rotor)

    def wrench_of(self, thrust: Floats) -> Floats:
        """(..., 6), what thrusts of (..., thrusters) N add up to, laid out as `wrench`."""
        return (thrust[..., None] * self._effects).sum(axis=-2)

    def spin_up(self, ids: ArrayLike, wrench: ArrayLike) -> None:
        """Command a wrench, (6,) or (len(ids), 6), with the rotors already at speed."""
        chosen = self._worlds.indices(ids)
        self.wrench[chosen] = wrench
        wanted = self.share_out(self.wrench[chosen])
        speed = np.sqrt(np.abs(wanted) / self.layout.coefficient)
        self.rotor_speed[chosen] = np.sign(wanted) * speed

    def kernel_calls(self) -> list[Call]:
        return [
            prepare(
                _push,
                self.wrench,
                self._direct,
                self._shares,
                self._effects,
                self._rotor,
                self.strength,
                self._body.pose,
                self._nominal_centre,
                self._centre,
                self.rotor_speed,
                self._applied,
            )
        ]


class CurvedThrusters(Thrusters):
    """Thrusters with a measured curve: a limit of their own each way, and a deadband.

    Args:
        body: The name of a body with a free joint.
        layout: Where the thrusters are. Its `max_thrust` gives way to the curve.
        curve: The thrust of each against its command.
    """

    def __init__(self, body: str, layout: ThrusterLayout, curve: ThrustCurve) -> None:
        super().__init__(body, layout)
        self.curve = curve
        self._limits = curve.limits
        self._least = curve.least


class CommandedThrusters(CurvedThrusters):
    """Thrusters that are commanded one by one, as in a log.

    Attributes:
        command: (worlds, thrusters), from -1 to 1, to be written. Its thrust adds to each one's
            share of `wrench`.
    """

    def bind(self, worlds: Worlds) -> None:
        super().bind(worlds)
        self.command = worlds.array(f"{self.body}.command", (len(self.layout.positions),))
        self._converted = np.full_like(self.command, np.nan)  # the command that `_direct` is for

    def run_at(self, command: Floats) -> None:
        """Give commands (worlds, thrusters), with the rotors already at speed."""
        self.command[...] = command
        thrust = self.curve.thrust(command)
        self.rotor_speed[...] = np.sign(thrust) * np.sqrt(np.abs(thrust) / self.layout.coefficient)

    def update(self) -> None:
        if (self.command != self._converted).any():
            self._converted[...] = self.command
            self._direct[...] = self.curve.thrust(self.command)
        super().update()


@k.helper
def _attainable(wanted: float, rotor: Floats) -> float:
    """The nearest thrust that is within the limits and outside the deadband."""
    if wanted > rotor[_LEAST_FORWARD] / 2:
        return k.clip(wanted, rotor[_LEAST_FORWARD], rotor[_MOST_FORWARD])
    if wanted < rotor[_LEAST_REVERSE] / 2:
        return k.clip(wanted, rotor[_MOST_REVERSE], rotor[_LEAST_REVERSE])
    return 0.0 * wanted  # a NaN stays one


@k.helper
def _asked(share: Floats, force: k.Vec, torque: k.Vec, direct: float, rotor: Floats) -> float:
    """The N that one thruster is to give, for its share of a wrench and a thrust of its own."""
    wanted = k.dot(share, force) + k.dot(k.vec(share, ANGULAR), torque)
    return _attainable(wanted + direct, rotor)


@k.kernel
def _all_asked(wrench: Floats, direct: Floats, shares: Floats, rotor: Floats) -> Floats:
    asked = np.empty(direct.shape)
    for world in range(len(wrench)):
        force = k.vec(wrench[world], 0)
        torque = k.vec(wrench[world], ANGULAR)
        for thruster in range(len(shares)):
            own = direct[world, thruster]
            asked[world, thruster] = _asked(shares[thruster], force, torque, own, rotor)
    return asked


@k.kernel
def _push(
    wrench: Floats,
    direct: Floats,
    shares: Floats,
    effects: Floats,
    rotor: Floats,
    strength: Floats,
    pose: Floats,
    nominal_centre: Floats,
    centre: Floats,
    rotor_speed: Floats,
    applied: Floats,
) -> None:
    coefficient = rotor[_COEFFICIENT]
    decay = rotor[_DECAY]
    for world in range(len(wrench)):
        wanted_force = k.vec(wrench[world], 0)
        wanted_torque = k.vec(wrench[world], ANGULAR)
        force = ZERO
        torque = ZERO
        for thruster in range(len(shares)):
            own = direct[world, thruster]
            wanted = _asked(shares[thruster], wanted_force, wanted_torque, own, rotor)
            target_speed = math.copysign(math.sqrt(abs(wanted) / coefficient), wanted)
            speed = decay * rotor_speed[world, thruster] + (1 - decay) * target_speed
            rotor_speed[world, thruster] = speed

            thrust = coefficient * speed * abs(speed) * strength[world]
            force = k.add(force, k.scale(effects[thruster], thrust))
            torque = k.add(torque, k.scale(k.vec(effects[thruster], ANGULAR), thrust))
        # MuJoCo takes the torque about this world's own centre of mass.
        torque = k.add(torque, k.cross(k.sub(nominal_centre, centre[world]), force))
        attitude = k.quat(pose[world], ATTITUDE)
        k.push(applied[world], k.rotate(attitude, force), k.rotate(attitude, torque))
