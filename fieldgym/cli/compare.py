"""`fieldgym compare`"""

import collections
import contextlib
import dataclasses
import itertools
import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from fieldgym.cli import _options as options
from fieldgym.cli import _policies as policies
from fieldgym.cli._output import say
from fieldgym.cli._progress import progress
from fieldgym.envs.core.registry import Entry, lookup
from fieldgym.io.errors import InputError, blaming, unknown, warn_of

if TYPE_CHECKING:
    from fieldgym.benchmark.results import Result
    from fieldgym.benchmark.training import Training
    from fieldgym.cli._entrants import Entrant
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
    from fieldgym.cli._entrants import entrants

    if difficulty not in (None, *DIFFICULTIES):
        raise unknown("difficulty of the benchmark", difficulty, DIFFICULTIES)
    comparison = Comparison(entry, [difficulty] if difficulty else DIFFICULTIES, episodes)

    everyone = entrants(entry, given or ())
    for each in everyone:
        if each.is_results:
            comparison.add_file(Path(each.policy), each.name)
    everyone = [each for each in everyone if not each.is_results]
    settings = options.with_robot(settings, robot, connector)
    if not everyone and (settings or config):
        raise InputError("settings apply to the policies that you give: name at least one")
    opened = _opened(entry, everyone, vec_normalize)
    jobs = _jobs(entry, opened, comparison.difficulties, config, settings)
    comparison.require_rows([each.policy for each in everyone])

    with reserved(out, overwrite) if out else contextlib.nullcontext():
        try:
            for result in _results(entry, jobs, comparison.episodes, threads):
                comparison.add(result)
        except BaseException:
            if out and (kept := comparison.keep_unfinished(out)):
                typer.echo(f"What was finished is in {kept}, which can be given again.", err=True)
            raise
        say(comparison.text())
        if out:
            comparison.write(out)
            typer.echo(f"Wrote the tables, the plot and results.json to {out}", err=True)


def _opened(
    entry: Entry, everyone: Sequence["Entrant"], vec_normalize: str | None
) -> list[tuple["Entrant", Any]]:
    """Each entrant with what `agents.load` takes for it."""
    models = [each for each in everyone if not policies.own(entry, each.policy)]
    if vec_normalize is not None and not models:
        raise InputError("--vec-normalize is for a .zip file of Stable-Baselines3")
    opened = [
        (each, policies.opened(entry, each.policy, vec_normalize if each in models else None))
        for each in everyone
    ]

    users = collections.defaultdict(list)
    for each, model in opened:
        if each in models and model.normaliser is not None:
            statistics = getattr(model.normaliser, "obs_rms", each)
            users[pickle.dumps(statistics)].append(each.policy)  # as bytes, which can be a key
    for paths in users.values():
        if len(paths) > 1:
            advice = "If they are separate trainings, keep each with its own in a folder."
            warn_of(", ".join(paths), f"are given the same VecNormalize. {advice}")
    return opened


def _jobs(
    entry: Entry,
    opened: Sequence[tuple["Entrant", Any]],
    difficulties: Sequence[str],
    file: Path | None,
    settings: list[str],
) -> list[_Job]:
    """All that can be refused is refused here, before the first episode."""
    from fieldgym.benchmark.measuring import weights_digest
    from fieldgym.benchmark.training import training_of
    from fieldgym.evaluation.episodes import require_loadable

    jobs = []
    seen: dict[tuple[str, str], str] = {}
    for (name, text, run), policy in opened:
        training = training_of([run]) if run else None
        for difficulty in difficulties:
            own = policies.own(entry, text)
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
) -> Iterator["Result"]:
    from fieldgym.agents.loading import name_of
    from fieldgym.benchmark.measuring import measure

    finished = itertools.count(1)
    with progress() as tell:

        def count(_: object) -> None:
            tell("episodes", next(finished), episodes * len(jobs), "")

        for name, policy, difficulty, config, training in jobs:
            with blaming(name_of(policy)):
                result = measure(entry, name, policy, difficulty, config, episodes, threads, count)
            yield dataclasses.replace(result, training=training)
