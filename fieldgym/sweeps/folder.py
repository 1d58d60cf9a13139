"""A sweep's folder, in which a finished job is a folder that appears in one rename."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fieldgym.io.errors import InputError, NewerFormatError
from fieldgym.io.folders import atomic_folder, check_shape, is_used, locked, read_json, write_json
from fieldgym.io.identity import identify
from fieldgym.sweeps.jobs import FORMAT, RESULT, Files, Job
from fieldgym.sweeps.migration import JOB_SHAPE, present_name
from fieldgym.sweeps.planning import Planner

_RESULT_SHAPE = {**JOB_SHAPE, "success_rate": float, "metrics": dict}


class SweepFolder:
    """The folder that `fieldgym sweep` writes.

    Args:
        path: where it lies.
        planner: the maker of its jobs.
    """

    def __init__(self, path: Path, planner: Planner) -> None:
        self.path = path
        self._planner = planner
        self._index = path / "sweep.json"
        self._jobs = path / "jobs"
        self._old_names: dict[str, str] = {}  # of jobs of format 1, by their present names

    @contextlib.contextmanager
    def opened(self, points: list[tuple[dict[str, Any], list[Job]]]) -> Iterator[None]:
        """Keep other sweeps out, and write `sweep.json` with each point's jobs."""
        with locked(self.path, self._require_own):
            self._recognise_format_1({job.name for _, jobs in points for job in jobs})
            listed = [{"point": point, "jobs": self._folder_names(jobs)} for point, jobs in points]
            index = {"format": FORMAT, "task": self._planner.entry.id, "points": listed}
            write_json(self._index, index)
            yield

    def has(self, job: Job) -> bool:
        """Whether a job is finished."""
        return self._folder(job).is_dir()

    def result(self, job: Job) -> dict[str, Any]:
        """The `result.json` of a finished job."""
        path = self._folder(job) / RESULT
        try:
            result = read_json(path, FORMAT, _RESULT_SHAPE)
            _check_result(path, result, job)
        except NewerFormatError:
            raise
        except InputError as error:
            raise InputError(f"{error}\nRemove {path.parent} to run that job again.") from None
        return result

    def store(self, job: Job, files: Files) -> None:
        """Keep what a job has returned."""
        with atomic_folder(self._folder(job)) as partial:
            for name, content in files.items():
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
                (partial / name).write_bytes(content)

    def _folder(self, job: Job) -> Path:
        return self._jobs / self._old_names.get(job.name, job.name)

    def _folder_names(self, jobs: Iterable[Job]) -> list[str]:
        return [self._folder(job).name for job in jobs]

    def _require_own(self) -> None:
        task = self._planner.entry.id
        if self._index.exists():
            swept = read_json(self._index, FORMAT, {"task": str})["task"]
            if swept != task:
                raise InputError(
                    f"{self._index} describes a sweep of {swept}, not of {task}: "
                    "choose another --out"
                )
        elif any(self._jobs.glob(f"seed*/{RESULT}")):
            raise InputError(f"{self._index} is missing: restore it, or choose another --out")
        elif is_used(self.path):
            raise InputError(f"{self.path} is not empty and holds no sweep: choose another --out")

    def _recognise_format_1(self, wanted: set[str]) -> None:
        present = {folder.name for folder in self._jobs.glob("seed*")}
        missing = wanted - present
        for folder_name in sorted(present - wanted) if missing else ():
            try:
                result = read_json(self._jobs / folder_name / RESULT, FORMAT, _RESULT_SHAPE)
            except InputError:  # nothing says that it is of this grid
                continue
            if result["format"] == 1:
                name = present_name(self._planner, folder_name, result)
                if name in missing:
                    self._old_names[name] = folder_name


def _check_result(path: Path, result: dict[str, Any], job: Job) -> None:
    means = {name: mean for name, mean in result["metrics"].items() if mean is not None}
    check_shape(path, means, dict.fromkeys(means, float), "metrics")
    if "metric_episodes" in result:
        counts_shape = dict.fromkeys(result["metrics"], int)
        check_shape(path, result["metric_episodes"], counts_shape, "metric_episodes")
    if result["episodes"] != job.episodes or not 0 <= result["success_rate"] <= 1:
        raise InputError(
            f"{path}: damaged (it must have {job.episodes} episodes and a success_rate of 0 to 1)"
        )
    # A job's name leaves out the settings that have their defaults, and a default can be edited.
    for key, planned in (("config", job.config), ("recipe", job.recipe)):
        for name, old, new in _changed_values(result.get(key), identify(planned)):
            raise InputError(f"{path}: was run with {name} = {old!r:.80}, not {new!r:.80}")


def _changed_values(old: Any, new: Any, name: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The values on which two trees of settings disagree, paths and newer settings aside."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() & new.keys()):
            yield from _changed_values(old[key], new[key], f"{name}.{key}" if name else key)
    elif old != new and not _names_file(new):
        yield name, old, new


def _names_file(value: Any) -> bool:
    if isinstance(value, list):
        return any(_names_file(each) for each in value)
    return isinstance(value, str) and value != "" and Path(value).expanduser().exists()
