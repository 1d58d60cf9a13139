"""One view, as arrays over worlds, of a plain `MjData` or a `mujoco.batch.Batch` and the parts on it."""

import contextlib
import functools
import time
from collections.abc import Iterator, Mapping
from typing import Any

import mujoco
import numba
import numpy as np
from mujoco.batch import MODEL_FIELDS, Batch, SimulationError
from numpy.typing import ArrayLike, DTypeLike

from fieldgym.io.errors import InputError
from fieldgym.sim.kernels import kernel
from fieldgym.sim.streams import Streams

_POSITIONS_AND_VELOCITIES = int(mujoco.mjtStage.mjSTAGE_VEL)
_NO_STAGE = int(mujoco.mjtStage.mjSTAGE_NONE)


class Part:
    """A physical law that attaches to any `MjSpec` and acts before each physics step."""

    def attach(self, spec: mujoco.MjSpec) -> None:
        """Check the names that the part was given, and add its elements to the spec."""

    def bind(self, worlds: "Worlds") -> None:
        """Look up ids, and take fields and state arrays from `worlds`."""

    def reset(self, ids: np.ndarray) -> None:
        """Finish a reset. The part's state arrays are already back at their first values."""

    def update(self) -> None:
        """Act on all worlds. Forces are added to `worlds.forces_on(...)`, never assigned."""


class Worlds:
    """N worlds of one model with their parts. A plain `MjData` is one world.

    Every array has the worlds on its first axis. All that shapes a world's future comes from `field`,
    `model_field` or `array`, which is what lets `reset` and snapshots be complete.
    """

    def __init__(
        self, model: mujoco.MjModel, count: int, parts: tuple[Part, ...], seed: int
    ) -> None:
        self.model = model
        self.count = count
        self.timestep = float(model.opt.timestep)
        self.all = np.arange(count)
        self.parts = parts
        self._arrays: dict[str, np.ndarray] = {}
        self._first_values: dict[str, np.ndarray] = {}
        self._pushed = np.empty(0, np.int64)
        self.random = Streams(self.array("random", (2,), np.uint64, keep=True))
        self.random.seed(self.all, seed + self.all)
        self.external_forces = self.array("external_forces", (model.nbody, 6))
        for part in parts:
            part.bind(self)
        for part in parts:
            part.reset(self.all)

    def field(self, name: str) -> np.ndarray:
        """A live `MjData` field. Derived fields describe the start of the last physics step."""
        raise NotImplementedError

    def model_field(self, name: str) -> np.ndarray:
        """A live `MjModel` field with a value for each world."""
        raise NotImplementedError

    def step(self, count: int = 1) -> None:
        """Update the parts and step the physics, `count` times."""
        raise NotImplementedError

    def forward(self, ids: np.ndarray | None = None) -> None:
        """Recompute derived fields after a write to the state."""
        raise NotImplementedError

    def _reset_engine(self, ids: np.ndarray, keyframe: int) -> None:
        raise NotImplementedError

    def array(
        self,
        name: str,
        shape: tuple[int, ...] = (),
        dtype: DTypeLike = float,
        fill: ArrayLike = 0,
        keep: bool = False,
    ) -> np.ndarray:
        """New per-world memory. Snapshots carry it, and a reset refills it unless `keep` is set."""
        while name in self._arrays:
            name += "+"
        values = np.empty((self.count, *shape), dtype)
        values[...] = fill
        self._arrays[name] = values
        if not keep:
            self._first_values[name] = values[0].copy()
        return values

    def forces_on(self, *bodies: int) -> np.ndarray:
        """`xfrc_applied`, whose rows for these bodies are cleared before each update of the parts."""
        self._pushed, self._forces = (
            np.union1d(self._pushed, np.array(bodies, np.int64)),
            self.field("xfrc_applied"),
        )
        return self._forces

    def sensor(self, name: str) -> np.ndarray:
        """One sensor's live slice of `sensordata`."""
        sensor = self.model.sensor(name)
        return self.field("sensordata")[:, sensor.adr[0] : sensor.adr[0] + sensor.dim[0]]

    def update(self) -> None:
        """Run every part once. Call it before each `mj_step` if you step the physics yourself."""
        if len(self._pushed):
            _copy_wrenches(self._pushed, self.external_forces, self._forces)
        for part in self.parts:
            part.update()

    def reset(self, ids: ArrayLike | None = None, keyframe: int = -1, forward: bool = True) -> None:
        """Put worlds and their parts back to the model's initial state, or to a keyframe."""
        chosen = self.indices(ids)
        self._reset_engine(chosen, keyframe)
        for name, first in self._first_values.items():
            self._arrays[name][chosen] = first
        for part in self.parts:
            part.reset(chosen)
        if forward:
            self.forward(chosen)

    def indices(self, ids: ArrayLike | None) -> np.ndarray:
        """World indices from an index, several of them, a boolean mask, or `None` for all."""
        if ids is None:
            return self.all
        chosen = np.atleast_1d(ids)
        try:
            return self.all[chosen if chosen.size else []].ravel()
        except IndexError:
            raise InputError(f"{ids!r} does not select among {self.count} world(s)") from None

    def require_index(self, world: int) -> None:
        if not (isinstance(world, int | np.integer) and -self.count <= world < self.count):
            raise InputError(
                f"world must be an index from 0 to {self.count - 1}, got {world!r:.80}"
            )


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
        return getattr(self.model, name)[None]

    def step(self, count: int = 1) -> None:
        for _ in range(count):
            self.update()
            mujoco.mj_step(self.model, self.data)

    def forward(self, ids: np.ndarray | None = None) -> None:
        mujoco.mj_forward(self.model, self.data)

    def _reset_engine(self, ids: np.ndarray, keyframe: int) -> None:
        mujoco.mj_resetDataKeyframe(self.model, self.data, keyframe)


class BatchWorlds(Worlds):
    """A `Batch`. After `step`, poses and velocities are current; forces are those of the last step.

    Bringing poses up to date costs half a step. `sole_reader` promises that all reads go through `field`, so that
    this can be skipped while none of them needs it.
    """

    def __init__(
        self, batch: Batch, parts: tuple[Part, ...], seed: int = 0, sole_reader: bool = False
    ) -> None:
        self.batch = batch
        self.engine_seconds = 0.0
        self._outputs: dict[str, np.ndarray] = {}
        self._model_fields: dict[str, np.ndarray] = {}
        self._last_stage = _NO_STAGE if sole_reader else _POSITIONS_AND_VELOCITIES
        super().__init__(batch.model, batch.nsim, parts, seed)
        self.diverged = self.array("diverged", dtype=bool)
        self._own_constants = self.array("own_constants", dtype=bool)
        self.forward()

    def field(self, name: str) -> np.ndarray:
        values = self.batch.bind(name)
        if values.flags.writeable:
            return values
        if name not in self._outputs:
            # Laws read these one step late, so they are state, and restoring a snapshot must write them.
            self._outputs[name] = values.view()
            self._outputs[name].flags.writeable = True
            if (
                name != "sensordata"
                or (self.model.sensor_needstage <= _POSITIONS_AND_VELOCITIES).any()
            ):
                self._last_stage = _POSITIONS_AND_VELOCITIES
        return self._outputs[name]

    def model_field(self, name: str) -> np.ndarray:
        if name not in self._model_fields:
            self._model_fields[name] = self.batch.expand(name)
        return self._model_fields[name]

    def model_fields(self, world: int) -> dict[str, np.ndarray]:
        """One world's values of the model fields that may differ between worlds."""
        return {name: values[world] for name, values in self._model_fields.items()}

    def set_const(self, ids: np.ndarray) -> None:
        """Recompute what MuJoCo derives from edited model fields, such as subtree masses and bounding volumes."""
        self.batch.set_const(np.unique(ids))
        if not self._own_constants.any():
            for name in sorted(MODEL_FIELDS):
                if self.batch.expanded(name) is not None:
                    self.model_field(name)
        self._own_constants[ids] = True

    def step(self, count: int = 1) -> None:
        calls, each = (count, 1) if self.parts else (1, count)
        with _untimed():
            for remaining in range(calls, 0, -1):
                self.update()
                started = time.perf_counter()
                try:
                    self.batch.step(
                        nstep=each, stage=_NO_STAGE if remaining > 1 else self._last_stage
                    )
                except SimulationError as error:
                    self.diverged[error.ids] = True
                self.engine_seconds += time.perf_counter() - started
        # MuJoCo restarts a world that has gone non-finite, and says so only in these counters.
        counters = self.batch.warning
        if np.count_nonzero(counters):
            self.diverged |= counters.reshape(self.count, -1).any(axis=1)
            counters[...] = 0

    def forward(self, ids: np.ndarray | None = None) -> None:
        try:
            self.batch.forward(None if ids is None else np.unique(ids))
        except SimulationError as error:
            self.diverged[error.ids] = True

    def _reset_engine(self, ids: np.ndarray, keyframe: int) -> None:
        for name, values in self._model_fields.items():
            values[ids] = self._nominal(name)
        if self._own_constants[ids].any():
            self.set_const(ids)
        self.batch.reset(np.unique(ids), keyframe, _NO_STAGE)

    def save(self, ids: np.ndarray) -> dict[str, np.ndarray]:
        """Copies of everything that these worlds' futures depend on."""
        return {name: values[ids] for name, values in self._memory().items()}

    def load(self, saved: Mapping[str, np.ndarray], ids: np.ndarray) -> None:
        """Restore worlds from `save`. One saved world is copied to all of `ids`."""
        for name in saved:
            if name.startswith("model."):
                with contextlib.suppress(ValueError):
                    self.model_field(name.removeprefix("model."))
        memory = self._memory()
        values = {f"model.{name}": self._nominal(name)[None] for name in self._model_fields} | dict(
            saved
        )
        for name in memory.keys() | values.keys():
            if (
                name not in values
                or name not in memory
                or values[name].shape[1:] != memory[name].shape[1:]
            ):
                raise InputError(f"the snapshot does not fit this environment: {name!r} differs")
        had_own_constants = self._own_constants[ids].any()
        for name, target in memory.items():
            target[ids] = values[name]
        if had_own_constants or self._own_constants[ids].any():
            # The solver's scale is derived too, and is no model field.
            self.batch.set_const(np.unique(ids))
            for name, target in memory.items():
                target[ids] = values[name]

    def _nominal(self, name: str) -> np.ndarray:
        if name.startswith("opt."):
            return np.asarray(getattr(self.model.opt, name.removeprefix("opt.")))
        return getattr(self.model, name)[: self._model_fields[name].shape[1]]

    def _memory(self) -> dict[str, np.ndarray]:
        memory: dict[str, Any] = {"state": self.batch.state}
        for prefix, group in (
            ("data", self._outputs),
            ("model", self._model_fields),
            ("own", self._arrays),
        ):
            memory |= {f"{prefix}.{name}": values for name, values in group.items()}
        return memory


@kernel
def _copy_wrenches(bodies: Any, source: Any, target: Any) -> None:
    for i in range(len(source)):
        for body in bodies:
            for axis in range(6):
                target[i, body, axis] = source[i, body, axis]


@functools.cache
def _stopped_clock() -> Any:
    return numba.cfunc("float64()")(lambda: 0.0)


@contextlib.contextmanager
def _untimed() -> Iterator[None]:
    """Stop the clock by which MuJoCo times its own stages: reading it takes a tenth of a small model's step."""
    if mujoco.get_mjcb_time() is not None:
        yield
        return
    mujoco.set_mjcb_time(_stopped_clock().ctypes)
    try:
        yield
    finally:
        mujoco.set_mjcb_time(None)


def bind(target: mujoco.MjData | Batch, *parts: Part, seed: int = 0) -> Worlds:
    """Bind attached parts to a plain `MjData` or a batch. They update in the order given."""
    if isinstance(target, mujoco.MjData):
        return SingleWorld(target, parts, seed)
    if isinstance(target, Batch):
        return BatchWorlds(target, parts, seed)
    raise InputError(
        f"parts bind to an MjData or a mujoco.batch.Batch, got {type(target).__name__}"
    )
