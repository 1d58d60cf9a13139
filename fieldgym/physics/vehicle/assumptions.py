"""How the car and the tyres keep watch on what they assume of a model."""

from collections.abc import Callable, Sequence

import mujoco

from fieldgym.io.errors import InputError
from fieldgym.sim.model_fields import ModelField
from fieldgym.sim.worlds import Worlds, read_field


class Watch:
    """Checks of some model fields, which are repeated only once those fields have changed."""

    def __init__(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self._fields: list[ModelField] = []
        self._checks: list[Callable[[], None]] = []
        self._accepted: list[bytes] = []

    def add_check(self, names: Sequence[str], check: Callable[[], None]) -> None:
        """Add a function that raises `InputError` unless these fields are as the part needs."""
        self._fields += [ModelField(self._worlds, name) for name in names]
        self._checks.append(check)

    def hold(self, names: Sequence[str], rows: Sequence[int], reason: str) -> None:
        """Keep rows of fields that the part has read once, or overrides, as the model has them."""
        if not rows:
            return
        for name in names:
            self._hold_field(name, list(rows), reason)

    def check(self) -> None:
        """Refuse the model as it now is in any world, if it must be refused."""
        contents = [field.values().tobytes() for field in self._fields]
        if contents != self._accepted:
            for check in self._checks:
                check()
            self._accepted = contents

    def _hold_field(self, name: str, rows: list[int], reason: str) -> None:
        self._worlds.depends_on(name, rows, reason)
        field = ModelField(self._worlds, name)
        as_read = read_field(self._worlds.model, name)[rows]

        def check() -> None:
            if (field.values()[:, rows] != as_read).any():
                raise InputError(
                    f"{name} cannot change after `bind`, or differ between worlds: {reason}"
                )

        self.add_check([name], check)


def damps_explicitly(worlds: Worlds) -> bool:
    """Whether any world steps joint damping explicitly."""
    integrators = ModelField(worlds, "opt.integrator").values()
    disabled = ModelField(worlds, "opt.disableflags").values()
    is_euler = integrators == int(mujoco.mjtIntegrator.mjINT_EULER)
    is_rk4 = integrators == int(mujoco.mjtIntegrator.mjINT_RK4)
    no_eulerdamp = (disabled & int(mujoco.mjtDisableBit.mjDSBL_EULERDAMP)) != 0
    return bool((is_rk4 | (is_euler & no_eulerdamp)).any())
