"""Frames of a running world from another thread, so that slow drawing never holds up the simulation."""

import threading
import time

import numpy as np

from fieldgym.envs.core.environment import Environment
from fieldgym.sim.snapshot import Snapshot
from fieldgym.viewing.viewers import FRAME_SECONDS, between

_SLOW_FRAMES = 3  # in a row, each longer than an agent step, after which shadows are left out


class Painter:
    """Draws snapshots in `twin`, an environment of its own, and skips those that it is too slow for."""

    def __init__(self, twin: Environment) -> None:
        self._twin = twin
        self._frame: np.ndarray | None = None
        self._error: Exception | None = None
        self._job: tuple[Snapshot, np.ndarray | None, float] | None = None
        self._wake, self._stopping = threading.Event(), False
        twin.engine.reset(seed=0)  # a task may draw from what it derives at a reset
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def show(self, state: Snapshot, before: np.ndarray | None = None) -> None:
        """Draw this state next. With the `qpos` of the step before, move from there to it during one step."""
        self._job = state, before, time.monotonic()
        self._wake.set()

    def frame(self) -> np.ndarray | None:
        """The newest frame."""
        if self._error:
            raise self._error
        return self._frame

    def next_camera(self) -> None:
        model, screen = self._twin.engine.worlds.model, self._twin.screen
        cameras = [None, *filter(None, (model.camera(number).name for number in range(model.ncam)))]
        screen.camera = cameras[(cameras.index(screen.camera) + 1) % len(cameras)]
        self._wake.set()

    def close(self) -> None:
        self._stopping = True
        self._wake.set()
        self._thread.join()

    def _run(self) -> None:
        engine, screen, loaded, slow = self._twin.engine, self._twin.screen, None, 0
        try:
            while not self._stopping and self._wake.wait():
                self._wake.clear()
                if self._job is None or self._stopping:
                    continue
                (state, before, since), now = self._job, time.monotonic()
                if state is not loaded:
                    engine.set_state(loaded := state)
                share, pose = 1.0, None
                if before is not None and now - since < engine.task.dt:
                    share = (now - since) / engine.task.dt
                    pose = between(
                        engine.worlds.model, before, engine.worlds.field("qpos")[0], share
                    )
                    self._wake.set()
                self._frame = screen.frame(0, pose, (share - 1) * engine.task.dt)
                slow = slow + 1 if time.monotonic() - now > engine.task.dt else 0
                screen.shadows &= slow < _SLOW_FRAMES
                time.sleep(max(now + FRAME_SECONDS - time.monotonic(), 0.0))
        except Exception as error:
            self._error = error
        finally:
            screen.close()
