"""Training and evaluation. `make_vec_env` needs the `train` extra; `evaluate` does not."""

from typing import TYPE_CHECKING, Any

from fieldgym.evaluation.episodes import evaluate
from fieldgym.io.extras import require

if TYPE_CHECKING:
    from fieldgym.train.vec_env import TaskVecEnv

__all__ = ["evaluate", "make_vec_env"]


def make_vec_env(
    id: str, n_envs: int = 1, seed: int | None = None, **keywords: Any
) -> "TaskVecEnv":
    """A Stable-Baselines3 `VecEnv` that steps the batch directly.

    Args:
        id: the task's id.
        n_envs: the number of worlds. Each agent of a team is a row of its own.
        seed: world i starts from `seed + i` at the first reset.
        keywords: those of `gym.make`, such as `difficulty` and `config`.
    """
    require_extra("fieldgym.train.make_vec_env")
    from fieldgym.train.vec_env import TaskVecEnv

    env = TaskVecEnv(id, n_envs, **keywords)
    if seed is not None:
        env.seed(seed)
    return env


def require_extra(feature: str) -> None:
    """Say that `feature` needs the `train` extra, if that is not installed."""
    require("train", feature)
