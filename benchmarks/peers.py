"""One peer's speed under random actions. `speed.py` runs this in the peers' own interpreter.

Prints agent steps per second and seconds per step, as JSON.
"""

import json
import sys
import time
from typing import Any


def make(name: str) -> tuple[Any, float]:
    if name == "simple_spread":
        from mpe2 import simple_spread_v4

        return simple_spread_v4.parallel_env(N=3), 0.1
    import gymnasium as gym

    if name == "racetrack-v0":
        env = gym.make(f"highway_env:{name}")
        return env, 1 / env.unwrapped.config["policy_frequency"]
    env = gym.make(f"gymnasium_robotics:{name}")
    return env, env.unwrapped.dt


def step(env: Any) -> None:
    if hasattr(env, "possible_agents"):
        env.step({agent: env.action_space(agent).sample() for agent in env.agents})
        ended = not env.agents
    else:
        ended = any(env.step(env.action_space.sample())[2:4])
    if ended:
        env.reset()


def main(name: str, seconds: float) -> None:
    env, dt = make(name)
    env.reset(seed=0)
    step(env)
    steps, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        step(env)
        steps += 1
    print(json.dumps({"steps_per_s": steps / elapsed, "dt": dt}))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
