"""The settings of PlugInsert, in both versions. Numbers without a source are assumed."""

import dataclasses
from typing import Any, Literal

from fieldgym.envs.subsea.config import SubseaConfig
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.envs.subsea.eye import EyeConfig
from fieldgym.envs.subsea.grip import GripConfig
from fieldgym.envs.subsea.placement import PlacementConfig
from fieldgym.envs.subsea.realistic_config import RealisticConfig
from fieldgym.io.config import Config, setting

USUAL_TRAVEL = 0.1  # m from a socket's mouth to its seat, beyond which a plug starts further out

_AMPLE_REACH = 1.0  # m, below which an arm that works by itself starts nearer in proportion
_NEAREST_START = 0.15  # m from the seat
_LEAST_GAP = 0.01  # m from the nose to the socket's mouth, however the two are misplaced


@dataclasses.dataclass(frozen=True)
class StartConfig(Config):
    """Where the plug starts, relative to its seat as planned."""

    distance: tuple[float, float] = setting(
        (0.2, 0.5),
        "m along the axis from the seat, and more by what a socket is deeper than 0.1 m",
        least=0.1,
        most=0.55,
    )
    offset: float = setting(0.15, "m, the most off the axis", least=0, most=0.2)
    angle: float = setting(0.3, "rad, the most in each of roll, pitch and yaw", least=0, most=0.4)


@dataclasses.dataclass(frozen=True)
class PlugInsertConfig(SubseaConfig):
    """The settings of PlugInsert."""

    start: StartConfig = setting(StartConfig())

    def defaults_for(self, equipment: Equipment) -> dict[str, Any]:
        defaults = super().defaults_for(equipment)
        share = _share_of_ample_reach(equipment)
        if share == 1:
            return defaults
        distance = [max(share * end, _NEAREST_START) for end in self.start.distance]
        return {**defaults, "start.distance": distance, "start.offset": share * self.start.offset}


@dataclasses.dataclass(frozen=True)
class RealisticInsertConfig(RealisticConfig, PlugInsertConfig):
    """The settings of PlugInsert-v1."""

    time_limit: float = setting(30.0, "s, after which an episode is truncated", above=0)
    observation: Literal["state", "vision", "goal"] = setting(
        "state", "a pose estimate, the wrist's camera in its place, or goals for HER", fixed=True
    )
    settle_time: float = setting(1.0, "s for which a locked plug must come to no harm", least=0)
    start: StartConfig = setting(StartConfig(distance=(0.25, 0.4), offset=0.06, angle=0.1))
    placement: PlacementConfig = setting(PlacementConfig())
    grip: GripConfig = setting(GripConfig())
    camera: EyeConfig = setting(EyeConfig())

    def defaults_for(self, equipment: Equipment) -> dict[str, Any]:
        defaults = super().defaults_for(equipment)
        nearest, _ = defaults.get("start.distance", self.start.distance)
        room = nearest - min(equipment.connector.male.travel, USUAL_TRAVEL) - _LEAST_GAP
        share = min(room / (self.placement.vehicle + self.placement.socket), 1)
        return {
            **defaults,
            "placement.vehicle": round(share * self.placement.vehicle, 3),
            "placement.socket": round(share * self.placement.socket, 3),
        }


def _share_of_ample_reach(equipment: Equipment) -> float:
    robot = equipment.robot
    if robot.arm.whole_body or robot.reach >= _AMPLE_REACH:
        return 1
    return round(robot.reach / _AMPLE_REACH, 2)
