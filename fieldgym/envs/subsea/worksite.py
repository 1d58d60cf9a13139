"""What stands at the site of a job: sockets, plugs, shelves and obstacles. Lengths are in m.

It is the job's drawing, so it is public: a policy may read it.
"""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import mujoco
import numpy as np

from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import PlugLengths
from fieldgym.io.errors import InputError
from fieldgym.physics.mating import LatchConfig, Socket
from fieldgym.physics.mating.connectors import MATES
from fieldgym.robots.connectors import Connector, Kind
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.pose import Pose

#: The body that carries all that is fixed at the site, but for the seabed.
PANEL = "panel"
#: rad above the horizontal at which the sockets of DAVE's panel face.
DAVE_ELEVATION = math.pi / 4

_SHELF_FRICTION = 0.8
_PLATE_SIZE = (0.03, 0.3, 0.3)  # of the plate behind a socket that is not on DAVE's panel


@dataclasses.dataclass(frozen=True, eq=False)
class Box:
    """A shelf or an obstacle, with the pose of its centre and its whole size."""

    name: str
    pose: Pose
    size: Floats

    @property
    def top(self) -> float:
        """The height of a level box's top."""
        return float(self.pose.position[2] + self.size[2] / 2)

    def lies_under(self, points: Floats) -> Bools:
        """Whether a level box is straight under or over some points (..., 3)."""
        from_centre = np.abs(self.pose.locate(points))
        return np.asarray((from_centre < self.size / 2)[..., :2].all(axis=-1))


@dataclasses.dataclass(frozen=True, eq=False)
class SocketSpot:
    """A socket at the site.

    Attributes:
        pose: of its origin. Its x points out of it.
        heading: rad by which a vehicle that faces it is turned from facing along -x.
        elevation: rad above the horizontal at which it faces.
        has_plate: whether it brings a plate to stand on.
    """

    name: str
    gender: str
    connector: Connector
    pose: Pose
    heading: float = 0.0
    elevation: float = DAVE_ELEVATION
    has_plate: bool = False

    @property
    def kind(self) -> Kind:
        """The numbers of the plugs that it takes."""
        return self.connector.kind(MATES[self.gender])


@dataclasses.dataclass(frozen=True, eq=False)
class PlugSpot:
    """A plug at the site.

    Attributes:
        home: its pose on a shelf. Without a shelf, it is its pose in its first socket.
        shelf: the one that it is stowed on, if it has any.
        heading: rad by which a vehicle that works at its home is turned from facing along -x.
        socket: the name of the socket that it starts in, or "".
        reel: (3,), where its lead comes from.
        connector_name: the name or the file of its connector, or "" for the task's own.
    """

    name: str
    gender: str
    connector: Connector
    home: Pose
    shelf: Box | None
    heading: float
    socket: str
    reel: Floats
    connector_name: str = ""

    @property
    def kind(self) -> Kind:
        return self.connector.kind(self.gender)

    @property
    def floor(self) -> float:
        """The height of its shelf, or else of its first socket."""
        return self.shelf.top if self.shelf else float(self.home.position[2])

    def fits(self, socket: SocketSpot) -> bool:
        return socket.connector is self.connector and socket.gender != self.gender


def _dave_shelf() -> Box:
    low, high = np.transpose([site.SHELF_X, site.SHELF_Y, (0, site.SHELF_TOP)])
    return Box("shelf", Pose((low + high) / 2), high - low)


#: The shelf beside DAVE's panel, which is part of that panel's model.
DAVE_SHELF = _dave_shelf()


@dataclasses.dataclass(frozen=True, eq=False)
class Worksite:
    """The scene of a job.

    Attributes:
        shelves, obstacles: those beyond DAVE's panel and its shelf.
        has_dave_panel: whether these two stand at the site.
    """

    sockets: tuple[SocketSpot, ...]
    plugs: tuple[PlugSpot, ...]
    shelves: tuple[Box, ...] = ()
    obstacles: tuple[Box, ...] = ()
    has_dave_panel: bool = True

    @classmethod
    def of_dave(
        cls,
        connector: Connector,
        mounts: Mapping[str, site.Mount],
        plugs: tuple[str, ...],
        mated: Mapping[str, str],
    ) -> Self:
        """The scene of one of DAVE's demos.

        Args:
            connector: of all sockets and plugs.
            mounts: the sockets, by name.
            plugs: their names, which are their genders.
            mated: the socket of each plug that starts in one.
        """
        sockets = []
        for name, mount in mounts.items():
            position = mount.position(connector.kind(MATES[mount.gender]).standoff)
            pose = Pose(position, site.SOCKET_ATTITUDE)
            sockets.append(SocketSpot(name, mount.gender, connector, pose))
        homes = site.home_poses(plugs, np.array([connector.kind(name).nose for name in plugs]))
        spots = [
            PlugSpot(name, name, connector, homes[i], DAVE_SHELF, 0, mated.get(name, ""), site.REEL)
            for i, name in enumerate(plugs)
        ]
        return cls(tuple(sockets), tuple(spots))

    @functools.cached_property
    def socket_names(self) -> tuple[str, ...]:
        return tuple(socket.name for socket in self.sockets)

    @functools.cached_property
    def plug_names(self) -> tuple[str, ...]:
        return tuple(plug.name for plug in self.plugs)

    @functools.cached_property
    def socket_poses(self) -> Pose:
        """Over the sockets."""
        return stacked([socket.pose for socket in self.sockets])

    @functools.cached_property
    def homes(self) -> Pose:
        """Over the plugs."""
        return stacked([plug.home for plug in self.plugs])

    @functools.cached_property
    def plug_lengths(self) -> PlugLengths:
        """Over the plugs."""
        return PlugLengths([plug.kind for plug in self.plugs])

    @property
    def mated(self) -> dict[str, str]:
        """The socket of each plug that starts in one."""
        return {plug.name: plug.socket for plug in self.plugs if plug.socket}

    @property
    def connectors(self) -> list[Connector]:
        """Each connector that is in use, once."""
        spots: list[SocketSpot | PlugSpot] = [*self.sockets, *self.plugs]
        return list({id(spot.connector): spot.connector for spot in spots}.values())

    def socket(self, name: str) -> SocketSpot:
        return self.sockets[self.socket_names.index(name)]

    def plug(self, name: str) -> PlugSpot:
        return self.plugs[self.plug_names.index(name)]

    def room_at_home(self, number: int) -> float:
        """m by which a plug can be off its home, and still clear of edges and of other plugs."""
        plug = self.plugs[number]
        if plug.shelf is None:
            return 0.0
        from_centre = np.abs(plug.shelf.pose.locate(plug.home.position))
        room = (plug.shelf.size / 2 - from_centre)[:2].min()
        for other in self.plugs:
            if other is not plug and other.shelf is plug.shelf:
                room = min(room, math.dist(plug.home.position[:2], other.home.position[:2]) / 2)
        return max(float(room) - plug.kind.radius, 0.0)

    def require_fit(self, plug_name: str, socket_name: str) -> None:
        """Raise `InputError`, with the reason, unless a plug fits a socket."""
        plug = self.plug(plug_name)
        socket = self.socket(socket_name)
        if plug.fits(socket):
            return
        reason = f"is {socket.gender} too"
        if socket.connector is not plug.connector:
            reason = f"is a {socket.connector.name} and no {plug.connector.name}"
        raise InputError(f"the {plug.name} plug does not fit {socket.name}, which {reason}")

    def stands_on_shelf(self, plug: Pose, nose: Floats, tolerance: float) -> Bools:
        """Whether plugs stand on any shelf.

        Args:
            plug: a pose for each row.
            nose: (rows,), the place of each one's nose along its axis.
            tolerance: how far the nose may be from the shelf's top.
        """
        axis = rotations.rotate(plug.attitude, site.X_AXIS)
        tip = plug.position + axis * nose[:, None]
        touching = np.zeros(len(tip), bool)
        for shelf in (DAVE_SHELF,) * self.has_dave_panel + self.shelves:
            touching |= shelf.lies_under(tip) & (np.abs(tip[:, 2] - shelf.top) < tolerance)
        return touching & (axis[:, 2] > site.STANDING)

    def add_to(self, spec: mujoco.MjSpec, latch_of: Callable[[str], LatchConfig]) -> list[Socket]:
        """Build all but the plugs into the model of the seabed with DAVE's panel.

        Args:
            spec: that model.
            latch_of: gives the settings of a socket's latch, by the socket's name.
        """
        if not self.has_dave_panel:
            spec.delete(spec.body(PANEL))
            spec.worldbody.add_body(name=PANEL, mass=1, inertia=(1, 1, 1), explicitinertial=True)
        for shelf in self.shelves:
            _add_box(spec, shelf, "pipe").friction[0] = _SHELF_FRICTION
        for obstacle in self.obstacles:
            _add_box(spec, obstacle, "girder")

        sockets = []
        for spot in self.sockets:
            spot.connector.set_options(spec)
            if spot.has_plate:
                behind = spot.kind.standoff + _PLATE_SIZE[0] / 2
                plate = Box(spot.name, site.along_axis(spot.pose, -behind), np.array(_PLATE_SIZE))
                _add_box(spec, plate, "face")
            position, attitude = spot.pose.position, spot.pose.attitude
            socket = spot.connector.add_socket(
                spec, spot.name, spot.gender, PANEL, position, attitude, latch_of(spot.name)
            )
            sockets.append(socket)
        return sockets


def stacked(poses: Sequence[Pose]) -> Pose:
    """Single poses as one over a new first axis."""
    return Pose([pose.position for pose in poses], [pose.attitude for pose in poses])


def _add_box(spec: mujoco.MjSpec, box: Box, material: str) -> mujoco.MjsGeom:
    return spec.body(PANEL).add_geom(
        spec.find_default("structure"),
        name=f"{PANEL}/{box.name}",
        size=box.size / 2,
        pos=box.pose.position,
        quat=box.pose.attitude,
        group=0,
        material=material,
    )
