"""The settings that the three mission tasks share. Numbers without a source are assumed."""

import dataclasses
from collections.abc import Mapping
from typing import ClassVar, Literal

from fieldgym.envs.subsea import goals
from fieldgym.envs.subsea.config import SubseaConfig
from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.physics.marine.lead import LeadConfig


@dataclasses.dataclass(frozen=True)
class StartConfig(Config):
    """Where the vehicle and the plugs start."""

    distance: tuple[float, float] = setting(
        (2.0, 3.0), "m over the ground from the vehicle's bow to its plug", least=2, most=20
    )
    bearing: float = setting(
        0.5, "rad, the most by which the vehicle lies off to one side", least=0, most=0.8
    )
    heading: float = setting(
        0.3, "rad, the most by which it faces away from the panel's front", least=0, most=1
    )
    plug_offset: float = setting(
        0.2, "m, the most by which a plug is off its place on the shelf", least=0, most=0.25
    )
    plug_yaw: float = setting(0.5, "rad, the most by which it is turned", least=0, most=1.5)


@dataclasses.dataclass(frozen=True)
class JobConfig(SubseaConfig):
    """The settings of a job with free plugs. A subclass gives the scene.

    Attributes:
        sockets: each socket's gender.
        plugs: the plugs, whose names are their genders.
        mated: the socket of each plug that starts in one.
    """

    sockets: ClassVar[Mapping[str, str]]
    plugs: ClassVar[tuple[str, ...]]
    mated: ClassVar[Mapping[str, str]] = {}

    time_limit: float = setting(100.0, "s, after which an episode is truncated", above=0)
    goals: tuple[tuple[str, str], ...] = setting(
        (),
        'pairs of a plug and a socket, "clear" or "shelf", to reach in order; '
        "if empty, the task chooses",
    )
    clearance: float = setting(
        0.3, "m that the gripper must back off, or a pulled plug must come out", above=0, most=2
    )
    settle_time: float = setting(1.0, "s for which the last goal must hold", least=0)
    start: StartConfig = setting(StartConfig())
    lead: LeadConfig = setting(LeadConfig(), fixed=True)
    tactile: Literal["force", "events", "none"] = setting(
        "none", "what taxels on the jaws report", fixed=True
    )

    def check(self) -> None:
        super().check()
        if len(self.goals) > goals.MAX_GOALS:
            raise InputError(f"at most {goals.MAX_GOALS} goals are allowed, got {len(self.goals)}")
        for plug, place in self.goals:
            goals.check_goal(plug, place, self.plugs, self.sockets)
