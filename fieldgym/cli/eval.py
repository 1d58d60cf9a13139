"""`fieldgym eval`"""

import itertools
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from fieldgym.cli import _options as options
from fieldgym.cli._progress import progress
from fieldgym.envs.core.registry import lookup


def command(
    id: options.Id,
    policy: options.Policy,
    episodes: Annotated[int, typer.Option(min=1)] = 200,
    seed: Annotated[
        int, typer.Option(min=0, help="Chooses the episodes, none of which training uses.")
    ] = 0,
    difficulty: options.Difficulty = "standard",
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
    report: Annotated[
        Path | None, typer.Option(help="A folder for an HTML report and a CSV of episodes.")
    ] = None,
) -> None:
    """Measure a policy's success rate, and why it fails."""
    entry = lookup(id)
    from fieldgym.train import evaluate

    task = options.task_config(entry, difficulty, config, settings, policy)
    if report:
        from fieldgym.evaluation.report import prepare, write_report

        prepare(report)
    with progress() as tell:
        done = itertools.count(1)
        evaluation = evaluate(
            id,
            policy,
            episodes,
            seed,
            difficulty,
            task,
            threads,
            lambda _: tell("episodes", next(done), episodes, ""),
        )
    print(
        json.dumps(evaluation.summary(), indent=2) if as_json else _text(evaluation.summary()),
        flush=True,
    )
    if report:
        typer.echo(f"Wrote {write_report(report, evaluation, task)}", err=True)


def _text(summary: dict[str, Any]) -> str:
    low, high = summary["interval"]
    lines = [
        "{id}, {difficulty}, policy {policy}, {episodes} episodes".format(**summary),
        f"success {summary['success_rate']:.1%} (95% interval {low:.1%} to {high:.1%})",
    ]
    for title, key in (("failures", "failures"), ("failures by stage", "failures_by_stage")):
        if summary[key]:
            lines.append(
                f"{title}: " + ", ".join(f"{name} {count}" for name, count in summary[key].items())
            )
    lines.append("means at the end of an episode:")
    return "\n".join(
        lines + [f"  {name:24}{value:.4g}" for name, value in summary["metrics"].items()]
    )
