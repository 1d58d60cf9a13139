"""How the car and the tyres keep watch on what they assume of a model."""

from collections.abc import Callable, Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from fieldgym.io.errors import InputError
from fieldgym.sim.worlds import Worlds, read_field

_DISABLE_BITS = {
    "constraint": mujoco.mjtDisableBit.mjDSBL_CONSTRAINT,
    "contact": mujoco.mjtDisableBit.mjDSBL_CONTACT,
    "damper": mujoco.mjtDisableBit.mjDSBL_DAMPER,
    "filterparent": mujoco.mjtDisableBit.mjDSBL_FILTERPARENT,
    "gravity": mujoco.mjtDisableBit.mjDSBL_GRAVITY,
    "limit": mujoco.mjtDisableBit.mjDSBL_LIMIT,
    "sensor": mujoco.mjtDisableBit.mjDSBL_SENSOR,
    "spring": mujoco.mjtDisableBit.mjDSBL_SPRING,
}


class ModelField:
    """A field of the model as the worlds have it now, without making it differ between them.

    Args:
        worlds: a plain `MjData` or a batch.
        name: as in `MjModel`, or "opt.NAME".
    """

    def __init__(self, worlds: Worlds, name: str) -> None:
        self.name = name
        self._model = worlds.model
        self._worlds = worlds
        # An array of the model is a live view, which is worth keeping. A scalar is a copy.
        is_live = read_field(worlds.model, name).ndim > 0
        self._live_row = self._shared_row() if is_live else None

    def values(self) -> NDArray[Any]:
        """Read-only: a row for each world, or one row while they share the field."""
        own = self._worlds.own_values(self.name)
        if own is not None:
            return own
        return self._shared_row() if self._live_row is None else self._live_row

    def _shared_row(self) -> NDArray[Any]:
        row = read_field(self._model, self.name)[None]
        row.flags.writeable = False
        return row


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


def require_flags(worlds: Worlds, names: Sequence[str], who: str) -> None:
    """Refuse a model in any of whose worlds one of these MJCF flags is disabled."""
    disabled = int(np.bitwise_or.reduce(ModelField(worlds, "opt.disableflags").values()))
    for name in names:
        if disabled & int(_DISABLE_BITS[name]):
            raise InputError(f'{who} cannot work with the model\'s <flag {name}="disable"/>')


def damps_explicitly(worlds: Worlds) -> bool:
    """Whether any world steps joint damping explicitly."""
    integrators = ModelField(worlds, "opt.integrator").values()
    disabled = ModelField(worlds, "opt.disableflags").values()
    is_euler = integrators == int(mujoco.mjtIntegrator.mjINT_EULER)
    is_rk4 = integrators == int(mujoco.mjtIntegrator.mjINT_RK4)
    no_eulerdamp = (disabled & int(mujoco.mjtDisableBit.mjDSBL_EULERDAMP)) != 0
    return bool((is_rk4 | (is_euler & no_eulerdamp)).any())
