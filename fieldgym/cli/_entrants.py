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
from fieldgym.agents.trained_settings import CHECKPOINTS
from fieldgym.benchmark.comparison import RESULTS
from fieldgym.envs.core.registry import Entry
from fieldgym.io.errors import InputError, warn_of
from fieldgym.train.run import Run

_MOST = 200


class Entrant(NamedTuple):
    """A policy to measure, or a file of earlier results.

    Attributes:
        name: that of its row, or "" if a file was given none.
        policy: as `--policy` takes it, or the file's path.
        run: its folder, if it is a run.
    """

    name: str
    policy: str
    run: Run | None = None

    @property
    def is_results(self) -> bool:
        return self.policy.lower().endswith(".json")


def entrants(entry: Entry, arguments: Sequence[str]) -> list[Entrant]:
    """One for each policy of some `[NAME=]POLICY` arguments. A policy may be a pattern of paths."""
    found = [each for argument in arguments for each in _expanded(argument)]
    if len(found) > _MOST:
        raise InputError(f"at most {_MOST} policies can be compared at once, got {len(found)}")
    files = [each for each in found if each.is_results]
    policies = [
        each._replace(run=_run(entry, each.policy))
        for each in found
        if not (each.is_results or _is_passed_over(each.policy))
    ]

    alike = collections.defaultdict(list)
    for each in policies:
        if not each.name:
            alike[_method(each)].append(each.policy)
    names = {method: _common_name(paths) for method, paths in alike.items()}
    policies = [each._replace(name=each.name or names[_method(each)]) for each in policies]
    for name in dict.fromkeys(each.name for each in policies):
        _check_seeds(name, [each for each in policies if each.name == name])
    return files + policies


def _expanded(argument: str) -> list[Entrant]:
    name, policy = _split(argument)
    paths = _matches(policy)
    if not paths and glob.has_magic(policy):
        raise InputError(f"nothing matches {policy}")
    return [Entrant(name, each) for each in paths or [policy]]


def _split(argument: str) -> tuple[str, str]:
    """The name, which is empty if none is given, and the policy. Both may hold an equals sign."""
    if "=" not in argument or _matches(argument):
        return "", argument
    signs = [place for place, sign in enumerate(argument) if sign == "="]
    place = next((each for each in signs if _matches(argument[each + 1 :])), signs[-1])
    name, policy = argument[:place].strip(), argument[place + 1 :]
    if not (name and policy):
        raise InputError(f"{argument!r} must be written as POLICY or NAME=POLICY")
    return name, policy


def _matches(pattern: str) -> list[str]:
    """The path itself, or else those that it is a pattern for. A shell leaves `NAME=runs/*`."""
    path = os.path.expanduser(pattern)
    paths = [path] if os.path.exists(path) else sorted(glob.glob(path))
    return [each.rstrip("/") or each for each in paths]


def _is_passed_over(policy: str) -> bool:
    """An earlier comparison is, since `runs/*` takes in any that was written there."""
    folder = Path(policy)
    if (folder / FILE_NAME).exists():
        return False
    if (folder / "sweep.json").is_file():
        raise InputError(f"{policy} is a sweep: give its runs, as {folder / 'jobs' / '*'}")
    is_comparison = (folder / RESULTS).is_file()
    if is_comparison:
        warn_of(policy, f"is a comparison, and is left out. {folder / RESULTS} gives its rows.")
    return is_comparison


def _run(entry: Entry, policy: str) -> Run | None:
    run = Run(Path(policy))
    # A shipped name comes before a folder of that name.
    if not run.description_path.is_file() or network_file(policy, entry) != run.folder / FILE_NAME:
        return None
    description = run.read_description()
    if description.task not in (entry.id, *entry.kin):
        raise InputError(f"{policy} is a run of {description.task}, not of {entry.id}")
    done = run.saved_steps() or 0
    if done < (planned := description.recipe.learner.steps):
        warn_of(policy, f"is unfinished, at {done:,} of {planned:,} steps.")
    return run


def _method(entrant: Entrant) -> str:
    """What the seeds of one method have in common."""
    if entrant.run is None:
        return entrant.policy
    description = entrant.run.read_description()
    recipe = description.recipe.to_dict()
    recipe["start_from"] = bool(recipe["start_from"])  # each seed may go on from its own run
    return json.dumps([description.task, description.settings.identity, recipe], default=str)


def _common_name(paths: Sequence[str]) -> str:
    """A pattern that matches these paths and no other, or else the first of them."""
    if len(paths) == 1:
        return paths[0]
    pattern = os.path.commonprefix(paths) + "*"  # noqa: RUF071 (it may end within a name)
    return pattern if set(_matches(pattern)) == set(paths) else f"{paths[0]} and its like"


def _check_seeds(name: str, seeds: Sequence[Entrant]) -> None:
    """The members of a row should be separate trainings by one method."""
    folders = [Path(os.path.abspath(each.policy)) for each in seeds]
    runs = [each.parents[1] if each.parent.name == CHECKPOINTS else each for each in folders]
    if len(set(runs)) < len(set(folders)):
        raise InputError(f"{name}: checkpoints of one run are not seeds. Give each its own name.")
    if len({_method(each) for each in seeds if each.run}) > 1:
        warn_of(name, "its runs differ in more than their seeds.")
