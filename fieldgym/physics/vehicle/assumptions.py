"""How the car and the tyres keep watch on what they assume of a model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from fieldgym.io.errors import InputError
from fieldgym.sim.batch import BatchWorlds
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
        self._batch = worlds.batch if isinstance(worlds, BatchWorlds) else None

    def values(self) -> NDArray[Any]:
        """Read-only: a row for each world, or one row while they share the field."""
        own = None if self._batch is None else self._batch.expanded(self.name)
        if own is not None:
            return own
        shared = read_field(self._model, self.name)[None]
        shared.flags.writeable = False
        return shared


class _Reading(NamedTuple):
    field: ModelField
    rows: list[int]
    values: NDArray[Any]
    reason: str


class Readings:
    """The rows of model fields that a part has read once, or overrides, and that must stay."""

    def __init__(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self._readings: list[_Reading] = []

    def add(self, names: Sequence[str], rows: Sequence[int], reason: str) -> None:
        """Hold some rows of some fields at their values in the model, for a reason to quote."""
        if not rows:
            return
        for name in names:
            self._worlds.depends_on(name, list(rows), reason)
            values = read_field(self._worlds.model, name)[list(rows)]
            self._readings.append(
                _Reading(ModelField(self._worlds, name), list(rows), values, reason)
            )

    def check(self) -> None:
        """Refuse a value that has changed since, in any world."""
        for field, rows, values, reason in self._readings:
            if (field.values()[:, rows] != values).any():
                raise InputError(
                    f"{field.name} cannot change after `bind`, or differ between worlds: {reason}"
                )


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
