"""One episode as the frames of a video."""

import math
from collections.abc import Iterator

import mujoco
import numpy as np

from fieldgym.agents import Policy
from fieldgym.envs.core.environment import Environment
from fieldgym.envs.core.info import outcome_of
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats
from fieldgym.viewing.overlay import GREEN, RED, Overlay
from fieldgym.viewing.scene import Pixels

_MOST_FPS = 240
_HOLD_SECONDS = 1.2  # on the last frame, with the outcome
_CLOCK_ROUNDING = 1e-9  # s
_OUTCOME_BOX = (400, 16, 160, 30)


class Recording:
    """Plays one episode, and draws it at a steady rate.

    Args:
        env: an environment of one world.
        policy: drives it.
        seed: the episode's seed.
        fps: frames per second of video.
        speed: simulated seconds per second of video.

    Attributes:
        outcome: why the episode ended, once it has.
        seconds: the simulated time so far.
        signals: "time" and each of the task's signals, at every step so far.
    """

    def __init__(
        self, env: Environment, policy: Policy, seed: int, fps: float = 20.0, speed: float = 1.0
    ) -> None:
        if not (0 < fps <= _MOST_FPS and 0 < speed < math.inf):
            raise InputError(
                f"fps must be above 0 and at most {_MOST_FPS}, and speed above 0; "
                f"got {fps:g} and {speed:g}"
            )
        self._engine = env.engine
        self._screen = env.screen
        self._policy = policy
        self._seed = seed
        self._fps = fps
        self._seconds_per_frame = speed / fps
        self.outcome = ""
        self.seconds = 0.0
        self.signals: dict[str, list[float]] = {}

    def frames(self) -> Iterator[Pixels]:
        """Run the episode. Frames between two agent steps show interpolated poses."""
        engine = self._engine
        qpos = engine.worlds.field("qpos")[0]
        step = engine.reset(seed=self._seed)
        self._policy.reset()
        next_frame_at = 0.0  # s

        while not engine.ended[0]:
            before = qpos.copy()
            step = engine.step(self._policy(engine.present(step)))
            self._note_step()
            if step.info["sim_error"][0]:
                break
            while next_frame_at <= self.seconds + _CLOCK_ROUNDING:
                yield self._frame_within_step(before, qpos, next_frame_at - self.seconds)
                next_frame_at += self._seconds_per_frame

        self.outcome = outcome_of(step.info, 0)
        held_frames = round(_HOLD_SECONDS * self._fps + 0.5)
        yield from [self._closing_frame()] * held_frames

    def _note_step(self) -> None:
        task = self._engine.task
        self.seconds = float(task.steps[0] * task.dt)
        self._screen.note_signals(0)
        self.signals.setdefault("time", []).append(self.seconds)
        for name, values in task.signals().items():
            self.signals.setdefault(name, []).append(float(values[0]))

    def _frame_within_step(self, before: Floats, after: Floats, time_offset: float) -> Pixels:
        """The picture `time_offset` seconds, 0 or fewer, from the end of a step between `qpos`."""
        model = self._engine.worlds.model
        motion_per_step = np.zeros(model.nv)
        mujoco.mj_differentiatePos(model, motion_per_step, 1.0, before, after)
        qpos = after.copy()
        mujoco.mj_integratePos(model, qpos, motion_per_step, time_offset / self._engine.task.dt)
        return self._screen.frame(0, qpos, time_offset)

    def _closing_frame(self) -> Pixels:
        overlay = Overlay(self._screen.frame(0))
        label = self.outcome.replace("_", " ").upper()
        overlay.badge(_OUTCOME_BOX, label, GREEN if self.outcome == "success" else RED)
        return overlay.finish()
