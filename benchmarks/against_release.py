"""This checkout's speed against another's, in turns: `python benchmarks/against_release.py FOLDER`.

FOLDER holds the other, as from `git worktree add FOLDER COMMIT`. Both run in this interpreter.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from pages import ROOT, table

ROUNDS = 5
SECONDS = 2.0
#: Worlds and threads. One world goes through the interface that `gym.make` gives.
SHAPES = ((1, 1), (256, 1), (256, 2))


def steps_per_second(checkout: Path, id: str, worlds: int, threads: int) -> float:
    flags = ["--worlds", str(worlds), "--threads", str(threads), "--seconds", str(SECONDS)]
    command = [sys.executable, "-m", "fieldgym", "bench", id, *flags, "--json"]
    environment = {**os.environ, "PYTHONPATH": str(checkout)}
    output = subprocess.check_output(command, cwd=checkout, env=environment)
    return json.loads(output)["steps_per_s"]


def rows(other: Path, id: str) -> Iterator[list[str]]:
    for worlds, threads in SHAPES:
        theirs = []
        ours = []
        for _ in range(ROUNDS):
            theirs.append(steps_per_second(other, id, worlds, threads))
            ours.append(steps_per_second(ROOT, id, worlds, threads))
        ratio = statistics.median(new / old for new, old in zip(ours, theirs, strict=True))
        speeds = [f"{statistics.median(each):,.0f}" for each in (theirs, ours)]
        yield [str(worlds), str(threads), *speeds, f"{ratio:.2f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("id", nargs="?", default="PlugInsert-v0")
    arguments = parser.parse_args()
    header = ["Worlds", "Threads", "Its steps/s", "Ours", "Ratio"]
    table(header, rows(arguments.folder.resolve(), arguments.id))
