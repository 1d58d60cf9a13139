"""A sweep's folder, in which a finished job is a folder that appears in one rename."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fieldgym.io.errors import InputError, NewerFormatError
from fieldgym.io.folders import atomic_folder, check_shape, is_used, locked, read_json, write_json
from fieldgym.sweeps.jobs import FORMAT, RESULT, Job


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._jobs = path, path / "jobs"

    @contextlib.contextmanager
    def opened(self, task: str, description: dict[str, Any]) -> Iterator[None]:
        """Keep other sweeps out, and write `sweep.json`."""
        index = self.path / "sweep.json"
        if index.exists():
            if (old := read_json(index, FORMAT, {"task": str})["task"]) != task:
                raise InputError(
                    f"{index} describes a sweep of {old}, not of {task}: choose another --out"
                )
        elif is_used(self.path):
            raise InputError(f"{self.path} is not empty and holds no sweep: choose another --out")
        with locked(self.path):
            write_json(index, {"format": FORMAT, "task": task, **description})
            yield

    def has(self, job: Job) -> bool:
        return (self._jobs / job.name).is_dir()

    def result(self, job: Job) -> dict[str, Any]:
        path = self._jobs / job.name / RESULT
        try:
            result = read_json(
                path, FORMAT, {"episodes": int, "success_rate": float, "metrics": dict}
            )
            check_shape(path, result["metrics"], dict.fromkeys(result["metrics"], float), "metrics")
            if result["episodes"] != job.episodes or not 0 <= result["success_rate"] <= 1:
                raise InputError(
                    f"{path}: damaged (it must have {job.episodes} episodes and a success_rate of 0 to 1)"
                )
        except NewerFormatError:
            raise
        except InputError as error:
            raise InputError(f"{error}\nRemove {path.parent} to run that job again.") from None
        return result

    def store(self, job: Job, files: dict[str, bytes]) -> None:
        with atomic_folder(self._jobs / job.name) as partial:
            for name, content in files.items():
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
                (partial / name).write_bytes(content)
