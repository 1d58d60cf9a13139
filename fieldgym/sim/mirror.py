"""A real `MjModel` and `MjData` that follow a batch's first world, and whose edits reach it."""

import copy

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.edits import ModelEdits, can_change, field_names
from fieldgym.sim.worlds import read_field, write_field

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
    """What `env.unwrapped.model` and `env.unwrapped.data` are.

    `pull` shows world 0. `push` applies what was edited since: an edit of the data to that world,
    and an edit of the model to all. An edit that cannot take effect is undone, and raises.
    """

    def __init__(self, worlds: BatchWorlds) -> None:
        self.model = copy.copy(worlds.model)
        self.data = mujoco.MjData(self.model)
        self._names = field_names(self.model)
        self.pull(worlds)

    def pull(self, worlds: BatchWorlds) -> None:
        worlds.copy_out(0, self.model, self.data)
        if not worlds.diverged[0]:
            mujoco.mj_forward(self.model, self.data)
        watched = (*_DERIVED, "ctrl", "xfrc_applied")
        self._shown_data = {name: getattr(self.data, name).copy() for name in watched}
        self._shown_state = self._state()
        self._shown_model = self._model_bytes()

    def is_edited(self) -> bool:
        """Whether anything was written since the last `pull`."""
        moved = self._state().tobytes() != self._shown_state.tobytes()
        return moved or bool(self._written()) or self._model_bytes() != self._shown_model

    def push(self, worlds: BatchWorlds, edits: ModelEdits) -> bool:
        """Returns whether the model was edited. A `pull` must follow."""
        try:
            model_changed = self._push_model(edits)
            self._push_data(worlds, model_changed)
        except InputError:
            self._undo(self.model)
            raise
        worlds.forward(None if model_changed else worlds.all[:1])
        return model_changed

    def _push_model(self, edits: ModelEdits) -> bool:
        now = self._model_bytes()
        if now == self._shown_model:
            return False
        names = [name for name in now if now[name] != self._shown_model[name]]
        before = copy.copy(self.model)
        self._undo(before)
        edits.require_effect(before, self.model, names)
        new = {name: read_field(self.model, name) for name in names if can_change(before, name)}
        edits.apply(new, {name: new[name] != read_field(before, name) for name in new})
        return True

    def _push_data(self, worlds: BatchWorlds, model_changed: bool) -> None:
        written = self._written()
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
            return
        worlds.state[0] = state
        pushed = self.data.xfrc_applied != self._shown_data["xfrc_applied"]
        worlds.external_forces[0][pushed] = self.data.xfrc_applied[pushed]

    def _written(self) -> list[str]:
        return [
            name
            for name, shown in self._shown_data.items()
            if getattr(self.data, name).tobytes() != shown.tobytes()
        ]

    def _undo(self, model: mujoco.MjModel) -> None:
        """Set a model's fields to what was last shown."""
        for name, content in self._shown_model.items():
            now = read_field(model, name)
            if now.tobytes() != content:
                write_field(model, name, np.frombuffer(content, now.dtype).reshape(now.shape))

    def _state(self) -> Floats:
        state = np.empty(mujoco.mj_stateSize(self.model, _STATE))
        mujoco.mj_getState(self.model, self.data, state, _STATE)
        return state

    def _model_bytes(self) -> dict[str, bytes]:
        return {name: read_field(self.model, name).tobytes() for name in self._names}
