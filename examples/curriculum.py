"""A curriculum: the current grows whenever most of the recent episodes succeed.

The scripted policy stands in for a learner. In a Stable-Baselines3 callback, the same call is
`self.training_env.env_method("configure", settings)`.
"""

import gymnasium as gym
import numpy as np

from fieldgym import agents

WORLDS = 8
STEPS = 150
PASS_RATE = 0.8  # over the latest WORLDS episodes
INCREMENT = 0.2  # m/s

envs = gym.make_vec(
    "fieldgym/PlugInsert-v0", num_envs=WORLDS, difficulty="easy", autoreset_mode="same_step"
)
policy = agents.load("scripted", envs)
observations, _ = envs.reset(seed=0)
speed = 0.0
successes = []

for step in range(STEPS):
    observations, _, terminated, truncated, info = envs.step(policy(observations))
    ended = terminated | truncated
    if ended.any():
        policy.reset(ended)
        successes += info["final_info"]["is_success"][ended].tolist()

    if len(successes) >= WORLDS and np.mean(successes[-WORLDS:]) >= PASS_RATE:
        speed += INCREMENT
        successes.clear()
        # Each world takes the new setting at its next reset.
        envs.unwrapped.configure({"sea": {"speed": (speed, speed)}})
        print(f"Step {step}: the current is now {speed:.1f} m/s")
