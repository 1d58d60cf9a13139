"""Replay pool trials of a BlueROV2 with an Alpha 5, and compare with two simpler predictions.

    python benchmarks/pool.py FOLDER [--robot bluerov2] [--plot docs/images/pool.png]

FOLDER holds the runs as CSV files that `fieldgym replay` reads; those whose names begin with "raw"
are passed over. docs/logs.md says where the runs come from.
"""

import argparse
import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fieldgym.logs.real import plots, read_log
from fieldgym.logs.real.log import Log
from fieldgym.logs.real.replaying import Replay, replay_all, root_mean_square
from fieldgym.logs.real.settings import water_density
from fieldgym.robots.subsea import Robot, load_robot, statics
from fieldgym.sim.arrays import Floats

TILTS = ("roll", "pitch")
PLOT_COLUMNS = 5
CREDIT = "Pool trials of August 2023 by Hannah Kolano (UVMS-SysID-with-EAs, MIT licence)"


def model_errors(result: Replay) -> list[Floats]:
    return [result.traces[name].errors for name in TILTS]


def static_errors(log: Log, robot: Robot) -> list[Floats]:
    """Those of a vehicle that always hangs at rest under its arm's present posture."""
    times = log.signals["roll"].times
    postures = np.column_stack([log.signals[name].at(times) for name in robot.arm.joints])
    density = water_density(robot)
    balances = [statics.balance(robot, posture, density) for posture in postures]
    tilts = np.array([(each.roll, each.pitch) for each in balances])
    return [tilts[:, axis] - log.signals[name].at(times) for axis, name in enumerate(TILTS)]


def fixed_errors(log: Log) -> list[Floats]:
    """Those of a vehicle that keeps its first attitude."""
    return [log.signals[name].values[0] - log.signals[name].values for name in TILTS]


def table_row(label: str, errors: list[Floats]) -> str:
    degrees = [math.degrees(root_mean_square(each)) for each in errors]
    pairs = zip(degrees[::2], degrees[1::2], strict=True)
    return f"| {label} | " + " | ".join(f"{roll:.2f} / {pitch:.2f}" for roll, pitch in pairs) + " |"


def draw(path: Path, results: list[Replay]) -> None:
    rows = math.ceil(len(results) / PLOT_COLUMNS)
    figure = Figure(figsize=(13, 0.6 + 2.3 * rows), dpi=100, layout="constrained")
    panels = figure.subplots(rows, PLOT_COLUMNS, sharey=True, squeeze=False).ravel()
    for axes, result in zip(panels, results, strict=False):
        for name, colour in zip(TILTS, ("tab:blue", "tab:orange"), strict=True):
            signal = result.log.signals[name]
            trace = result.traces[name]
            measured = np.degrees(signal.values)
            axes.plot(signal.times, measured, color=colour, lw=3, alpha=0.35, label=f"{name}, IMU")
            axes.plot(
                trace.times, np.degrees(trace.values), color=colour, lw=1, label=f"{name}, model"
            )
        axes.set_title(Path(result.log.name).stem, fontsize=10, loc="left", parse_math=False)
        axes.grid(alpha=0.3)
    for axes in panels[len(results) :]:
        axes.set_visible(False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=4)
    figure.suptitle(CREDIT, x=0.01, ha="left", fontsize=11)
    figure.supxlabel("time, s", fontsize=10)
    figure.supylabel("degrees", fontsize=10)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--robot", default="bluerov2")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    files = sorted(arguments.folder.glob("*.csv"))
    files = [file for file in files if not file.name.startswith("raw")]
    if not files:
        parser.error(f"{arguments.folder} holds no runs as .csv files")
    if arguments.plot:
        plots.check_format(arguments.plot)

    robot = load_robot(arguments.robot)
    results = replay_all([read_log(file, robot) for file in files], robot)
    print("RMS error of roll / pitch against the IMU, in degrees\n")
    print("| Run | Full dynamics | Static balance | Fixed attitude |\n|---|---|---|---|")
    by_run = []
    for file, result in zip(files, results, strict=True):
        errors = [
            *model_errors(result),
            *static_errors(result.log, robot),
            *fixed_errors(result.log),
        ]
        by_run.append(errors)
        print(table_row(file.stem, errors))
    print(table_row("every sample", [np.concatenate(each) for each in zip(*by_run, strict=True)]))
    if arguments.plot:
        draw(arguments.plot, results)


if __name__ == "__main__":
    main()
