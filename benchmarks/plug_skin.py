"""What the skin on the subsea gripper adds to a step, in CPU time on one thread.

The same scripted episodes run with and without it, step about, so that a busy machine slows all
alike.
"""

import time

import gymnasium as gym
import numpy as np

from fieldgym import agents

TASKS = ("PlugMission", "PlugExtract", "PlugPanel")
KINDS = ("none", "force", "events")
MISSION_STEPS = 300  # about one mission: flying, grasping, carrying and mating


def seconds_by_kind(id: str, worlds: int, steps: int) -> dict[str, float]:
    """The CPU time of `steps` steps with each kind of skin. The policy sees the bare gripper."""
    envs = {kind: gym.make_vec(id, worlds, num_threads=1, tactile=kind) for kind in KINDS}
    observations = {}
    for kind, env in envs.items():
        env.reset(seed=0)
        env.step(np.zeros(env.action_space.shape))  # loads the kernels
        observations[kind], _ = env.reset(seed=0)

    policy = agents.load("scripted", envs["none"])
    observation = observations["none"]
    seconds = dict.fromkeys(KINDS, 0.0)
    for step in range(steps):
        action = policy(observation)
        results = {}
        for kind in np.roll(KINDS, step):  # each takes its turn at going first
            started = time.process_time()
            results[kind] = envs[kind].step(action)
            seconds[kind] += time.process_time() - started
        observation, _, terminated, truncated, _ = results["none"]
        policy.reset(terminated | truncated)
    return seconds


def main() -> None:
    for name in TASKS:
        for worlds, steps in ((1, 3 * MISSION_STEPS), (32, MISSION_STEPS)):
            seconds = seconds_by_kind(f"fieldgym/{name}-v0", worlds, steps)
            force = seconds["force"] / seconds["none"] - 1
            events = seconds["events"] / seconds["none"] - 1
            print(f"{name}, {worlds} world(s): force {force:+.1%}, events {events:+.1%}")


if __name__ == "__main__":
    main()
