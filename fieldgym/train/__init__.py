"""Training and evaluation. `make_vec_env` needs the `train` extra; `evaluate` does not."""

import importlib.util
from typing import TYPE_CHECKING, Any

from fieldgym.evaluation.episodes import evaluate
from fieldgym.io.errors import missing_extra

if TYPE_CHECKING:
    from fieldgym.train.vec_env import TaskVecEnv

__all__ = ["evaluate", "make_vec_env"]


def make_vec_env(
    id: str, n_envs: int = 1, seed: int | None = None, **keywords: Any
) -> "TaskVecEnv":
    """A Stable-Baselines3 `VecEnv` that steps the batch directly. Each agent of a team is one of its rows."""
    require_extra("fieldgym.train.make_vec_env")
    from fieldgym.train.vec_env import TaskVecEnv

    env = TaskVecEnv(id, n_envs, **keywords)
    if seed is not None:
        env.seed(seed)
    return env


def require_extra(feature: str) -> None:
    if not all(
        importlib.util.find_spec(name) for name in ("torch", "stable_baselines3", "tensorboard")
    ):
        raise missing_extra(feature, "train")
