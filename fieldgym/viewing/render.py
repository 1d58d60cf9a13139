"""Drawing scenes offscreen, with OpenGL."""

import atexit
import os
import weakref
from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.viewing import gl
from fieldgym.viewing.scene import Orbit, Pixels, Scene, aim, hide_sensors

_MOST_GEOMS = 20_000

_renderers: "weakref.WeakSet[Renderer]" = weakref.WeakSet()
_inherited: list[
    object
] = []  # contexts from before a fork, which only their first process may free


class Renderer:
    """Draws scenes of one model. Any thread may use or close it, one at a time.

    A GL context can be current in only one thread, so each call lets go of it before it returns.

    Args:
        model: with its scenery. The renderer keeps it, and writes to it.
        size: the width and height in pixels of the largest picture.
        fog: whether pictures fade with distance.
    """

    def __init__(self, model: mujoco.MjModel, size: Sequence[int], fog: bool) -> None:
        width, height = size
        model.vis.global_.offwidth = width
        model.vis.global_.offheight = height
        self._model = model
        self._data = mujoco.MjData(model)
        self._camera = mujoco.MjvCamera()
        self._options = mujoco.MjvOption()
        hide_sensors(self._options)
        self._scene = mujoco.MjvScene(model, _MOST_GEOMS)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_FOG] = fog

        self._gl = gl.make_context(width, height)
        with self._gl.as_current():
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

        self._finalizer = weakref.finalize(self, _free, self._gl, self._context, os.getpid())
        self._finalizer.atexit = False
        _renderers.add(self)
        # Registered last, so that it runs before the backend tears down its display.
        atexit.unregister(_close_all)
        atexit.register(_close_all)

    def draw(
        self, scene: Scene, view: str | Orbit, size: Sequence[int], shadows: bool = True
    ) -> Pixels:
        """A picture.

        Args:
            scene: what it shows.
            view: the name of one of the model's cameras, or a free camera.
            size: its width and height in pixels.
            shadows: whether lights cast them.
        """
        scene.pose(self._model, self._data)
        aim(self._camera, self._model, view)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, self._camera, everything, self._scene
        )
        scene.add_extras(self._scene)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = shadows

        width, height = size
        viewport = mujoco.MjrRect(0, 0, width, height)
        bottom_up = np.empty((height, width, 3), np.uint8)
        with self._gl.as_current():
            mujoco.mjr_render(viewport, self._scene, self._context)
            mujoco.mjr_readPixels(bottom_up, None, viewport, self._context)
        return bottom_up[::-1].copy()

    def close(self) -> None:
        """Free the GL context now. A renderer that is dropped frees it too."""
        self._finalizer()


def _free(gl_context: gl.Context, context: mujoco.MjrContext, owner_pid: int) -> None:
    if owner_pid != os.getpid():
        _inherited.extend([gl_context, context])
        return
    # GL objects are freed in whichever context is current, which must not be another renderer's.
    with gl_context.as_current():
        context.free()
    gl_context.free()


def _close_all() -> None:
    for renderer in list(_renderers):
        renderer.close()
