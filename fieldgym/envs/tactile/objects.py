"""Rigid objects made of pieces, and how they enter a model."""

import dataclasses
from typing import Any

import mujoco
import numpy as np

from fieldgym.sim import rotations
from fieldgym.sim.specs import SCENERY_GROUP

_HIDDEN_GROUP = 3


@dataclasses.dataclass(frozen=True, eq=False)
class Piece:
    """One geom. `kind` is MuJoCo's type, `size` its three sizes; a mesh has `vertices`, and `faces` if concave."""

    kind: str
    size: tuple[float, ...]
    pos: tuple[float, ...]
    rgba: tuple[float, ...]
    quat: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)
    solid: bool = True
    drawn: bool = True
    vertices: np.ndarray | None = None
    faces: np.ndarray | None = None

    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner of the box around the piece."""
        if self.vertices is not None:
            return np.array([self.vertices.min(axis=0), self.vertices.max(axis=0)])
        axes, (radius, half_length, _) = np.abs(rotations.rotate(self.quat, np.eye(3))).T, self.size
        if self.kind == "box":
            half = (axes * self.size).sum(axis=1)
        elif self.kind == "ellipsoid":
            half = rotations.length(axes * self.size)
        else:
            half = axes[:, 2] * half_length + radius * (
                rotations.length(axes[:, :2]) if self.kind == "cylinder" else 1
            )
        return np.array([self.pos - half, self.pos + half])


@dataclasses.dataclass(frozen=True, eq=False)
class RigidObject:
    """An object that stands on z = 0, centred over the origin. Its mass is in kilograms."""

    name: str
    mass: float
    pieces: tuple[Piece, ...]

    def bounds(self) -> np.ndarray:
        corners = np.concatenate([piece.bounds() for piece in self.pieces if piece.solid])
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    @property
    def size(self) -> np.ndarray:
        """Full extents along x, y and z, in metres."""
        return np.ptp(self.bounds(), axis=0)

    def add_to(
        self, spec: mujoco.MjSpec, name: str | None = None, free: bool = True, **options: Any
    ) -> Any:
        """Add the object to a spec as a body, which is returned. `options` go to `add_body`."""
        inertial = self.inertial()
        body = spec.worldbody.add_body(
            name=name or self.name, explicitinertial=True, **inertial, **options
        )
        self.add_geoms(spec, body)
        if free:
            body.add_freejoint()
        return body

    def add_geoms(self, spec: mujoco.MjSpec, body: Any) -> list[Any]:
        """Add a geom for each piece to a body."""
        geoms = []
        for piece in self.pieces:
            geom = body.add_geom(size=piece.size, pos=piece.pos, quat=piece.quat, rgba=piece.rgba)
            geom.type = getattr(mujoco.mjtGeom, f"mjGEOM_{piece.kind.upper()}")
            geom.contype = geom.conaffinity = int(piece.solid)
            geom.group = SCENERY_GROUP if not piece.solid else 0 if piece.drawn else _HIDDEN_GROUP
            # With MuJoCo's default softness, a firm grip sinks millimetres into a light object.
            geom.solimp[:2] = 0.98, 0.995
            if not piece.solid:
                geom.mass = 0.0
            if piece.vertices is not None:
                geom.meshname = f"{self.name}/{len(spec.meshes)}"
                mesh = spec.add_mesh(name=geom.meshname, uservert=piece.vertices.ravel())
                if piece.faces is not None:
                    mesh.userface, mesh.inertia = (
                        piece.faces.ravel(),
                        mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
                    )
            geoms.append(geom)
        return geoms

    def inertial(self) -> dict[str, Any]:
        """A body's `mass`, `ipos`, `iquat` and `inertia`, with the mass spread evenly through the solid pieces."""
        body = self._alone().body(1)
        inertia = body.inertia * self.mass / body.mass[0]
        return {
            "mass": self.mass,
            "ipos": body.ipos.copy(),
            "iquat": body.iquat.copy(),
            "inertia": inertia,
        }

    def surface_points(self, count: int) -> np.ndarray:
        """Points spread over what can be seen of the object, without its base. They are the same every time."""
        model = self._alone()
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        random, radius = np.random.default_rng(0), float(rotations.length(self.size)) / 2
        centre, points = self.bounds().mean(axis=0), np.empty((0, 3))
        while len(points) < count:
            # Chords between random points of a sphere around the object meet its surface evenly.
            ends = random.normal(size=(2, 4 * count, 3))
            start, end = centre + radius * ends / rotations.length(ends)[..., None]
            along = np.array(
                [
                    mujoco.mj_ray(model, data, a, b - a, None, 1, -1, None)
                    for a, b in zip(start, end, strict=True)
                ]
            )
            hits = (start + along[:, None] * (end - start))[along >= 0]
            points = np.concatenate([points, hits[hits[:, 2] > 0.02 * self.size[2]]])
        return points[:count]

    def _alone(self) -> mujoco.MjModel:
        spec = mujoco.MjSpec()
        solid = dataclasses.replace(
            self, pieces=tuple(piece for piece in self.pieces if piece.solid)
        )
        solid.add_geoms(spec, spec.worldbody.add_body())
        return spec.compile()
