"""EVTrack: lap a circuit fast without leaving it."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.vehicle import dashboard, scenery, tracks
from fieldgym.envs.vehicle.driving import DrivingConfig, DrivingTask, listed
from fieldgym.envs.vehicle.tracks import CURVATURE, HEADING, LEFT, RIGHT, X, Y
from fieldgym.io.config import setting
from fieldgym.io.errors import InputError
from fieldgym.sim import kernels as k
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.render import Scene

#: Metres along the centre line of the points whose bearings are observed.
AIM_POINTS = (4.0, 8.0, 13.0, 19.0, 27.0, 37.0, 50.0, 68.0, 90.0)
#: Metres along it between which each observed curvature is the sharpest.
STRETCHES = (
    0.0,
    5.0,
    10.0,
    16.0,
    22.0,
    29.0,
    37.0,
    46.0,
    56.0,
    68.0,
    82.0,
    98.0,
    118.0,
    142.0,
    172.0,
    210.0,
    260.0,
)

_GENERATED_POINTS = 1024
_EDGE_ZONE = 1.0  # m from an edge within which the margin penalty grows
_STALL_SPEED = 0.5  # m/s
# Columns of what is known of the car's place on the track.
_PROGRESS, _GAIN, _MARGIN, _HEADING_ERROR, _EDGES, _BEARINGS = 0, 1, 2, 3, 4, 6
_CURVATURES = _BEARINGS + len(AIM_POINTS)


@dataclasses.dataclass(frozen=True)
class TrackConfig(DrivingConfig):
    time_limit: float = setting(3600.0, "s at most, whatever `pace` allows", above=0)
    track: str | None = setting(
        None, "a centre-line file; without one, each episode generates its own", fixed=True
    )
    track_scale: float = setting(
        1.0, "factor on that file's numbers: 10 for F1TENTH", above=0, fixed=True
    )
    length: float = setting(1500.0, "m at least, of a generated circuit", least=300, most=3000)
    tightest: float = setting(15.0, "m, the radius of its sharpest corner", least=8, most=60)
    width: float = setting(
        10.0, "m at least, of a generated circuit, and of a file without widths", above=0, most=30
    )
    pace: float = setting(
        14.0, "m/s on dry asphalt: a lap that averages less is truncated", least=0
    )
    stall_time: float = setting(5.0, "s without progress that end an episode", above=0)
    progress_weight: float = setting(0.02, "reward per metre along the centre line")
    margin_weight: float = setting(3.0, "penalty per second with a wheel at the very edge")
    steering_weight: float = setting(
        5.0, "penalty per squared radian of change in the steering per step"
    )
    lap_bonus: float = setting(10.0, "for finishing the lap")
    failure_penalty: float = setting(10.0, "for leaving the track or stalling")

    def check(self) -> None:
        super().check()
        if self.track is None and self.width > 1.5 * self.tightest:
            raise InputError(
                f"width ({self.width:g} m) must be at most 1.5 times tightest ({self.tightest:g} m)"
            )


class Lap(DrivingTask[TrackConfig]):
    config_class = TrackConfig
    presets = {
        "easy": {"length": 900.0, "tightest": 25.0, "width": 14.0, "pace": 10.0},
        "hard": {
            "length": 2200.0,
            "tightest": 11.0,
            "width": 8.0,
            "pace": 16.0,
            "surfaces": ("dry", "wet"),
            "wind": 10.0,
        },
    }
    reward_terms = {
        "progress": "distance gained along the centre line",
        "margin": "a wheel within 1 m of an edge",
        "steering": "changes of the steering angle",
        "ending": "the bonus for a lap, or the penalty for a failure",
    }
    failure_causes = {
        "off_track": "the centre of a wheel crossed an edge",
        "stalled": "the car made no progress for `stall_time`",
    }

    def build(self) -> mujoco.MjSpec:
        config, spec = self.config, super().build()
        self._file, narrowest = None, config.width
        if config.track is not None:
            self._file = tracks.read_track(config.track, config.width, config.track_scale)
            narrowest = self._file.points[:, RIGHT:].sum(axis=1).min()
        if narrowest < 1.5 * self.car.spec.body.width:
            raise InputError(
                f"{config.track or 'the track'} narrows to {narrowest:.2g} m, too little for a car "
                f"{self.car.spec.body.width:g} m wide. For a model track, set track_scale (10 for F1TENTH)."
            )
        return spec

    def observation_channels(self) -> Sequence[Channel]:
        return [
            Channel("velocity", 3, "forward and leftward in m/s, and the yaw rate in rad/s", 150),
            Channel("steering", 1, "rad, positive to the right", 1),
            Channel("heading", 1, "rad to the left of the centre line's direction", math.pi),
            Channel("edges", 2, "m from the car's centre to the right and the left edge", 50),
            Channel(
                "bearings",
                len(AIM_POINTS),
                f"rad to the left, of the centre line {listed(AIM_POINTS)} m on",
                math.pi,
            ),
            Channel(
                "curvatures",
                len(STRETCHES) - 1,
                f"1/m, positive left: the sharpest between each two of {listed(STRETCHES)} m on",
                1,
            ),
            Channel("grip", 1, "the road's friction coefficient", 2),
        ]

    def setup(self) -> None:
        super().setup()
        worlds, spec = self.worlds, self.car.spec
        if self._file is None:
            self._points = worlds.array("track", (_GENERATED_POINTS, tracks.COLUMNS), keep=True)
        else:
            self._points = self._file.points[None]
        self._spacing = worlds.array("spacing", fill=1.0)
        self._place = worlds.array("place", (_CURVATURES + len(STRETCHES) - 1,))
        self._steering_before, self._stalled = (
            worlds.array("steering_before"),
            worlds.array("stalled"),
        )
        self._wheels = (*spec.axles, spec.body.track / 2)

    def start(self, ids: np.ndarray) -> None:
        super().start(ids)
        config, random = self.config, self.worlds.random
        if self._file is None:
            shape = (config.length, config.tightest, config.width)
            tracks.generate(random.state, ids, *shape, self._points, self._spacing)
        else:
            self._spacing[ids] = self._file.spacing
        line = self._points[ids % len(self._points), 0]
        spare = np.maximum(line[:, RIGHT] + line[:, LEFT] - 2 * self.car.spec.body.width, 0.0)
        left = (line[:, LEFT] - line[:, RIGHT]) / 2 + spare * random.uniform(ids, -0.25, 0.25)
        yaw = line[:, HEADING]
        self.car.place(ids, line[:, X] - left * np.sin(yaw), line[:, Y] + left * np.cos(yaw), yaw)
        allowed = self.lengths[ids] / np.maximum(config.pace * np.sqrt(self.grip[ids]), 1e-9)
        self.episode.time_limit[ids] = np.minimum(allowed, config.time_limit)

    @property
    def lengths(self) -> np.ndarray:
        return self._spacing * self._points.shape[1]

    def act(self, action: np.ndarray) -> None:
        self._steering_before[:] = self.car.command[:, 1]
        super().act(action)

    def sense(self, ids: np.ndarray) -> None:
        super().sense(ids)
        _survey(ids, self._points, self._spacing, self.motion, *self._wheels, self._place)

    def judge(self) -> Outcome:
        episode, gain, margin = self.episode, self._place[:, _GAIN], self._place[:, _MARGIN]
        self._stalled[:] = (self._stalled + self.dt) * (gain < _STALL_SPEED * self.dt)
        off, stalled = margin < 0, self._stalled >= episode.stall_time - 1e-9
        lapped = self._place[:, _PROGRESS] >= self.lengths
        crowding = np.minimum(np.maximum(1 - margin / _EDGE_ZONE, 0.0), 1.0)
        rewards = {
            "progress": episode.progress_weight * gain,
            "margin": episode.margin_weight * crowding**2 * -self.dt,
            "steering": -episode.steering_weight
            * (self.car.command[:, 1] - self._steering_before) ** 2,
            "ending": np.where(off | stalled, -episode.failure_penalty, episode.lap_bonus * lapped),
        }
        return Outcome(rewards, lapped, {"off_track": off, "stalled": stalled})

    def observe(self) -> Mapping[str, np.ndarray]:
        place = self._place
        return {
            "velocity": self.motion[:, 3:],
            "steering": self.car.steering,
            "heading": place[:, _HEADING_ERROR],
            "edges": place[:, _EDGES:_BEARINGS],
            "bearings": place[:, _BEARINGS:_CURVATURES],
            "curvatures": place[:, _CURVATURES:],
            "grip": self.grip,
        }

    def metrics(self) -> Mapping[str, np.ndarray]:
        progress, lengths = self._place[:, _PROGRESS], self.lengths
        beyond = np.maximum(progress - lengths, 0.0) / np.maximum(self._place[:, _GAIN], 1e-9)
        return {
            "lap_time": (self.steps - np.minimum(beyond, 1.0)) * self.dt,
            "completed": np.minimum(progress / lengths, 1.0),
            "track_length": lengths,
            "battery_wh_per_km": self.car.battery_energy / 3.6 / np.maximum(progress, 1.0),
        }

    def decorate(self, world: int, scene: Scene) -> None:
        points, spacing = self._points[world % len(self._points)], self._spacing[world]
        scenery.circuit(scene, points, spacing, self.motion[world, :2], self.surface_name(world))

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        dashboard.draw(overlay, self.car, world, history)
        now = {name: values[world] for name, values in self.metrics().items()}
        title = f"{now['lap_time']:.1f} s   {max(now['completed'], 0):.0%} of {now['track_length'] / 1e3:.1f} km"
        dashboard.circuit_map(
            overlay, self._points[world % len(self._points), :, :2], self.motion[world, :2], title
        )


@k.helper
def _project(
    points: Any, spacing: float, near: float, x: float, y: float
) -> tuple[float, float, float, float]:
    """A point's distance along the centre line and to the right and left edges, and the line's heading there.

    The search walks from `near`, so that it keeps to its own branch where a track crosses itself.
    """
    count, row = len(points), round(near / spacing)
    along = left = 0.0
    point = points[row % count]
    for _ in range(8):
        point = points[row % count]
        cos, sin, dx, dy = (
            math.cos(point[HEADING]),
            math.sin(point[HEADING]),
            x - point[X],
            y - point[Y],
        )
        along, left = dx * cos + dy * sin, dy * cos - dx * sin
        if not abs(along) > 0.6 * spacing:
            break
        row += round(k.clip(along / spacing, -20.0, 20.0))
    along = k.clip(along / max(1 - point[CURVATURE] * left, 0.3), -spacing, spacing)
    left -= point[CURVATURE] * along**2 / 2
    return (
        row * spacing + along,
        point[RIGHT] + left,
        point[LEFT] - left,
        point[HEADING] + point[CURVATURE] * along,
    )


@k.kernel
def _survey(
    ids: Any,
    circuits: Any,
    spacings: Any,
    motion: Any,
    front: float,
    rear: float,
    half_track: float,
    out: Any,
) -> None:
    for i in ids:
        points, spacing, place = circuits[i % len(circuits)], spacings[i], out[i]
        x, y, yaw = motion[i, 0], motion[i, 1], motion[i, 2]
        if not math.isfinite(x + y + yaw):
            continue
        cos, sin, count = math.cos(yaw), math.sin(yaw), len(points)
        progress, right, left, heading = _project(points, spacing, place[_PROGRESS], x, y)
        margin = math.inf
        for ahead in (front, -rear):
            for side in (half_track, -half_track):
                wheel = _project(
                    points,
                    spacing,
                    progress + ahead,
                    x + ahead * cos - side * sin,
                    y + ahead * sin + side * cos,
                )
                margin = min(margin, wheel[1], wheel[2])
        error = (yaw - heading + math.pi) % (2 * math.pi) - math.pi
        k.put(place, 0, (progress, progress - place[_PROGRESS], margin, error, right, left))
        for n in range(len(AIM_POINTS)):
            at = (progress + AIM_POINTS[n]) / spacing
            row = math.floor(at)
            a, b = points[row % count], points[(row + 1) % count]
            dx, dy = a[X] + (b[X] - a[X]) * (at - row) - x, a[Y] + (b[Y] - a[Y]) * (at - row) - y
            place[_BEARINGS + n] = math.atan2(dy * cos - dx * sin, dx * cos + dy * sin)
        for n in range(len(STRETCHES) - 1):
            sharpest = 0.0
            for row in range(
                round((progress + STRETCHES[n]) / spacing),
                round((progress + STRETCHES[n + 1]) / spacing) + 1,
            ):
                bend = points[row % count, CURVATURE]
                sharpest = bend if abs(bend) > abs(sharpest) else sharpest
            place[_CURVATURES + n] = sharpest
