"""A cost that the learner pays beside the task's reward, such as one on a peak load."""

from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from fieldgym.envs.core.engine import Engine
from fieldgym.io.errors import InputError
from fieldgym.train.recipe import CostRecipe


class PeakCost(VecEnvWrapper):
    """Takes from each reward what the step added to the episode's worst value of a measure.

    `info["episode"]`, and so the learning curve, keeps the task's own return.

    Args:
        env: the batch to learn in.
        engine: the one behind it.
        recipe: the measure and its price.
        steps: tells the agent steps of the run so far.
    """

    def __init__(
        self, env: VecEnv, engine: Engine, recipe: CostRecipe, steps: Callable[[], int]
    ) -> None:
        super().__init__(env)
        with np.errstate(all="ignore"):  # no world has started
            metrics = engine.blueprint.metrics()
        measures = [name for name, values in metrics.items() if np.ndim(values) == 1]
        if recipe.measure not in measures:
            raise InputError(
                f"cost.measure must be one of {', '.join(measures)}, got {recipe.measure!r}"
            )
        self._recipe = recipe
        self._steps = steps
        self._paid_for = np.full(env.num_envs, recipe.free)

    def reset(self) -> Any:
        self._paid_for[:] = self._recipe.free
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        recipe = self._recipe
        observations, rewards, dones, infos = self.venv.step_wait()
        worst = np.fmax(self._paid_for, [info[recipe.measure] for info in infos])
        weight = recipe.weight * min(self._steps() / recipe.steps, 1.0)
        cost = weight * (worst - self._paid_for)
        self._paid_for = np.where(dones, recipe.free, worst)
        return observations, rewards - cost.astype(rewards.dtype), dones, infos
