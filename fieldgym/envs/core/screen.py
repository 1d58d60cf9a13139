"""Frames of a running task, with its overlay, and the window of the `human` render mode."""

import collections
import functools
import numbers
import os
import time
from typing import Any

import mujoco
import numpy as np

from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import resolve
from fieldgym.envs.core.view import View
from fieldgym.io.errors import InputError, MissingDependencyError
from fieldgym.sim.scenery import simulated_geoms
from fieldgym.viewing import gl
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.render import Scene, aim, make_renderer
from fieldgym.viewing.viewers import FRAME_SECONDS, NativeViewer, Viewer, between

_HISTORY = 3000  # frames of signals kept for the overlay's plots
_LARGEST = 8192  # pixels


class Screen:
    """Opens its GL context at the first frame, and frees it on `close`."""

    def __init__(
        self, engine: Engine, size: tuple[int, int], camera: str | None, overlay: bool
    ) -> None:
        if np.shape(size) != (2,) or not all(
            isinstance(n, numbers.Integral) and 0 < int(n) <= _LARGEST for n in size
        ):
            raise InputError(
                f"render_size must be (width, height), each 1 to {_LARGEST} pixels, got {size!r}"
            )
        if camera is not None:
            aim(mujoco.MjvCamera(), engine.worlds.model, camera)
        self._engine, self._size, self._overlay = engine, (int(size[0]), int(size[1])), overlay
        self.camera, self.shadows = camera, True
        self.viewer: Viewer | None = None  # `show` opens MuJoCo's own, unless another is put here
        self._shown: tuple[Any, ...] = ()
        self._due = 0.0
        self._view: View | None = None
        self._pid = os.getpid()
        self._renderer: Any = None
        self._histories: dict[int, tuple[int, collections.deque[dict[str, float]]]] = {}

    @property
    def view(self) -> View:
        """How the task is drawn. It is made at the first picture."""
        task = self._engine.task
        if self._view is None or self._view.task is not task:  # a forked engine has a new task
            self._view = resolve(self._engine.entry.view)(task)
        return self._view

    @functools.cached_property
    def _simulated(self) -> np.ndarray:
        return simulated_geoms(self._engine.spec)

    def frame(
        self, world: int = 0, qpos: np.ndarray | None = None, time_offset: float = 0.0
    ) -> np.ndarray:
        """An RGB picture of a world, or of how it looked at `qpos`, `time_offset` seconds from now."""
        scene = self._scene(world, qpos, time_offset)
        pixels = self._draw(
            scene, self.camera or self.view.camera(world, scene), self._size, self.shadows
        )
        if not self._overlay or self._engine.worlds.diverged[world]:
            return pixels
        overlay = Overlay(pixels)
        for camera, box in self.view.insets().items():
            if camera != self.camera:
                overlay.image(box, self._draw(scene, camera, overlay.pixels(box), False), camera)
        self.view.annotate(world, overlay, self._history(world))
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

    def show(self, speed: float = 1.0, outcome: str = "") -> bool:
        """Show the first world in the viewer for one step of `speed` times real time. False once it is closed."""
        engine, task = self._engine, self._engine.task
        if self.viewer is None:
            if not gl.has_display():
                raise MissingDependencyError(
                    'render_mode="human" needs a display: use render_mode="rgb_array"'
                )
            self.viewer = NativeViewer(engine.spec.compile(), self.view.fog)
        engine.apply_edits()
        seed, steps, qpos = (
            int(engine.episode_seed[0]),
            int(task.steps[0]),
            engine.worlds.field("qpos")[0].copy(),
        )
        before = (
            self._shown[2]
            if self._shown[:2] == (seed, steps - 1) and not engine.worlds.diverged[0]
            else None
        )
        readings = {"seed": str(seed), "time, s": f"{steps * task.dt:.1f}"}
        readings |= {name: f"{float(values[0]):.1f}" for name, values in task.signals().items()}
        readings |= {"outcome": outcome} if outcome else {}
        self._shown, duration = (seed, steps, qpos), task.dt / speed
        # The time that a step took to compute comes out of its frames, but a longer delay is not made up for.
        self._due = max(self._due + duration, time.monotonic())
        while self.viewer.is_running():
            started = time.monotonic()
            left = (
                0.0
                if before is None
                else min(max(self._due - started - FRAME_SECONDS, 0.0) / duration, 1.0)
            )
            pose = qpos if before is None else between(engine.worlds.model, before, qpos, 1 - left)
            scene = self._scene(0, pose, -left * task.dt)
            self.viewer.show(scene, self.camera or self.view.camera(0, scene), readings)
            time.sleep(max(min(started + FRAME_SECONDS, self._due) - time.monotonic(), 0.0))
            if time.monotonic() >= self._due:
                return True
        return False

    def close(self) -> None:
        for each in (self._renderer, self.viewer):
            if each is not None:
                each.close()
        self._renderer = self.viewer = self._view = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Screen, (self._engine, self._size, self.camera, self._overlay)

    def _draw(self, *arguments: Any) -> np.ndarray:
        if self._pid != os.getpid():
            self._inherited, self._renderer, self._pid = self._renderer, None, os.getpid()
        if self._renderer is None:
            self._renderer = make_renderer(self._engine.spec.compile(), self._size, self.view.fog)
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
            self._simulated,
            time_offset,
        )
        if not worlds.diverged[world]:
            self.view.decorate(world, scene)
        return scene

    def _history(self, world: int) -> dict[str, np.ndarray]:
        self.note_signals(world)
        rows = self._histories[world][1]
        return {name: np.array([row[name] for row in rows]) for name in rows[-1]}
