import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env as plain_vec_env

from fieldgym import agents
from fieldgym.train import make_vec_env

ID = "fieldgym/PlugInsert-v0"


def test_it_equals_stable_baselines_own_vec_env():
    ours = make_vec_env(ID, 2, seed=3, time_limit=0.3)
    theirs = plain_vec_env(lambda: gym.make(ID, time_limit=0.3), 2, seed=3)
    observation, policy = ours.reset(), agents.load("scripted", ours)
    np.testing.assert_array_equal(observation, theirs.reset())
    for _ in range(6):
        action = policy(observation)
        (observation, *arrays, infos), (*expected, their_infos) = (
            ours.step(action),
            theirs.step(action),
        )
        np.testing.assert_equal([observation, *arrays], expected)
    for key in ("terminal_observation", "TimeLimit.truncated", "is_success", "episode_seed"):
        np.testing.assert_array_equal(infos[1][key], their_infos[1][key])
    assert infos[1]["episode"] == pytest.approx(
        {key: their_infos[1]["episode"][key] for key in "rl"}, abs=1e-5
    )


def test_a_curriculum_reaches_the_batch():
    env = make_vec_env(ID, 2)
    env.env_method("configure", {"time_limit": 0.1})
    env.reset()
    assert env.step(np.zeros((2, 6)))[2].all()


def test_staggering_cuts_only_the_first_episodes_and_does_not_count_them():
    env = make_vec_env(ID, 4, seed=0, time_limit=0.8)
    env.stagger()
    env.reset()
    ends = [[] for _ in range(4)]
    for step in range(1, 17):
        _, _, done, infos = env.step(np.zeros((4, 6)))
        for world in np.flatnonzero(done):
            assert infos[world]["TimeLimit.truncated"]
            ends[world].append((step, "episode" in infos[world]))
    assert ends == [
        [(2, False), (10, True)],
        [(4, False), (12, True)],
        [(6, False), (14, True)],
        [(8, True), (16, True)],
    ]
