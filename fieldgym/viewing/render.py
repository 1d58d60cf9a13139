"""Pictures of a world, from a description that is plain data."""

import atexit
import contextlib
import dataclasses
import os
import pickle
import subprocess
import sys
import weakref
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import unknown
from fieldgym.viewing import gl

_MAX_GEOMS = 20_000
_DRAWN_FIELDS = ("body_", "cam_", "geom_", "light_", "site_", "tendon_", "mat_", "flex_rgba")


@dataclasses.dataclass(frozen=True)
class Orbit:
    """A free camera that looks at a point. Angles are in degrees, as in MuJoCo's viewer."""

    lookat: ArrayLike
    distance: float
    azimuth: float
    elevation: float


@dataclasses.dataclass
class Scene:
    """One world at one instant, with extra shapes that exist only in the picture."""

    qpos: np.ndarray
    mocap_pos: np.ndarray
    mocap_quat: np.ndarray
    model_fields: dict[str, np.ndarray]
    simulated: np.ndarray  # (geoms,), which of the drawn model's geoms `model_fields` describes
    time_offset: float = (
        0.0  # s from the world's present to this instant, for frames between two steps
    )
    shapes: list[tuple[Any, ...]] = dataclasses.field(default_factory=list)
    lines: list[tuple[Any, ...]] = dataclasses.field(default_factory=list)

    def shape(
        self,
        kind: str,
        size: ArrayLike,
        pos: ArrayLike,
        rgba: ArrayLike,
        quat: ArrayLike = (1, 0, 0, 0),
        emission: float = 0.0,
    ) -> None:
        """Add a "sphere", "box", "cylinder", "capsule" or "ellipsoid", with three sizes as a geom has."""
        self.shapes.append((kind, size, pos, rgba, quat, emission))

    def line(
        self,
        start: ArrayLike,
        end: ArrayLike,
        radius: float,
        rgba: ArrayLike,
        kind: str = "capsule",
    ) -> None:
        """Add a "capsule", "cylinder" or "arrow" between two points."""
        self.lines.append((kind, start, end, radius, rgba))

    def pose(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        """Set a model with scenery, and its data, to this instant."""
        for name, values in self.model_fields.items():
            if name.startswith(_DRAWN_FIELDS) and not name.endswith(
                ("adr", "num", "contype", "conaffinity")
            ):
                getattr(model, name)[self.simulated if name.startswith("geom_") else ...] = values
        data.qpos, data.mocap_pos, data.mocap_quat = self.qpos, self.mocap_pos, self.mocap_quat
        for stage in (
            mujoco.mj_kinematics,
            mujoco.mj_comPos,
            mujoco.mj_camlight,
            mujoco.mj_flex,
            mujoco.mj_tendon,
        ):
            stage(model, data)

    def add_extras(self, target: mujoco.MjvScene) -> None:
        """Append the shapes and lines to a MuJoCo scene, as far as it has room."""
        matrix = np.empty(9)
        for kind, size, pos, rgba, quat, emission in self.shapes[: target.maxgeom - target.ngeom]:
            mujoco.mju_quat2Mat(matrix, np.array(quat, float))
            _append(target, kind, np.full(3, size, float), pos, matrix, rgba).emission = emission
        for kind, start, end, radius, rgba in self.lines[: target.maxgeom - target.ngeom]:
            geom = _append(target, kind, np.zeros(3), start, np.eye(3).ravel(), rgba)
            mujoco.mjv_connector(
                geom, geom.type, radius, np.array(start, float), np.array(end, float)
            )


def _append(target: mujoco.MjvScene, kind: str, size: Any, pos: Any, matrix: Any, rgba: Any) -> Any:
    geom = target.geoms[target.ngeom]
    shape = getattr(mujoco.mjtGeom, f"mjGEOM_{kind.upper()}")
    mujoco.mjv_initGeom(geom, shape, size, np.array(pos, float), matrix, np.array(rgba, np.float32))
    geom.category = mujoco.mjtCatBit.mjCAT_DECOR
    target.ngeom += 1
    return geom


def aim(camera: mujoco.MjvCamera, model: mujoco.MjModel, view: str | Orbit) -> None:
    """Point a MuJoCo camera as a named camera of the model, or as an orbit."""
    if isinstance(view, Orbit):
        camera.type, camera.lookat = mujoco.mjtCamera.mjCAMERA_FREE, view.lookat
        camera.distance, camera.azimuth, camera.elevation = (
            view.distance,
            view.azimuth,
            view.elevation,
        )
        return
    names = [model.camera(number).name for number in range(model.ncam)]
    if view not in names:
        raise unknown("camera", view, names)
    camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, names.index(view)


class Renderer:
    """Draws scenes of one model offscreen, in pictures of up to `size` (width, height) pixels."""

    def __init__(self, model: mujoco.MjModel, size: Sequence[int], fog: bool) -> None:
        self._gl = gl.make_context(*size)
        self._pid = os.getpid()
        model.vis.global_.offwidth, model.vis.global_.offheight = size
        self._model, self._data = model, mujoco.MjData(model)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene = mujoco.MjvScene(model, _MAX_GEOMS)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_FOG] = fog
        self._option, self._camera = mujoco.MjvOption(), mujoco.MjvCamera()
        self._option.sitegroup[:] = 0
        self._option.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
        _open.add(self)
        # Registered last, so that it runs before the backend tears down its display.
        atexit.unregister(_close_all)
        atexit.register(_close_all)

    def draw(
        self, scene: Scene, view: str | Orbit, size: Sequence[int], shadows: bool = True
    ) -> np.ndarray:
        """An RGB picture of `size` (width, height)."""
        self._gl.make_current()
        scene.pose(self._model, self._data)
        aim(self._camera, self._model, view)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, self._option, None, self._camera, everything, self._scene
        )
        scene.add_extras(self._scene)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = shadows
        viewport, pixels = mujoco.MjrRect(0, 0, *size), np.empty((size[1], size[0], 3), np.uint8)
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(pixels, None, viewport, self._context)
        return pixels[::-1].copy()

    def close(self) -> None:
        if self not in _open:
            return
        _open.discard(self)
        if self._pid != os.getpid():
            _inherited.append((self._gl, self._context))
            return
        # GL objects are freed in whichever context is current, which must not be another renderer's.
        self._gl.make_current()
        self._context.free()
        self._gl.free()

    def __del__(self) -> None:
        if getattr(self, "_pid", None) == os.getpid() and getattr(self._gl, "_context", None):
            _open.add(self)
            self.close()


_open: "weakref.WeakSet[Renderer]" = weakref.WeakSet()
_inherited: list[Any] = []  # contexts from before a fork, which only their first process may free


def _close_all() -> None:
    for renderer in list(_open):
        renderer.close()


class RendererProcess:
    """A `Renderer` in a fresh interpreter, for forked processes, where the GL driver would hang."""

    def __init__(self, *arguments: Any) -> None:
        command = [sys.executable, "-c", f"from {__name__} import _serve; _serve()"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._call(arguments)

    def draw(self, *arguments: Any) -> np.ndarray:
        return self._call(arguments)

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _call(self, arguments: Any) -> Any:
        assert self._process.stdin is not None and self._process.stdout is not None
        pickle.dump(arguments, self._process.stdin)
        self._process.stdin.flush()
        answer = pickle.load(self._process.stdout)
        if isinstance(answer, Exception):
            raise answer
        return answer


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # drivers print to standard output
    renderer = None
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            arguments, answer = pickle.load(sys.stdin.buffer), None
            try:
                if renderer is None:
                    renderer = Renderer(*arguments)
                else:
                    answer = renderer.draw(*arguments)
            except Exception as error:
                pickle.dump(error, answers)
            else:
                pickle.dump(answer, answers)
            answers.flush()


def make_renderer(
    model: mujoco.MjModel, size: Sequence[int], fog: bool
) -> Renderer | RendererProcess:
    return (RendererProcess if gl.inherited() else Renderer)(model, size, fog)
