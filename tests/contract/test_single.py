import copy
import pickle
import shutil
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from fieldgym.envs.core.registry import entries

SMALL = (96, 54)


def test_the_checkers_pass_without_warnings(gym_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".* is out of date")  # Gymnasium, of a -v0 beside a -v1
        env = gym.make(gym_id)
        check_env(env.unwrapped, skip_render_check=True)
        sb3_check_env(env)
    assert env.spec.max_episode_steps == round(env.unwrapped.config.time_limit / env.unwrapped.dt)


def test_a_single_environment_is_a_world_of_the_batch(gym_id):
    batch, env = gym.make_vec(gym_id, 2, difficulty="hard"), gym.make(gym_id, difficulty="hard")
    observation, info = env.reset(seed=21)
    np.testing.assert_array_equal(batch.reset(seed=20)[0][1], observation)
    assert {type(value) for value in info.values()} <= {bool, int, float}
    batch.action_space.seed(0)
    actions = batch.action_space.sample()
    stepped = batch.step(actions)
    for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        observation, reward, *_, info = each.step(actions[1])
        np.testing.assert_array_equal(stepped[0][1], observation)
        assert (stepped[1][1], {name: stepped[4][name][1] for name in info}) == (reward, info)


def test_async_vectorisation_steps_and_renders(gym_id):
    here = gym.make(gym_id, render_mode="rgb_array", render_size=SMALL)
    observation, _ = here.reset(seed=0)
    frame = here.render()  # a context in the parent is what would hang a forked child
    envs = gym.make_vec(
        gym_id, 1, vectorization_mode="async", render_mode="rgb_array", render_size=SMALL
    )
    np.testing.assert_array_equal(envs.reset(seed=0)[0][0], observation)
    np.testing.assert_array_equal(envs.render()[0], frame)
    assert envs.step(envs.action_space.sample())[1].shape == (1,)
    envs.close()
    here.close()


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_every_render_mode_passes_the_checker_in_a_real_window():
    ids = [entry.id for entry in entries() if not entry.team and entry.id.startswith("fieldgym/")]
    script = f"""
import warnings, gymnasium as gym, fieldgym
from gymnasium.utils.passive_env_checker import env_render_passive_checker
warnings.simplefilter("error")
warnings.filterwarnings("ignore", ".* is out of date")  # Gymnasium, of a -v0 beside a -v1
for id in {ids}:
    for mode in ("human", "rgb_array"):
        env = gym.make(id, render_mode=mode, render_size={SMALL}).unwrapped
        env.reset(seed=0)
        env_render_passive_checker(env)
        env.close()
print("checked")
"""
    command = ["xvfb-run", "-a", "-s", "-screen 0 320x240x24", sys.executable, "-c", script]
    result = subprocess.run(command, capture_output=True, text=True, timeout=400, check=False)
    assert (result.returncode, result.stdout.split()[-1:]) == (0, ["checked"]), (
        result.stdout + result.stderr
    )
