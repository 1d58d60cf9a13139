"""`fieldgym view`"""

import itertools
import math
from typing import Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.envs.core.registry import lookup
from fieldgym.io.errors import InputError, MissingDependencyError

_HOLD_SECONDS = 1.5  # on the last frame of an episode


def command(
    id: options.Id,
    policy: options.Policy,
    seed: Annotated[
        int, typer.Option(min=0, help="The first episode's seed, as in `info` and in reports.")
    ] = 0,
    episodes: Annotated[int | None, typer.Option(min=1, help="[default: until closed]")] = None,
    difficulty: options.Difficulty = "standard",
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    camera: Annotated[str | None, typer.Option(help="One of the model's cameras.")] = None,
    speed: Annotated[float, typer.Option(help="Simulated seconds per second.")] = 1.0,
    web: Annotated[
        bool, typer.Option("--web", help="Serve a browser viewer, to this machine only.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="[default: the first free from 8080]")
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Serve on every interface. There is no password.")
    ] = False,
) -> None:
    """Watch a policy live, in MuJoCo's viewer or in a browser."""
    entry = lookup(id)
    from fieldgym.viewing import gl

    if not web and (port or public):
        raise InputError("--port and --public go with --web")
    if not 0 < speed < math.inf:
        raise InputError(f"--speed must be above 0, got {speed:g}")
    if not web and not gl.has_display():
        raise MissingDependencyError(
            "there is no display to open a window on: add --web, and watch in a browser"
        )
    if port:
        from fieldgym.viewing.web import require_free

        require_free(port, public)
    from fieldgym import agents
    from fieldgym.envs.core.environment import Environment
    from fieldgym.evaluation.episodes import outcome_of

    face = Environment(
        id, config=options.task_config(entry, difficulty, config, settings, policy), camera=camera
    )
    engine, screen, agent = face.engine, face.screen, agents.load(policy, face, seed)
    engine.reset(seed=seed)  # a bad seed is refused before anything opens
    try:
        if web:
            from fieldgym.viewing.web import WebViewer

            screen.viewer = WebViewer(
                engine.spec.compile(), f"{entry.name}, {policy}", port or 0, public
            )
        for number in itertools.islice(itertools.count(seed), episodes):
            step = engine.reset(seed=number)
            agent.reset()
            while screen.show(speed) and not engine.ended[0]:
                step = engine.step(agent(step.observation))
            if not engine.ended[0]:
                return
            outcome = outcome_of(step.info, 0)
            print(
                f"seed {number}: {outcome} after {engine.task.steps[0] * face.dt:.1f} s", flush=True
            )
            if not screen.show(face.dt / _HOLD_SECONDS, outcome):
                return
    finally:
        screen.close()
