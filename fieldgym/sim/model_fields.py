"""Reading a model's fields and flags as each world has them, for a part that checks them."""

from typing import Any

import mujoco
from numpy.typing import NDArray

from fieldgym.io.errors import InputError
from fieldgym.sim.worlds import Worlds, read_field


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


def require_flags(worlds: Worlds, who: str, *flags: str) -> None:
    """Refuse a model in any of whose worlds one of these MJCF flags is disabled.

    Args:
        worlds: a plain `MjData` or a batch.
        who: the part that needs them, for the message.
        flags: as `<flag>` names them, such as "contact".
    """
    disabled = ModelField(worlds, "opt.disableflags").values()
    for flag in flags:
        bit = getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag.upper()}")
        if (disabled & int(bit)).any():
            raise InputError(f'{who} cannot work with <flag {flag}="disable"/>: remove that')
