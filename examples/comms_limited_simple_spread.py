"""mpe2's simple_spread, in which agents learn where the others are by radio only. Needs `pip install mpe2`."""

import numpy as np
from mpe2 import simple_spread_v4
from pettingzoo import ParallelEnv

from fieldgym import CommsLimited, comms

METRES = 100.0  # to one unit of the arena


def positions(env: ParallelEnv) -> dict:
    return {agent.name: METRES * agent.state.p_pos for agent in env.unwrapped.world.agents}


def own_view(agent: str, observation: np.ndarray) -> np.ndarray:
    """Velocity, position and landmarks, without the other agents."""
    return np.where(np.arange(len(observation)) < 10, observation, 0)


def act(seen: dict) -> dict:
    """Broadcast my position. Share out the landmarks among those I have heard, nearest pair first."""
    velocity, place, offsets = np.split(seen["observation"][:10], [2, 4])
    landmarks = place + offsets.reshape(3, 2)
    team = np.vstack([place, 2 * seen["messages"][seen["heard"] == 1]])
    gaps = np.linalg.norm(team[:, None] - landmarks, axis=2)
    while (nearest := np.unravel_index(gaps.argmin(), gaps.shape))[0] != 0:
        gaps[nearest[0]] = gaps[:, nearest[1]] = np.inf
    push = 2 * (landmarks[nearest[1]] - place) - 0.5 * velocity
    move = np.clip([0, -push[0], push[0], -push[1], push[1]], 0, 1).astype(np.float32)
    return {"action": move, "message": place / 2, "send": 1}


for reach in (500, 60, 0.001):
    link = comms.Link(comms.LogNormal(comms.PathLoss(max_range_m=reach)))
    spread = simple_spread_v4.parallel_env(continuous_actions=True)
    env, total = CommsLimited(spread, positions, message=2, link=link, own_view=own_view), 0.0
    for seed in range(20):
        observations, _ = env.reset(seed=seed)
        while env.agents:
            observations, rewards, *_ = env.step(
                {agent: act(observations[agent]) for agent in env.agents}
            )
            total += rewards["agent_0"]
    print(f"radios that reach {reach:3.0f} m: mean return {total / 20:.1f}")
