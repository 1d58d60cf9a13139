"""What a picture shows, as plain data: a world's pose, extra shapes, and a camera."""

import dataclasses
from typing import NamedTuple, Protocol

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from fieldgym.io.errors import unknown
from fieldgym.sim.arrays import Bools, Floats

#: A picture: (height, width, 3), as red, green and blue.
Pixels = NDArray[np.uint8]

_DRAWN_PREFIXES = ("body_", "cam_", "geom_", "light_", "site_", "tendon_", "mat_", "flex_rgba")
_UNDRAWN_SUFFIXES = ("adr", "num", "contype", "conaffinity")


@dataclasses.dataclass(frozen=True)
class Orbit:
    """A free camera that looks at a point, as in MuJoCo's viewer.

    Attributes:
        lookat: (3,), m in the world frame.
        distance: m from there.
        azimuth: degrees about the vertical.
        elevation: degrees; a negative one looks down.
    """

    lookat: ArrayLike
    distance: float
    azimuth: float
    elevation: float


class Shape(NamedTuple):
    """The arguments of `Scene.shape`."""

    kind: str
    size: ArrayLike
    pos: ArrayLike
    rgba: ArrayLike
    quat: ArrayLike
    emission: float


class Line(NamedTuple):
    """The arguments of `Scene.line`."""

    kind: str
    start: ArrayLike
    end: ArrayLike
    radius: float
    rgba: ArrayLike


class GeomSlots(Protocol):
    """Room for `maxgeom` shapes, of which the first `ngeom` are taken, as in `mujoco.MjvScene`."""

    geoms: list[mujoco.MjvGeom]
    ngeom: int
    maxgeom: int


@dataclasses.dataclass
class Scene:
    """One world at one instant, with extra shapes that exist only in the picture.

    Attributes:
        qpos: (nq,).
        mocap_pos: (nmocap, 3), m in the world frame.
        mocap_quat: (nmocap, 4).
        model_fields: this world's own values of the model's fields, by name.
        simulated: (geoms,), which of the drawn model's geoms `model_fields` describes.
        time_offset: s from the world's present to this instant, for frames between two steps.
    """

    qpos: Floats
    mocap_pos: Floats
    mocap_quat: Floats
    model_fields: dict[str, np.ndarray]
    simulated: Bools
    time_offset: float = 0.0
    shapes: list[Shape] = dataclasses.field(default_factory=list)
    lines: list[Line] = dataclasses.field(default_factory=list)

    def shape(
        self,
        kind: str,
        size: ArrayLike,
        pos: ArrayLike,
        rgba: ArrayLike,
        quat: ArrayLike = (1, 0, 0, 0),
        emission: float = 0.0,
    ) -> None:
        """Add a solid.

        Args:
            kind: "sphere", "box", "cylinder", "capsule" or "ellipsoid".
            size: m, the three sizes that a geom has, or one for all.
            pos: (3,), m in the world frame.
            rgba: (4,), each from 0 to 1.
            quat: (4,), its orientation in the world frame.
            emission: how much it glows, from 0 to 1.
        """
        self.shapes.append(Shape(kind, size, pos, rgba, quat, emission))

    def line(
        self,
        start: ArrayLike,
        end: ArrayLike,
        radius: float,
        rgba: ArrayLike,
        kind: str = "capsule",
    ) -> None:
        """Add a rod between two points.

        Args:
            start: (3,), m in the world frame.
            end: (3,), likewise.
            radius: m.
            rgba: (4,), each from 0 to 1.
            kind: "capsule", "cylinder" or "arrow".
        """
        self.lines.append(Line(kind, start, end, radius, rgba))

    def pose(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        """Set a model with scenery, and its data, to this instant."""
        for name, values in self.model_fields.items():
            if name.startswith(_DRAWN_PREFIXES) and not name.endswith(_UNDRAWN_SUFFIXES):
                rows = self.simulated if name.startswith("geom_") else slice(None)
                getattr(model, name)[rows] = values
        data.qpos = self.qpos
        data.mocap_pos = self.mocap_pos
        data.mocap_quat = self.mocap_quat
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        mujoco.mj_flex(model, data)
        mujoco.mj_tendon(model, data)

    def add_extras(self, target: GeomSlots) -> None:
        """Append the shapes and lines to a MuJoCo scene, as far as it has room."""
        matrix = np.empty(9)
        for shape in self.shapes[: _room(target)]:
            mujoco.mju_quat2Mat(matrix, np.array(shape.quat, float))
            size = np.full(3, shape.size, float)
            geom = _append(target, shape.kind, size, shape.pos, matrix, shape.rgba)
            geom.emission = shape.emission

        unturned = np.eye(3).ravel()
        for line in self.lines[: _room(target)]:
            start = np.array(line.start, float)
            end = np.array(line.end, float)
            geom = _append(target, line.kind, np.zeros(3), start, unturned, line.rgba)
            mujoco.mjv_connector(geom, geom.type, line.radius, start, end)


def aim(camera: mujoco.MjvCamera, model: mujoco.MjModel, view: str | Orbit) -> None:
    """Point a MuJoCo camera as a named camera of the model, or as an orbit."""
    if isinstance(view, Orbit):
        camera.type = mujoco.mjtCamera.mjCAMERA_FREE
        camera.lookat = view.lookat
        camera.distance = view.distance
        camera.azimuth = view.azimuth
        camera.elevation = view.elevation
        return
    names = camera_names(model)
    if view not in names:
        raise unknown("camera", view, names)
    camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
    camera.fixedcamid = names.index(view)


def camera_names(model: mujoco.MjModel) -> list[str]:
    """The name of each of a model's cameras, by id. One that has none gives ""."""
    return [model.camera(number).name for number in range(model.ncam)]


def hide_sensors(options: mujoco.MjvOption) -> None:
    """Leave sites and the rays of range finders out of pictures."""
    options.sitegroup[:] = 0
    options.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False


def between(model: mujoco.MjModel, before: Floats, after: Floats, share: float) -> Floats:
    """(nq,), the `qpos` that lies a share, from 0 to 1, of the way from one to another."""
    motion = np.zeros(model.nv)
    mujoco.mj_differentiatePos(model, motion, 1.0, before, after)
    qpos = before.copy()
    mujoco.mj_integratePos(model, qpos, motion, share)
    return qpos


def _room(target: GeomSlots) -> int:
    return target.maxgeom - target.ngeom


def _append(
    target: GeomSlots, kind: str, size: Floats, pos: ArrayLike, matrix: Floats, rgba: ArrayLike
) -> mujoco.MjvGeom:
    geom = target.geoms[target.ngeom]
    geom_type = mujoco.mjtGeom.__members__[f"mjGEOM_{kind.upper()}"]
    position = np.array(pos, float)
    mujoco.mjv_initGeom(geom, geom_type, size, position, matrix, np.array(rgba, np.float32))
    geom.category = mujoco.mjtCatBit.mjCAT_DECOR
    target.ngeom += 1
    return geom
