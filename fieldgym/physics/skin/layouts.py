"""Where taxels sit: the iCub's fingertips and palms, and grids on simple shapes."""

import dataclasses
import functools
import math
import warnings
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError, unknown
from fieldgym.sim import rotations

MAX_TAXELS = 100_000
#: In the order of their taxel ids.
ICUB_FINGERS = ("index", "middle", "ring", "little", "thumb")

_FACES = ("+x", "-x", "+y", "-y", "+z", "-z")

# The right fingertip's points in the Gazebo plugin of 2103simon/icub_haptic_exploration_environment, in mm.
# Most lie under the surface, so they are projected onto the phalanx's capsule.
_TIP_POINTS = (
    (12, 12, 12, 13.5, 13.5, 15, 15, 15, 19.625, 21.25, 19.625, 24.5),
    (3.25, 6.5, 3.25, -1.5, -1.5, 3.25, 6.5, 3.25, 1.625, 3.25, 1.625, 0),
    (-3.25, 0, 3.25, 6.5, -6.5, 3.25, 0, -3.25, -3.25, 0, 3.25, 0),
)
_TIP_RADIUS, _TIP_AXIS_END = 6.5, 18.0  # mm

# The palm is a 5 mm grid. A row runs along y from its first cell; rows step towards the wrist.
# Each cell has the id of the robot's taxel that it stands in for.
_PALM_FIRST_CELLS = (-5, -4, -1, 0, 0, 0, 0, 2)
_PALM_IDS = {
    "right": (
        (123, 122, 121, 120, 127, 102, 99, 98, 97, 96),
        (125, 124, 126, 128, 129, 103, 104, 100, 101),
        (130, 105, 106, 112, 111),
        (116, 117, 113, 115, 110),
        (143, 142, 118, 114, 109),
        (132, 138, 141, 108),
        (133, 134, 137, 140),
        (135, 136),
    ),
    "left": (
        (125, 124, 126, 127, 129, 102, 103, 104, 105, 106),
        (123, 122, 121, 128, 130, 99, 97, 100, 101),
        (120, 98, 96, 113, 116),
        (111, 110, 112, 115, 117),
        (142, 143, 109, 114, 118),
        (141, 138, 132, 108),
        (140, 136, 134, 133),
        (137, 135),
    ),
}


@dataclasses.dataclass(frozen=True, eq=False, init=False)
class Taxels:
    """Points on a body's surface, in metres in its frame, with outward unit normals.

    Without `ids`, the skin numbers them in order.
    """

    positions: np.ndarray
    normals: np.ndarray
    ids: np.ndarray | None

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
        if not (np.isfinite(points).all() and np.isfinite(lengths).all() and lengths.min() > 0):
            raise InputError(
                "taxel positions and normals must be finite, and no normal may be zero"
            )
        numbers = None if ids is None else np.array(ids)
        if numbers is not None and (
            numbers.shape != (len(points),) or numbers.dtype.kind not in "iu" or numbers.min() < 0
        ):
            raise InputError(
                f"ids must be {len(points)} whole numbers from 0 up, one for each taxel"
            )
        object.__setattr__(self, "positions", points)
        object.__setattr__(self, "normals", outward / lengths[:, None])
        object.__setattr__(self, "ids", numbers)

    def __len__(self) -> int:
        return len(self.positions)

    def moved(self, pos: ArrayLike = (0, 0, 0), quat: ArrayLike = (1, 0, 0, 0)) -> "Taxels":
        """The layout of a shape that sits at this pose in its body."""
        if np.shape(pos) != (3,) or np.shape(quat) != (4,) or not np.any(quat):
            raise InputError(
                f"pos is (x, y, z) and quat is a nonzero (w, x, y, z), got {pos!r:.60} and {quat!r:.60}"
            )
        turn = np.asarray(quat, float) / rotations.length(np.asarray(quat, float))
        positions = rotations.rotate(turn, self.positions) + np.asarray(pos)
        return Taxels(positions, rotations.rotate(turn, self.normals), self.ids)

    def select(self, chosen: Any) -> "Taxels":
        """Some of the taxels, by a boolean mask or by indices."""
        ids = None if self.ids is None else self.ids[chosen]
        return Taxels(self.positions[chosen], self.normals[chosen], ids)

    @functools.cached_property
    def pitch(self) -> float:
        """The median distance from a taxel to the nearest one that does not coincide with it."""
        sample = self.positions[:: max(len(self) // 256, 1)]
        distances = (rotations.length(self.positions - point) for point in sample)
        nearest = [each[each > 1e-9].min() for each in distances if each.max() > 1e-9]
        return float(np.median(nearest)) if nearest else 0.0


def icub_fingertip(finger: str, side: str = "right") -> Taxels:
    """12 taxels in the last phalanx's frame: x towards the tip, y out of the pad."""
    if finger not in ICUB_FINGERS:
        raise unknown("finger", finger, ICUB_FINGERS)
    points = np.transpose(_TIP_POINTS) * (1, 1, _handedness(side))
    axis = np.minimum(points, _TIP_AXIS_END) * (1, 0, 0)
    normals = (points - axis) / rotations.length(points - axis)[:, None]
    return Taxels(
        (axis + _TIP_RADIUS * normals) / 1000,
        normals,
        12 * ICUB_FINGERS.index(finger) + np.arange(12),
    )


def icub_palm(side: str = "right") -> Taxels:
    """44 taxels in the hand's frame: x towards the fingers, y towards the little finger."""
    normal = (0, 0, _handedness(side))
    cells = sorted(
        (taxel, -0.005 * row, 0.001 + 0.005 * (first + column))
        for row, (first, ids) in enumerate(zip(_PALM_FIRST_CELLS, _PALM_IDS[side], strict=True))
        for column, taxel in enumerate(ids)
    )
    return Taxels([(x, y, 0.0) for _, x, y in cells], normal, [taxel for taxel, _, _ in cells])


def box_grid(half_sizes: ArrayLike, pitch: float, faces: str | Sequence[str] = _FACES) -> Taxels:
    """A grid of about `pitch` on some faces ("+x", "-z", ...) of a box."""
    half = np.asarray(half_sizes, float)
    if half.shape != (3,):
        raise InputError(f"a box has three half-sizes, got {half_sizes!r}")
    _check_sizes(pitch, *half)
    positions, normals = [], []
    for face in dict.fromkeys([faces] if isinstance(faces, str) else faces):
        if face not in _FACES:
            raise unknown("face", face, _FACES)
        axis, sign = "xyz".index(face[1]), 1.0 if face[0] == "+" else -1.0
        _check_count(4 * half.prod() / half[axis], pitch)
        lines = [
            np.array([sign * size]) if k == axis else _cells(-size, size, pitch)
            for k, size in enumerate(half)
        ]
        positions.append(np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1).reshape(-1, 3))
        normals.append(np.broadcast_to(sign * np.eye(3)[axis], positions[-1].shape))
    if not positions:
        raise InputError(f"name at least one face of {', '.join(_FACES)}")
    return Taxels(np.concatenate(positions), np.concatenate(normals))


def capsule_grid(radius: float, half_length: float, pitch: float) -> Taxels:
    """Rings of taxels about `pitch` apart, all over a capsule along z."""
    _check_sizes(pitch, radius, half_length or radius)
    _check_count(4 * math.pi * radius * (radius + half_length), pitch)
    positions, normals = [], []
    meridian = half_length + math.pi * radius / 2
    for along in _cells(-meridian, meridian, pitch):
        height = min(max(along, -half_length), half_length)
        latitude = (along - height) / radius
        count = max(round(2 * math.pi * radius * math.cos(latitude) / pitch), 3)
        around = 2 * math.pi * np.arange(count) / count
        ring = np.column_stack([np.cos(around), np.sin(around), np.full(count, math.tan(latitude))])
        normals.append(ring * math.cos(latitude))
        positions.append(radius * normals[-1] + (0, 0, height))
    return Taxels(np.concatenate(positions), np.concatenate(normals))


def sphere_grid(radius: float, pitch: float) -> Taxels:
    """Rings of taxels about `pitch` apart, all over a sphere."""
    return capsule_grid(radius, 0.0, pitch)


def warn_if_off_surface(taxels: Taxels, model: mujoco.MjModel, body: int, reach: float) -> None:
    """Warn if most taxels are too far from the body's own geoms to feel a contact on them."""
    gaps = np.full(len(taxels), np.inf)
    for geom in np.flatnonzero(model.geom_bodyid == body).tolist():
        gaps = np.minimum(gaps, _gaps(taxels.positions, model, geom))
    if 2 * (count := np.count_nonzero(gaps > reach)) > len(taxels):
        cause = (
            "it has no geoms of its own. Put the patch on the body that has them."
            if np.isinf(gaps).all()
            else f"they lie about {1000 * np.median(gaps):.3g} mm from the surface of its geoms, and their reach is "
            f"{1000 * reach:.3g} mm. A layout is in metres in the body's frame: see `Taxels.moved` and `Patch.reach`."
        )
        warnings.warn(
            f"{count} of the {len(taxels)} taxels on body {model.body(body).name!r} can feel nothing: {cause}",
            stacklevel=2,
        )


def _gaps(points: np.ndarray, model: mujoco.MjModel, geom: int) -> np.ndarray:
    """Distances from a geom's surface. For a mesh or another irregular shape, those outside its bounding box."""
    local = rotations.rotate(
        rotations.conjugate(model.geom_quat[geom]), points - model.geom_pos[geom]
    )
    size, across, along = (
        model.geom_size[geom],
        np.hypot(local[:, 0], local[:, 1]),
        np.abs(local[:, 2]),
    )
    match mujoco.mjtGeom(model.geom_type[geom]):
        case mujoco.mjtGeom.mjGEOM_PLANE:
            return along
        case mujoco.mjtGeom.mjGEOM_SPHERE:
            return np.abs(np.hypot(across, along) - size[0])
        case mujoco.mjtGeom.mjGEOM_CAPSULE:
            return np.abs(np.hypot(across, np.maximum(along - size[1], 0)) - size[0])
        case mujoco.mjtGeom.mjGEOM_CYLINDER:
            beyond = np.column_stack([across, along]) - size[:2]
        case mujoco.mjtGeom.mjGEOM_BOX:
            beyond = np.abs(local) - size
        case _:
            beyond = np.maximum(
                np.abs(local - model.geom_aabb[geom, :3]) - model.geom_aabb[geom, 3:], 0
            )
    return np.linalg.norm(np.maximum(beyond, 0), axis=1) - np.minimum(beyond.max(axis=1), 0)


def _handedness(side: str) -> int:
    if side not in _PALM_IDS:
        raise unknown("side", side, _PALM_IDS)
    return 1 if side == "right" else -1


def _cells(low: float, high: float, pitch: float) -> np.ndarray:
    """The centres of equal cells of about `pitch`."""
    count = max(round((high - low) / pitch), 1)
    return low + (high - low) * (np.arange(count) + 0.5) / count


def _check_sizes(*sizes: float) -> None:
    if not all(0 < size < math.inf for size in sizes):
        raise InputError(
            f"a grid's pitch and sizes must be above 0, got {', '.join(map(str, sizes))}"
        )


def _check_count(area: float, pitch: float) -> None:
    if area > MAX_TAXELS * pitch**2:
        raise InputError(
            f"a pitch of {pitch:g} m gives over {MAX_TAXELS} taxels. Sizes and pitch are in metres."
        )
