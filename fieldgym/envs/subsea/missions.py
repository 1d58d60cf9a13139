"""The three mission tasks: one job of fetching, mating and unmating, in three scenes."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.envs.subsea.goals import CLEAR
from fieldgym.envs.subsea.job import PlugJob
from fieldgym.envs.subsea.job_config import JobConfig
from fieldgym.envs.subsea.supervised.config import (
    SupervisedConfig,
    moves_setting,
    time_limit_setting,
)
from fieldgym.envs.subsea.supervised.task import SupervisedJob
from fieldgym.io.config import setting
from fieldgym.physics.mating import PRESETS, LatchConfig


@dataclasses.dataclass(frozen=True)
class PlugMissionConfig(JobConfig):
    """One socket, and one plug on the shelf."""

    sockets = {name: mount.gender for name, mount in site.LONE_SOCKET.items()}
    plugs = ("male",)


class PlugMission(PlugJob):
    """DAVE's first demo: fetch the plug from the shelf, mate it, let go and back away."""

    config_class: ClassVar[type[JobConfig]] = PlugMissionConfig
    layout = site.LONE_SOCKET
    default_goals = (("male", "socket"),)


@dataclasses.dataclass(frozen=True)
class PlugExtractConfig(PlugMissionConfig):
    """One socket, with the plug in it."""

    mated = {"male": "socket"}
    time_limit: float = setting(60.0, "s, after which an episode is truncated", above=0)


class PlugExtract(PlugJob):
    """Grasp the mated plug, pull it free, and hold it clear."""

    config_class: ClassVar[type[JobConfig]] = PlugExtractConfig
    layout = site.LONE_SOCKET
    default_goals = (("male", CLEAR),)


@dataclasses.dataclass(frozen=True)
class PlugPanelConfig(JobConfig):
    """A socket and two receptacles, and a plug of each gender on the shelf."""

    sockets = {name: mount.gender for name, mount in site.SOCKETS.items()}
    plugs = ("male", "female")
    latch: LatchConfig = setting(PRESETS["multi_socket_demo"])
    receptacle_latch: LatchConfig = setting(PRESETS["multi_socket_demo_receptacle"])

    def defaults_for(self, equipment: Equipment) -> dict[str, Any]:
        defaults = super().defaults_for(equipment)
        if self.has_own_latches(equipment):
            defaults["receptacle_latch"] = equipment.connector.latch
        return defaults

    def latch_of(self, socket: str) -> LatchConfig:
        return self.receptacle_latch if self.sockets[socket] == "male" else self.latch


class PlugPanel(PlugJob):
    """DAVE's second demo: each episode asks for one of the three pairings that fit."""

    config_class: ClassVar[type[JobConfig]] = PlugPanelConfig
    layout = site.SOCKETS
    default_goals: ClassVar[Sequence[tuple[str, str]]] = (
        ("male", "socket"),
        ("female", "receptacle1"),
        ("female", "receptacle3"),
    )


# The presets of -v1: the same scenes and jobs, with real senses and an executive.


@dataclasses.dataclass(frozen=True)
class PlugMissionV1Config(SupervisedConfig):
    """The scene of `PlugMissionConfig`."""

    sockets = PlugMissionConfig.sockets
    plugs = PlugMissionConfig.plugs


class PlugMissionV1(SupervisedJob, PlugMission):
    """PlugMission in waves, by the robot's own sensors, within damage limits."""

    config_class = PlugMissionV1Config


@dataclasses.dataclass(frozen=True)
class PlugExtractV1Config(PlugMissionV1Config):
    """The scene of `PlugExtractConfig`."""

    mated = PlugExtractConfig.mated


class PlugExtractV1(SupervisedJob, PlugExtract):
    """PlugExtract, likewise."""

    config_class = PlugExtractV1Config


@dataclasses.dataclass(frozen=True)
class PlugPanelV1Config(SupervisedConfig):
    """The scene of `PlugPanelConfig`, with a random mission in each episode."""

    sockets = PlugPanelConfig.sockets
    plugs = PlugPanelConfig.plugs
    time_limit: float = time_limit_setting(moves=2)
    moves: tuple[int, int] = moves_setting((1, 2))


class PlugPanelV1(SupervisedJob, PlugPanel):
    """PlugPanel, likewise. Each episode has a mission of its own."""

    config_class = PlugPanelV1Config
    default_goals = ()
