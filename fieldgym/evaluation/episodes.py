"""Running a policy over a fixed list of episodes."""

import contextlib
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from fieldgym import agents
from fieldgym.agents.loading import name_of
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.info import outcome_of
from fieldgym.envs.core.registry import Entry, lookup
from fieldgym.envs.core.runner import Step
from fieldgym.envs.core.seeds import evaluation_seed
from fieldgym.envs.core.task import Task, TaskConfig
from fieldgym.evaluation.results import Episode, Evaluation
from fieldgym.io.errors import InputError, unknown
from fieldgym.sim.arrays import Floats, Ints

_WORLDS = 64  # more would be no faster, and would idle while the last episodes finish
_CLOCK_DECIMALS = 9  # so that three steps of 0.1 s are 0.3 s


def evaluate(
    id: str,
    policy: Any,
    episodes: int = 200,
    seed: int = 0,
    difficulty: str = "standard",
    config: Any = None,
    num_threads: int | None = None,
    on_episode: Callable[[Episode], None] | None = None,
    on_step: Callable[[Ints, Floats], None] | None = None,
) -> Evaluation:
    """Run a fixed list of episodes, each to its end, so that short ones do not crowd out long ones.

    Args:
        id: the task, with or without "fieldgym/".
        policy: anything that `agents.load` takes, such as "scripted" or a run folder.
        episodes: how many to run.
        seed: chooses the episodes, none of which training uses.
        difficulty: "easy", "standard" or "hard".
        config: settings to lay over the difficulty's. A range is drawn anew for each episode.
        num_threads: how many cores step the worlds; by default all.
        on_episode: is given each episode as it ends.
        on_step: is given the seed of each world's episode, and the actions about to be taken.
    """
    if episodes < 1:
        raise InputError(f"episodes must be at least 1, got {episodes}")
    entry = lookup(id)
    settings = entry.make_config(difficulty, config)
    engine = Engine(entry, settings, min(episodes, _WORLDS), num_threads)

    finished: dict[int, Episode] = {}
    with contextlib.closing(engine):
        agent = agents.load(policy, engine, seed)
        for episode in _play(engine, agent, evaluation_seed(seed), episodes, on_step):
            finished[episode.seed] = episode
            if on_episode:
                on_episode(episode)

    in_order = [finished[episode_seed] for episode_seed in sorted(finished)]
    return Evaluation(entry.id, name_of(policy), difficulty, seed, in_order, engine.config.ranges())


def require_loadable(entry: Entry, config: TaskConfig, policies: Iterable[Any]) -> None:
    """Refuse now any policy that `evaluate` would refuse only after the others have run."""
    with warnings.catch_warnings(action="ignore"):  # `evaluate` gives them
        engine = Engine(entry, config, 1, 1)
        for policy in policies:
            agents.load(policy, engine)


def _play(
    engine: Engine,
    agent: agents.Policy,
    first_seed: int,
    count: int,
    on_step: Callable[[Ints, Floats], None] | None,
) -> Iterator[Episode]:
    """The `count` episodes whose seeds count up from `first_seed`, each as it ends."""
    # The number of each world's episode. One of `count` or more only fills the batch.
    numbers = np.arange(engine.count)
    returns = np.zeros(engine.count)
    remaining = count
    observation = engine.present(engine.reset(seed=first_seed))

    while remaining:
        action = agent(observation)
        if on_step:
            on_step(first_seed + numbers, action)
        step = engine.step(action)
        observation = engine.present(step)
        returns += step.reward.reshape(engine.count, -1).mean(axis=1)
        ended = step.terminated | step.truncated
        if not ended.any():
            continue

        for world in np.flatnonzero(ended).tolist():
            if numbers[world] < count:
                remaining -= 1
                yield _ended_episode(engine, step, world, float(returns[world]))
            numbers[world] = numbers.max() + 1
            returns[world] = 0.0
        restart = engine.reset(ended, (first_seed + numbers).tolist())
        observation = engine.present(restart)
        agent.reset(ended)


def _ended_episode(engine: Engine, step: Step, world: int, reward: float) -> Episode:
    """The episode that `step` has just ended in a world."""
    task = engine.blueprint
    outcome = outcome_of(step.info, world)
    metrics = {name: float(step.info[name][world]) for name in task.metrics()}

    keeps_timeline = type(task).timeline is not Task.timeline
    stage = ""
    if outcome == "sim_error":
        void_metrics = tuple(metrics)  # `info` holds zeros for a world that has diverged
    else:
        void_metrics = _unmet_conditions(engine, step, world)
        if task.stages:
            stage = task.stages[int(metrics["stage"])]

    return Episode(
        seed=int(step.info["episode_seed"][world]),
        outcome=outcome,
        stage=stage,
        reward=reward,
        seconds=round(float(engine.steps[world] * task.dt), _CLOCK_DECIMALS),
        metrics=metrics,
        drawn={name: float(values[world]) for name, values in engine.drawn().items()},
        void_metrics=void_metrics,
        timeline=tuple(task.timeline(engine.get_state([world]).arrays)) if keeps_timeline else (),
    )


def _unmet_conditions(engine: Engine, step: Step, world: int) -> tuple[str, ...]:
    """The metrics whose condition in `Task.metric_conditions` does not hold in a world."""
    unmet = []
    for metric, key in engine.blueprint.metric_conditions.items():
        if key not in step.info:
            raise unknown("key of info in metric_conditions", key, step.info)
        if not step.info[key][world]:
            unmet.append(metric)
    return tuple(unmet)
