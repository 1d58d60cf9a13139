"""Frames of a running task, with its overlay, and the window of the `human` render mode."""

import collections
import numbers
import os
import time
from typing import Any

import mujoco
import numpy as np

from fieldgym.envs.engine import Engine
from fieldgym.errors import InputError, MissingDependencyError
from fieldgym.sim import gl
from fieldgym.sim.overlay import Overlay
from fieldgym.sim.render import Scene, aim, make_renderer

_HISTORY = 3000  # frames of signals kept for the overlay's plots
_LARGEST = 8192  # pixels


class Screen:
    """Opens its GL context at the first frame, and frees it on `close`."""

    def __init__(self, engine: Engine, size: tuple[int, int], camera: str | None, overlay: bool) -> None:
        if np.shape(size) != (2,) or not all(isinstance(n, numbers.Integral) and 0 < int(n) <= _LARGEST for n in size):
            raise InputError(f"render_size must be (width, height), each 1 to {_LARGEST} pixels, got {size!r}")
        if camera is not None:
            aim(mujoco.MjvCamera(), engine.worlds.model, camera)
        self._engine, self._size, self._camera, self._overlay = (
            engine,
            (int(size[0]), int(size[1])),
            camera,
            overlay,
        )
        self._pid = os.getpid()
        self._renderer: Any = None
        self._window: Any = None
        self._histories: dict[int, tuple[int, collections.deque[dict[str, float]]]] = {}

    def frame(self, world: int = 0, qpos: np.ndarray | None = None, time_offset: float = 0.0) -> np.ndarray:
        """An RGB picture of a world, or of how it looked at `qpos`, `time_offset` seconds from now."""
        task, scene = self._engine.task, self._scene(world, qpos, time_offset)
        pixels = self._draw(scene, self._camera or task.view(world, scene), self._size, True)
        if not self._overlay or self._engine.worlds.diverged[world]:
            return pixels
        overlay = Overlay(pixels)
        for camera, box in task.insets().items():
            if camera != self._camera:
                overlay.image(box, self._draw(scene, camera, overlay.pixels(box), False), camera)
        task.annotate(world, overlay, self._history(world))
        return overlay.finish()

    def note_signals(self, world: int) -> None:
        """Add this instant to the overlay's plots, as drawing a frame does."""
        task, episode = self._engine.task, int(self._engine.episode_seed[world])
        now = {"time": float(task.steps[world] * task.dt)}
        now |= {name: float(values[world]) for name, values in task.signals().items()}
        if world not in self._histories or self._histories[world][0] != episode:
            self._histories[world] = (episode, collections.deque(maxlen=_HISTORY))
        rows = self._histories[world][1]
        while rows and rows[-1]["time"] >= now["time"]:
            rows.pop()
        rows.append(now)

    def camera_image(self, world: int, camera: str, size: tuple[int, int]) -> np.ndarray:
        """What one of the model's cameras sees, without shadows or overlay."""
        return self._draw(self._scene(world), camera, size, False)

    def show(self) -> None:
        """Show the first world in MuJoCo's viewer, no faster than real time."""
        scene = self._scene(0)
        if self._window is None:
            self._open_window(scene)
        window, model, data = self._window
        if not window.is_running():
            return
        with window.lock():
            scene.pose(model, data)
            window.user_scn.ngeom = 0
            scene.add_extras(window.user_scn)
        window.sync()
        time.sleep(max(self._next_frame - time.monotonic(), 0.0))
        self._next_frame: float = time.monotonic() + self._engine.task.dt

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
        if self._window is not None:
            self._window[0].close()
            # The viewer's thread takes its window down later, and crashes if Python exits first.
            deadline = time.monotonic() + 5.0
            while self._window[0].m is not None and time.monotonic() < deadline:
                time.sleep(0.01)
        self._renderer = self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Screen, (self._engine, self._size, self._camera, self._overlay)

    def _open_window(self, scene: Scene) -> None:
        if not gl.has_display():
            raise MissingDependencyError('render_mode="human" needs a display: use render_mode="rgb_array"')
        from mujoco import viewer

        model = self._engine.spec.compile()
        data = mujoco.MjData(model)
        window = viewer.launch_passive(model, data, show_left_ui=False, show_right_ui=False)
        with window.lock():
            window.opt.sitegroup[:] = 0
            window.user_scn.flags[mujoco.mjtRndFlag.mjRND_FOG] = self._engine.task.fog
            aim(window.cam, model, self._camera or self._engine.task.view(0, scene))
        self._window, self._next_frame = (window, model, data), 0.0

    def _draw(self, *arguments: Any) -> np.ndarray:
        if self._pid != os.getpid():
            self._inherited, self._renderer, self._pid = self._renderer, None, os.getpid()
        if self._renderer is None:
            self._renderer = make_renderer(self._engine.spec.compile(), self._size, self._engine.task.fog)
        return self._renderer.draw(*arguments)

    def _scene(self, world: int, qpos: np.ndarray | None = None, time_offset: float = 0.0) -> Scene:
        self._engine.apply_edits()
        worlds = self._engine.worlds
        mocap_pos, mocap_quat = worlds.field("mocap_pos")[world], worlds.field("mocap_quat")[world]
        scene = Scene(
            worlds.field("qpos")[world] if qpos is None else qpos,
            mocap_pos,
            mocap_quat,
            worlds.model_fields(world),
            time_offset,
        )
        if not worlds.diverged[world]:
            self._engine.task.decorate(world, scene)
        return scene

    def _history(self, world: int) -> dict[str, np.ndarray]:
        self.note_signals(world)
        rows = self._histories[world][1]
        return {name: np.array([row[name] for row in rows]) for name in rows[-1]}
