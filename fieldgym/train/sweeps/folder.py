"""A sweep's folder, in which a finished job is a folder that appears in one rename."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from fieldgym.errors import InputError
from fieldgym.files import MEGABYTE, check_format, read_text, require_writable, write_text
from fieldgym.train.sweeps.jobs import FORMAT, RESULT, Job


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._jobs = path, path / "jobs"

    @contextlib.contextmanager
    def opened(self, task: str, description: dict[str, Any]) -> Iterator[None]:
        """Keep other sweeps out, and write `sweep.json`."""
        index = self.path / "sweep.json"
        if index.exists():
            if (old := _read(index).get("task")) != task:
                raise InputError(f"{self.path} holds a sweep of {old}, not of {task}: choose another --out")
        elif self.path.is_dir() and set(os.listdir(self.path)) - {".lock"}:
            raise InputError(f"{self.path} is not empty and holds no sweep: choose another --out")
        require_writable(self.path)
        try:
            lock = filelock.FileLock(self.path / ".lock", timeout=0).acquire()
        except filelock.Timeout:
            raise InputError(f"another sweep is running in {self.path}") from None
        with lock:
            write_text(index, json.dumps({"format": FORMAT, "task": task, **description}, indent=2) + "\n")
            yield

    def has(self, job: Job) -> bool:
        return (self._jobs / job.name).is_dir()

    def result(self, job: Job) -> dict[str, Any]:
        try:
            return _read(self._jobs / job.name / RESULT, "episodes", "success_rate", "metrics")
        except InputError as error:
            raise InputError(f"{error}\nRemove {self._jobs / job.name} to run that job again.") from None

    def store(self, job: Job, files: dict[str, bytes]) -> None:
        partial = self._jobs / ".partial"
        shutil.rmtree(partial, ignore_errors=True)
        for name, content in files.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            with (partial / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        partial.rename(self._jobs / job.name)


def _read(path: Path, *keys: str) -> dict[str, Any]:
    text = read_text(path, 64 * MEGABYTE)
    try:
        content = dict(json.loads(text))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: damaged ({error})") from None
    check_format(path, content.get("format"), FORMAT)
    if missing := [key for key in keys if key not in content]:
        raise InputError(f"{path}: damaged (it has no {missing[0]})")
    return content
