"""Pins how each environment behaves: `python tests/released/pin.py FOLDER`.

Run it with the release that is to be pinned. It adds the files that FOLDER lacks, and never
rewrites one. For each id it keeps a short rollout at standard and at hard, and a snapshot from
late in an episode with the steps that follow it. The scripted policy's actions are stored, so a
replay does not depend on that policy.
"""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pettingzoo

import fieldgym
from fieldgym import agents

SEED = 7
ROLLOUT_WORLDS = 2
ROLLOUT_STEPS = 30
STEPS_AFTER_SNAPSHOT = 5
SNAPSHOT_AT = 0.8  # share of the episode, by which plugs are latched and objects are held


def make(task, worlds, difficulty):
    if task in gym.registry:
        return gym.make_vec(task, num_envs=worlds, num_threads=1, difficulty=difficulty)
    return fieldgym.make_team_vec(task, num_envs=worlds, num_threads=1, difficulty=difficulty)


def record(env, policy, observation, steps):
    """Arrays over steps. `observation` has one more row, the first."""
    rows = {"observation": [observation], "action": [], "reward": [], "ended": []}
    for _ in range(steps):
        action = policy(observation).astype(np.float32)
        observation, reward, terminated, truncated, _ = env.step(action)
        policy.reset(terminated | truncated)
        rows["observation"].append(observation)
        rows["action"].append(action)
        rows["reward"].append(reward)
        rows["ended"].append(terminated | truncated)
    return {name: np.array(values) for name, values in rows.items()}


def pin_rollout(task, difficulty, path):
    env = make(task, ROLLOUT_WORLDS, difficulty)
    observation, _ = env.reset(seed=SEED)
    rollout = record(env, agents.load("scripted", env), observation, ROLLOUT_STEPS)
    np.savez_compressed(path, **rollout)


def episode_length(env):
    policy = agents.load("scripted", env)
    observation, _ = env.reset(seed=SEED)
    steps = 0
    ended = False
    while not ended:
        observation, _, terminated, truncated, _ = env.step(policy(observation).astype(np.float32))
        ended = terminated[0] or truncated[0]
        steps += 1
    return steps


def pin_snapshot(task, path):
    env = make(task, 1, "hard")
    length = episode_length(env)
    steps_before = min(int(length * SNAPSHOT_AT), length - STEPS_AFTER_SNAPSHOT - 1)
    policy = agents.load("scripted", env)
    observation, _ = env.reset(seed=SEED)
    observation = record(env, policy, observation, steps_before)["observation"][-1]
    env.get_state().save(path)
    sequel = record(env, policy, observation, STEPS_AFTER_SNAPSHOT)
    np.savez_compressed(path.with_suffix(".sequel.npz"), **sequel)


def pin(task, folder):
    name = task.removeprefix("fieldgym/")
    for difficulty in ("standard", "hard"):
        path = folder / "rollouts" / f"{name}.{difficulty}.npz"
        if not path.exists():
            pin_rollout(task, difficulty, path)
    path = folder / "mid-episode" / f"{name}.npz"
    if not path.exists():
        pin_snapshot(task, path)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "rollouts").mkdir(parents=True, exist_ok=True)
    (folder / "mid-episode").mkdir(exist_ok=True)
    for task in [*gym.registry, *pettingzoo.parallel_registry]:
        if task.startswith("fieldgym/"):
            pin(task, folder)
