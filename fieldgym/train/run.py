"""A run folder: its description, its checkpoints and the files that its settings name."""

import contextlib
import dataclasses
import importlib.metadata
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fieldgym.agents.network import FILE_NAME, Network
from fieldgym.agents.trained_settings import CHECKPOINTS
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.atomic import write_bytes
from fieldgym.io.errors import InputError, NewerFormatError, blaming
from fieldgym.io.folders import (
    atomic_folder,
    check_shape,
    is_used,
    locked,
    read_json,
    remove_folder,
    write_json,
)
from fieldgym.io.stored_settings import StoredSettings
from fieldgym.train.recipe import Recipe

FORMAT = 2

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


def _installed_versions() -> dict[str, str]:
    packages = {name: importlib.metadata.version(name) for name in _PACKAGES}
    return {"python": platform.python_version(), **packages}


@dataclasses.dataclass(frozen=True)
class Description:
    """`run.json`: all that is needed to repeat or resume a run."""

    task: str
    seed: int
    difficulty: str
    settings: StoredSettings
    recipe: Recipe
    command: str
    versions: dict[str, str] = dataclasses.field(default_factory=_installed_versions)
    #: The run that `recipe.start_from` names, then those that it started from.
    started_from: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "task": self.task,
            "seed": self.seed,
            "difficulty": self.difficulty,
            **self.settings.to_json(),
            "recipe": self.recipe.to_dict(),
            "command": self.command,
            "versions": self.versions,
            "started_from": self.started_from,
        }


class Run:
    """The folder that `fieldgym train` writes. All writing happens within `opened`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.description_path = folder / "run.json"
        self.cloning = folder / "cloning"
        self._checkpoints = folder / CHECKPOINTS
        self._policy = folder / FILE_NAME

    def opened(self, resume: bool) -> contextlib.AbstractContextManager[None]:
        """Keep other writers out of a folder that is empty, or with `resume` holds a run."""
        return locked(self.folder, self._require_resumable if resume else self._require_new)

    def write_description(self, description: Description) -> None:
        """Write `run.json`, and the copies of the files that the settings name."""
        # In this order, a kill in between leaves a run that resumes from the original files.
        write_json(self.description_path, description.to_json())
        description.settings.carry(self.folder)

    def read_description(self, entry: Entry | None = None) -> Description:
        """Read `run.json`, of any format. With an `entry`, it must describe a run of that task."""
        path = self.description_path
        content = read_json(path, FORMAT, _SHAPE)
        if entry and content["task"] != entry.id:
            raise InputError(f"{path} describes a run of {content['task']}, not of {entry.id}")
        settings = StoredSettings.from_json(path, content)
        started_from = content.get("started_from", [])
        check_shape(path, started_from, [dict], "started_from")
        return Description(
            task=content["task"],
            seed=content["seed"],
            difficulty=content["difficulty"],
            settings=settings,
            recipe=self._recipe(content),
            command=content["command"],
            versions=content["versions"],
            started_from=started_from,
        )

    def read_recipe(self) -> Recipe:
        """Read the recipe in `run.json`, whatever the task."""
        return self._recipe(read_json(self.description_path, FORMAT, _SHAPE))

    def task_config(self, entry: Entry, description: Description) -> TaskConfig:
        """The run's task settings, with its own copies of files. Newer ones have their defaults."""
        with blaming(self.description_path):
            entry.make_config(description.difficulty)
            return (
                entry.task_class().config_class().merged(description.settings.values(self.folder))
            )

    def checkpoints(self) -> list[Path]:
        """Whole checkpoints, oldest first. Each is named by its number of steps."""
        return sorted(each for each in self._checkpoints.glob("*") if each.name.isdigit())

    def saved_steps(self) -> int | None:
        """The steps of the last checkpoint, or `None` before the first."""
        checkpoints = self.checkpoints()
        return int(checkpoints[-1].name) if checkpoints else None

    @contextlib.contextmanager
    def new_checkpoint(self, steps: int) -> Iterator[Path]:
        """A folder to fill. It becomes a checkpoint in one rename, so a kill leaves no half one."""
        checkpoint = self._checkpoints / f"{steps:012d}"
        with atomic_folder(checkpoint) as partial:
            yield partial
        self.publish(checkpoint)
        for old in self.checkpoints()[:-_KEPT_CHECKPOINTS]:
            remove_folder(old)

    def publish(self, checkpoint: Path) -> None:
        """Make a checkpoint's policy the run's own."""
        write_bytes(self._policy, (checkpoint / FILE_NAME).read_bytes())

    def set_aside_newer_policy(self) -> Path | None:
        """Copy the run's policy if the checkpoint that it came from is gone, and say where to."""
        try:
            steps = Network.load(self._policy).about.get("steps")
        except NewerFormatError:
            raise
        except InputError:  # lost or damaged, so the last checkpoint's policy is the best there is
            return None
        if not isinstance(steps, int) or steps <= (self.saved_steps() or 0):
            return None
        kept = self.folder / f"policy-{steps}.npz"
        write_bytes(kept, self._policy.read_bytes())
        return kept

    def _recipe(self, content: dict[str, Any]) -> Recipe:
        with blaming(self.description_path):
            return Recipe().merged(content["recipe"])

    def _require_new(self) -> None:
        if is_used(self.folder):
            raise InputError(
                f"{self.folder} is not empty: add --resume to continue its run, "
                "or choose another --out"
            )

    def _require_resumable(self) -> None:
        if not self.description_path.exists():
            mend = "restore it, or choose another --out"
            if not is_used(self.folder):
                mend = "leave out --resume"
            raise InputError(
                f"{self.folder} has no run.json, so there is nothing to resume: {mend}"
            )
        # A run that stopped before its first checkpoint has no results, and may start again.
        has_results = self._policy.exists() or (self.folder / "progress.csv").exists()
        if has_results and not self.checkpoints():
            message = f"{self._checkpoints} is missing or empty, so the run cannot go on."
            if self._policy.exists():
                message += f"\nA new run can start from its policy: --from-policy {self.folder}"
            raise InputError(message)
