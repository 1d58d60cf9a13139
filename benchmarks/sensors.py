"""The figures and pictures of the pages on navigation, wrist force, pose estimates and waves.

python benchmarks/sensors.py [navigation wrist-force pose-estimate waves cost]
"""

import functools
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from fieldgym.io.atomic import atomic_path
from fieldgym.physics import Worlds
from fieldgym.physics.marine.current import CurrentConfig
from fieldgym.physics.marine.waves import WaveConfig, Waves
from fieldgym.robots.subsea import Rig, load_robot
from fieldgym.sensors.wrist import WristForce
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.pose import Pose
from fieldgym.sim.scenery import without_scenery
from fieldgym.sim.specs import load_mjcf
from fieldgym.validate.sensors import imu, tracker, waves
from fieldgym.validate.sensors.bench import batch, floating, record, rms

IMAGES = Path(__file__).parents[1] / "docs" / "images"
ROBOTS = ("rexrov", "bluerov2")
STATION = Pose((4, 0, 2.5), (0, 0, 0, 1))  # it faces the panel
TIMESTEP = 0.01  # s
LOCK_LOST = 30.0  # s
COLOURS = 64  # in a picture, which keeps it small


def panels(*labels: tuple[str, str, str]) -> list[Axes]:
    """A row of plots, from each one's title and the labels of its x and y."""
    figure = Figure(figsize=(3.9 * len(labels), 3.2), layout="constrained")
    row = list(figure.subplots(1, len(labels), squeeze=False)[0])
    for axes, (title, x, y) in zip(row, labels, strict=True):
        axes.set(xlabel=x, ylabel=y)
        axes.set_title(title, fontsize=10)
        axes.grid(alpha=0.3)
    return row


def save(row: list[Axes], name: str) -> None:
    for axes in row:
        if axes.get_legend_handles_labels()[1]:
            axes.legend(fontsize=8)
    with atomic_path(IMAGES / f"{name}.png") as path:
        row[0].figure.savefig(path, dpi=90, format="png")
        Image.open(path).convert("RGB").quantize(COLOURS).save(path, "png", optimize=True)


def hovering(name: str, count: int, sensors: bool, sea_state: int | None) -> tuple[Rig, Worlds]:
    """A robot on station before the panel, in a current of 0.2 m/s and 30 m of water."""
    robot = load_robot(name)
    spec = load_mjcf("subsea/seabed.xml")
    ahead = (STATION @ robot.tool_pose(robot.ready)).apply((0.5, 0, 0))
    spec.worldbody.add_site(name="marker", pos=ahead, zaxis=(1, 0, 0))
    sea = None if sea_state is None else WaveConfig.of_sea_state(sea_state)
    rig = Rig(spec, robot, sensors=sensors, targets=["marker"] * sensors, waves=sea)
    worlds = BatchWorlds.of(without_scenery(spec).compile(), count, 1, tuple(rig.parts))
    rig.current.configure(CurrentConfig(speed=0.2, heading=1))
    rig.place(worlds.all, np.tile(STATION.to_array(), (count, 1)), np.tile(robot.ready, (count, 1)))
    return rig, worlds


def offsets(rig: Rig, worlds: Worlds, seconds: float) -> np.ndarray:
    """(samples, worlds): m from the station, every 0.5 s."""
    positions = record(worlds, lambda: rig.pose[:, :3], round(2 * seconds), 0.5, moving=True)
    return np.linalg.norm(positions - STATION.position, axis=2)


def navigation() -> None:
    row = panels(
        ("Eight bluerov2s at sea state 4", "s", "mm from the station"),
        ("The DVL loses lock at 30 s", "s", "mm from the station, RMS"),
        ("Gyros at rest", "s of averaging", "Allan deviation, rad/s"),
    )
    holding, drifting, allan = row
    for name in ROBOTS:
        for sensors, sea_state in ((False, 4), (True, None), (True, 4)):
            rig, worlds = hovering(name, 32, sensors, sea_state)
            locked = offsets(rig, worlds, LOCK_LOST)
            print(
                f"{name}, sensors {sensors}, sea state {sea_state}: over 30 s, "
                f"{1000 * rms(locked):.0f} mm RMS and {1000 * locked.max():.0f} mm at most"
            )
        rig.navigation.dvl.configure(rig.robot.sensors.dvl.merged({"max_altitude": 1}))
        lost = offsets(rig, worlds, 20)
        drifts = ", ".join(f"{1000 * rms(lost[2 * at - 1]):.0f}" for at in (2, 5, 10, 20))
        print(f"{name}, 2, 5, 10 and 20 s after losing lock: {drifts} mm RMS")
        both = np.vstack([locked, lost])
        times = 0.5 * np.arange(1, len(both) + 1)
        drifting.semilogy(times, 1000 * np.sqrt(np.mean(both**2, axis=1)), label=name)

        config = rig.robot.sensors.imu.merged({"rate": imu.POOL_RATE})
        gyro = imu.at_rest(config, 16, 300, 0.05)[..., :3]
        spans = np.unique(np.geomspace(1, 2000, 12).astype(int))
        deviations = [rms(imu.allan_deviation(gyro, span)) for span in spans]
        (dots,) = allan.loglog(spans / config.rate, deviations, "o", label=f"{name}, simulated")
        terms = (config.gyro_noise, config.gyro_walk, config.gyro_walk_time)
        expected = [imu.expected_allan_deviation(*terms, span / config.rate) for span in spans]
        allan.plot(spans / config.rate, expected, color=dots.get_color(), linewidth=1)
    holding.plot(times[: len(locked)], 1000 * locked[:, :8], linewidth=1)
    allan.plot(1 / imu.POOL_RATE, imu.POOL_GYRO_SCATTER, "k+", ms=14, label="a real BlueROV2")
    save(row, "navigation")


def wrist_force() -> None:
    row = panels(
        ("Four episodes without load", "s", "N along x"),
        ("A load that passes the range", "N applied", "N read"),
    )
    wrist = WristForce("tool")
    spec = floating('<body name="tool"><geom size="0.1" mass="1"/><site name="tool"/></body>')
    spec.geoms[1].mass = 1e9
    worlds = batch(spec, 4, TIMESTEP, wrist)
    worlds.step()
    row[0].plot(0.2 * np.arange(600), record(worlds, lambda: wrist.force[:, 0], 600, 0.2), lw=0.5)
    loads = np.linspace(-3000, 3000, 61)
    readings = []
    for load in loads:
        worlds.field("xfrc_applied")[:, worlds.model.body("tool").id, 0] = load
        worlds.step(2)
        readings.append(wrist.force[0, 0])
    row[1].plot(loads, readings)
    row[1].set_xticks([-2000, 0, 2000])
    save(row, "wrist-force")


def pose_estimate() -> None:
    row = panels(
        ("Error, without that of calibration", "m to the marker", "mm, standard deviation"),
        ("Passing a marker that is behind a post", "s", "m across the image"),
    )
    calibrated = {"mount_error": 0, "mount_turn_error": 0, "scale_error": 0}
    distances = np.linspace(0.2, 3, 40)
    for murk, style in ((0.12, "-"), (1.14, "--")):
        eye, worlds = tracker.looking_down({**calibrated, "attenuation": murk}, 3, 1000, TIMESTEP)
        errors = []
        for distance in distances:
            worlds.field("qpos")[:, 2] = distance
            worlds.forward()
            eye.start()
            error = eye.in_camera.position[:, 0].std(axis=0)
            errors.append(1000 * error if eye.valid.all() else np.full(3, np.nan))
        sideways, _, depth = np.array(errors).T
        row[0].semilogy(distances, depth, "C0" + style, label=f"in depth, murk {murk}/m")
        row[0].semilogy(distances, sideways, "C1" + style, label=f"sideways, murk {murk}/m")

    post = '<geom type="box" size="0.03 1 0.01" pos="0 0 2.5"/>'
    eye, worlds = tracker.looking_down({}, 1, 1, TIMESTEP, post)
    position = worlds.field("qpos")[0]
    position[0] = -0.6
    worlds.field("qvel")[0, 0] = 0.3
    worlds.forward()

    def read() -> np.ndarray:
        return np.array([-position[0], eye.in_camera.position[0, 0, 0], eye.valid[0, 0]])

    true, fix, valid = record(worlds, read, 500, TIMESTEP, moving=True).T
    times = TIMESTEP * np.arange(1, 501)
    row[1].plot(times, true, "k", linewidth=1, label="true")
    row[1].plot(times, fix, label="fix")
    row[1].fill_between(times, -0.9, 0.7, where=valid == 0, color="0.85", label="not valid")
    save(row, "pose-estimate")


def sea() -> None:
    row = panels(
        ("Sea state 4, in 30 m of water", "s", "m of head"),
        ("Level speed: simulated, and by integral", "m/s, RMS", "m above the seabed"),
    )
    swell = Waves(WaveConfig.of_sea_state(4))
    batch(floating(), 1, TIMESTEP, swell)
    times = np.arange(0, 90, 0.1)
    for height, label in ((30, "at the surface"), (2.5, "2.5 m above the seabed")):
        row[0].plot(times, swell.sample(0, (0, 0, height), times)[2], lw=1, label=label)
    heights = np.linspace(0, 28, 15)
    for state in (2, 3, 4, 5, 6):
        config = WaveConfig.of_sea_state(state)
        speeds = [np.sqrt(2) * rms(waves.sampled(config, at)[0][:, :2]) for at in heights[::2]]
        (dots,) = row[1].plot(speeds, heights[::2], "o", label=f"sea state {state}")
        expected = [waves.expected_rms(config, height)[0] for height in heights]
        row[1].plot(expected, heights, color=dots.get_color(), linewidth=1)
        print(f"sea state {state}: {waves.expected_rms(config, 2.5)[0]:.2f} m/s RMS at 2.5 m")
    save(row, "waves")


def cost() -> None:
    """CPU microseconds for each world and each 0.1 s, on rexrov."""

    def microseconds(run: Callable[[], None], calls: int, count: int) -> float:
        """`calls` of `run` make 0.1 s."""
        times = []
        for _ in range(7):
            started = time.process_time()
            for _ in range(10 * calls):
                run()
            times.append(time.process_time() - started)
        return 1e6 * min(times) / 10 / count

    for count in (256, 1):
        _, plain = hovering("rexrov", count, False, None)
        rig, worlds = hovering("rexrov", count, True, 4)
        runs = {
            "whole step without": (functools.partial(plain.step, 10), 1),
            "whole step with": (functools.partial(worlds.step, 10), 1),
            "navigation": (rig.navigation.update, 10),
            "wrist": (rig.wrist.update, 10),
            "tracker": (rig.tracker.update, 10),
            "waves": (rig.flow.update, 10),
        }
        costs = [f"{name} {microseconds(*run, count):.0f}" for name, run in runs.items()]
        print(f"{count} worlds: {', '.join(costs)}")


JOBS = {
    "navigation": navigation,
    "wrist-force": wrist_force,
    "pose-estimate": pose_estimate,
    "waves": sea,
    "cost": cost,
}

if __name__ == "__main__":
    for job in sys.argv[1:] or JOBS:
        JOBS[job]()
