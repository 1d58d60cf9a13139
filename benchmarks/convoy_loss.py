"""EVConvoy's gap error and collisions against packet loss.

It prints a line of JSON for each loss, and draws them.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fieldgym.evaluation.statistics import wilson_interval
from fieldgym.io.atomic import atomic_path
from fieldgym.train import evaluate

LOSSES = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
LONG_HEADWAY = 1.0  # s, from which a follower counts as hanging back
# Hanging back must not end these episodes, as that would hide the collisions that come later.
NO_HEADWAY_LIMIT = 1e6  # s
# Each failure's key in a row, its label and its colour.
FAILURES = (
    ("collided", "a collision", "tab:red"),
    ("hung_back", f"a headway over {LONG_HEADWAY:g} s", "tab:gray"),
)

Row = dict[str, Any]


def measure(policy: str, loss: float, episodes: int, cars: int) -> Row:
    """Each follower's RMS gap error and the least gap, in m, and the share of each failure."""
    config = {"cars": cars, "radio": {"extra_loss": loss}, "headway_limit": NO_HEADWAY_LIMIT}
    played = evaluate("EVConvoy-v0", policy, episodes, config=config, num_threads=1).episodes

    def metric(name: str) -> np.ndarray:
        return np.array([episode.metrics[name] for episode in played])

    gap_errors = [metric(f"gap_error_rms_{follower}").mean() for follower in range(1, cars)]
    return {
        "loss": loss,
        "gap_error_rms": np.round(gap_errors, 3).tolist(),
        "least_gap": round(metric("least_gap").min(), 2),
        "collided": np.mean([episode.outcome == "collision" for episode in played]),
        "hung_back": np.mean(metric("most_headway") >= LONG_HEADWAY),
    }


def draw_gap_errors(axes: Axes, rows: list[Row]) -> None:
    losses = [100 * row["loss"] for row in rows]
    by_follower = np.transpose([row["gap_error_rms"] for row in rows])
    for follower, errors in enumerate(by_follower, start=1):
        axes.semilogy(losses, errors, "o-", markersize=4, label=f"follower {follower}")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_ylabel("RMS gap error, m")


def draw_failures(axes: Axes, rows: list[Row], episodes: int) -> None:
    losses = [100 * row["loss"] for row in rows]
    for key, label, color in FAILURES:
        shares = np.array([row[key] for row in rows])
        intervals = [wilson_interval(share, episodes) for share in shares]
        low, high = 100 * np.transpose(intervals)
        axes.plot(losses, 100 * shares, "o-", markersize=4, color=color, label=label)
        axes.fill_between(losses, low, high, color=color, alpha=0.15, linewidth=0)
    axes.set_ylabel("episodes, % (with 95% intervals)")


def draw(path: Path, rows: list[Row], policy: str, episodes: int) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_gap_errors(left, rows)
    draw_failures(right, rows, episodes)
    for axes in (left, right):
        axes.set_xlabel("packet loss, %")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.legend(frameon=False, loc="upper left")
    figure.suptitle(f"EVConvoy, {policy} policy: {episodes} episodes at each loss")
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="scripted")
    parser.add_argument("--episodes", type=int, default=24)
    parser.add_argument("--cars", type=int, default=4)
    parser.add_argument("--out", type=Path, default=Path("ev-convoy-loss.png"))
    options = parser.parse_args()
    rows = []
    for loss in LOSSES:
        row = measure(options.policy, loss, options.episodes, options.cars)
        print(json.dumps(row), flush=True)
        rows.append(row)
    draw(options.out, rows, options.policy, options.episodes)


if __name__ == "__main__":
    main()
