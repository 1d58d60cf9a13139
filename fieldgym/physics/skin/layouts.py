"""Where taxels sit: a layout, and grids on simple shapes."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError, unknown
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose

MAX_TAXELS = 100_000
#: Spike records and YARP's Bottles hold 32-bit integers.
MAX_ID = 2**31 - 1

_FACES = ("+x", "-x", "+y", "-y", "+z", "-z")
_COINCIDENT = 1e-9  # m
_PITCH_SAMPLE = 256  # taxels that are enough to measure a layout's pitch
_SMALLEST_RING = 3  # taxels


@dataclasses.dataclass(frozen=True, eq=False, init=False)
class Taxels:
    """Points on a body's surface, in the body's frame.

    Args:
        positions: (taxels, 3), m.
        normals: (taxels, 3), or one for all. They point out of the body, and are kept as unit
            vectors.
        ids: (taxels,) whole numbers from 0 up. Without them, the skin numbers the taxels in order.
    """

    positions: Floats
    normals: Floats
    ids: Ints | None

    def __init__(
        self, positions: ArrayLike, normals: ArrayLike, ids: ArrayLike | None = None
    ) -> None:
        try:
            points = np.array(positions, float)
            outward = np.broadcast_to(np.array(normals, float), points.shape)
        except (TypeError, ValueError):
            raise InputError(
                "taxels need positions of shape (n, 3), and one normal or one each"
            ) from None
        if points.ndim != 2 or points.shape[1] != 3 or not len(points):
            raise InputError(
                f"taxel positions must have shape (n, 3) with n > 0, got {points.shape}"
            )
        lengths = rotations.length(outward)
        finite = np.isfinite(points).all() and np.isfinite(lengths).all()
        if not finite or lengths.min() == 0:
            raise InputError(
                "taxel positions and normals must be finite, and no normal may be zero"
            )
        object.__setattr__(self, "positions", points)
        object.__setattr__(self, "normals", outward / lengths[:, None])
        object.__setattr__(self, "ids", None if ids is None else _checked_ids(ids, len(points)))

    def __len__(self) -> int:
        return len(self.positions)

    def moved(self, pos: ArrayLike = (0, 0, 0), quat: ArrayLike = (1, 0, 0, 0)) -> "Taxels":
        """The layout of a shape that sits at this pose in its body.

        Args:
            pos: the shape's position (x, y, z), m.
            quat: its attitude (w, x, y, z), of any length but zero.
        """
        if np.shape(pos) != (3,) or np.shape(quat) != (4,) or not np.any(quat):
            raise InputError(
                "pos is (x, y, z) and quat is a nonzero (w, x, y, z), "
                f"got {pos!r:.60} and {quat!r:.60}"
            )
        attitude = np.asarray(quat, float)
        shape = Pose(pos, attitude / rotations.length(attitude))
        normals = rotations.rotate(shape.attitude, self.normals)
        return Taxels(shape.apply(self.positions), normals, self.ids)

    def select(self, chosen: Any) -> "Taxels":
        """Some of the taxels.

        Args:
            chosen: a boolean mask, indices or a slice.
        """
        ids = None if self.ids is None else self.ids[chosen]
        return Taxels(self.positions[chosen], self.normals[chosen], ids)

    @functools.cached_property
    def pitch(self) -> float:
        """The median distance (m) from a taxel to the nearest that does not coincide with it."""
        stride = max(len(self) // _PITCH_SAMPLE, 1)
        nearest = []
        for point in self.positions[::stride]:
            distances = rotations.length(self.positions - point)
            apart = distances[distances > _COINCIDENT]
            if len(apart):
                nearest.append(apart.min())
        return float(np.median(nearest)) if nearest else 0.0


def box_grid(half_sizes: ArrayLike, pitch: float, faces: str | Sequence[str] = _FACES) -> Taxels:
    """A grid on some faces of a box that is centred on the origin.

    Args:
        half_sizes: along x, y and z, m, as in MuJoCo's `size`.
        pitch: m between taxels. It is adjusted so that whole cells fill each face.
        faces: one or more of "+x", "-x", "+y", "-y", "+z" and "-z".
    """
    half = np.asarray(half_sizes, float)
    if half.shape != (3,):
        raise InputError(f"a box has three half-sizes, got {half_sizes!r}")
    _check_sizes(pitch, *half)
    names = [faces] if isinstance(faces, str) else list(dict.fromkeys(faces))
    if not names:
        raise InputError(f"name at least one face of {', '.join(_FACES)}")
    return _joined([_box_face(half.tolist(), pitch, name) for name in names])


def capsule_grid(radius: float, half_length: float, pitch: float) -> Taxels:
    """Rings of taxels all over a capsule that lies along z, centred on the origin.

    Args:
        radius: m.
        half_length: m from the centre to where a dome begins.
        pitch: m between taxels, roughly.
    """
    _check_sizes(pitch, radius, half_length or radius)
    # The area is the circumference times the length from tip to tip.
    around = max(2 * math.pi * radius / pitch, _SMALLEST_RING)
    along = max(2 * (radius + half_length) / pitch, 1)
    _check_count(around * along, pitch)

    rings = []
    equator_to_pole = half_length + math.pi * radius / 2
    for arc in _cell_centres(equator_to_pole, pitch):
        height = min(max(arc, -half_length), half_length)
        latitude = (arc - height) / radius
        circumference = 2 * math.pi * radius * math.cos(latitude)
        count = max(round(circumference / pitch), _SMALLEST_RING)
        longitudes = 2 * math.pi * np.arange(count) / count
        slopes = np.full(count, math.tan(latitude))
        directions = np.column_stack([np.cos(longitudes), np.sin(longitudes), slopes])
        normals = directions * math.cos(latitude)
        rings.append((radius * normals + (0, 0, height), normals))
    return _joined(rings)


def sphere_grid(radius: float, pitch: float) -> Taxels:
    """Rings of taxels all over a sphere that is centred on the origin.

    Args:
        radius: m.
        pitch: m between taxels, roughly.
    """
    return capsule_grid(radius, 0.0, pitch)


def _box_face(half_sizes: list[float], pitch: float, face: str) -> tuple[Floats, Floats]:
    """The positions and normals, each (taxels, 3), of one face's grid."""
    if face not in _FACES:
        raise unknown("face", face, _FACES)
    sign = 1.0 if face.startswith("+") else -1.0
    axis = "xyz".index(face[1])
    in_plane = half_sizes[:axis] + half_sizes[axis + 1 :]
    _check_count(math.prod(max(2 * half / pitch, 1) for half in in_plane), pitch)

    coordinates = [_cell_centres(half, pitch) for half in in_plane]
    coordinates.insert(axis, np.array([sign * half_sizes[axis]]))
    positions = np.stack(np.meshgrid(*coordinates, indexing="ij"), axis=-1).reshape(-1, 3)
    normal = sign * np.eye(3)[axis]
    return positions, np.broadcast_to(normal, positions.shape)


def _joined(groups: Sequence[tuple[Floats, Floats]]) -> Taxels:
    """One layout from several groups of positions and normals."""
    positions, normals = zip(*groups, strict=True)
    return Taxels(np.concatenate(positions), np.concatenate(normals))


def _cell_centres(half_length: float, pitch: float) -> Floats:
    """The centres of equal cells of about `pitch`, from `-half_length` to `half_length`."""
    length = 2 * half_length
    count = max(round(length / pitch), 1)
    return -half_length + length * (np.arange(count) + 0.5) / count


def _checked_ids(ids: ArrayLike, count: int) -> Ints:
    numbers = np.array(ids)
    whole = numbers.shape == (count,) and numbers.dtype.kind in "iu"
    if not whole or numbers.min() < 0 or numbers.max() > MAX_ID:
        raise InputError(
            f"ids must be {count} whole numbers from 0 to {MAX_ID}, one for each taxel"
        )
    return numbers


def _check_sizes(*sizes: float) -> None:
    if not all(0 < size < math.inf for size in sizes):
        raise InputError(
            f"a grid's pitch and sizes must be above 0, got {', '.join(map(str, sizes))}"
        )


def _check_count(taxels: float, pitch: float) -> None:
    if taxels > MAX_TAXELS:
        raise InputError(
            f"a pitch of {pitch:g} m gives over {MAX_TAXELS} taxels. Sizes and pitch are in metres."
        )
