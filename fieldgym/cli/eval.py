"""`fieldgym eval`"""

import contextlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fieldgym.cli import _options as options
from fieldgym.cli import _policies as policies
from fieldgym.cli._output import say
from fieldgym.cli._progress import progress
from fieldgym.envs.core.registry import lookup
from fieldgym.io.errors import InputError

if TYPE_CHECKING:
    from fieldgym.evaluation.results import Episode, Evaluation


def command(
    id: options.Id,
    policy: policies.Policy,
    episodes: Annotated[int, typer.Option(min=1, help="How many to run.")] = 200,
    seed: Annotated[
        int, typer.Option(min=0, help="Chooses the episodes, none of which training uses.")
    ] = 0,
    difficulty: options.Difficulty = "standard",
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    robot: options.Robot = None,
    connector: options.Connector = None,
    mission: policies.Mission = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
    report: Annotated[
        Path | None, typer.Option(help="A folder for an HTML report and a CSV of episodes.")
    ] = None,
    beside: Annotated[
        str | None,
        typer.Option(
            metavar="POLICY,...", help="Other policies to run on the same episodes, for one table."
        ),
    ] = None,
    vec_normalize: policies.VecNormalize = None,
    record: Annotated[
        Path | None,
        typer.Option(metavar="FILE.mcap", help="A ROS 2 bag of a subsea task's first episodes."),
    ] = None,
    record_episodes: Annotated[int, typer.Option(min=1, help="How many the bag gets.")] = 10,
    record_images: Annotated[
        bool, typer.Option("--record-images", help="Add the robot's cameras to the bag.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an existing bag.")
    ] = False,
) -> None:
    """Measure a policy's success rate, and why it fails."""
    entry = lookup(id)
    from fieldgym.evaluation.episodes import evaluate, require_loadable
    from fieldgym.evaluation.recording import Recorder

    settings = options.with_robot(settings, robot, connector)
    policy, settings = policies.with_mission(entry, policy, mission, settings)
    own = policies.own(entry, policy)
    task_config = options.task_config(entry, difficulty, config, settings, own)
    first = policies.opened(entry, policy, vec_normalize)
    others = [policies.opened(entry, name) for name in _other_names(beside, policy)]
    if others:
        require_loadable(entry, task_config, [first, *others])
    recorder = None
    if record:
        recorder = Recorder(record, entry, seed, min(record_episodes, episodes))
        options.require_new_file(record, overwrite)
    elif record_images:
        raise InputError("--record-images adds pictures to a bag: give --record FILE.mcap too")
    finished = itertools.count(1)

    with contextlib.ExitStack() as stack:
        if report:
            from fieldgym.evaluation.report import reserved, write_report

            stack.enter_context(reserved(report))

        with progress() as tell:

            def count(_: "Episode") -> None:
                tell("episodes", next(finished), episodes * (1 + len(others)), "")

            shared = (episodes, seed, difficulty, task_config, threads, count)
            evaluation = evaluate(id, first, *shared, recorder.note if recorder else None)
            compared = [evaluate(id, each, *shared) for each in others]

        say(_as_json(evaluation, compared) if as_json else _as_text(evaluation, compared))
        if report:
            page = write_report(report, evaluation, task_config, first, compared)
            typer.echo(f"Wrote {page}", err=True)

    if recorder:
        with progress() as tell:
            recorder.write(evaluation, task_config, record_images, tell)
        typer.echo(f"Wrote {record}: {recorder.count} of {episodes} episodes", err=True)


def _other_names(beside: str | None, policy: str) -> list[str]:
    names = dict.fromkeys(name.strip() for name in (beside or "").split(","))
    return [name for name in names if name not in ("", policy)]


def _as_json(evaluation: "Evaluation", compared: list["Evaluation"]) -> str:
    summary = evaluation.summary()
    if compared:
        summary["beside"] = [each.summary() for each in compared]
    return json.dumps(summary, indent=2)


def _as_text(evaluation: "Evaluation", compared: list["Evaluation"]) -> str:
    from fieldgym.evaluation import comparison

    lines = list(_lines(evaluation.summary()))
    if compared:
        lines += ["", "On the same episodes; times and loads are those of each one's successes:"]
        lines += comparison.as_lines(comparison.table([evaluation, *compared]))
    return "\n".join(lines)


def _lines(summary: dict[str, Any]) -> Iterator[str]:
    yield "{id}, {difficulty}, policy {policy}, {episodes} episodes".format(**summary)
    yield f"success {_rate(summary)}"

    for key in ("failures", "failures_by_stage"):
        counts = ", ".join(f"{name} {count}" for name, count in summary[key].items())
        if counts:
            yield f"{key.replace('_', ' ')}: {counts}"

    for key, title in (("failures_by_step", "failures by step"), ("setbacks", "tries broken off")):
        if summary.get(key):
            yield f"{title}:"
            yield from ("  {step}, {skill}: {cause} {times}".format(**row) for row in summary[key])

    for name, bins in summary.get("success_by_setting", {}).items():
        yield f"success by {name}:"
        for each in bins:
            span = f"{each['low']:.4g} to {each['high']:.4g}"
            yield f"  {span:23} {_rate(each)} over {each['episodes']} episodes"

    if summary["success_loads"]:
        yield "loads in the successes (median, 95th percentile, worst):"
    for name, load in summary["success_loads"].items():
        figures = "{median:.4g}, {percentile_95:.4g}, {worst:.4g}".format(**load)
        yield f"  {name:23} {figures} (seed {load['worst_seeds'][0]})"

    yield "means at the end of an episode:"
    for name, mean in summary["metrics"].items():
        shown = "-" if mean is None else f"{mean:.4g}"
        count = summary["metric_episodes"][name]
        if count < summary["episodes"]:
            shown = f"{shown:11} over {count} of {summary['episodes']} episodes"
        yield f"  {name:23} {shown}"


def _rate(figures: dict[str, Any]) -> str:
    """The "success_rate" and its "interval", of a whole summary or of one bin."""
    if figures["success_rate"] is None:
        return "-"
    low, high = figures["interval"]
    return f"{figures['success_rate']:.1%} (95% interval {low:.1%} to {high:.1%})"
