"""The three mission tasks: one job of fetching, mating and unmating, in three scenes."""

import dataclasses
from typing import Any

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.envs.subsea.goals import CLEAR
from fieldgym.envs.subsea.job import PlugJob
from fieldgym.envs.subsea.job_config import JobConfig
from fieldgym.io.config import setting
from fieldgym.physics.mating import PRESETS, LatchConfig


@dataclasses.dataclass(frozen=True)
class PlugMissionConfig(JobConfig):
    """One socket, and one plug on the shelf."""

    sockets = {name: mount.gender for name, mount in site.LONE_SOCKET.items()}
    plugs = ("male",)


class PlugMission(PlugJob):
    """DAVE's first demo: fetch the plug from the shelf, mate it, let go and back away."""

    config_class = PlugMissionConfig
    layout = site.LONE_SOCKET
    default_goals = (("male", "socket"),)


@dataclasses.dataclass(frozen=True)
class PlugExtractConfig(PlugMissionConfig):
    """One socket, with the plug in it."""

    mated = {"male": "socket"}
    time_limit: float = setting(60.0, "s, after which an episode is truncated", above=0)


class PlugExtract(PlugJob):
    """Grasp the mated plug, pull it free, and hold it clear."""

    config_class = PlugExtractConfig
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

    config_class = PlugPanelConfig
    layout = site.SOCKETS
    default_goals = (("male", "socket"), ("female", "receptacle1"), ("female", "receptacle3"))
