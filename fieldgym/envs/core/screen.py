"""Frames of a running task, with its overlay, and the window of the `human` render mode."""

import collections
import functools
import numbers
import os
import threading
import time
from typing import Any, NamedTuple

import mujoco
import numpy as np

from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import resolve
from fieldgym.envs.core.view import History, View
from fieldgym.io.errors import InputError, MissingDependencyError
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.scenery import simulated_geoms
from fieldgym.viewing import gl
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.render import Renderer
from fieldgym.viewing.render_process import RendererProcess
from fieldgym.viewing.scene import Orbit, Pixels, Scene, aim, between, camera_names
from fieldgym.viewing.viewers import FRAME_SECONDS, NativeViewer, Viewer

_HISTORY_LENGTH = 3000  # instants of signals kept for the overlay's plots
_LARGEST_SIDE = 8192  # pixels


class _Instant(NamedTuple):
    """Where a world was after some steps of an episode."""

    seed: int
    steps: int
    qpos: Floats


class _SignalLog:
    """The time and the task's signals at the instants of one episode that were drawn."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self._rows: collections.deque[dict[str, float]] = collections.deque(maxlen=_HISTORY_LENGTH)

    def add(self, row: dict[str, float]) -> None:
        # An instant may be drawn twice, or the episode may have gone back to a snapshot.
        while self._rows and self._rows[-1]["time"] >= row["time"]:
            self._rows.pop()
        self._rows.append(row)

    def history(self) -> History:
        return {name: np.array([row[name] for row in self._rows]) for name in self._rows[-1]}


class Screen:
    """Opens its GL context at the first frame, and frees it on `close`. Any thread may do either.

    Args:
        engine: the worlds to draw.
        size: the width and height of a frame, in pixels.
        camera: one of the model's cameras, or `None` for the one that the task's view chooses.
        overlay: whether frames have the view's text, plots and insets.

    Attributes:
        shadows: whether frames have them.
        viewer: where `show` shows. It opens MuJoCo's own, unless another is put here.
    """

    def __init__(
        self, engine: Engine, size: tuple[int, int], camera: str | None, overlay: bool
    ) -> None:
        self._size = _checked_size(size)
        if camera is not None:
            aim(mujoco.MjvCamera(), engine.worlds.model, camera)  # refuses an unknown name
        self.camera = camera
        self.shadows = True
        self.viewer: Viewer | None = None
        self._engine = engine
        self._has_overlay = overlay
        self._view: View | None = None
        self._logs: dict[int, _SignalLog] = {}  # by world
        self._last_shown: _Instant | None = None
        self._step_due = 0.0  # s on the monotonic clock, when the step being shown is over

        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._renderer: Renderer | RendererProcess | None = None

    @property
    def view(self) -> View:
        """How the task is drawn. It is made at the first picture."""
        task = self._engine.task
        if self._view is None or self._view.task is not task:  # a forked engine has a new task
            self._view = resolve(self._engine.entry.view)(task)
        return self._view

    def frame(self, world: int = 0, qpos: Floats | None = None, time_offset: float = 0.0) -> Pixels:
        """A picture of a world, (height, width, 3).

        Args:
            world: its index.
            qpos: (nq,), a pose to draw in place of its present one.
            time_offset: s from its present to the instant of that pose.
        """
        with self._turn():
            scene = self._scene(world, qpos, time_offset)
            pixels = self._draw(scene, self._camera_for(world, scene), self._size, self.shadows)
            if not self._has_overlay or self._engine.worlds.diverged[world]:
                return pixels

            overlay = Overlay(pixels)
            for label, box in self.view.insets().items():
                source = self.view.inset_source(label, world, scene)
                if source != self.camera:
                    inset = self._inset(world, scene, source, overlay.pixels(box))
                    overlay.image(box, inset, label)
            self.note_signals(world)
            self.view.annotate(world, overlay, self._logs[world].history())
            return overlay.finish()

    def camera_image(self, world: int, camera: str, size: tuple[int, int]) -> Pixels:
        """What one of the model's cameras sees in a world, without shadows or overlay."""
        with self._turn():
            return self._draw(self._scene(world), camera, size, shadows=False)

    def note_signals(self, world: int) -> None:
        """Add this instant to the overlay's plots, as drawing a frame does."""
        seed = int(self._engine.episode_seed[world])
        if world not in self._logs or self._logs[world].seed != seed:
            self._logs[world] = _SignalLog(seed)
        task = self._engine.task
        row = {"time": float(task.steps[world] * task.dt)}
        for name, values in task.signals().items():
            row[name] = float(values[world])
        self._logs[world].add(row)

    def show(self, speed: float = 1.0, outcome: str = "") -> bool:
        """Show the first world's last step in the viewer. Returns False once that is closed.

        Args:
            speed: simulated seconds per second, which decides how long this takes.
            outcome: a word to add to the readings.
        """
        viewer = self._open_viewer()
        engine = self._engine
        dt = engine.task.dt
        engine.apply_edits()
        now = _Instant(
            seed=int(engine.episode_seed[0]),
            steps=int(engine.task.steps[0]),
            qpos=engine.worlds.field("qpos")[0].copy(),
        )
        before = self._pose_a_step_before(now)
        self._last_shown = now
        readings = self._readings(now, outcome)

        # The time that a step took to compute comes out of its frames, but a longer delay is not
        # made up for.
        duration = dt / speed
        self._step_due = max(self._step_due + duration, time.monotonic())
        while viewer.is_running():
            frame_ends = time.monotonic() + FRAME_SECONDS
            if before is None:
                scene = self._scene(0, now.qpos)
            else:
                share_left = min(max(self._step_due - frame_ends, 0.0) / duration, 1.0)
                qpos = between(engine.worlds.model, before, now.qpos, 1 - share_left)
                scene = self._scene(0, qpos, -share_left * dt)
            viewer.show(scene, self._camera_for(0, scene), readings)
            time.sleep(max(min(frame_ends, self._step_due) - time.monotonic(), 0.0))
            if time.monotonic() >= self._step_due:
                return True
        return False

    def close(self) -> None:
        """Free the GL context and close the viewer. The next picture opens them again."""
        with self._turn():
            if self._renderer is not None:
                self._renderer.close()
            if self.viewer is not None:
                self.viewer.close()
            self._renderer = None
            self.viewer = None
            self._view = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Screen, (self._engine, self._size, self.camera, self._has_overlay)

    def _turn(self) -> "threading.RLock":
        """The lock to hold while using the renderer. A forked child has its own of both."""
        if self._pid != os.getpid():
            self._pid = os.getpid()
            self._lock = threading.RLock()
            self._renderer = None
        return self._lock

    def _draw(
        self, scene: Scene, view: str | Orbit, size: tuple[int, int], shadows: bool
    ) -> Pixels:
        if self._renderer is None:
            renderer_class = RendererProcess if gl.inherited() else Renderer
            self._renderer = renderer_class(self._engine.spec.compile(), self._size, self.view.fog)
        return self._renderer.draw(scene, view, size, shadows)

    def _inset(
        self, world: int, scene: Scene, source: str | Orbit, size: tuple[int, int]
    ) -> Pixels:
        if isinstance(source, str) and source not in camera_names(self._engine.worlds.model):
            observed = self._engine.pictures()
            if source in observed:
                return observed[source][world]
        return self._draw(scene, source, size, shadows=False)

    def _camera_for(self, world: int, scene: Scene) -> str | Orbit:
        return self.camera or self.view.camera(world, scene)

    @functools.cached_property
    def _simulated(self) -> Bools:
        return simulated_geoms(self._engine.spec)

    def _scene(self, world: int, qpos: Floats | None = None, time_offset: float = 0.0) -> Scene:
        self._engine.apply_edits()
        worlds = self._engine.worlds
        scene = Scene(
            qpos=worlds.field("qpos")[world] if qpos is None else qpos,
            mocap_pos=worlds.field("mocap_pos")[world],
            mocap_quat=worlds.field("mocap_quat")[world],
            model_fields=worlds.model_fields(world),
            simulated=self._simulated,
            time_offset=time_offset,
        )
        if not worlds.diverged[world]:
            self.view.decorate(world, scene)
        return scene

    def _open_viewer(self) -> Viewer:
        if self.viewer is None:
            if not gl.has_display():
                raise MissingDependencyError(
                    'render_mode="human" needs a display: use render_mode="rgb_array"'
                )
            self.viewer = NativeViewer(self._engine.spec.compile(), self.view.fog)
        return self.viewer

    def _pose_a_step_before(self, now: _Instant) -> Floats | None:
        """The `qpos` to move on from, if the viewer last showed the step before this one."""
        last = self._last_shown
        if last is None or self._engine.worlds.diverged[0]:
            return None
        follows = last.seed == now.seed and last.steps + 1 == now.steps
        return last.qpos if follows else None

    def _readings(self, now: _Instant, outcome: str) -> dict[str, str]:
        task = self._engine.task
        readings = {"seed": str(now.seed), "time, s": f"{now.steps * task.dt:.1f}"}
        for name, values in task.signals().items():
            readings[name] = f"{float(values[0]):.1f}"
        if outcome:
            readings["outcome"] = outcome
        return readings


def _checked_size(size: tuple[int, int]) -> tuple[int, int]:
    def is_side(value: object) -> bool:
        return isinstance(value, numbers.Integral) and 0 < int(value) <= _LARGEST_SIDE

    if np.shape(size) != (2,) or not all(is_side(side) for side in size):
        raise InputError(
            f"render_size must be (width, height), each 1 to {_LARGEST_SIDE} pixels, got {size!r}"
        )
    width, height = size
    return int(width), int(height)
