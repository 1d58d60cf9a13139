"""SuperSuit on a team task: stacked frames, and one Stable-Baselines3 policy for all robots."""

import pettingzoo
import supersuit
from stable_baselines3 import PPO

import fieldgym  # noqa: F401  (registers the ids)

STEPS = 192
TEAMS = 2

team = pettingzoo.make("parallel", "fieldgym/TunnelSearch-v0", max_cycles=20)
team = supersuit.frame_stack_v2(team, 3)
# Each robot of each team becomes one environment of a vector environment.
robots = supersuit.pettingzoo_env_to_vec_env_v1(team)
env = supersuit.concat_vec_envs_v1(robots, TEAMS, base_class="stable_baselines3")

model = PPO("MlpPolicy", env, n_steps=32, n_epochs=2, device="cpu")
model.learn(STEPS)
print(
    f"{env.num_envs} robots trained for {model.num_timesteps} steps "
    f"on {env.observation_space.shape} numbers each."
)
