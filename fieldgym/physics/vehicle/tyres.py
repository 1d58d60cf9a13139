"""Magic Formula tyres for the wheels of any model.

MuJoCo carries each wheel's load through a frictionless contact. The forces along the road come from here.
"""

import math
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError
from fieldgym.physics.vehicle.linkage import chains, follow
from fieldgym.physics.vehicle.surfaces import Surface, find_surface
from fieldgym.sim import kernels as k
from fieldgym.sim.specs import add_contact_sensor, find, index
from fieldgym.sim.worlds import Part, Worlds

LONGEST_STEP = 0.01  # s

# Columns of a wheel's state: its inputs, its surface, its readings, its work so far, and the law's memory.
TORQUE, BRAKE, STIFFNESS, SHAPE, GRIP, CURVATURE = range(6)
LOAD, FORCE_X, FORCE_Y, SLIP, SLIP_ANGLE, SPEED = range(6, 12)
BRAKE_WORK, ROLLING_WORK, SLIP_WORK = range(12, 15)
_STRETCH_X, _STRETCH_Y, _EXPECTED_SPIN, _RUNNING, _COLUMNS = range(15, 20)

# Lateral shape and combined-slip weights of CommonRoad's tyre (BSD licence), without camber and offsets.
_LATERAL_SHAPE, _LATERAL_CURVATURE = 1.3507, -0.00747
_WEIGHT_X = (13.276, 13.778, 1.2568, 0.65225)
_WEIGHT_Y = (7.1433, 9.1916, 1.0719, -0.27572)

_CREEP = 1.0  # m/s, below which a sliding tyre's stretch falls back to what a parked one can hold
# A body rocks on its parked tyres at about sqrt(_ROCKING / relaxation length) rad/s. The tread damps that until
# rolling does, and the length has a floor so that a step resolves it.
_ROCKING, _DAMPING_SPEED, _STEPS_PER_RADIAN = 187.5, 3.0, 3.0  # m/s2, m/s, and a count

_WHEEL = np.dtype(
    [(name, np.int64) for name in ("body", "dof", "sensor")]
    + [(name, float) for name in ("radius", "inertia", "cornering", "relaxation", "rolling")]
    + [(name, float, 3) for name in ("axis", "centre", "mass_centre")]
)
_ROUND = ("SPHERE", "ELLIPSOID", "CYLINDER", "CAPSULE")


class Tyres(Part):
    """Tyres on round geoms, each on a body whose last joint is the hinge on which it spins.

    Drive the wheels with actuators of your own or through `torque`. The part owns `qfrc_applied` of those
    hinges, and takes the ground to be at rest. Its arrays have shape (worlds, wheels). A wheel's x is the
    way that it rolls when its hinge turns forwards.

    Args:
        geoms: the names of the wheels' geoms.
        surface: "dry", "wet", "snow", "ice" or a `Surface`.
        cornering_stiffness: side force per load and radian on dry asphalt, for all wheels or for each.
        relaxation_length: m rolled while the force builds; by default the wheel's radius. For stability it
            is at least 0.17 m at a timestep of 10 ms, and 7 mm at 2 ms.
        rolling_resistance: Crr.

    Attributes:
        torque, brake: inputs in N m. A brake stops a wheel and holds it, and never turns it backwards.
        load, force_x, force_y: N, at the last step.
        slip, slip_angle: the slip ratio, and the slip angle in rad, that gave those forces.
    """

    def __init__(
        self,
        geoms: Sequence[str],
        surface: str | Surface = "dry",
        cornering_stiffness: ArrayLike = 17.0,
        relaxation_length: float | None = None,
        rolling_resistance: float = 0.0,
    ) -> None:
        self.geoms = [geoms] if isinstance(geoms, str) else list(geoms)
        if not self.geoms or len(set(self.geoms)) < len(self.geoms):
            raise InputError(f"tyres need the names of one or more different geoms, got {geoms!r}")
        stiffness = np.asarray(cornering_stiffness, float)
        if stiffness.shape not in ((), (len(self.geoms),)) or not (stiffness > 0).all():
            raise InputError(
                "cornering_stiffness must be above 0: one number, or one for each wheel"
            )
        if relaxation_length is not None and not relaxation_length > 0:
            raise InputError(f"relaxation_length must be above 0, got {relaxation_length}")
        if not rolling_resistance >= 0:
            raise InputError(f"rolling_resistance must be at least 0, got {rolling_resistance}")
        self._surface, self._relaxation = find_surface(surface), relaxation_length
        self.wheels = np.zeros(len(self.geoms), _WHEEL)
        self.wheels["cornering"], self.wheels["rolling"] = stiffness, rolling_resistance

    def attach(self, spec: mujoco.MjSpec) -> None:
        for name in self.geoms:
            geom = find(spec, "geom", name)
            if mujoco.mjtGeom(geom.type).name.removeprefix("mjGEOM_") not in _ROUND:
                raise InputError(
                    f"the wheel {name!r} must be a sphere, ellipsoid, cylinder or capsule"
                )
            joints = geom.parent.joints
            if not joints or joints[-1].type != mujoco.mjtJoint.mjJNT_HINGE:
                raise InputError(
                    f"the body of the wheel {name!r} needs a hinge as its last joint, to spin on"
                )
            geom.condim, geom.priority = 1, max(each.priority for each in spec.geoms) + 1
            add_contact_sensor(spec, f"{name}/load", ("geom", name))

    def bind(self, worlds: Worlds) -> None:
        model = worlds.model
        if worlds.timestep > LONGEST_STEP:
            raise InputError(
                f"tyres need a timestep of at most {LONGEST_STEP} s, got {worlds.timestep:g}"
            )
        for wheel, name in zip(self.wheels, self.geoms, strict=True):
            geom = index(model, "geom", name)
            body = model.geom_bodyid[geom]
            hinge = model.body_jntadr[body] + model.body_jntnum[body] - 1
            oval = model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_ELLIPSOID
            wheel["radius"] = model.geom_size[geom].max() if oval else model.geom_size[geom, 0]
            shortest = _ROCKING * (_STEPS_PER_RADIAN * worlds.timestep) ** 2
            wheel["relaxation"] = max(self._relaxation or wheel["radius"], shortest)
            wheel["body"], wheel["dof"], wheel["axis"] = (
                body,
                model.jnt_dofadr[hinge],
                model.jnt_axis[hinge],
            )
            wheel["sensor"] = model.sensor_adr[index(model, "sensor", f"{name}/load")]
            wheel["centre"], wheel["mass_centre"] = model.geom_pos[geom], model.body_ipos[body]
            wheel["inertia"] = model.dof_M0[wheel["dof"]]
        first = np.zeros(_COLUMNS)
        first[STIFFNESS : CURVATURE + 1] = self._surface
        state = self.state = worlds.array("tyres", (len(self.geoms), _COLUMNS), fill=first)
        self.torque, self.brake, self.grip = state[..., TORQUE], state[..., BRAKE], state[..., GRIP]
        self.load, self.force_x, self.force_y = (
            state[..., LOAD],
            state[..., FORCE_X],
            state[..., FORCE_Y],
        )
        self.slip, self.slip_angle = state[..., SLIP], state[..., SLIP_ANGLE]
        bodies = self.wheels["body"].tolist()
        fields = [worlds.field(name) for name in ("qpos", "qvel", "sensordata", "qfrc_applied")]
        forces = worlds.forces_on(*bodies)
        self._arguments: Any = (
            self.wheels,
            chains(model, bodies),
            state,
            *fields,
            forces,
            worlds.timestep,
        )

    def set_surface(
        self, surface: str | Surface, ids: Any = slice(None), wheels: Any = slice(None)
    ) -> None:
        """Change the road under some wheels of some worlds, until their next reset."""
        chosen = np.zeros((2, *self.load.shape), bool)
        chosen[0, ids] = chosen[1][:, wheels] = True
        self.state[chosen.all(axis=0), STIFFNESS : CURVATURE + 1] = find_surface(surface)

    def relax(self, ids: Any) -> None:
        """Forget the tyres' stretch, after a write to the wheels' state."""
        self.state[ids, :, LOAD:BRAKE_WORK] = self.state[ids, :, _STRETCH_X:] = 0.0

    def update(self) -> None:
        _update(*self._arguments)


@k.helper
def _angle(x: float, shape: float, curvature: float) -> float:
    return shape * math.atan(x - curvature * (x - math.atan(x)))


@k.helper
def _weight(other: float, own: float, c: Any) -> float:
    """The share of its force that a tyre keeps when it also slips in the other direction."""
    return math.cos(
        min(abs(_angle(other * c[0] / math.sqrt(1 + (c[1] * own) ** 2), c[2], c[3])), math.pi / 2)
    )


@k.helper
def _roll(
    wheel: Any, tyre: Any, load: float, vx: float, vy: float, spin: float, carrier: float, dt: float
) -> float:
    """Advance one tyre, and return the torque on its hinge. `carrier` is the spin of what holds the hinge."""
    radius, sigma, peak = wheel.radius, wheel.relaxation, tyre[GRIP] * load
    rate = wheel.inertia / dt
    # Torques that are not ours, such as a user's actuator, show as the gap to the spin that we expected.
    foreign = rate * (spin - tyre[_EXPECTED_SPIN]) * tyre[_RUNNING]
    momentum = rate * spin + tyre[TORQUE] + foreign
    rolling = wheel.rolling * load * radius
    friction = max(tyre[BRAKE], 0.0) + rolling

    # The tread's stretch s obeys sigma ds/dt + |vx| s = slip velocity, stepped by backward Euler.
    lag, lead = (
        1 / (sigma + dt * abs(vx)),
        math.sqrt(sigma / _ROCKING) / dt / (1 + (vx / _DAMPING_SPEED) ** 2),
    )
    creep = 1 / max(abs(vx), _CREEP)
    stiffness_y = wheel.cornering / (_LATERAL_SHAPE * math.sqrt(tyre[GRIP]))
    most = max(2 / stiffness_y, abs(vy) * creep)
    stretch_y = (sigma * tyre[_STRETCH_Y] - dt * vy) * lag
    alpha = math.atan(stretch_y + lead * (stretch_y - tyre[_STRETCH_Y]))
    tyre[_STRETCH_Y] = k.clip(stretch_y, -most, most)

    # Spin is far too stiff for an explicit step, so solve it with the force: slip = offset + slope x spin.
    gain = (1 + lead) * dt * lag
    offset = ((1 + lead) * sigma * lag - lead) * tyre[_STRETCH_X] + gain * (carrier * radius - vx)
    kappa, secant, next_spin = tyre[SLIP], 0.0, spin
    reach = peak * _weight(alpha, kappa, _WEIGHT_X)
    for _ in range(2):
        size = max(abs(kappa), 1e-9)
        secant = (
            reach
            * max(math.sin(_angle(tyre[STIFFNESS] * size, tyre[SHAPE], tyre[CURVATURE])), 0.0)
            / size
        )
        free = momentum - radius * secant * offset
        next_spin = (free - k.clip(free, -friction, friction)) / (rate + secant * gain * radius**2)
        kappa = offset + gain * radius * next_spin
    sliding = (next_spin + carrier) * radius - vx
    most = max(1 / tyre[STIFFNESS], abs(sliding) * creep)
    tyre[_STRETCH_X] = k.clip((sigma * tyre[_STRETCH_X] + dt * sliding) * lag, -most, most)

    fx = k.clip(secant * kappa, -reach, reach)
    fy = peak * math.sin(_angle(stiffness_y * alpha, _LATERAL_SHAPE, _LATERAL_CURVATURE))
    fy *= _weight(kappa, alpha, _WEIGHT_Y)
    inside = min(peak / max(math.sqrt(fx * fx + fy * fy), 1e-12), 1.0)
    fx, fy = fx * inside, fy * inside
    held = k.clip(momentum - fx * radius, -friction, friction)

    tyre[LOAD], tyre[FORCE_X], tyre[FORCE_Y] = load, fx, fy
    tyre[SLIP], tyre[SLIP_ANGLE], tyre[SPEED] = kappa, alpha, vx
    tyre[_EXPECTED_SPIN], tyre[_RUNNING] = spin + (tyre[TORQUE] - held - fx * radius) / rate, 1.0
    work = held * spin * dt / max(friction, 1e-12)
    tyre[ROLLING_WORK] += work * rolling
    tyre[BRAKE_WORK] += work * (friction - rolling)
    tyre[SLIP_WORK] += (fx * ((spin + carrier) * radius - vx) - fy * vy) * dt
    return tyre[TORQUE] - held


@k.kernel
def _update(
    wheels: Any,
    links: Any,
    state: Any,
    qpos: Any,
    qvel: Any,
    sensed: Any,
    qfrc: Any,
    xfrc: Any,
    dt: float,
) -> None:
    for i in range(len(state)):
        for n in range(len(wheels)):
            wheel, tyre = wheels[n], state[i, n]
            attitude, velocity, turning = follow(links[n], qpos[i], qvel[i])
            axle = k.rotate(attitude, k.vec(wheel.axis, 0))
            pressing = k.vec(sensed[i], wheel.sensor)
            load = k.norm(pressing)
            up = k.scale(pressing, -1 / load) if load > 0 else (0.0, 0.0, 1.0)
            ahead = k.cross(axle, up)
            ahead = k.scale(ahead, 1 / max(k.norm(ahead), 1e-9))
            left = k.cross(up, ahead)
            hub, down = k.rotate(attitude, k.vec(wheel.centre, 0)), k.scale(up, -wheel.radius)
            velocity = k.add(velocity, k.cross(turning, hub))
            spin = qvel[i, wheel.dof]
            vy = k.dot(k.add(velocity, k.cross(turning, down)), left)
            carrier = k.dot(turning, axle) - spin
            qfrc[i, wheel.dof] = _roll(
                wheel, tyre, load, k.dot(velocity, ahead), vy, spin, carrier, dt
            )
            force = k.add(k.scale(ahead, tyre[FORCE_X]), k.scale(left, tyre[FORCE_Y]))
            arm = k.sub(k.add(hub, down), k.rotate(attitude, k.vec(wheel.mass_centre, 0)))
            k.push(xfrc[i, wheel.body], force, k.cross(arm, force))
