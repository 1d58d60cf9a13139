"""Mission files: TOML lists of steps, and the panel on which they are done."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from fieldgym.envs.subsea.planning.panel import (
    ObstacleTable,
    Panel,
    PlugTable,
    ShelfTable,
    SocketTable,
)
from fieldgym.envs.subsea.planning.steps import MAX_STEPS, Step
from fieldgym.io.config import Config
from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.io.text import PathLike
from fieldgym.io.toml import read_toml
from fieldgym.io.values import check_bounds, coerce
from fieldgym.robots.connectors import Connector, load_connector

FORMAT = 1
#: The most tables of each kind that a file may have.
LIMITS = {"step": MAX_STEPS, "socket": 12, "plug": 8, "shelf": 8, "obstacle": 32}
NO_STEPS = 'a mission needs steps, each under [[step]], such as do = "grasp" and plug = "male"'

_OTHER_KEYS = ("time_limit", "dave_panel", "format")

TableT = TypeVar("TableT", bound=Config)


@dataclasses.dataclass(frozen=True)
class MissionFile:
    """A file's content. Each table is sound by itself, and nothing has been rehearsed.

    Attributes:
        steps: there are none in a file that only describes a panel.
        time_limit: s for the whole mission, if the file says.
    """

    path: Path
    steps: tuple[Step, ...]
    panel: Panel
    time_limit: float | None

    def connectors(self) -> list[Connector]:
        """Those that its sockets and plugs name."""
        with blaming(self.path):
            return [load_connector(name) for name in self.panel.connector_names()]


def read_mission_file(path: PathLike) -> MissionFile:
    """Read a file of up to 1 MB, with up to `LIMITS` tables.

    Raises:
        InputError: with the file, the table and the cause.
    """
    table = read_toml(path, FORMAT)
    file = Path(path).expanduser()
    with blaming(path):
        for key in table:
            if key not in (*LIMITS, *_OTHER_KEYS):
                raise unknown("key", key, (*LIMITS, *_OTHER_KEYS))
        panel = Panel(
            file.parent,
            _tables(table, "socket", SocketTable),
            _tables(table, "plug", PlugTable),
            _tables(table, "shelf", ShelfTable),
            _tables(table, "obstacle", ObstacleTable),
            coerce("dave_panel", table.get("dave_panel"), bool | None),
        )
        steps = tuple(_anchored(step, file.parent) for step in _tables(table, "step", Step))
        if not steps and not panel.is_given:
            raise InputError(NO_STEPS)
        time_limit = coerce("time_limit", table.get("time_limit"), float | None)
        check_bounds("time_limit", time_limit, {"above": 0})
    return MissionFile(file, steps, panel, time_limit)


def mission_files(value: str) -> list[Path]:
    """The files that the setting `mission` depends on: its own, and its connectors'."""
    if not value:
        return []
    mission = read_mission_file(value)
    with blaming(value):
        return [mission.path, *mission.panel.files()]


def _tables(table: Mapping[str, Any], key: str, kind: type[TableT]) -> list[TableT]:
    rows = table.get(key, [])
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(NO_STEPS if key == "step" else f"put each {key} under its own [[{key}]]")
    if len(rows) > LIMITS[key]:
        raise InputError(f"has {len(rows)} [[{key}]] tables, and the limit is {LIMITS[key]}")
    tables = []
    for number, row in enumerate(rows, 1):
        with blaming(f"{key} {number}"):
            tables.append(kind.from_dict(row))
    return tables


def _anchored(step: Step, folder: Path) -> Step:
    """The step, with a policy that is a path leading from the file's folder."""
    if not step.policy:
        return step
    path = folder / os.path.expanduser(step.policy)
    if os.path.exists(path):
        return dataclasses.replace(step, policy=os.path.abspath(path))
    return step
