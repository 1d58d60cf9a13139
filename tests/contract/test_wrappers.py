"""Every wrapper that Gymnasium ships runs on our environments, or docs/api.md says why not."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import wrappers

import fieldgym

# Gymnasium compares float32 bounds with the largest float64 in `DtypeObservation`.
pytestmark = pytest.mark.filterwarnings("ignore:overflow:RuntimeWarning:gymnasium.spaces.box")

PICTURES = {"render_mode": "rgb_array", "render_size": (32, 32), "overlay": False}
CANNOT_APPLY = {
    "AtariPreprocessing",
    "DiscretizeObservation",
    "HumanRendering",
    "JaxToNumpy",
    "JaxToTorch",
}
ON_IMAGES = {"GrayscaleObservation", "ResizeObservation"}
DRAWING = {
    *ON_IMAGES,
    "AddRenderObservation",
    "AddWhiteNoise",
    "ObstructView",
    "RecordVideo",
    "RenderCollection",
}


def same(value):
    return value


def arguments(name, shape, folder):
    """What each wrapper needs beyond the environment. `shape` is of one world's observation."""
    return {
        "AddWhiteNoise": (0.1,),
        "ArrayConversion": (np, np),
        "ClipReward": (-1, 1),
        "DelayObservation": (1,),
        "DiscretizeAction": (3, True),
        "DtypeObservation": (np.float64,),
        "FilterObservation": (["obs"],),
        "FrameStackObservation": (2,),
        "MaxAndSkipObservation": (2,),
        "ObstructView": (0.1, 2),
        "RecordVideo": (str(folder / name),),
        "RepeatAction": (2,),
        "RescaleAction": (np.float32(0), np.float32(1)),
        "RescaleObservation": (np.float32(0), np.float32(1)),
        "ReshapeObservation": ((1, *shape),),
        "ResizeObservation": ((16, 16),),
        "StickyAction": (0.5,),
        "TimeLimit": (2,),
        "TransformAction": (same, None),
        "TransformObservation": (same, None),
        "TransformReward": (same,),
        "VectorizeTransformAction": (wrappers.ClipAction,),
        "VectorizeTransformObservation": (wrappers.FlattenObservation,),
        "VectorizeTransformReward": (lambda env: wrappers.ClipReward(env, -1, 1),),
    }.get(name, ())


def stock(module):
    return sorted(set(module.__all__) - CANNOT_APPLY - {"vector"})


def as_images(module, env):
    if module is wrappers:
        return wrappers.AddRenderObservation(env)
    single = gym.spaces.Box(0, 255, (32, 32, 3), np.uint8)
    space = gym.vector.utils.batch_space(single, env.num_envs)
    return module.TransformObservation(env, lambda _: np.stack(env.render()), space, single)


def in_a_dict(module, env):
    space = gym.spaces.Dict(obs=env.observation_space)
    if module is wrappers:
        return module.TransformObservation(env, lambda values: {"obs": values}, space)
    single = gym.spaces.Dict(obs=env.single_observation_space)
    return module.TransformObservation(env, lambda values: {"obs": values}, space, single)


def run(module, name, env, shape, folder):
    """Through the end of an episode, which lasts two steps."""
    if name in ON_IMAGES:
        env = as_images(module, env)
    elif name == "FilterObservation":
        env = in_a_dict(module, env)
    wrapped = getattr(module, name)(env, *arguments(name, shape, folder))
    wrapped.action_space.seed(0)
    wrapped.reset(seed=0)
    ended = False
    for _ in range(2):
        action = wrapped.action_space.sample()
        action = torch.as_tensor(action) if name == "NumpyToTorch" else action
        observation, reward, terminated, truncated, _ = wrapped.step(action)
        assert np.isfinite(np.asarray(reward)).all(), name
        assert name == "NumpyToTorch" or observation in wrapped.observation_space, name
        ended |= np.asarray(terminated | truncated).all()
    assert ended, name
    if name == "RecordVideo":
        wrapped.close()


def chosen(module, id):
    """Drawing is slow and the same for every task, so one task and one team stand for all."""
    draws = id.endswith(("EVDriveCycle-v0", "TunnelSearch-v0"))
    return [name for name in stock(module) if draws or name not in DRAWING]


def test_single_wrappers(gym_id, tmp_path):
    env = gym.make(gym_id, disable_env_checker=True, **PICTURES).unwrapped
    env.configure({"time_limit": 2 * env.dt})
    for name in chosen(wrappers, gym_id):
        env.render_mode = "rgb_array" if name in DRAWING else None
        run(wrappers, name, env, env.observation_space.shape, tmp_path)


def test_vector_wrappers(any_id, tmp_path):
    if any_id in gym.registry:
        envs = gym.make_vec(any_id, 2, num_threads=1, **PICTURES)
    else:
        envs = fieldgym.make_team_vec(any_id, 2, num_threads=1, shared_reward=True, **PICTURES)
    envs.configure({"time_limit": 2 * envs.dt})
    for name in chosen(wrappers.vector, any_id):
        run(wrappers.vector, name, envs, envs.single_observation_space.shape, tmp_path)


def test_a_teams_statistics_are_of_the_mean_over_its_agents():
    each = fieldgym.make_team_vec("EVConvoy-v0", 2, max_cycles=1)
    shared = fieldgym.make_team_vec("EVConvoy-v0", 2, max_cycles=1, shared_reward=True)
    shared = wrappers.vector.RecordEpisodeStatistics(shared)
    each.reset(seed=0)
    shared.reset(seed=0)
    action = each.action_space.sample()
    expected = each.step(action)[1].mean(axis=1)
    np.testing.assert_array_equal(shared.step(action)[4]["episode"]["r"], expected)


@pytest.mark.parametrize(
    ("keywords", "steps"),
    [
        ({}, 200),
        ({"time_limit": 30}, 300),
        ({"time_limit": (10, 30)}, 300),
        ({"max_episode_steps": 50}, 50),
    ],
)
def test_wrappers_find_the_length_of_an_episode(keywords, steps):
    env = gym.make("fieldgym/PlugInsert-v0", **keywords)
    assert wrappers.TimeAwareObservation(env).max_timesteps == steps


def test_the_manual_names_the_wrappers_that_cannot_apply():
    page = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in CANNOT_APPLY if f"`{name}`" not in page] == []
