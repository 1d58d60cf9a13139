"""`fieldgym video`"""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.cli import _pictures as pictures
from fieldgym.cli import _policies as policies
from fieldgym.cli._output import say
from fieldgym.envs.core.registry import lookup


def command(
    id: options.Id,
    policy: policies.Policy,
    out: Annotated[Path, typer.Option(help="A .mp4 or .gif file.")],
    seed: Annotated[
        int, typer.Option(min=0, help="The episode's seed, as in `info` and in reports.")
    ] = 0,
    difficulty: options.Difficulty = "standard",
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    robot: options.Robot = None,
    connector: options.Connector = None,
    mission: policies.Mission = None,
    vec_normalize: policies.VecNormalize = None,
    camera: pictures.Camera = None,
    size: pictures.Size = "960x540",
    fps: Annotated[float, typer.Option(help="Frames per second of video.")] = 20.0,
    speed: Annotated[float, typer.Option(help="Simulated seconds per second of video.")] = 1.0,
    overlay: Annotated[bool, typer.Option(help="Draw gauges and plots over the picture.")] = True,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an existing file.")
    ] = False,
) -> None:
    """Record one episode, with an overlay."""
    entry = lookup(id)
    from rich.console import Console

    from fieldgym import agents
    from fieldgym.envs.core.environment import Environment
    from fieldgym.evaluation.encoding import check_suffix, write_video
    from fieldgym.evaluation.video import Recording

    check_suffix(out)
    render_size = pictures.parse_size(size)
    settings = options.with_robot(settings, robot, connector)
    policy, settings = policies.with_mission(entry, policy, mission, settings)
    task_config = options.task_config(
        entry, difficulty, config, settings, policies.own(entry, policy)
    )
    options.require_new_file(out, overwrite)
    opened = policies.opened(entry, policy, vec_normalize)

    env = Environment(
        id, config=task_config, render_size=render_size, camera=camera, overlay=overlay
    )
    recording = Recording(env, agents.load(opened, env, seed), seed, fps, speed)
    with contextlib.closing(env.screen), Console(stderr=True).status("rendering"):
        write_video(out, recording.frames(), fps)
    say(f"Wrote {out}: {recording.outcome} after {recording.seconds:.1f} s")
