"""The settings that the subsea tasks share. Numbers without a source are assumed."""

import dataclasses
import math
from typing import Any, Literal

from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.subsea.equipment import STANDARD_EQUIPMENT, Equipment
from fieldgym.io.config import Config, setting
from fieldgym.physics.mating import LatchConfig

MAX_LATENCY = 0.5  # s


@dataclasses.dataclass(frozen=True)
class SeaConfig(Config):
    """The current."""

    speed: tuple[float, float] = setting(
        (0.0, 0.25), "m/s, range of the mean current, from any side", least=0, most=2
    )
    gust: float = setting(
        0.0, "m/s, standard deviation of the speed, which stays under the range's top", least=0
    )
    veer: float = setting(0.0, "rad, standard deviation of the current's heading", least=0)
    gust_time: float = setting(3.0, "s over which a gust fades", above=0)


@dataclasses.dataclass(frozen=True)
class SensingConfig(Config):
    """The errors of pose estimates and of the wrist's sensor."""

    position_noise: float = setting(
        0.003, "m, standard deviation on each axis of a pose estimate", least=0
    )
    angle_noise: float = setting(math.radians(1), "rad, likewise", least=0)
    position_bias: float = setting(
        0.0, "m, the most by which an episode's estimates are off", least=0
    )
    angle_bias: float = setting(0.0, "rad, likewise", least=0)
    force_noise: float = setting(
        0.5, "N, standard deviation; the torque's is a twentieth of it in N m", least=0
    )
    force: bool = setting(True, "if false, the wrist's force and torque read zero", fixed=True)


@dataclasses.dataclass(frozen=True)
class RewardConfig(Config):
    """The weights of the reward's terms."""

    kind: Literal["dense", "sparse"] = setting(
        "dense", "sparse keeps the success term only", fixed=True
    )
    success: float = setting(10.0, "once, on success")
    failure: float = setting(10.0, "cost of a failure")
    progress: float = setting(1.0, "weight of the change in the task's potential")
    time: float = setting(0.1, "cost per s")
    force: float = setting(0.05, "cost per N s of contact force beyond half the limit")
    roughness: float = setting(0.02, "cost per s of the squared change in the action")


@dataclasses.dataclass(frozen=True)
class SubseaConfig(TaskConfig):
    """The settings that every subsea task has."""

    control: Literal["tool", "joint"] = setting(
        "tool", "what the arm's six actions are speeds of", fixed=True
    )
    latency: float = setting(0.0, "s before an action takes effect", least=0, most=MAX_LATENCY)
    variation: float = setting(
        0.0, "share by which masses, friction and mating force vary", least=0, most=0.5
    )
    force_limit: float = setting(
        200.0, "N of contact with the panel, averaged over 50 ms, that fails", above=0
    )
    sea: SeaConfig = setting(SeaConfig())
    sensing: SensingConfig = setting(SensingConfig())
    latch: LatchConfig = setting(LatchConfig())
    reward: RewardConfig = setting(RewardConfig())

    @property
    def equipment(self) -> Equipment:
        """The robot and the connectors that the task is done with."""
        return STANDARD_EQUIPMENT

    def latch_of(self, socket: str) -> LatchConfig:
        """The settings of a socket's latch, by the socket's name."""
        return self.latch


PRESETS: dict[str, dict[str, Any]] = {
    "easy": {
        "sea": {"speed": (0, 0)},
        "sensing": {"position_noise": 0, "angle_noise": 0, "force_noise": 0},
    },
    "hard": {
        "sea": {"speed": (0.2, 0.5), "gust": 0.1, "veer": 0.3},
        "sensing": {"position_bias": 0.03, "angle_bias": math.radians(4)},
        "latency": 0.1,
        "variation": 0.2,
    },
}
