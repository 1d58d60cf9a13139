"""The tables of a mission file that describe the user's own panel."""

import dataclasses
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from fieldgym.envs.subsea import goals, site
from fieldgym.envs.subsea.worksite import DAVE_SHELF, Box, PlugSpot, SocketSpot, Worksite
from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.physics.mating.connectors import MATES
from fieldgym.robots.connectors import Connector, connector_files, load_connector
from fieldgym.sim import rotations
from fieldgym.sim.pose import Pose

_NAME = re.compile(r"[A-Za-z][\w-]{0,39}", re.ASCII)
_EXTENT = 20.0  # m from the origin
_REEL = (-0.57, -0.6, 0.45)  # m from a plug's start to its reel, as a vehicle that faces it sees it
_TURN = math.tau  # rad; a larger angle is likely in degrees


@dataclasses.dataclass(frozen=True)
class Named(Config):
    """A thing at the site."""

    name: str = setting()

    def check(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise InputError(
                f"name must be a letter and then up to 39 letters, digits, _ or -, "
                f"got {self.name!r:.80}"
            )


@dataclasses.dataclass(frozen=True)
class SocketTable(Named):
    """One `[[socket]]`."""

    position: tuple[float, float, float] = setting(
        doc="m, of the point on which it is mounted", least=-_EXTENT, most=_EXTENT
    )
    elevation: float = setting(
        0.0, "rad above the horizontal at which it faces", least=-math.pi / 2, most=1.5708
    )
    heading: float = setting(0.0, "rad about z, from facing along +x", least=-_TURN, most=_TURN)
    roll: float = setting(0.0, "rad about its own axis", least=-_TURN, most=_TURN)
    gender: Literal["female", "male"] = setting("female", "it takes plugs of the other")
    connector: str = setting("", "a name or a file; by default the task's")


@dataclasses.dataclass(frozen=True)
class PlugTable(Named):
    """One `[[plug]]`."""

    home: tuple[float, float] | None = setting(
        None, "m, x and y of its place on a shelf", least=-_EXTENT, most=_EXTENT
    )
    socket: str = setting("", "the socket that it starts in; otherwise it starts at its home")
    gender: Literal["male", "female"] | None = setting(None, "by default male, or its socket's fit")
    connector: str = setting("", "a name or a file; by default its socket's, or the task's")
    reel: tuple[float, float, float] | None = setting(
        None, "m, where its lead comes from; by default 1 m away", least=-_EXTENT, most=_EXTENT
    )


@dataclasses.dataclass(frozen=True)
class ShelfTable(Named):
    """One `[[shelf]]`: a level box."""

    position: tuple[float, float, float] = setting(
        doc="m, of its centre", least=-_EXTENT, most=_EXTENT
    )
    size: tuple[float, float, float] = setting(doc="m along x, y and z", least=0.01, most=_EXTENT)
    heading: float = setting(0.0, "rad about z; it is worked on from +x", least=-_TURN, most=_TURN)

    def box(self) -> Box:
        return Box(self.name, _pose(self.position, self.heading), np.array(self.size))


@dataclasses.dataclass(frozen=True)
class ObstacleTable(ShelfTable):
    """One `[[obstacle]]`: any box."""

    elevation: float = setting(0.0, "rad by which its x is raised", least=-_TURN, most=_TURN)

    def box(self) -> Box:
        pose = _pose(self.position, self.heading, self.elevation)
        return Box(self.name, pose, np.array(self.size))


@dataclasses.dataclass(frozen=True)
class Panel:
    """What a file says of the site.

    Attributes:
        folder: that of the file, from which its connectors' paths lead.
        dave_panel: whether DAVE's panel and shelf stand there. `None` leaves them unless the file
            has sockets.
    """

    folder: Path
    sockets: Sequence[SocketTable]
    plugs: Sequence[PlugTable]
    shelves: Sequence[ShelfTable]
    obstacles: Sequence[ObstacleTable]
    dave_panel: bool | None

    @property
    def is_given(self) -> bool:
        """Whether it changes the task's own scene."""
        tables = (self.sockets, self.plugs, self.shelves, self.obstacles)
        return any(tables) or self.dave_panel is False

    def connector_names(self) -> list[str]:
        """The shipped names and the paths that its tables give, each once."""
        tables: list[SocketTable | PlugTable] = [*self.sockets, *self.plugs]
        return list(dict.fromkeys(self._located(one.connector) for one in tables if one.connector))

    def files(self) -> list[Path]:
        """The connectors' files that it depends on."""
        named = self.connector_names()
        return list(dict.fromkeys(file for name in named for file in connector_files(name)))

    def laid_over(self, scene: Worksite, task_connector: str) -> Worksite:
        """The task's scene with these sockets and plugs in place of its own, and these boxes too.

        Args:
            scene: the task's.
            task_connector: the name or file of that scene's one connector.
        """
        (connector,) = scene.connectors
        connectors = {"": connector, task_connector: connector}
        sockets = tuple(self._socket(table, connectors) for table in self.sockets)
        keeps_panel = not self.sockets if self.dave_panel is None else self.dave_panel
        if not keeps_panel and not self.plugs:
            raise InputError("a site without DAVE's panel needs its plugs, each under [[plug]]")
        worksite = Worksite(
            sockets or scene.sockets,
            scene.plugs,
            tuple(table.box() for table in self.shelves),
            tuple(table.box() for table in self.obstacles),
            keeps_panel,
        )
        plugs = []
        for table in self.plugs:
            with blaming(f"plug {table.name}"):
                plugs.append(self._plug(table, worksite, connectors))
        worksite = dataclasses.replace(worksite, plugs=tuple(plugs) or scene.plugs)
        _check_names(worksite)
        _check_pairs(worksite)
        return worksite

    def _located(self, name: str) -> str:
        return str(self.folder / Path(name).expanduser()) if Path(name).suffix else name

    def _connector(self, name: str, known: dict[str, Connector]) -> Connector:
        """Each is loaded once, so that a plug and a socket of one connector hold one object."""
        located = self._located(name)
        if located not in known:
            known[located] = load_connector(located)
        return known[located]

    def _socket(self, table: SocketTable, connectors: dict[str, Connector]) -> SocketSpot:
        with blaming(f"socket {table.name}"):
            connector = self._connector(table.connector, connectors)
        foot = _pose(table.position, table.heading, table.elevation, table.roll)
        pose = site.along_axis(foot, connector.kind(MATES[table.gender]).standoff)
        return SocketSpot(
            table.name, table.gender, connector, pose, table.heading, table.elevation, True
        )

    def _plug(self, table: PlugTable, scene: Worksite, known: dict[str, Connector]) -> PlugSpot:
        if table.socket and table.socket not in scene.socket_names:
            raise unknown("socket", table.socket, scene.socket_names)
        socket = scene.socket(table.socket) if table.socket else None
        gender = table.gender or (MATES[socket.gender] if socket else "male")
        connector = self._connector(table.connector, known)
        if socket and not table.connector:
            connector = socket.connector
        kind = connector.kind(gender)

        if table.home is not None:
            shelf = _shelf_under(table.home, scene)
            _, _, heading = rotations.to_rpy(shelf.pose.attitude)
            home = _pose((*table.home, shelf.top - kind.nose), heading, math.pi / 2)
        elif socket:
            shelf = None
            heading = socket.heading
            home = site.along_axis(socket.pose, kind.seat)
        else:
            raise InputError("give it home = [x, y] on a shelf, or the socket that it starts in")
        reel = _pose(home.position, heading).apply(_REEL) if table.reel is None else table.reel
        name = next(name for name, each in known.items() if each is connector)
        return PlugSpot(
            table.name, gender, connector, home, shelf, heading, table.socket, np.array(reel), name
        )


def _pose(
    position: Sequence[float] | np.ndarray, heading: float, elevation: float = 0, roll: float = 0
) -> Pose:
    return Pose(position, rotations.from_rpy((roll, -elevation, heading)))


def _shelf_under(home: tuple[float, float], scene: Worksite) -> Box:
    shelves = (DAVE_SHELF,) * scene.has_dave_panel + scene.shelves
    under = [shelf for shelf in shelves if shelf.lies_under(np.array([*home, 0.0]))]
    if not under:
        raise InputError(f"no shelf lies under its home, {list(home)}")
    return max(under, key=lambda shelf: shelf.top)


def _check_names(worksite: Worksite) -> None:
    boxes = [box.name for box in (*worksite.shelves, *worksite.obstacles)]
    names = [*worksite.socket_names, *worksite.plug_names, *boxes]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two things are called {name!r}")
    for name in (goals.CLEAR, goals.SHELF):
        if name in (*worksite.socket_names, *worksite.plug_names):
            raise InputError(f"{name!r} names a kind of place: give the socket or plug another")


def _check_pairs(worksite: Worksite) -> None:
    taken = list(worksite.mated.values())
    for plug, socket in worksite.mated.items():
        if socket not in worksite.socket_names:
            raise InputError(f"the task's {plug} plug starts in {socket!r}: give your own [[plug]]")
        if taken.count(socket) > 1:
            raise InputError(f"two plugs start in {socket}")
        worksite.require_fit(plug, socket)
    if not any(plug.fits(socket) for plug in worksite.plugs for socket in worksite.sockets):
        raise InputError("no plug fits a socket: they need one connector, and opposite genders")
