"""How fast a task runs."""

import time
from typing import Any

from fieldgym import agents
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.single import TaskEnv
from fieldgym.envs.core.vector import TaskVectorEnv

_WARM_UP_STEPS = 3  # Numba compiles or loads its kernels in the first


def measure(
    id: str, policy: str, worlds: int, threads: int, seconds: float, **keywords: Any
) -> dict[str, Any]:
    """Step for `seconds`, and until as many episodes have ended as there are worlds, or six times as long.

    Resets count. The policy's own time does not. One world of one agent runs through the `gym.make` face.
    """
    env: Any = TaskVectorEnv(id, worlds, "same_step", num_threads=threads, **keywords)
    engine: Engine = env.engine
    single = worlds == 1 and not engine.task.agents
    if single:
        env = TaskEnv(id, **keywords)
        engine = env.engine
    agent = agents.load(policy, env)
    observation, _ = env.reset(seed=0)
    steps, elapsed, episodes = -_WARM_UP_STEPS, 0.0, 0
    while steps <= 0 or elapsed < seconds or (episodes < worlds and elapsed < 6 * seconds):
        if steps == 0:
            elapsed = engine.worlds.engine_seconds = 0.0
        action = agent(observation)
        started = time.perf_counter()
        observation, _, terminated, truncated, _ = env.step(action)
        if single and (terminated or truncated):
            observation, _ = env.reset()
        elapsed += time.perf_counter() - started
        ended = [terminated or truncated] if single else terminated | truncated
        agent.reset(ended)
        steps, episodes = steps + 1, episodes + int(sum(ended))
    return {
        "id": engine.entry.id,
        "policy": policy,
        "worlds": worlds,
        "threads": engine.threads,
        "seconds": elapsed,
        "episodes": episodes,
        "steps_per_s": steps * worlds / elapsed,
        "physics_steps_per_s": steps * worlds / elapsed * env.dt / engine.worlds.timestep,
        "realtime_factor": steps * worlds * env.dt / elapsed,
        "engine_fraction": engine.worlds.engine_seconds / elapsed,
    }
