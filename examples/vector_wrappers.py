"""Gymnasium's own vector wrappers on the native batch, and its RecordVideo, which needs moviepy."""

import gymnasium as gym
from gymnasium.wrappers import RecordVideo, vector

from fieldgym import agents

ID = "fieldgym/PlugInsert-v0"

envs = vector.RecordEpisodeStatistics(gym.make_vec(ID, num_envs=4, max_episode_steps=10))
envs = vector.NormalizeReward(vector.NormalizeObservation(envs))
envs.reset(seed=0)
envs.action_space.seed(0)
for _ in range(10):
    observations, rewards, terminated, truncated, info = envs.step(envs.action_space.sample())
print("Returns of random actions:", info["episode"]["r"].round(2))
envs.close()

env = gym.make(
    ID, render_mode="rgb_array", render_size=(320, 180), time_limit=0.3
)  # leave both out for a real film
env = RecordVideo(env, "videos", episode_trigger=lambda number: True)
policy = agents.load("scripted", env)
observation, _ = env.reset(seed=0)
ended = False
while not ended:
    observation, _, *endings, _ = env.step(policy(observation))
    ended = any(endings)
env.close()
print("Wrote videos/rl-video-episode-0.mp4")
