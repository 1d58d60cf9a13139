"""`fieldgym teleop`"""

import contextlib
import re
from typing import TYPE_CHECKING, Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.envs.core.registry import lookup
from fieldgym.io.errors import InputError

if TYPE_CHECKING:
    from fieldgym.logs.recording import Trajectory


def command(
    id: options.Id,
    record: Annotated[
        str | None,
        typer.Option(help="Save finished episodes in this dataset: a Minari id, or a folder."),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Add to an existing dataset.")] = False,
    seed: Annotated[
        int | None,
        typer.Option(min=0, help="The first episode's seed.  [default: 0, or a dataset's next]"),
    ] = None,
    difficulty: options.Difficulty = "standard",
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    camera: Annotated[str | None, typer.Option(help="One of the model's cameras.")] = None,
    size: Annotated[
        str, typer.Option(metavar="WIDTHxHEIGHT", help="Of the picture; smaller is quicker.")
    ] = "960x540",
) -> None:
    """Drive by keyboard or gamepad, in real time."""
    entry = lookup(id)
    from fieldgym.io.extras import require
    from fieldgym.viewing import gl
    from fieldgym.viewing.inputs import no_display

    if resume and record is None:
        raise InputError("--resume goes with --record")
    if not (match := re.fullmatch(r"(\d+)[xX](\d+)", size)):
        raise InputError(f"--size must be like 960x540, got {size!r}")
    if not gl.has_display():
        raise no_display("there is no display")
    require("teleop", "fieldgym teleop")
    if record is not None:
        require("data", "--record")
    from fieldgym.agents.teleop import pilot_class
    from fieldgym.envs.core.engine import Engine
    from fieldgym.envs.core.environment import Environment
    from fieldgym.envs.core.painter import Painter
    from fieldgym.logs.teleoperation import Session
    from fieldgym.viewing.window import Window

    kind, preset, picture = (
        pilot_class(entry),
        entry.make_config(difficulty),
        (int(match[1]), int(match[2])),
    )
    task = preset.merged(kind.patience(preset)).merged(config).merged(options.assignments(settings))
    engine, twin = (
        Engine(entry, task),
        Environment(id, config=task, render_size=picture, camera=camera),
    )
    pilot, writer = kind(engine), None

    def on_episode(trajectory: "Trajectory") -> None:
        if writer:
            writer.progress = {
                "next_seed": max(trajectory.seed + 1, writer.progress.get("next_seed", 0))
            }
            writer.commit([trajectory])
        print(
            f"seed {trajectory.seed}: {trajectory.outcome} after {trajectory.steps * task.dt:.1f} s",
            flush=True,
        )

    with contextlib.ExitStack() as stack:
        if record is not None:
            from fieldgym.logs.dataset import DatasetWriter

            writer = DatasetWriter(record, id, engine, {"policy": "teleop"}, resume)
            stack.enter_context(writer.opened())
        if seed is None:
            seed = writer.progress.get("next_seed", 0) if writer else 0
        window = stack.enter_context(contextlib.closing(Window(picture, pilot.controls)))
        painter = stack.enter_context(contextlib.closing(Painter(twin)))
        Session(engine, pilot, window, painter, seed, on_episode).run()
    if writer:
        print(
            writer.summary()
            if writer.episodes
            else "No episode was finished, so nothing was recorded."
        )
