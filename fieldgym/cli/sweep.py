"""`fieldgym sweep`"""

import contextlib
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fieldgym
from fieldgym.cli import _options as options
from fieldgym.cli._progress import progress
from fieldgym.envs.core.registry import lookup
from fieldgym.io.errors import InputError
from fieldgym.io.extras import require

if TYPE_CHECKING:
    from fieldgym.sweeps.folder import SweepFolder
    from fieldgym.sweeps.jobs import Job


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
    robot: options.Robot = None,
    connector: options.Connector = None,
    steps: Annotated[int | None, typer.Option(min=0, help="Agent steps of each training.")] = None,
    recipe: options.RecipeFile = None,
    tune: options.Tuning = None,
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
    from fieldgym.sweeps import plot, table
    from fieldgym.sweeps.folder import SweepFolder
    from fieldgym.sweeps.planning import Planner

    every_point = points(grid or [], seeds)
    if sum([train, bool(policy), "policy" in every_point[0]]) != 1:
        raise InputError("give one of --policy, --grid policy=A,B and --train")
    _require_workers(train, workers, ray)
    plan = Plan(
        planner=Planner(id),
        policy=policy,
        difficulty=difficulty,
        config=config,
        settings=options.with_robot(settings, robot, connector),
        recipe=recipe,
        tune=tune,
        steps=steps,
        episodes=episodes,
        metric=metric,
    )
    planned = [(point, plan.jobs(point, range(seed, seed + seeds))) for point in every_point]

    folder = SweepFolder(out or Path("sweeps") / entry.name, plan.planner)
    table_path = folder.path / "table.csv"
    plot_path = folder.path / "plot.png"
    title_words = [entry.name, "trained" if train else policy, f"{seeds} × {episodes} episodes"]
    with folder.opened(planned):
        unique = {job.name: job for _, jobs in planned for job in jobs}
        _finish(folder, list(unique.values()), workers, ray)
        rows = [
            table.Row(point, [folder.result(job) for job in jobs], train) for point, jobs in planned
        ]
        table.write_table(table_path, rows)
        plot.draw(plot_path, ", ".join(word for word in title_words if word), rows, metric)

    text = json.dumps(table.as_records(rows), indent=2) if as_json else table.as_text(rows, metric)
    print(text, flush=True)
    print(f"Wrote {table_path} and {plot_path}", file=sys.stderr)


def _require_workers(train: bool, workers: int | None, ray: str | None) -> None:
    from fieldgym.sweeps.cluster import require_reachable

    if ray is None:
        if train:
            require("train", "fieldgym sweep --train")
        return
    if workers:
        raise InputError(
            "--workers is for this machine: Ray runs one job on each of the cluster's CPUs"
        )
    require("ray", "--ray")
    require_reachable(ray)


def _finish(folder: "SweepFolder", jobs: "list[Job]", workers: int | None, ray: str | None) -> None:
    """Run and store the jobs that the folder lacks."""
    from fieldgym.envs.core.capacity import available_cores
    from fieldgym.sweeps.cluster import run_on_ray
    from fieldgym.sweeps.workers import run_here

    wanted = [job for job in jobs if not folder.has(job)]
    skipped = len(jobs) - len(wanted)
    if skipped:
        _announce_finished(folder, jobs)
    if not wanted:
        return
    finished = run_on_ray(wanted, ray) if ray else run_here(wanted, workers or available_cores())
    try:
        with progress() as report, contextlib.closing(finished):
            report("jobs", skipped, len(jobs), "")
            for done, (job, files) in enumerate(finished, skipped + 1):
                folder.store(job, files)
                report("jobs", done, len(jobs), "")
    except KeyboardInterrupt:
        print("Stopped. Finished jobs are kept: run the same command to go on.", file=sys.stderr)
        raise


def _announce_finished(folder: "SweepFolder", jobs: "list[Job]") -> None:
    """Reading their results now also refuses a lost or damaged one before hours of other jobs."""
    results = [folder.result(job) for job in jobs if folder.has(job)]
    foreign = sum(result.get("version") != fieldgym.__version__ for result in results)
    remark = f", {foreign} of them by another version of fieldgym" if foreign else ""
    print(f"{len(results)} of {len(jobs)} jobs are already finished{remark}.", file=sys.stderr)
