"""How fast a task runs."""

import contextlib
import time
from typing import Any

import numpy as np

from fieldgym import agents
from fieldgym.envs.core.registry import lookup
from fieldgym.envs.core.single import TaskEnv
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.sim.arrays import Bools

_WARM_UP_STEPS = 3  # Numba compiles or loads its kernels in the first
_MOST_OVERRUN = 6  # times the time asked for, while waiting for episodes to end


class _TimedLoop:
    """Steps an environment under a policy, and times the environment alone.

    Attributes:
        seconds: the wall time spent in steps and resets.
        steps: the calls of `step`.
        episodes: how many have ended, in all worlds.
    """

    def __init__(self, env: TaskEnv | TaskVectorEnv, policy: str) -> None:
        self._env = env
        self._agent = agents.load(policy, env)
        self._observation: Any = env.reset(seed=0)[0]
        self.episodes = 0
        self.restart_clock()

    def restart_clock(self) -> None:
        self.seconds = 0.0
        self.steps = 0
        self._engine_seconds_before = self._env.engine.engine_seconds()

    @property
    def engine_seconds(self) -> float:
        """The part of `seconds` that was spent in MuJoCo's own steps."""
        return self._env.engine.engine_seconds() - self._engine_seconds_before

    def step(self) -> None:
        action = self._agent(self._observation)
        started = time.perf_counter()
        self._observation, _, terminated, truncated, _ = self._env.step(action)
        if isinstance(self._env, TaskEnv) and (terminated or truncated):
            self._observation, _ = self._env.reset()
        self.seconds += time.perf_counter() - started

        ended: Bools = np.atleast_1d(terminated | truncated)
        self._agent.reset(ended)
        self.steps += 1
        self.episodes += int(ended.sum())


def measure(
    id: str, policy: str, worlds: int, threads: int, seconds: float, **keywords: Any
) -> dict[str, Any]:
    """What `fieldgym bench --json` prints. Resets count, and the policy's own time does not.

    Args:
        id: the task.
        policy: anything that `agents.load` takes.
        worlds: the size of the batch. One world of one agent runs as `gym.make` gives it.
        threads: how many cores step the worlds.
        seconds: the least time to measure for. It goes on until as many episodes have ended as
            there are worlds, or for six times as long.
        keywords: for the environment.
    """
    env: TaskEnv | TaskVectorEnv
    if worlds == 1 and not lookup(id).team:
        env = TaskEnv(id, **keywords)
    else:
        env = TaskVectorEnv(id, worlds, "same_step", num_threads=threads, **keywords)

    with contextlib.closing(env):
        loop = _TimedLoop(env, policy)
        for _ in range(_WARM_UP_STEPS):
            loop.step()
        loop.restart_clock()
        loop.step()
        while loop.seconds < seconds:
            loop.step()
        while loop.episodes < worlds and loop.seconds < _MOST_OVERRUN * seconds:
            loop.step()

        engine = env.engine
        steps_per_s = loop.steps * worlds / loop.seconds
        return {
            "id": engine.entry.id,
            "policy": policy,
            "worlds": worlds,
            "threads": engine.threads,
            "seconds": loop.seconds,
            "episodes": loop.episodes,
            "steps_per_s": steps_per_s,
            "physics_steps_per_s": steps_per_s * env.dt / env.config.timestep,
            "realtime_factor": steps_per_s * env.dt,
            "engine_fraction": loop.engine_seconds / loop.seconds,
        }
