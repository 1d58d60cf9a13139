"""`fieldgym compare`"""

import contextlib
import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from fieldgym.cli import _options as options
from fieldgym.cli import _policies as policies
from fieldgym.cli._output import say
from fieldgym.cli._progress import progress
from fieldgym.envs.core.registry import Entry, lookup
from fieldgym.io.errors import InputError, unknown

if TYPE_CHECKING:
    from fieldgym.benchmark.results import Result
    from fieldgym.benchmark.training import Training
    from fieldgym.envs.core.task import TaskConfig


class _Job(NamedTuple):
    """One policy at one difficulty, checked and ready to run."""

    name: str
    policy: Any
    difficulty: str
    config: "TaskConfig"
    training: "Training | None"


def command(
    id: options.Id,
    given: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[[NAME=]POLICY]...",
            help="Anything that `eval --policy` takes, a pattern of paths, or an earlier "
            "results.json. Those with one NAME, and runs that differ only in their seed, "
            "are the seeds of one row.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A folder for the table (Markdown, CSV, LaTeX), the plot and results."),
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(min=1, help="Use only the first episodes.  [default: as published]"),
    ] = None,
    difficulty: Annotated[
        str | None, typer.Option(help="standard or hard.  [default: both]")
    ] = None,
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    robot: options.Robot = None,
    connector: options.Connector = None,
    vec_normalize: policies.VecNormalize = None,
    threads: options.Threads = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier comparison in --out.")
    ] = False,
) -> None:
    """Put your policies or runs beside the published baselines, on the same episodes."""
    entry = lookup(id)
    from fieldgym.benchmark.comparison import Comparison, reserved
    from fieldgym.benchmark.suite import DIFFICULTIES

    if difficulty not in (None, *DIFFICULTIES):
        raise unknown("difficulty of the benchmark", difficulty, DIFFICULTIES)
    comparison = Comparison(entry, [difficulty] if difficulty else DIFFICULTIES, episodes)

    arguments = []
    for argument in given or ():
        if argument.lower().endswith(".json"):
            comparison.add_file(Path(argument).expanduser())
        else:
            arguments.append(argument)
    settings = options.with_robot(settings, robot, connector)
    jobs = _jobs(entry, arguments, comparison.difficulties, config, settings, vec_normalize)
    if not jobs and (settings or config):
        raise InputError("settings apply to the policies that you give: name at least one")
    comparison.require_rows(len(jobs))

    with reserved(out, overwrite) if out else contextlib.nullcontext():
        comparison.add(_results(entry, jobs, comparison.episodes, threads))
        say(comparison.markdown())
        if out:
            comparison.write(out)
            typer.echo(f"Wrote the tables, the plot and results.json to {out}", err=True)


def _jobs(
    entry: Entry,
    arguments: Sequence[str],
    difficulties: Sequence[str],
    file: Path | None,
    settings: list[str],
    vec_normalize: str | None,
) -> list[_Job]:
    """All that can be refused is refused here, before the first episode."""
    from fieldgym.agents.loading import is_saved_model
    from fieldgym.benchmark.measuring import weights_digest
    from fieldgym.benchmark.training import training_of
    from fieldgym.cli._entrants import entrants
    from fieldgym.evaluation.episodes import require_loadable

    everyone = entrants(entry, arguments)
    if vec_normalize is not None and not any(is_saved_model(one.policy) for one in everyone):
        raise InputError("--vec-normalize is for a .zip file of Stable-Baselines3")

    jobs = []
    seen: dict[tuple[str, str], str] = {}
    for name, text, run in everyone:
        own = policies.own(entry, text)
        policy = policies.opened(entry, text, None if own else vec_normalize)
        training = training_of([run]) if run else None
        for difficulty in difficulties:
            config = options.task_config(entry, difficulty, file, settings, own)
            require_loadable(entry, config, [policy])
            jobs.append(_Job(name, policy, difficulty, config, training))
        key = (name, weights_digest(entry, policy, config) or text)
        if key in seen:
            raise InputError(f"{seen[key]} and {text} are one policy, not two seeds: give it once")
        seen[key] = text
    return jobs


def _results(
    entry: Entry, jobs: Sequence[_Job], episodes: int, threads: int | None
) -> list["Result"]:
    from fieldgym.benchmark.measuring import measure

    finished = itertools.count(1)
    results = []
    with progress() as tell:

        def count(_: object) -> None:
            tell("episodes", next(finished), episodes * len(jobs), "")

        for name, policy, difficulty, config, training in jobs:
            result = measure(entry, name, policy, difficulty, config, episodes, threads, count)
            results.append(dataclasses.replace(result, training=training))
    return results
