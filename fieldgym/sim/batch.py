"""`Worlds` on MuJoCo's batch. No other module touches `mujoco.batch`.

Another back end, such as MuJoCo Warp, has to offer what `BatchWorlds` offers, and nothing more.
"""

import ctypes
import functools
import os
import sys
import time
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

import mujoco
import numba
import numpy as np
from mujoco.batch import MODEL_FIELDS, Batch, SimulationError

from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.worlds import Memory, Part, SingleWorld, Worlds, read_field

#: The model fields that can differ between worlds.
PER_WORLD_FIELDS: frozenset[str] = frozenset(MODEL_FIELDS)

_POSES_AND_VELOCITIES = int(mujoco.mjtStage.mjSTAGE_VEL)
_NO_STAGE = int(mujoco.mjtStage.mjSTAGE_NONE)


class BatchWorlds(Worlds):
    """A batch. After `step`, poses and velocities are current; forces are those of the last step.

    Args:
        batch: the simulations.
        parts: attached parts, in the order in which they update.
        seed: world i's random stream starts from `seed + i`.
        owned: whether the batch is reached through this object alone. Poses are then brought up to
            date, which costs half a step, only if something reads them; and a reset puts a world's
            own model values back to the nominal ones. On a user's batch those are left alone.

    Attributes:
        diverged: (N,), the worlds whose physics has failed since their reset.
        lost_its_threads: whether this is a forked copy, which can be saved but not stepped.
        engine_seconds: the wall time spent in MuJoCo's own steps.
    """

    def __init__(
        self, batch: Batch, parts: tuple[Part, ...], seed: int = 0, owned: bool = False
    ) -> None:
        self.batch = batch
        self.engine_seconds = 0.0
        self.lost_its_threads = False
        if owned and batch.nthread > 1:
            _threaded.add(self)
        self._owned = owned
        self._compiled_gravcomp = batch.model.body_gravcomp.copy()
        self._outputs: dict[str, np.ndarray] = {}
        self._model_fields: dict[str, np.ndarray] = {}
        self._last_stage = _NO_STAGE if owned else _POSES_AND_VELOCITIES
        super().__init__(batch.model, batch.nsim, parts, seed)
        self.diverged = self.array("diverged", dtype=bool)
        self._own_constants = self.array("own_constants", dtype=bool)
        self.forward()

    @classmethod
    def of(
        cls, model: mujoco.MjModel, count: int, threads: int = 1, parts: tuple[Part, ...] = ()
    ) -> "BatchWorlds":
        """`count` new worlds of a model, stepped on `threads` threads."""
        if model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_SLEEP:
            raise InputError("the sleep flag is not supported: snapshots cannot hold what sleeps")
        return cls(Batch(model, count, threads), parts, owned=True)

    @property
    def state(self) -> Floats:
        """(N, size), the live `mjSTATE_INTEGRATION` of each world."""
        return self.batch.state

    def field(self, name: str) -> np.ndarray:
        values = self.batch.bind(name)
        if values.flags.writeable:
            return values
        if name not in self._outputs:
            # Laws read these one step late, so they are state, which a snapshot must write.
            self._outputs[name] = values.view()
            self._outputs[name].flags.writeable = True
            early_sensors = self.model.sensor_needstage <= _POSES_AND_VELOCITIES
            if name != "sensordata" or early_sensors.any():
                self._last_stage = _POSES_AND_VELOCITIES
        return self._outputs[name]

    def model_field(self, name: str) -> np.ndarray:
        if name not in self._model_fields:
            self._model_fields[name] = self.batch.expand(name)
        return self._model_fields[name]

    def own_values(self, name: str) -> np.ndarray | None:
        return self.batch.expanded(name)

    def model_fields(self, world: int) -> dict[str, np.ndarray]:
        """One world's values of the model fields that may differ between worlds."""
        return {name: values[world] for name, values in self._model_fields.items()}

    def copy_out(self, world: int, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        """Write one world's model and state into a copy of the model and its data."""
        if model.ngravcomp != np.count_nonzero(self._compiled_gravcomp):
            # MuJoCo derives this size for each world, and wants the copy's to be the first one.
            model.body_gravcomp = self._compiled_gravcomp
            mujoco.mj_setConst(model, mujoco.MjData(model))
        self.batch.get_model(world, model)
        self.batch.get_data(world, data)

    def set_const(self, ids: Ints) -> None:
        """Recompute what MuJoCo derives from edited model fields, such as subtree masses."""
        self.batch.set_const(np.unique(ids))
        if not self._own_constants.any():
            for name in sorted(MODEL_FIELDS):
                if self.batch.expanded(name) is not None:
                    self.model_field(name)
        self._own_constants[ids] = True

    def step(self, count: int = 1) -> None:
        calls = count if self.parts else 1
        # MuJoCo times its own stages, which takes a tenth of a small model's step.
        stops_clock = mujoco.get_mjcb_time() is None
        if stops_clock:
            mujoco.set_mjcb_time(_stopped_clock())
        try:
            for remaining in reversed(range(calls)):
                self.update()
                stage = _NO_STAGE if remaining else self._last_stage
                started = time.perf_counter()
                try:
                    self.batch.step(None, count // calls, stage)
                except SimulationError as error:
                    self.diverged[error.ids] = True
                self.engine_seconds += time.perf_counter() - started
        finally:
            if stops_clock:
                mujoco.set_mjcb_time(None)
        # MuJoCo restarts a world that has gone non-finite, and says so only in these counters.
        counters = self.batch.warning
        if np.count_nonzero(counters):
            self.diverged |= counters.reshape(self.count, -1).any(axis=1)
            counters[...] = 0

    def forward(self, ids: Ints | None = None) -> None:
        try:
            self.batch.forward(None if ids is None else np.unique(ids))
        except SimulationError as error:
            self.diverged[error.ids] = True

    def _reset_physics(self, ids: Ints, keyframe: int) -> None:
        if self._owned:
            for name, values in self._model_fields.items():
                values[ids] = self._nominal(name)
            if self._own_constants[ids].any():
                self.set_const(ids)
        self.batch.reset(np.unique(ids), keyframe, _NO_STAGE)

    def save(self, ids: Ints) -> dict[str, np.ndarray]:
        """Copies, by name, of everything that these worlds' futures depend on."""
        return {name: memory.values[ids] for name, memory in self._everything().items()}

    def load(self, saved: Mapping[str, np.ndarray], ids: Ints) -> None:
        """Restore worlds from `save`. One saved world is copied to all of `ids`.

        Arrays are matched by name. One that `saved` lacks is newer than it: it gets its first
        value or, if MuJoCo derives it, is computed.
        """
        self.hold_model_fields(saved)
        everything = self._everything()
        _require_fit(saved, everything)

        def write() -> None:
            for name, memory in everything.items():
                if name in saved:
                    memory.values[ids] = saved[name]
                elif not name.startswith("data."):
                    memory.values[ids] = memory.first

        had_own_constants = self._own_constants[ids].any()
        write()
        if had_own_constants or self._own_constants[ids].any():
            # The solver's scale is derived too, and is no model field.
            self.batch.set_const(np.unique(ids))
            write()
        if any(f"data.{name}" not in saved for name in self._outputs):
            self.forward(ids)
            write()

    def hold_model_fields(self, names: Iterable[str]) -> None:
        """Give each world its own values of the model fields among a snapshot's array names."""
        for name in names:
            group, _, field = name.partition(".")
            if group == "model" and field in MODEL_FIELDS:
                self.model_field(field)

    def _nominal(self, name: str) -> np.ndarray:
        nominal = read_field(self.model, name)
        if name == "bvh_aabb":  # a batch holds the bodies' rows only
            return nominal[: self._model_fields[name].shape[1]]
        return nominal

    def _everything(self) -> dict[str, Memory]:
        everything = {"state": Memory(self.state, self.state[0])}
        for name, values in self._outputs.items():
            everything[f"data.{name}"] = Memory(values, values[0])
        for name, values in self._model_fields.items():
            everything[f"model.{name}"] = Memory(values, self._nominal(name))
        return everything | self._memory


def bind(target: mujoco.MjData | Batch, *parts: Part, seed: int = 0) -> Worlds:
    """Bind attached parts to your own simulation.

    Args:
        target: a plain `MjData`, or a `mujoco.batch.Batch`, of the model that has them.
        parts: the parts, in the order in which they are to update.
        seed: world i's random stream starts from `seed + i`.
    """
    if isinstance(target, mujoco.MjData):
        return SingleWorld(target, parts, seed)
    if isinstance(target, Batch):
        return BatchWorlds(target, parts, seed)
    kind = type(target).__name__
    raise InputError(f"parts bind to an MjData or a mujoco.batch.Batch, got {kind}")


_threaded: weakref.WeakSet[BatchWorlds] = weakref.WeakSet()


def _after_fork() -> None:
    """A forked child lacks a batch's threads, and would wait for them for ever if it freed it."""
    for worlds in _threaded:
        worlds.lost_its_threads = True
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(worlds))  # so that it outlives even the exit


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


def _require_fit(saved: Mapping[str, np.ndarray], everything: Mapping[str, Memory]) -> None:
    for name, values in saved.items():
        if name in everything:
            fits = values.shape[1:] == everything[name].values.shape[1:]
        else:
            fits = name.startswith("data.")  # derived, and no longer read
        if not fits:
            raise InputError(f"the snapshot does not fit this environment: {name!r} differs")


@functools.cache
def _compiled_clock() -> Any:
    return numba.cfunc("float64()")(lambda: 0.0)


@functools.cache
def _stopped_clock() -> Any:
    return _compiled_clock().ctypes
