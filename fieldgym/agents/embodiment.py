"""The settings that a trained policy is tied to, such as its robot: `Task.embodiment`."""

import json
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from fieldgym.envs.core.engine import Engine

_SETTINGS_WITH_OPTIONS = ("robot", "connector")


def embodiment(engine: Engine) -> dict[str, Any]:
    """The identity of each such setting, by dotted name: a shipped name or a content digest."""
    return {name: value for name, value in engine.identity.items() if _is_embodied(engine, name)}


def embodiment_differences(engine: Engine, stored: Mapping[str, Any]) -> list[tuple[str, Any, Any]]:
    """Those of `Config.differences` that concern such settings.

    Args:
        engine: that of the environment at hand.
        stored: the settings of a policy or a dataset. One that it lacks had its default.
    """
    differences = engine.config.differences(stored, engine.identity)
    return [each for each in differences if _is_embodied(engine, each[0])]


def training_command(engine: Engine) -> str:
    """The command line that trains a policy for this environment's robot."""
    changed = {name for name, _, _ in embodiment_differences(engine, {})}
    is_shipped = engine.entry.id.startswith("fieldgym/")
    task = engine.entry.name if is_shipped else engine.entry.id
    return shlex.join(["fieldgym", "train", task, *_options(engine, changed)])


def _options(engine: Engine, names: set[str]) -> Iterable[str]:
    for leaf in engine.config.leaves():
        if leaf.name not in names or leaf.value is None:
            continue
        is_text = isinstance(leaf.value, str)
        text = leaf.value if is_text else json.dumps(leaf.value, default=vars)
        if is_text and leaf.name in _SETTINGS_WITH_OPTIONS:
            yield from (f"--{leaf.name}", text)
        else:
            yield from ("--set", f"{leaf.name}={text}")


def _is_embodied(engine: Engine, name: str) -> bool:
    """Whether the task lists this setting, or a table that holds it."""
    return any(name == each or name.startswith(f"{each}.") for each in engine.blueprint.embodiment)
