"""Trains PlugInsert-v0's pretrained policy by PPO alone, in about 12 minutes of one core.

The first run learns not to pry, but rams the rim when commands come late. The second goes on from
it with longer delays and a dearer failure, and pries more often. The policy is their weights' mean.
"""

import argparse
import dataclasses
import subprocess
import sys
from pathlib import Path

from fieldgym.agents.network import FILE_NAME, Network

RECIPE = Path(__file__).parents[1] / "fieldgym" / "train" / "recipes" / "PlugInsert-v0.gentle.toml"

# Hard alone, with its one latency and its strong currents, gives a policy that pries at standard.
BOTH = ["--difficulty=hard", f"--recipe={RECIPE}", "--set=sea.speed=[0,0.5]", "--threads=1"]
FIRST = ["--set=latency=[0,0.12]"]
SECOND = [
    *("--set=latency=[0,0.2]", "--set=reward.failure=40", "--steps=750000"),
    *("--tune=cost.steps=1", "--tune=cost.weight=0.2", "--tune=ppo.learning_rate=6e-4"),
]


def train(folder: Path, options: list[str]) -> Network:
    command = [sys.executable, "-m", "fieldgym", "train", "PlugInsert-v0", f"--out={folder}"]
    subprocess.run([*command, *BOTH, *options], check=True)
    return Network.load(folder / FILE_NAME)


def mean_of(first: Network, second: Network) -> Network:
    """Half way between a network and one that was fine-tuned from it."""
    about = {
        **first.about,
        "command": "python benchmarks/gentle_insertion.py",
        "steps": first.about["steps"] + second.about["steps"],
    }
    return dataclasses.replace(
        first,
        mean=(first.mean + second.mean) / 2,
        std=(first.std + second.std) / 2,
        weights=[(a + b) / 2 for a, b in zip(first.weights, second.weights, strict=True)],
        biases=[(a + b) / 2 for a, b in zip(first.biases, second.biases, strict=True)],
        about=about,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/gentle"))
    folder = parser.parse_args().out
    first = train(folder / "first", FIRST)
    second = train(folder / "second", [*SECOND, f"--start-from={folder / 'first'}"])
    mean_of(first, second).save(folder / FILE_NAME)
    print(f"Next: fieldgym eval PlugInsert-v0 --policy {folder}")


if __name__ == "__main__":
    main()
