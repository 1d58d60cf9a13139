"""`fieldgym replay`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.cli import _real_logs as real_logs
from fieldgym.cli._output import say
from fieldgym.io.errors import InputError

if TYPE_CHECKING:
    from fieldgym.logs.real.log import Log
    from fieldgym.robots.subsea import Robot


def command(
    log: Annotated[
        Path, typer.Argument(help="A table such as a CSV file, or a ROS 2 bag's file or folder.")
    ],
    robot: real_logs.Robot,
    out: Annotated[
        Path | None,
        typer.Option(
            help="The plot: a .png, .svg or .pdf file.  [default: LOG-replay.png in this folder, "
            "which each replay replaces; none with --json]"
        ),
    ] = None,
    density: real_logs.Density = None,
    settings: real_logs.Settings = None,
    restart: real_logs.Restart = None,
    episode: Annotated[
        int | None,
        typer.Option(min=0, help="Which one, of a bag from `eval --record`.  [default: 0]"),
    ] = None,
    as_json: options.Json = False,
    overwrite: real_logs.Overwrite = False,
) -> None:
    """Drive a subsea robot's model with a real log's commands, and plot model against log."""
    from fieldgym.logs.real import plots, replay
    from fieldgym.logs.real.settings import water_density

    if out is not None:
        plots.check_format(out)
        options.require_new_file(out, overwrite)
    elif not as_json:
        out = Path(f"{log.stem}-replay.png")
        options.require_new_file(out, overwrite=True)
    model = real_logs.load(robot, real_logs.log_table(settings, density))
    result = replay(_read(log, model, episode), model, restart)
    log_name = Path(result.log.name).name
    title = f"{log_name} on {model.name}, in water of {water_density(model):g} kg/m^3"
    if out is not None:
        plots.draw(out, result, title)

    signals = result.log.signals
    inputs = [each.column for name, each in signals.items() if name not in result.log.motion]
    if as_json:
        figures = {
            "log": str(log),
            "robot": robot,
            "density": water_density(model),
            "duration": result.log.duration,
            "inputs": inputs,
            "rms": result.rms,
            "units": {signals[name].column: signals[name].unit for name in result.traces},
            "plot": None if out is None else str(out),
        }
        say(json.dumps(figures, indent=2))
        return

    say(f"{title}: {result.log.duration:.1f} s, driven by {', '.join(inputs) or 'nothing'}")
    width = max(len(signals[name].column) for name in result.log.motion)
    say(f"  {'':{width}}  RMS error")
    for name in result.log.motion:
        unit, factor = plots.for_people(signals[name].unit)
        say(f"  {signals[name].column:{width}}  {factor * result.traces[name].rms:9.3g} {unit}")
    say(f"Wrote {out}")


def _read(path: Path, robot: "Robot", episode: int | None) -> "Log":
    from fieldgym.logs.real import read_log, read_logs

    if episode is None:
        return read_log(path, robot)
    logs = read_logs(path, robot)
    if episode >= len(logs):
        raise InputError(f"{path} has {len(logs)} episode(s), counted from 0, and no {episode}")
    return logs[episode]
