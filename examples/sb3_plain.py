"""Stable-Baselines3 with nothing of ours but the id. Raise STEPS, a lot, to learn the task."""

from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

STEPS = 128

# The "fieldgym:" in front imports the package, also in the workers of a SubprocVecEnv.
env = VecNormalize(make_vec_env("fieldgym:fieldgym/PlugInsert-v0", n_envs=2, seed=0))
model = PPO("MlpPolicy", env, n_steps=64, n_epochs=2, gamma=0.98, seed=0, device="cpu")
model.learn(STEPS)
print(f"Trained for {model.num_timesteps} steps.")
