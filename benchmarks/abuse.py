"""Random actions at hard, counting worlds that diverge: `python benchmarks/abuse.py ID [STEPS]`.

Half of the worlds draw a new action at every step. The others hold extreme actions for seconds, and so hit things.
"""

import collections
import sys

import numpy as np

from fieldgym.envs.vector import TaskVectorEnv
from fieldgym.train.evaluation import outcome_of

WORLDS = 256


def main(id: str, steps: int) -> None:
    env, generator = TaskVectorEnv(id, WORLDS, "same_step", difficulty="hard"), np.random.default_rng(0)
    env.reset(seed=0)
    outcomes: collections.Counter[str] = collections.Counter()
    action = np.zeros(env.action_space.shape)
    for _ in range(-(-steps // WORLDS)):
        fresh = generator.uniform(-1, 1, action.shape)
        action = np.where(generator.random(action.shape) < 0.02, np.sign(fresh), action)
        action[::2] = fresh[::2]
        observation, reward, terminated, truncated, info = env.step(action)
        assert np.isfinite(observation).all() and np.isfinite(reward).all()
        outcomes.update(outcome_of(info["final_info"], world) for world in np.flatnonzero(terminated | truncated))
    print(f"{id}: {steps:,} steps, {outcomes['sim_error']} worlds diverged; episodes: {dict(outcomes)}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
