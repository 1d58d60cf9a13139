import numpy as np
import pytest

from fieldgym import InputError
from fieldgym.train.cost import PeakCost
from fieldgym.train.recipe import CostRecipe
from fieldgym.train.vec_env import TaskVecEnv


def batch():
    env = TaskVecEnv("PlugInsert-v0", 2, num_threads=1, time_limit=0.5)
    env.seed(0)
    return env


@pytest.mark.parametrize(("steps", "weight"), [(25, 0.5), (400, 2.0)])
def test_an_episode_costs_its_peak_beyond_what_is_free(steps, weight):
    recipe = CostRecipe("peak_side_force", free=0.1, weight=2.0, steps=100)
    inner = batch()
    env = PeakCost(inner, inner.engine, recipe, lambda: steps)
    env.reset()
    for speed in (1.0, 0.5):  # the second episode's peak is lower, and is paid for anew
        results = [env.step(np.full((2, 6), speed)) for _ in range(5)]
        _, _, dones, infos = results[-1]
        assert dones.all()
        paid = [info["episode"]["r"] for info in infos] - sum(result[1] for result in results)
        peaks = np.array([info["peak_side_force"] for info in infos])
        assert peaks.min() > 0.1
        assert paid == pytest.approx(weight * (peaks - 0.1), rel=1e-4)


def test_an_unknown_measure_is_refused():
    env = batch()
    with pytest.raises(InputError, match="cost.measure must be one of .*peak_torque"):
        PeakCost(env, env.engine, CostRecipe("torque"), lambda: 0)
