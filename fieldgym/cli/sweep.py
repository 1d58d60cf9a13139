"""`fieldgym sweep`"""

import contextlib
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.cli._progress import progress
from fieldgym.envs.core.registry import lookup
from fieldgym.io.errors import InputError


def command(
    id: options.Id,
    policy: Annotated[
        str | None, typer.Option(help="Evaluate this policy, as `fieldgym eval` names it.")
    ] = None,
    train: Annotated[
        bool, typer.Option("--train", help="Train a policy in each job, then evaluate it.")
    ] = False,
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B,C",
            help="Values of a task setting, of difficulty, policy or recipe.KEY.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Jobs at each point of the grid.")] = 3,
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    episodes: Annotated[int, typer.Option(min=1, help="Evaluated in each job.")] = 100,
    metric: Annotated[
        str, typer.Option(help="What to plot: success_rate, return or a task metric.")
    ] = "success_rate",
    out: Annotated[
        Path | None, typer.Option(help="The sweep's folder.  [default: sweeps/ID]")
    ] = None,
    difficulty: options.Difficulty = "standard",
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    steps: Annotated[int | None, typer.Option(min=0, help="Agent steps of each training.")] = None,
    recipe: Annotated[
        Path | None, typer.Option(help="A TOML file of learner settings, over the task's.")
    ] = None,
    tune: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="One learner setting.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Jobs at once.  [default: all cores]")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Ray cluster.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Train or evaluate over seeds and a grid of settings."""
    entry = lookup(id)
    from fieldgym.cli._grid import Plan, points
    from fieldgym.envs.core.engine import available_cores
    from fieldgym.io import extras
    from fieldgym.io.atomic import write_text
    from fieldgym.sweeps import table
    from fieldgym.sweeps.folder import SweepFolder
    from fieldgym.sweeps.workers import require_reachable, run_here, run_on_ray
    from fieldgym.train import require_extra

    every = points(grid or [], seeds)
    if train + bool(policy) + ("policy" in every[0]) != 1:
        raise InputError("give one of --policy, --grid policy=A,B and --train")
    if ray is not None:
        if workers:
            raise InputError(
                "--workers is for this machine: Ray runs one job on each of the cluster's CPUs"
            )
        extras.require("ray", "--ray")
        require_reachable(ray)
    elif train:
        require_extra("fieldgym sweep --train")
    plan = Plan(id, policy, difficulty, config, settings, recipe, tune, steps, episodes, metric)
    planned = [(point, plan.jobs(point, range(seed, seed + seeds))) for point in every]
    folder = SweepFolder(out or Path("sweeps") / entry.name)
    index = [{"point": point, "jobs": [job.name for job in jobs]} for point, jobs in planned]
    with folder.opened(entry.id, {"points": index}):
        unique = {job.name: job for _, jobs in planned for job in jobs}
        wanted = [job for job in unique.values() if not folder.has(job)]
        if skipped := len(unique) - len(wanted):
            print(f"{skipped} of {len(unique)} jobs are already finished.", file=sys.stderr)
        finished = (
            run_on_ray(wanted, ray)
            if ray and wanted
            else run_here(wanted, workers or available_cores())
        )
        try:
            with progress() as tell, contextlib.closing(finished):
                tell("jobs", skipped, len(unique), "")
                for done, (job, files) in enumerate(finished, skipped + 1):
                    folder.store(job, files)
                    tell("jobs", done, len(unique), "")
        except KeyboardInterrupt:
            print(
                "Stopped. Finished jobs are kept: run the same command to go on.", file=sys.stderr
            )
            raise
        rows = [
            table.Row(point, [folder.result(job) for job in jobs], train) for point, jobs in planned
        ]
        write_text(folder.path / "table.csv", table.as_csv(rows))
        title = ", ".join(
            [
                entry.name,
                *[policy or "trained"] * bool(policy or train),
                f"{seeds} × {episodes} episodes",
            ]
        )
        table.draw(folder.path / "plot.png", title, rows, metric)
    print(
        json.dumps(table.as_records(rows), indent=2) if as_json else table.as_text(rows, metric),
        flush=True,
    )
    print(f"Wrote {folder.path / 'table.csv'} and {folder.path / 'plot.png'}", file=sys.stderr)
