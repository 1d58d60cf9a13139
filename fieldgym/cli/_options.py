"""Arguments that several verbs share."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fieldgym.envs.core.registry import Entry
from fieldgym.io.config import nested
from fieldgym.io.errors import InputError

if TYPE_CHECKING:
    from fieldgym.envs.core.task import TaskConfig

Id = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="An id from `fieldgym list`, or module:id for your own task."
    ),
]
Policy = Annotated[
    str,
    typer.Option(
        help="scripted, pretrained, random, idle, a run folder, a .npz file, a mission .toml or module:callable."
    ),
]
Difficulty = Annotated[str, typer.Option(help="easy, standard or hard.")]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", help="A TOML file of task settings, over the difficulty's."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="One task setting, such as time_limit=30."),
]
Threads = Annotated[int | None, typer.Option(min=1, help="Threads to use.  [default: all cores]")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def assignments(texts: Iterable[str] | None) -> dict[str, Any]:
    """A nested dict from `a.b=1` texts. A value is TOML, or else plain text."""
    values = {}
    for text in texts or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{text!r} must be written as KEY=VALUE")
        try:
            values[key.strip()] = tomllib.loads(f"value = {value}")["value"]
        except (ValueError, RecursionError):
            values[key.strip()] = {"True": True, "False": False}.get(value, value)
    return nested(values)


def task_config(
    entry: Entry, difficulty: str, file: Path | None, settings: list[str] | None, policy: str = ""
) -> "TaskConfig":
    """The difficulty's preset, the fixed settings that a policy was trained with, `--config`, then `--set`."""
    from fieldgym.agents.loading import network_file
    from fieldgym.agents.network import Network

    config = entry.make_config(difficulty)
    if (path := network_file(policy, entry)) and (about := Network.load(path).about)[
        "task"
    ] == entry.id:
        config = config.merged(about["settings"])
    return config.merged(file).merged(assignments(settings))


def require_new_file(path: Path, overwrite: bool) -> None:
    from fieldgym.io.atomic import require_writable

    if path.is_dir():
        raise InputError(f"{path} is a folder: give a file name")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists: add --overwrite, or choose another name")
    require_writable(path.parent)
