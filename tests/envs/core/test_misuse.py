"""Calls that a user's program gets wrong: each is refused with its cause."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import fieldgym
from fieldgym import agents
from fieldgym.io.errors import InputError
from fieldgym.train import make_vec_env

ID = "fieldgym/PlugInsert-v0"
TEAM_ID = "fieldgym/EVConvoy-v0"


@pytest.fixture(scope="module")
def envs():
    envs = gym.make_vec(ID, 3, num_threads=1)
    envs.reset(seed=0)
    yield envs
    envs.close()


def test_a_policy_takes_the_observation_alone_and_whole(envs):
    policy = agents.load("idle", envs)
    observation, info = envs.reset(seed=0)
    with pytest.raises(InputError, match="pass the observation alone"):
        policy((observation, info))
    with pytest.raises(InputError, match="was loaded for 3 observation"):
        policy(observation[:, :-1])


def test_a_list_of_seeds_has_one_for_each_world(envs):
    with pytest.raises(InputError, match="needs 3 entries, got 2"):
        envs.reset(seed=[1, 2])


def test_a_snapshot_must_fit_the_worlds_that_it_is_set_into(envs):
    snapshot = envs.get_state()
    with pytest.raises(InputError, match="of 3 worlds cannot be set into 2"):
        envs.set_state(snapshot, worlds=[0, 1])
    with pytest.raises(InputError, match="does not select among 3"):
        envs.set_state(snapshot, worlds=[0, 1, 3])
    with pytest.raises(InputError, match="takes a snapshot from get_state, got ndarray"):
        envs.set_state(np.zeros(3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pixels": 1}, "pixels is the side of a square image"),
        ({"pixels": 64.0}, "pixels is the side of a square image"),
        ({"render_size": (0, 10)}, r"render_size must be \(width, height\)"),
        ({"render_size": 64}, r"render_size must be \(width, height\)"),
    ],
)
def test_a_picture_needs_a_possible_size(options, message):
    with pytest.raises(InputError, match=message):
        gym.make(ID, **options)


def test_a_single_agents_task_makes_no_team():
    with pytest.raises(InputError, match="has one agent: use gymnasium.make_vec"):
        fieldgym.make_team_vec(ID, 2)


def test_a_team_steps_after_a_reset_and_with_every_action():
    env = pettingzoo.make("parallel", TEAM_ID)
    actions = {name: np.zeros(env.action_space(name).shape) for name in env.possible_agents}
    with pytest.raises(InputError, match=r"call reset\(\) before step"):
        env.step(actions)
    env.reset(seed=0)
    left_out, _ = actions.popitem()
    with pytest.raises(InputError, match=f"none was given for {left_out}"):
        env.step(actions)


def test_stable_baselines_cannot_single_out_a_world():
    env = make_vec_env(ID, 2, seed=0)
    env.reset()
    with pytest.raises(InputError, match=r"the actions must have shape \(2, "):
        env.step(np.zeros(env.action_space.shape))
    with pytest.raises(InputError, match="leave out `indices`"):
        env.env_method("configure", {"time_limit": 10}, indices=0)
    assert env.get_attr("config")[0].time_limit != 10
