"""Running an environment for the contract's checks, and comparing what it gave."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_array_equal

from fieldgym import agents
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.sim.arrays import Floats
from fieldgym.sim.snapshot import Snapshot

#: Everything that an environment returned, by name, each as (steps, worlds, ...).
Rollout = dict[str, np.ndarray]

STEPS = 12  # of a rollout


def assert_worlds_equal_lone_ones(batch: TaskVectorEnv, lone: TaskVectorEnv) -> Rollout:
    """Returns the batch's rollout."""
    seed = 11
    actions = random_actions(batch)
    together = roll_out(batch, seed, actions)
    for world in range(batch.num_envs):
        alone = roll_out(lone, seed + world, actions[:, [world]])
        assert_same(of_world(alone, 0), of_world(together, world))
    return together


def assert_snapshot_continues(env: TaskVectorEnv, observation: Any) -> Rollout:
    """Go on from the state that gave `observation`, then again from its file. Returns the way."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "snapshot.npz"
        env.get_state().save(path)
        snapshot = Snapshot.load(path)
    expected = roll_out(env)

    reset_and_play(env, seed=50, steps=5)
    assert_same(as_arrays(env.set_state(snapshot)), as_arrays(observation))
    assert_same(expected, roll_out(env))
    return expected


def action_shape(env: TaskVectorEnv) -> tuple[int, ...]:
    return env.action_space.shape or ()


def random_actions(env: TaskVectorEnv) -> Floats:
    """(steps, worlds, ...), the same at every call."""
    return np.random.default_rng(0).uniform(-1, 1, (STEPS, *action_shape(env)))


def reset_and_play(env: TaskVectorEnv, seed: int, steps: int) -> Any:
    observation, _ = env.reset(seed=seed)
    return play(env, observation, steps)


def shipped_policy(env: TaskVectorEnv) -> agents.Policy:
    """The scripted policy, or else a random one. With pictures, an oracle comes first."""
    entry = env.engine.entry
    if env.engine.image_channels and "oracle" in entry.baselines:
        return agents.load("oracle", env)
    return agents.load("scripted" if entry.scripted else "random", env)


def play(env: TaskVectorEnv, observation: Any, steps: int) -> Any:
    """Run `shipped_policy`, and return the last observation."""
    policy = shipped_policy(env)
    for _ in range(steps):
        observation, _, terminated, truncated, _ = env.step(policy(observation))
        policy.reset(terminated | truncated)
    return observation


def roll_out(env: TaskVectorEnv, seed: int | None = None, actions: Floats | None = None) -> Rollout:
    """Step from a reset with `seed`, or else from where it is. Actions are random by default."""
    if seed is not None:
        env.reset(seed=seed)
    if actions is None:
        actions = random_actions(env)

    rows = []
    for action in actions:
        observation, reward, terminated, truncated, info = env.step(action)
        rows.append(
            {
                **as_arrays(observation),
                "reward": reward,
                "terminated": terminated,
                "truncated": truncated,
                **info,
            }
        )
    return stacked(rows)


def as_arrays(observation: Any) -> dict[str, np.ndarray]:
    """An observation's arrays by name, whether it is a dict or one array."""
    if isinstance(observation, Mapping):
        return {f"observation[{key}]": values for key, values in observation.items()}
    return {"observation": observation}


def stacked(rows: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}


def of_world(rollout: Rollout, world: int) -> dict[str, np.ndarray]:
    return {name: values[:, world] for name, values in rollout.items()}


def assert_same(first: Mapping[str, np.ndarray], second: Mapping[str, np.ndarray]) -> None:
    assert first.keys() == second.keys()
    for name in first:
        assert_array_equal(first[name], second[name], name)
