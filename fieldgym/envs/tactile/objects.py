"""Rigid objects made of pieces, and how they enter a model."""

import dataclasses
from typing import Any

import mujoco
import numpy as np

from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.specs import SCENERY_GROUP

_GEOM_TYPES = {
    "box": mujoco.mjtGeom.mjGEOM_BOX,
    "capsule": mujoco.mjtGeom.mjGEOM_CAPSULE,
    "cylinder": mujoco.mjtGeom.mjGEOM_CYLINDER,
    "ellipsoid": mujoco.mjtGeom.mjGEOM_ELLIPSOID,
    "mesh": mujoco.mjtGeom.mjGEOM_MESH,
    "sphere": mujoco.mjtGeom.mjGEOM_SPHERE,
}
_VISIBLE_GROUP = 0
_HIDDEN_GROUP = 3
# With MuJoCo's default softness, a firm grip sinks millimetres into a light object.
_IMPEDANCES = (0.98, 0.995)
_BASE_SHARE = 0.02  # of an object's height, below which its surface counts as its base
_RAYS_PER_POINT = 4


@dataclasses.dataclass(frozen=True, eq=False)
class Piece:
    """One geom of an object.

    Attributes:
        kind: MuJoCo's type, such as "box".
        size: MuJoCo's three sizes, m.
        pos: m, in the object's frame.
        rgba: its colour.
        quat: its attitude in that frame.
        solid: whether it collides and has mass. Otherwise it is only paint.
        drawn: whether a solid piece is seen.
        vertices: (n, 3) m, of a mesh.
        faces: (n, 3) indices of vertices, of a concave mesh.
    """

    kind: str
    size: tuple[float, ...]
    pos: tuple[float, ...]
    rgba: tuple[float, ...]
    quat: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)
    solid: bool = True
    drawn: bool = True
    vertices: Floats | None = None
    faces: Ints | None = None

    def bounds(self) -> Floats:
        """(2, 3) m: the lowest and the highest corner of the box around the piece."""
        if self.vertices is not None:
            return _corners(self.vertices)
        half_sizes = self._half_extents()
        return np.array([self.pos - half_sizes, self.pos + half_sizes])

    def _half_extents(self) -> Floats:
        # Row i has how much each of the piece's own axes leans along the object's axis i.
        leanings = np.abs(rotations.rotate(self.quat, np.eye(3))).T
        if self.kind == "box":
            return (leanings * self.size).sum(axis=1)
        if self.kind == "ellipsoid":
            return rotations.length(leanings * self.size)
        radius, half_length, _ = self.size
        of_axis = leanings[:, 2] * half_length
        if self.kind == "cylinder":
            return of_axis + radius * rotations.length(leanings[:, :2])
        return of_axis + radius


@dataclasses.dataclass(frozen=True, eq=False)
class RigidObject:
    """An object that stands on z = 0, centred over the origin.

    Attributes:
        name: such as "025_mug".
        mass: kg.
        pieces: its geoms.
    """

    name: str
    mass: float
    pieces: tuple[Piece, ...]

    def bounds(self) -> Floats:
        """(2, 3) m: the lowest and the highest corner of the box around its solid pieces."""
        return _corners(np.concatenate([piece.bounds() for piece in self._solid_pieces()]))

    @property
    def size(self) -> Floats:
        """Full extents along x, y and z, in metres."""
        return np.ptp(self.bounds(), axis=0)

    def add_to(
        self, spec: mujoco.MjSpec, name: str | None = None, free: bool = True, **options: Any
    ) -> mujoco.MjsBody:
        """Add the object to a spec as a body, which is returned.

        Args:
            spec: the model.
            name: the body's, by default the object's.
            free: whether the body gets a free joint.
            **options: further arguments of `add_body`, such as `pos`.
        """
        body = spec.worldbody.add_body(
            name=name or self.name, explicitinertial=True, **self.inertial(), **options
        )
        self.add_geoms(spec, body)
        if free:
            body.add_freejoint()
        return body

    def add_geoms(self, spec: mujoco.MjSpec, body: mujoco.MjsBody) -> list[mujoco.MjsGeom]:
        """Add a geom for each piece to a body of a spec, and return them."""
        return [self._add_geom(spec, body, piece) for piece in self.pieces]

    def inertial(self) -> dict[str, Any]:
        """A body's `mass`, `ipos`, `iquat` and `inertia`, with the solid pieces equally dense."""
        body = self._model_alone().body(1)
        return {
            "mass": self.mass,
            "ipos": body.ipos.copy(),
            "iquat": body.iquat.copy(),
            "inertia": body.inertia * self.mass / body.mass[0],
        }

    def surface_points(self, count: int) -> Floats:
        """(count, 3) m, spread over what can be seen of it but its base, the same every time."""
        data = mujoco.MjData(self._model_alone())
        mujoco.mj_kinematics(data.model, data)
        random = np.random.default_rng(0)
        centre = self.bounds().mean(axis=0)
        radius = float(rotations.length(self.size)) / 2
        base_height = _BASE_SHARE * self.size[2]

        points = np.empty((0, 3))
        while len(points) < count:
            # Chords between random points of a sphere around the object meet its surface evenly.
            directions = random.normal(size=(2, _RAYS_PER_POINT * count, 3))
            starts, ends = centre + radius * directions / rotations.length(directions)[..., None]
            hits = _first_hits(data, starts, ends - starts)
            points = np.concatenate([points, hits[hits[:, 2] > base_height]])
        return points[:count]

    def _solid_pieces(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.solid]

    def _model_alone(self) -> mujoco.MjModel:
        """A model of nothing but the solid pieces, on one body."""
        spec = mujoco.MjSpec()
        body = spec.worldbody.add_body()
        for piece in self._solid_pieces():
            self._add_geom(spec, body, piece)
        return spec.compile()

    def _add_geom(self, spec: mujoco.MjSpec, body: mujoco.MjsBody, piece: Piece) -> mujoco.MjsGeom:
        geom = body.add_geom(
            type=_GEOM_TYPES[piece.kind],
            size=piece.size,
            pos=piece.pos,
            quat=piece.quat,
            rgba=piece.rgba,
            contype=int(piece.solid),
            conaffinity=int(piece.solid),
        )
        geom.solimp[:2] = _IMPEDANCES
        if piece.solid:
            geom.group = _VISIBLE_GROUP if piece.drawn else _HIDDEN_GROUP
        else:
            geom.group = SCENERY_GROUP
            geom.mass = 0.0
        if piece.vertices is not None:
            geom.meshname = f"{self.name}/{len(spec.meshes)}"
            mesh = spec.add_mesh(name=geom.meshname, uservert=piece.vertices.ravel())
            if piece.faces is not None:
                mesh.userface = piece.faces.ravel()
                mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        return geom


def plain_name(name: str) -> str:
    """An object's name for a picture: "tuna fish can" for "007_tuna_fish_can"."""
    return name.lstrip("0123456789_").replace("_", " ") or name


def _corners(points: Floats) -> Floats:
    return np.array([points.min(axis=0), points.max(axis=0)])


def _first_hits(data: mujoco.MjData, starts: Floats, directions: Floats) -> Floats:
    """Where rays (n, 3) first meet a geom. Those that miss are left out."""
    distances = np.empty(len(starts))
    for ray, (start, direction) in enumerate(zip(starts, directions, strict=True)):
        distances[ray] = mujoco.mj_ray(data.model, data, start, direction, None, 1, -1, None)
    hits = starts + distances[:, None] * directions
    return hits[distances >= 0]
