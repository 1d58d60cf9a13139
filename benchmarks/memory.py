"""Memory against the number of worlds, on Linux: `python benchmarks/memory.py [ID]`.

It rewrites the table of docs/speed.md. The figure is the resident memory of the main process,
plus what each of its workers holds that it does not share with it.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import gymnasium as gym
from pages import publish, table

from fieldgym import agents

SIZES = (16, 256, 2560)
STEPS = 80  # enough for episodes to end and start again


def megabytes(pid: int | str, *kinds: str) -> float:
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text(encoding="ascii").splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(kinds)) * 1024 / 1e6


def measure(id: str, worlds: int) -> float:
    envs = gym.make_vec(f"fieldgym/{id}", worlds, num_threads=2)
    policy = agents.load("scripted", envs)
    observation, _ = envs.reset(seed=0)
    for _ in range(STEPS):
        observation, _, terminated, truncated, _ = envs.step(policy(observation))
        policy.reset(terminated | truncated)
    workers = Path(f"/proc/self/task/{os.getpid()}/children").read_text(encoding="ascii").split()
    return megabytes("self", "Rss:") + sum(megabytes(pid, "Private_") for pid in workers)


def rows(id: str) -> Iterator[list[str]]:
    for worlds in SIZES:
        result = subprocess.check_output([sys.executable, __file__, id, str(worlds)], text=True)
        yield [f"{worlds:,}", f"{float(result):.0f}"]


if __name__ == "__main__":
    if len(sys.argv) > 2:
        print(measure(sys.argv[1], int(sys.argv[2])))
    elif len(sys.argv) > 1:
        table(["Worlds", "Memory, MB"], rows(sys.argv[1]))
    else:
        publish("docs/speed.md", "memory", table(["Worlds", "Memory, MB"], rows("PlugInsert-v0")))
