"""`fieldgym bench`"""

import json
from typing import Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.cli._output import say
from fieldgym.envs.core.registry import lookup

_TEXT = (
    "{id}, {worlds} world(s), {threads} thread(s), policy {policy}\n"
    "{steps_per_s:,.0f} agent steps/s, {realtime_factor:,.0f} x real time, "
    "{engine_fraction:.0%} of it in MuJoCo"
)


def command(
    id: options.Id,
    policy: Annotated[
        str | None,
        typer.Option(help="The one that acts.  [default: scripted, or random if there is none]"),
    ] = None,
    worlds: Annotated[int, typer.Option(min=1, help="1 measures what gym.make gives.")] = 256,
    threads: Annotated[int, typer.Option(min=1, help="How many cores step the worlds.")] = 2,
    seconds: Annotated[float, typer.Option(min=0, help="The least time to measure for.")] = 10.0,
    difficulty: options.Difficulty = "standard",
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    robot: options.Robot = None,
    connector: options.Connector = None,
    as_json: options.Json = False,
) -> None:
    """Measure speed, with resets and without the policy's own time."""
    entry = lookup(id)
    from fieldgym.evaluation.bench import measure

    policy = policy or ("scripted" if entry.scripted else "random")
    settings = options.with_robot(settings, robot, connector)
    task_config = options.task_config(entry, difficulty, config, settings, policy)
    result = measure(id, policy, worlds, threads, seconds, config=task_config)
    say(json.dumps(result, indent=2) if as_json else _TEXT.format(**result))
