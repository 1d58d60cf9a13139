"""Success rates over a fixed list of episodes."""

import collections
import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fieldgym import agents
from fieldgym.envs.core.engine import Engine, Step
from fieldgym.envs.core.info import outcome_of
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.seeds import evaluation_seed
from fieldgym.io.errors import InputError

_WORLDS = 64  # more would be no faster, and would idle while the last episodes finish
_Z_95 = 1.959964


@dataclasses.dataclass(frozen=True)
class Episode:
    """`outcome` is "success", "timeout", "sim_error", or one of the task's causes of failure."""

    seed: int
    outcome: str
    stage: str
    reward: float
    seconds: float
    metrics: dict[str, float]


@dataclasses.dataclass(frozen=True)
class Evaluation:
    task: str
    policy: str
    difficulty: str
    seed: int
    episodes: list[Episode] = dataclasses.field(repr=False)

    @property
    def success_rate(self) -> float:
        return sum(episode.outcome == "success" for episode in self.episodes) / len(self.episodes)

    def summary(self) -> dict[str, Any]:
        """What `fieldgym eval --json` prints. Metrics are means over all episodes, and over the successes."""
        failed = [episode for episode in self.episodes if episode.outcome != "success"]
        stages = collections.Counter(episode.stage for episode in failed if episode.stage)
        return {
            "id": self.task,
            "policy": self.policy,
            "difficulty": self.difficulty,
            "seed": self.seed,
            "episodes": len(self.episodes),
            "success_rate": self.success_rate,
            "interval": wilson_interval(self.success_rate, len(self.episodes)),
            "failures": dict(
                collections.Counter(episode.outcome for episode in failed).most_common()
            ),
            "failures_by_stage": dict(stages.most_common()),
            "metrics": _means(self.episodes),
            "success_metrics": _means(
                [episode for episode in self.episodes if episode.outcome == "success"]
            ),
        }


def evaluate(
    id: str,
    policy: str,
    episodes: int = 200,
    seed: int = 0,
    difficulty: str = "standard",
    config: Any = None,
    num_threads: int | None = None,
    on_episode: Callable[[Episode], None] | None = None,
) -> Evaluation:
    """Run each of `episodes` episodes to its end, so that short ones do not crowd out long ones."""
    if episodes < 1:
        raise InputError(f"episodes must be at least 1, got {episodes}")
    entry = lookup(id)
    engine = Engine(
        entry, entry.make_config(difficulty, config), min(episodes, _WORLDS), num_threads
    )
    agent, first = agents.load(policy, engine, seed), evaluation_seed(seed)
    playing = np.arange(
        engine.count
    )  # each world's episode number; beyond `episodes`, it only fills the batch
    returns, finished = np.zeros(engine.count), dict[int, Episode]()
    observation = engine.reset(seed=first).observation
    while len(finished) < episodes:
        step = engine.step(agent(observation))
        observation, ended = step.observation, step.terminated | step.truncated
        returns += step.reward.reshape(engine.count, -1).mean(axis=1)
        if not ended.any():
            continue
        for world in np.flatnonzero(ended).tolist():
            if playing[world] < episodes:
                episode = finished[int(playing[world])] = _episode(
                    engine, step, world, returns[world]
                )
                if on_episode:
                    on_episode(episode)
            playing[world], returns[world] = playing.max() + 1, 0.0
        observation[ended] = engine.reset(ended, (first + playing).tolist()).observation[ended]
        agent.reset(ended)
    return Evaluation(
        entry.id, str(policy), difficulty, seed, [finished[number] for number in range(episodes)]
    )


def wilson_interval(rate: float, count: int) -> tuple[float, float]:
    """Wilson's 95% score interval, which stays honest at rates near 0 and 1."""
    spread = _Z_95**2 / count
    half = _Z_95 * math.sqrt(rate * (1 - rate) / count + spread / (4 * count))
    low, high = ((rate + spread / 2 + sign * half) / (1 + spread) for sign in (-1, 1))
    return min(max(low, 0.0), rate), max(min(high, 1.0), rate)


def _episode(engine: Engine, step: Step, world: int, reward: float) -> Episode:
    task = engine.task
    metrics = {name: float(step.info[name][world]) for name in task.metrics()}
    stage = task.stages[int(metrics["stage"])] if task.stages else ""
    seed, seconds = (
        int(step.info["episode_seed"][world]),
        round(float(task.steps[world] * task.dt), 9),
    )
    return Episode(seed, outcome_of(step.info, world), stage, float(reward), seconds, metrics)


def _means(episodes: list[Episode]) -> dict[str, float]:
    rows = [
        {"return": episode.reward, "seconds": episode.seconds, **episode.metrics}
        for episode in episodes
    ]
    columns = {
        name: [row[name] for row in rows if math.isfinite(row[name])]
        for name in (rows[0] if rows else ())
    }
    return {name: float(np.mean(values)) for name, values in columns.items() if values}
