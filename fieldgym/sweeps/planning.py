"""Making a sweep's jobs: the files that they carry, and the names by which they are known."""

import hashlib
import importlib.util
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fieldgym.agents import pretrained
from fieldgym.agents.loading import network_file, policy_file
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.file_sets import FileSet
from fieldgym.io.identity import identify
from fieldgym.io.text import MEGABYTE, read_bytes
from fieldgym.sweeps.jobs import Job
from fieldgym.train.recipe import Recipe

# Of one setting's files. Larger ones must lie at the same path on every worker.
_CARRIED_LIMIT = 256 * MEGABYTE
_NAME_DIGITS = 12


class Planner:
    """Makes jobs of one task, which share the content of the files that they carry.

    Args:
        id: the task's id. That of a user's own task has its module in front.
    """

    def __init__(self, id: str) -> None:
        self.entry = lookup(id)
        self.id = id if ":" in id else self.entry.id
        self._file_sets: dict[tuple[Path, ...], FileSet | None] = {}
        self._digests: dict[tuple[Path, ...], str] = {}

    def jobs(
        self,
        difficulty: str,
        config: TaskConfig,
        policy: str,
        recipe: Recipe | None,
        seeds: Iterable[int],
        episodes: int,
    ) -> list[Job]:
        """A job for each seed. The arguments are as `Job` has them.

        A job's name comes from the settings that differ from their defaults, so that a new setting
        leaves it alone, and from the content of files, so that their paths do not matter.
        """
        if policy != "pretrained":
            policy = str(network_file(policy) or policy)
        acting = recipe.clone.teacher if recipe else policy
        named_files = _named_files(config)
        acting_file = policy_file(acting)
        if acting_file:
            named_files[acting] = (acting_file,)
        modules = own_modules([self.id, acting])

        essence: dict[str, Any] = {
            "task": self.entry.id,
            "difficulty": difficulty,
            "config": self._changes(config, named_files),
            "policy": self._content(policy, named_files),
            "recipe": self._changes(recipe, named_files) if recipe else None,
            "episodes": episodes,
            "modules": modules,
        }
        weights = network_file(acting, self.entry)
        if acting == "pretrained":
            weights = next(iter(pretrained.by_fit(self.entry, config)), None)
        if weights:  # also those of "pretrained", which a release may change
            essence["weights"] = self._digest((weights,))
        files = self._carried(named_files)
        settings = config.to_dict()
        tuning = recipe.to_dict() if recipe else None
        return [
            Job(
                name=job_name(seed, essence),
                id=self.id,
                difficulty=difficulty,
                config=settings,
                policy=policy,
                recipe=tuning,
                seed=seed,
                episodes=episodes,
                files=files,
                modules=modules,
            )
            for seed in seeds
        ]

    def _changes(
        self, config: TaskConfig | Recipe, named_files: dict[str, tuple[Path, ...]]
    ) -> dict[str, Any]:
        """The settings that differ from their defaults, with files as their digests."""
        values = {leaf.name: identify(leaf.value) for leaf in config.leaves()}
        differences = config.differences({}, values)
        return {name: self._content(value, named_files) for name, _, value in differences}

    def _content(self, value: Any, named_files: dict[str, tuple[Path, ...]]) -> Any:
        if isinstance(value, list):
            return [self._content(each, named_files) for each in value]
        if isinstance(value, str) and value in named_files:
            return {"sha256": self._digest(named_files[value])}
        return value

    def _digest(self, paths: tuple[Path, ...]) -> str:
        if paths not in self._digests:
            self._digests[paths] = identify(None, paths)["sha256"]
        return self._digests[paths]

    def _carried(self, named_files: dict[str, tuple[Path, ...]]) -> dict[str, FileSet]:
        carried = {}
        for value, paths in named_files.items():
            if paths not in self._file_sets:
                self._file_sets[paths] = FileSet.read(paths, _CARRIED_LIMIT)
            file_set = self._file_sets[paths]
            if file_set:
                carried[value] = file_set
        return carried


def job_name(seed: int, essence: dict[str, Any]) -> str:
    """A job's seed, and a digest of all else that decides its result."""
    text = json.dumps(essence, sort_keys=True, default=_sha256)
    return f"seed{seed}-{_sha256(text.encode())[:_NAME_DIGITS]}"


def own_modules(names: Iterable[str]) -> dict[str, bytes]:
    """The source of each imported "module:name" that is a single file, by its file name.

    A package must be installed on the workers.
    """
    sources = {}
    for module in {name.rpartition(":")[0] for name in names} & set(sys.modules):
        spec = importlib.util.find_spec(module)
        if spec and spec.origin and Path(spec.origin).name == f"{module}.py":
            sources[f"{module}.py"] = read_bytes(spec.origin, _CARRIED_LIMIT)
    return sources


def paths_among(tree: Any) -> Iterator[str]:
    """The texts in a tree of values that name files. A bare word such as "leaf" is never one."""
    if isinstance(tree, dict):
        yield from paths_among(list(tree.values()))
    elif isinstance(tree, list | tuple):
        for value in tree:
            yield from paths_among(value)
    elif isinstance(tree, str) and Path(tree).suffix and Path(tree).expanduser().is_file():
        yield tree


def _named_files(config: TaskConfig) -> dict[str, tuple[Path, ...]]:
    """For each text among the settings that names a file, the files that it depends on."""
    # A user's task may name a file in a plain `setting`.
    named: dict[str, tuple[Path, ...]] = {
        text: (Path(text).expanduser(),) for text in paths_among(config.to_dict())
    }
    values = {leaf.name: leaf.value for leaf in config.leaves()}
    for name, paths in config.files().items():
        if isinstance(values[name], str):
            named[values[name]] = tuple(paths)
    return named


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
