"""One job of a sweep. It carries the files that it reads, and returns those that it writes."""

import dataclasses
import hashlib
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import fieldgym
from fieldgym.envs.core.registry import lookup
from fieldgym.evaluation.episodes import evaluate
from fieldgym.io.atomic import naming
from fieldgym.io.errors import InputError
from fieldgym.io.text import MEGABYTE, read_bytes

FORMAT = 1
RESULT = "result.json"
_FILE_LIMIT = 256 * MEGABYTE


@dataclasses.dataclass(frozen=True)
class Job:
    """Evaluates `policy`, or with a `recipe` trains one and evaluates that.

    `files` has the content for each path among the policy and the settings, and `modules` the user's own modules.
    """

    id: str
    difficulty: str
    config: dict[str, Any]
    policy: str
    recipe: dict[str, Any] | None
    seed: int
    episodes: int
    files: dict[str, bytes] = dataclasses.field(default_factory=dict, repr=False)
    modules: dict[str, bytes] = dataclasses.field(default_factory=dict, repr=False)
    version: str = fieldgym.__version__

    @property
    def name(self) -> str:
        """The same for jobs that give the same result, so that a sweep can tell what is finished."""
        text = json.dumps(
            vars(self), sort_keys=True, default=lambda content: hashlib.sha256(content).hexdigest()
        )
        return f"seed{self.seed}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def files_among(values: Iterable[Any], cache: dict[str, bytes]) -> dict[str, bytes]:
    """The content of each file that a value names. A bare word such as "leaf" is a name, and never a path."""
    paths = [
        each
        for each in values
        if isinstance(each, str) and Path(each).suffix and Path(each).expanduser().is_file()
    ]
    cache.update({path: read_bytes(path, _FILE_LIMIT) for path in paths if path not in cache})
    return {path: cache[path] for path in paths}


def modules_among(names: Iterable[str]) -> dict[str, bytes]:
    """The source of each imported "module:name" that is a single file. A package must be installed on the workers."""
    found = {}
    for name in {each.rpartition(":")[0] for each in names}:
        path = Path(getattr(sys.modules.get(name), "__file__", None) or "")
        if path.name == f"{name}.py":
            found[path.name] = read_bytes(path, _FILE_LIMIT)
    return found


def run_job(job: Job) -> dict[str, bytes]:
    """The job's files by relative path: its result, and after training its run folder. One thread does the work."""
    if job.version != fieldgym.__version__:
        raise InputError(
            f"a worker has fieldgym {fieldgym.__version__}, not {job.version}: install one version on all"
        )
    with tempfile.TemporaryDirectory(prefix="fieldgym-") as scratch, naming(scratch):
        folder, places = Path(scratch), {}
        for number, (path, content) in enumerate(job.files.items()):
            (place := folder / str(number) / Path(path).name).parent.mkdir()
            place.write_bytes(content)
            places[path] = str(place)
        for name, content in job.modules.items():
            (folder / name).write_bytes(content)
        sys.path.append(scratch)
        try:
            return _run(job, folder / "run", places)
        finally:
            sys.path.remove(scratch)


def _run(job: Job, out: Path, places: dict[str, str]) -> dict[str, bytes]:
    config, policy = _moved(job.config, places), _moved(job.policy, places)
    if job.recipe is not None:
        from fieldgym.train.run import Description, Run
        from fieldgym.train.training import train

        run, recipe = Run(out), _moved(job.recipe, places)
        description = Description(
            lookup(job.id).id, job.seed, job.difficulty, config, recipe, "fieldgym sweep"
        )
        train(run, description, False, 1, lambda *_: None)
        run.write_description(
            dataclasses.replace(description, config=job.config, recipe=job.recipe)
        )
        policy = str(out)
    summary = evaluate(
        job.id, policy, job.episodes, job.seed, job.difficulty, config, num_threads=1
    ).summary()
    result = {
        "format": FORMAT,
        **summary,
        "policy": job.policy,
        "config": job.config,
        "recipe": job.recipe,
    }
    written = [path for path in out.rglob("*") if path.is_file() and path.name != ".lock"]
    files = {path.relative_to(out).as_posix(): path.read_bytes() for path in written}
    return files | {RESULT: json.dumps(result, indent=2).encode()}


def _moved(value: Any, places: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _moved(each, places) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_moved(each, places) for each in value]
    return places.get(value, value) if isinstance(value, str) else value
