"""EVLaneChange: the obstacle-avoidance course of ISO 3888-2."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.vehicle import dashboard, scenery
from fieldgym.envs.vehicle.driving import DrivingConfig, DrivingTask, SurfaceName
from fieldgym.io.config import setting
from fieldgym.io.errors import InputError
from fieldgym.sim import kernels as k
from fieldgym.viewing.overlay import AMBER, BLUE, GREY, WHITE, Overlay
from fieldgym.viewing.render import Orbit, Scene

COURSE_LENGTH = 61.0  # m
CONE_RADIUS = 0.15  # m at the base, assumed

_CONES_PER_SIDE = 5
_SWEEP = 0.05  # m between the poses at which a step's path is tested against the cones
_CLEARANCE_ZONE = 0.15  # m from a cone within which the clearance penalty grows
_RUN_OFF = 3.0  # m beside the course at which the car has left it


def lanes(car_width: float) -> np.ndarray:
    """The entry, side and exit lanes, each as its start, its end, its right edge and its left edge."""
    half = (1.1 * car_width + 0.25) / 2
    return np.array(
        [
            (0.0, 12.0, -half, half),
            (25.5, 36.5, half + 1, half + 1 + car_width + 1),
            (49.0, COURSE_LENGTH, -half, -half + max(1.3 * car_width + 0.25, 3.0)),
        ]
    )


def cones(car_width: float) -> np.ndarray:
    """The centres of the cones, whose bases touch the lanes from outside."""
    return np.array(
        [
            (x, y)
            for start, end, right, left in lanes(car_width)
            for x in np.linspace(start, end, _CONES_PER_SIDE)
            for y in (right - CONE_RADIUS, left + CONE_RADIUS)
        ]
    )


@dataclasses.dataclass(frozen=True)
class LaneChangeConfig(DrivingConfig):
    time_limit: float = setting(30.0, "s, after which an episode is truncated", above=0)
    dt: float = setting(0.05, "s per agent step", above=0, fixed=True)
    surfaces: tuple[SurfaceName, ...] = setting(
        ("dry", "wet", "snow", "ice"), "of which each episode draws one"
    )
    entry_kmh: tuple[float, float] = setting(
        (55.0, 70.0),
        "range of the entry speed when dry; it scales with the square root of grip",
        least=5,
        most=250,
    )
    speed_kept: float = setting(
        0.7, "share of the entry speed below which the run fails", least=0, most=1
    )
    progress_weight: float = setting(0.1, "reward per metre along the course")
    clearance_weight: float = setting(0.3, "penalty per metre driven at no distance from a cone")
    steering_weight: float = setting(
        2.0, "penalty per squared radian of change in the steering per step"
    )
    success_bonus: float = setting(5.0, "for a clean run")
    failure_penalty: float = setting(5.0, "for any failure")

    def check(self) -> None:
        super().check()
        if self.entry_kmh[0] > self.entry_kmh[1]:
            raise InputError(f"entry_kmh must be (lowest, highest), got {list(self.entry_kmh)}")


class LaneChange(DrivingTask[LaneChangeConfig]):
    config_class = LaneChangeConfig
    presets = {
        "easy": {"entry_kmh": (40.0, 50.0), "surfaces": ("dry",)},
        "hard": {"entry_kmh": (68.0, 80.0), "wind": 10.0},
    }
    reward_terms = {
        "progress": "distance gained along the course",
        "clearance": "passing within 15 cm of a cone",
        "steering": "changes of the steering angle",
        "ending": "the bonus for a clean run, or the penalty for a failure",
    }
    failure_causes = {
        "cone": "the body's outline touched a cone's base",
        "missed_lane": "the car passed outside a lane, or left the course",
        "too_slow": "the speed fell below `speed_kept` of the entry speed",
    }

    def observation_channels(self) -> Sequence[Channel]:
        return [
            Channel(
                "position", 2, "m along the course, and to the left of the entry lane's middle", 100
            ),
            Channel("heading", 1, "rad to the left of the course", math.pi),
            Channel("velocity", 3, "forward and leftward in m/s, and the yaw rate in rad/s", 100),
            Channel("steering", 1, "rad, positive to the right", 1),
            Channel("gates", 6, "m to the start and the end of each lane, within 15 m of them", 15),
            Channel("speed_kept", 1, "the speed over the entry speed", 5),
            Channel("pace", 1, "m/s: the speed over the square root of grip", 400),
            Channel("grip", 1, "the road's friction coefficient", 2),
        ]

    def setup(self) -> None:
        super().setup()
        worlds, spec = self.worlds, self.car.spec
        self.lanes, self.cones = lanes(spec.body.width), cones(spec.body.width)
        self._outline = (spec.nose, spec.nose - spec.body.length, spec.body.width / 2)
        self.entry_speed = worlds.array("entry_speed", fill=1.0)
        self._before, self._steering_before = (
            worlds.array("pose_before", (3,)),
            worlds.array("steering_before"),
        )
        self._least_clearance = worlds.array("least_clearance", fill=1.0)
        self._least_kept = worlds.array("least_kept", fill=1.0)

    def start(self, ids: np.ndarray) -> None:
        super().start(ids)
        random = self.worlds.random
        self.entry_speed[ids] = (
            random.uniform(ids, *self.config.entry_kmh) / 3.6 * np.sqrt(self.grip[ids])
        )
        y, yaw = random.uniform(ids, -0.05, 0.05), random.uniform(ids, -0.003, 0.003)
        self.car.place(ids, -self.car.spec.nose, y, yaw, self.entry_speed[ids])

    def act(self, action: np.ndarray) -> None:
        self._before[:], self._steering_before[:] = self.motion[:, :3], self.car.command[:, 1]
        super().act(action)

    def judge(self) -> Outcome:
        episode, x, y = self.episode, self.motion[:, 0], self.motion[:, 1]
        clearance, kept = np.empty(len(x)), self._speed() / self.entry_speed
        _sweep(self._before, self.motion, self.cones, *self._outline, clearance)
        np.minimum(self._least_clearance, clearance, out=self._least_clearance)
        np.minimum(self._least_kept, kept, out=self._least_kept)
        start, end, right, left = self.lanes.T
        alongside = (x[:, None] >= start) & (self._before[:, :1] <= end)
        missed = (alongside & ((y[:, None] < right) | (y[:, None] > left))).any(axis=1)
        missed |= (
            (y < right.min() - _RUN_OFF)
            | (y > left.max() + _RUN_OFF)
            | (x < self._before[:, 0] - 1e-3)
        )
        touched, slow = clearance <= 0, kept < episode.speed_kept
        through, gain = x + self._outline[1] > COURSE_LENGTH + CONE_RADIUS, x - self._before[:, 0]
        crowding = np.minimum(np.maximum(1 - clearance / _CLEARANCE_ZONE, 0.0), 1.0)
        rewards = {
            "progress": episode.progress_weight * gain,
            "clearance": -episode.clearance_weight * crowding**2 * np.abs(gain),
            "steering": -episode.steering_weight
            * (self.car.command[:, 1] - self._steering_before) ** 2,
            "ending": np.where(
                touched | missed | slow, -episode.failure_penalty, episode.success_bonus * through
            ),
        }
        return Outcome(rewards, through, {"cone": touched, "missed_lane": missed, "too_slow": slow})

    def observe(self) -> Mapping[str, np.ndarray]:
        motion, speed = self.motion, self._speed()
        return {
            "position": motion[:, :2],
            "heading": motion[:, 2],
            "velocity": motion[:, 3:],
            "steering": self.car.steering,
            "gates": self.lanes[:, :2].ravel() - motion[:, :1],
            "speed_kept": speed / self.entry_speed,
            "pace": speed / np.sqrt(self.grip),
            "grip": self.grip,
        }

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {
            "entry_kmh": 3.6 * self.entry_speed,
            "speed_kept": self._least_kept,
            "clearance": self._least_clearance,
            "grip": self.grip,
        }

    def signals(self) -> Mapping[str, np.ndarray]:
        return {**super().signals(), "x_m": self.motion[:, 0], "y_m": self.motion[:, 1]}

    def view(self, world: int, scene: Scene) -> str | Orbit:
        return self.chase(scene, ahead=2.0, distance=14.0, turn=22.0, elevation=-15.0, yaw=0.0)

    def decorate(self, world: int, scene: Scene) -> None:
        scenery.course(scene, self.lanes, self.cones, CONE_RADIUS, self.surface_name(world))

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        dashboard.draw(overlay, self.car, world, history)
        overlay.panel((12, 12, 440, 104))
        overlay.text((22, 26), f"ISO 3888-2, {self.surface_name(world)}", 13, bold=True)
        entry, kept = 3.6 * self.entry_speed[world], self._least_kept[world]
        overlay.text((442, 26), f"entry {entry:.0f} km/h, {kept:.0%} kept", 13, GREY, "rm")
        origin, zoom = np.array([50.0, 90.0]), np.array([5.9, -8.0])
        for cone in self.cones:
            overlay.dot(origin + zoom * cone, 2, AMBER)
        overlay.line(origin + zoom * np.column_stack([history["x_m"], history["y_m"]]), BLUE)
        (x, y, yaw), (nose, tail, half) = self.motion[world, :3], self._outline
        corners = (
            np.array([nose, nose, tail, tail]) + 1j * half * np.array([1, -1, -1, 1])
        ) * np.exp(1j * yaw)
        overlay.polygon(
            origin + zoom * np.column_stack([x + corners.real, y + corners.imag]), WHITE
        )

    def _speed(self) -> np.ndarray:
        return np.hypot(self.motion[:, 3], self.motion[:, 4])


@k.kernel
def _sweep(
    before: Any, after: Any, centres: Any, nose: float, tail: float, half: float, out: Any
) -> None:
    """The least distance from the body's outline to a cone's base along a step: negative if they overlap."""
    for i in range(len(out)):
        dx, dy, turn = (
            after[i, 0] - before[i, 0],
            after[i, 1] - before[i, 1],
            after[i, 2] - before[i, 2],
        )
        travel = math.hypot(dx, dy)
        poses = 1 + int(travel / _SWEEP) if travel < 100 else 1
        out[i] = 1.0
        for pose in range(1, poses + 1):
            share = pose / poses
            x, y, yaw = (
                before[i, 0] + share * dx,
                before[i, 1] + share * dy,
                before[i, 2] + share * turn,
            )
            cos, sin = math.cos(yaw), math.sin(yaw)
            for n in range(len(centres)):
                cx, cy = centres[n, 0] - x, centres[n, 1] - y
                ahead, beside = cx * cos + cy * sin, max(abs(cy * cos - cx * sin) - half, 0.0)
                beyond = max(ahead - nose, tail - ahead, 0.0)
                out[i] = min(out[i], math.sqrt(beyond * beyond + beside * beside) - CONE_RADIUS)
