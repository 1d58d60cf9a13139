"""Every family beside its peer, and on one core and two. It rewrites the tables of docs/speed.md.

The peers need an interpreter of their own, as they do not build on MuJoCo 4:

    python -m venv peers && peers/bin/pip install mujoco==3.8.1 gymnasium-robotics highway-env mpe2
    python benchmarks/speed.py peers/bin/python

A machine's speed drifts, so what is compared takes turns, and each figure is a median over rounds.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from pages import publish, table

SECONDS = 3.0
ROUNDS = 3
WORLDS = 256
FETCH = "FetchPickAndPlace-v4"
SHADOW_HAND = "HandManipulateBlock_ContinuousTouchSensors-v1"
PEERS = {
    "PlugInsert-v0": FETCH,
    "HapticExplore-v0": SHADOW_HAND,
    "EVTrack-v0": "racetrack-v0",
    "TunnelSearch-v0": "simple_spread",
}

Round = dict[str, float]


def side_by_side(command: list[str], copies: int) -> list[dict[str, float]]:
    """The JSON that each of several copies of a program prints, run at the same time."""
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) for _ in range(copies)
    ]
    return [json.loads(process.communicate()[0]) for process in processes]


def ours(id: str, threads: int, copies: int = 1) -> list[dict[str, float]]:
    flags = ["--worlds", str(WORLDS), "--threads", str(threads), "--seconds", str(SECONDS)]
    return side_by_side([sys.executable, "-m", "fieldgym", "bench", id, *flags, "--json"], copies)


def peer(python: str, name: str) -> float:
    """Times real time on both cores: the sum of two independent processes."""
    command = [python, str(Path(__file__).with_name("peers.py")), name, str(SECONDS)]
    return sum(result["steps_per_s"] * result["dt"] for result in side_by_side(command, 2))


def one_round(id: str, python: str) -> Round:
    (one_core,) = ours(id, threads=1)
    (two_cores,) = ours(id, threads=2)
    separate = sum(result["realtime_factor"] for result in ours(id, threads=1, copies=2))
    peers_factor = peer(python, PEERS[id])
    figures = {
        "one_core": one_core["realtime_factor"],
        "two_cores": two_cores["realtime_factor"],
        "steps_per_s": two_cores["steps_per_s"],
        "in_mujoco": two_cores["engine_fraction"],
        "peer": peers_factor,
        "ratio": two_cores["realtime_factor"] / peers_factor,
        "separate_gain": separate / one_core["realtime_factor"],
        "gain": two_cores["realtime_factor"] / one_core["realtime_factor"],
    }
    print(id, {name: round(value, 2) for name, value in figures.items()}, flush=True)
    return figures


def medians(id: str, python: str) -> Round:
    rounds = [one_round(id, python) for _ in range(ROUNDS)]
    return {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}


def beside_peers(results: dict[str, Round]) -> Iterator[list[str]]:
    for id, figures in results.items():
        yield [
            id,
            f"{figures['steps_per_s']:,.0f}",
            f"{figures['two_cores']:,.0f}",
            f"{figures['in_mujoco']:.0%}",
            PEERS[id],
            f"{figures['peer']:,.0f}",
            f"{figures['ratio']:.1f}",
        ]


def by_cores(results: dict[str, Round]) -> Iterator[list[str]]:
    for id, figures in results.items():
        gains = [f"{figures[name]:.2f}" for name in ("gain", "separate_gain")]
        yield [id, f"{figures['one_core']:,.0f}", *gains]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("python", help="the peers' interpreter")
    python = parser.parse_args().python
    results = {id: medians(id, python) for id in PEERS}

    header = ["Task", "Steps/s", "x real time", "In MuJoCo", "Peer", "Its x real time", "Ratio"]
    publish("docs/speed.md", "peers", table(header, beside_peers(results)))
    header = ["Task", "One core, x real time", "Gain with 2 threads", "With 2 separate programs"]
    publish("docs/speed.md", "cores", table(header, by_cores(results)))


if __name__ == "__main__":
    main()
