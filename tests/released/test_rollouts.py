"""Released environments behave as they did. `pin.py` made these files, which are never rewritten."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import fieldgym

HERE = Path(__file__).parent
ROLLOUTS = sorted(HERE.glob("*/rollouts/*.npz"))
SEQUELS = sorted(HERE.glob("*/mid-episode/*.sequel.npz"))
SEED = 7
# Another processor rounds differently, and contact magnifies that over a few seconds.
TOLERANCE = {"rtol": 1e-3, "atol": 1e-3}


def make(name, worlds, difficulty):
    task = f"fieldgym/{name}"
    if task in gym.registry:
        return gym.make_vec(task, num_envs=worlds, num_threads=1, difficulty=difficulty)
    return fieldgym.make_team_vec(task, num_envs=worlds, num_threads=1, difficulty=difficulty)


def assert_replays(env, observation, pinned):
    np.testing.assert_allclose(observation, pinned["observation"][0], **TOLERANCE)
    for step, action in enumerate(pinned["action"]):
        observation, reward, terminated, truncated, _ = env.step(action)
        where = f"step {step}"
        expected = pinned["observation"][step + 1]
        np.testing.assert_allclose(observation, expected, err_msg=where, **TOLERANCE)
        np.testing.assert_allclose(reward, pinned["reward"][step], err_msg=where, **TOLERANCE)
        np.testing.assert_array_equal(terminated | truncated, pinned["ended"][step], err_msg=where)


@pytest.mark.parametrize("path", ROLLOUTS, ids=lambda path: path.stem)
def test_a_seed_and_its_actions_give_the_pinned_rollout(path):
    name, difficulty = path.stem.split(".")
    pinned = dict(np.load(path))
    env = make(name, pinned["action"].shape[1], difficulty)
    observation, _ = env.reset(seed=SEED)
    assert_replays(env, observation, pinned)


@pytest.mark.parametrize("path", SEQUELS, ids=lambda path: path.stem)
def test_a_mid_episode_snapshot_goes_on_as_it_did(path):
    name = path.stem.removesuffix(".sequel")
    env = make(name, 1, "hard")
    observation = env.set_state(fieldgym.Snapshot.load(path.with_name(f"{name}.npz")))
    assert_replays(env, observation, dict(np.load(path)))
