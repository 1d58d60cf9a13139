"""An electric car, as a part that adds itself to any model."""

from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError
from fieldgym.io.text import PathLike
from fieldgym.physics.vehicle import chassis, laws, tyres
from fieldgym.physics.vehicle.spec import GRAVITY, CarSpec, load_car
from fieldgym.physics.vehicle.surfaces import Surface
from fieldgym.sim.specs import keeping_keyframes
from fieldgym.sim.worlds import Part, Worlds

_OWN_ENERGY = {
    "battery": laws.BATTERY,
    "regenerated": laws.REGENERATED,
    "auxiliaries": laws.AUXILIARIES,
    "battery_loss": laws.BATTERY_LOSS,
    "motor_loss": laws.MOTOR_LOSS,
    "gear_loss": laws.GEAR_LOSS,
    "drag": laws.DRAG,
    "climb": laws.CLIMB,
}
_TYRE_ENERGY = {
    "brakes": tyres.BRAKE_WORK,
    "rolling": tyres.ROLLING_WORK,
    "tyre_slip": tyres.SLIP_WORK,
}


class Car(Part):
    """A chassis on four suspended wheels, with its steering, motor, brakes and battery.

    Args:
        car: a shipped car's name, a TOML path, a dict or a `CarSpec`.
        name: of its chassis body, and the prefix of its other elements. Each car of a model needs its own.
        pos: the point of the road under its centre of gravity.
        yaw: rad, anticlockwise from the world's x axis.
        surface: "dry", "wet", "snow", "ice" or a `Surface`.

    Attributes:
        command: input, (worlds, 4): throttle from 0 to 1, steering in rad and positive to the right, gear
            (1, 0 or -1), and brake from 0 to 1.
        wind: input, (worlds, 3): the air's velocity in the world frame.
        grade: input, (worlds, 2): rise over run along the world's x and y, which a level road then acts as if
            it had. A road that really slopes needs none.
        charge: the state of charge, from 0 to 1.
        steering: rad, positive to the right: where the rack stands.
        motor_speed, motor_torque: rad/s and N m.
        power, battery_energy: W and J out of the battery's store; regeneration counts against them.
        tyres: its `Tyres`, in the order front left, front right, rear left, rear right.
    """

    def __init__(
        self,
        car: CarSpec | Mapping[str, Any] | PathLike = "leaf",
        name: str = "car",
        pos: tuple[float, float, float] = (0.0, 0.0, 0.0),
        yaw: float = 0.0,
        surface: str | Surface = "dry",
    ) -> None:
        if np.shape(pos) != (3,):
            raise InputError(f"pos must be (x, y, z), got {pos!r}")
        spec = self.spec = load_car(car)
        self.name, self._pos, self._yaw = name, pos, yaw
        rolling = (
            spec.road_load[0] / (spec.mass * GRAVITY) if spec.resistance.method == "force" else 0.0
        )
        self.tyres = tyres.Tyres(
            [f"{name}/{corner}" for corner in chassis.CORNERS],
            surface,
            np.repeat(spec.wheels.cornering_stiffness, 2),
            spec.wheels.relaxation_length,
            rolling,
        )

    def attach(self, spec: mujoco.MjSpec) -> None:
        if not self.name or spec.body(self.name) is not None:
            raise InputError(
                f"the model already has a body {self.name!r}: give each car a name of its own"
            )
        with keeping_keyframes(spec):
            chassis.add_chassis(spec, self.spec, self.name, self._pos, self._yaw)
        self.tyres.attach(spec)

    def bind(self, worlds: Worlds) -> None:
        if worlds.timestep > (longest := chassis.longest_step(self.spec)):
            raise InputError(
                f"this suspension and wheel mass need a timestep under {longest:.2g} s, got {worlds.timestep:g}"
            )
        record = laws.constants(self.spec, worlds.model, self.name)
        self.tyres.bind(worlds)
        first = np.zeros(laws.COLUMNS)
        first[laws.CHARGE] = self.spec.battery.charge
        state = self._state = worlds.array(self.name, (laws.COLUMNS,), fill=first)
        self.command = state[:, : laws.WIND]
        self.wind, self.grade = state[:, laws.WIND : laws.GRADE], state[:, laws.GRADE : laws.ANGLE]
        self.charge, self.steering = state[:, laws.CHARGE], state[:, laws.ANGLE]
        self.motor_speed, self.motor_torque = (
            state[:, laws.MOTOR_SPEED],
            state[:, laws.MOTOR_TORQUE],
        )
        self.power, self.battery_energy = state[:, laws.POWER], state[:, laws.BATTERY]
        qpos, qvel, qfrc = (worlds.field(name) for name in ("qpos", "qvel", "qfrc_applied"))
        self.body = int(record["body"][0])
        self.qpos, self.qvel = (
            qpos[:, record["qpos"][0] :][:, :7],
            qvel[:, record["dof"][0] :][:, :6],
        )
        self._all_qvel = qvel
        forces, wheels = worlds.forces_on(self.body), self.tyres.wheels
        self._arguments = (
            record,
            state,
            wheels,
            self.tyres.state,
            qpos,
            qvel,
            qfrc,
            forces,
            worlds.timestep,
        )

    def update(self) -> None:
        laws.update(*self._arguments)
        self.tyres.update()

    def place(
        self,
        ids: Any,
        x: ArrayLike = 0.0,
        y: ArrayLike = 0.0,
        yaw: ArrayLike = 0.0,
        speed: ArrayLike = 0.0,
    ) -> None:
        """Put the car of some worlds on a level road at the height of `pos`, rolling straight at `speed`."""
        ids = np.atleast_1d(np.arange(len(self.qpos))[ids])
        x, y, yaw, speed, zero = np.broadcast_arrays(x, y, yaw, speed, np.zeros(len(ids)))
        height = zero + self._pos[2] + chassis.ride_height(self.spec)
        self.qpos[ids] = np.column_stack(
            [x, y, height, np.cos(yaw / 2), zero, zero, np.sin(yaw / 2)]
        )
        self.qvel[ids] = np.column_stack(
            [speed * np.cos(yaw), speed * np.sin(yaw), zero, zero, zero, zero]
        )
        self._all_qvel[np.ix_(ids, self.tyres.wheels["dof"])] = (speed / self.spec.wheels.radius)[
            :, None
        ]
        self.tyres.relax(ids)
        self.tyres.state[ids, :, tyres.SPEED] = speed[:, None]

    def motion(self) -> np.ndarray:
        """(worlds, 6), seen from above: x, y, yaw, forward speed, leftward speed and yaw rate."""
        out = np.empty((len(self.qpos), 6))
        laws.planar_motion(self.qpos, self.qvel, out)
        return out

    def energy(self) -> dict[str, np.ndarray]:
        """Joules since the reset, for each world.

        "battery" is what left the store, net of "regenerated", and "wall" is what a charger needs to put it
        back. The other entries say where it went; the rest is in the car's motion and height.
        """
        ledger = {name: self._state[:, column].copy() for name, column in _OWN_ENERGY.items()}
        ledger |= {
            name: self.tyres.state[..., column].sum(axis=1) for name, column in _TYRE_ENERGY.items()
        }
        return {"wall": ledger["battery"] / self.spec.battery.charger_efficiency} | ledger
