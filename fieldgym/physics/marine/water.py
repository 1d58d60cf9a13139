"""Buoyancy, added mass and drag on a floating body, after Fossen.

With v the body's velocity relative to the water, in its own axes at its centre of mass, the water exerts

    -M_A dv/dt - C_A(v) v - (d_l + d_q |v|) v,   and rho V g upward at the centre of buoyancy.

MuJoCo cannot hold a full M_A, and feeding the last acceleration back as a force diverges once M_A outweighs the
body. So the kernel solves (M + M_A) a = f for the coming step and applies -M_A a. The forces that it cannot know
in advance, from contacts and attached links, are recovered from how the last step went. That is exact for a lone
body, and otherwise acts as a slight damper: it is stable for any M_A and adds no energy.
"""

import dataclasses
from typing import Any

import mujoco
import numpy as np

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.physics.marine.current import Current
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.specs import find, free_joint
from fieldgym.sim.worlds import Part, Worlds

__all__ = ["Hydrodynamics", "Water"]

SEA_WATER = 1028.0  # kg/m^3

Six = tuple[float, float, float, float, float, float]


@dataclasses.dataclass(frozen=True)
class Hydrodynamics(Config):
    """Axes are surge, sway, heave, roll, pitch and yaw, in the body's frame at its centre of mass."""

    volume: float = setting(doc="m^3 displaced", least=0)
    buoyancy_centre: tuple[float, float, float] = setting((0, 0, 0), "m from the centre of mass")
    added_mass: Six | tuple[Six, Six, Six, Six, Six, Six] = setting(
        (0,) * 6, "a 6 x 6 matrix, or its diagonal"
    )
    linear_drag: Six = setting((0,) * 6, "N s/m and N m s/rad", least=0)
    quadratic_drag: Six = setting((0,) * 6, "N s^2/m^2 and N m s^2/rad^2", least=0)
    density: float = setting(SEA_WATER, "kg/m^3 of the water", least=0)

    @property
    def added_mass_matrix(self) -> np.ndarray:
        values = np.array(self.added_mass)
        return np.diag(values) if values.ndim == 1 else values

    def check(self) -> None:
        matrix = self.added_mass_matrix
        if not np.allclose(matrix, matrix.T, rtol=1e-3) or np.linalg.eigvalsh(matrix)[0] < -1e-9:
            raise InputError("added_mass must be symmetric, with no negative eigenvalue")


class Water(Part):
    """The water around one body with a free joint. It updates after the parts that push that body.

    `volume` (worlds,) may be written. After changing the body's mass or inertia, call `reset(ids)`.
    """

    def __init__(
        self, body: str, hydrodynamics: Hydrodynamics, current: Current | None = None
    ) -> None:
        self.body, self.hydrodynamics, self._current = body, hydrodynamics, current

    def attach(self, spec: mujoco.MjSpec) -> None:
        find(spec, "body", self.body)

    def bind(self, worlds: Worlds) -> None:
        hydro, self._worlds = self.hydrodynamics, worlds
        self._id, position, velocity = free_joint(worlds.model, self.body)
        if (
            self._current is not None
            and self._current not in worlds.parts[: worlds.parts.index(self)]
        ):
            raise InputError("bind the Current as well, and before the Water that uses it")
        self._flow = (
            np.zeros((worlds.count, 3)) if self._current is None else self._current.velocity
        )
        self._pose = worlds.field("qpos")[:, position : position + 7]
        self._velocity = worlds.field("qvel")[:, velocity : velocity + 6]
        self._applied = worlds.forces_on(self._id)[:, self._id]
        self._mass, self._inertia = (
            worlds.model_field("body_mass"),
            worlds.model_field("body_inertia"),
        )
        self._gravity = worlds.model.opt.gravity
        self.volume = worlds.array(f"{self.body}.volume", fill=hydro.volume, keep=True)
        self._matrices = worlds.array(
            f"{self.body}.matrices", (2, 6, 6)
        )  # M, and the inverse of M + M_A
        self._last = worlds.array(
            f"{self.body}.last_step", (19,), fill=np.nan
        )  # pose, velocity, total wrench
        offsets = (*worlds.model.body_ipos[self._id], *hydro.buoyancy_centre)
        self._added = hydro.added_mass_matrix
        self._constants = np.vstack([self._added, hydro.linear_drag, hydro.quadratic_drag, offsets])

    def reset(self, ids: np.ndarray) -> None:
        axes = rotations.rotate(self._worlds.model.body_iquat[self._id], np.eye(3))
        moments = self._inertia[ids, self._id]
        rigid = np.zeros((len(ids), 6, 6))
        rigid[:, :3, :3] = self._mass[ids, self._id, None, None] * np.eye(3)
        rigid[:, 3:, 3:] = sum(
            moments[:, c, None, None] * np.outer(axes[c], axes[c]) for c in range(3)
        )
        self._matrices[ids, 0], self._matrices[ids, 1] = rigid, np.linalg.inv(rigid + self._added)

    def resting_wrench(self, ids: np.ndarray) -> np.ndarray:
        """What the water exerts on the body while it is at rest, in the body's axes."""
        hydro, attitude = self.hydrodynamics, self._pose[ids, 3:]
        lift = rotations.unrotate(attitude, -hydro.density * self.volume[ids, None] * self._gravity)
        v = -rotations.unrotate(attitude, self._flow[ids])
        drag = (hydro.linear_drag[:3] + hydro.quadratic_drag[:3] * np.abs(v)) * v
        munk = rotations.cross(v, (v[:, None] * self._added[:3, :3]).sum(axis=2))
        return np.hstack([lift - drag, rotations.cross(hydro.buoyancy_centre, lift) - munk])

    def hold_still(self, ids: np.ndarray, wrench: np.ndarray) -> None:
        """Start as if at rest under `wrench`, from water and thrusters, in the body's axes: its links balance it."""
        weight = rotations.unrotate(
            self._pose[ids, 3:], self._mass[ids, self._id, None] * self._gravity
        )
        self._last[ids] = np.hstack(
            [self._pose[ids], np.zeros((len(ids), 6)), wrench[:, :3] + weight, wrench[:, 3:]]
        )

    def update(self) -> None:
        _push(
            self._pose, self._velocity, self._flow, self.volume, self._matrices, self._constants,
            self._gravity, self.hydrodynamics.density, self._worlds.timestep, self._last, self._applied,
        )  # fmt: skip


@k.helper
def _row(m: Any, r: int, a: k.Vec, b: k.Vec) -> float:
    return (
        m[r, 0] * a[0]
        + m[r, 1] * a[1]
        + m[r, 2] * a[2]
        + m[r, 3] * b[0]
        + m[r, 4] * b[1]
        + m[r, 5] * b[2]
    )


@k.helper
def _times(m: Any, a: k.Vec, b: k.Vec) -> tuple[k.Vec, k.Vec]:
    """A 6 x 6 matrix times the vector (a, b)."""
    upper = (_row(m, 0, a, b), _row(m, 1, a, b), _row(m, 2, a, b))
    return upper, (_row(m, 3, a, b), _row(m, 4, a, b), _row(m, 5, a, b))


@k.helper
def _resistance(constants: Any, rigid: Any, axis: int, speed: float, dt: float) -> float:
    """Drag on one axis. It never does more than stop the body within a step, however small and fast that is."""
    slope = constants[6, axis] + constants[7, axis] * abs(speed)
    return min(slope, (rigid[axis, axis] + constants[axis, axis]) / dt) * speed


@k.helper
def _drag(constants: Any, rigid: Any, first: int, v: k.Vec, dt: float) -> k.Vec:
    return (
        _resistance(constants, rigid, first, v[0], dt),
        _resistance(constants, rigid, first + 1, v[1], dt),
        _resistance(constants, rigid, first + 2, v[2], dt),
    )


@k.helper
def _unforeseen(
    pose: Any, velocity: Any, last: Any, rigid: Any, centre: k.Vec, dt: float
) -> tuple[k.Vec, k.Vec]:
    """The wrench that contacts and links added in the last step. It is zero if the state was written since."""
    q, v, w = k.quat(pose, 3), k.vec(velocity, 0), k.vec(velocity, 3)
    last_q, last_w = k.quat(last, 3), k.vec(last, 10)
    dv, dw = k.sub(v, k.vec(last, 7)), k.sub(w, last_w)
    # A step moves the pose by the new velocity; a written velocity or pose does not fit that.
    moved = k.scale(k.sub(k.vec(pose, 0), k.vec(last, 0)), 1 / dt)
    turned = k.scale(k.vec(k.multiply(k.conjugate(last_q), q), 1), 2 / dt)
    misfit = k.norm(k.sub(moved, v)) + k.norm(k.sub(turned, w))
    if not misfit <= 0.75 * (k.norm(dv) + k.norm(dw)) + 1e-6 + k.dot(w, w) * dt:
        return (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    turning = k.scale(dw, 1 / dt)
    lever = k.add(k.cross(turning, centre), k.cross(last_w, k.cross(last_w, centre)))
    force, torque = _times(rigid, k.add(k.unrotate(last_q, k.scale(dv, 1 / dt)), lever), turning)
    return k.sub(force, k.vec(last, 13)), k.sub(torque, k.vec(last, 16))


@k.kernel
def _push(
    pose: Any, velocity: Any, flow: Any, volume: Any, matrices: Any, constants: Any,
    gravity: Any, density: float, dt: float, last: Any, applied: Any,
) -> None:  # fmt: skip
    centre, buoyancy_centre, none = k.vec(constants[8], 0), k.vec(constants[8], 3), (0.0, 0.0, 0.0)
    for i in range(len(pose)):
        q, w, rigid = k.quat(pose[i], 3), k.vec(velocity[i], 3), matrices[i, 0]
        v = k.add(
            k.unrotate(q, k.sub(k.vec(velocity[i], 0), k.vec(flow[i], 0))), k.cross(w, centre)
        )
        down = k.unrotate(q, k.vec(gravity, 0))
        lift = k.scale(down, -density * volume[i])
        a, b = _times(constants, v, w)
        # In turning axes, dv/dt is the acceleration less w x v. The current itself changes too slowly to count.
        turn_force, turn_torque = _times(constants, k.cross(w, v), none)
        force = k.sub(
            k.add(lift, turn_force), k.add(_drag(constants, rigid, 0, v, dt), k.cross(w, a))
        )
        coriolis = k.add(k.cross(v, a), k.cross(w, b))
        torque = k.sub(
            k.add(k.cross(buoyancy_centre, lift), turn_torque),
            k.add(_drag(constants, rigid, 3, w, dt), coriolis),
        )

        other_force = k.add(k.unrotate(q, k.vec(applied[i], 0)), k.scale(down, rigid[0, 0]))
        other_torque = k.sub(
            k.unrotate(q, k.vec(applied[i], 3)), k.cross(w, _times(rigid, none, w)[1])
        )
        late_force, late_torque = _unforeseen(pose[i], velocity[i], last[i], rigid, centre, dt)
        linear, angular = _times(
            matrices[i, 1],
            k.add(k.add(force, other_force), late_force),
            k.add(k.add(torque, other_torque), late_torque),
        )
        inertial_force, inertial_torque = _times(constants, linear, angular)
        force, torque = k.sub(force, inertial_force), k.sub(torque, inertial_torque)
        k.push(applied[i], k.rotate(q, force), k.rotate(q, torque))
        state = k.vec(pose[i], 0) + q + k.vec(velocity[i], 0) + w
        k.put(last[i], 0, state + k.add(force, other_force) + k.add(torque, other_torque))
