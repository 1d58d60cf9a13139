"""`fieldgym view`"""

import contextlib
import itertools
import math
from typing import TYPE_CHECKING, Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.cli import _pictures as pictures
from fieldgym.cli._output import say
from fieldgym.envs.core.registry import lookup
from fieldgym.io.errors import InputError, MissingDependencyError

if TYPE_CHECKING:
    from fieldgym.agents import Policy
    from fieldgym.envs.core.environment import Environment

_HOLD_SECONDS = 1.5  # on the last frame of an episode


def command(
    id: options.Id,
    policy: options.Policy,
    seed: Annotated[
        int, typer.Option(min=0, help="The first episode's seed, as in `info` and in reports.")
    ] = 0,
    episodes: Annotated[
        int | None, typer.Option(min=1, help="How many to show.  [default: until closed]")
    ] = None,
    difficulty: options.Difficulty = "standard",
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    robot: options.Robot = None,
    connector: options.Connector = None,
    camera: pictures.Camera = None,
    speed: Annotated[float, typer.Option(help="Simulated seconds per second.")] = 1.0,
    web: Annotated[
        bool, typer.Option("--web", help="Serve a browser viewer, to this machine only.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(
            min=1, max=65535, help="Of the web viewer.  [default: the first free from 8080]"
        ),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Serve on every interface. There is no password.")
    ] = False,
) -> None:
    """Watch a policy live, in MuJoCo's viewer or in a browser."""
    entry = lookup(id)
    if not 0 < speed < math.inf:
        raise InputError(f"--speed must be above 0, got {speed:g}")
    _require_a_place_to_show(web, port, public)
    from fieldgym import agents
    from fieldgym.envs.core.environment import Environment

    settings = options.with_robot(settings, robot, connector)
    task_config = options.task_config(entry, difficulty, config, settings, policy)
    env = Environment(id, config=task_config, camera=camera)
    agent = agents.load(policy, env, seed)
    env.engine.reset(seed=seed)  # a bad seed is refused before anything opens

    with contextlib.closing(env.screen):
        if web:
            from fieldgym.viewing.web import WebViewer

            model = env.engine.spec.compile()
            env.screen.viewer = WebViewer(model, f"{entry.name}, {policy}", port or 0, public)
        for episode_seed in itertools.islice(itertools.count(seed), episodes):
            if not _show_episode(env, agent, episode_seed, speed):
                break


def _require_a_place_to_show(web: bool, port: int | None, public: bool) -> None:
    from fieldgym.viewing import gl

    if not web and (port or public):
        raise InputError("--port and --public go with --web")
    if not web and not gl.has_display():
        raise MissingDependencyError(
            "there is no display to open a window on: add --web, and watch in a browser"
        )
    if port:
        from fieldgym.viewing.web import require_free

        require_free(port, public)


def _show_episode(env: "Environment", agent: "Policy", seed: int, speed: float) -> bool:
    """Returns False if the viewer was closed."""
    from fieldgym.envs.core.info import outcome_of

    engine = env.engine
    step = engine.reset(seed=seed)
    agent.reset()
    while env.screen.show(speed) and not engine.ended[0]:
        step = engine.step(agent(engine.present(step)))
    if not engine.ended[0]:
        return False

    outcome = outcome_of(step.info, 0)
    say(f"seed {seed}: {outcome} after {engine.task.steps[0] * env.dt:.1f} s")
    holding_speed = env.dt / _HOLD_SECONDS
    return env.screen.show(holding_speed, outcome)
