"""The settings of the -v1 mission tasks. Numbers without a source are assumed."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, Literal, Self

from fieldgym.envs.core.task import TaskConfig
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.envs.subsea.job_config import JobConfig
from fieldgym.envs.subsea.planning.file import mission_files, read_mission_file
from fieldgym.envs.subsea.realistic_config import (
    REALISTIC_PRESETS,
    RealisticConfig,
    RealisticSensing,
)
from fieldgym.io.config import Config, file_setting, setting
from fieldgym.io.errors import InputError
from fieldgym.physics.marine.lead import LeadConfig

# Of the time limit, unless the user or the mission sets one.
_SECONDS_PER_STEP = 50.0
_SECONDS_PER_MOVE = 210.0  # four tries, and the way out

_DAVE_RADIUS = 0.05  # m
_MOST_MOVES = 8  # each may take two goals
_LENGTHENING = {"mission", "goals", "moves", "robot", "connector"}


def _lead_for(radius: float) -> LeadConfig:
    """The lead of DAVE's plug, in proportion to a plug of this radius in m."""
    usual = LeadConfig()
    scale = radius / _DAVE_RADIUS
    diameter = round(scale * usual.diameter, 4)
    return LeadConfig(diameter=diameter, wet_weight=round(scale**2 * usual.wet_weight, 3))


def time_limit_setting(moves: int) -> Any:
    """The field `time_limit`, of a task whose missions have up to so many moves."""
    doc = "s, after which an episode is truncated; unless given, it follows the mission's length"
    return setting(_SECONDS_PER_MOVE * moves, doc, above=0)


def moves_setting(default: tuple[int, int]) -> Any:
    """The field `moves`."""
    doc = "the least and the most moves of a plug in a random mission; 0 for the task's own job"
    return setting(default, doc, least=0, most=_MOST_MOVES)


@dataclasses.dataclass(frozen=True)
class JobSensing(RealisticSensing):
    """A socket's fixes are off as in PlugInsert-v1. A plug's are off as its grip is there."""

    plug_bias: float = setting(0.005, "m, as `position_bias`, for the fixes of a plug", least=0)
    plug_angle_bias: float = setting(math.radians(2), "rad, likewise", least=0)
    start_error: float = setting(
        0.05, "m, standard deviation of the navigation's first x and y", least=0, most=1
    )


@dataclasses.dataclass(frozen=True)
class SupervisedConfig(RealisticConfig, JobConfig):
    """The settings of a job that an executive supervises. A subclass gives the scene."""

    time_limit: float = time_limit_setting(moves=1)
    sensing: JobSensing = setting(JobSensing())
    lead: LeadConfig = setting(_lead_for(radius=0.03), fixed=True)
    mission: str = file_setting("", "a mission's TOML file", files=mission_files)
    moves: tuple[int, int] = moves_setting((0, 0))
    retries: int = setting(3, "further tries of a step that names none", least=0, most=20)
    retry: Literal["back_off", "regrasp"] = setting(
        "back_off", "what it does between two tries of a `mate` that names neither"
    )

    def check(self) -> None:
        least, most = self.moves
        if least > most or (least == 0) != (most == 0):
            raise InputError(
                f"moves must be [0, 0], or rise from at least 1, got {list(self.moves)}"
            )
        # A mission's file may bring other plugs and sockets, against which the task checks goals.
        if self.mission:
            TaskConfig.check(self)
        else:
            super().check()

    def defaults_for(self, equipment: Equipment) -> dict[str, Any]:
        lead = _lead_for(equipment.connector.male.radius)
        sizes = {"lead.diameter": lead.diameter, "lead.wet_weight": lead.wet_weight}
        return {**super().defaults_for(equipment), **sizes}

    def merged(self, changes: Any) -> Self:
        config = super().merged(changes)
        if not isinstance(changes, Mapping) or not _LENGTHENING & changes.keys():
            return config
        given = config._names_given()
        following = {name: value for name, value in config._needs().items() if name not in given}
        config = Config.merged(config, following)
        object.__setattr__(config, "_given", given)
        return config

    def _needs(self) -> dict[str, float]:
        """The time limit and the physics step that suit the mission."""
        moves = len(self.goals) or max(*self.moves, 1)
        needs = {"time_limit": _SECONDS_PER_MOVE * moves}
        if not self.mission:
            return needs
        mission = read_mission_file(self.mission)
        if mission.steps:
            limits = [step.time_limit or _SECONDS_PER_STEP for step in mission.steps]
            tries = [1 + (step.retries or 0) for step in mission.steps]
            in_all = sum(limit * count for limit, count in zip(limits, tries, strict=True))
            needs["time_limit"] = max(in_all, _SECONDS_PER_MOVE)
        timesteps = [connector.timestep for connector in mission.connectors()]
        needs["timestep"] = min([self.timestep, *timesteps])
        needs["time_limit"] = mission.time_limit or needs["time_limit"]
        return needs


_EASY, _HARD = REALISTIC_PRESETS["easy"], REALISTIC_PRESETS["hard"]
SUPERVISED_PRESETS: dict[str, dict[str, Any]] = {
    "easy": {
        **_EASY,
        "sensing": {**_EASY["sensing"], "plug_bias": 0, "plug_angle_bias": 0, "start_error": 0},
    },
    "hard": {
        **_HARD,
        "sensing": {**_HARD["sensing"], "plug_bias": 0.01, "plug_angle_bias": math.radians(3)},
    },
}
