"""Every task at hard under careless actions.

It measures the rows that are named, or all, keeps each in results/abuse.json as it comes, and
rewrites the table of docs/reliability.md from that file. "Random" draws a new action at every
step. "Extreme" holds each action at -1 or 1 for 50 steps on average, and so hits things.
A non-finite observation, reward or `info` value stops the run. Memory is read on Linux only.
"""

import argparse
import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pages import publish, table

import fieldgym
from fieldgym.envs.core.registry import entries
from fieldgym.envs.core.vector import TaskVectorEnv
from fieldgym.io.atomic import write_text
from fieldgym.io.errors import unknown
from fieldgym.sim.arrays import Floats

RESULTS = Path(__file__).parent / "results" / "abuse.json"
HOLD = 50  # steps, on average, for which an extreme action keeps its sign
KINDS = ("random", "extreme")
HEADER = [
    "Task",
    "Worlds",
    "Steps, random + extreme",
    "Random: diverged / episodes",
    "Extreme: diverged / episodes",
    "Memory growth, MB",
]
BLUEROV2 = {"robot": "bluerov2", "connector": "light"}


@dataclass(frozen=True)
class Row:
    """What to run.

    Attributes:
        id: the task's.
        worlds: in the batch.
        steps: the least of each kind, summed over the worlds.
        settings: beside the hard preset's.
    """

    id: str
    worlds: int = 256
    steps: int = 1_000_000
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The id, then the robot and the observation where they are not the default."""
        variants = [self.settings.get(key) for key in ("robot", "observation")]
        return "/".join([self.id, *filter(None, variants)])


def with_both_robots(id: str, worlds: int, steps: int) -> list[Row]:
    return [Row(id, worlds, steps), Row(id, worlds, steps, BLUEROV2)]


# An id without a row of its own here gets the defaults. Long episodes get few worlds.
_SIZED_ROWS = [
    Row("PlugInsert-v0", 64, 40_000, BLUEROV2),
    Row("PlugMission-v0", 32, 30_000, BLUEROV2),
    Row("PlugExtract-v0", 32, 30_000, BLUEROV2),
    Row("PlugPanel-v0", 16, 30_000, BLUEROV2),
    Row("PlugTeam-v0", 64, 30_000, BLUEROV2),
    *with_both_robots("PlugInsert-v1", 128, 75_000),
    Row("PlugInsert-v1", 32, 10_000, {"observation": "vision"}),
    Row("PlugInsert-v1", 64, 20_000, {"observation": "goal"}),
    *with_both_robots("PlugMission-v1", 16, 35_000),
    *with_both_robots("PlugExtract-v1", 16, 35_000),
    *with_both_robots("PlugPanel-v1", 8, 35_000),
    *with_both_robots("PlugTeam-v1", 64, 60_000),
    Row("HapticExplore-v1", 128, 40_000),
    Row("TactileGrasp-v1", 128, 40_000),
    Row("BrailleRead-v0", 256, 100_000),
    Row("TunnelSearch-v1", 128, 30_000),
    Row("EVTrack-v0", 16, 20_000, {"observation": "lidar", "elevation": True}),
    Row("EVConvoy-v1", 128, 40_000),
    Row("EVEcoDrive-v0", 32, 20_000),
]


def all_rows() -> dict[str, Row]:
    """Every registered id and its variants, by name, in the order of the table."""
    rows = {}
    for entry in entries():
        rows[entry.name] = Row(entry.name)
        rows |= {row.name: row for row in _SIZED_ROWS if row.id == entry.name}
    return rows


@dataclass
class Tally:
    """What came of one run."""

    steps: int = 0
    episodes: int = 0
    diverged: int = 0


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


def require_finite(values: Any, place: str) -> None:
    """Look through an array, or through nested dicts and arrays of objects that hold arrays."""
    if isinstance(values, Mapping):
        for name, inner in values.items():
            require_finite(inner, f"{place}, {name}")
    elif isinstance(values, np.ndarray) and values.dtype == object:
        for inner in values:
            require_finite(inner, place)
    elif isinstance(values, np.ndarray) and not np.isfinite(values).all():
        raise FloatingPointError(f"{place} is not finite")


def abuse(row: Row, extreme: bool) -> tuple[Tally, float]:
    """Run a row's steps, and on until every world has finished an episode.

    Returns:
        The counts, and the MB by which memory grew after half of the row's steps.
    """
    env = TaskVectorEnv(
        row.id, row.worlds, "same_step", difficulty="hard", num_threads=1, **row.settings
    )
    env.reset(seed=0)
    generator = np.random.default_rng(0)
    action = generator.choice((-1.0, 1.0), env.action_space.shape)
    halfway = math.ceil(row.steps / row.worlds) // 2 * row.worlds
    has_finished = np.zeros(row.worlds, bool)
    tally = Tally()
    memory_halfway = 0.0
    while tally.steps < row.steps or not has_finished.all():
        action = next_action(action, extreme, generator)
        observation, reward, terminated, truncated, info = env.step(action)
        place = f"{row.name}, step {tally.steps // row.worlds}"
        require_finite({"observation": observation, "reward": reward, **info}, place)
        if tally.steps == halfway:
            memory_halfway = resident_megabytes()
        ended = terminated | truncated
        has_finished |= ended
        tally.steps += row.worlds
        tally.episodes += int(ended.sum())
        tally.diverged += int(np.sum(info.get("final_info", {}).get("sim_error", 0)))
    growth = resident_megabytes() - memory_halfway
    env.close()
    return tally, growth


def measure(row: Row) -> dict[str, Any]:
    """A row's entry in the file of results."""
    result: dict[str, Any] = {"version": fieldgym.__version__, "worlds": row.worlds}
    growths = []
    for kind in KINDS:
        tally, growth = abuse(row, extreme=kind == "extreme")
        result[kind] = asdict(tally)
        growths.append(growth)
    return result | {"memory_growth": round(max(growths), 1)}


def cells(name: str, result: dict[str, Any]) -> list[str]:
    tallies = [Tally(**result[kind]) for kind in KINDS]
    return [
        name,
        str(result["worlds"]),
        " + ".join(f"{tally.steps:,}" for tally in tallies),
        *(f"{tally.diverged:,} / {tally.episodes:,}" for tally in tallies),
        f"{result['memory_growth']:.1f}",
    ]


def main() -> None:
    rows = all_rows()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="such as PlugInsert-v1/bluerov2")
    parser.add_argument("--table-only", action="store_true", help="measure nothing")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in rows:
            parser.error(str(unknown("row", name, rows)))

    results = json.loads(RESULTS.read_text("utf-8"))
    for name in [] if arguments.table_only else arguments.rows or rows:
        results[name] = measure(rows[name])
        print(*cells(name, results[name]), sep=" | ", flush=True)
        write_text(RESULTS, json.dumps(results, indent=1) + "\n")
    measured = (cells(name, results[name]) for name in rows if name in results)
    publish("docs/reliability.md", "abuse", table(HEADER, measured))


if __name__ == "__main__":
    main()
