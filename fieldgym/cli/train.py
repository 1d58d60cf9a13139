"""`fieldgym train`"""

import dataclasses
import os
import shlex
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fieldgym.cli import _options as options
from fieldgym.cli._progress import progress
from fieldgym.envs.core.registry import Entry, lookup
from fieldgym.io.errors import InputError
from fieldgym.io.extras import require

if TYPE_CHECKING:
    from fieldgym.envs.core.task import TaskConfig
    from fieldgym.train.recipe import Recipe
    from fieldgym.train.run import Description, Run

_DEFAULT_DIFFICULTY = "standard"


@dataclasses.dataclass(frozen=True)
class _Request:
    """What the command line asks for. `None` stands for what it leaves out."""

    seed: int | None
    difficulty: str | None
    config_file: Path | None
    settings: list[str]
    recipe_file: Path | None
    tuning: list[str] | None
    recipe_flags: dict[str, Any]
    steps: int | None

    def over_config(self, config: "TaskConfig") -> "TaskConfig":
        return config.merged(self.config_file).merged(options.setting_changes(self.settings))

    def over_recipe(self, recipe: "Recipe") -> "Recipe":
        tuned = recipe.merged(self.recipe_file).merged(options.assignments(self.tuning))
        return tuned.merged(self.recipe_flags)


def command(
    id: options.Id,
    steps: Annotated[
        int | None, typer.Option(min=0, help="Agent steps in all.  [default: the task's]")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Decides all that is random.  [default: 0]")
    ] = None,
    difficulty: Annotated[
        str | None,
        typer.Option(
            help="easy, standard or hard. It may have learner settings of its own.  "
            "[default: standard]"
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The run folder.  [default: runs/ID-DIFFICULTY-SEED]")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue from the run's last checkpoint.")
    ] = False,
    algo: Annotated[
        str | None, typer.Option(help="ppo, sac, or mappo for a team.  [default: the task's]")
    ] = None,
    from_policy: Annotated[
        str | None, typer.Option(help="Clone this policy first, or `none`.")
    ] = None,
    from_dataset: Annotated[
        str | None, typer.Option(help="Clone this dataset first: a Minari id or a folder.")
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(help="Go on from this run's weights, critic and normalisation."),
    ] = None,
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    robot: options.Robot = None,
    connector: options.Connector = None,
    recipe: options.RecipeFile = None,
    tune: options.Tuning = None,
    threads: options.Threads = None,
) -> None:
    """Train a policy, and write a run folder."""
    entry = lookup(id)
    require("train", "fieldgym train")
    from fieldgym.train.run import Run

    request = _Request(
        seed=seed,
        difficulty=difficulty,
        config_file=config,
        settings=options.with_robot(settings, robot, connector),
        recipe_file=recipe,
        tuning=tune,
        recipe_flags=_recipe_flags(algo, from_policy, from_dataset, start_from),
        steps=steps,
    )
    run = Run(out or Path("runs") / f"{entry.name}-{difficulty or _DEFAULT_DIFFICULTY}-{seed or 0}")
    started_at = time.monotonic()
    # A mistake in a new run's settings leaves no folder. An old run is read only under the lock.
    new_run = None if resume else _new_run(entry, request)
    with run.opened(resume):
        description, task = new_run or _resumed_run(entry, request, run)
        _train(id, run, description, task, threads)

    seconds = time.monotonic() - started_at
    print(f"{run.folder} holds {run.saved_steps():,} steps; this took {seconds:.0f} s.")
    used = run.read_recipe()
    if used.algorithm == "sac" and 0 < used.sac.steps <= used.sac.learning_starts:
        print(f"SAC made no update: it starts after {used.sac.learning_starts:,} steps.")
    print(f"Next: {_evaluation_command(id, run, description, request)}")


def _recipe_flags(
    algo: str | None, teacher: str | None, dataset: str | None, start_from: str | None
) -> dict[str, Any]:
    if teacher is not None and dataset is not None:
        raise InputError("give --from-policy or --from-dataset, not both")
    flags: dict[str, Any] = {}
    if algo:
        flags["algorithm"] = algo.lower()
    if start_from is not None:
        flags["start_from"] = start_from
        flags["clone"] = {"teacher": ""}  # cloning a task's default teacher would undo the start
    if teacher is not None:
        flags["clone"] = {"teacher": "" if teacher == "none" else teacher}
    if dataset is not None:
        flags["clone"] = {"teacher": "", "dataset": dataset}
    return flags


def _new_run(entry: Entry, request: _Request) -> "tuple[Description, TaskConfig]":
    from fieldgym.io.stored_settings import StoredSettings
    from fieldgym.train.recipe import default_recipe
    from fieldgym.train.run import Description

    difficulty = request.difficulty or _DEFAULT_DIFFICULTY
    task = request.over_config(entry.make_config(difficulty))
    recipe = request.over_recipe(default_recipe(entry, difficulty, task))
    recipe.require_fit(entry)
    description = Description(
        task=entry.id,
        seed=request.seed or 0,
        difficulty=difficulty,
        settings=StoredSettings.of(task, task.identity()),
        recipe=recipe.with_steps(request.steps),
        command=shlex.join(["fieldgym", *sys.argv[1:]]),
    )
    return description, task


def _resumed_run(entry: Entry, request: _Request, run: "Run") -> "tuple[Description, TaskConfig]":
    from fieldgym.io.stored_settings import StoredSettings, as_words

    saved = run.read_description(entry)
    task = request.over_config(run.task_config(entry, saved))
    differences = saved.settings.differences(task)
    differences += _recipe_differences(saved.recipe, request.over_recipe(saved.recipe))
    if request.seed not in (None, saved.seed):
        differences.append(("seed", saved.seed, request.seed))
    if request.difficulty not in (None, saved.difficulty):
        differences.append(("difficulty", saved.difficulty, request.difficulty))
    if differences:
        raise InputError(
            f"{run.folder} was trained with {as_words(differences[0])}.\n"
            "--resume keeps a run's settings: only --steps and --threads may change."
        )
    settings = StoredSettings.of(task, task.identity()).continuing(saved.settings, run.folder)
    recipe = saved.recipe.with_steps(request.steps)
    return dataclasses.replace(saved, settings=settings, recipe=recipe), task


def _recipe_differences(saved: "Recipe", asked: "Recipe") -> list[tuple[str, Any, Any]]:
    """A teacher, a dataset or a run is the same one however its path is spelled."""
    return [
        (name, old, new)
        for name, old, new in asked.differences(saved.to_dict())
        if not _is_same_path(old, new)
    ]


def _is_same_path(old: Any, new: Any) -> bool:
    are_text = isinstance(old, str) and isinstance(new, str)
    return are_text and os.path.realpath(old) == os.path.realpath(new)


def _train(
    id: str, run: "Run", description: "Description", task: "TaskConfig", threads: int | None
) -> None:
    from fieldgym.train.training import train

    try:
        with progress() as report:
            train(run, description, task, threads, report)
    except KeyboardInterrupt:
        resumption = shlex.join(["fieldgym", "train", id, "--out", str(run.folder), "--resume"])
        print(f"Stopped. To go on: {resumption}", file=sys.stderr)
        raise


def _evaluation_command(id: str, run: "Run", description: "Description", request: _Request) -> str:
    words = ["fieldgym", "eval", id, "--policy", str(run.folder)]
    words += ["--difficulty", description.difficulty]
    if request.config_file:
        words += ["--config", str(request.config_file)]
    words += [f"--set={each}" for each in request.settings]
    return shlex.join(words)
