"""SuperSuit on a team task: stacked frames, and one Stable-Baselines3 policy that all robots share."""

import pettingzoo
import supersuit
from stable_baselines3 import PPO

import fieldgym  # noqa: F401  (registers the ids)

STEPS = 192

team = pettingzoo.make("parallel", "fieldgym/TunnelSearch-v0", max_cycles=20)
team = supersuit.frame_stack_v2(team, 3)
env = supersuit.concat_vec_envs_v1(
    supersuit.pettingzoo_env_to_vec_env_v1(team), 2, base_class="stable_baselines3"
)
model = PPO("MlpPolicy", env, n_steps=32, n_epochs=2, device="cpu").learn(STEPS)
print(
    f"{env.num_envs} robots trained for {model.num_timesteps} steps on {env.observation_space.shape} numbers each."
)
