"""One episode as an MP4 or a GIF."""

from collections.abc import Iterator
from pathlib import Path

import imageio_ffmpeg
import mujoco
import numpy as np

from fieldgym.agents import Policy
from fieldgym.envs.core.environment import Environment
from fieldgym.evaluation.episodes import outcome_of
from fieldgym.io.atomic import atomic_path
from fieldgym.io.errors import InputError
from fieldgym.viewing.overlay import GREEN, RED, Overlay

_HOLD_SECONDS = 1.2  # on the last frame, with the outcome
_GIF_PALETTE = (
    "split[a][b];[a]palettegen=stats_mode=diff[p];[b][p]paletteuse=dither=bayer:bayer_scale=5"
)
_ENCODERS = {
    ".mp4": {
        "codec": "libx264",
        "quality": None,
        "output_params": ["-crf", "22", "-movflags", "+faststart"],
    },
    ".gif": {
        "codec": "gif",
        "quality": None,
        "pix_fmt_out": "pal8",
        "output_params": ["-vf", _GIF_PALETTE],
    },
}


class Recording:
    """Plays one episode in a face with one world. `speed` is simulated seconds per second of video."""

    def __init__(
        self, face: Environment, policy: Policy, seed: int, fps: float = 20.0, speed: float = 1.0
    ) -> None:
        if not (0 < fps <= 240 and 0 < speed < np.inf):
            raise InputError(
                f"fps must be above 0 and at most 240, and speed above 0; got {fps:g} and {speed:g}"
            )
        self._face, self._policy, self._seed, self._fps, self._speed = (
            face,
            policy,
            seed,
            fps,
            speed,
        )
        self.outcome, self.seconds = "", 0.0
        self.signals: dict[
            str, list[float]
        ] = {}  # "time" and the task's signals, at every step so far

    def frames(self) -> Iterator[np.ndarray]:
        """Frames between two agent steps show interpolated poses."""
        engine, screen = self._face.engine, self._face.screen
        model, qpos = engine.worlds.model, engine.worlds.field("qpos")[0]
        step, due = engine.reset(seed=self._seed), 0.0
        self._policy.reset()
        while not engine.ended[0]:
            before, motion = qpos.copy(), np.zeros(model.nv)
            step = engine.step(self._policy(step.observation))
            self.seconds = float(engine.task.steps[0] * engine.task.dt)
            mujoco.mj_differentiatePos(model, motion, 1.0, before, qpos)
            screen.note_signals(0)
            for name, values in {"time": np.array([self.seconds]), **engine.task.signals()}.items():
                self.signals.setdefault(name, []).append(float(values[0]))
            while due <= self.seconds + 1e-9 and not step.info["sim_error"][0]:
                pose = qpos.copy()
                mujoco.mj_integratePos(model, pose, motion, (due - self.seconds) / engine.task.dt)
                yield screen.frame(0, pose, due - self.seconds)
                due += self._speed / self._fps
        self.outcome = outcome_of(step.info, 0)
        closing = Overlay(screen.frame(0))
        closing.badge(
            (400, 16, 160, 30),
            self.outcome.replace("_", " ").upper(),
            GREEN if self.outcome == "success" else RED,
        )
        yield from [closing.finish()] * round(_HOLD_SECONDS * self._fps + 0.5)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _ENCODERS:
        raise InputError(f"{path}: a video's name must end in .mp4 or .gif")


def write_video(path: Path, frames: Iterator[np.ndarray], fps: float) -> None:
    check_suffix(path)
    first = next(frames)
    if path.suffix.lower() == ".mp4" and (first.shape[0] % 2 or first.shape[1] % 2):
        raise InputError(
            f"an MP4's width and height must be even, got {first.shape[1]}x{first.shape[0]}"
        )
    with atomic_path(path) as partial:
        size, options = first.shape[1::-1], _ENCODERS[path.suffix.lower()]
        writer = imageio_ffmpeg.write_frames(
            str(partial), size, fps=fps, macro_block_size=1, ffmpeg_log_level="error", **options
        )
        try:
            writer.send(None)
            writer.send(first)
            for frame in frames:
                writer.send(frame)
        finally:
            writer.close()
