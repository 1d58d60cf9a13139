"""Training a run to its end, from the start or from its last checkpoint."""

import contextlib
import dataclasses
import functools
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed

from fieldgym import agents
from fieldgym.agents.network import FILE_NAME, interface
from fieldgym.agents.trained_settings import trained_settings
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.seeds import training_seed
from fieldgym.envs.core.task import TaskConfig
from fieldgym.io.errors import InputError, NewerFormatError, unknown
from fieldgym.io.extras import require
from fieldgym.io.interrupts import on_interrupt
from fieldgym.io.spreadsheets import write_csv
from fieldgym.sim.arrays import Floats
from fieldgym.train.cloning import Round, dagger, imitate, round_count
from fieldgym.train.curriculum import Curriculum
from fieldgym.train.curve import draw_curve
from fieldgym.train.event_log import EventLog
from fieldgym.train.learner import Learner, Progress
from fieldgym.train.monitor import Monitor, Report
from fieldgym.train.run import Description, Run
from fieldgym.train.vec_env import TaskVecEnv
from fieldgym.train.warm_start import start_from

_MOST_TORCH_THREADS = 4  # small networks gain nothing from more
_LIBRARY_SEEDS = 2**32  # NumPy's global generator takes no larger one


def train(
    run: Run, description: Description, config: TaskConfig, threads: int | None, report: Report
) -> None:
    """Train until the recipe's number of steps, from the last checkpoint if there is one.

    Ctrl-C saves a checkpoint, then raises `KeyboardInterrupt`.

    Args:
        run: the folder, which the caller has `opened`.
        description: what to write into it, with the seed and the recipe.
        config: the task's settings.
        threads: how many to use, by default all cores.
        report: is told of the progress.
    """
    recipe = description.recipe
    env = TaskVecEnv(
        description.task,
        recipe.learner.worlds,
        num_threads=threads,
        config=config,
        privileged=recipe.needs_true_state,
    )
    with contextlib.closing(env):
        learner = _make_learner(env, description)
        # All that can be refused comes before the first write.
        curriculum = Curriculum(env.engine, recipe.curriculum, description.difficulty)
        checkpoints = run.checkpoints()
        progress = _restore(learner, checkpoints) if checkpoints else Progress([])
        if recipe.start_from and not checkpoints:
            sources = start_from(learner, recipe.start_from)
            description = dataclasses.replace(description, started_from=sources)
        if description.started_from:
            learner.about["started_from"] = description.started_from
        clone = None if checkpoints else _prepare_cloning(learner, env.engine, description)

        run.write_description(description)
        if checkpoints:
            _publish_last_checkpoint(run)
        curriculum.steps = progress.curriculum_steps
        curriculum.advance(0)
        monitor = Monitor(run, learner, curriculum, progress.curve, report)
        try:
            if clone:
                clone(run, report)
            monitor.checkpoint()
            _learn(run, learner, monitor, description.seed)
        except (ValueError, RuntimeError):  # how PyTorch and the environment refuse a NaN
            monitor.require_finite()
            raise
    title = f"{env.engine.entry.name}, {description.difficulty}, seed {description.seed}"
    draw_curve(run.folder / "curve.png", title, monitor.rows)
    if monitor.interrupted:
        raise KeyboardInterrupt
    if curriculum.level < 1:
        print(
            f"The curriculum reached only level {curriculum.level:.2f} of 1: "
            "the policy has not trained at the run's own settings.",
            file=sys.stderr,
        )


def _make_learner(env: TaskVecEnv, description: Description) -> Learner:
    recipe = description.recipe
    if recipe.family == "ppo" and recipe.ppo.stagger:
        env.stagger()
    if recipe.family == "ppo" and recipe.ppo.deadline:
        env.end_at_time_limit()
    torch.set_num_threads(min(env.engine.threads, _MOST_TORCH_THREADS))
    about = {
        **interface(env.engine),
        **trained_settings(env.engine, description.settings.files),
        "command": description.command,
        "difficulty": description.difficulty,
    }
    if recipe.borrows:
        about["borrows"] = True
    for name in recipe.clone.ignored:
        if name not in env.engine.observations.slices:
            raise unknown("channel in clone.ignored", name, env.engine.observations.slices)
    return Learner(env, recipe, description.seed % _LIBRARY_SEEDS, about)


def _restore(learner: Learner, checkpoints: list[Path]) -> Progress:
    last = checkpoints[-1]
    try:
        return learner.load(last)
    except NewerFormatError:
        raise
    except InputError as error:
        if len(checkpoints) == 1:
            raise InputError(f"{error}.\nThe run has no earlier checkpoint.") from None
        raise InputError(
            f"{error}.\nRemove {last} to resume from the checkpoint before it."
        ) from None


def _publish_last_checkpoint(run: Run) -> None:
    kept = run.set_aside_newer_policy()
    if kept:
        print(f"The run's policy is newer than its checkpoints: kept as {kept}", file=sys.stderr)
    run.publish(run.checkpoints()[-1])


def _prepare_cloning(
    learner: Learner, engine: Engine, description: Description
) -> Callable[[Run, Report], None] | None:
    """Load the recipe's dataset or teacher, if it has one, and return what clones it."""
    recipe = description.recipe.clone
    if recipe.dataset:
        require("data", "--from-dataset")
        from fieldgym.logs.demonstrations import read_demonstrations

        observations, actions = read_demonstrations(
            recipe.dataset, engine, recipe.successes_only, learner.senses.recall
        )
        return functools.partial(_clone_dataset, learner, observations, actions)
    if recipe.teacher:
        classroom = Engine(engine.entry, engine.config, recipe.worlds, engine.threads)
        teacher = agents.load(recipe.teacher, classroom)
        seed = training_seed(description.seed, "cloning")
        return functools.partial(_clone_teacher, learner, classroom, teacher, seed)
    return None


def _clone_dataset(
    learner: Learner, observations: Floats, actions: Floats, _: Run, report: Report
) -> None:
    report("cloning", 0, 1, f"{len(actions):,} steps")
    loss = imitate(learner, observations, actions)
    report("cloning", 1, 1, f"loss {loss:.4f}")


def _clone_teacher(
    learner: Learner, classroom: Engine, teacher: agents.Policy, seed: int, run: Run, report: Report
) -> None:
    total = round_count(learner)
    report("cloning", 0, total, "")
    rounds: list[Round] = []
    seconds: list[float] = []
    began_at = time.monotonic()
    with contextlib.closing(classroom):
        for each in dagger(learner, classroom, teacher, seed):
            rounds.append(each)
            seconds.append(time.monotonic() - began_at)
            if learner.is_finite():
                run.cloning.mkdir(exist_ok=True)
                learner.network().save(run.cloning / FILE_NAME)
                _write_rounds(run.cloning / "rounds.csv", rounds, seconds)
            score = f"{sum(each.successes)} of {len(each.successes)} episodes succeeded"
            remark = score if each.loss is None else f"loss {each.loss:.4f}, {score}"
            report("cloning", len(rounds), total, remark)


def _write_rounds(path: Path, rounds: list[Round], seconds: list[float]) -> None:
    rows = [
        {
            "teacher_share": round(each.teacher_share, 3),
            "episodes": len(each.successes),
            "successes": sum(each.successes),
            "seconds": round(elapsed, 1),
            "loss": "" if each.loss is None else round(each.loss, 5),
            **{f"error_{column}": round(error, 6) for column, error in each.errors.items()},
        }
        for each, elapsed in zip(rounds, seconds, strict=True)
    ]
    columns = list(rows[-1])  # an estimator has no errors before it first learns
    write_csv(path, columns, ([row.get(name, "") for name in columns] for row in rows))


def _learn(run: Run, learner: Learner, monitor: Monitor, seed: int) -> None:
    remaining = learner.recipe.learner.steps - learner.steps
    if remaining <= 0:
        return
    first_seed = training_seed(seed, learner.steps)
    set_random_seed(first_seed % _LIBRARY_SEEDS)
    learner.env.seed(first_seed)
    learner.model.set_logger(Logger(None, [EventLog(run.folder / "tensorboard")]))
    with on_interrupt(monitor.interrupt):
        learner.model.learn(remaining, monitor, log_interval=None, reset_num_timesteps=False)
        monitor.finish()
