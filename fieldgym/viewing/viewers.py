"""Live scenes in MuJoCo's own viewer, on this machine's display."""

import time
from collections.abc import Mapping
from typing import Protocol

import mujoco
import numpy as np

from fieldgym.viewing import gl
from fieldgym.viewing.render import Orbit, Scene, aim

FRAME_SECONDS = 1 / 60


class Viewer(Protocol):
    def show(self, scene: Scene, view: str | Orbit, readings: Mapping[str, str]) -> None: ...

    def is_running(self) -> bool: ...

    def close(self) -> None: ...


def between(
    model: mujoco.MjModel, before: np.ndarray, after: np.ndarray, share: float
) -> np.ndarray:
    """The `qpos` that lies a share of the way from one to another."""
    motion, pose = np.zeros(model.nv), before.copy()
    mujoco.mj_differentiatePos(model, motion, 1.0, before, after)
    mujoco.mj_integratePos(model, pose, motion, share)
    return pose


class Follower:
    """Moves a camera as the task's view moves, on top of whatever the mouse has done to it."""

    def __init__(self) -> None:
        self._last: str | Orbit | None = None

    def follow(self, camera: mujoco.MjvCamera, model: mujoco.MjModel, view: str | Orbit) -> None:
        last, self._last = self._last, view
        if isinstance(view, Orbit) and isinstance(last, Orbit):
            camera.lookat += np.subtract(view.lookat, last.lookat)
            camera.distance *= view.distance / last.distance
            camera.azimuth += view.azimuth - last.azimuth
            camera.elevation += view.elevation - last.elevation
        elif type(view) is not type(last) or view != last:
            aim(camera, model, view)


class NativeViewer:
    def __init__(self, model: mujoco.MjModel, fog: bool) -> None:
        from mujoco import viewer

        self._model, self._data, self._follower = model, mujoco.MjData(model), Follower()
        gl.load_triton_first()
        self._handle = viewer.launch_passive(
            model, self._data, show_left_ui=False, show_right_ui=False
        )
        with self._handle.lock():
            self._handle.opt.sitegroup[:] = 0
            self._handle.opt.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
            self._handle.user_scn.flags[mujoco.mjtRndFlag.mjRND_FOG] = fog

    def show(self, scene: Scene, view: str | Orbit, readings: Mapping[str, str]) -> None:
        handle = self._handle
        with handle.lock():
            scene.pose(self._model, self._data)
            handle.user_scn.ngeom = 0
            scene.add_extras(handle.user_scn)
            self._follower.follow(handle.cam, self._model, view)
        handle.set_texts(
            (
                None,
                mujoco.mjtGridPos.mjGRID_TOPLEFT,
                "\n".join(readings),
                "\n".join(readings.values()),
            )
        )
        handle.sync()

    def is_running(self) -> bool:
        return self._handle.is_running()

    def close(self) -> None:
        self._handle.close()
        # The viewer's thread takes its window down later, and crashes if Python exits first.
        deadline = time.monotonic() + 5.0
        while self._handle.m is not None and time.monotonic() < deadline:
            time.sleep(0.01)
