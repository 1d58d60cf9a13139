"""Tries gains for TactileGrasp-v1's blind rules, on other episodes than the benchmark's."""

import argparse
import itertools

from fieldgym.agents.tactile.filling import FixedGrip, WeighingGrip
from fieldgym.train import evaluate

ID = "TactileGrasp-v1"
CONFIG = {"tactile": "none", "force_sensor": True}
SEED = 1
EPISODES = 128
GRIDS = {
    FixedGrip: {"newtons": (3.3, 4.0, 4.8, 5.7, 6.8)},
    WeighingGrip: {"base": (1.5, 2.5, 3.5), "per_newton": (0.7, 1.1, 1.5)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int)
    threads = parser.parse_args().threads
    for rule, grid in GRIDS.items():
        for values in itertools.product(*grid.values()):
            gains = dict(zip(grid, values, strict=True))
            policy = type(rule.__name__, (rule,), gains)
            found = evaluate(ID, policy, EPISODES, SEED, "standard", CONFIG, threads)
            print(rule.__name__, gains, f"{100 * found.success_rate:.1f}%", flush=True)


if __name__ == "__main__":
    main()
