"""Every task at hard under careless actions.

Without ids, it rewrites the table of docs/reliability.md. "Random" draws a new action at every
step. "Extreme" holds each action at -1 or 1 for 50 steps on average, and so hits things.
A non-finite observation, reward or `info` value stops the run. Memory is read on Linux only.
"""

import argparse
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pages import publish, table

from fieldgym.envs.core.registry import entries
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.sim.arrays import Floats

WORLDS = 256
HOLD = 50  # steps, on average, for which an extreme action keeps its sign
HEADER = [
    "Task",
    "Random: diverged / episodes",
    "Extreme: diverged / episodes",
    "Memory growth, MB",
]


@dataclass
class Tally:
    """What came of one run."""

    episodes: int = 0
    diverged: int = 0
    memory_growth: float = 0.0  # MB, over the second half of the run


def resident_megabytes() -> float:
    usage = Path("/proc/self/statm")
    if not usage.exists():
        return np.nan
    pages = int(usage.read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def next_action(previous: Floats, extreme: bool, generator: np.random.Generator) -> Floats:
    fresh = generator.uniform(-1, 1, previous.shape)
    if not extreme:
        return fresh
    # Half of the redrawn entries keep their sign.
    redrawn = generator.random(previous.shape) < 2 / HOLD
    return np.where(redrawn, np.sign(fresh), previous)


def require_finite(named_values: dict[str, Any], place: str) -> None:
    for name, values in named_values.items():
        is_floats = isinstance(values, np.ndarray) and values.dtype.kind == "f"
        if is_floats and not np.isfinite(values).all():
            raise FloatingPointError(f"{place}: {name} is not finite")


def abuse(id: str, extreme: bool, steps: int) -> Tally:
    """Run a task for about `steps` steps, summed over the worlds."""
    env = TaskVectorEnv(id, WORLDS, "same_step", difficulty="hard")
    env.reset(seed=0)
    generator = np.random.default_rng(0)
    action = generator.choice((-1.0, 1.0), env.action_space.shape)
    calls = math.ceil(steps / WORLDS)
    tally = Tally()
    memory_halfway = 0.0
    for call in range(calls):
        action = next_action(action, extreme, generator)
        observation, reward, terminated, truncated, info = env.step(action)
        final_info = info.get("final_info", {})
        place = f"{id}, step {call}"
        require_finite({"observation": observation, "reward": reward, **info}, place)
        require_finite(final_info, f"{place}, final_info")
        tally.episodes += int((terminated | truncated).sum())
        tally.diverged += int(np.sum(final_info.get("sim_error", 0)))
        if call == calls // 2:
            memory_halfway = resident_megabytes()
    tally.memory_growth = resident_megabytes() - memory_halfway
    return tally


def row(id: str, steps: int) -> list[str]:
    tallies = [abuse(id, extreme, steps) for extreme in (False, True)]
    counts = [f"{tally.diverged:,} / {tally.episodes:,}" for tally in tallies]
    growth = max(tally.memory_growth for tally in tallies)
    return [id, *counts, f"{growth:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*")
    parser.add_argument("--steps", type=int, default=1_000_000, help="of each kind")
    arguments = parser.parse_args()
    ids = arguments.ids or [entry.name for entry in entries()]
    text = table(HEADER, (row(id, arguments.steps) for id in ids))
    if not arguments.ids:
        publish("docs/reliability.md", "abuse", text)


if __name__ == "__main__":
    main()
