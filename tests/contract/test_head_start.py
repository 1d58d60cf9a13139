"""Starts that a large batch makes in advance are those that it would have made on the spot."""

import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from fieldgym.envs.core.head_start import HeadStart
from fieldgym.envs.core.vector import TaskVectorEnv

WORLDS = 8


def test_starts_from_stock_change_nothing(any_id, monkeypatch):
    taken = []
    take = HeadStart.take

    def counting(*arguments):
        taken.append(take(*arguments))
        return taken[-1]

    monkeypatch.setattr(HeadStart, "take", counting)
    keywords = {"difficulty": "hard", "num_threads": 1, "privileged": True}
    ahead = TaskVectorEnv(any_id, WORLDS, "same_step", **keywords)
    on_the_spot = TaskVectorEnv(any_id, WORLDS, "same_step", **keywords)
    assert on_the_spot.engine.task  # whose taking ends the making of starts in advance
    random = np.random.default_rng(0)
    for envs in (ahead, on_the_spot):
        envs.configure({"time_limit": (envs.dt, 6 * envs.dt)})
        envs.reset(seed=0)

    for step in range(10):
        if step == 6:
            for envs in (ahead, on_the_spot):
                envs.configure({"time_limit": (envs.dt, 5 * envs.dt)})
        action = random.uniform(-1, 1, ahead.action_space.shape)
        assert data_equivalence(ahead.step(action), on_the_spot.step(action), exact=True)
    np.testing.assert_equal(ahead.get_state().arrays, on_the_spot.get_state().arrays)
    assert sum(taken) > 3
