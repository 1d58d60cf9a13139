"""A curriculum: the current grows whenever most of the recent episodes succeed.

The scripted policy stands in for a learner. In a Stable-Baselines3 callback, the same call is
`self.training_env.env_method("configure", settings)`.
"""

import gymnasium as gym
import numpy as np

from fieldgym import agents

WORLDS, STEPS = 8, 150

envs = gym.make_vec(
    "fieldgym/PlugInsert-v0", num_envs=WORLDS, difficulty="easy", autoreset_mode="same_step"
)
policy = agents.load("scripted", envs)
observations, _ = envs.reset(seed=0)
speed, recent = 0.0, []
for step in range(STEPS):
    observations, _, terminated, truncated, info = envs.step(policy(observations))
    if (ended := terminated | truncated).any():
        policy.reset(ended)
        recent += info["final_info"]["is_success"][ended].tolist()
    if len(recent) >= WORLDS and np.mean(recent[-WORLDS:]) >= 0.8:
        speed, recent = speed + 0.2, []
        envs.unwrapped.configure(
            {"sea": {"speed": (speed, speed)}}
        )  # each world takes it at its next reset
        print(f"Step {step}: the current is now {speed:.1f} m/s")
