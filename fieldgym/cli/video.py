"""`fieldgym video`"""

import re
from pathlib import Path
from typing import Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.envs.core.registry import lookup
from fieldgym.io.errors import InputError


def command(
    id: options.Id,
    policy: options.Policy,
    out: Annotated[Path, typer.Option(help="A .mp4 or .gif file.")],
    seed: Annotated[
        int, typer.Option(min=0, help="The episode's seed, as in `info` and in reports.")
    ] = 0,
    difficulty: options.Difficulty = "standard",
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    camera: Annotated[str | None, typer.Option(help="One of the model's cameras.")] = None,
    size: Annotated[str, typer.Option(metavar="WIDTHxHEIGHT")] = "960x540",
    fps: float = 20.0,
    speed: Annotated[float, typer.Option(help="Simulated seconds per second of video.")] = 1.0,
    overlay: bool = True,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an existing file.")
    ] = False,
) -> None:
    """Record one episode, with an overlay."""
    entry = lookup(id)
    from rich.console import Console

    from fieldgym import agents
    from fieldgym.envs.core.environment import Environment
    from fieldgym.evaluation.video import Recording, check_suffix, write_video

    check_suffix(out)
    if not (match := re.fullmatch(r"(\d+)[xX](\d+)", size)):
        raise InputError(f"--size must be like 960x540, got {size!r}")
    task = options.task_config(entry, difficulty, config, settings, policy)
    options.require_new_file(out, overwrite)
    face = Environment(
        id, config=task, render_size=(int(match[1]), int(match[2])), camera=camera, overlay=overlay
    )
    recording = Recording(face, agents.load(policy, face, seed), seed, fps, speed)
    with Console(stderr=True).status("rendering"):
        write_video(out, recording.frames(), fps)
    print(f"Wrote {out}: {recording.outcome} after {recording.seconds:.1f} s")
