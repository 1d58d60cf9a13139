"""What happens around a learner's updates: its curve, its checkpoints and its warm-up."""

import time
from collections.abc import Callable

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from fieldgym.io.errors import InputError
from fieldgym.train.curve import Row, write_curve
from fieldgym.train.learner import Learner
from fieldgym.train.run import Run

#: Is told the phase, how much of it is done, its size, and a remark.
Report = Callable[[str, int, int, str], None]

_CHECKPOINT_SECONDS = 15.0
# A row of the learning curve covers at least this many of each.
_STEPS_PER_ROW = 8192
_EPISODES_PER_ROW = 50


class DivergedError(InputError):
    """The learner's numbers are no longer finite. The first line of the message names no folder."""


class Monitor(BaseCallback):
    """Keeps the learning curve, writes checkpoints, and holds back what must not learn yet.

    Args:
        run: the folder to write to.
        learner: the learner, restored from the last checkpoint if there is one.
        rows: the learning curve so far.
        report: is told of the progress.
    """

    def __init__(self, run: Run, learner: Learner, rows: list[Row], report: Report) -> None:
        super().__init__()
        self.rows = rows
        self.interrupted = False
        self._run = run
        self._learner = learner
        self._report = report
        self._first_step = learner.steps
        self._last_row_step = learner.steps
        self._saved_at = time.monotonic()
        earlier_seconds = rows[-1]["seconds"] if rows else 0.0
        self._started_at = self._saved_at - earlier_seconds
        # The success and the return of each episode since the last row.
        self._episodes: list[tuple[bool, float]] = []

    def interrupt(self) -> None:
        """Stop learning at the next step."""
        self.interrupted = True

    def require_finite(self) -> None:
        """Raise `DivergedError` if the learner has turned NaN."""
        if self._learner.is_finite():
            return
        saved_steps = self._run.saved_steps()
        kept = "It had no checkpoint yet."
        if saved_steps is not None:
            kept = f"{self._run.folder} keeps the last good checkpoint, of {saved_steps:,} steps."
        raise DivergedError(
            f"the learner turned NaN or infinite by step {self._learner.steps:,}: "
            f"train afresh with a lower learning rate (see --tune).\n{kept}"
        ) from None

    def checkpoint(self) -> None:
        """Save the learner, unless it has turned NaN."""
        self.require_finite()
        if self._run.saved_steps() != self._learner.steps:
            with self._run.new_checkpoint(self._learner.steps) as folder:
                self._learner.save(folder, self.rows)
        write_curve(self._run.folder / "progress.csv", self.rows)
        self._saved_at = time.monotonic()

    def finish(self) -> None:
        """Close the curve and save, after the last update."""
        if self._episodes:
            self._add_row()
        self.checkpoint()
        self._report_progress()

    def _on_rollout_start(self) -> None:
        steps_since_row = self._learner.steps - self._last_row_step
        if steps_since_row >= _STEPS_PER_ROW and len(self._episodes) >= _EPISODES_PER_ROW:
            self._add_row()
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self.checkpoint()
        if self._learner.recipe.algorithm == "sac":
            self._wait_for_replay_buffer()
        elif self._learner.recipe.clones:
            self._wait_for_critic()
        self._report_progress()

    def _on_step(self) -> bool:
        for row in np.flatnonzero(self.locals["dones"]):
            info = self.locals["infos"][row]
            if "episode" in info:  # one that staggering cut short has none
                self._episodes.append((info["is_success"], info["episode"]["r"]))
        return not self.interrupted

    def _wait_for_replay_buffer(self) -> None:
        sac = self._learner.recipe.sac
        is_filled = self._learner.steps - self._first_step >= sac.learning_starts
        self._learner.model.gradient_steps = sac.gradient_steps if is_filled else 0

    def _wait_for_critic(self) -> None:
        """An untrained critic's advantages would undo the cloning."""
        learner = self._learner
        critic_is_ready = learner.steps >= learner.recipe.clone.critic_steps
        for parameter in (*learner.actor().parameters(), learner.model.policy.log_std):
            parameter.requires_grad_(critic_is_ready)

    def _add_row(self) -> None:
        success_rate, mean_return = np.mean(self._episodes, axis=0).round(4).tolist()
        steps = self._learner.steps
        row = {
            "steps": steps,
            "seconds": round(time.monotonic() - self._started_at, 1),
            "episodes": len(self._episodes),
            "success_rate": success_rate,
            "mean_return": mean_return,
        }
        self.rows.append(row)
        self._last_row_step = steps
        self._episodes.clear()
        self.logger.record("rollout/success_rate", success_rate)
        self.logger.record("rollout/ep_rew_mean", mean_return)
        self.logger.dump(steps)

    def _report_progress(self) -> None:
        remark = ""
        if self.rows:
            remark = "success {success_rate:.0%}, return {mean_return:.1f}".format(**self.rows[-1])
        total = self._learner.recipe.learner.steps
        self._report("training", min(self._learner.steps, total), total, remark)
