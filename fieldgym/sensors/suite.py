"""The settings of all of a robot's sensors, as the `[sensors]` tables of its file give them."""

import dataclasses

from fieldgym.io.config import setting
from fieldgym.sensors.navigation import NavigationConfig
from fieldgym.sensors.tracking import TrackerConfig
from fieldgym.sensors.wrist import WristConfig


@dataclasses.dataclass(frozen=True)
class SensorsConfig(NavigationConfig):
    wrist: WristConfig = setting(WristConfig())
    tracker: TrackerConfig = setting(TrackerConfig())
