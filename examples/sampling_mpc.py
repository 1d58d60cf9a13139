"""Sampling MPC: copy a snapshot into 256 worlds, try an action in each, and average the best."""

import gymnasium as gym
import numpy as np

import fieldgym  # noqa: F401  (registers the ids)

ID = "fieldgym/PlugInsert-v0"
WORLDS = 256
BEST = 16  # candidates that are averaged
SPREAD = 0.5  # of the candidates around the last action
HORIZON = 2  # steps for which an action is tried, and then taken
PLANS = 4  # with 80 it mates the plug

env = gym.make(ID)
planner = gym.make_vec(ID, num_envs=WORLDS)
generator = np.random.default_rng(0)


def plan(last_action: np.ndarray, seed: int) -> np.ndarray:
    """The next action, from the present state of `env`."""
    # With a seed of its own, the planner cannot foresee the noise.
    planner.set_state(env.unwrapped.get_state(), seed=seed)
    noise = generator.standard_normal(planner.action_space.shape)
    candidates = np.clip(last_action + SPREAD * noise, -1, 1)
    returns = np.zeros(WORLDS)
    running = np.ones(WORLDS, bool)
    for _ in range(HORIZON):
        _, rewards, terminated, truncated, _ = planner.step(candidates)
        returns += rewards * running
        running &= ~(terminated | truncated)
    return candidates[np.argsort(returns)[-BEST:]].mean(axis=0)


_, first = env.reset(seed=0)
action = np.zeros(env.action_space.shape)
for step in range(PLANS * HORIZON):
    if step % HORIZON == 0:
        action = plan(action, seed=step // HORIZON)
    _, _, terminated, truncated, info = env.step(action)
    if terminated or truncated:
        break

for name in ("depth_error", "lateral_error", "angle_error"):
    print(f"{name}: from {first[name]:.3f} to {info[name]:.3f}")
print("Mated." if info["is_success"] else "Not mated yet.")
