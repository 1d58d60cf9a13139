"""A vectorised team of your own, in NumPy, whose agents must meet and know of each other by radio.

All 1,000 worlds step at once, and so does their link.
"""

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from fieldgym import VectorCommsLimited, comms

WORLDS = 1000
AGENTS = 4
FIELD = 100.0  # m from the middle to an edge
SPEED = 5.0  # m/s
STEPS = 60


class Rendezvous(VectorEnv):
    """Each agent observes its own place, as a share of the field, and commands its velocity."""

    metadata = {"autoreset_mode": AutoresetMode.DISABLED}
    num_envs = WORLDS
    dt = 0.5  # s
    single_observation_space = spaces.Box(-1, 1, (AGENTS, 2))
    single_action_space = spaces.Box(-1, 1, (AGENTS, 2))
    observation_space = batch_space(single_observation_space, WORLDS)
    action_space = batch_space(single_action_space, WORLDS)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        super().reset(seed=seed)
        self.places = self.np_random.uniform(-FIELD, FIELD, (WORLDS, AGENTS, 2))
        return np.float32(self.places / FIELD), {}

    def step(self, actions: np.ndarray) -> tuple:
        self.places = np.clip(self.places + SPEED * self.dt * actions, -FIELD, FIELD)
        middle = self.places.mean(axis=1, keepdims=True)
        rewards = -np.linalg.norm(self.places - middle, axis=2)
        never = np.zeros(WORLDS, bool)
        return np.float32(self.places / FIELD), rewards, never, never, {}


def act(seen: dict) -> dict:
    """Broadcast my place, and head for the middle of myself and those that I have heard."""
    place = seen["observation"]  # (worlds, agents, 2)
    known = 1 + seen["heard"].sum(axis=2, keepdims=True)
    middle = (place + seen["messages"].sum(axis=2)) / known  # unheard messages are zeros
    velocity = np.clip(10 * (middle - place), -1, 1)
    return {"action": velocity, "message": place, "send": np.ones((WORLDS, AGENTS))}


if __name__ == "__main__":
    for reach in (500, 100, 30):
        link = comms.Link(comms.LogNormal(comms.PathLoss(max_range_m=reach)))
        envs = VectorCommsLimited(Rendezvous(), lambda env: env.places, message=2, link=link)
        observations, _ = envs.reset(seed=0)
        for _ in range(STEPS):
            observations, rewards, *_ = envs.step(act(observations))
        print(f"radios that reach {reach:3} m: agents end {-rewards.mean():.1f} m from the middle")
