"""The `[log]` table of a robot's file: how that robot's logs are to be read."""

import dataclasses
from typing import Literal

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError, blaming
from fieldgym.robots.subsea import Robot


@dataclasses.dataclass(frozen=True, kw_only=True)
class ColumnTable(Config):
    """Where one quantity is. The model takes `scale` x the reading in SI units + `offset`."""

    name: str = setting()
    column: str | None = setting(
        None, 'its header, or "/topic.field"; "" for none; by default found by name'
    )
    unit: str | None = setting(None, "such as deg, mm, us or N; by default the header's")
    scale: float = setting(1.0, "-1 for a joint or a thruster that runs the other way")
    offset: float = setting(0.0, "in SI units, such as a joint's zero")

    def check(self) -> None:
        if self.scale == 0:
            raise InputError('scale must not be 0: to leave a column out, write column = ""')


@dataclasses.dataclass(frozen=True, kw_only=True)
class TopicsTable(Config):
    """Which topics of a ROS 2 bag are read. "" is none; by default they are found by type."""

    odometry: str | None = setting(None, "the vehicle's pose, and in an Odometry its velocity")
    imu: str | None = setting(None, "an Imu")
    joints: str | None = setting(None, "the arm's JointState")
    thrusters: str | None = setting(None, "an array, or topics with * for a thruster's number")
    velocity: str | None = setting(None, "a velocity log's twist; by default none")
    mocap: str | None = setting(None, "a second source of poses; by default none")


@dataclasses.dataclass(frozen=True, kw_only=True)
class LogTable(Config):
    density: float | None = setting(
        None,
        "kg/m^3 of the water; by default what the robot is ballasted for",
        least=500,
        most=2000,
    )
    axes: Literal["flu", "frd"] | None = setting(
        None, "forward, left and up, which is the default; or forward, right and down"
    )
    angles: Literal["rad", "deg"] = setting("rad", "of angles and rates whose header has no unit")
    thrusters: Literal["command", "us", "N"] | None = setting(
        None, "the unit of thrusters whose header has none; by default told from their values"
    )
    time: str | None = setting(None, "the header of the times; by default found by name")
    ignore: tuple[str, ...] = setting((), "columns and topics that are not to be read")
    topics: TopicsTable = setting(TopicsTable())
    columns: tuple[ColumnTable, ...] = setting((), "the table `[log.columns]`")


def log_settings(robot: Robot) -> LogTable:
    """The checked `[log]` table of a robot."""
    values = robot.table("log")
    columns = values.get("columns", {})
    with blaming(f"robot {robot.name}: in [log]"):
        if not isinstance(columns, dict):
            raise InputError('columns must be a table, with lines such as roll = "imu_r"')
        values["columns"] = [
            {**entry, "name": name} if isinstance(entry, dict) else {"column": entry, "name": name}
            for name, entry in columns.items()
        ]
        return LogTable.from_dict(values)


def water_density(robot: Robot) -> float:
    """kg/m^3 of the water in which a robot's logs were made."""
    return log_settings(robot).density or robot.density
