"""One job of a sweep. It carries the files that it reads, and returns those that it writes."""

import dataclasses
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import fieldgym
from fieldgym.envs.core.registry import lookup
from fieldgym.evaluation.episodes import evaluate
from fieldgym.io.atomic import naming
from fieldgym.io.errors import InputError
from fieldgym.io.file_sets import FileSet
from fieldgym.io.folders import LOCK

FORMAT = 2
RESULT = "result.json"

#: The content of a job's folder, by relative path.
Files = dict[str, bytes]


@dataclasses.dataclass(frozen=True)
class Job:
    """Evaluates a policy, or trains one and evaluates that.

    Attributes:
        name: that of its folder. Jobs that give the same result have the same name.
        id: the task's id. That of a user's own task has its module in front.
        difficulty: the preset that `config` began from.
        config: every setting of the task.
        policy: the policy to evaluate, or "" to train one.
        recipe: every setting of the learner, or `None`.
        seed: that of the training and of the evaluation.
        episodes: how many to evaluate.
        files: the content for each path among the policy, the settings and the recipe.
        modules: the source of the user's own modules, by file name.
        version: that of the fieldgym that planned it.
    """

    name: str
    id: str
    difficulty: str
    config: dict[str, Any]
    policy: str
    recipe: dict[str, Any] | None
    seed: int
    episodes: int
    files: dict[str, FileSet] = dataclasses.field(default_factory=dict, repr=False)
    modules: dict[str, bytes] = dataclasses.field(default_factory=dict, repr=False)
    version: str = fieldgym.__version__


def run_job(job: Job) -> Files:
    """Do a job on one thread. Its files are its result, and after training its run folder."""
    if job.version != fieldgym.__version__:
        raise InputError(
            f"a worker has fieldgym {fieldgym.__version__}, not {job.version}: "
            "install one version on all"
        )
    with tempfile.TemporaryDirectory(prefix="fieldgym-") as scratch, naming(scratch):
        folder = Path(scratch)
        copies = {}
        for number, (path, file_set) in enumerate(job.files.items()):
            copies[path] = str(file_set.write(folder / str(number)))
        for name, source in job.modules.items():
            (folder / name).write_bytes(source)
        sys.path.append(scratch)
        try:
            return _run(job, folder / "run", copies)
        finally:
            sys.path.remove(scratch)


def _run(job: Job, out: Path, copies: dict[str, str]) -> Files:
    if job.recipe is None:
        policy = _replaced(job.policy, copies)
    else:
        _train(job, out, copies)
        policy = str(out)
    config = _replaced(job.config, copies)
    evaluation = evaluate(
        job.id, policy, job.episodes, job.seed, job.difficulty, config, num_threads=1
    )
    result = {
        "format": FORMAT,
        **evaluation.summary(),
        "policy": job.policy,
        "config": job.config,
        "recipe": job.recipe,
        "version": job.version,
    }
    written = [path for path in out.rglob("*") if path.is_file() and path.name != LOCK]
    files = {path.relative_to(out).as_posix(): path.read_bytes() for path in written}
    files[RESULT] = json.dumps(result, indent=2).encode()
    return files


def _train(job: Job, out: Path, copies: dict[str, str]) -> None:
    from fieldgym.io.stored_settings import StoredSettings
    from fieldgym.train.monitor import DivergedError
    from fieldgym.train.recipe import Recipe
    from fieldgym.train.run import Description, Run
    from fieldgym.train.training import train

    entry = lookup(job.id)
    config = entry.make_config(job.difficulty, _replaced(job.config, copies))
    settings = StoredSettings.of(config, config.identity())
    # The folder is to name the user's own files, and not this worker's copies.
    originals = {copy: path for path, copy in copies.items()}
    files = {
        name: dataclasses.replace(file, path=originals.get(file.path, file.path))
        for name, file in settings.files.items()
    }
    description = Description(
        task=entry.id,
        seed=job.seed,
        difficulty=job.difficulty,
        settings=dataclasses.replace(settings, config=job.config, files=files),
        recipe=Recipe().merged(_replaced(job.recipe, copies)),
        command="fieldgym sweep",
    )
    run = Run(out)
    with run.opened(resume=False):
        try:
            train(run, description, config, 1, lambda *_: None)
        except DivergedError as error:
            raise InputError(f"job {job.name}: {str(error).splitlines()[0]}") from None
        run.write_description(dataclasses.replace(description, recipe=Recipe().merged(job.recipe)))


def _replaced(value: Any, copies: dict[str, str]) -> Any:
    """A tree of settings, with the path of its copy in place of each carried file's."""
    if isinstance(value, dict):
        return {key: _replaced(each, copies) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_replaced(each, copies) for each in value]
    return copies.get(value, value) if isinstance(value, str) else value
