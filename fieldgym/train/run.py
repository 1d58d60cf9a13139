"""A run folder: its description, checkpoints and learning curve."""

import contextlib
import csv
import dataclasses
import importlib.metadata
import io
import json
import os
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from fieldgym.agents.network import FILE_NAME
from fieldgym.errors import InputError
from fieldgym.files import MEGABYTE, atomic_path, check_format, read_text, require_writable, write_text

FORMAT = 1
_KEPT_CHECKPOINTS = 3
_PACKAGES = ("fieldgym", "mujoco", "gymnasium", "numpy", "numba", "stable-baselines3", "torch")
_COLUMNS = ("steps", "seconds", "episodes", "success_rate", "mean_return")


@dataclasses.dataclass(frozen=True)
class Description:
    """`run.json`: all that is needed to repeat or resume a run."""

    task: str
    seed: int
    difficulty: str
    config: dict[str, Any]
    recipe: dict[str, Any]
    command: str
    versions: dict[str, str] = dataclasses.field(
        default_factory=lambda: (
            {"python": platform.python_version()} | {name: importlib.metadata.version(name) for name in _PACKAGES}
        )
    )


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._checkpoints = folder / "checkpoints"

    def require_new(self) -> None:
        if self.folder.is_dir() and any(each.name != ".lock" for each in self.folder.iterdir()):
            raise InputError(f"{self.folder} is not empty: add --resume to continue its run, or choose another --out")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other trainers out. The lock dies with the process."""
        require_writable(self.folder)
        try:
            lock = filelock.FileLock(self.folder / ".lock", timeout=0).acquire()
        except filelock.Timeout:
            raise InputError(f"another process is training in {self.folder}") from None
        with lock:
            yield

    def write_description(self, description: Description) -> None:
        content = {"format": FORMAT, **dataclasses.asdict(description)}
        write_text(self.folder / "run.json", json.dumps(content, indent=2) + "\n")

    def read_description(self) -> Description:
        path = self.folder / "run.json"
        if not path.exists():
            raise InputError(f"{self.folder} has no run.json, so there is nothing to resume: leave out --resume")
        text = read_text(path, 64 * MEGABYTE)
        try:
            content = dict(json.loads(text))
            check_format(path, content.pop("format", None), FORMAT)
            return Description(**content)
        except InputError:
            raise
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{path}: damaged ({error})") from None

    def checkpoints(self) -> list[Path]:
        """Whole checkpoints, oldest first."""
        return sorted(each for each in self._checkpoints.glob("*") if each.name.isdigit())

    @contextlib.contextmanager
    def new_checkpoint(self, steps: int) -> Iterator[Path]:
        """A folder to fill. It becomes a checkpoint in one rename, so a kill never leaves half of one."""
        partial = self._checkpoints / ".partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        yield partial
        for path in partial.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        self.publish(partial.rename(self._checkpoints / f"{steps:012d}"))
        for old in self.checkpoints()[:-_KEPT_CHECKPOINTS]:
            shutil.rmtree(old.rename(partial))

    def publish(self, checkpoint: Path) -> None:
        """Make a checkpoint's policy the run's own."""
        with atomic_path(self.folder / FILE_NAME) as partial:
            shutil.copyfile(checkpoint / FILE_NAME, partial)

    def write_progress(self, rows: list[dict[str, float]]) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, _COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        write_text(self.folder / "progress.csv", text.getvalue())

    def draw_curve(self, title: str, rows: list[dict[str, float]]) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 5), dpi=130, layout="constrained")
        success, reward = figure.subplots(2, sharex=True)
        steps = [row["steps"] / 1e6 for row in rows]
        success.plot(steps, [100 * row["success_rate"] for row in rows], color="#16855b")
        success.set(title=title, ylabel="success while exploring, %", ylim=(-2, 102))
        reward.plot(steps, [row["mean_return"] for row in rows], color="#1f6fb5")
        reward.set(xlabel="million agent steps", ylabel="mean return")
        for axes in (success, reward):
            axes.grid(alpha=0.3)
            axes.spines[["top", "right"]].set_visible(False)
        with atomic_path(self.folder / "curve.png") as partial:
            figure.savefig(partial)
