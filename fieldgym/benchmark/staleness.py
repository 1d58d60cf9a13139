"""Whether published results still hold. Each function gives the reasons why not, in words."""

import math
from typing import Any

from fieldgym.benchmark.conditions import SEED
from fieldgym.benchmark.measuring import ending, weights_digest
from fieldgym.benchmark.results import Result, Results
from fieldgym.benchmark.rows import results_of
from fieldgym.benchmark.suite import Baseline, suite_of
from fieldgym.envs.core.registry import Entry
from fieldgym.evaluation.episodes import evaluate

_TIME_TOLERANCE = 1e-5  # as a share; a result keeps six digits
_RETURN_TOLERANCE = 1e-3


def of_task(entry: Entry, stored: Results) -> list[str]:
    """Changes to the settings, the first steps and the networks, and rows that have no result."""
    reasons = [
        f"at {difficulty}, {change}"
        for difficulty, conditions in stored.conditions.items()
        for change in conditions.changes(entry, difficulty)
    ]
    for baseline in suite_of(entry).baselines:
        results = results_of(baseline, stored.results)
        measured = {each.difficulty for each in results}
        missing = [each for each in baseline.difficulties if each not in measured]
        reasons += [f"{baseline.name} has no result at {difficulty}" for difficulty in missing]
        reasons += [reason for each in results for reason in of_result(entry, baseline, each)]
    return reasons


def of_result(entry: Entry, baseline: Baseline, result: Result) -> list[str]:
    """Another number of episodes, or another shipped network."""
    reasons = []
    episodes = baseline.episodes or suite_of(entry).episodes
    if len(result.won) != episodes:
        reasons.append(f"{result.name} has {len(result.won)} episodes, not {episodes}")
    if baseline.policy:
        config = entry.make_config(result.difficulty, baseline.settings)
        if weights_digest(entry, baseline.shipped_policy(), config) != result.sha256:
            reasons.append(f"{result.name} at {result.difficulty} was another network")
    return reasons


def replay_differences(
    entry: Entry, result: Result, policy: Any, threads: int | None = None
) -> list[str]:
    """Play a result's first episodes again, and describe each one that ends differently."""
    count = len(result.first_episodes)
    found = evaluate(entry.id, policy, count, SEED, result.difficulty, result.settings, threads)
    differences = []
    for before, episode in zip(result.first_episodes, found.episodes, strict=True):
        now = ending(episode)
        is_alike = (
            now["outcome"] == before["outcome"]
            and math.isclose(now["seconds"], before["seconds"], rel_tol=_TIME_TOLERANCE)
            and math.isclose(now["return"], before["return"], rel_tol=_RETURN_TOLERANCE)
        )
        if not is_alike:
            differences.append(f"seed {episode.seed} ended as {before}, and now as {now}")
    return differences
