"""A person's session at the window: episodes in real time, with pauses and single steps."""

import enum
import sys
import threading
import time
from collections.abc import Callable, Mapping

from fieldgym.agents.teleop import Pilot
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.painter import Painter
from fieldgym.io.interrupts import on_interrupt
from fieldgym.logs.recording import Recorder, Trajectory
from fieldgym.viewing.inputs import Inputs, KeyClock
from fieldgym.viewing.overlay import AMBER, BLUE, GREEN, RED, Color
from fieldgym.viewing.window import Window

_POLL_SECONDS = 0.003
# With Python's own interval, each physics step would wait 5 ms for the painter's thread.
_THREAD_SWITCH_SECONDS = 0.0005
# A longer stall is not made up for, as the person could not steer through the rush.
_MOST_SECONDS_BEHIND = 0.3
_PAD_TOUCHED = 0.5  # of an axis's travel


class Phase(enum.Enum):
    """Where an episode stands. The values are shown in the window."""

    WAITING = "press a control to start"
    RUNNING = "running"
    PAUSED = "paused"
    ENDED = "ended"


class Session:
    """Runs episodes under a person's control.

    Args:
        engine: one world.
        pilot: turns keys into its actions.
        window: where the keys come from, and the pictures go.
        painter: draws the pictures.
        seed: the first episode's. The others count up from it.
        on_episode: is given each episode that ends. One that is abandoned is dropped.
    """

    def __init__(
        self,
        engine: Engine,
        pilot: Pilot,
        window: Window,
        painter: Painter,
        seed: int,
        on_episode: Callable[[Trajectory], None],
    ) -> None:
        self._engine = engine
        self._pilot = pilot
        self._window = window
        self._painter = painter
        self._next_seed = seed
        self._on_episode = on_episode
        self._recorder = Recorder(engine)
        self._keys = KeyClock()
        self._stop = threading.Event()
        control_keys = {key for control in pilot.controls for key in control.keys}
        self._starting_keys = control_keys - {"shift"}
        self._phase = Phase.WAITING
        self._step_due = 0.0  # s on the monotonic clock
        self._outcome = ""

        # Kernels compile or load at their first call, which must not fall in a person's episode.
        rehearsal = engine.reset(seed=seed)
        engine.step(pilot.act(Inputs(), rehearsal.observation))
        self._new_episode()

    def run(self) -> None:
        """Until Escape, the window's close button or Ctrl-C."""
        usual_interval = sys.getswitchinterval()
        sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
        try:
            with on_interrupt(self._stop.set):
                while not self._stop.is_set():
                    self._read_keys()
                    self._take_due_steps(self._window.gamepad.read(), time.monotonic())
                    self._draw()
                    time.sleep(_POLL_SECONDS)
        finally:
            sys.setswitchinterval(usual_interval)

    def _new_episode(self) -> None:
        step = self._engine.reset(seed=self._next_seed)
        self._next_seed += 1
        self._pilot.reset()
        self._recorder.start(step, self._engine.worlds.all)
        self._phase = Phase.WAITING
        self._observation = step.observation
        self._hints = self._pilot.hints(step.observation)
        self._painter.show(self._engine.get_state())

    def _read_keys(self) -> None:
        for key, is_down in self._window.events():
            now = time.monotonic()
            if is_down:
                self._keys.press(key, now)
                self._obey(key, now)
            else:
                self._keys.release(key, now)

    def _obey(self, key: str, now: float) -> None:
        """Do what a key means to the session, as opposed to the robot."""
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
            held = dict.fromkeys(self._keys.down, 1.0)
            self._step(Inputs(held, self._window.gamepad.read()))
        elif key == "p" and self._phase != Phase.PAUSED:
            self._phase = Phase.PAUSED
        elif key == "p" or (self._phase == Phase.WAITING and key in self._starting_keys):
            self._start_clock(now)

    def _start_clock(self, now: float) -> None:
        self._phase = Phase.RUNNING
        self._step_due = now + self._engine.task.dt
        self._keys.restart(now)

    def _take_due_steps(self, pad: Mapping[str, float], now: float) -> None:
        if self._phase == Phase.WAITING and _is_touched(pad):
            self._start_clock(now)
        if self._phase != Phase.RUNNING or now < self._step_due:
            return
        inputs = Inputs(self._keys.shares(now), pad)
        self._step_due = max(self._step_due, now - _MOST_SECONDS_BEHIND)
        while self._phase == Phase.RUNNING and now >= self._step_due:
            self._step_due += self._engine.task.dt
            self._step(inputs)

    def _step(self, inputs: Inputs) -> None:
        engine = self._engine
        qpos_before = engine.worlds.field("qpos")[0].copy()
        action = self._pilot.act(inputs, self._observation)
        step = engine.step(action)
        self._recorder.add(action, step, engine.worlds.all)
        self._observation = step.observation

        if not step.info["sim_error"][0]:
            self._hints = self._pilot.hints(step.observation)
            is_moving = self._phase == Phase.RUNNING
            self._painter.show(engine.get_state(), qpos_before if is_moving else None)
        if engine.ended[0]:
            trajectory = self._recorder.take(0, step)
            self._phase = Phase.ENDED
            self._outcome = trajectory.outcome.replace("_", " ")
            self._on_episode(trajectory)

    def _draw(self) -> None:
        engine = self._engine
        status, color = self._status()
        seconds = engine.task.steps[0] * engine.task.dt
        seed = engine.episode_seed[0]
        title = f"fieldgym {engine.entry.name} | seed {seed} | {seconds:.1f} s | {status}"
        frame = self._painter.frame()
        self._window.draw(frame, title, (status.upper(), color), self._keys.down, self._hints)

    def _status(self) -> tuple[str, Color]:
        if self._phase == Phase.ENDED:
            color = GREEN if self._outcome == "success" else RED
            return f"{self._outcome}: Enter for the next", color
        return self._phase.value, BLUE if self._phase == Phase.RUNNING else AMBER


def _is_touched(pad: Mapping[str, float]) -> bool:
    """Whether a gamepad is being used to drive. Back only asks for a new episode."""
    return any(abs(value) > _PAD_TOUCHED for name, value in pad.items() if name != "back")
