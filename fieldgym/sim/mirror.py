"""A real `MjModel` and `MjData` that follow the first world of a batch, and whose edits reach it."""

import copy
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import MODEL_FIELDS

from fieldgym.io.errors import InputError
from fieldgym.sim.worlds import BatchWorlds

_STATE = mujoco.mjtState.mjSTATE_INTEGRATION
_DERIVED = (
    "xpos",
    "xquat",
    "xmat",
    "xipos",
    "geom_xpos",
    "geom_xmat",
    "site_xpos",
    "site_xmat",
    "sensordata",
)


class Mirror:
    """`pull` shows world 0. `push` applies what was edited since: to that world, or for the model to all."""

    def __init__(self, worlds: BatchWorlds) -> None:
        self._worlds = worlds
        self.model = copy.copy(worlds.model)
        self.data = mujoco.MjData(self.model)
        self.edits: dict[str, np.ndarray] = {}
        arrays = {
            name: getattr(self.model, name) for name in dir(self.model) if not name.startswith("_")
        }
        self._arrays = {
            name: each
            for name, each in arrays.items()
            if isinstance(each, np.ndarray) and each.size
        }
        self._options = sorted(name for name in MODEL_FIELDS if name.startswith("opt."))
        self.pull()

    def pull(self) -> None:
        batch = self._worlds.batch
        batch.get_model(0, self.model)
        batch.get_data(0, self.data)
        if not self._worlds.diverged[0]:
            mujoco.mj_forward(self.model, self.data)
        self._shown_state = self._state()
        self._shown_data = {
            name: getattr(self.data, name).copy() for name in (*_DERIVED, "ctrl", "xfrc_applied")
        }
        self._shown_model = self._model_bytes()

    def push(self) -> None:
        try:
            model_changed = self._push_model()
            data_changed = self._push_data(model_changed)
        except InputError:
            self.pull()
            raise
        if model_changed or data_changed:
            self._worlds.forward(None if model_changed else self._worlds.all[:1])
            self.pull()

    def _push_model(self) -> bool:
        now = self._model_bytes()
        if now == self._shown_model:
            return False
        for name in now:
            if now[name] != self._shown_model[name] and (
                name not in MODEL_FIELDS or name == "opt.timestep"
            ):
                if name in self._arrays:
                    self._arrays[name].flat[:] = np.frombuffer(
                        self._shown_model[name], self._arrays[name].dtype
                    )
                raise InputError(
                    f"model.{name} cannot change in a running environment: set it through `config`"
                )
        mujoco.mj_setConst(self.model, mujoco.MjData(self.model))
        for name, content in self._model_bytes().items():
            if content != self._shown_model[name] and name in MODEL_FIELDS:
                new = _read(self.model, name)
                edited = new != np.frombuffer(self._shown_model[name], new.dtype).reshape(new.shape)
                apply_edit(self._worlds, name, new, edited)
                self.edits[name] = _read(self._worlds.model, name).copy()
        return True

    def _push_data(self, model_changed: bool) -> bool:
        written = [
            name
            for name, old in self._shown_data.items()
            if getattr(self.data, name).tobytes() != old.tobytes()
        ]
        if "ctrl" in written:
            raise InputError(
                "data.ctrl is set from the action at every step: pass an action instead"
            )
        state = self._state()
        if state.tobytes() == self._shown_state.tobytes():
            if written and not model_changed:
                raise InputError(
                    f"data.{written[0]} is computed from the state: write qpos or qvel instead"
                )
            return False
        self._worlds.batch.state[0] = state
        edited = self.data.xfrc_applied != self._shown_data["xfrc_applied"]
        self._worlds.external_forces[0][edited] = self.data.xfrc_applied[edited]
        return True

    def _state(self) -> np.ndarray:
        state = np.empty(self._worlds.batch.nstate)
        mujoco.mj_getState(self.model, self.data, state, _STATE)
        return state

    def _model_bytes(self) -> dict[str, bytes]:
        options = {name: _read(self.model, name).tobytes() for name in self._options}
        return options | {name: values.tobytes() for name, values in self._arrays.items()}


def apply_edit(worlds: BatchWorlds, name: str, new: np.ndarray, edited: Any = True) -> None:
    """Write the `edited` entries of a model field to every world, and to the values that resets restore."""
    nominal = np.where(edited, new, _read(worlds.model, name))
    rows = worlds.model_field(name)
    if name.startswith("opt."):
        setattr(worlds.model.opt, name.removeprefix("opt."), nominal.tolist())
        rows[...] = nominal
    else:
        getattr(worlds.model, name)[...] = nominal
        held = rows.shape[1]  # of bvh_aabb, a batch holds the bodies' rows only
        rows[...] = np.where(np.broadcast_to(edited, new.shape)[:held], new[:held], rows)


def _read(model: mujoco.MjModel, name: str) -> np.ndarray:
    owner = model.opt if name.startswith("opt.") else model
    return np.asarray(getattr(owner, name.removeprefix("opt.")))
