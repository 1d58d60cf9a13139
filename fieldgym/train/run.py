"""A run folder: its description, checkpoints and learning curve."""

import contextlib
import csv
import dataclasses
import importlib.metadata
import io
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fieldgym.agents.network import FILE_NAME
from fieldgym.envs.core.registry import Entry
from fieldgym.io.atomic import atomic_path, write_text
from fieldgym.io.errors import InputError
from fieldgym.io.folders import atomic_folder, is_used, read_json, write_json
from fieldgym.train.recipe import Recipe

FORMAT = 1
_KEPT_CHECKPOINTS = 3
_PACKAGES = ("fieldgym", "mujoco", "gymnasium", "numpy", "numba", "stable-baselines3", "torch")
_SHAPE = {
    "task": str,
    "seed": int,
    "difficulty": str,
    "config": dict,
    "recipe": dict,
    "command": str,
    "versions": dict,
}
ROW = {
    "steps": int,
    "seconds": float,
    "episodes": int,
    "success_rate": float,
    "mean_return": float,
}  # of the curve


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
            {"python": platform.python_version()}
            | {name: importlib.metadata.version(name) for name in _PACKAGES}
        )
    )


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._checkpoints = folder / "checkpoints"

    def require_new(self) -> None:
        if is_used(self.folder):
            raise InputError(
                f"{self.folder} is not empty: add --resume to continue its run, or choose another --out"
            )

    def write_description(self, description: Description) -> None:
        write_json(self.folder / "run.json", {"format": FORMAT, **dataclasses.asdict(description)})

    def read_description(self, entry: Entry) -> Description:
        """That of a run of this task, with valid settings."""
        path = self.folder / "run.json"
        if not path.exists():
            raise InputError(
                f"{self.folder} has no run.json, so there is nothing to resume: leave out --resume"
            )
        content = read_json(path, FORMAT, _SHAPE)
        saved = Description(**{key: content[key] for key in _SHAPE})
        if saved.task != entry.id:
            raise InputError(f"{path} describes a run of {saved.task}, not of {entry.id}")
        try:
            entry.make_config(saved.difficulty, saved.config)
            Recipe().merged(saved.recipe)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return saved

    def checkpoints(self) -> list[Path]:
        """Whole checkpoints, oldest first."""
        return sorted(each for each in self._checkpoints.glob("*") if each.name.isdigit())

    @contextlib.contextmanager
    def new_checkpoint(self, steps: int) -> Iterator[Path]:
        """A folder to fill. It becomes a checkpoint in one rename, so a kill never leaves half of one."""
        with atomic_folder(self._checkpoints / f"{steps:012d}") as partial:
            yield partial
        self.publish(self._checkpoints / f"{steps:012d}")
        for old in self.checkpoints()[:-_KEPT_CHECKPOINTS]:
            shutil.rmtree(old.rename(partial))

    def publish(self, checkpoint: Path) -> None:
        """Make a checkpoint's policy the run's own."""
        with atomic_path(self.folder / FILE_NAME) as partial:
            partial.write_bytes((checkpoint / FILE_NAME).read_bytes())

    def write_progress(self, rows: list[dict[str, float]]) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, list(ROW), extrasaction="ignore", lineterminator="\n")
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
