"""Stable-Baselines3 on the native batch. `fieldgym train` adds tuned settings and checkpoints."""

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import fieldgym.train

STEPS = 512

batch = fieldgym.train.make_vec_env("fieldgym/PlugInsert-v0", n_envs=16, seed=0)
env = VecNormalize(batch)
model = PPO("MlpPolicy", env, n_steps=32, batch_size=256, gamma=0.98, seed=0, device="cpu")
model.learn(STEPS)
print(f"Trained for {model.num_timesteps} steps.")
