"""Frames of a world from another thread, so that slow drawing never holds up the simulation."""

import threading
import time
from typing import NamedTuple

from fieldgym.envs.core.environment import Environment
from fieldgym.sim.arrays import Floats
from fieldgym.sim.snapshot import Snapshot
from fieldgym.viewing.scene import Pixels, between, camera_names
from fieldgym.viewing.viewers import FRAME_SECONDS

_SLOW_FRAMES = 3  # in a row, each longer than an agent step, after which shadows are left out


class _Request(NamedTuple):
    """The arguments of `Painter.show`, and its time on the monotonic clock."""

    state: Snapshot
    before: Floats | None
    made_at: float


class Painter:
    """Draws snapshots, and skips those that it is too slow for.

    Args:
        twin: an environment of one world with the same task and settings, for the painter alone.
    """

    def __init__(self, twin: Environment) -> None:
        self._engine = twin.engine
        self._screen = twin.screen
        self._request: _Request | None = None
        self._loaded: Snapshot | None = None
        self._frame: Pixels | None = None
        self._error: Exception | None = None
        self._slow_frames = 0
        self._stopping = False
        self._wake = threading.Event()
        self._engine.reset(seed=0)  # a view may draw from what its task derives at a reset
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def show(self, state: Snapshot, before: Floats | None = None) -> None:
        """Draw this state next.

        Args:
            state: a snapshot of one world.
            before: (nq,), its `qpos` a step earlier, to move from during the time of one step.
        """
        self._request = _Request(state, before, time.monotonic())
        self._wake.set()

    def frame(self) -> Pixels | None:
        """The newest frame, if there is one yet. Raises what has stopped the drawing."""
        if self._error:
            raise self._error
        return self._frame

    def next_camera(self) -> None:
        """Go round the view's own camera and each named one of the model."""
        named = [name for name in camera_names(self._engine.worlds.model) if name]
        cameras = [None, *named]
        current = cameras.index(self._screen.camera)
        self._screen.camera = cameras[(current + 1) % len(cameras)]
        self._wake.set()

    def close(self) -> None:
        self._stopping = True
        self._wake.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            while not self._stopping:
                self._wake.wait()
                self._wake.clear()
                if self._request is None or self._stopping:
                    continue
                started = time.monotonic()
                self._frame = self._paint(self._request, started)
                self._keep_pace(time.monotonic() - started)
        except Exception as error:
            self._error = error
        finally:
            self._screen.close()

    def _paint(self, request: _Request, now: float) -> Pixels:
        engine = self._engine
        if request.state is not self._loaded:
            engine.set_state(request.state)
            self._loaded = request.state

        dt = engine.task.dt
        share = (now - request.made_at) / dt
        if request.before is None or share >= 1:
            return self._screen.frame()
        self._wake.set()  # the motion goes on, so another frame is wanted
        after = engine.worlds.field("qpos")[0]
        qpos = between(engine.worlds.model, request.before, after, share)
        return self._screen.frame(0, qpos, (share - 1) * dt)

    def _keep_pace(self, seconds: float) -> None:
        """After a frame that took `seconds`: drop shadows if frames are slow, or rest if quick."""
        is_slow = seconds > self._engine.task.dt
        self._slow_frames = self._slow_frames + 1 if is_slow else 0
        if self._slow_frames >= _SLOW_FRAMES:
            self._screen.shadows = False
        time.sleep(max(FRAME_SECONDS - seconds, 0.0))
