"""`fieldgym train`"""

import dataclasses
import shlex
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from fieldgym.cli import _options as options
from fieldgym.cli._progress import progress
from fieldgym.envs.core.registry import lookup
from fieldgym.io.errors import InputError


def command(
    id: options.Id,
    steps: Annotated[
        int | None, typer.Option(min=0, help="Agent steps in all.  [default: the task's]")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="[default: 0]")] = None,
    difficulty: Annotated[
        str | None,
        typer.Option(
            help="easy, standard or hard. It may have learner settings of its own.  [default: standard]"
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The run folder.  [default: runs/ID-DIFFICULTY-SEED]")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue from the run's last checkpoint.")
    ] = False,
    algo: Annotated[str | None, typer.Option(help="ppo or sac.  [default: the task's]")] = None,
    from_policy: Annotated[
        str | None, typer.Option(help="Clone this policy first, or `none`.")
    ] = None,
    from_dataset: Annotated[
        str | None, typer.Option(help="Clone this dataset first: a Minari id or a folder.")
    ] = None,
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    recipe: Annotated[
        Path | None, typer.Option(help="A TOML file of learner settings, over the task's.")
    ] = None,
    tune: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="One learner setting, such as ppo.worlds=64."),
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Train a policy, and write a run folder."""
    from fieldgym.train import require_extra

    entry = lookup(id)
    require_extra("fieldgym train")
    if from_policy is not None and from_dataset is not None:
        raise InputError("give --from-policy or --from-dataset, not both")
    from fieldgym.io.atomic import require_writable
    from fieldgym.train.recipe import Recipe, default_recipe
    from fieldgym.train.run import Description, Run

    run = Run(out or Path("runs") / f"{entry.name}-{difficulty or 'standard'}-{seed or 0}")
    if resume:
        saved = run.read_description(entry)
    else:
        run.require_new()
        level, line = difficulty or "standard", shlex.join(["fieldgym", *sys.argv[1:]])
        defaults = entry.make_config(level).to_dict(), default_recipe(entry, level).to_dict()
        saved = Description(entry.id, seed or 0, level, *defaults, line)

    saved_config, saved_recipe = (
        entry.make_config(config=saved.config),
        Recipe().merged(saved.recipe),
    )
    flags: dict[str, Any] = {"algorithm": algo.lower()} if algo else {}
    if from_policy is not None:
        flags["clone"] = {"teacher": "" if from_policy == "none" else from_policy}
    if from_dataset is not None:
        flags["clone"] = {"teacher": "", "dataset": from_dataset}
    task = saved_config.merged(config).merged(options.assignments(settings))
    learner = saved_recipe.merged(recipe).merged(options.assignments(tune)).merged(flags)
    if resume:
        asked = {
            "seed": seed,
            "difficulty": difficulty,
            "task settings": task,
            "learner settings": learner,
        }
        for (name, new), old in zip(
            asked.items(), (saved.seed, saved.difficulty, saved_config, saved_recipe), strict=True
        ):
            if new is not None and new != old:
                raise InputError(
                    f"--resume keeps the run's {name}: only --steps and --threads may change"
                )
    if steps is not None:
        learner = learner.merged({learner.algorithm: {"steps": steps}})
    require_writable(run.folder)

    from fieldgym.train.training import train

    started = time.monotonic()
    description = dataclasses.replace(saved, config=task.to_dict(), recipe=learner.to_dict())
    try:
        with progress() as report:
            train(run, description, resume, threads, report)
    except KeyboardInterrupt:
        print(
            f"Stopped. To go on: fieldgym train {id} --out {shlex.quote(str(run.folder))} --resume",
            file=sys.stderr,
        )
        raise
    print(
        f"{run.folder} holds {int(run.checkpoints()[-1].name):,} steps; this took {time.monotonic() - started:.0f} s."
    )
    changes = (["--config", str(config)] if config else []) + [
        f"--set={each}" for each in settings or ()
    ]
    following = [
        "eval",
        id,
        "--policy",
        str(run.folder),
        "--difficulty",
        description.difficulty,
        *changes,
    ]
    print(f"Next: fieldgym {shlex.join(following)}")
