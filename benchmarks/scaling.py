"""What more cores would give, from a machine that lacks them: `python benchmarks/scaling.py`.

With a core for each process, a step lasts as long as the main process works: on its own shard, on
the messages to all others, and on what is not shared out. That CPU time can be measured on any
machine. It leaves out waiting for the slowest shard, so the gains are upper bounds.

It rewrites a table of docs/speed.md.
"""

import contextlib
import time
from collections.abc import Iterator

from pages import publish, table

from fieldgym import agents
from fieldgym.envs.core.vector import TaskVectorEnv

IDS = ("PlugInsert-v0", "HapticExplore-v0", "EVTrack-v0", "TunnelSearch-v0")
CORES = (16, 64)
WORLDS = 1024
STEPS = 100  # enough for episodes of PlugInsert to end and start again
WARM_UP = 4


def main_process_seconds(id: str, threads: int) -> float:
    """CPU seconds per step in this process, without the policy's."""
    envs = TaskVectorEnv(id, WORLDS, "same_step", num_threads=threads)
    with contextlib.closing(envs):
        policy = agents.load("scripted", envs)
        observation, _ = envs.reset(seed=0)
        seconds = []
        for _ in range(STEPS):
            action = policy(observation)
            started = time.process_time()
            observation, _, terminated, truncated, _ = envs.step(action)
            seconds.append(time.process_time() - started)
            policy.reset(terminated | truncated)
    return sum(seconds[WARM_UP:]) / (STEPS - WARM_UP)


def rows() -> Iterator[list[str]]:
    """The serial share is the one for which Amdahl's law gives the gain on the fewer cores."""
    for id in IDS:
        alone = main_process_seconds(id, threads=1)
        gains = [alone / main_process_seconds(id, cores) for cores in CORES]
        serial = (CORES[0] / gains[0] - 1) / (CORES[0] - 1)
        yield [id, f"{serial:.1%}", *(f"{gain:.0f}" for gain in gains)]


if __name__ == "__main__":
    header = ["Task", "Serial share", *(f"Predicted gain on {cores} cores" for cores in CORES)]
    publish("docs/speed.md", "scaling", table(header, rows()))
