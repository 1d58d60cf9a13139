"""Arguments that several verbs share."""

import dataclasses
import datetime
import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fieldgym.envs.core.registry import Entry
from fieldgym.io.atomic import require_writable
from fieldgym.io.config import nested
from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.toml import read_toml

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
        help="scripted, pretrained, random, idle, a run folder, a .npz file, a mission .toml "
        "or module:callable."
    ),
]
Difficulty = Annotated[str, typer.Option(help="easy, standard or hard.")]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", help="A TOML file of task settings, over the difficulty's."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="One task setting, such as time_limit=30, or a range, such as latency=0,0.3.",
    ),
]
Robot = Annotated[
    str | None, typer.Option("--robot", metavar="NAME|FILE", help="Short for --set robot=...")
]
Connector = Annotated[
    str | None,
    typer.Option("--connector", metavar="NAME|FILE", help="Short for --set connector=..."),
]
RecipeFile = Annotated[
    Path | None, typer.Option("--recipe", help="A TOML file of learner settings, over the task's.")
]
Tuning = Annotated[
    list[str] | None,
    typer.Option("--tune", metavar="KEY=VALUE", help="One learner setting, such as ppo.worlds=64."),
]
Threads = Annotated[int | None, typer.Option(min=1, help="Threads to use.  [default: all cores]")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_NUMBERS_IN_BRACKETS = re.compile(r"[-+\d.eE_\s,()\[\]]+")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_QUOTED_OR_ONE_CHARACTER = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|.""", re.DOTALL)
_SQUARE_BRACKETS = str.maketrans("()", "[]")
_PYTHON_BOOLEANS = {"True": True, "False": False}


def with_robot(settings: list[str] | None, robot: str | None, connector: str | None) -> list[str]:
    """The texts of `--set`, followed by those that `--robot` and `--connector` are short for."""
    texts = list(settings or ())
    for key, name in (("robot", robot), ("connector", connector)):
        if name is not None:
            is_read_as_text = parse_value(name) == name
            texts.append(f"{key}={name if is_read_as_text else json.dumps(name)}")
    return texts


def assignments(texts: Iterable[str] | None) -> dict[str, Any]:
    """A nested dict from texts such as `sea.gust=0.1`."""
    values = {}
    for text in texts or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{text!r} must be written as KEY=VALUE")
        values[key.strip()] = parse_value(value)
    return nested(values)


def setting_changes(texts: list[str] | None) -> dict[str, Any]:
    """The `assignments` of `--set`, with a warning for each range that may be a decimal comma."""
    for text in texts or ():
        written = text.partition("=")[2].strip()
        value = parse_value(written)
        if _DECIMAL_COMMA.fullmatch(written) and isinstance(value, list):
            warn_of(
                f"--set {text}",
                f"taken as two numbers, a range from {value[0]} to {value[1]}. Write "
                f"{written.replace(',', '.')} for one number, or [{written}] to confirm the range.",
            )
    return assignments(texts)


def parse_value(text: str) -> Any:
    """A TOML value, or numbers such as `0,0.3` and `(0, 0.3)` as a list, or else plain text."""
    if "," in text and _NUMBERS_IN_BRACKETS.fullmatch(text):
        numbers = text.translate(_SQUARE_BRACKETS)
        value = _toml_value(numbers) or _toml_value(f"[{numbers}]")
    else:
        value = _toml_value(text)
    return _PYTHON_BOOLEANS.get(text, text) if value is None else value


def parse_list(text: str) -> list[Any]:
    """The values of `A,B,C`, each as `parse_value` reads it."""
    items = (item.strip() for item in _split_outside_brackets(text))
    return [parse_value(item) for item in items if item]


def _toml_value(text: str) -> Any:
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return None
    # No setting takes a date, but a folder may be named by one.
    return None if isinstance(value, datetime.date | datetime.time) else value


def _split_outside_brackets(text: str) -> list[str]:
    items = [""]
    depth = 0
    for token in _QUOTED_OR_ONE_CHARACTER.findall(text):
        if token == "," and depth <= 0:
            items.append("")
            continue
        depth += (token in "([{") - (token in ")]}")
        items[-1] += token
    return items


def task_config(
    entry: Entry, difficulty: str, file: Path | None, settings: list[str] | None, policy: str = ""
) -> "TaskConfig":
    """A task's settings from a command line. Each of these is laid over the one before.

    Args:
        entry: the task.
        difficulty: chooses the preset.
        policy: if it is a trained one, it brings the fixed settings that it was trained with.
        file: the value of `--config`.
        settings: the texts of `--set`.
    """
    from fieldgym.agents.loading import is_mission
    from fieldgym.agents.trained_settings import with_trained_settings

    changes = setting_changes(settings)
    given = _names(changes)
    if file is not None:
        given |= _names(nested(read_toml(file)))
    config = with_trained_settings(entry, entry.make_config(difficulty), policy, given)
    if is_mission(policy) and takes_mission(entry):
        config = config.merged({"mission": policy})
    return config.merged(file).merged(changes)


def takes_mission(entry: Entry) -> bool:
    """Whether a mission's file is one of a task's settings."""
    return any(field.name == "mission" for field in dataclasses.fields(entry.make_config()))


def _names(tree: Mapping[str, Any]) -> set[str]:
    """The dotted name of each value and each table in a nested dict."""
    names = set(tree)
    for key, value in tree.items():
        if isinstance(value, Mapping):
            names |= {f"{key}.{name}" for name in _names(value)}
    return names


def require_new_file(path: Path, overwrite: bool) -> None:
    """Refuse an `--out` that exists, unless `overwrite` allows it, or that cannot be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: give a file name")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists: add --overwrite, or choose another name")
    require_writable(path.parent)
