"""The contract that every task meets, as checks that also run on a user's own task.

    @pytest.mark.parametrize("check", fieldgym.testing.CHECKS)
    def test_contract(check):
        check("mine/Reach-v0")

Each check takes an id, and raises `AssertionError`. Further keywords are top-level settings, as in
`check(id, observation="vision")`. They use the vector environment, so they serve teams too.
"""

import contextlib
import copy
import pickle
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.testing import assert_allclose, assert_array_equal

from fieldgym.envs.core.form import ACHIEVED, DESIRED
from fieldgym.envs.core.registry import DIFFICULTIES, lookup
from fieldgym.envs.core.settings import is_among
from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.io.errors import InputError
from fieldgym.io.values import Range
from fieldgym.testing.rollouts import (
    STEPS,
    action_shape,
    as_arrays,
    assert_same,
    assert_snapshot_continues,
    assert_worlds_equal_lone_ones,
    of_world,
    play,
    random_actions,
    reset_and_play,
    roll_out,
    shipped_policy,
    stacked,
)

__all__ = ["CHECKS"]

# Steps of the scripted policy before a snapshot, so that contacts, latches and queues are live.
_WARM_UP_STEPS = 120
_RANGE_WIDTH = 0.05  # as a share of a setting's value
_PICTURE_SIZE = (192, 108)  # pixels
_LEAST_CONTRAST = 5  # the standard deviation of a picture's values, which go from 0 to 255


def seeds_decide_everything(id: str, **settings: Any) -> None:
    """Equal seeds give equal rollouts whatever ran before, and other seeds give others."""
    env = TaskVectorEnv(id, 2, difficulty="hard", num_threads=1, **settings)
    first = roll_out(env, seed=5)
    reset_and_play(env, seed=99, steps=30)
    assert_same(first, roll_out(env, seed=5))

    other = roll_out(env, seed=7)
    observed = [name for name in first if name.startswith("observation")]
    is_same = all(np.array_equal(first[name], other[name]) for name in observed)
    assert not is_same, "seeds change nothing"


def worlds_are_independent(id: str, **settings: Any) -> None:
    """World i of a batch with seed s is a lone world with seed s + i.

    That holds through autoresets, and at any number of threads.
    """
    keywords: dict[str, Any] = {"difficulty": "hard", "max_episode_steps": STEPS // 2, **settings}
    batch = TaskVectorEnv(id, 3, num_threads=2, **keywords)
    assert_worlds_equal_lone_ones(batch, TaskVectorEnv(id, 1, **keywords))


def resets_leave_other_worlds_alone(id: str, **settings: Any) -> None:
    """A reset of some worlds changes nothing in the rest."""
    env = TaskVectorEnv(id, 2, difficulty="hard", num_threads=1, **settings)
    reset_and_play(env, seed=2, steps=5)
    before = env.get_state([0])
    env.reset(options={"reset_mask": np.array([False, True])})
    assert_same(before.arrays, env.get_state([0]).arrays)


def copies_continue_exactly(id: str, **settings: Any) -> None:
    """A snapshot's file, a deep copy and a pickle, taken mid-episode, continue bit for bit."""
    env = TaskVectorEnv(id, 2, difficulty="hard", num_threads=1, **settings)
    observation = reset_and_play(env, seed=3, steps=_WARM_UP_STEPS)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = assert_snapshot_continues(env, observation)
    for twin in twins:
        assert_same(expected, roll_out(twin))


def ranges_keep_worlds_and_snapshots_exact(id: str, **settings: Any) -> None:
    """With a range on `time_limit`, worlds still equal lone worlds, and snapshots continue."""
    dt = lookup(id).make_config("hard", **settings).dt
    shortest = 2 * dt
    longest = (STEPS // 2) * dt  # so that a rollout holds several episodes
    keywords: dict[str, Any] = {"difficulty": "hard", "time_limit": (shortest, longest), **settings}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* cannot be won")  # in so short a time
        batch = TaskVectorEnv(id, 3, num_threads=2, **keywords)
        lone = TaskVectorEnv(id, 1, **keywords)

    limits = assert_worlds_equal_lone_ones(batch, lone)["time_limit"]
    assert shortest <= limits.min() and limits.max() <= longest
    assert len(np.unique(limits)) > batch.num_envs, "each episode must draw its own time limit"

    observation = reset_and_play(batch, seed=3, steps=1)
    assert_snapshot_continues(batch, observation)


def one_state_goes_to_many_worlds(id: str, **settings: Any) -> None:
    """Worlds that are given one snapshot and the same actions stay alike."""
    env = TaskVectorEnv(id, 3, difficulty="hard", num_threads=1, **settings)
    reset_and_play(env, seed=4, steps=20)
    env.set_state(env.get_state([1]))
    same_for_all = random_actions(env)[:, [0, 0, 0]]
    rollout = roll_out(env, actions=same_for_all)
    assert_same(of_world(rollout, 0), of_world(rollout, 2))


def observations_are_fresh_and_declared(id: str, **settings: Any) -> None:
    """Observations fit the space, share no memory, and are not changed by looking twice."""
    env = TaskVectorEnv(id, 2, privileged=True, num_threads=1, **settings)
    first, first_info = env.reset(seed=0)
    kept = copy.deepcopy(as_arrays(first))
    kept_info = copy.deepcopy(first_info)
    second, reward, _, _, second_info = env.step(random_actions(env)[0])

    assert env.observation_space.contains(first)
    assert env.observation_space.contains(second)
    assert np.isfinite(env.engine.observations.high).all()
    for name, values in as_arrays(second).items():
        assert not np.shares_memory(as_arrays(first)[name], values), name
    assert_same(as_arrays(first), kept)
    assert_same(first_info, kept_info)

    assert {"is_success", "episode_seed", "sim_error", "state"} <= first_info.keys()
    assert first_info.keys() == second_info.keys()
    terms = [values for name, values in second_info.items() if name.startswith("reward_")]
    mean_over_agents = reward.reshape(env.num_envs, -1).mean(axis=1)
    assert_allclose(sum(terms), mean_over_agents, atol=1e-9)

    before = env.get_state()
    env.engine.task.observe()
    env.engine.task.metrics()
    env.engine.task.signals()
    assert_same(before.arrays, env.get_state().arrays)


def metric_conditions_name_what_exists(id: str, **settings: Any) -> None:
    """Each entry of `metric_conditions` ties one of the task's metrics to a key of `info`."""
    env = TaskVectorEnv(id, 1, **settings)
    _, info = env.reset(seed=0)
    task = env.engine.task
    for metric, key in task.metric_conditions.items():
        assert metric in task.metrics(), f"there is no metric {metric!r}"
        assert key in info, f"the condition of {metric!r}, {key!r}, is not in info"


def difficulties_share_their_spaces(id: str, **settings: Any) -> None:
    """A policy for one difficulty can be tried on the others."""
    envs = [TaskVectorEnv(id, 1, difficulty=level, **settings) for level in DIFFICULTIES]
    for env in envs:
        assert env.observation_space == envs[0].observation_space
        assert env.action_space == envs[0].action_space
        observation, _ = env.reset(seed=0)
        assert env.observation_space.contains(observation)


def time_limits_truncate(id: str, **settings: Any) -> None:
    """Each autoreset mode keeps the final observation, and `episode_seed` replays what follows."""
    finals = []
    for mode in AutoresetMode:
        env = TaskVectorEnv(id, 2, mode, num_threads=1, max_episode_steps=2, **settings)
        idle = np.zeros(action_shape(env))
        env.reset(seed=8)
        _, _, _, truncated, _ = env.step(idle)
        assert not truncated.any()
        observation, _, terminated, truncated, info = env.step(idle)
        assert truncated.all() and not terminated.any()

        if mode == AutoresetMode.SAME_STEP:
            finals.append(stacked([as_arrays(each) for each in info["final_obs"]]))
        elif mode == AutoresetMode.NEXT_STEP:
            finals.append(as_arrays(observation))
            observation, reward, terminated, truncated, info = env.step(idle)
            assert not (reward.any() or terminated.any() or truncated.any())
        else:
            finals.append(as_arrays(observation))
            observation, info = env.reset(options={"reset_mask": truncated})

        replayed, _ = env.reset(seed=info["episode_seed"].tolist())
        assert_same(as_arrays(replayed), as_arrays(observation))
        assert_same(finals[-1], finals[0])


def bad_actions_change_nothing(id: str, **settings: Any) -> None:
    """Non-finite and wrongly shaped actions are refused, and those out of range are clipped."""
    env = TaskVectorEnv(id, 2, num_threads=1, **settings)
    env.reset(seed=0)
    before = env.get_state()
    good = random_actions(env)[0]

    with_one_nan = np.where(good == good.max(), np.nan, good)
    too_short = good[..., :-1]
    of_one_world = good[0]
    for bad in (with_one_nan, good * np.inf, too_short, of_one_world, "forward"):
        try:
            env.step(bad)
        except ValueError:
            assert_same(before.arrays, env.get_state().arrays)
        else:
            raise AssertionError(f"the action {bad!r} was accepted")

    at_the_limits = np.sign(good)[np.newaxis]
    beyond = roll_out(env, actions=50 * at_the_limits)
    env.set_state(before)
    assert_same(beyond, roll_out(env, actions=at_the_limits))


def divergence_fails_one_world(id: str, **settings: Any) -> None:
    """A world that blows up ends with `sim_error` and recovers, and the other does not notice."""
    env = TaskVectorEnv(id, 2, num_threads=1, privileged=True, **settings)
    expected = roll_out(env, seed=6)
    for poison in (np.nan, 1e12):
        env.reset(seed=6)
        env.engine.worlds.field("qvel")[0] = poison
        seen = roll_out(env)

        poisoned_step = {name: values[0, 0] for name, values in seen.items()}
        assert poisoned_step["sim_error"] and poisoned_step["terminated"]
        assert not poisoned_step["is_success"]
        assert not seen["sim_error"][1:].any(), "the world did not recover at its reset"
        for name, values in seen.items():
            assert np.isfinite(values).all(), f"{name} is not finite"
        assert_same(of_world(seen, 1), of_world(expected, 1))


def pictures_follow_the_state(id: str, **settings: Any) -> None:
    """Rendering works without a display, shows something, and changes nothing."""
    env = TaskVectorEnv(id, 1, render_mode="rgb_array", render_size=_PICTURE_SIZE, **settings)
    observation, _ = env.reset(seed=0)
    before = env.get_state()
    (first,) = env.render()
    assert_same(before.arrays, env.get_state().arrays)

    width, height = _PICTURE_SIZE
    assert first.shape == (height, width, 3)
    assert first.dtype == np.uint8
    assert first.std() > _LEAST_CONTRAST

    play(env, observation, steps=20)
    (later,) = env.render()
    assert not np.array_equal(first, later)
    env.close()


def goal_functions_agree_with_steps(id: str, **settings: Any) -> None:
    """With goals, `compute_reward` and its two relatives give back what each step gave."""
    env = TaskVectorEnv(id, 2, num_threads=1, **settings)
    if not env.engine.form.has_goals:
        return
    policy = shipped_policy(env)
    observation, _ = env.reset(seed=0)
    for _ in range(_WARM_UP_STEPS):
        is_stepped = ~env.engine.ended  # the others only start anew
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        policy.reset(~is_stepped)
        goals = (observation[ACHIEVED], observation[DESIRED], info)
        for name, computed, given in (
            ("reward", env.compute_reward(*goals), reward),
            ("terminated", env.compute_terminated(*goals), terminated),
            ("truncated", env.compute_truncated(*goals), truncated),
        ):
            assert_array_equal(computed[is_stepped], given[is_stepped], f"compute_{name}")


def starts_in_bulk_use_each_worlds_settings(id: str, **settings: Any) -> None:
    """With ranges on all of `read_per_world`, a world starts as its plain values would have it."""
    declared = lookup(id).task_class().read_per_world
    if not declared:
        return
    config = lookup(id).make_config("hard", **settings)
    for name in declared:
        is_known = any(is_among(number, [name]) for number in config.episode_numbers())
        assert is_known, f"{name!r} of read_per_world is no setting that can have a range"

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* cannot be won")
        ranged = _with_ranges(config, declared)
        batch = TaskVectorEnv(id, 3, config=ranged, num_threads=1)
        lone = TaskVectorEnv(id, 1, config=ranged)
        _, drawn = batch.reset(seed=0)
        for world in range(batch.num_envs):
            plain = {name: drawn[name].item(world) for name in ranged.ranges()}
            lone.configure(plain)
            lone.reset(seed=world)
            assert_same(lone.get_state().arrays, batch.get_state([world]).arrays)


#: The checks, as functions of a registered id, and of top-level settings as keywords. Each raises
#: if the task fails it.
CHECKS: tuple[Callable[..., None], ...] = (
    seeds_decide_everything,
    worlds_are_independent,
    resets_leave_other_worlds_alone,
    copies_continue_exactly,
    one_state_goes_to_many_worlds,
    observations_are_fresh_and_declared,
    difficulties_share_their_spaces,
    time_limits_truncate,
    bad_actions_change_nothing,
    divergence_fails_one_world,
    pictures_follow_the_state,
    ranges_keep_worlds_and_snapshots_exact,
    metric_conditions_name_what_exists,
    goal_functions_agree_with_steps,
    starts_in_bulk_use_each_worlds_settings,
)


def _with_ranges(config: TaskConfig, names: frozenset[str]) -> TaskConfig:
    """`config` with a range on each number among `names` that will take one, and on no other."""
    plain = config.drawn({})
    ranged = plain
    for name, value in plain.episode_numbers().items():
        if not is_among(name, names) or value is None or isinstance(value, bool | Range):
            continue
        width = 1 if isinstance(value, int) else _RANGE_WIDTH * (abs(value) or 1)
        for ends in ((value, value + width), (value - width, value)):
            with contextlib.suppress(InputError):  # that end is out of the setting's bounds
                ranged = ranged.merged({name: ends})
                break
    return ranged
