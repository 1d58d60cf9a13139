"""mpe2's simple_spread, in which agents learn where the others are by radio only.

Needs `pip install mpe2`.
"""

import numpy as np
from mpe2 import simple_spread_v4
from pettingzoo import ParallelEnv

from fieldgym import CommsLimited, comms

METRES = 100.0  # to one unit of the arena
ARENA = 2.0  # units from the middle, by which a position is scaled into a message
OWN_NUMBERS = 10  # of an observation: velocity, position, and the offsets of three landmarks
EPISODES = 20


def positions(env: ParallelEnv) -> dict:
    return {agent.name: METRES * agent.state.p_pos for agent in env.unwrapped.world.agents}


def own_view(agent: str, observation: np.ndarray) -> np.ndarray:
    """The observation without the other agents."""
    return observation[:OWN_NUMBERS]


def my_landmark(team: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """Share out the landmarks, nearest pair first, until the team's first agent has one."""
    gaps = np.linalg.norm(team[:, None] - landmarks, axis=2)
    while True:
        agent, landmark = np.unravel_index(gaps.argmin(), gaps.shape)
        if agent == 0:
            return landmarks[landmark]
        gaps[agent, :] = np.inf
        gaps[:, landmark] = np.inf


def act(seen: dict) -> dict:
    """Broadcast my position, and head for a landmark that those I have heard leave to me."""
    velocity, place, offsets = np.split(seen["observation"], [2, 4])
    landmarks = place + offsets.reshape(3, 2)
    teammates = ARENA * seen["messages"][seen["heard"] == 1]
    goal = my_landmark(np.vstack([place, teammates]), landmarks)

    push_x, push_y = 2 * (goal - place) - 0.5 * velocity
    move = np.clip([0, -push_x, push_x, -push_y, push_y], 0, 1).astype(np.float32)
    return {"action": move, "message": place / ARENA, "send": 1}


for reach in (500, 60, 0.001):
    link = comms.Link(comms.LogNormal(comms.PathLoss(max_range_m=reach)))
    spread = simple_spread_v4.parallel_env(continuous_actions=True)
    env = CommsLimited(spread, positions, message=2, link=link, own_view=own_view)
    total = 0.0
    for seed in range(EPISODES):
        observations, _ = env.reset(seed=seed)
        while env.agents:
            actions = {agent: act(observations[agent]) for agent in env.agents}
            observations, rewards, *_ = env.step(actions)
            total += rewards["agent_0"]
    print(f"radios that reach {reach:3.0f} m: mean return {total / EPISODES:.1f}")
