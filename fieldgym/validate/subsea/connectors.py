"""Connectors on a bench: a compliant pusher holds a plug by its handle and drives it home."""

import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.physics import bind
from fieldgym.physics.mating import Mating, State
from fieldgym.physics.mating.connectors import MATES
from fieldgym.robots.connectors import Connector, Kind, load_connector
from fieldgym.robots.connectors.description import Prismatic
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.validate import Check, holds, within

_SPEED = 0.05  # m/s of the pusher's setpoint
_SLOW = 0.01  # m/s, likewise, when it measures friction
_PUSH = 1.25  # the most that it pushes with, in mating forces
_RUN_UP = 0.005  # m from the mouth to the nose at the start
_SETTLING = 0.5  # s

# The pusher scales with the mating force, so that each connector meets an arm of its size. For
# 80 N it has 5 kg, 2 kN/m and 10 N m/rad. All of this is assumed.
_MASS = 1 / 16  # kg per N
_GYRATION = 0.05  # m
_STIFFNESS = 25.0  # N/m per N
_ANGULAR_STIFFNESS = 0.125  # N m/rad per N
_LAG = 0.05  # s: damping over stiffness

_STARTS = 8
_SHARE = 0.9  # of what the lead-in accepts, at which the starts lie
_OFF_KEY = (0.5, math.pi / 4, math.pi / 2, math.pi)  # rad

_AXES = np.eye(3)


class Insertion(NamedTuple):
    """How a push ended.

    Attributes:
        seconds: until the latch locked, or infinity.
        deepest: m of penetration, the most at any step.
    """

    seconds: float
    deepest: float


class Pusher:
    """A socket at the origin, and its plug on a carrier that springs hold in all six freedoms.

    The carrier turns about the handle's bar, as a wrist does. That is harder than to turn about
    the nose.

    Args:
        connector: whose plug and socket to use.
        timestep: s.
        gender: of the plug.
    """

    def __init__(self, connector: Connector, timestep: float, gender: str = "male") -> None:
        self.kind = connector.kind(gender)
        self.force = connector.latch.mating_force
        spec = mujoco.MjSpec()
        spec.option.timestep = timestep
        spec.option.gravity = (0, 0, 0)
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        self._add_carrier(spec)
        socket = connector.add_socket(spec, "socket", MATES[gender])
        plug = connector.add_plug(spec, "plug", gender, "carrier", pos=(-self.kind.bar, 0, 0))
        self.mating = Mating([socket], [plug])
        self.mating.attach(spec)
        self.data = mujoco.MjData(spec.compile())
        self.worlds = bind(self.data, self.mating)

    @property
    def state(self) -> int:
        return int(self.mating.state[0, 0])

    @property
    def nose(self) -> Floats:
        """(3,), m: the centre of the nose's face in the socket's frame."""
        plug = self.data.body("plug")
        return plug.xpos + rotations.rotate(plug.xquat, (self.kind.nose, 0, 0))

    @property
    def penetration(self) -> float:
        """m, of the deepest contact."""
        return float(np.max(-self.data.contact.dist, initial=0.0))

    def place(self, nose: ArrayLike, rpy: ArrayLike = (0, 0, 0)) -> "Pusher":
        """Start again, at rest and with the springs slack, with the nose here and so turned."""
        self.worlds.reset()
        reach = self.kind.bar - self.kind.nose
        bar = np.asarray(nose) + rotations.rotate(rotations.from_rpy(rpy), (reach, 0, 0))
        self.data.qpos[:6] = (*bar, *np.flip(rpy))
        self.data.model.qpos_spring[:6] = self.data.qpos[:6]
        self.worlds.forward()
        return self

    def insert(self, offset: ArrayLike = (0, 0), rpy: ArrayLike = (0, 0, 0)) -> Insertion:
        """Push from in front of the mouth, with the nose `offset` (y, z) m off the axis."""
        start = self.kind.mouth + _RUN_UP + self.kind.radius * np.abs(rpy)[1:].sum()
        self.place(np.append(start, offset), rpy)
        setpoints = self.data.model.qpos_spring
        patience = 2 * (self.kind.travel + _RUN_UP + _PUSH / _STIFFNESS) / _SPEED
        deepest = 0.0
        while self.data.time < patience:
            advanced = setpoints[0] - _SPEED * self.worlds.timestep
            setpoints[0] = max(advanced, self.data.qpos[0] - _PUSH / _STIFFNESS)
            self.worlds.step()
            deepest = max(deepest, self.penetration)
            if self.state == State.FIXED:
                return Insertion(self.data.time, deepest)
        return Insertion(math.inf, deepest)

    def press(self, nose: ArrayLike, force: ArrayLike) -> float:
        """The steady penetration in m, under a force (3,) in N on a nose that starts here.

        The springs follow the plug, so that the contacts take the whole force. The result is NaN
        if nothing stops the plug.
        """
        self.place(nose)
        self.mating.setting("mating_force")[:] = math.inf  # the lock would take the load
        for _ in range(round(_SETTLING / self.worlds.timestep)):
            self.data.model.qpos_spring[:3] = self.data.qpos[:3]
            self._load_nose(force)
            self.worlds.step()
        self.mating.setting("mating_force")[:] = self.force
        borne = np.linalg.norm(self.data.qfrc_constraint[:3]) / np.linalg.norm(force)
        return self.penetration if borne > 0.9 else math.nan

    def sliding_friction(self) -> float:
        """The drag on a nose that is drawn along the bore, over the force that presses it there."""
        self.place((self.kind.seat + self.kind.nose + _RUN_UP, 0, 0))
        setpoints = self.data.model.qpos_spring
        forces = []
        while self.nose[0] < self.kind.seat + self.kind.nose + self.kind.travel / 2:
            setpoints[0] += _SLOW * self.worlds.timestep
            setpoints[1] = self.data.qpos[1]
            self._load_nose((0, self.force, 0))
            self.worlds.step()
            forces.append(self.data.qfrc_constraint[:2].copy())
        drag, support = np.mean(forces[len(forces) // 2 :], axis=0)
        return float(drag / support)

    def _load_nose(self, force: ArrayLike) -> None:
        model = self.data.model
        applied = self.data.qfrc_applied
        applied[:] = 0
        plug = model.body("plug").id
        mujoco.mj_applyFT(model, self.data, force, np.zeros(3), self.nose, plug, applied)

    def _add_carrier(self, spec: mujoco.MjSpec) -> None:
        """Its joints are x, y, z, yaw, pitch and roll."""
        mass = _MASS * self.force
        carrier = spec.worldbody.add_body(
            name="carrier",
            mass=mass,
            ipos=(0, 0, 0),
            inertia=(mass * _GYRATION**2,) * 3,
            explicitinertial=True,
        )
        for joint_type, axes, stiffness in (
            (mujoco.mjtJoint.mjJNT_SLIDE, _AXES, _STIFFNESS * self.force),
            (mujoco.mjtJoint.mjJNT_HINGE, _AXES[::-1], _ANGULAR_STIFFNESS * self.force),
        ):
            for axis in axes:
                carrier.add_joint(
                    type=joint_type, axis=axis, stiffness=stiffness, damping=_LAG * stiffness
                )


def checks(timestep: float | None = None) -> Iterator[Check]:
    """The shipped connectors whose geometry does the aligning, by default at their own step."""
    for name in ("wetmate", "light"):
        connector = load_connector(name)
        yield from _connector_checks(connector, timestep or connector.timestep)


def _connector_checks(connector: Connector, timestep: float) -> Iterator[Check]:
    """A round, keyed connector at this time step, and at half of it."""
    given = cast(Prismatic, connector.description)
    kind = connector.male
    clearance = 1e3 * kind.clearance  # mm
    seconds = []
    for step in (timestep, timestep / 2):
        label = f"{connector.name} at {1e3 * step:g} ms"
        pusher = Pusher(connector, step)
        for place, depth in _steady_penetrations(pusher, given).items():
            name = f"{label}: penetration under {pusher.force:g} N {place}"
            yield Check(name, 1e3 * depth, 0, clearance / 10, "mm")

        # MuJoCo has no friction across a contact's gap, so this is known to fall short.
        share = pusher.sliding_friction() / given.friction
        yield Check(f"{label}: sliding friction over static", share, 0.65, 0.35)

        insertions = [pusher.insert(offset, rpy) for offset, rpy in starts(kind)]
        mated = sum(math.isfinite(each.seconds) for each in insertions)
        yield Check(f"{label}: starts in the lead-in that mate", mated, _STARTS, 0)
        deepest = max(each.deepest for each in insertions)
        yield Check(f"{label}: deepest knock on the way", 1e3 * deepest, 0, clearance, "mm")
        seconds.append(float(np.mean([each.seconds for each in insertions])))

        turned = [pusher.insert(rpy=(roll, 0, 0)) for roll in _OFF_KEY]
        yield holds(f"{label}: off its key, it never mates", _none_mated(turned))
        beside = pusher.insert(offset=(2 * kind.accepted_offset, 0))
        yield holds(f"{label}: on the rim, it never mates", _none_mated([beside]))
    name = f"{connector.name}: time to mate, against half the step"
    yield within(name, seconds[0], seconds[1], 0.05, "s")


def starts(kind: Kind) -> Iterator[tuple[Floats, Floats]]:
    """Offsets (y, z) and angles near the edge of what is accepted, all at once, all around."""
    for number in range(_STARTS):
        bearing = 2 * math.pi * (number + 0.3) / _STARTS
        offset = kind.accepted_offset * np.array([math.cos(bearing), math.sin(bearing)])
        roll = kind.accepted_roll * (-1) ** number
        pitch = kind.accepted_tilt * math.cos(3 * bearing)
        yaw = kind.accepted_tilt * math.sin(3 * bearing)
        yield _SHARE * offset, _SHARE * np.array([roll, pitch, yaw])


def _steady_penetrations(pusher: Pusher, given: Prismatic) -> dict[str, float]:
    kind = pusher.kind
    force = pusher.force
    seated = kind.seat + kind.nose

    # Half way up the lead-in, and at right angles to it, so that the nose does not slide off.
    halfway = (kind.mouth - given.lead_in / 2, kind.clearance + given.chamfer / 2, 0)
    into_slope = np.array([-given.chamfer, given.lead_in, 0])
    into_slope /= np.linalg.norm(into_slope)
    return {
        "on the seat": pusher.press((seated, 0, 0), (-force, 0, 0)),
        "on the bore": pusher.press((seated + kind.travel / 4, 0, 0), (0, force, 0)),
        "on the lead-in": pusher.press(halfway, force * into_slope),
    }


def _none_mated(insertions: list[Insertion]) -> bool:
    return not any(math.isfinite(each.seconds) for each in insertions)
