"""What the skin on the subsea gripper adds to a step, in CPU time on one thread.

The same scripted episodes run with and without it, step about, so that a busy machine slows all alike.
"""

import time

import gymnasium as gym
import numpy as np

from fieldgym import agents

KINDS = ("none", "force", "events")
STEPS = 300  # about one mission: flying, grasping, carrying and mating


def seconds(id: str, worlds: int, steps: int) -> np.ndarray:
    envs = [gym.make_vec(id, worlds, num_threads=1, tactile=kind) for kind in KINDS]
    policy, totals = agents.load("scripted", envs[0]), np.zeros(len(KINDS))
    for env in reversed(envs):
        env.reset(seed=0)
        env.step(np.zeros(env.action_space.shape))  # loads the kernels
        observation, _ = env.reset(seed=0)
    for step in range(steps):
        action = policy(observation)
        for number in np.roll(range(len(KINDS)), step):
            started = time.process_time()
            result = envs[number].step(action)
            totals[number] += time.process_time() - started
            if number == 0:
                observation, _, terminated, truncated, _ = result
        policy.reset(terminated | truncated)
    return totals


if __name__ == "__main__":
    for name in ("PlugMission", "PlugExtract", "PlugPanel"):
        for worlds, steps in ((1, 3 * STEPS), (32, STEPS)):
            bare, force, events = seconds(f"fieldgym/{name}-v0", worlds, steps)
            print(
                f"{name}, {worlds} world(s): force {force / bare - 1:+.1%}, events {events / bare - 1:+.1%}"
            )
