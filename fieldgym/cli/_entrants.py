"""The policies that `compare` is given, and which of them are seeds of one method."""

import collections
import glob
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fieldgym.agents.loading import network_file
from fieldgym.agents.network import FILE_NAME
from fieldgym.envs.core.registry import Entry
from fieldgym.io.errors import InputError
from fieldgym.train.run import Run

_MOST = 200


class Entrant(NamedTuple):
    """A policy to measure.

    Attributes:
        name: that of its row.
        policy: as `--policy` takes it.
        run: its folder, if it is a run.
    """

    name: str
    policy: str
    run: Run | None


def entrants(entry: Entry, arguments: Sequence[str]) -> list[Entrant]:
    """One for each policy of some `[NAME=]POLICY` arguments. A policy may be a pattern of paths."""
    named = [pair for argument in arguments for pair in _expanded(argument)]
    if len(named) > _MOST:
        raise InputError(f"at most {_MOST} policies can be compared at once, got {len(named)}")
    found = [Entrant(name, policy, _run(entry, policy)) for name, policy in named]

    alike = collections.defaultdict(list)
    for each in found:
        if not each.name:
            alike[_method(each)].append(each.policy)
    names = {method: _common_name(policies, found) for method, policies in alike.items()}
    return [each if each.name else each._replace(name=names[_method(each)]) for each in found]


def _expanded(argument: str) -> list[tuple[str, str]]:
    """(name, policy) pairs. The name is empty if none is given."""
    name, equals, policy = argument.partition("=")
    if not equals or _matches(argument):  # a folder may be called lr=0.1
        name, policy = "", argument
    elif not (name.strip() and policy):
        raise InputError(f"{argument!r} must be written as POLICY or NAME=POLICY")
    paths = _matches(policy)
    if not paths and glob.has_magic(policy):
        raise InputError(f"nothing matches {policy}")
    return [(name.strip(), each) for each in paths or [policy]]


def _matches(pattern: str) -> list[str]:
    """The path itself, or else those that it is a pattern for. A shell leaves `NAME=runs/*`."""
    path = os.path.expanduser(pattern)
    paths = [path] if os.path.exists(path) else sorted(glob.glob(path))
    return [each.rstrip("/") or each for each in paths]


def _run(entry: Entry, policy: str) -> Run | None:
    run = Run(Path(policy))
    # A shipped name comes before a folder of that name.
    if not run.description_path.is_file() or network_file(policy, entry) != run.folder / FILE_NAME:
        return None
    task = run.read_description().task
    if task not in (entry.id, *entry.kin):
        raise InputError(f"{policy} is a run of {task}, not of {entry.id}")
    return run


def _method(entrant: Entrant) -> str:
    """What the seeds of one method have in common."""
    if entrant.run is None:
        return entrant.policy
    description = entrant.run.read_description()
    recipe = description.recipe.to_dict()
    recipe["start_from"] = bool(recipe["start_from"])  # each seed may go on from its own run
    return json.dumps([description.task, description.settings.identity, recipe], default=str)


def _common_name(policies: Sequence[str], everyone: Sequence[Entrant]) -> str:
    """A pattern that fits these paths and no other, or else a list of them."""
    start = os.path.commonprefix(policies)  # noqa: RUF071 (it may end within a name)
    fitting = [each for each in everyone if each.policy.startswith(start)]
    if len(policies) > 1 and start and len(fitting) == len(policies):
        return f"{start}*"
    return ", ".join(policies)
