"""Every family beside its peer, as the table of docs/speed.md: `python benchmarks/speed.py PEERS_PYTHON`.

The peers need an interpreter of their own, as they do not build on MuJoCo 4:

    python -m venv peers && peers/bin/pip install mujoco==3.8.1 gymnasium-robotics highway-env mpe2
"""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

from fieldgym.train.speed import measure

SECONDS = 5.0
PEERS = {
    "PlugInsert-v0": "FetchPickAndPlace-v4",
    "PlugMission-v0": "FetchPickAndPlace-v4",
    "HapticExplore-v0": "HandManipulateBlock_ContinuousTouchSensors-v1",
    "TactileGrasp-v0": "HandManipulateBlock_ContinuousTouchSensors-v1",
    "EVTrack-v0": "racetrack-v0",
    "TunnelSearch-v0": "simple_spread",
}


@functools.cache
def peer_realtime_factor(python: str, name: str) -> float:
    """The better of one process and the sum of two."""
    command, factors = [python, str(Path(__file__).with_name("peers.py")), name, str(SECONDS)], []
    for count in (1, 2):
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        processes = [subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) for _ in range(count)]
        results = [json.loads(process.communicate()[0].splitlines()[-1]) for process in processes]
        factors.append(sum(result["steps_per_s"] * result["dt"] for result in results))
    return max(factors)


def main(python: str, ids: list[str]) -> None:
    print("| Task | Steps/s | x real time | In MuJoCo | `gym.make`, x real time | Peer | Its x real time | Ratios |")
    print("|---|---|---|---|---|---|---|---|")
    for id in ids or PEERS:
        peer = peer_realtime_factor(python, PEERS[id])
        batch, single = (measure(id, "scripted", worlds, 2, SECONDS) for worlds in (256, 1))
        many, one = batch["realtime_factor"], single["realtime_factor"]
        print(
            f"| {id} | {batch['steps_per_s']:,.0f} | {many:,.0f} | {batch['engine_fraction']:.0%} | {one:,.0f} "
            f"| {PEERS[id]} | {peer:,.0f} | {many / peer:.1f}, {one / peer:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
