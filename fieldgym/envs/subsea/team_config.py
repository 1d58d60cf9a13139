"""The settings of PlugTeam, in both versions. Numbers without a source are assumed."""

import dataclasses
from typing import Any, Literal

from fieldgym.comms import Modem
from fieldgym.envs.subsea.config import PRESETS, RewardConfig, SensingConfig
from fieldgym.envs.subsea.insert_config import PlugInsertConfig, RealisticInsertConfig
from fieldgym.envs.subsea.realistic_config import REALISTIC_PRESETS, RealisticReward, RealisticSea
from fieldgym.envs.subsea.spotter import SpotterConfig
from fieldgym.envs.subsea.team_chart import ChartConfig
from fieldgym.io.config import Config, setting


@dataclasses.dataclass(frozen=True)
class LinkConfig(Config):
    """The acoustic link between the two vehicles."""

    packets: int = setting(24, "that each vehicle may send in an episode", least=0)
    size: int = setting(
        32, "bytes of a packet: six numbers and a header", least=24, most=256, fixed=True
    )
    modem: Modem = setting(Modem(bitrate_bps=1000.0, extra_loss=0.25))


@dataclasses.dataclass(frozen=True)
class TeamRewardConfig(RewardConfig):
    """The weights of the reward's terms, with those that only the team has."""

    blind: float = setting(0.2, "cost per s in which the spotter has no fix")
    packet: float = setting(0.01, "cost of sending a packet")


@dataclasses.dataclass(frozen=True)
class PlugTeamConfig(PlugInsertConfig):
    """The settings of PlugTeam-v0."""

    time_limit: float = setting(30.0, "s, after which an episode is truncated", above=0)
    sensing: SensingConfig = setting(SensingConfig(position_bias=0.15, angle_bias=0.25))
    reward: TeamRewardConfig = setting(TeamRewardConfig())
    drift: float = setting(
        0.01, "m/s, the most at which the worker's own estimate slides away", least=0
    )
    spotter: SpotterConfig = setting(SpotterConfig())
    link: LinkConfig = setting(LinkConfig())


TEAM_PRESETS: dict[str, dict[str, Any]] = {
    "easy": {
        **PRESETS["easy"],
        "drift": 0,
        "link": {"packets": 100, "modem": {"extra_loss": 0}},
    },
    "hard": {
        # The worker's own estimate is already worse than that of the other tasks at hard.
        **{name: value for name, value in PRESETS["hard"].items() if name != "sensing"},
        "spotter": {"visibility": 1.0},
        "link": {"packets": 18, "modem": {"extra_loss": 0.5}},
    },
}


@dataclasses.dataclass(frozen=True)
class SiltySea(RealisticSea):
    """The sea, with silt that hangs over the site."""

    silt: float = setting(
        30.0, "1/m that it adds to light's attenuation: 30 leaves a camera 10 cm", least=0
    )


@dataclasses.dataclass(frozen=True)
class SonarSpotterConfig(SpotterConfig):
    """A spotter that sees through silt, with a short-range sonar."""

    distance: tuple[float, float] = setting(
        (2.2, 2.8), "m to either side of the socket's charted place at the start", least=1.5
    )
    visibility: float = setting(4.0, "m from its sonar beyond which it makes out nothing", above=0)


@dataclasses.dataclass(frozen=True)
class RealisticTeamReward(TeamRewardConfig, RealisticReward):
    """The weights of the reward's terms."""


@dataclasses.dataclass(frozen=True)
class RealisticTeamConfig(RealisticInsertConfig):
    """The settings of PlugTeam-v1."""

    time_limit: float = setting(60.0, "s, after which an episode is truncated", above=0)
    observation: Literal["state"] = setting("state", "a team observes no pictures", fixed=True)
    sea: SiltySea = setting(SiltySea())
    reward: RealisticTeamReward = setting(RealisticTeamReward())
    chart: ChartConfig = setting(ChartConfig())
    spotter: SonarSpotterConfig = setting(SonarSpotterConfig())
    link: LinkConfig = setting(LinkConfig(packets=80))


REALISTIC_TEAM_PRESETS: dict[str, dict[str, Any]] = {
    "easy": {**REALISTIC_PRESETS["easy"], "link": {"packets": 200, "modem": {"extra_loss": 0}}},
    "hard": {**REALISTIC_PRESETS["hard"], "link": {"packets": 60, "modem": {"extra_loss": 0.5}}},
}
