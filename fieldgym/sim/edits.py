"""A user's edits of a running model: which can take effect, and keeping them in every world."""

import contextlib
import copy
from collections.abc import Iterator, Mapping

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Bools, Ints
from fieldgym.sim.batch import PER_WORLD_FIELDS, BatchWorlds
from fieldgym.sim.worlds import read_field, write_field

# Most whole-number fields are addresses and counts, whose edit corrupts a model. These choose.
_CHOICES = (
    "limited",
    "_active",
    "_active0",
    "_actearly",
    "_actgravcomp",
    "_biastype",
    "_castshadow",
    "_conaffinity",
    "_condim",
    "_contype",
    "_gaintype",
    "_group",
    "_matid",
    "_mode",
    "_priority",
    "_projection",
    "_resolution",
    "_targetbodyid",
    "_texuniform",
    "geom_type",
    "light_type",
    "pair_dim",
    "site_type",
)
_STRUCTS = (mujoco.MjOption, mujoco.MjStatistic, mujoco.MjVisual)
_BUILT_IN = "set it through `config` if a setting covers it, or else in the task's `build`"


def field_names(model: mujoco.MjModel) -> list[str]:
    """The dotted name of everything in a model that Python can write to."""
    return list(_writable(model, ""))


def _writable(struct: object, prefix: str) -> Iterator[str]:
    for name, member in vars(type(struct)).items():
        if not isinstance(member, property) or name.startswith("_"):
            continue
        value = getattr(struct, name)
        if isinstance(value, np.ndarray):
            if value.size and value.flags.writeable:
                yield prefix + name
        elif isinstance(value, _STRUCTS) or prefix == "vis.":
            yield from _writable(value, f"{prefix}{name}.")
        elif member.fset is not None:
            yield prefix + name


def can_change(model: mujoco.MjModel, name: str) -> bool:
    """Whether a field is of a kind whose new value a running batch can take."""
    if name not in PER_WORLD_FIELDS or name in ("opt.timestep", "bvh_aabb"):
        return False
    is_real = read_field(model, name).dtype.kind == "f"
    return is_real or name.startswith("opt.") or name.endswith(_CHOICES)


def refusal(name: str, reason: str) -> InputError:
    """The error for an edit that is not taken."""
    return InputError(f"model.{name} cannot change in a running environment: {reason}")


def _require_batch_takes(before: mujoco.MjModel, outcome: mujoco.MjModel, names: list[str]) -> None:
    """Derive the rest of `outcome`, and try its edited fields on a spare world of `before`."""
    try:
        mujoco.mj_setConst(outcome, mujoco.MjData(outcome))
        BatchWorlds.of(outcome, 1)  # which refuses what no batch of ours supports
        spare = BatchWorlds.of(before, 1)
        for name in names:
            spare.model_field(name)[0] = read_field(outcome, name)
        spare.set_const(spare.all)
        spare.forward()
    except (mujoco.FatalError, RuntimeError, ValueError) as error:
        raise refusal(names[0], str(error).splitlines()[0]) from None
    if spare.diverged[0]:
        raise refusal(names[0], "MuJoCo cannot simulate the edited model")


class ModelEdits:
    """The entries of the model that a user has changed, in every world and at every reset.

    Attributes:
        values: each edited field's nominal values.
    """

    def __init__(self, worlds: BatchWorlds) -> None:
        self.values: dict[str, np.ndarray] = {}
        self._worlds = worlds
        self._compiled: dict[str, np.ndarray] = {}

    def require_effect(
        self, before: mujoco.MjModel, after: mujoco.MjModel, names: list[str]
    ) -> None:
        """Refuse an edit unless it would take effect.

        The fields that can change are copied on to the model as it was, and MuJoCo derives the
        rest. The result must hold all that the user wrote, and must step. So a field that this
        module has never heard of is refused, and is not lost.

        Args:
            before: one world's model before the edit.
            after: the same, as the user left it.
            names: the fields in which they differ.
        """
        outcome = copy.copy(before)
        changeable = [name for name in names if can_change(before, name)]
        for name in changeable:
            self._require_independent(name, read_field(before, name) != read_field(after, name))
            write_field(outcome, name, read_field(after, name))
        if changeable:
            _require_batch_takes(before, outcome, changeable)
        for name in names:
            if read_field(outcome, name).tobytes() != read_field(after, name).tobytes():
                is_derived = name in changeable
                reason = "MuJoCo computes it" if is_derived else _BUILT_IN
                raise refusal(name, reason)

    def apply(self, new: Mapping[str, np.ndarray], edited: Mapping[str, Bools]) -> None:
        """Write the `edited` entries of fields to every world, and to what resets restore."""
        worlds = self._worlds
        for name, values in new.items():
            self._compiled.setdefault(name, read_field(worlds.model, name).copy())
            self.values[name] = np.where(edited[name], values, read_field(worlds.model, name))
            rows = worlds.model_field(name)
            rows[...] = np.where(edited[name], values, rows)
        self._write_nominal(self.values)
        worlds.set_const(worlds.all)

    def restore(self, values: Mapping[str, np.ndarray]) -> None:
        """Make these nominal values the edits, as for a copy of an environment or to undo one."""
        model = self._worlds.model
        wanted = {**self._compiled, **values}
        if wanted:
            self.apply(wanted, {name: wanted[name] != read_field(model, name) for name in wanted})
        self.values = dict(values)

    def withdraw(self, name: str) -> None:
        """Put one field back as it was compiled."""
        self.restore({other: values for other, values in self.values.items() if other != name})

    def entries(self, ids: Ints) -> dict[str, np.ndarray]:
        """For each edited field, (len(ids), edited entries): what these worlds hold there now."""
        rows = {name: self._worlds.model_field(name)[ids] for name in self.values}
        return {name: values[:, self._edited(name)] for name, values in rows.items()}

    def departures(self, ids: Ints) -> dict[str, Bools]:
        """Likewise, whether they hold something other than the user wrote."""
        held = self.entries(ids)
        return {name: held[name] != self.values[name][self._edited(name)] for name in held}

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        """Within the block, resets restore the model as it was compiled."""
        self._write_nominal(self._compiled)
        try:
            yield
        finally:
            self._write_nominal(self.values)

    def _edited(self, name: str) -> Bools:
        return self.values[name] != self._compiled[name]

    def _write_nominal(self, fields: Mapping[str, np.ndarray]) -> None:
        model = self._worlds.model
        for name, values in fields.items():
            write_field(model, name, values)
        mujoco.mj_setConst(model, mujoco.MjData(model))

    def _require_independent(self, name: str, edited: Bools) -> None:
        for field, rows, reason in self._worlds.dependences:
            if field == name and (rows is None or edited[np.asarray(rows, int)].any()):
                raise refusal(name, reason or "a part has read it: set it through `config`")
