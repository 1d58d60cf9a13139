"""Ranges reach each world, hopeless settings warn, and an idle robot is reported as gentle."""

import re
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import fieldgym
from fieldgym import agents
from fieldgym.physics.mating import State
from fieldgym.sim.worlds import Part

MISSIONS = ("PlugMission-v0", "PlugExtract-v0", "PlugPanel-v0")
ON_AXIS = {"start": {"offset": 0, "angle": 0, "distance": (0.1, 0.1)}}


def make(name, worlds=1, **keywords):
    factory = fieldgym.make_team_vec if name == "PlugTeam-v0" else gym.make_vec
    return factory(f"fieldgym/{name}", num_envs=worlds, num_threads=1, **keywords)


class LatchWatch(Part):
    """The most force that each world's latch bore unlocked, and that at which it first locked."""

    def __init__(self, mating):
        self.mating = mating
        self.withstood = np.zeros(len(mating.state))
        self.locked_at = np.full(len(mating.state), np.nan)

    def update(self):
        waiting = np.isnan(self.locked_at)
        locking = waiting & (self.mating.state[:, 0] == State.FIXED)
        self.locked_at[locking] = self.mating.peak_force[locking, 0]
        self.withstood = np.maximum(self.withstood, self.mating.mean_force[:, 0] * waiting)


def test_the_latch_locks_at_the_force_that_was_drawn():
    ranges = {"latency": (0, 0.3), "latch": {"mating_force": (50, 120)}}
    env = make("PlugInsert-v0", 8, difficulty="easy", config=ON_AXIS | ranges)
    policy = agents.load("scripted", env)
    observation, info = env.reset(seed=0)
    drawn = info["latch.mating_force"]
    assert np.ptp(drawn) > 30

    watch = LatchWatch(env.engine.task.mating)
    env.engine.worlds.parts += (watch,)
    for _ in range(150):
        observation, *_ = env.step(policy(observation))
        if not np.isnan(watch.locked_at).any():
            break
    assert (watch.withstood <= drawn).all() and (drawn < watch.locked_at).all()
    assert (watch.locked_at - watch.withstood).max() < 15  # N of rise in one physics step


def test_the_scripted_policy_pushes_hard_enough_for_the_top_of_a_wide_range():
    config = ON_AXIS | {"latch": {"mating_force": (0, 170)}, "force_limit": 400}
    env = make("PlugInsert-v0", 12, difficulty="easy", config=config)
    policy = agents.load("scripted", env)
    observation, info = env.reset(seed=0)
    assert info["latch.mating_force"].max() > 153  # what a push made for the midpoint would reach
    mated = np.zeros(12, bool)
    for _ in range(120):
        observation, *_, info = env.step(policy(observation))
        mated |= info["is_success"]
    assert mated.all()


def range_around(name, value):
    """A modest range that the setting's bounds allow."""
    if name == "link.packets":
        return (2, 20)
    return (0.7 * value, value) if value else (0.01, 0.2)


@pytest.mark.parametrize("name", ["PlugInsert-v0", "PlugPanel-v0", "PlugTeam-v0"])
def test_a_world_with_ranges_equals_one_that_was_built_with_its_drawn_values(name):
    """A setting that `build` bakes in, and `start` does not apply again, would differ."""
    ranged = make(name, 2)
    ranges = {
        leaf.name: range_around(leaf.name, leaf.value)
        for leaf in ranged.engine.config.leaves()
        if not leaf.fixed and type(leaf.value) in (int, float)
    }
    ranged.configure(ranges)
    _, info = ranged.reset(seed=0)
    drawn = {setting: info[setting][1].item() for setting in ranges}
    assert all(drawn[setting] != info[setting][0] for setting in ranges)

    # The same ranges, of no width, keep the random streams in step.
    built = make(name, 2, config={setting: (value, value) for setting, value in drawn.items()})
    built.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (6, *built.action_space.shape))
    for action in actions:
        for ours, theirs in zip(ranged.step(action)[:2], built.step(action)[:2], strict=True):
            np.testing.assert_array_equal(ours[1], theirs[1])
    ours, theirs = (env.get_state().arrays for env in (ranged, built))
    for array in ours:
        np.testing.assert_array_equal(ours[array][1], theirs[array][1], err_msg=array)


@pytest.mark.parametrize("name", MISSIONS)
def test_an_idle_robot_presses_on_nothing(name):
    env = make(name, 4, difficulty="hard")
    env.reset(seed=0)
    task = env.engine.task
    for _ in range(15):
        *_, info = env.step(np.zeros(env.action_space.shape))
        assert not info["peak_force"].any()
        assert not task.signals()["contact force, N"].any()
    assert task.gauge.peak.min() > 5  # the plugs' own weight


def test_a_robot_that_rams_is_reported_with_the_force_that_failed_it():
    env = make("PlugExtract-v0", config={"start": {"bearing": 0, "heading": 0}})
    env.reset(seed=0)
    ahead_and_down = np.r_[np.zeros(6), 1, 0, -0.5, 0, 0]
    for _ in range(200):
        *_, info = env.step(ahead_and_down[None])
        if info["failure_rammed"][0]:
            break
    assert info["peak_force"][0] == env.engine.task.gauge.peak[0] > 200


def test_a_gentle_mating_through_a_held_plug_is_reported():
    env = gym.make("fieldgym/PlugMission-v0", difficulty="easy", config={"latch.mating_force": 20})
    policy = agents.load("scripted", env)
    observation, _ = env.reset(seed=0)
    task = env.unwrapped.engine.task
    for _ in range(900):
        observation, *_ = env.step(policy(observation))
        if task.mating.state[0, 0] == State.FIXED:
            break
    assert task.mating.state[0, 0] == State.FIXED
    assert task.signals()["contact force, N"][0] > 10


@pytest.fixture(scope="module")
def quiet_envs():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        names = ("PlugInsert-v0", "PlugTeam-v0", *MISSIONS)
        return {name: make(name, difficulty="hard") for name in names}


@pytest.mark.parametrize(
    ("name", "config", "cause"),
    [
        ("PlugInsert-v0", {"force_limit": 40}, "force_limit is 40 N"),
        ("PlugInsert-v0", {"force_limit": 55}, "60 N that mating needs .*with variation"),
        ("PlugInsert-v0", {"latch.mating_force": (50, 250)}, "force_limit is 200 N"),
        (
            "PlugInsert-v0",
            {"latch.mating_force": 2e3, "force_limit": 1e5},
            "cannot push hard enough",
        ),
        ("PlugInsert-v0", {"latch.range": 0.05}, "comes no nearer than 0.079 m"),
        ("PlugInsert-v0", {"latch.roll_tolerance": 0}, "is 0 rad"),
        ("PlugTeam-v0", {"time_limit": 1.5}, "only after 2 s"),
        ("PlugMission-v0", {"settle_time": 200}, "settle_time"),
        ("PlugMission-v0", {"force_limit": 15, "latch.mating_force": 5}, "its own weight"),
        ("PlugExtract-v0", {"latch.unmating_force": 900}, "slips from the jaws"),
        ("PlugExtract-v0", {"latch.start_hold_off": 60}, "lets go only after 60 s"),
        ("PlugPanel-v0", {"receptacle_latch.mating_force": 300}, "force_limit is 200 N"),
    ],
)
def test_hopeless_settings_warn_of_their_cause(quiet_envs, name, config, cause):
    env = quiet_envs[name]
    before = env.engine.config
    with pytest.warns(UserWarning) as caught:
        env.configure(config)
    env.configure(before)
    assert any(re.search(cause, str(warning.message)) for warning in caught)


def test_the_warning_comes_at_construction():
    with pytest.warns(UserWarning, match="force_limit is 40 N"):
        make("PlugInsert-v0", force_limit=40)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("PlugExtract-v0", {"latch.mating_force": 300}),
        ("PlugMission-v0", {"latch.unmating_force": 900}),
    ],
)
def test_a_force_that_the_goals_never_meet_is_no_obstacle(quiet_envs, name, config):
    env = quiet_envs[name]
    before = env.engine.config
    env.configure(config)
    assert not list(env.engine.task.obstacles())
    env.configure(before)


def test_a_mission_keeps_the_users_range_of_time_limits():
    env = make("PlugMission-v0", time_limit=(150, 200))
    agents.load(Path(__file__).parents[3] / "examples/missions/single_socket.toml", env)
    assert env.engine.config.time_limit == (150, 200)
