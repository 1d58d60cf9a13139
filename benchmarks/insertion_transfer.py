"""PlugInsert-v1's policy for standard, in conditions that it never trained on.

python benchmarks/insertion_transfer.py --out docs/images/plug-insert-transfer.png
"""

import argparse
import dataclasses
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from fieldgym.agents import pretrained
from fieldgym.agents.network import Network
from fieldgym.envs.core.registry import lookup
from fieldgym.io.atomic import atomic_path
from fieldgym.physics.marine.waves import SEA_STATES
from fieldgym.robots.subsea import load_robot
from fieldgym.train import evaluate

ID = "PlugInsert-v1"


def clearance(millimetres: float, folder: Path) -> dict[str, Any]:
    path = folder / "plug.toml"
    path.write_text(f'format = 1\nbase = "wetmate"\nclearance = {millimetres / 1000}\n')
    return {"connector": str(path)}


def sea(state: int, _: Path) -> dict[str, Any]:
    height, period = SEA_STATES[state]
    return {"sea": {"wave_height": height, "wave_period": period}}


def delay(seconds: float, _: Path) -> dict[str, Any]:
    return {"latency": seconds}


def mass(factor: float, folder: Path) -> dict[str, Any]:
    """The vehicle floats as before, on the same thrusters."""
    hull = load_robot("rexrov").description.hull
    path = folder / "robot.toml"
    path.write_text(
        f'format = 1\nbase = "rexrov"\n[hull]\nmass = {factor * hull.mass}\n'
        f"volume = {hull.volume + (factor - 1) * hull.mass / 1028}\n"
        f"inertia = {[factor * each for each in hull.inertia]}\n"
    )
    return {"robot": str(path)}


class Axis(NamedTuple):
    label: str
    settings: Callable[[Any, Path], dict[str, Any]]
    trained: float
    others: tuple[float, ...]


AXES = (
    Axis("clearance, mm", clearance, 1, (0.5, 2)),
    Axis("sea state", sea, 3, (4, 5)),
    Axis("delay, s", delay, 0.15, (0.25, 0.35)),
    Axis("vehicle's mass, times RexROV's", mass, 1, (1.5, 2)),
)


def measure(settings: dict[str, Any], folder: Path, episodes: int, threads: int) -> list[float]:
    """The success rate and the ends of its interval, in percent."""
    entry = lookup(ID)
    network = Network.load(pretrained.files(entry)[0])
    # A policy is refused with other equipment than its own. Here that is the point.
    about = {**network.about, "embodiment": {}, "settings": settings}
    dataclasses.replace(network, about=about).save(folder / "policy.npz")
    found = evaluate(ID, str(folder / "policy.npz"), episodes, config=settings, num_threads=threads)
    print(settings, found.success_rate, found.summary()["failures"], flush=True)
    return [100 * share for share in (found.success_rate, *found.interval)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--out", type=Path, default=Path("plug-insert-transfer.png"))
    given = parser.parse_args()

    figure = Figure(figsize=(11, 3.2), layout="constrained")
    plots = figure.subplots(1, len(AXES), sharey=True)
    with tempfile.TemporaryDirectory() as name:
        how = (Path(name), given.episodes, given.threads)
        as_trained = measure({}, *how)
        for axis, plot in zip(AXES, plots, strict=True):
            found = {each: measure(axis.settings(each, Path(name)), *how) for each in axis.others}
            found[axis.trained] = as_trained
            values = sorted(found)
            rates, low, high = np.transpose([found[value] for value in values])
            plot.errorbar(values, rates, (rates - low, high - rates), fmt="o-", capsize=3)
            plot.plot(axis.trained, as_trained[0], "*", markersize=15, label="as trained", zorder=3)
            plot.set(xlabel=axis.label, xticks=values, ylim=(0, 103))
            plot.spines[["top", "right"]].set_visible(False)
            plot.grid(alpha=0.25)
    plots[0].set_ylabel("success, %")
    plots[0].legend(frameon=False, loc="lower left")
    figure.suptitle(f"{ID}, pretrained for standard: {given.episodes} episodes each, 95% intervals")
    with atomic_path(given.out) as partial:
        figure.savefig(partial, dpi=100)


if __name__ == "__main__":
    main()
