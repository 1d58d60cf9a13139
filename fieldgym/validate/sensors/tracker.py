"""The pose tracker against the closed forms of its errors, its timing and its view."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from fieldgym.sensors.tracker import PoseTracker, TrackerConfig
from fieldgym.sim import rotations
from fieldgym.sim.batch import BatchWorlds
from fieldgym.validate import Check, holds, within
from fieldgym.validate.sensors.bench import ALTITUDE, batch, floating, record, rms

_FOVY = 60.0  # degrees
_CALIBRATED = {"mount_error": 0, "mount_turn_error": 0, "scale_error": 0}
_CONFIG = TrackerConfig(dropout=0, attenuation=0)


def looking_down(
    changes: Mapping[str, float], distance: float, count: int, timestep: float, around: str = ""
) -> tuple[PoseTracker, BatchWorlds]:
    """A tracker that is `distance` m straight above a marker. Its camera has the world's axes."""
    marker = f'<site name="marker" pos="0 0 {ALTITUDE - distance}"/>'
    spec = floating(f'<camera name="wrist" fovy="{_FOVY}"/>', marker + around)
    tracker = PoseTracker(["marker"], _CONFIG.merged(changes))
    return tracker, batch(spec, count, timestep, tracker)


def checks(timestep: float) -> Iterator[Check]:
    yield from _errors(timestep)
    yield from _timing(timestep)
    yield from _view(timestep)


def _errors(timestep: float) -> Iterator[Check]:
    for distance, murk in ((0.5, 0.0), (2.0, 0.0), (2.0, 0.5)):
        tracker, _ = looking_down({**_CALIBRATED, "attenuation": murk}, distance, 2048, timestep)
        tracker.start()
        x, y, z = tracker.in_camera.position[:, 0].T
        sideways = _CONFIG.bearing_error * distance * math.exp(murk * distance)
        in_depth = sideways * math.hypot(1, distance / _CONFIG.marker_size)
        where = f"at {distance:g} m, in murk of {murk:g}/m"
        yield within(f"pose: error sideways {where}", rms(np.array([x, y])), sideways, 0.05, "m")
        yield within(f"pose: error in depth {where}", rms(z + distance), in_depth, 0.05, "m")

    tracker, worlds = looking_down(_CALIBRATED, 1.0, 1024, timestep)
    fixes = record(worlds, lambda: tracker.in_camera.position[:, 0, :2], 3, 1.0)
    correlation = float(np.mean(fixes[1:] * fixes[:-1]) / np.mean(fixes**2))
    yield within("pose: correlation over one correlation_time", correlation, math.exp(-1), 0.12)

    tracker, worlds = looking_down({"bearing_error": 0}, 1.0, 2048, timestep)
    first, last = record(worlds, lambda: tracker.in_camera.to_array()[:, 0], 2, 0.3)
    sideways = math.hypot(_CONFIG.mount_error, _CONFIG.mount_turn_error)
    in_depth = math.hypot(_CONFIG.mount_error, _CONFIG.scale_error)
    turns = rotations.to_rotvec(last[:, 3:])
    title = "pose: error of calibration at 1 m,"
    yield within(f"{title} sideways", rms(last[:, :2]), sideways, 0.05, "m")
    yield within(f"{title} in depth", rms(last[:, 2] + 1), in_depth, 0.05, "m")
    yield within(f"{title} in attitude", rms(turns), _CONFIG.mount_turn_error, 0.05, "rad")
    yield holds("pose: that error stays through an episode", np.array_equal(first, last))


def _timing(timestep: float) -> Iterator[Check]:
    """The camera moves at a steady speed, so a fix shows when its frame was taken."""
    speed = 0.1  # m/s
    tracker, worlds = looking_down({**_CALIBRATED, "bearing_error": 0}, 2.0, 1, timestep)
    worlds.field("qvel")[:, 0] = speed

    def lag_and_age() -> np.ndarray:
        seen_from = -tracker.in_camera.position[0, 0, 0]
        return np.array([(worlds.field("qpos")[0, 0] - seen_from) / speed, tracker.age[0, 0]])

    worlds.step(round(0.5 / timestep))
    lag, age = record(worlds, lag_and_age, round(1 / timestep), timestep, moving=True).T
    oldest = _CONFIG.delay + 1 / _CONFIG.rate
    slack = 2 * timestep
    yield Check("pose: lag of a fix as it arrives", lag.min(), _CONFIG.delay, slack, "s")
    yield Check("pose: lag just before the next", lag.max(), oldest, slack, "s")
    # Between the steps of one call, MuJoCo's poses of bodies are a step old.
    misdated = np.abs(lag - age).max()
    yield Check("pose: most that age differs from the lag", misdated, 0, 1.001 * timestep, "s")


def _view(timestep: float) -> Iterator[Check]:
    tracker, worlds = looking_down({}, 1.0, 1000, timestep)
    offsets = np.linspace(0, 1, worlds.count)
    worlds.field("qpos")[:, 1] = offsets
    worlds.forward()
    tracker.start()
    edge = math.tan(math.radians(_FOVY / 2)) - _CONFIG.marker_size / 2
    last_seen = offsets[tracker.valid[:, 0]].max()
    yield Check("pose: offset at which the marker leaves the view", last_seen, edge, 0.002, "m")

    # A plate half way to the marker, which ends on the line of sight of the unmoved camera.
    plate = f'<geom type="box" size="1 1 0.0001" pos="0 -1 {ALTITUDE - 0.5}"/>'
    tracker, worlds = looking_down({}, 1.0, 1000, timestep, plate)
    worlds.field("qpos")[:, 1] = offsets
    worlds.forward()
    tracker.start()
    first_seen = offsets[tracker.valid[:, 0]].min()
    expected = _CONFIG.marker_size / 2
    yield Check("pose: offset at which it clears a plate", first_seen, expected, 0.002, "m")
