"""The settings that the subsea tasks share. Numbers without a source are assumed."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.io.config import Config, file_setting, nested, setting
from fieldgym.physics.mating import LatchConfig
from fieldgym.robots.connectors import connector_files
from fieldgym.robots.subsea import robot_files

MAX_LATENCY = 0.5  # s

# `force_limit` stays between these multiples of a connector's mating force, and above the least.
_LIMIT_PER_MATING_FORCE = (2.5, 4.0)
_LEAST_FORCE_LIMIT = 50.0  # N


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
    """The settings that every subsea task has.

    For other equipment than it was `written_for`, `merged` takes `defaults_for` that, wherever the
    user has given no value, in whichever order they came.
    """

    #: The robot and the connector that the fields' defaults suit.
    written_for: ClassVar[tuple[str, str]] = ("rexrov", "dave")
    #: The dotted names of the settings that the user gave. A merged instance holds its own.
    _given: ClassVar[frozenset[str] | None] = None

    control: Literal["tool", "joint"] = setting(
        "tool", "what the arm's actions are speeds of", fixed=True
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
    robot: str = file_setting(
        "rexrov", "`rexrov`, `bluerov2` or a robot's TOML file", files=robot_files
    )
    connector: str = file_setting(
        "dave", "`dave`, `wetmate`, `light` or a connector's TOML file", files=connector_files
    )

    def merged(self, changes: Any) -> Self:
        config = super().merged(changes)
        if not isinstance(changes, Mapping):
            return config
        given = self._names_given() | _dotted_names(nested(changes))
        chosen = (config.robot, config.connector)
        plain = type(self)()
        settled = self.written_for if self._given is None else (self.robot, self.connector)
        open_leaves = [leaf for leaf in plain.leaves() if not _covers(given, leaf.name)]
        if open_leaves and chosen != settled:
            derived = Config.merged(plain, plain.defaults_for(Equipment.load(*chosen)))
            values = {leaf.name: leaf.value for leaf in derived.leaves()}
            following = {leaf.name: values[leaf.name] for leaf in open_leaves}
            config = Config.merged(config, following)
        object.__setattr__(config, "_given", given)
        return config

    def defaults_for(self, equipment: Equipment) -> dict[str, Any]:
        """What these default settings become for other equipment, by dotted name."""
        connector = equipment.connector
        low, high = (times * connector.latch.mating_force for times in _LIMIT_PER_MATING_FORCE)
        force_limit = max(min(self.force_limit, high), low, _LEAST_FORCE_LIMIT)
        defaults = {"timestep": connector.timestep, "force_limit": force_limit}
        if not self.has_own_latches(equipment):
            return defaults
        return {**defaults, "latch": connector.latch}

    @staticmethod
    def has_own_latches(equipment: Equipment) -> bool:
        """Whether a connector's latch replaces the task's, which are those of DAVE's demos."""
        return equipment.connector.latch != LatchConfig()

    def _names_given(self) -> frozenset[str]:
        """In an instance that was constructed, those that differ from their defaults."""
        if self._given is not None:
            return self._given
        defaults = {leaf.name: leaf.value for leaf in type(self)().leaves()}
        return frozenset(leaf.name for leaf in self.leaves() if leaf.value != defaults[leaf.name])

    def latch_of(self, socket: str) -> LatchConfig:
        """The settings of a socket's latch, by the socket's name."""
        return self.latch


def _dotted_names(tree: Mapping[str, Any], prefix: str = "") -> frozenset[str]:
    names: set[str] = set()
    for key, value in tree.items():
        name = prefix + key
        names |= _dotted_names(nested(value), f"{name}.") if isinstance(value, Mapping) else {name}
    return frozenset(names)


def _covers(names: frozenset[str], leaf: str) -> bool:
    """Whether a setting, or a table that holds it, is among some names."""
    return any(leaf == name or leaf.startswith(f"{name}.") for name in names)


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
