"""Sampling MPC: copy one snapshot into 256 worlds, try an action in each, and take the mean of the best."""

import gymnasium as gym
import numpy as np

import fieldgym  # noqa: F401  (registers the ids)

ID, WORLDS, HORIZON, BEST = "fieldgym/PlugInsert-v0", 256, 2, 16
PLANS = 4  # with 80 it mates the plug

env, planner = gym.make(ID), gym.make_vec(ID, num_envs=WORLDS)
_, first = env.reset(seed=0)
generator, action = np.random.default_rng(0), np.zeros(6)
for plan in range(PLANS):
    planner.set_state(
        env.unwrapped.get_state(), seed=plan
    )  # with a seed, the planner cannot foresee the noise
    tries = np.clip(action + 0.5 * generator.standard_normal((WORLDS, 6)), -1, 1)
    returns, running = np.zeros(WORLDS), np.ones(WORLDS, bool)
    for _ in range(HORIZON):
        _, rewards, terminated, truncated, _ = planner.step(tries)
        returns += rewards * running
        running &= ~(terminated | truncated)
    action = tries[np.argsort(returns)[-BEST:]].mean(axis=0)
    for _ in range(HORIZON):
        _, _, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            break
    if terminated or truncated:
        break
for name in ("depth_error", "lateral_error", "angle_error"):
    print(f"{name}: from {first[name]:.3f} to {info[name]:.3f}")
print("Mated." if info["is_success"] else "Not mated yet.")
