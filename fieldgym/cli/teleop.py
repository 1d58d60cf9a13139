"""`fieldgym teleop`"""

import contextlib
from typing import TYPE_CHECKING, Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.cli import _pictures as pictures
from fieldgym.cli._output import say
from fieldgym.envs.core.registry import lookup
from fieldgym.io.errors import InputError

if TYPE_CHECKING:
    from fieldgym.agents.teleop import Pilot
    from fieldgym.envs.core.engine import Engine
    from fieldgym.envs.core.environment import Environment
    from fieldgym.logs.dataset import DatasetWriter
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
    robot: options.Robot = None,
    connector: options.Connector = None,
    camera: pictures.Camera = None,
    size: pictures.Size = "960x540",
) -> None:
    """Drive by keyboard or gamepad, in real time."""
    entry = lookup(id)
    if resume and record is None:
        raise InputError("--resume goes with --record")
    picture = pictures.parse_size(size)
    _require_window(records=record is not None)
    from fieldgym.agents.teleop import pilot_class
    from fieldgym.envs.core.engine import Engine
    from fieldgym.envs.core.environment import Environment

    pilot_type = pilot_class(entry)
    preset = entry.make_config(difficulty)
    patient = preset.merged(pilot_type.patience(preset))
    changes = options.setting_changes(options.with_robot(settings, robot, connector))
    task_config = patient.merged(config).merged(changes)

    engine = Engine(entry, task_config)
    twin = Environment(id, config=task_config, render_size=picture, camera=camera)
    pilot = pilot_type(engine)
    if record is None:
        _drive(engine, pilot, twin, picture, seed or 0, writer=None)
        return

    from fieldgym.logs.dataset import DatasetWriter

    writer = DatasetWriter(record, id, engine, {"policy": "teleop"}, resume)
    with writer.opened():
        # What the folder holds is known only now, under its lock.
        first_seed = _next_seed(writer) if seed is None else seed
        _drive(engine, pilot, twin, picture, first_seed, writer)
    say(
        writer.summary() if writer.episodes else "No episode was finished, so nothing was recorded."
    )


def _require_window(records: bool) -> None:
    from fieldgym.io.extras import require
    from fieldgym.viewing import gl
    from fieldgym.viewing.inputs import no_display

    if not gl.has_display():
        raise no_display("there is no display")
    require("teleop", "fieldgym teleop")
    if records:
        require("data", "--record")


def _drive(
    engine: "Engine",
    pilot: "Pilot",
    twin: "Environment",
    picture: tuple[int, int],
    seed: int,
    writer: "DatasetWriter | None",
) -> None:
    """Open the window, and run episodes from `seed` on until the person quits."""
    from fieldgym.envs.core.painter import Painter
    from fieldgym.logs.teleoperation import Session
    from fieldgym.viewing.window import Window

    def on_episode(trajectory: "Trajectory") -> None:
        if writer is not None:
            writer.progress = {"next_seed": max(trajectory.seed + 1, _next_seed(writer))}
            writer.commit([trajectory])
        seconds = trajectory.steps * engine.task.dt
        say(f"seed {trajectory.seed}: {trajectory.outcome} after {seconds:.1f} s")

    with (
        contextlib.closing(Window(picture, pilot.controls)) as window,
        contextlib.closing(Painter(twin)) as painter,
    ):
        Session(engine, pilot, window, painter, seed, on_episode).run()


def _next_seed(writer: "DatasetWriter") -> int:
    return writer.progress.get("next_seed", 0)
