import gymnasium as gym
import numpy as np
import pytest

from fieldgym import agents
from fieldgym.io.errors import InputError


def make(worlds=1, **settings):
    return gym.make_vec(
        "fieldgym/TactileGrasp-v0", worlds, num_threads=1, **settings
    ).unwrapped.engine


def play(change=lambda action, info: action, **settings):
    engine = make(objects=["057_racquetball"], mass=(0.2, 0.2), friction=(1, 1), **settings)
    policy, steps = agents.load("scripted", engine), [engine.reset(seed=0)]
    while not (steps[-1].terminated | steps[-1].truncated)[0]:
        steps.append(engine.step(change(policy(steps[-1].observation), steps[-1].info)))
    return steps, policy.named(steps[-1].observation)


def test_every_world_has_its_own_object_at_rest_with_its_real_mass():
    engine = make(72, mass="real")
    engine.reset(seed=0)
    for _ in range(10):
        step = engine.step(np.zeros((72, engine.actions.size)))
    assert set(np.round(1000 * step.info["mass"])) == {18, 29, 33, 47, 25, 58, 41, 46, 94}
    assert np.abs(step.info["height"]).max() < 0.001 and not step.terminated.any()


def test_the_first_observation_says_nothing_of_the_object():
    first, second = (
        make(objects=[name], mass=(mass, mass)).reset(seed=0).observation
        for name, mass in (("014_lemon", 0.05), ("077_rubiks_cube", 0.4))
    )
    np.testing.assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize("tactile", ["force", "events"])
def test_success_takes_two_seconds_at_height_with_the_weight_on_the_hand(tactile):
    steps, seen = play(tactile=tactile)
    assert (
        steps[-1].info["is_success"][0]
        and sum(step.info["height"][0] >= 0.1 for step in steps) == 40
    )
    assert seen["load"][0] == pytest.approx((0, 0, -0.2 * 9.81), abs=0.12)


@pytest.mark.parametrize(("squeeze", "cause"), [(1.0, "crushed"), (-0.3, "dropped")])
def test_squeezing_crushes_and_letting_go_drops(squeeze, cause):
    def change(action, info):
        action[info["stage"] == 3, 8:14] = squeeze
        return action

    last = play(change)[0][-1]
    assert last.info[f"failure_{cause}"][0] and not last.info["is_success"][0]


def test_fingers_that_press_on_each_other_are_felt_but_are_no_load():
    engine = make(load_noise=0)
    engine.reset(seed=0)
    for _ in range(20):
        observation = engine.step([[0] * 8 + [0.5, 0.4, 0.8, 0.4, 0.8, 0.4, 0]]).observation[0]
    slices = engine.observations.slices
    assert (
        observation[slices["pads"]].sum() > 0.5 and np.abs(observation[slices["load"]]).max() < 1e-6
    )


def test_a_range_must_be_in_order():
    with pytest.raises(InputError, match="lowest, highest"):
        make(mass=(0.5, 0.1))


def test_each_world_lifts_and_holds_by_its_own_settings():
    ranges = {"lift": (0.03, 0.1), "hold": (0.2, 1.5), "success_weight": (1, 9)}
    engine = make(4, objects=["057_racquetball"], mass=(0.1, 0.1), friction=(1, 1), **ranges)
    policy = agents.load("scripted", engine)
    step = engine.reset(seed=0)
    drawn = step.info
    running = np.ones(4, bool)
    steps_at_height = np.zeros(4)
    while running.any():
        step = engine.step(policy(step.observation))
        steps_at_height += running & (step.info["height"] >= drawn["lift"])
        ended = running & (step.terminated | step.truncated)
        assert step.info["reward_success"][ended] == pytest.approx(drawn["success_weight"][ended])
        running &= ~ended
    assert steps_at_height.tolist() == np.ceil(drawn["hold"] / 0.05).tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lift": 0.4}, "the hand rises to 0.26 m"),
        ({"hold": 10}, "take at least 10.4 s"),
        ({"crush_base": 0, "crush_ratio": 0.5}, "is crushed by 0.147 N"),
        ({"mass": (20, 30)}, "the hand gives under"),
        ({"objects": ["003_cracker_box"]}, "the hand starts inside it"),
    ],
)
def test_settings_that_cannot_be_won_warn(settings, message):
    with pytest.warns(UserWarning, match=message):
        make(**settings)
