"""Buoyancy, added mass and drag on a floating body. `fossen.py` has the equations."""

import dataclasses

import mujoco
import numpy as np

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.physics.marine import fossen
from fieldgym.physics.marine.current import Flow, acceleration_of, flow_for
from fieldgym.physics.marine.floating import FloatingBody, Gravity, require_own_frame
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import KernelPart, Worlds

__all__ = ["Hydrodynamics", "Water"]

SEA_WATER = 1028.0  # kg/m^3

Six = tuple[float, float, float, float, float, float]


@dataclasses.dataclass(frozen=True)
class Hydrodynamics(Config):
    """Axes are surge, sway, heave, roll, pitch and yaw: the body's own, at its centre of mass."""

    volume: float = setting(doc="m^3 displaced", least=0)
    buoyancy_centre: tuple[float, float, float] = setting((0, 0, 0), "m from the centre of mass")
    added_mass: Six | tuple[Six, Six, Six, Six, Six, Six] = setting(
        (0,) * 6, "a 6 x 6 matrix, or its diagonal"
    )
    linear_drag: Six = setting((0,) * 6, "N s/m and N m s/rad", least=0)
    quadratic_drag: Six = setting((0,) * 6, "N s^2/m^2 and N m s^2/rad^2", least=0)
    density: float = setting(SEA_WATER, "kg/m^3 of the water", least=0)

    @property
    def added_mass_matrix(self) -> Floats:
        """(6, 6), in kg, kg m and kg m^2."""
        values = np.array(self.added_mass)
        return np.diag(values) if values.ndim == 1 else values

    def check(self) -> None:
        matrix = self.added_mass_matrix
        symmetric = np.allclose(matrix, matrix.T, rtol=1e-3)
        if not symmetric or np.linalg.eigvalsh(matrix)[0] < -1e-9:
            raise InputError("added_mass must be symmetric, with no negative eigenvalue")


class Water(KernelPart):
    """The water around one body with a free joint. It updates after the parts that push that body.

    It follows each world's own gravity, and the body's mass, inertia and `gravcomp` as they change.

    Args:
        body: The name of the body.
        hydrodynamics: Its displacement and coefficients.
        current: The `Current` or the `WaveFlow` that it floats in, if any.

    Attributes:
        volume: (worlds,), m^3 displaced. It may be written, and a reset keeps it.
    """

    def __init__(
        self, body: str, hydrodynamics: Hydrodynamics, current: Flow | None = None
    ) -> None:
        self.body = body
        self.hydrodynamics = hydrodynamics
        self._current = current

    def attach(self, spec: mujoco.MjSpec) -> None:
        require_own_frame(spec, self.body)

    def bind(self, worlds: Worlds) -> None:
        self._body = FloatingBody(worlds, self.body)
        self._refuse_second_fluid(worlds)
        self._timestep = worlds.timestep
        self._flow = flow_for(self, self._current, worlds)
        self._flow_acceleration = acceleration_of(self._current)
        self._gravity = Gravity(worlds)
        self._applied = self._body.applied_wrench()
        self._mass = self._body.model_field("body_mass")
        self._moments = self._body.model_field("body_inertia")
        self._principal_axes = self._body.model_field("body_iquat")
        self._centre = self._body.model_field("body_ipos")
        self._gravcomp = self._body.model_field("body_gravcomp")

        hydro = self.hydrodynamics
        self.volume = worlds.array(f"{self.body}.volume", fill=hydro.volume, keep=True)
        self._matrices = worlds.array(f"{self.body}.matrices", (2, 6, 6))
        self._last = worlds.array(f"{self.body}.last_step", (fossen.RECORD_SIZE,), fill=np.nan)
        # The mass, moments and axes that the matrices were made from. It is a cache, and no state.
        self._matrices_for = np.empty((worlds.count, 8))
        self._inertia_changed = np.zeros(1, bool)
        self._compare_inertia = prepare(
            fossen.compare_inertia,
            self._mass,
            self._moments,
            self._principal_axes,
            self._matrices_for,
            self._inertia_changed,
        )
        nominal = _packed(hydro)
        self._coefficients = worlds.array(
            f"{self.body}.coefficients", nominal.shape, fill=nominal, keep=True
        )

    def assign(self, world: int, hydrodynamics: Hydrodynamics) -> None:
        """Give one world other coefficients, as a fit does."""
        self.volume[world] = hydrodynamics.volume
        self._coefficients[world] = _packed(hydrodynamics)
        self.reset(np.array([world]))

    def scale(self, ids: Ints, added_mass: Floats, drag: Floats) -> None:
        """Give some worlds multiples of the body's own coefficients.

        Args:
            ids: Their indices.
            added_mass: (len(ids),), the factor on added mass.
            drag: (len(ids),), the factor on linear and quadratic drag.
        """
        coefficients = np.tile(_packed(self.hydrodynamics), (len(ids), 1, 1))
        coefficients[:, :6] *= added_mass[:, None, None]
        coefficients[:, [fossen.LINEAR_DRAG, fossen.QUADRATIC_DRAG]] *= drag[:, None, None]
        self._coefficients[ids] = coefficients
        self.reset(ids)

    def reset(self, ids: Ints) -> None:
        masses = self._mass[ids]
        moments = self._moments[ids]
        attitudes = self._principal_axes[ids]
        axes = rotations.rotate(attitudes[:, None], np.eye(3))
        rigid = np.zeros((len(ids), 6, 6))
        rigid[:, :3, :3] = masses[:, None, None] * np.eye(3)
        for number in range(3):
            axis = axes[:, number]
            rigid[:, 3:, 3:] += moments[:, number, None, None] * (axis[:, :, None] * axis[:, None])
        self._matrices[ids, fossen.RIGID] = rigid
        added_mass = self._coefficients[ids, :6]
        self._matrices[ids, fossen.INVERSE] = np.linalg.inv(rigid + added_mass)
        self._matrices_for[ids] = np.column_stack([masses, moments, attitudes])

    def resting_wrench(self, ids: Ints) -> Floats:
        """(len(ids), 6): what the water exerts on the body at rest, in the body's axes."""
        coefficients = self._coefficients[ids]
        density = coefficients[:, fossen.BUOYANCY, fossen.DENSITY, None]
        attitude = Pose.from_array(self._body.pose[ids]).attitude
        buoyancy = -density * self.volume[ids, None] * self._gravity.acting(ids)
        lift = rotations.unrotate(attitude, buoyancy)
        righting = rotations.cross(coefficients[:, fossen.BUOYANCY, :3], lift)

        velocity = -rotations.unrotate(attitude, self._flow[ids])  # through the water
        linear = coefficients[:, fossen.LINEAR_DRAG, :3]
        quadratic = coefficients[:, fossen.QUADRATIC_DRAG, :3]
        drag = (linear + quadratic * np.abs(velocity)) * velocity
        momentum = (velocity[:, None] * coefficients[:, :3, :3]).sum(axis=2)
        munk_moment = rotations.cross(velocity, momentum)
        wrench = np.hstack([lift - drag, righting - munk_moment])
        if self._flow_acceleration is not None:
            pushed = np.zeros((len(ids), 6))
            flow = (self._flow_acceleration[ids], self.volume[ids])
            fossen.push_with_flow(self._body.pose[ids], *flow, coefficients, pushed)
            halves = rotations.unrotate(attitude[:, None], pushed.reshape(-1, 2, 3))
            wrench += halves.reshape(-1, 6)
        return wrench

    def hold_still(self, ids: Ints, wrench: Floats) -> None:
        """Start as if the body had been at rest, with its links balancing the loads on it.

        Args:
            ids: The worlds.
            wrench: (len(ids), 6), from the water and the thrusters together, in the body's axes.
        """
        pose = self._body.pose[ids]
        weighing = self._mass[ids] * (1 - self._gravcomp[ids])
        weight = weighing[:, None] * self._gravity.acting(ids)
        force, torque = np.hsplit(wrench, 2)
        force = force + rotations.unrotate(Pose.from_array(pose).attitude, weight)
        at_rest = np.zeros((len(ids), 6))
        self._last[ids] = np.hstack([pose, at_rest, force, torque])

    def update(self) -> None:
        self._compare_inertia()
        if self._inertia_changed[0]:
            self.reset(np.arange(len(self._mass)))
        super().update()

    def kernel_calls(self) -> list[Call]:
        push = prepare(
            fossen.push,
            self._body.pose,
            self._body.twist,
            self._centre,
            self._gravcomp,
            self._flow,
            self.volume,
            self._matrices,
            self._coefficients,
            self._gravity.option,
            self._gravity.flags,
            self._timestep,
            self._last,
            self._applied,
        )
        if self._flow_acceleration is None:
            return [*self._gravity.refreshing(), push]
        push_with_flow = prepare(
            fossen.push_with_flow,
            self._body.pose,
            self._flow_acceleration,
            self.volume,
            self._coefficients,
            self._applied,
        )
        return [*self._gravity.refreshing(), push_with_flow, push]

    def _refuse_second_fluid(self, worlds: Worlds) -> None:
        """Two models of one fluid would count its forces twice."""
        for part in worlds.parts:
            if part is not self and isinstance(part, Water) and part.body == self.body:
                raise InputError(f"body {self.body!r} has two Water parts: bind one")
        hydro = self.hydrodynamics
        has_drag = any(hydro.linear_drag) or any(hydro.quadratic_drag)
        options = worlds.model.opt
        if (options.density or options.viscosity) and (has_drag or self._current is not None):
            raise InputError(
                f"the model's option density or viscosity adds MuJoCo's own drag, which knows no "
                f"current, to that of the Water on {self.body!r}: set both options to 0"
            )


def _packed(hydro: Hydrodynamics) -> Floats:
    """(9, 6), one world's `coefficients` for the kernels."""
    buoyancy = (*hydro.buoyancy_centre, hydro.density, 0, 0)
    return np.vstack([hydro.added_mass_matrix, hydro.linear_drag, hydro.quadratic_drag, buoyancy])
