"""A rigid body made of geoms, some to collide and some to be seen."""

import dataclasses
from typing import Literal, NamedTuple

import mujoco
import numpy as np

from fieldgym.physics.mating.connectors import BODY
from fieldgym.robots.connectors.description import TOP_SPEED
from fieldgym.robots.connectors.kind import Triple
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.specs import SCENERY_GROUP

Material = Literal["steel", "dark", "gold", "paint"]

#: The paint of each kind, and the colour of its lead.
COLOURS: dict[str, Triple] = {"male": (1.0, 0.42, 0.08), "female": (0.15, 0.78, 0.42)}

_SOLID_GROUP = 3
_SOLIMP = (0.99, 0.9999, 0.002, 0.5, 2)  # as everything else in the subsea scenes

# MuJoCo makes a contact only once two geoms overlap. At 10 ms, a loaded plug that loses contact for
# one step is thrown millimetres into the wall, and rattles. An adhesive contact, though, is solved
# all across its gap, where it limits the closing speed to what the distance left allows. So a
# socket has a gap, and an adhesion that is too small to matter.
_ADHESION = 1e-6  # N
# The price is that MuJoCo has no friction in the gap, into which a sliding plug keeps lifting. A
# soft skin keeps it in touch for more of the steps: sliding friction is about half the static.
_SOCKET_SOLIMP = (0.96, 0.999, 0.0005, 0.5, 2)
_DAMPING_RATIO = 0.7  # 0.5 would close any gap in exactly one step, and rings on a damped arm
_Z_TO_X = (np.sqrt(0.5), 0, np.sqrt(0.5), 0)  # a MuJoCo cylinder lies along its own z


class Cylinder(NamedTuple):
    """A cylinder along x, in m."""

    start: float
    end: float
    radius: float
    y: float = 0.0
    z: float = 0.0


class Box(NamedTuple):
    """A box on the x axis, in m."""

    start: float
    end: float
    half_width: float  # along y
    half_height: float  # along z


class Mesh(NamedTuple):
    """Vertices (n, 3) in m. Without faces (m, 3), the shape is their convex hull."""

    vertices: Floats
    faces: Ints | None = None


Shape = Cylinder | Box | Mesh


class Inertia(NamedTuple):
    """kg, the x of the centre of mass in m, and the moments about it in kg m^2."""

    mass: float
    centre: float
    moments: Triple


@dataclasses.dataclass(frozen=True)
class Assembly:
    """The blueprint of a plug or a socket.

    Attributes:
        solids: what collides, by the geoms' names.
        looks: what is drawn.
        timestep: for a socket, the physics step in s that its contacts are set for.
        steps_ahead: its gap, in steps of a plug at its top speed.
    """

    inertia: Inertia
    solids: dict[str, Shape]
    looks: list[tuple[Shape, Material]]
    friction: float
    colour: Triple
    timestep: float | None = None
    steps_ahead: float = 2.0

    def spec(self) -> mujoco.MjSpec:
        spec = mujoco.MjSpec()
        spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
        spec.add_material(name="steel", rgba=(0.75, 0.77, 0.8, 1), specular=0.8, shininess=0.7)
        spec.add_material(name="dark", rgba=(0.1, 0.1, 0.12, 1), specular=0.2)
        spec.add_material(name="gold", rgba=(1.0, 0.78, 0.25, 1), specular=0.9, emission=0.3)
        spec.add_material(name="paint", rgba=(*self.colour, 1), specular=0.4, emission=0.2)
        body = spec.worldbody.add_body(
            name=BODY,
            mass=self.inertia.mass,
            ipos=(self.inertia.centre, 0, 0),
            inertia=self.inertia.moments,
            explicitinertial=True,
        )
        for name, shape in self.solids.items():
            geom = body.add_geom(name=name, group=_SOLID_GROUP, solimp=_SOLIMP)
            geom.friction[0] = self.friction
            if self.timestep is not None:
                _look_ahead(geom, self.timestep, self.steps_ahead)
            _give_shape(spec, geom, shape)
        for shape, material in self.looks:
            geom = body.add_geom(group=SCENERY_GROUP, contype=0, conaffinity=0, material=material)
            _give_shape(spec, geom, shape)
        return spec


def _look_ahead(geom: mujoco.MjsGeom, timestep: float, steps: float) -> None:
    """Make a geom's contacts stop what approaches it at its surface."""
    geom.priority = 1
    geom.adhesion = _ADHESION
    geom.gap = steps * TOP_SPEED * timestep
    geom.solimp = _SOCKET_SOLIMP
    geom.solref = (2 * timestep, _DAMPING_RATIO)


def _give_shape(spec: mujoco.MjSpec, geom: mujoco.MjsGeom, shape: Shape) -> None:
    match shape:
        case Cylinder(start, end, radius, y, z):
            geom.type = mujoco.mjtGeom.mjGEOM_CYLINDER
            geom.size = (radius, (end - start) / 2, 0)
            geom.pos = ((start + end) / 2, y, z)
            geom.quat = _Z_TO_X
        case Box(start, end, half_width, half_height):
            geom.type = mujoco.mjtGeom.mjGEOM_BOX
            geom.size = ((end - start) / 2, half_width, half_height)
            geom.pos = ((start + end) / 2, 0, 0)
        case Mesh(vertices, faces):
            mesh = spec.add_mesh(name=f"mesh{len(spec.meshes)}", uservert=vertices.ravel())
            if faces is not None:
                mesh.userface = faces.ravel()
                # A surface that is only drawn need not enclose a volume.
                mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
            geom.type = mujoco.mjtGeom.mjGEOM_MESH
            geom.meshname = mesh.name
