"""Running a policy on the benchmark's episodes."""

import hashlib
import importlib.metadata
import platform
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fieldgym
from fieldgym.agents import pretrained
from fieldgym.agents.loading import name_of, network_file
from fieldgym.benchmark.conditions import SEED, changed_settings
from fieldgym.benchmark.results import Result
from fieldgym.benchmark.suite import suite_of
from fieldgym.envs.core.registry import Entry
from fieldgym.envs.core.task import TaskConfig
from fieldgym.evaluation.episodes import evaluate
from fieldgym.evaluation.results import Episode
from fieldgym.io.text import opened

_REPLAYED = 4  # episodes, whose endings a result keeps
_PACKAGES = ("mujoco", "numpy", "numba")
_FIGURES = ("failures", "metrics", "success_metrics", "success_loads")
_DIGITS = 6


def measure(
    entry: Entry,
    name: str,
    policy: Any,
    difficulty: str,
    config: TaskConfig,
    episodes: int,
    threads: int | None = None,
    on_episode: Callable[[Episode], None] | None = None,
) -> Result:
    """A policy's result on the benchmark's first episodes.

    Args:
        entry: the task.
        name: that of the result's row.
        policy: anything that `agents.load` takes.
        difficulty: the preset that `config` was made from.
        config: the task's settings.
        episodes: how many to run.
        threads: how many cores step the worlds; by default all.
        on_episode: is given each episode as it ends.
    """
    found = evaluate(entry.id, policy, episodes, SEED, difficulty, config, threads, on_episode)
    summary = found.summary()
    score = suite_of(entry).score
    scores = [_score(each, score.metric) for each in found.episodes] if score else []
    versions = {package: importlib.metadata.version(package) for package in _PACKAGES}
    return Result(
        name=name,
        policy=name_of(policy),
        sha256=weights_digest(entry, policy, config),
        difficulty=difficulty,
        settings=changed_settings(entry, difficulty, config),
        first_seed=str(found.episodes[0].seed),
        versions={
            "fieldgym": fieldgym.__version__,
            "python": platform.python_version(),
            **versions,
        },
        won="".join(str(int(each.succeeded)) for each in found.episodes),
        scores=_rounded(scores),
        first_episodes=_rounded([ending(each) for each in found.episodes[:_REPLAYED]]),
        figures=_rounded({key: summary[key] for key in _FIGURES}),
    )


def weights_digest(entry: Entry, policy: Any, config: TaskConfig) -> str:
    """The SHA-256 of the network that a policy is under these settings, or "" if it is none."""
    path: Path | None = None
    if policy == "pretrained":
        path = next(iter(pretrained.by_fit(entry, config)), None)
    elif isinstance(policy, str):
        path = network_file(policy, entry)
    if path is None:
        return ""
    with opened(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def ending(episode: Episode) -> dict[str, Any]:
    """What a result keeps of each of its first episodes."""
    return {"outcome": episode.outcome, "seconds": episode.seconds, "return": episode.reward}


def _score(episode: Episode, metric: str) -> float | None:
    return episode.figures()[metric] if episode.succeeded else None


def _rounded(tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: _rounded(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [_rounded(value) for value in tree]
    return float(f"{tree:.{_DIGITS}g}") if isinstance(tree, float) else tree
