"""Worlds of one model as arrays, and the parts that act on them.

`Worlds` is all that a part or a task sees of the physics. `SingleWorld` puts a plain `MjData`
behind it, and `fieldgym.sim.batch.BatchWorlds` a batch.
"""

import functools
import operator
from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.kernels import kernel
from fieldgym.sim.streams import Streams


class Part:
    """A physical law that attaches to any `MjSpec` and acts before each physics step.

    Its methods are called in this order, and each is optional. A part knows no task.
    """

    def attach(self, spec: mujoco.MjSpec) -> None:
        """Check the names that the part was given, and add its elements to `spec`."""

    def bind(self, worlds: "Worlds") -> None:
        """Look up ids, and take fields and state arrays from `worlds`."""

    def reset(self, ids: Ints) -> None:
        """Finish the reset of these worlds, whose state arrays are back at their first values."""

    def update(self) -> None:
        """Act on all worlds. Forces are added to `worlds.forces_on(...)`, never assigned."""


class KernelPart(Part):
    """A part whose update is kernels on live arrays, which are handed their arguments only once."""

    def kernel_calls(self) -> Sequence[Call]:
        """What an update runs, in order, each from `fieldgym.sim.calls.prepare`."""
        raise NotImplementedError

    def update(self) -> None:
        for call in self._prepared:
            call()

    @functools.cached_property
    def _prepared(self) -> Sequence[Call]:
        return self.kernel_calls()

    def __setattr__(self, name: str, value: object) -> None:
        """A new value of any attribute may be an argument, so the calls are prepared afresh."""
        vars(self).pop("_prepared", None)
        super().__setattr__(name, value)


class Memory(NamedTuple):
    """An array that snapshots carry.

    Attributes:
        values: the live array, (worlds, ...).
        first: one world's row at the start. A snapshot that lacks the array restores this.
    """

    values: np.ndarray
    first: np.ndarray


class Dependence(NamedTuple):
    """Rows of a model field whose edit would have no effect, and why."""

    field: str
    rows: ArrayLike | None
    reason: str


class Worlds:
    """N worlds of one model with their parts, as `bind` gives them.

    Every array has the worlds on its first axis. All that shapes a world's future comes from
    `field`, `model_field` or `array`, which is what lets `reset` and snapshots be complete.

    Args:
        model: the compiled model.
        count: N.
        parts: those that were attached to its spec, in the order in which they act.
        seed: of the random streams.

    Attributes:
        model: the nominal model, from which a world's own `model_field` values may differ.
        count: N.
        timestep: s per physics step.
        all: (N,), the index of every world.
        random: a stream of random numbers for each world.
        external_forces: (N, bodies, 6), N and N m that a user adds to the parts' own forces.
    """

    def __init__(
        self, model: mujoco.MjModel, count: int, parts: tuple[Part, ...], seed: int
    ) -> None:
        self.model = model
        self.count = count
        self.timestep = float(model.opt.timestep)
        self.all = np.arange(count)
        self.parts = parts
        self.dependences: list[Dependence] = []
        self._memory: dict[str, Memory] = {}
        self._refilled: list[Memory] = []
        self._pushed_bodies = np.empty(0, np.int64)
        self._clear: Call | None = None

        self.random = Streams(self.array("random", (2,), np.uint64, keep=True))
        self.random.seed(self.all, seed + self.all)
        self.external_forces = self.array("external_forces", (model.nbody, 6))
        for part in parts:
            part.bind(self)
        for part in parts:
            part.reset(self.all)

    def field(self, name: str) -> np.ndarray:
        """A live `MjData` field. Derived fields describe the start of the last physics step.

        Args:
            name: MuJoCo's name for it, such as "qpos".
        """
        raise NotImplementedError

    def model_field(self, name: str) -> np.ndarray:
        """The live `MjModel` field of this `name`, with a value for each world."""
        raise NotImplementedError

    def own_values(self, name: str) -> np.ndarray | None:
        """A model field's read-only value for each world, or `None` while all share `model`'s.

        Unlike `model_field`, it does not give the worlds values of their own.
        """
        return None

    def step(self, count: int = 1) -> None:
        """Update the parts and step the physics, `count` times."""
        raise NotImplementedError

    def forward(self, ids: Ints | None = None) -> None:
        """Recompute derived fields after a write to the state of these worlds, by default all."""
        raise NotImplementedError

    def _reset_physics(self, ids: Ints, keyframe: int) -> None:
        raise NotImplementedError

    def array(
        self,
        name: str,
        shape: tuple[int, ...] = (),
        dtype: DTypeLike = float,
        fill: ArrayLike = 0,
        keep: bool = False,
    ) -> np.ndarray:
        """New memory for each world, which snapshots carry. Write into it in place.

        Args:
            name: what snapshots call it. A name that is taken gets a "+".
            shape: of one world's row.
            dtype: of its entries.
            fill: its first value, which is also what a snapshot from before the array existed gets.
            keep: whether it lasts over resets. Otherwise a reset fills it again.
        """
        values = np.empty((self.count, *shape), dtype)
        values[...] = fill
        key = f"own.{name}"
        while key in self._memory:
            key += "+"
        self.remember(key, values, values[0].copy())
        if not keep:
            self._refilled.append(self._memory[key])
        return values

    def remember(self, key: str, values: np.ndarray, first: ArrayLike) -> None:
        """Have snapshots carry an array over worlds that its owner made and resets."""
        self._memory[key] = Memory(values, np.asarray(first))

    def depends_on(self, field: str, rows: ArrayLike | None = None, reason: str = "") -> None:
        """Declare that an edit of the model would have no effect, so that environments refuse it.

        Args:
            field: the `MjModel` field, such as "geom_friction" or "opt.gravity".
            rows: the ids of the elements concerned, or `None` for all.
            reason: the end of a sentence that says why, and what to do instead.
        """
        self.dependences.append(Dependence(field, rows, reason))

    def forces_on(self, *bodies: int) -> Floats:
        """`xfrc_applied`, whose rows for these bodies are cleared before each update.

        Args:
            bodies: the bodies' ids in the model.
        """
        self._pushed_bodies = np.union1d(self._pushed_bodies, np.array(bodies, np.int64))
        forces = self.field("xfrc_applied")
        self._clear = prepare(_copy_wrenches, self._pushed_bodies, self.external_forces, forces)
        return forces

    def sensor(self, name: str) -> Floats:
        """The live slice of `sensordata` that belongs to the sensor of this `name`."""
        sensor = self.model.sensor(name)
        start = sensor.adr[0]
        return self.field("sensordata")[:, start : start + sensor.dim[0]]

    def update(self) -> None:
        """Run every part once. Call it before each `mj_step` if you step the physics yourself."""
        if self._clear is not None:
            self._clear()
        for part in self.parts:
            part.update()

    def reset(self, ids: ArrayLike | None = None, keyframe: int = -1, forward: bool = True) -> None:
        """Put worlds and their parts back to the start.

        Args:
            ids: an index, several of them or a mask; by default all worlds.
            keyframe: the id of the keyframe to start from, or -1 for the model's own state.
            forward: whether to recompute derived fields, which a caller who writes next can skip.
        """
        chosen = self.indices(ids)
        self._reset_physics(chosen, keyframe)
        for values, first in self._refilled:
            values[chosen] = first
        for part in self.parts:
            part.reset(chosen)
        if forward:
            self.forward(chosen)

    def indices(self, ids: ArrayLike | None) -> Ints:
        """World indices from an index, several of them, a boolean mask, or `None` for all."""
        return select(self.all, ids)

    def require_index(self, world: int) -> None:
        """Refuse anything but the index of one world."""
        if not (isinstance(world, int | np.integer) and -self.count <= world < self.count):
            last = self.count - 1
            raise InputError(f"world must be an index from 0 to {last}, got {world!r:.80}")


class SingleWorld(Worlds):
    """A user's own `MjData`, seen as a batch of one."""

    def __init__(self, data: mujoco.MjData, parts: tuple[Part, ...], seed: int = 0) -> None:
        self.data = data
        super().__init__(data.model, 1, parts, seed)
        self.forward()

    def field(self, name: str) -> np.ndarray:
        """As for a batch, except that scalars such as `time` are copies."""
        return np.asarray(getattr(self.data, name))[None]

    def model_field(self, name: str) -> np.ndarray:
        """As for a batch, except that scalars such as `opt.disableflags` are copies."""
        return read_field(self.model, name)[None]

    def step(self, count: int = 1) -> None:
        for _ in range(count):
            self.update()
            mujoco.mj_step(self.model, self.data)

    def forward(self, ids: Ints | None = None) -> None:
        mujoco.mj_forward(self.model, self.data)

    def _reset_physics(self, ids: Ints, keyframe: int) -> None:
        mujoco.mj_resetDataKeyframe(self.model, self.data, keyframe)


def select(every_world: Ints, ids: ArrayLike | None) -> Ints:
    """World indices from an index, several of them, a boolean mask, or `None` for all."""
    if ids is None:
        return every_world
    chosen = np.atleast_1d(ids)
    try:
        return every_world[chosen if chosen.size else []].ravel()
    except IndexError:
        raise InputError(f"{ids!r} does not select among {len(every_world)} world(s)") from None


def read_field(model: mujoco.MjModel, name: str) -> np.ndarray:
    """A field of a model by its dotted name, such as "body_mass" or "opt.gravity"."""
    return np.asarray(operator.attrgetter(name)(model))


def write_field(model: mujoco.MjModel, name: str, values: np.ndarray) -> None:
    """Set a field of a model by its dotted name."""
    owner, _, last = name.rpartition(".")
    if values.ndim:
        read_field(model, name)[...] = values
    else:
        setattr(operator.attrgetter(owner)(model) if owner else model, last, values.item())


@kernel
def _copy_wrenches(bodies: Ints, source: Floats, target: Floats) -> None:
    for world in range(len(source)):
        for body in bodies:
            for axis in range(6):
                target[world, body, axis] = source[world, body, axis]
