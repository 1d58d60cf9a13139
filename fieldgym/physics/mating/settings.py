"""What describes a latch, a socket and a plug."""

import dataclasses
import math

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError


@dataclasses.dataclass(frozen=True)
class LatchConfig(Config):
    """When a socket captures, locks and frees a plug.

    The defaults are those of DAVE's source, except where a setting is marked as ours.
    """

    roll_tolerance: float = setting(
        0.15, "rad about the socket's x, for capture", least=0, most=math.pi
    )
    pitch_tolerance: float = setting(0.15, "rad about the socket's y", least=0, most=math.pi)
    yaw_tolerance: float = setting(0.15, "rad about the socket's z", least=0, most=math.pi)
    cone: float | None = setting(
        None,
        "rad, half angle of the approach cone; by default the wider of pitch and yaw",
        least=0,
        most=math.pi,
    )
    range: float = setting(
        0.14, "m between the plug's and the socket's origin, for capture", above=0
    )
    dwell: float = setting(2.0, "s for which the plug must stay aligned and in range", least=0)
    mating_force: float = setting(50.0, "N on the sensor plate that locks a joined plug", least=0)
    unmating_force: float = setting(
        90.0, "N of pull by the grippers that frees a locked plug", least=0
    )
    force_window: float = setting(
        0.1, "s over which those forces are averaged", above=0, most=10, fixed=True
    )
    hold_off: float = setting(5.0, "s after unmating in which the socket captures nothing", least=0)
    lock_hold_off: float = setting(
        5.0, "s after locking in which the plug cannot be unmated", least=0
    )
    start_hold_off: float = setting(
        0.0, "s after a reset in which nothing happens (ours; the source has 5)", least=0
    )
    draw_time: float = setting(
        1.0, "s in which capture draws the plug on to the axis (ours)", above=0
    )
    release_margin: float = setting(
        0.005, "m beyond the range at which a joined plug is let go (ours)", least=0
    )
    seat_tolerance: float = setting(
        0.005, "m short of its seat at which a plug may still lock (ours)", least=0
    )


_LOOSE = LatchConfig(roll_tolerance=0.3, pitch_tolerance=0.3, yaw_tolerance=0.3)
_NARROW = LatchConfig(roll_tolerance=0.3, pitch_tolerance=0.1, yaw_tolerance=0.1)
_PANEL_FORCES = {"mating_force": 25.0, "unmating_force": 125.0}

#: DAVE's settings: its source with every timer, its two demos, and its stand-alone models.
PRESETS = {
    "default": LatchConfig(),
    "source": LatchConfig(start_hold_off=5.0),
    "single_socket_demo": _LOOSE.merged({"mating_force": 0.0}),
    "multi_socket_demo": _LOOSE.merged(_PANEL_FORCES),
    "multi_socket_demo_receptacle": _NARROW.merged(_PANEL_FORCES),
    "socket": _LOOSE,
    "receptacle": _NARROW,
}


@dataclasses.dataclass(frozen=True)
class Socket(Config):
    """A body whose +x points out of the socket. A mated plug has the socket's orientation."""

    body: str = setting(doc="the socket's body, fixed or moving")
    plate: str = setting(doc="the geom or body that a seated plug presses on")
    latch: LatchConfig = setting(LatchConfig())
    accepts: str = setting("", "the `kind` of the plugs that fit")
    seat: float | None = setting(
        None, "m, a seated plug's x in the socket's frame; without it, depth is not checked"
    )


@dataclasses.dataclass(frozen=True)
class Bore(Config):
    """The poses in which a plug is inside its socket and on its key."""

    depth: float = setting(doc="m short of its seat from which a plug is inside", above=0)
    offset: float = setting(doc="m, the most by which the plug's origin is off the axis", above=0)
    tilt: float = setting(doc="rad, the most between the two x axes", above=0, most=math.pi)
    roll: float = setting(math.pi, "rad, the most off a turn that fits", above=0, most=math.pi)
    turns: int = setting(1, "how many evenly spaced turns about the axis fit", least=1)
    lift: float = setting(0.0, "m short of its seat at which a locked plug is held", least=0)


@dataclasses.dataclass(frozen=True)
class BoreSocket(Socket):
    """A socket whose own walls guide the plug.

    Its latch captures only a plug that is in the `bore`, as well as within the latch's tolerances.
    It exerts no force until it locks. It then holds the plug along the axis, and leaves it the play
    that the walls allow.
    """

    bore: Bore = dataclasses.field(kw_only=True)

    def check(self) -> None:
        if self.seat is None:
            raise InputError(f"socket {self.body!r} has a bore, so it needs a `seat`")


@dataclasses.dataclass(frozen=True)
class Plug(Config):
    """A body whose nose faces -x."""

    body: str = setting(doc="the plug's body")
    kind: str = setting("", "fits the sockets that accept this kind")
