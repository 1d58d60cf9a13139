import warnings

import numpy as np
import pytest

import fieldgym
from fieldgym import InputError, agents
from fieldgym.envs.tunnel.config import TunnelConfig

# Two values of every setting that can differ between worlds.
ENDS = {
    "time_limit": (30.0, 50.0),
    "tiles": (12, 30),
    "loops": (0, 2),
    "artifacts": (3, 6),
    "success_share": (0.1, 1.0),
    "attempts": (6, 20),
    "tolerance": (3.0, 8.0),
    "breadcrumbs": (1, 6),
    "breadcrumb_delay": (0.0, 4.0),
    "beacon_period": (0.1, 2.0),
    "radio.capacity_bps": (2000.0, 20000.0),
    "radio.tx_power_dbm": (10.0, 20.0),
    "radio.noise_floor_dbm": (-90.0, -60.0),
    "radio.antenna_gain_dbi": (0.0, 5.0),
    "radio.extra_loss": (0.0, 0.5),
    "path_loss.l0_db": (35.0, 50.0),
    "path_loss.exponent": (2.0, 3.0),
    "path_loss.fading_var_db2": (0.0, 20.0),
    "path_loss.max_range_m": (30.0, 500.0),
    "path_loss.scaling_factor": (0.5, 2.0),
    "path_loss.range_per_hop_m": (0.0, 5000.0),
    "path_loss.cost_to_exponent": (0.1, 0.5),
    "path_loss.cost_max": (2.0, 10.0),
    "sensors.lidar_range": (20.0, 40.0),
    "sensors.lidar_noise": (0.0, 0.5),
    "sensors.pose_noise": (0.0, 0.5),
    "sensors.detector_range": (8.0, 20.0),
    "sensors.detector_chance": (0.3, 1.0),
    "sensors.detector_noise": (0.1, 0.3),
    "rewards.score": (0.5, 2.0),
    "rewards.find": (0.1, 0.4),
    "rewards.search": (0.01, 0.1),
    "rewards.packet": (0.0, 0.01),
}
SHORT = {"time_limit": 10.0, "tiles": 12, "sensors.lidar_range": 30.0}


def make(config, worlds=1):
    return fieldgym.make_team_vec("TunnelSearch-v0", worlds, num_threads=1, config=config)


def episode(env, seed, policy, steps=100):
    """(steps, worlds, numbers): the observations, the rewards and the successes."""
    observation, _ = env.reset(seed=seed)
    rows = []
    for _ in range(steps):
        step = env.engine.step(policy(observation))
        observation = step.observation
        parts = [observation, step.reward, step.info["is_success"]]
        rows.append(np.hstack([part.reshape(env.num_envs, -1) for part in parts]))
    return np.array(rows)


@pytest.fixture(scope="module")
def policy():
    return agents.load("scripted", make({}))


def test_the_table_has_every_setting_that_can_vary():
    assert set(ENDS) == set(TunnelConfig().episode_numbers())


def test_a_world_with_ranges_runs_as_one_made_with_its_drawn_values(policy):
    batch = make(ENDS, worlds=3)
    together = episode(batch, 5, policy)
    _, info = batch.reset(seed=5)
    for world in range(3):
        drawn = {name: info[name][world].item() for name in ENDS}
        alone = episode(make(drawn), 5 + world, policy)
        np.testing.assert_array_equal(together[:, world], alone[:, 0])


@pytest.mark.parametrize("name", ENDS)
def test_each_setting_takes_effect_after_configure(name, policy):
    low, high = ENDS[name]
    env = make({**SHORT, name: low})
    before = episode(env, 0, policy)
    env.engine.configure({name: high})
    after = episode(env, 0, policy)
    assert not np.array_equal(before, after)
    np.testing.assert_array_equal(after, episode(make({**SHORT, name: high}), 0, policy))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"radio.queue": (0, 2)}, "cannot vary"),
        ({"tiles": (8, 36)}, "8 tiles have room for 1 loops"),
    ],
)
def test_a_range_that_cannot_be_drawn_is_refused(config, message):
    with pytest.raises(InputError, match=message):
        make(config)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"attempts": 3}, "needs 4 scored reports, and attempts is 3"),
        ({"time_limit": 2}, "time_limit is 2"),
        ({"link": "off"}, 'link="off"'),
        ({"radio.extra_loss": 1}, "extra_loss"),
        ({"radio.capacity_bps": 639}, "capacity_bps = 639"),
        ({"radio.tx_power_dbm": -100}, "arrives at -140 dBm"),
    ],
)
def test_settings_that_cannot_be_won_get_a_warning(config, cause):
    with pytest.warns(UserWarning, match=cause):
        make(config)


@pytest.mark.parametrize(
    "config",
    [
        {"attempts": 4},
        {"radio.capacity_bps": 640},
        {"radio.tx_power_dbm": -100, "link": "perfect"},
        {"time_limit": 2, "artifacts": 1},
    ],
)
def test_settings_that_can_just_be_won_get_none(config):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert not list(make(config).engine.task.obstacles())
