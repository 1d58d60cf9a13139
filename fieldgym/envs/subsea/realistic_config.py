"""The settings that the -v1 tasks add: waves, the robot's own sensors, and damage limits.

Every number is assumed, except where a source is named. docs/envs/plug-insert.md gives the reasons.
"""

import dataclasses
import math
from typing import Any

from fieldgym.envs.subsea.config import (
    MAX_LATENCY,
    RewardConfig,
    SeaConfig,
    SensingConfig,
    SubseaConfig,
)
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.io.config import Config, file_setting, setting
from fieldgym.physics.marine.waves import SEA_STATES, WaveConfig
from fieldgym.physics.mating import LatchConfig
from fieldgym.robots.connectors import connector_files
from fieldgym.robots.connectors.description import BORE_LATCH

_SLIGHT_SEA = SEA_STATES[3]
_MODERATE_SEA = SEA_STATES[4]


@dataclasses.dataclass(frozen=True)
class RealisticSea(SeaConfig):
    """The current, the waves above it, and how clear the water is."""

    wave_height: float = setting(_SLIGHT_SEA[0], "m, significant, from any side", least=0)
    wave_period: float = setting(_SLIGHT_SEA[1], "s at the spectrum's peak", least=2, most=30)
    depth: float = setting(30.0, "m from the surface to the seabed", least=6)
    turbidity: float = setting(
        3.0, "Jerlov's type of water, from 0 (I) by 3 (II) and 6 (3C) to 9 (9C)", least=0, most=9
    )

    def check(self) -> None:
        self.waves()

    def waves(self) -> WaveConfig:
        """These waves, as the part takes them."""
        return WaveConfig(height=self.wave_height, period=self.wave_period, water_depth=self.depth)


@dataclasses.dataclass(frozen=True)
class RealisticSensing(SensingConfig):
    """Errors beyond those of the sensors in the robot's file."""

    position_noise: float = setting(
        0.0, "m, standard deviation on each axis of a fix, beyond the tracker's own", least=0
    )
    angle_noise: float = setting(0.0, "rad, likewise", least=0)
    position_bias: float = setting(
        0.03, "m, the most by which all of an episode's fixes are off, beyond that", least=0
    )
    angle_bias: float = setting(math.radians(2), "rad, likewise", least=0)
    force_noise: float = setting(
        1.0, "N, standard deviation of the wrist's reading; the torque's follows it", least=0
    )


@dataclasses.dataclass(frozen=True)
class RealisticReward(RewardConfig):
    """The weights of the reward's terms."""

    force: float = setting(0.15, "cost per N s of contact force beyond half the limit")
    roughness: float = setting(0.15, "cost per s of the squared change in the action")
    strain: float = setting(6.0, "cost per s of a load at its limit; 0 up to a quarter of that")


@dataclasses.dataclass(frozen=True)
class Limits(Config):
    """The loads on the plug, averaged over 50 ms, above which something breaks."""

    side_force: float = setting(72.0, "N across the plug's axis", above=0)
    bending: float = setting(19.0, "N m about the nose, across that axis", above=0)
    twist: float = setting(4.8, "N m about that axis", above=0)


@dataclasses.dataclass(frozen=True)
class Mismatch(Config):
    """Factors on what `fieldgym fit` fits. The autopilot and the policy are not told of them."""

    thrust: float = setting(1.0, "factor on the thrust of the robot's file", least=0.2, most=3)
    drag: float = setting(1.0, "factor on the hull's drag", least=0, most=5)
    added_mass: float = setting(1.0, "factor on the hull's added mass", least=0.2, most=5)
    volume: float = setting(1.0, "factor on the hull's displacement", least=0.8, most=1.2)


@dataclasses.dataclass(frozen=True)
class RealisticConfig(SubseaConfig):
    """The settings that every -v1 task has. The defaults are for RexROV and `wetmate`."""

    written_for = ("rexrov", "wetmate")

    latency: float = setting(0.15, "s before an action takes effect", least=0, most=MAX_LATENCY)
    variation: float = setting(
        0.1, "share by which masses, friction and mating force vary", least=0, most=0.5
    )
    sea: RealisticSea = setting(RealisticSea())
    sensing: RealisticSensing = setting(RealisticSensing())
    latch: LatchConfig = setting(
        dataclasses.replace(BORE_LATCH, mating_force=80.0, unmating_force=100.0)
    )
    reward: RealisticReward = setting(RealisticReward())
    connector: str = file_setting(
        "wetmate", "`wetmate`, `light`, `dave` or a connector's TOML file", files=connector_files
    )
    limits: Limits = setting(Limits())
    mismatch: Mismatch = setting(Mismatch())

    def defaults_for(self, equipment: Equipment) -> dict[str, Any]:
        return {
            **super().defaults_for(equipment),
            "latch": equipment.connector.latch,
            "limits": equipment.ratings._asdict(),
            "sensing.force_noise": equipment.robot.sensors.wrist.force_noise,
        }


REALISTIC_PRESETS: dict[str, dict[str, Any]] = {
    "easy": {
        "sea": {"speed": (0, 0), "wave_height": 0, "turbidity": 0},
        "sensing": {"position_bias": 0, "angle_bias": 0},
        "latency": 0,
        "variation": 0,
    },
    "hard": {
        "sea": {
            "speed": (0.2, 0.5),
            "gust": 0.1,
            "veer": 0.3,
            "wave_height": _MODERATE_SEA[0],
            "wave_period": _MODERATE_SEA[1],
            "turbidity": 6,
        },
        "sensing": {"position_bias": 0.045, "angle_bias": math.radians(4)},
        "latency": 0.3,
        "variation": 0.2,
    },
}
