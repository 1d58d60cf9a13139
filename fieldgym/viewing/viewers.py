"""Live scenes in MuJoCo's own viewer, on this machine's display."""

import time
from collections.abc import Mapping
from typing import Protocol

import mujoco
import numpy as np

from fieldgym.viewing import gl
from fieldgym.viewing.scene import Orbit, Scene, aim, hide_sensors

FRAME_SECONDS = 1 / 60
_CLOSING_SECONDS = 5.0  # the longest wait for a window to go
_POLL_SECONDS = 0.01


class Viewer(Protocol):
    """A place where a person watches scenes."""

    def show(self, scene: Scene, view: str | Orbit, readings: Mapping[str, str]) -> None:
        """Show a scene through a camera, with a table of readings by name."""

    def is_running(self) -> bool:
        """False once the person has closed it."""

    def close(self) -> None: ...


class Follower:
    """Moves a camera as the task's view moves, on top of whatever the mouse has done to it."""

    def __init__(self) -> None:
        self._last: str | Orbit | None = None

    def follow(self, camera: mujoco.MjvCamera, model: mujoco.MjModel, view: str | Orbit) -> None:
        """Apply to `camera` the change in `view` since the last call."""
        last = self._last
        self._last = view
        if isinstance(view, Orbit) and isinstance(last, Orbit):
            camera.lookat += np.subtract(view.lookat, last.lookat)
            camera.distance *= view.distance / last.distance
            camera.azimuth += view.azimuth - last.azimuth
            camera.elevation += view.elevation - last.elevation
        elif view != last:
            aim(camera, model, view)


class NativeViewer:
    """A `Viewer` in a window of MuJoCo's.

    Args:
        model: with its scenery. The viewer keeps it, and writes to it.
        fog: whether the scene fades with distance.
    """

    def __init__(self, model: mujoco.MjModel, fog: bool) -> None:
        from mujoco import viewer

        self._model = model
        self._data = mujoco.MjData(model)
        self._follower = Follower()
        gl.load_triton_first()
        self._handle = viewer.launch_passive(
            model, self._data, show_left_ui=False, show_right_ui=False
        )
        with self._handle.lock():
            hide_sensors(self._handle.opt)
            self._handle.user_scn.flags[mujoco.mjtRndFlag.mjRND_FOG] = fog

    def show(self, scene: Scene, view: str | Orbit, readings: Mapping[str, str]) -> None:
        handle = self._handle
        with handle.lock():
            scene.pose(self._model, self._data)
            handle.user_scn.ngeom = 0
            scene.add_extras(handle.user_scn)
            self._follower.follow(handle.cam, self._model, view)
        names = "\n".join(readings)
        values = "\n".join(readings.values())
        handle.set_texts((None, mujoco.mjtGridPos.mjGRID_TOPLEFT, names, values))
        handle.sync()

    def is_running(self) -> bool:
        return self._handle.is_running()

    def close(self) -> None:
        self._handle.close()
        # The viewer's thread takes its window down later, and crashes if Python exits first.
        deadline = time.monotonic() + _CLOSING_SECONDS
        while self._handle.m is not None and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
