"""Search the gains of tasks' `simple` policies, and print them.

    python benchmarks/simple_gains.py EVConvoy-v1 TunnelSearch-v1

From the gains that a policy has, it tries each value of one gain after another, and keeps that with
the most successes, and among those the highest return, or for a lap the shortest time. The
episodes are not the published ones.
"""

import argparse
import functools
from typing import Any, NamedTuple

import numpy as np

from fieldgym.envs.core.registry import lookup, resolve
from fieldgym.evaluation.episodes import evaluate

SEED = 1


class Search(NamedTuple):
    """The episodes of a trial at each difficulty, and the values to try for each gain."""

    episodes: dict[str, int]
    values: dict[str, tuple[Any, ...]]


SEARCHES = {
    "EVDriveCycle-v0": Search({"standard": 2, "hard": 2}, {"gain": (0.3, 0.5, 0.8, 1.2)}),
    "EVTrack-v0": Search(
        {"standard": 4, "hard": 4},
        {
            "top_speed": (28.0, 32.0, 36.0),
            "cornering": (0.75, 0.9),
            "sight": (37.0, 46.0),
            "look_time": (0.65, 0.8),
        },
    ),
    "EVLaneChange-v0": Search(
        {"standard": 24},
        {
            "inside": (0.1, 0.2),
            "early": (-0.4, 0.0, 0.4),
            "longer": (-0.5, 0.0, 0.4),
            "look_ahead": (4.5, 5.0, 5.5),
            "yaw_gain": (0.05, 0.1, 0.2),
        },
    ),
    "EVConvoy-v1": Search(
        {"standard": 16, "hard": 16},
        {
            "bandwidth": (0.2, 0.5, 0.8, 1.2),
            "leader_weight": (0.5, 0.75, 1.0),
            "damping": (1.0, 1.5, 2.0),
            "period": (1, 2, 3, 5),
        },
    ),
    "TunnelSearch-v1": Search(
        {"standard": 64},
        {
            "trusts_link": (True, False),
            "spare_time": (0.0, 3.0, 6.0, 9.0),
            "drop_cost": (1.5, 2.5, 3.5, 4.5),
        },
    ),
    "BrailleRead-v0": Search(
        {"standard": 24},
        {"threshold": (0.08, 0.1, 0.12), "inset": (0.0005, 0.0006)},
    ),
    "HapticExplore-v1": Search({"standard": 64}, {"answer_at": (1.0, 1.3, 1.6, 2.2)}),
}


def search(id: str, rounds: int) -> dict[str, Any]:
    episodes, values = SEARCHES[id]
    policy = resolve(lookup(id).baselines["simple"])

    @functools.cache
    def score(**gains: Any) -> tuple[float, float]:
        tried = type("Tried", (policy,), gains)
        runs = [
            evaluate(id, tried, count, SEED, difficulty, num_threads=1)
            for difficulty, count in episodes.items()
        ]
        rates = [run.success_rate for run in runs]
        played = [episode for run in runs for episode in run.episodes]
        merit = np.mean([-each.seconds if id == "EVTrack-v0" else each.reward for each in played])
        print(*gains.values(), "win", *(f"{rate:.0%}" for rate in rates), f"for {merit:.2f}")
        return sum(rates), merit

    best = {name: getattr(policy, name) for name in values}
    for name in rounds * list(values):
        candidates = [{**best, name: value} for value in values[name]]
        best = max([best, *candidates], key=lambda gains: score(**gains))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ids", nargs="+", choices=SEARCHES)
    parser.add_argument("--rounds", type=int, default=1, help="over all the gains")
    given = parser.parse_args()
    for id in given.ids:
        print(id, search(id, given.rounds), flush=True)


if __name__ == "__main__":
    main()
