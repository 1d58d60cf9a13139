"""A person's session at the window: episodes in real time, with pauses and single steps."""

import enum
import sys
import threading
import time
from collections.abc import Callable

from fieldgym.agents.teleop import Pilot
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.painter import Painter
from fieldgym.io.interrupts import on_interrupt
from fieldgym.logs.recording import Recorder, Trajectory
from fieldgym.viewing.inputs import Inputs, KeyClock
from fieldgym.viewing.overlay import AMBER, BLUE, GREEN, RED
from fieldgym.viewing.window import Window

_POLL_SECONDS = 0.003
_MOST_BEHIND = (
    0.3  # s; a longer stall is not made up for, as the person could not steer through the rush
)
_PAD_TOUCHED = 0.5


class Phase(enum.Enum):
    WAITING = "press a control to start"
    RUNNING = "running"
    PAUSED = "paused"
    ENDED = "ended"


class Session:
    """Episodes count up from `seed`. `on_episode` gets each one that ends; one that is abandoned is dropped."""

    def __init__(
        self,
        engine: Engine,
        pilot: Pilot,
        window: Window,
        painter: Painter,
        seed: int,
        on_episode: Callable[[Trajectory], None],
    ) -> None:
        self._engine, self._pilot, self._window, self._painter = engine, pilot, window, painter
        self._seed, self._on_episode = seed, on_episode
        self._recorder, self._keys, self._stop = Recorder(engine), KeyClock(), threading.Event()
        self._starters = {key for control in pilot.controls for key in control.keys} - {"shift"}
        self._phase, self._due, self._outcome = Phase.WAITING, 0.0, ""
        # Kernels compile or load at their first call, which must not fall in a person's episode.
        self._observation = engine.step(
            pilot.act(Inputs(), engine.reset(seed=seed).observation)
        ).observation
        self._new_episode()

    def run(self) -> None:
        """Until Escape, the window's close button or Ctrl-C."""
        interval = sys.getswitchinterval()
        sys.setswitchinterval(
            0.0005
        )  # or each physics step would wait 5 ms for the painter's thread
        try:
            with on_interrupt(self._stop.set):
                while not self._stop.is_set():
                    self._poll()
                    self._draw()
                    time.sleep(_POLL_SECONDS)
        finally:
            sys.setswitchinterval(interval)

    def _poll(self) -> None:
        for key, down in self._window.events():
            now = time.monotonic()
            (self._keys.press if down else self._keys.release)(key, now)
            if down:
                self._pressed(key, now)
        pad, now = self._window.gamepad.read(), time.monotonic()
        if self._phase == Phase.WAITING and any(
            abs(pad[name]) > _PAD_TOUCHED for name in pad.keys() - {"back"}
        ):
            self._go(now)
        if self._phase == Phase.RUNNING and now >= self._due:
            inputs = Inputs(self._keys.shares(now), pad)
            self._due = max(self._due, now - _MOST_BEHIND)
            while self._phase == Phase.RUNNING and now >= self._due:
                self._due += self._engine.task.dt
                self._advance(inputs)

    def _pressed(self, key: str, now: float) -> None:
        if key == "escape":
            self._stop.set()
        elif key == "tab":
            self._painter.next_camera()
        elif key == "return":
            self._new_episode()
        elif self._phase == Phase.ENDED:
            return
        elif key == ".":
            self._phase = Phase.PAUSED
            self._advance(Inputs(dict.fromkeys(self._keys.down, 1.0), self._window.gamepad.read()))
        elif key == "p" and self._phase != Phase.PAUSED:
            self._phase = Phase.PAUSED
        elif key == "p" or (self._phase == Phase.WAITING and key in self._starters):
            self._go(now)

    def _go(self, now: float) -> None:
        self._phase, self._due = Phase.RUNNING, now + self._engine.task.dt
        self._keys.restart(now)

    def _new_episode(self) -> None:
        step, self._seed = self._engine.reset(seed=self._seed), self._seed + 1
        self._pilot.reset()
        self._recorder.start(step, self._engine.worlds.all)
        self._phase, self._observation = Phase.WAITING, step.observation
        self._hints = self._pilot.hints(step.observation)
        self._painter.show(self._engine.get_state())

    def _advance(self, inputs: Inputs) -> None:
        engine = self._engine
        before, action = (
            engine.worlds.field("qpos")[0].copy(),
            self._pilot.act(inputs, self._observation),
        )
        step = engine.step(action)
        self._recorder.add(action, step, engine.worlds.all)
        self._observation = step.observation
        if not step.info["sim_error"][0]:
            self._hints = self._pilot.hints(step.observation)
            self._painter.show(engine.get_state(), before if self._phase == Phase.RUNNING else None)
        if engine.ended[0]:
            trajectory = self._recorder.take(0, step)
            self._phase, self._outcome = Phase.ENDED, trajectory.outcome.replace("_", " ")
            self._on_episode(trajectory)

    def _draw(self) -> None:
        engine, text, color = (
            self._engine,
            self._phase.value,
            BLUE if self._phase == Phase.RUNNING else AMBER,
        )
        if self._phase == Phase.ENDED:
            text, color = (
                f"{self._outcome}: Enter for the next",
                GREEN if self._outcome == "success" else RED,
            )
        seconds = engine.task.steps[0] * engine.task.dt
        title = f"fieldgym {engine.entry.name} | seed {engine.episode_seed[0]} | {seconds:.1f} s | {text}"
        self._window.draw(
            self._painter.frame(), title, (text.upper(), color), self._keys.down, self._hints
        )
