"""An electric car, as a part that adds itself to any model."""

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError
from fieldgym.physics.vehicle import car_state, chassis, laws, ledger, placing, tyre_state
from fieldgym.physics.vehicle.assumptions import Watch, damps_explicitly
from fieldgym.physics.vehicle.car_constants import car_constants
from fieldgym.physics.vehicle.car_files import CarLike, load_car
from fieldgym.physics.vehicle.motion import MOTION_SIZE, planar_motion
from fieldgym.physics.vehicle.spec import GRAVITY
from fieldgym.physics.vehicle.surfaces import Surface
from fieldgym.physics.vehicle.tyres import Selection, Tyres
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import prepare
from fieldgym.sim.model_fields import ModelField, require_flags
from fieldgym.sim.specs import free_joint, keeping_keyframes
from fieldgym.sim.worlds import Part, Worlds

_OWN_ENERGY = {
    "battery": car_state.BATTERY,
    "regenerated": car_state.REGENERATED,
    "auxiliaries": car_state.AUXILIARIES,
    "battery_loss": car_state.BATTERY_LOSS,
    "motor_loss": car_state.MOTOR_LOSS,
    "gear_loss": car_state.GEAR_LOSS,
    "drag": car_state.DRAG,
    "climb": car_state.CLIMB,
}
_TYRE_ENERGY = {
    "brakes": tyre_state.BRAKE_WORK,
    "rolling": tyre_state.ROLLING_WORK,
    "tyre_slip": tyre_state.SLIP_WORK,
}
_LEDGER_ENERGY = {
    "linear_drag": ledger.LINEAR_DRAG,
    "kinetic": ledger.KINETIC,
    "height": ledger.HEIGHT,
    "suspension": ledger.SUSPENSION,
    "time_step": ledger.TIME_STEP,
}
# Its suspension is MuJoCo's springs, dampers and limits, and its wheels overlap its hull.
_NEEDED_FLAGS = ("gravity", "spring", "damper", "limit", "filterparent")
_WEIGHT_FIELDS = ("body_mass", "opt.gravity")
_LEDGER_FIELDS = ("qpos", "qvel", "qfrc_applied", "sensordata")
_FLUID_OPTIONS = ("opt.density", "opt.viscosity", "opt.wind")
_FLUID_REASON = "a car brings its own air: use `resistance.air_density` and `Car.wind`"


class Car(Part):
    """A chassis on four suspended wheels, with its steering, motor, brakes and battery.

    Args:
        car: a shipped car's name, a TOML path, a dict or a `CarSpec`.
        name: of its chassis body, and the prefix of its other elements. Each car of a model needs
            its own.
        pos: m, the point of the road under its centre of gravity.
        yaw: rad, anticlockwise from the world's x axis.
        surface: "dry", "wet", "snow", "ice" or a `Surface`.

    Attributes:
        command: input, (worlds, 4): throttle from 0 to 1, steering in rad and positive to the
            right, gear (1, 0 or -1), and brake from 0 to 1.
        wind: input, (worlds, 3): the air's velocity in the world frame, m/s.
        grade: input, (worlds, 2): rise over run along the world's x and y, which a level road
            then acts as if it had. A road that really slopes needs none.
        charge: the state of charge, from 0 to 1.
        steering: rad, positive to the right: where the rack stands.
        motor_speed, motor_torque: rad/s and N m.
        power, battery_energy: W and J out of the battery's store, net of regeneration.
        qpos, qvel: (worlds, 7) and (worlds, 6), of the chassis' free joint.
        tyres: its `Tyres`, in the order front left, front right, rear left, rear right.
    """

    def __init__(
        self,
        car: CarLike = "leaf",
        name: str = "car",
        pos: tuple[float, float, float] = (0.0, 0.0, 0.0),
        yaw: float = 0.0,
        surface: str | Surface = "dry",
    ) -> None:
        if np.shape(pos) != (3,):
            raise InputError(f"pos must be (x, y, z), got {pos!r}")
        self.spec = load_car(car)
        self.name = name
        self._pos = pos
        self._yaw = yaw

        rolling_force, _, _ = self.spec.road_load
        by_forces = self.spec.resistance.method == "force"
        self.tyres = Tyres(
            [f"{name}/{corner}" for corner in chassis.CORNERS],
            surface,
            cornering_stiffness=np.repeat(self.spec.wheels.cornering_stiffness, 2),
            relaxation_length=self.spec.wheels.relaxation_length,
            rolling_resistance=rolling_force / (self.spec.mass * GRAVITY) if by_forces else 0.0,
        )

    def attach(self, spec: mujoco.MjSpec) -> None:
        if not self.name or spec.body(self.name) is not None:
            raise InputError(
                f"the model already has a body {self.name!r}: give each car a name of its own"
            )
        self._check_compiler(spec.compiler)
        with keeping_keyframes(spec):
            chassis.add_chassis(spec, self.spec, self.name, self._pos, self._yaw)
        self.tyres.attach(spec)

    def bind(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self.body, qpos_address, dof_address = free_joint(worlds.model, self.name)
        self.tyres.bind(worlds)
        self._bind_state()
        self._watch_model()

        self._addresses = (int(qpos_address), int(dof_address))
        self._wheel_dofs = self.tyres.wheels["dof"].copy()
        self._all_qpos = worlds.field("qpos")
        self._all_qvel = worlds.field("qvel")
        self.qpos = self._all_qpos[:, qpos_address : qpos_address + 7]
        self.qvel = self._all_qvel[:, dof_address : dof_address + 6]
        self._arguments = (
            car_constants(self.spec, worlds.model, self.name),
            self._state,
            self.tyres.wheels,
            self.tyres.state,
            self._all_qpos,
            self._all_qvel,
            worlds.field("qfrc_applied"),
            worlds.forces_on(self.body),
            worlds.timestep,
        )
        self._books = worlds.array(f"{self.name}/ledger", (ledger.COLUMNS,))
        self._closed_books = np.zeros_like(self._books)
        self._prepare_laws()

    def reset(self, ids: Ints) -> None:
        self.tyres.reset(ids)
        self._watch.check()

    def update(self) -> None:
        # A user's batch can give each world its own values at any time, in a new array.
        for name in self._shared_fields:
            if self._worlds.own_values(name) is not None:
                self._prepare_laws()
        self._keep_books()
        self._apply_laws()
        self.tyres.update()

    def place(
        self,
        ids: Selection,
        x: ArrayLike = 0.0,
        y: ArrayLike = 0.0,
        yaw: ArrayLike = 0.0,
        speed: ArrayLike = 0.0,
    ) -> None:
        """Put the car on a level road at the height of `pos`, rolling straight.

        Args:
            ids: the worlds. Each other argument is one number, or one for each of them.
            x: m, of the centre of gravity in the world frame.
            y: m.
            yaw: rad, anticlockwise from the world's x axis.
            speed: m/s forwards.
        """
        chosen = np.atleast_1d(self._worlds.all[ids])
        starts = np.empty((len(chosen), placing.START_SIZE))
        starts[:, placing.X] = x
        starts[:, placing.Y] = y
        starts[:, placing.YAW] = yaw
        starts[:, placing.SPEED] = speed
        _, _, road = self._pos
        self.tyres.relax(chosen)
        self._books[chosen, ledger.IS_OPEN] = 0.0
        placing.set_down(
            chosen,
            starts,
            float(road + chassis.ride_height(self.spec)),
            self.spec.wheels.radius,
            self._addresses,
            self._wheel_dofs,
            self._all_qpos,
            self._all_qvel,
            self.tyres.state,
        )

    def motion(self) -> Floats:
        """(worlds, 6), seen from above: x, y, yaw, forward speed, leftward speed and yaw rate."""
        motion = np.empty((len(self.qpos), MOTION_SIZE))
        planar_motion(self.qpos, self.qvel, motion)
        return motion

    def energy(self) -> dict[str, Floats]:
        """Joules since the reset, for each world.

        "battery" is what left the store, net of "regenerated", and "wall" is what a charger needs
        to put it back. "linear_drag" is a part of "drag". The other entries say where it went.
        """
        joules = {"wall": self.battery_energy / self.spec.battery.charger_efficiency}
        for name, column in _OWN_ENERGY.items():
            joules[name] = self._state[:, column].copy()
        for name, column in _TYRE_ENERGY.items():
            joules[name] = self.tyres.state[..., column].sum(axis=1)
        books = self._closed_ledger()
        for name, column in _LEDGER_ENERGY.items():
            joules[name] = books[:, column].copy()
        return joules

    def _closed_ledger(self) -> Floats:
        """A copy of the ledger in which the last step is booked too."""
        self._closed_books[...] = self._books
        self._close_books()
        return self._closed_books

    def _prepare_laws(self) -> None:
        worlds = self._worlds
        self._shared_fields = [name for name in _WEIGHT_FIELDS if worlds.own_values(name) is None]
        body_mass, gravity = (ModelField(worlds, name).values() for name in _WEIGHT_FIELDS)
        self._apply_laws = prepare(laws.update, body_mass, gravity, *self._arguments)

        constants = ledger.ledger_constants(self.spec, worlds.model, self.name, self.tyres.wheels)
        model = (body_mass, gravity, constants)
        data = (*map(worlds.field, _LEDGER_FIELDS), worlds.timestep)
        self._keep_books = prepare(ledger.update, *model, self._books, *data, True)
        self._close_books = prepare(ledger.update, *model, self._closed_books, *data, False)

    def _bind_state(self) -> None:
        first_state = np.zeros(car_state.COLUMNS)
        first_state[car_state.CHARGE] = self.spec.battery.charge
        state = self._worlds.array(self.name, (car_state.COLUMNS,), fill=first_state)
        self._state = state
        self.command = state[:, : car_state.COMMAND_SIZE]
        self.wind = state[:, car_state.WIND : car_state.WIND + 3]
        self.grade = state[:, car_state.GRADE_X : car_state.GRADE_Y + 1]
        self.charge = state[:, car_state.CHARGE]
        self.steering = state[:, car_state.RACK_ANGLE]
        self.motor_speed = state[:, car_state.MOTOR_SPEED]
        self.motor_torque = state[:, car_state.MOTOR_TORQUE]
        self.power = state[:, car_state.POWER]
        self.battery_energy = state[:, car_state.BATTERY]

    def _watch_model(self) -> None:
        worlds = self._worlds
        self._watch = Watch(worlds)
        options = ("opt.disableflags", "opt.integrator", *_FLUID_OPTIONS)
        self._watch.add_check(options, self._check_options)
        self._watch.hold(
            ("jnt_stiffness",),
            chassis.suspension_joints(worlds.model, self.name),
            "a car sizes its anti-roll bars by its springs once: use `suspension.frequency`",
        )
        for option in _FLUID_OPTIONS:
            worlds.depends_on(option, reason=_FLUID_REASON)
        if worlds.timestep > chassis.longest_step(self.spec, explicit_damping=True):
            worlds.depends_on("opt.integrator", reason="this car's dampers must stay implicit")

    def _check_options(self) -> None:
        worlds = self._worlds
        require_flags(worlds, "a car", *_NEEDED_FLAGS)
        for option in _FLUID_OPTIONS:
            if ModelField(worlds, option).values().any():
                raise InputError(f"the model's {option} must be 0, as {_FLUID_REASON}")
        longest = chassis.longest_step(self.spec, damps_explicitly(worlds))
        if worlds.timestep > longest:
            raise InputError(
                f"with this integrator, this suspension and wheel mass need a timestep under "
                f"{longest:.2g} s, got {worlds.timestep:g}"
            )

    def _check_compiler(self, compiler: mujoco.MjsCompiler) -> None:
        wheels = self.spec.wheels
        from_geoms = compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
        overriding = {
            "inertiafromgeom": from_geoms,
            "settotalmass": compiler.settotalmass > 0,
            "boundmass": compiler.boundmass > wheels.mass,
            "boundinertia": compiler.boundinertia > wheels.inertia,
        }
        for option, overrides in overriding.items():
            if overrides:
                raise InputError(
                    f"the model's <compiler {option}> would change the masses and inertias of the "
                    f"car {self.name!r}: leave it at its default"
                )
