"""Magic Formula tyres for the wheels of any model.

MuJoCo carries each wheel's load through a frictionless contact. The forces along the road come
from `tyre_law`.
"""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError
from fieldgym.physics.vehicle import tyre_law, tyre_state
from fieldgym.physics.vehicle.assumptions import Watch
from fieldgym.physics.vehicle.linkage import chains
from fieldgym.physics.vehicle.surfaces import Surface, find_surface
from fieldgym.physics.vehicle.wheels import (
    WHEEL,
    check_contacts,
    hold_wheels,
    measure_wheel,
    prepare_wheel,
)
from fieldgym.sim.arrays import Bools, Ints
from fieldgym.sim.calls import prepare
from fieldgym.sim.model_fields import require_flags
from fieldgym.sim.worlds import Part, Worlds

#: Some worlds or wheels, by anything that indexes an array's axis.
Selection = int | slice | Sequence[int] | Ints | Bools

_NEEDED_FLAGS = ("constraint", "contact", "sensor")


class Tyres(Part):
    """Tyres on round geoms, each on a body whose last joint is the hinge on which it spins.

    Drive the wheels with actuators of your own or through `torque`. The part owns `qfrc_applied`
    of those hinges, and takes the ground to be at rest. Its arrays have shape (worlds, wheels).
    A wheel's x is the way that it rolls when its hinge turns forwards.

    Args:
        geoms: the names of the wheels' geoms.
        surface: "dry", "wet", "snow", "ice" or a `Surface`.
        cornering_stiffness: side force per load and radian on dry asphalt, for all wheels or for
            each.
        relaxation_length: m rolled while the force builds; by default the wheel's radius. For
            stability it is at least 0.17 m at a timestep of 10 ms, and 7 mm at 2 ms.
        rolling_resistance: Crr.

    Attributes:
        torque, brake: inputs in N m. A brake stops and holds a wheel, and never reverses it.
        grip: the peak friction coefficient of the road under each wheel.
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
        self._surface = find_surface(surface)
        self._relaxation = relaxation_length
        self.wheels = np.zeros(len(self.geoms), WHEEL)
        self.wheels["cornering"] = stiffness
        self.wheels["rolling"] = rolling_resistance

    def attach(self, spec: mujoco.MjSpec) -> None:
        for name in self.geoms:
            prepare_wheel(spec, name)

    def bind(self, worlds: Worlds) -> None:
        if worlds.timestep > tyre_law.LONGEST_STEP:
            raise InputError(
                f"tyres need a timestep of at most {tyre_law.LONGEST_STEP} s, "
                f"got {worlds.timestep:g}"
            )
        self._worlds = worlds
        self._read_wheels()
        self._watch_model()
        self._bind_state(worlds)

        bodies = self.wheels["body"].tolist()
        self._apply_law = prepare(
            tyre_law.update,
            self.wheels,
            chains(worlds.model, bodies),
            self.state,
            worlds.field("qpos"),
            worlds.field("qvel"),
            worlds.field("sensordata"),
            worlds.field("qfrc_applied"),
            worlds.forces_on(*bodies),
            worlds.timestep,
        )

    def reset(self, ids: Ints) -> None:
        self._watch.check()

    def update(self) -> None:
        self._apply_law()

    def set_surface(
        self, surface: str | Surface, ids: Selection = slice(None), wheels: Selection = slice(None)
    ) -> None:
        """Change the road under some wheels, until their world's next reset.

        Args:
            surface: "dry", "wet", "snow", "ice" or a `Surface`.
            ids: the worlds. By default, all.
            wheels: their wheels, in the order of `geoms`. By default, all.
        """
        in_worlds = np.zeros(self.load.shape, bool)
        in_worlds[ids] = True
        of_wheels = np.zeros(self.load.shape, bool)
        of_wheels[:, wheels] = True
        self.state[in_worlds & of_wheels, tyre_state.SURFACE] = find_surface(surface)

    def relax(self, ids: Selection) -> None:
        """Forget the tyres' stretch in some worlds, after a write to the wheels' state."""
        self.state[ids, :, tyre_state.READINGS] = 0.0
        self.state[ids, :, tyre_state.MEMORY] = 0.0

    def _bind_state(self, worlds: Worlds) -> None:
        first_state = np.zeros(tyre_state.COLUMNS)
        first_state[tyre_state.SURFACE] = self._surface
        self.state = worlds.array("tyres", (len(self.geoms), tyre_state.COLUMNS), fill=first_state)
        self.torque = self.state[..., tyre_state.TORQUE]
        self.brake = self.state[..., tyre_state.BRAKE]
        self.grip = self.state[..., tyre_state.GRIP]
        self.load = self.state[..., tyre_state.LOAD]
        self.force_x = self.state[..., tyre_state.FORCE_X]
        self.force_y = self.state[..., tyre_state.FORCE_Y]
        self.slip = self.state[..., tyre_state.SLIP]
        self.slip_angle = self.state[..., tyre_state.SLIP_ANGLE]

    def _read_wheels(self) -> None:
        model = self._worlds.model
        shortest = tyre_law.shortest_relaxation(self._worlds.timestep)
        for wheel, name in zip(self.wheels, self.geoms, strict=True):
            measure_wheel(model, name, wheel)
            check_contacts(model, name, wheel["radius"])
            wheel["relaxation"] = max(self._relaxation or wheel["radius"], shortest)
        if len(set(self.wheels["dof"])) < len(self.wheels):
            raise InputError(f"each of the wheels {self.geoms} needs a hinge of its own")

    def _watch_model(self) -> None:
        worlds = self._worlds
        self._watch = Watch(worlds)
        hold_wheels(worlds.model, self.geoms, self._watch)
        self._watch.add_check(
            ["opt.disableflags"], lambda: require_flags(worlds, "tyres", *_NEEDED_FLAGS)
        )
        worlds.depends_on("opt.disableflags", reason="tyres need contacts and sensors")
