"""The contract that every task meets, as checks that also run on a user's own task.

    @pytest.mark.parametrize("check", fieldgym.testing.CHECKS)
    def test_contract(check):
        check("mine/Reach-v0")

Each check raises `AssertionError`. They go through the batch face, so they serve teams too.
"""

import copy
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.testing import assert_array_equal

from fieldgym import agents
from fieldgym.envs.core.registry import DIFFICULTIES
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.sim.snapshot import Snapshot

__all__ = ["CHECKS"]

_STEPS = 12
_WARM_UP = 120  # steps of the scripted policy before a snapshot, so that contacts, latches and queues are live


def seeds_decide_everything(id: str) -> None:
    """Equal seeds give equal rollouts whatever ran before, and other seeds give others."""
    env = TaskVectorEnv(id, 2, difficulty="hard", num_threads=1)
    first = _rollout(env, seed=5)
    _play(env, env.reset(seed=99)[0], 30)
    _assert_same(first, _rollout(env, seed=5))
    assert not np.array_equal(first["observation"], _rollout(env, seed=7)["observation"]), (
        "seeds change nothing"
    )


def worlds_are_independent(id: str) -> None:
    """World i of a batch with seed s is a lone world with seed s + i, through autoresets and at any thread count."""
    batch = TaskVectorEnv(id, 3, difficulty="hard", num_threads=2, max_episode_steps=_STEPS // 2)
    actions = _actions(batch)
    together = _rollout(batch, 11, actions)
    lone = TaskVectorEnv(id, 1, difficulty="hard", max_episode_steps=_STEPS // 2)
    for world in range(3):
        alone = _rollout(lone, 11 + world, actions[:, [world]])
        _assert_same(alone, {name: values[:, [world]] for name, values in together.items()})


def resets_leave_other_worlds_alone(id: str) -> None:
    env = TaskVectorEnv(id, 2, difficulty="hard", num_threads=1)
    _play(env, env.reset(seed=2)[0], 5)
    before = env.get_state([0])
    env.reset(options={"reset_mask": np.array([False, True])})
    _assert_same(before.arrays, env.get_state([0]).arrays)


def copies_continue_exactly(id: str) -> None:
    """A snapshot, a snapshot's file, a deep copy and a pickle taken mid-episode continue bit for bit."""
    env = TaskVectorEnv(id, 2, difficulty="hard", num_threads=1)
    observation = _play(env, env.reset(seed=3)[0], _WARM_UP)
    snapshot, twins = env.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = _rollout(env)
    with tempfile.TemporaryDirectory() as folder:
        snapshot.save(Path(folder) / "snapshot.npz")
        loaded = Snapshot.load(Path(folder) / "snapshot.npz")
    _play(env, env.reset(seed=50)[0], 5)
    assert_array_equal(env.set_state(loaded), observation)
    for each in (env, *twins):
        _assert_same(expected, _rollout(each))


def one_state_goes_to_many_worlds(id: str) -> None:
    env = TaskVectorEnv(id, 3, difficulty="hard", num_threads=1)
    _play(env, env.reset(seed=4)[0], 20)
    env.set_state(env.get_state([1]))
    for values in _rollout(env, actions=_actions(env)[:, [0, 0, 0]]).values():
        assert_array_equal(values[:, 0], values[:, 2])


def observations_are_fresh_and_declared(id: str) -> None:
    """Observations fit the space, share no memory, and are not changed by looking twice."""
    env = TaskVectorEnv(id, 2, privileged=True, num_threads=1)
    first, info = env.reset(seed=0)
    kept, kept_info = first.copy(), copy.deepcopy(info)
    second, reward, _, _, second_info = env.step(_actions(env)[0])
    assert env.observation_space.contains(first) and env.observation_space.contains(second)
    assert np.isfinite(env.engine.observations.high).all()
    assert not np.shares_memory(first, second)
    assert_array_equal(first, kept)
    _assert_same(info, kept_info)
    assert {"is_success", "episode_seed", "sim_error", "state"} <= info.keys() == second_info.keys()
    total = sum(values for name, values in second_info.items() if name.startswith("reward_"))
    np.testing.assert_allclose(total, reward.reshape(2, -1).mean(axis=1), atol=1e-9)
    before = env.get_state()
    env.engine.task.observe(), env.engine.task.metrics(), env.engine.task.signals()
    _assert_same(before.arrays, env.get_state().arrays)


def difficulties_share_their_spaces(id: str) -> None:
    envs = [TaskVectorEnv(id, 1, difficulty=level) for level in DIFFICULTIES]
    for env in envs:
        assert (env.observation_space, env.action_space) == (
            envs[0].observation_space,
            envs[0].action_space,
        )
        assert env.observation_space.contains(env.reset(seed=0)[0])


def time_limits_truncate(id: str) -> None:
    """In each autoreset mode the final observation is kept, and `episode_seed` replays the next episode."""
    finals = []
    for mode in AutoresetMode:
        env = TaskVectorEnv(id, 2, mode, num_threads=1, max_episode_steps=2)
        idle = np.zeros(env.action_space.shape or ())
        env.reset(seed=8)
        assert not env.step(idle)[3].any()
        observation, _, terminated, truncated, info = env.step(idle)
        assert truncated.all() and not terminated.any()
        finals.append(
            np.stack(info["final_obs"]) if mode == AutoresetMode.SAME_STEP else observation
        )
        if mode == AutoresetMode.NEXT_STEP:
            observation, reward, terminated, truncated, info = env.step(idle)
            assert not (reward.any() or terminated.any() or truncated.any())
        elif mode == AutoresetMode.DISABLED:
            observation, info = env.reset(options={"reset_mask": truncated})
        assert_array_equal(env.reset(seed=info["episode_seed"].tolist())[0], observation)
        assert_array_equal(finals[-1], finals[0])


def bad_actions_change_nothing(id: str) -> None:
    """Non-finite and wrongly shaped actions are refused, and those out of range are clipped."""
    env = TaskVectorEnv(id, 2, num_threads=1)
    env.reset(seed=0)
    before, good = env.get_state(), _actions(env)[0]
    for bad in (
        np.where(good == good.max(), np.nan, good),
        good * np.inf,
        good[..., :-1],
        good[0],
        "forward",
    ):
        try:
            env.step(bad)
        except ValueError:
            _assert_same(before.arrays, env.get_state().arrays)
        else:
            raise AssertionError(f"the action {bad!r} was accepted")
    beyond = _rollout(env, actions=50 * np.sign(good)[None])
    env.set_state(before)
    _assert_same(beyond, _rollout(env, actions=np.sign(good)[None]))


def divergence_fails_one_world(id: str) -> None:
    env = TaskVectorEnv(id, 2, num_threads=1, privileged=True)
    expected = _rollout(env, seed=6)
    for poison in (np.nan, 1e12):
        env.reset(seed=6)
        env.engine.worlds.field("qvel")[0] = poison
        seen = _rollout(env)
        assert seen["sim_error"][0, 0] and seen["terminated"][0, 0] and not seen["is_success"][0, 0]
        assert not seen["sim_error"][1:].any(), "the world did not recover at its reset"
        for name, values in seen.items():
            assert np.isfinite(values).all(), f"{name} is not finite"
            assert_array_equal(values[:, 1], expected[name][:, 1], name)


def pictures_follow_the_state(id: str) -> None:
    """Rendering works without a display, shows something, and changes nothing."""
    env = TaskVectorEnv(id, 1, render_mode="rgb_array", render_size=(192, 108))
    observation, _ = env.reset(seed=0)
    before, (first,) = env.get_state(), env.render()
    _assert_same(before.arrays, env.get_state().arrays)
    assert first.shape == (108, 192, 3) and first.dtype == np.uint8 and first.std() > 5
    _play(env, observation, 20)
    assert not np.array_equal(first, env.render()[0])
    env.close()


CHECKS: tuple[Callable[[str], None], ...] = (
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
)


def _actions(env: TaskVectorEnv) -> np.ndarray:
    return np.random.default_rng(0).uniform(-1, 1, (_STEPS, *(env.action_space.shape or ())))


def _play(env: TaskVectorEnv, observation: np.ndarray, steps: int) -> np.ndarray:
    policy = agents.load("scripted" if env.engine.entry.scripted else "random", env)
    for _ in range(steps):
        observation, _, terminated, truncated, _ = env.step(policy(observation))
        policy.reset(terminated | truncated)
    return observation


def _rollout(
    env: TaskVectorEnv, seed: int | None = None, actions: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Everything that the environment returns, each as (steps, worlds, ...)."""
    if seed is not None:
        env.reset(seed=seed)
    rows = []
    for action in _actions(env) if actions is None else actions:
        *arrays, info = env.step(action)
        rows.append(
            dict(zip(("observation", "reward", "terminated", "truncated"), arrays, strict=True))
            | info
        )
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}


def _assert_same(first: dict[str, Any], second: dict[str, Any]) -> None:
    assert first.keys() == second.keys()
    for name in first:
        assert_array_equal(first[name], second[name], name)
