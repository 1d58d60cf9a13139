"""From `fieldgym sweep`'s arguments to its jobs, with every mistake found before the first one runs."""

import dataclasses
import itertools
import math
import tomllib
from pathlib import Path
from typing import Any

from fieldgym import agents
from fieldgym.agents.loading import network_file
from fieldgym.cli import _options as options
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import lookup
from fieldgym.io.config import Config
from fieldgym.io.errors import InputError, unknown
from fieldgym.sweeps.jobs import Job, files_among, modules_among
from fieldgym.sweeps.table import SUCCESS
from fieldgym.train.recipe import default_recipe

_MOST_JOBS = 100_000
_RECIPE = "recipe."


def points(texts: list[str], seeds: int) -> list[dict[str, Any]]:
    """Every combination of `KEY=A,B,C` texts. The values are TOML, or else plain text."""
    axes: dict[str, list[Any]] = {}
    for text in texts:
        key, _, listed = (each.strip() for each in text.partition("="))
        try:
            values = tomllib.loads(f"values = [{listed}]")["values"]
        except (ValueError, RecursionError):
            values = [
                options.assignments([f"value={each.strip()}"])["value"]
                for each in listed.split(",")
            ]
        if not key or not values:
            raise InputError(f"--grid {text!r} must be written as KEY=A,B,C")
        if key in axes or any(value in values[:number] for number, value in enumerate(values)):
            raise InputError(f"--grid has {key}, or one of its values, twice")
        axes[key] = values
    if (count := seeds * math.prod(map(len, axes.values()))) > _MOST_JOBS:
        raise InputError(f"the sweep has {count:,} jobs, and the limit is {_MOST_JOBS:,}")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


@dataclasses.dataclass
class Plan:
    """What all points share. Without a `policy` here or in the point, the jobs train."""

    id: str
    policy: str | None
    difficulty: str
    config: Path | None
    settings: list[str] | None
    recipe: Path | None
    tune: list[str] | None
    steps: int | None
    episodes: int
    metric: str
    _files: dict[str, bytes] = dataclasses.field(default_factory=dict)
    _checked: set[str] = dataclasses.field(default_factory=set)

    def jobs(self, point: dict[str, Any], seeds: range) -> list[Job]:
        entry, changes = lookup(self.id), dict(point)
        difficulty, policy = (
            changes.pop("difficulty", self.difficulty),
            str(changes.pop("policy", self.policy or "")),
        )
        tuning = {
            key.removeprefix(_RECIPE): changes.pop(key) for key in point if key.startswith(_RECIPE)
        }
        task = _with(
            options.task_config(entry, difficulty, self.config, self.settings, policy), changes
        )
        leaves, recipe = list(task.leaves()), None
        if not policy:
            recipe = (
                default_recipe(entry, difficulty)
                .merged(self.recipe)
                .merged(options.assignments(self.tune))
            )
            recipe = recipe.merged(tuning)
            if self.steps is not None and f"{recipe.algorithm}.steps" not in tuning:
                recipe = recipe.merged({recipe.algorithm: {"steps": self.steps}})
            leaves += recipe.leaves()
        elif tuning or self.recipe or self.tune or self.steps is not None:
            raise InputError("--steps, --recipe, --tune and recipe. keys go with --train")
        acting = recipe.clone.teacher if recipe else policy
        self._check(task, acting)
        if policy != "pretrained" and (path := network_file(policy)):
            policy = str(path)
        values = [
            each
            for leaf in leaves
            for each in (leaf.value if isinstance(leaf.value, tuple) else [leaf.value])
        ]
        carried = files_among([policy, *values], self._files), modules_among([self.id, acting])
        id, learner = self.id if ":" in self.id else entry.id, recipe.to_dict() if recipe else None
        return [
            Job(id, difficulty, task.to_dict(), policy, learner, seed, self.episodes, *carried)
            for seed in seeds
        ]

    def _check(self, task: Any, policy: str) -> None:
        """Build the environment and load the policy, once for each model."""
        kind = repr((policy, [leaf for leaf in task.leaves() if leaf.fixed]))
        if kind not in self._checked:
            self._checked.add(kind)
            engine = Engine(lookup(self.id), task)
            agents.load(policy or "idle", engine)
            if self.metric != SUCCESS:
                engine.reset(seed=0)
                if self.metric not in (
                    known := [SUCCESS, "return", "seconds", *engine.task.metrics()]
                ):
                    raise unknown("metric", self.metric, known)


def _with(task: Config, changes: dict[str, Any]) -> Any:
    """One value stands for a range from it to itself, or for a list of just it."""
    old = {leaf.name: leaf.value for leaf in task.leaves()}
    for key, value in changes.items():
        if isinstance(old.get(key), tuple) and not isinstance(value, list):
            changes[key] = [value] * (2 if len(old[key]) == 2 and not isinstance(value, str) else 1)
    return task.merged(changes)
