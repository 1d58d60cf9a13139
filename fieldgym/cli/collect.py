"""`fieldgym collect`"""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.cli._progress import progress
from fieldgym.envs.core.registry import Entry, lookup
from fieldgym.io.extras import require

_WORLDS = 64


def command(
    id: options.Id,
    policy: options.Policy,
    episodes: Annotated[
        int, typer.Option(min=1, help="Episodes in all, with those already there.")
    ] = 100,
    out: Annotated[
        str | None,
        typer.Option(
            help="A Minari id, or a folder.  [default: fieldgym/TASK/POLICY-DIFFICULTY-v0]"
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish or extend an existing dataset.")
    ] = False,
    seed: Annotated[
        int, typer.Option(min=0, help="Chooses the episodes, none of which evaluation uses.")
    ] = 0,
    difficulty: options.Difficulty = "standard",
    config: options.ConfigFile = None,
    settings: options.Settings = None,
    robot: options.Robot = None,
    connector: options.Connector = None,
    spikes: Annotated[bool, typer.Option("--spikes", help="Add the skin's spike stream.")] = False,
    contacts: Annotated[
        bool, typer.Option("--contacts", help="Add the skin's skinContactList text.")
    ] = False,
    threads: options.Threads = None,
) -> None:
    """Record a policy's episodes as a Minari dataset."""
    entry = lookup(id)
    require("data", "fieldgym collect")
    from fieldgym import agents
    from fieldgym.envs.core.engine import Engine
    from fieldgym.logs.collecting import collect
    from fieldgym.logs.dataset import DatasetWriter
    from fieldgym.logs.recording import Recorder

    settings = options.with_robot(settings, robot, connector)
    task = options.task_config(entry, difficulty, config, settings, policy)
    engine = Engine(entry, task, min(episodes, _WORLDS), threads)
    agent = agents.load(policy, engine, seed)
    recorder = Recorder(engine, spikes, contacts)

    name = out or _default_name(entry, policy, difficulty)
    source = {"policy": policy, "seed": seed, "spikes": spikes, "contacts": contacts}
    writer = DatasetWriter(name, id, engine, source, resume)
    try:
        with writer.opened(), progress() as report:

            def on_progress(done: int) -> None:
                report("episodes", done, episodes, "")

            collect(writer, engine, agent, recorder, episodes, seed, on_progress)
    except KeyboardInterrupt:
        print(
            f"Stopped with {writer.episodes:,} episodes in {writer.folder}. Add --resume to go on.",
            file=sys.stderr,
        )
        raise
    print(writer.summary())


def _default_name(entry: Entry, policy: str, difficulty: str) -> str:
    task = re.sub(r"-v\d+$", "", entry.name)
    dataset = f"{Path(policy).stem}-{difficulty}-v0"
    return "/".join(re.sub(r"[^-\w]", "-", word) for word in ("fieldgym", task, dataset))
