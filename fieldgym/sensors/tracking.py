"""What a marker tracker makes of one frame: whether it sees a target, and with what error.

Poses here are pairs of a position and an attitude. A camera looks along its -z, with y up.
"""

import dataclasses
import math

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.sensors import sight
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

#: How many frames can be on their way at once.
QUEUE_LENGTH = 16
CORNERS = 4

_CORNER_SIGNS = ((1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0))
_SKIN = 0.005  # m before a corner at which its ray ends, as the marker lies on some surface

Frame = tuple[k.Vec, k.Quat]


@dataclasses.dataclass(frozen=True)
class TrackerConfig(Config):
    """All values are assumed. Errors are standard deviations, and hold for each axis."""

    camera: str = setting("wrist", "the name of a fixed camera, whose `fovy` it has", fixed=True)
    aspect: float = setting(4 / 3, "the image's width over its height", above=0)
    rate: float = setting(10.0, "Hz", above=0)
    delay: float = setting(0.15, "s from a frame to its fix", least=0)
    marker_size: float = setting(0.15, "m, the side of the square that it tracks", least=1e-3)
    corners_needed: int = setting(3, "of that square's four, for a fix", least=1, most=CORNERS)
    min_range: float = setting(0.1, "m, within which it is out of focus", least=0)
    max_range: float = setting(5.0, "m", above=0)
    max_obliquity: float = setting(1.2, "rad from face on", least=0, most=math.pi)
    attenuation: float = setting(0.12, "1/m, of a beam of light: the water's murk", least=0)
    min_contrast: float = setting(
        0.05, "the least share of light that gives a fix", above=0, most=1
    )
    max_error: float = setting(
        0.2, "error in depth, as a share of the range, that it bears", above=0
    )
    dropout: float = setting(0.02, "share of frames that fail all the same", least=0, most=1)
    bearing_error: float = setting(0.003, "rad, in clear water", least=0)
    correlation_time: float = setting(1.0, "s over which that error fades", above=0)
    mount_error: float = setting(0.003, "m, of the camera's calibrated position", least=0)
    mount_turn_error: float = setting(0.009, "rad, of its calibrated attitude", least=0)
    scale_error: float = setting(0.01, "share of the range, as from refraction", least=0)

    def check(self) -> None:
        if self.min_range >= self.max_range:
            raise InputError("min_range must be below max_range")
        most = QUEUE_LENGTH - 2
        if self.rate * self.delay > most:
            raise InputError(f"rate times delay must be at most {most} frames: lower one of them")


@k.helper
def frame_at(row: Floats, start: int) -> Frame:
    return k.vec(row, start), k.quat(row, start + 3)


@k.helper
def put_frame(row: Floats, start: int, frame: Frame) -> None:
    k.put(row, start, frame[0])
    k.put(row, start + 3, frame[1])


@k.helper
def compose(parent: Frame, child: Frame) -> Frame:
    return k.add(parent[0], k.rotate(parent[1], child[0])), k.multiply(parent[1], child[1])


@k.helper
def relative(frame: Frame, to: Frame) -> Frame:
    return k.unrotate(to[1], k.sub(frame[0], to[0])), k.multiply(k.conjugate(to[1]), frame[1])


@k.helper
def _spreads(tracker: TrackerConfig, distance: float) -> tuple[float, float]:
    """The m of error across the line of sight, and along it.

    A corner is found to some angle, which grows as the murk takes its contrast. Range and tilt come
    from the marker's apparent size and shape, and so are worse by its distance over its size.
    """
    sideways = tracker.bearing_error * distance * math.exp(tracker.attenuation * distance)
    return sideways, sideways * math.hypot(1.0, distance / tracker.marker_size)


@k.helper
def is_legible(tracker: TrackerConfig, target: Frame) -> bool:
    """Whether a target, in the camera's frame, is near enough, clear enough, and faces it."""
    distance = k.norm(target[0])
    facing = -k.dot(k.rotate(target[1], (0.0, 0.0, 1.0)), target[0]) / distance
    in_range = tracker.min_range <= distance <= tracker.max_range
    clear = math.exp(-tracker.attenuation * distance) >= tracker.min_contrast
    _, in_depth = _spreads(tracker, distance)
    precise = in_depth <= tracker.max_error * distance
    return in_range and clear and precise and facing >= math.cos(tracker.max_obliquity)


@k.helper
def aim_at_corners(
    tracker: TrackerConfig, camera: Frame, fovy: float, target: Frame, rays: Floats
) -> int:
    """Aim rays at those corners that lie in the image, and return how many they are.

    The target is in the camera's frame, the camera in the world, and `fovy` in degrees.
    """
    half_height = math.tan(math.radians(fovy) / 2)
    half_side = tracker.marker_size / 2
    count = 0
    for x, y in _CORNER_SIGNS:
        corner = k.add(target[0], k.rotate(target[1], (x * half_side, y * half_side, 0.0)))
        extent = -corner[2] * half_height
        if abs(corner[0]) < extent * tracker.aspect and abs(corner[1]) < extent:
            distance = k.norm(corner)
            direction = k.rotate(camera[1], k.scale(corner, 1 / distance))
            sight.aim(rays, count, direction, max(distance - _SKIN, 0.0))
            count += 1
    return count


@k.helper
def _stretched(error: k.Vec, line: k.Vec, along: float, across: float) -> k.Vec:
    """A unit error with one spread along the line of sight, and another across it."""
    return k.add(k.scale(error, across), k.scale(line, (along - across) * k.dot(error, line)))


@k.helper
def disturbed(tracker: TrackerConfig, target: Frame, errors: Floats) -> Frame:
    """A target in the camera's frame, with six errors of unit spread brought to their size."""
    distance = k.norm(target[0])
    line = k.scale(target[0], 1 / distance)
    sideways, in_depth = _spreads(tracker, distance)
    shift = _stretched(k.vec(errors, 0), line, in_depth, sideways)
    turn = k.scale(_stretched(k.vec(errors, 3), line, sideways, in_depth), 1 / tracker.marker_size)
    return k.add(target[0], shift), k.multiply(k.from_rotvec(turn), target[1])
