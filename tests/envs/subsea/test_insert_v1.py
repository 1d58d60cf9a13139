"""What PlugInsert-v1 demands: its hidden socket, its limits, and its three observations."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from fieldgym import agents, testing
from fieldgym.envs.subsea.insert_channels import TRUTH
from fieldgym.physics.mating import State
from fieldgym.train import evaluate

ID = "fieldgym/PlugInsert-v1"
OWN_CHANNELS = ("joint_position", "joint_velocity", "vehicle_tilt", "vehicle_velocity")
LEAD_IN = 0.009  # m of offset that wetmate's funnel accepts


def batch(count, **keywords):
    env = gym.make_vec(ID, count, num_threads=1, autoreset_mode="Disabled", **keywords)
    observation, _ = env.reset(seed=0)
    return env, observation


def truth(env, channel):
    return env.engine.true_state()[:, TRUTH.slices[channel]]


def play(env, observation, policy):
    """The `info` with which each world's first episode ends."""
    finals = {}
    while len(finals) < env.num_envs:
        observation, _, terminated, truncated, info = env.step(policy(observation))
        ended = terminated | truncated
        for world in np.flatnonzero(ended):
            finals.setdefault(world, {name: values[world] for name, values in info.items()})
        if ended.any():
            observation, _ = env.reset(options={"reset_mask": ended})
    return list(finals.values())


FIXED_IN_PLACE = {
    "placement": {"vehicle": 0, "heading": 0, "socket": 0, "tilt": 0},
    "grip": {"offset": 0, "turn": 0},
}


@pytest.mark.parametrize(
    ("config", "leaks"),
    [({}, False), ({"robot": "bluerov2", "connector": "light"}, False), (FIXED_IN_PLACE, True)],
)
def test_the_robots_own_channels_do_not_give_the_socket_away(config, leaks, fitted_miss):
    env, observation = batch(600, config=config)
    own = np.hstack([observation[:, env.observation_slices[name]] for name in OWN_CHANNELS])
    # The plug's offset from the socket's axis, in the plane of the panel.
    offsets = env.engine.task.mating.relative_pose("socket", "plug")[:, 1:3]
    miss = fitted_miss(own, offsets)
    assert miss < 0.01 if leaks else miss > 0.03


def test_the_estimate_misses_the_funnel_and_the_gripper_hides_the_marker_at_the_end():
    env, observation = batch(24)
    oracle = agents.load("oracle", env)
    slices = env.observation_slices
    errors = np.full(24, np.nan)
    ages = np.full(24, np.nan)
    while np.isnan(ages).any():
        observation, _, terminated, truncated, _ = env.step(oracle(observation))
        true = truth(env, "socket_position")
        error = np.linalg.norm((observation[:, slices["socket_position"]] - true)[:, 1:], axis=1)
        arrives = np.isnan(errors) & (true[:, 0] < env.engine.task.kind.travel)
        errors[arrives] = error[arrives]
        ended = terminated | truncated
        first_end = ended & np.isnan(ages)
        ages[first_end] = observation[first_end, slices["fix_age"].start]
        if ended.any():
            observation, _ = env.reset(options={"reset_mask": ended})
    assert np.sqrt(np.mean(errors**2)) > 2 * LEAD_IN
    assert np.median(ages) > 1


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(("axis", "cause"), [(3, "twisted"), (4, None), (1, None)])
def test_wrenching_a_captured_plug_never_succeeds(axis, cause, direction):
    env, observation = batch(3, config={"start": {"distance": (0.25, 0.25)}})
    oracle = agents.load("oracle", env)
    captured = np.zeros(3, bool)

    def careless(observation):
        captured[...] |= truth(env, "latch")[:, 0] != State.FREE
        action = oracle(observation)
        action[captured, axis] = direction
        return action

    for info in play(env, observation, careless):
        assert info["stage"] >= 2 and not info["is_success"]
        causes = [cause] if cause else ["bent", "side_load"]
        assert any(info[f"failure_{name}"] for name in causes)


@pytest.mark.parametrize(("direction", "cause"), [(1, "rammed"), (-1, "yanked")])
def test_leaning_on_a_locked_plug_or_pulling_at_it_never_succeeds(direction, cause):
    env, observation = batch(3, config={"start": {"distance": (0.25, 0.25)}})
    oracle = agents.load("oracle", env)

    def careless(observation):
        action = oracle(observation)
        action[truth(env, "latch")[:, 0] == State.FIXED, 0] = direction
        return action

    for info in play(env, observation, careless):
        assert info["stage"] == 3 and info[f"failure_{cause}"]


@pytest.mark.parametrize(
    ("policy", "config", "least", "most"),
    [
        ("oracle", {}, 0.9, 1),
        ("proportional", {}, 0, 0.25),
        ("admittance", {}, 0.25, 0.8),
        ("coupled", {}, 0.7, 1),
        ("scripted", {}, 0.7, 1),
        ("pretrained", {}, 0.8, 1),
        ("pretrained", {"observation": "vision"}, 0.7, 1),
        ("pretrained", {"robot": "bluerov2", "connector": "light"}, 0.6, 1),
    ],
)
def test_the_shipped_policies_rank_as_published(policy, config, least, most):
    assert least <= evaluate(ID, policy, 12, config=config, num_threads=1).success_rate <= most


def test_a_failure_names_the_limit_that_was_passed_and_no_other():
    env, observation = batch(4, config={"limits": {"side_force": 2}})
    for info in play(env, observation, agents.load("oracle", env)):
        assert info["failure_side_load"] and info["peak_side_force"] > 2
        assert not (info["failure_bent"] or info["failure_twisted"] or info["failure_rammed"])


def test_flying_at_the_socket_at_full_speed_breaks_something():
    env, observation = batch(8)
    ahead = np.tile([1.0, 0, 0, 0, 0, 0], (8, 1))
    for info in play(env, observation, lambda _: ahead):
        assert not info["is_success"]
        assert any(value for name, value in info.items() if name.startswith("failure_"))


@pytest.mark.parametrize("observation", ["vision", "goal"])
@pytest.mark.parametrize("check", testing.CHECKS)
def test_the_contract_holds_for_the_other_observations(check, observation):
    check(ID, observation=observation)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", ["vision", "goal"])
def test_gymnasiums_checker_passes(observation):
    check_env(gym.make(ID, observation=observation).unwrapped, skip_render_check=True)


def test_vision_has_no_pose_of_the_socket_and_sees_less_in_murky_water():
    contrasts = []
    for turbidity in (0, 9):
        env, observation = batch(4, observation="vision", config={"sea.turbidity": turbidity})
        assert set(observation) == {"image", "depth", "state"}
        assert not [name for name in env.observation_slices if name.startswith(("socket", "fix"))]
        contrasts.append(observation["image"][:, :32].std(axis=(1, 2)).mean())
    assert contrasts[1] < 0.8 * contrasts[0]


def test_a_goal_episode_is_paid_once_for_mating_and_hindsight_pays_for_any_place():
    env = gym.make(ID, observation="goal")
    oracle = agents.load("oracle", env)
    observation, _ = env.reset(seed=0)
    first = observation["achieved_goal"]
    rewards = []
    terminated = truncated = False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(oracle(observation))
        rewards.append(reward)
    assert info["is_success"] and rewards[-1] == 10 and not any(rewards[:-1])
    assert first[0] < -0.1 and abs(observation["achieved_goal"][0]) < 0.06
    places = first + np.array([[0.005, 0, 0, 0], [0.02, 0, 0, 0]])
    assert env.unwrapped.compute_reward(np.tile(first, (2, 1)), places, {}).tolist() == [10, 0]
