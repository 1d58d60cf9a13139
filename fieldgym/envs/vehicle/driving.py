"""What the driving tasks share: a car on open ground, its controls, and the camera that chases it."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Literal, TypeVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Task, TaskConfig
from fieldgym.io.config import setting
from fieldgym.io.errors import InputError
from fieldgym.physics.vehicle import SURFACES, Car, CarSpec, load_car
from fieldgym.sim.rotations import to_rpy
from fieldgym.sim.specs import load_mjcf
from fieldgym.viewing.render import Orbit, Scene

__all__ = ["steering_range"]

SurfaceName = Literal["dry", "wet", "snow", "ice"]

PEDAL = Channel("pedal", 1, "throttle if positive; brake, with regeneration first, if negative")
STEERING = Channel(
    "steering", 1, "positive to the right, as a share of `steering_range` at the present speed"
)

_RANGE_ACCELERATION, _RANGE_SLIP = 10.0, 0.15  # m/s2 and rad


def listed(numbers: Sequence[float]) -> str:
    return ", ".join(f"{number:g}" for number in numbers)


def steering_range(car: CarSpec, speed: np.ndarray) -> np.ndarray:
    """rad at a steering action of 1: full lock when slow, and at speed what the tyres can use."""
    turning = car.body.wheelbase * _RANGE_ACCELERATION / np.maximum(speed * speed, 1.0)
    return np.minimum(turning + _RANGE_SLIP, car.steering.lock)


def keep_lane(car: CarSpec, motion: np.ndarray) -> np.ndarray:
    """Steering for agents that have no wheel. It aims at a point ahead on the line y = 0."""
    y, yaw, reach = motion[..., 1], motion[..., 2], 8.0 + 1.5 * motion[..., 3]
    return 4 * car.body.wheelbase * (y / reach + yaw) / reach


@dataclasses.dataclass(frozen=True)
class DrivingConfig(TaskConfig):
    car: str | CarSpec = setting(
        "leaf", "a shipped car, the path of a TOML file, or a table", fixed=True
    )
    surfaces: tuple[SurfaceName, ...] = setting(("dry",), "of which each episode draws one")
    wind: float = setting(0.0, "m/s at most, steady and from any direction", least=0, most=40)

    def __post_init__(self) -> None:
        if isinstance(self.car, Mapping):
            object.__setattr__(self, "car", load_car(self.car))
        if isinstance(self.surfaces, str):
            object.__setattr__(self, "surfaces", (self.surfaces,))
        super().__post_init__()

    def check(self) -> None:
        super().check()
        if not self.surfaces:
            raise InputError(f"surfaces needs at least one of {', '.join(SURFACES)}")


ConfigT = TypeVar("ConfigT", bound=DrivingConfig)


class DrivingTask(Task[ConfigT]):
    """One car, driven forwards with a pedal and steering.

    Attributes:
        car: the `Car` part.
        motion: `car.motion()` after the last step.
        grip: the friction coefficient of each world's road.
    """

    fog = True

    def build(self) -> mujoco.MjSpec:
        self.car = Car(self.config.car)
        self.parts.append(self.car)
        return load_mjcf("vehicle/ground.xml")

    def action_channels(self) -> Sequence[Channel]:
        return [PEDAL, STEERING]

    def setup(self) -> None:
        self.motion = self.worlds.array("motion", (6,))
        self.surface = self.worlds.array("surface", dtype=np.int64)
        self.grip = self.car.tyres.grip[:, 0]

    def start(self, ids: np.ndarray) -> None:
        random, names = self.worlds.random, self.config.surfaces
        drawn = random.integers(ids, len(names))
        for number, name in enumerate(names):
            self.car.tyres.set_surface(name, ids[drawn == number])
            self.surface[ids[drawn == number]] = list(SURFACES).index(name)
        self.car.wind[ids, :2] = random.in_ball(ids, self.config.wind, 2)
        self.car.command[ids, 2] = 1

    def act(self, action: np.ndarray) -> None:
        command = self.car.command
        np.maximum(action[:, 0], 0.0, out=command[:, 0])
        np.subtract(command[:, 0], action[:, 0], out=command[:, 3])
        if action.shape[1] > 1:
            command[:, 1] = action[:, 1] * steering_range(self.car.spec, self.motion[:, 3])

    def sense(self, ids: np.ndarray) -> None:
        self.motion[...] = self.car.motion()

    def true_state(self) -> np.ndarray:
        tyres = self.car.tyres
        loads = tyres.load / self.car.spec.mass
        return np.column_stack(
            [
                self.car.qpos[:, 2:],
                self.motion[:, 3:],
                self.car.wind,
                self.grip,
                loads,
                tyres.slip,
                tyres.slip_angle,
            ]
        )

    def signals(self) -> Mapping[str, np.ndarray]:
        car = self.car
        return {
            "speed_km/h": 3.6 * self.motion[:, 3],
            "power_kW": car.power / 1e3,
            "motor_speed_rad/s": car.motor_speed,
            "motor_torque_Nm": car.motor_torque,
        }

    def surface_name(self, world: int) -> str:
        return list(SURFACES)[self.surface[world]]

    def view(self, world: int, scene: Scene) -> str | Orbit:
        return self.chase(scene, ahead=2.0, distance=13.0, turn=16.0, elevation=-14.0)

    def chase(
        self,
        scene: Scene,
        ahead: float,
        distance: float,
        turn: float,
        elevation: float,
        yaw: float | None = None,
    ) -> Orbit:
        """A view from behind the car, turned by some degrees, of a point ahead of it."""
        x, y = scene.qpos[:2]
        yaw = float(to_rpy(scene.qpos[3:7])[2]) if yaw is None else yaw
        size = self.car.spec.body.length / 4.5
        point = (x + size * ahead * math.cos(yaw), y + size * ahead * math.sin(yaw), 0.6 * size)
        return Orbit(point, size * distance, math.degrees(yaw) + turn, elevation)
