"""Every task at hard under careless actions. Without ids, it rewrites the table of docs/reliability.md.

"Random" draws a new action at every step. "Extreme" holds each action at -1 or 1 for 50 steps on average, and so hits
things. A non-finite observation, reward or `info` value stops the run. Memory is read on Linux only.
"""

import argparse
import os
from pathlib import Path

import numpy as np
from pages import publish, table

from fieldgym.envs.core.registry import entries
from fieldgym.envs.core.vector import TaskVectorEnv

WORLDS = 256
HOLD = 50


def megabytes() -> float:
    usage = Path("/proc/self/statm")
    return (
        int(usage.read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
        if usage.exists()
        else np.nan
    )


def abuse(id: str, extreme: bool, steps: int) -> tuple[int, int, float]:
    """Episodes ended, how many of them diverged, and the MB by which memory grew over the second half."""
    env, generator = (
        TaskVectorEnv(id, WORLDS, "same_step", difficulty="hard"),
        np.random.default_rng(0),
    )
    env.reset(seed=0)
    action = generator.choice((-1.0, 1.0), env.action_space.shape)
    calls, episodes, diverged, halfway = -(-steps // WORLDS), 0, 0, 0.0
    for call in range(calls):
        fresh = generator.uniform(-1, 1, action.shape)
        action = (
            np.where(generator.random(action.shape) < 2 / HOLD, np.sign(fresh), action)
            if extreme
            else fresh
        )
        observation, reward, terminated, truncated, info = env.step(action)
        final = info.get("final_info", {})
        numbers = (
            {"observation": observation, "reward": reward}
            | info
            | {f"final {k}": v for k, v in final.items()}
        )
        for name, values in numbers.items():
            if (
                getattr(values, "dtype", None) in (np.float32, np.float64)
                and not np.isfinite(values).all()
            ):
                raise FloatingPointError(f"{id}: {name} is not finite at step {call}")
        episodes += int((terminated | truncated).sum())
        diverged += int(np.sum(final.get("sim_error", 0)))
        if call == calls // 2:
            halfway = megabytes()
    return episodes, diverged, megabytes() - halfway


def row(id: str, steps: int) -> list[str]:
    runs = [abuse(id, extreme, steps) for extreme in (False, True)]
    counts = [f"{diverged:,} / {episodes:,}" for episodes, diverged, _ in runs]
    return [id, *counts, f"{max(growth for *_, growth in runs):.1f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*")
    parser.add_argument("--steps", type=int, default=1_000_000, help="of each kind")
    arguments = parser.parse_args()
    header = [
        "Task",
        "Random: diverged / episodes",
        "Extreme: diverged / episodes",
        "Memory growth, MB",
    ]
    text = table(
        header,
        (row(id, arguments.steps) for id in arguments.ids or [entry.name for entry in entries()]),
    )
    if not arguments.ids:
        publish("docs/reliability.md", "abuse", text)
