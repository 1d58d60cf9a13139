"""Every family beside its peer, and at several batch sizes. It rewrites the tables of docs/speed.md.

The peers need an interpreter of their own, as they do not build on MuJoCo 4:

    python -m venv peers && peers/bin/pip install mujoco==3.8.1 gymnasium-robotics highway-env mpe2
    python benchmarks/speed.py peers/bin/python
"""

import argparse
import functools
import json
import os
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from pages import publish, table

from fieldgym.evaluation.bench import measure

SECONDS, ROUNDS = 4.0, 3
SIZES = (1, 16, 256, 2560)
FETCH, SHADOW_HAND = "FetchPickAndPlace-v4", "HandManipulateBlock_ContinuousTouchSensors-v1"
PEERS = {
    "PlugInsert-v0": FETCH,
    "PlugMission-v0": FETCH,
    "HapticExplore-v0": SHADOW_HAND,
    "TactileGrasp-v0": SHADOW_HAND,
    "EVTrack-v0": "racetrack-v0",
    "TunnelSearch-v0": "simple_spread",
}
ONE_OF_EACH_FAMILY = ("PlugInsert-v0", "HapticExplore-v0", "EVTrack-v0", "TunnelSearch-v0")


@functools.cache
def peer(python: str, name: str, turn: int) -> float:
    """Times real time: the better of one process and the sum of two."""
    command, factors = [python, str(Path(__file__).with_name("peers.py")), name, str(SECONDS)], []
    for count in (1, 2):
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        processes = [
            subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) for _ in range(count)
        ]
        results = [json.loads(process.communicate()[0].splitlines()[-1]) for process in processes]
        factors.append(sum(result["steps_per_s"] * result["dt"] for result in results))
    return max(factors)


@functools.cache
def ours(id: str, worlds: int, threads: int, turn: int = 0) -> dict[str, float]:
    return measure(id, "scripted", worlds, threads, SECONDS)


def beside_peers(python: str) -> Iterator[list[str]]:
    """Medians over rounds in which a task and its peer take turns, as a machine's speed drifts."""
    for id, name in PEERS.items():
        rounds = [(ours(id, 256, 2, turn), peer(python, name, turn)) for turn in range(ROUNDS)]
        steps, factor, share = (
            statistics.median(own[key] for own, _ in rounds)
            for key in ("steps_per_s", "realtime_factor", "engine_fraction")
        )
        other = statistics.median(speed for _, speed in rounds)
        yield [
            id,
            f"{steps:,.0f}",
            f"{factor:,.0f}",
            f"{share:.0%}",
            name,
            f"{other:,.0f}",
            f"{factor / other:.1f}",
        ]


def by_size() -> Iterator[list[str]]:
    """One world never takes a second thread."""
    for id in ONE_OF_EACH_FAMILY:
        for threads in (1, 2):
            factors = (
                ours(id, worlds, min(threads, worlds))["realtime_factor"] for worlds in SIZES
            )
            yield [id, str(threads), *(f"{factor:,.0f}" for factor in factors)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("python", help="the peers' interpreter")
    header = ["Task", "Steps/s", "x real time", "In MuJoCo", "Peer", "Its x real time", "Ratio"]
    publish("docs/speed.md", "peers", table(header, beside_peers(parser.parse_args().python)))
    publish(
        "docs/speed.md",
        "sizes",
        table(["Task", "Threads", *(f"N = {size:,}" for size in SIZES)], by_size()),
    )
