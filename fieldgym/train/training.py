"""Training a run to its end, from the start or from its last checkpoint."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed

from fieldgym import agents
from fieldgym.agents.network import interface
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.seeds import training_seed
from fieldgym.io.errors import InputError
from fieldgym.io.extras import require
from fieldgym.io.folders import locked
from fieldgym.io.interrupts import on_interrupt
from fieldgym.train.cloning import dagger, imitate
from fieldgym.train.event_log import EventLog
from fieldgym.train.learner import Learner
from fieldgym.train.recipe import Recipe
from fieldgym.train.run import Description, Run
from fieldgym.train.vec_env import TaskVecEnv

_CHECKPOINT_SECONDS = 15.0
_STEPS_PER_ROW = 8192  # of the learning curve
_EPISODES_PER_ROW = 50

#: Told the phase, how much of it is done, its size, and a remark.
Report = Callable[[str, int, int, str], None]


def train(
    run: Run, description: Description, resume: bool, threads: int | None, report: Report
) -> None:
    """Train until the recipe's number of steps. Ctrl-C saves a checkpoint, then raises `KeyboardInterrupt`."""
    recipe = Recipe().merged(description.recipe)
    env = TaskVecEnv(
        description.task, recipe.learner.worlds, num_threads=threads, config=description.config
    )
    engine = env.engine
    if env.face.pixels:
        raise InputError(
            "`fieldgym train` learns from numbers: for pixels, use a MultiInputPolicy on make_vec_env"
        )
    if recipe.algorithm == "ppo" and recipe.ppo.stagger:
        env.stagger()
    torch.set_num_threads(min(engine.threads, 4))  # small networks gain nothing from more
    about = interface(engine) | {"settings": _own_settings(engine), "command": description.command}
    learner = Learner(
        env, recipe, description.seed % 2**32, about | {"difficulty": description.difficulty}
    )
    checkpoints = run.checkpoints() if resume else []
    teaching = demonstrations = None
    if recipe.clone.dataset and not checkpoints:
        require("data", "--from-dataset")
        from fieldgym.logs.dataset import read_demonstrations

        demonstrations = read_demonstrations(
            recipe.clone.dataset, engine, recipe.clone.successes_only
        )
    elif recipe.clone.teacher and not checkpoints:
        lessons = Engine(engine.entry, engine.task.config, recipe.clone.worlds, threads)
        teaching = (lessons, agents.load(recipe.clone.teacher, lessons))

    with locked(run.folder):
        monitor = Monitor(
            run, learner, learner.load(checkpoints[-1]) if checkpoints else [], report
        )
        run.write_description(description)
        if checkpoints:
            run.publish(checkpoints[-1])
        if demonstrations:
            report("cloning", 0, 1, f"{len(demonstrations[1]):,} steps")
            report("cloning", 1, 1, f"loss {imitate(learner, *demonstrations):.4f}")
        if teaching:
            report("cloning", 0, recipe.clone.rounds, "")
            seed = training_seed(description.seed, "cloning")
            dagger(
                learner,
                *teaching,
                seed,
                lambda done, remark: report("cloning", done, recipe.clone.rounds, remark),
            )
        monitor.checkpoint()
        _learn(run, learner, monitor, description.seed)
        run.draw_curve(
            f"{engine.entry.name}, {description.difficulty}, seed {description.seed}", monitor.rows
        )
    if monitor.interrupted:
        raise KeyboardInterrupt


def _learn(run: Run, learner: Learner, monitor: "Monitor", seed: int) -> None:
    model, done = learner.model, learner.model.num_timesteps
    if done >= learner.recipe.learner.steps:
        return
    first = training_seed(seed, done)
    set_random_seed(first % 2**32)
    learner.env.seed(first)
    model.set_logger(Logger(None, [EventLog(run.folder / "tensorboard")]))
    with on_interrupt(monitor.interrupt):
        model.learn(
            learner.recipe.learner.steps - done,
            monitor,
            log_interval=None,
            reset_num_timesteps=False,
        )
        monitor.finish()


class Monitor(BaseCallback):
    """Keeps the learning curve, writes checkpoints between updates, and holds back what must not learn yet."""

    def __init__(
        self, run: Run, learner: Learner, rows: list[dict[str, float]], report: Report
    ) -> None:
        super().__init__()
        self.rows, self.interrupted = rows, False
        self._run, self._learner, self._report = run, learner, report
        self._first_step = self._row_step = learner.model.num_timesteps
        self._saved_at = time.monotonic()
        self._started = self._saved_at - (rows[-1]["seconds"] if rows else 0.0)
        self._episodes: list[tuple[bool, float]] = []

    def interrupt(self) -> None:
        self.interrupted = True

    def checkpoint(self) -> None:
        steps, existing = self._learner.model.num_timesteps, self._run.checkpoints()
        if not existing or int(existing[-1].name) != steps:
            with self._run.new_checkpoint(steps) as folder:
                self._learner.save(folder, self.rows)
        self._run.write_progress(self.rows)
        self._saved_at = time.monotonic()

    def finish(self) -> None:
        if self._episodes:
            self._add_row()
        self.checkpoint()
        self._tell()

    def _on_rollout_start(self) -> None:
        recipe, model = self._learner.recipe, self._learner.model
        if (
            model.num_timesteps - self._row_step >= _STEPS_PER_ROW
            and len(self._episodes) >= _EPISODES_PER_ROW
        ):
            self._add_row()
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self.checkpoint()
        if recipe.algorithm == "sac":
            filled = model.num_timesteps - self._first_step >= recipe.sac.learning_starts
            model.gradient_steps = recipe.sac.gradient_steps if filled else 0
        elif recipe.clones:
            # An untrained critic's advantages would undo the cloning.
            for parameter in (*self._learner.actor().parameters(), model.policy.log_std):
                parameter.requires_grad_(model.num_timesteps >= recipe.clone.critic_steps)
        self._tell()

    def _on_step(self) -> bool:
        infos = [self.locals["infos"][row] for row in np.flatnonzero(self.locals["dones"])]
        self._episodes += [
            (info["is_success"], info["episode"]["r"]) for info in infos if "episode" in info
        ]
        return not self.interrupted

    def _add_row(self) -> None:
        success, reward = np.mean(self._episodes, axis=0).round(4).tolist()
        self._row_step, seconds = (
            self.model.num_timesteps,
            round(time.monotonic() - self._started, 1),
        )
        counts = {"steps": self._row_step, "seconds": seconds, "episodes": len(self._episodes)}
        self.rows.append(counts | {"success_rate": success, "mean_return": reward})
        self._episodes.clear()
        self.logger.record("rollout/success_rate", success)
        self.logger.record("rollout/ep_rew_mean", reward)
        self.logger.dump(self._row_step)

    def _tell(self) -> None:
        remark = (
            "success {success_rate:.0%}, return {mean_return:.1f}".format(**self.rows[-1])
            if self.rows
            else ""
        )
        total = self._learner.recipe.learner.steps
        self._report("training", min(self.model.num_timesteps, total), total, remark)


def _own_settings(engine: Engine) -> dict[str, Any]:
    """The fixed settings that differ from the task's defaults, which a policy needs again to run."""
    defaults = {leaf.name: leaf.value for leaf in engine.entry.make_config().leaves()}
    leaves = engine.task.config.leaves()
    return {
        leaf.name: leaf.value
        for leaf in leaves
        if leaf.fixed and leaf.value != defaults.get(leaf.name)
    }
