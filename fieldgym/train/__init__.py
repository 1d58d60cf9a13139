"""Training and evaluation. Only what uses Stable-Baselines3 needs the `train` extra."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fieldgym.agents.loading import is_saved_model
from fieldgym.envs.core.registry import lookup
from fieldgym.evaluation import episodes as _episodes
from fieldgym.evaluation.results import Episode, Evaluation
from fieldgym.io.extras import require
from fieldgym.io.text import PathLike

if TYPE_CHECKING:
    from fieldgym.agents.sb3 import Model
    from fieldgym.train.vec_env import TaskVecEnv

__all__ = ["evaluate", "load_model", "make_vec_env"]


def evaluate(
    id: str,
    policy: Any,
    episodes: int = 200,
    seed: int = 0,
    difficulty: str = "standard",
    config: Any = None,
    num_threads: int | None = None,
    on_episode: Callable[[Episode], None] | None = None,
) -> Evaluation:
    """Run a fixed list of episodes, each to its end.

    Args:
        id: the task, with or without "fieldgym/".
        policy: anything that `agents.load` takes, such as "scripted", a run folder, a function or a
            model of Stable-Baselines3; or a path that `load_model` takes.
        episodes: how many to run.
        seed: chooses the episodes, none of which training uses.
        difficulty: "easy", "standard" or "hard".
        config: settings to lay over the difficulty's. A range is drawn anew for each episode.
        num_threads: how many cores step the worlds; by default all.
        on_episode: is given each episode as it ends.
    """
    if isinstance(policy, str | os.PathLike) and is_saved_model(os.fspath(policy), lookup(id)):
        policy = load_model(policy)
    return _episodes.evaluate(
        id, policy, episodes, seed, difficulty, config, num_threads, on_episode
    )


def load_model(path: PathLike, vec_normalize: PathLike | None = None) -> "Model":
    """A model that Stable-Baselines3 or sb3-contrib saved, for `evaluate` and `agents.load`.

    No code in its files is run. A model with a network class of your own is therefore refused:
    load that with Stable-Baselines3, and pass the object.

    Args:
        path: a `.zip` file, or a folder with one, such as a run of RL Zoo.
        vec_normalize: the file of its `VecNormalize`, or "none". By default it is found beside the
            model, under its usual names.
    """
    require_extra(f"{path}, a model of Stable-Baselines3,")
    from fieldgym.train.saved_models import read_model

    return read_model(Path(path).expanduser(), vec_normalize)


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
