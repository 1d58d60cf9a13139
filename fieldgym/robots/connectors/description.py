"""What a connector's file may say, for each of its shapes. Defaults are assumed."""

import dataclasses
import functools
import math
from typing import ClassVar, Literal

from fieldgym.io import config
from fieldgym.io.config import Config
from fieldgym.io.errors import InputError
from fieldgym.physics.marine.water import Hydrodynamics
from fieldgym.physics.mating import LatchConfig
from fieldgym.robots.connectors.kind import Triple

# All of a connector is built into the model, so none of it can differ between worlds.
setting = functools.partial(config.setting, fixed=True)

#: m. A length beyond this is probably in millimetres.
LONGEST = 0.5
#: m/s, the fastest that a tool moves a plug.
TOP_SPEED = 0.1
_USUAL_TIMESTEP = 0.01  # s
SHORTEST = 0.005  # m
_size = functools.partial(setting, least=SHORTEST, most=LONGEST)

# The bore decides what is captured, so DAVE's tolerances are wide open and there is no dwell.
BORE_LATCH = LatchConfig(
    roll_tolerance=math.pi, pitch_tolerance=math.pi, yaw_tolerance=math.pi, range=2.0, dwell=0.0
)


@dataclasses.dataclass(frozen=True)
class Ratings(Config):
    """The loads on a plug that damage it or its socket. The -v1 tasks fail above them."""

    side_force: float | None = setting(None, "N across the axis", above=0)
    bending: float | None = setting(None, "N m about the nose, across the axis", above=0)
    twist: float | None = setting(None, "N m about the axis", above=0)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Description(Config):
    """What every shape has."""

    #: The keys, dotted, whose values name files.
    file_keys: ClassVar[tuple[str, ...]] = ()

    mating_force: float = setting(50.0, "N of push that locks a seated plug", least=0)
    unmating_force: float | None = setting(
        None, "N of pull that frees it; by default the mating force", least=0
    )
    timestep: float | None = setting(
        None, "s, the longest physics step; by default from the clearance", least=1e-4, most=0.01
    )
    latch: LatchConfig = setting(LatchConfig())
    ratings: Ratings = setting(Ratings())

    @property
    def longest_step(self) -> float:
        """s, `timestep` or its default."""
        return self.timestep or _USUAL_TIMESTEP


@dataclasses.dataclass(frozen=True)
class Handle(Config):
    """A bar across the end of a stem."""

    thickness: float = _size(0.043, "m across the bar, between the jaws")
    width: float = _size(0.12, "m along the bar")
    depth: float = _size(0.032, "m of the bar along the plug's axis")
    stem: float = _size(0.055, "m of room for the jaws in front of the bar")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Guided(Description):
    """A connector whose geometry does the aligning."""

    clearance: float = setting(0.001, "m on each side of the plug", least=1e-4, most=0.02)
    key: bool = setting(False, "whether the plug fits at one roll only")
    friction: float = setting(0.3, "between plug and socket", least=0.01, most=1)
    mass: float | None = setting(
        None, "kg of the plug; by default metal, with a plastic handle", least=0.01, most=200
    )
    handle: Handle = setting(Handle())
    latch: LatchConfig = setting(BORE_LATCH)

    @property
    def longest_step(self) -> float:
        """By default, a plug at its top speed crosses no more than its clearance in a step."""
        steps = math.ceil(round(TOP_SPEED * _USUAL_TIMESTEP / self.clearance, 6))
        return self.timestep or _USUAL_TIMESTEP / steps


@dataclasses.dataclass(frozen=True, kw_only=True)
class Prismatic(Guided):
    """A nose of constant section, in a bore behind a lead-in."""

    length: float = _size(doc="m of engagement, from the end of the lead-in to the seat")
    chamfer: float = setting(0.0, "m by which the lead-in widens on each side", least=0, most=0.1)
    funnel: float | None = setting(
        None, "m of the lead-in along the axis; by default `chamfer`, for 45°", above=0, most=0.3
    )

    @property
    def half_sizes(self) -> tuple[float, float]:
        """Of the nose, along y and z."""
        raise NotImplementedError

    @property
    def lead_in(self) -> float:
        """m of the lead-in along the axis."""
        return (self.funnel or self.chamfer) if self.chamfer else 0.0

    def check(self) -> None:
        most = min(min(self.half_sizes) / 4, self.length / 10)
        if self.clearance > most:
            raise InputError(
                f"clearance must be at most {most:g} m, or the bore would not guide a plug of this "
                f"size and length, got {self.clearance:g}"
            )
        # On a flatter slope the nose's rim sticks, and does not slide to the axis.
        if self.chamfer and self.lead_in <= self.friction * self.chamfer:
            raise InputError(
                f"the lead-in is too flat to slide on: funnel must be above "
                f"{self.friction * self.chamfer:g} m, which is friction times chamfer"
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class Round(Prismatic):
    diameter: float = _size(doc="m of the plug's nose")

    @property
    def half_sizes(self) -> tuple[float, float]:
        return self.diameter / 2, self.diameter / 2


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rectangular(Prismatic):
    width: float = _size(doc="m of the plug's nose along y")
    height: float = _size(doc="m along z")

    @property
    def half_sizes(self) -> tuple[float, float]:
        return self.width / 2, self.height / 2


@dataclasses.dataclass(frozen=True, kw_only=True)
class Meshed(Guided):
    """The user's own two meshes, which share an axis and have the roll at which they mate."""

    file_keys = ("plug", "socket")

    plug: str = setting(doc="the plug's STL or OBJ file")
    socket: str = setting(doc="the socket's")
    unit: Literal["m", "cm", "mm", "in"] = setting("m", "of the meshes")
    axis: Literal["x", "y", "z", "-x", "-y", "-z"] = setting(
        "x", "the meshes' direction out of the socket"
    )
    length: float = _size(doc="m from the socket's front to a mated plug's nose")
    chamfer: float = setting(0.0, "m by which the lead-in widens on each side", least=0, most=0.1)
    tolerance: float | None = setting(
        None, "m by which the socket's pieces may stray; by default half the clearance", least=5e-5
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class ModelledKind(Config):
    """Two MJCF files, and the numbers of a `Kind` that they do not state."""

    plug: str = setting(doc='MJCF of a body "connector" with a geom "bar"')
    socket: str = setting(doc='MJCF of a body "connector" with a geom "plate"')
    nose: float = setting()
    radius: float = _size()
    bar: float = setting()
    bar_thickness: float = _size()
    gland: Triple = setting()
    colour: Triple = setting((1.0, 0.45, 0.12), least=0, most=1)
    seat: float = setting()
    mouth: float = setting()
    standoff: float = setting(0.0)
    clearance: float = setting(above=0)
    accepted_offset: float = setting(least=0)
    sleeve: bool = setting(False, "whether the plug goes over a pin, and not into an opening")
    hydrodynamics: Hydrodynamics = setting()


@dataclasses.dataclass(frozen=True, kw_only=True)
class Modelled(Description):
    """Plugs and sockets from MJCF files, with DAVE's latch."""

    file_keys = ("male.plug", "male.socket", "female.plug", "female.socket")

    male: ModelledKind = setting()
    female: ModelledKind = setting()


#: The description of each `shape`.
SHAPES: dict[str, type[Description]] = {
    "round": Round,
    "rectangular": Rectangular,
    "mesh": Meshed,
    "mjcf": Modelled,
}
