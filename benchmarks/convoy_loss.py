"""EVConvoy's gap error and collisions against packet loss. Prints a line of JSON for each loss, and draws them."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fieldgym.evaluation.statistics import wilson_interval
from fieldgym.io.atomic import atomic_path
from fieldgym.train import evaluate

LOSSES = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


def measure(policy: str, loss: float, episodes: int, cars: int) -> dict[str, Any]:
    """Hanging back does not end these episodes, as it would hide the collisions that come later."""
    config = {"cars": cars, "radio": {"extra_loss": loss}, "headway_limit": 1e6}
    played = evaluate("EVConvoy-v0", policy, episodes, config=config, num_threads=1).episodes
    errors = [[each.metrics[f"gap_error_rms_{n}"] for n in range(1, cars)] for each in played]
    return {
        "loss": loss,
        "gap_error_rms": np.mean(errors, axis=0).round(3).tolist(),
        "least_gap": round(min(each.metrics["least_gap"] for each in played), 2),
        "collided": np.mean([each.outcome == "collision" for each in played]),
        "hung_back": np.mean([each.metrics["most_headway"] >= 1 for each in played]),
    }


def draw(path: Path, rows: list[dict[str, Any]], policy: str, episodes: int) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    errors, failures = figure.subplots(1, 2)
    losses = [100 * row["loss"] for row in rows]
    for n, values in enumerate(np.transpose([row["gap_error_rms"] for row in rows]), 1):
        errors.semilogy(losses, values, "o-", markersize=4, label=f"follower {n}")
    errors.yaxis.set_major_formatter("{x:g}")
    for key, label, color in (
        ("collided", "a collision", "tab:red"),
        ("hung_back", "a headway over 1 s", "tab:gray"),
    ):
        shares = np.array([row[key] for row in rows])
        low, high = 100 * np.transpose([wilson_interval(share, episodes) for share in shares])
        failures.plot(losses, 100 * shares, "o-", markersize=4, color=color, label=label)
        failures.fill_between(losses, low, high, color=color, alpha=0.15, linewidth=0)
    for axes, label in (
        (errors, "RMS gap error, m"),
        (failures, "episodes, % (with 95% intervals)"),
    ):
        axes.set(xlabel="packet loss, %", ylabel=label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.legend(frameon=False, loc="upper left")
    figure.suptitle(f"EVConvoy, {policy} policy: {episodes} episodes at each loss")
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="scripted")
    parser.add_argument("--episodes", type=int, default=24)
    parser.add_argument("--cars", type=int, default=4)
    parser.add_argument("--out", type=Path, default=Path("ev-convoy-loss.png"))
    options, results = parser.parse_args(), []
    for each_loss in LOSSES:
        results.append(measure(options.policy, each_loss, options.episodes, options.cars))
        print(json.dumps(results[-1]), flush=True)
    draw(options.out, results, options.policy, options.episodes)
