"""The camera as a part."""

import math

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError, unknown
from fieldgym.sensors import optics
from fieldgym.sensors.camera import light
from fieldgym.sensors.camera.config import CameraConfig, Lamp
from fieldgym.sensors.camera.render import Chip, Frames, Shots, render
from fieldgym.sensors.camera.textures import read_textures
from fieldgym.sensors.rays import RayCaster
from fieldgym.sensors.rays.readout import frame_streams, normal_table
from fieldgym.sensors.rays.sweep import Sweep, new_sweep
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.worlds import Part, Worlds

_OVERCAST = 10_000.0  # lx
_CONE_EDGE = 0.5  # assumed: the share of a cone's solid angle over which it fades, on either side
# MuJoCo's camera looks along -z with y up: which of its axes, and signs, give ahead, left and up.
_LENS_AXES = [2, 0, 1]
_LENS_SIGNS = np.array([[-1.0], [-1.0], [1.0]])


class Camera(Part):
    """One of a model's cameras, drawn by casting rays. It does nothing until `frames` is called.

    Args:
        name: the camera's in the model, which gives its pose and field of view.
        config: its resolution, lamps and noise.
        water: "air", a Jerlov type such as "II", or a place among those, from 0 (I) to 9 (9C).
        surface: m, the z of the water's surface, from which daylight dims with depth.
        daylight: lx on a level plane there. The default is an overcast day.
        caster: a new `RayCaster`, to choose the geoms that are seen.

    Attributes:
        model: the model with its scenery, whose geoms `Frames.segmentation` numbers.
        surface: (worlds,), as above. Write into this and the next two; resets keep them.
        daylight: (worlds,), as above.
        lamp_levels: (worlds, lamps), a factor on each lamp's lumens.
    """

    def __init__(
        self,
        name: str,
        config: CameraConfig | None = None,
        *,
        water: optics.Water = "air",
        surface: float = 0.0,
        daylight: float = _OVERCAST,
        caster: RayCaster | None = None,
    ) -> None:
        if not isinstance(config, CameraConfig | None):
            raise InputError(f"a camera takes a CameraConfig, got {config!r:.80}")
        if not (math.isfinite(surface) and 0 <= daylight < math.inf):
            raise InputError(
                f"surface must be finite and daylight 0 lx or more, got {surface} and {daylight}"
            )
        self.name = name
        self.config = config or CameraConfig()
        self._first_medium = optics.table(water)
        if self._first_medium.ndim > 2:
            raise InputError("a camera starts with one water: use `set_water` for each world's own")
        self._first_surface = surface
        self._first_daylight = daylight
        self._caster = caster or RayCaster()

    def attach(self, spec: mujoco.MjSpec) -> None:
        self._caster.attach(spec)

    def bind(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self._bind_lens(worlds)
        self._bind_lamps(worlds)
        self._caster.bind(worlds)
        self.model = self._caster.model
        self._textures = read_textures(self.model, self._caster.shapes)

        config = self.config
        self._medium = self._memory("medium", self._first_medium)
        self.surface = self._memory("surface", self._first_surface)
        self.daylight = self._memory("daylight", self._first_daylight)
        self.lamp_levels = self._memory("lamp_levels", np.ones(len(config.lamps)))
        self._chip = Chip(config.exposure, config.noise, config.depth_noise, normal_table())
        self._pixels = self._new_sweep(1)
        is_finer = config.supersampling > 1
        self._samples = self._new_sweep(config.supersampling) if is_finer else self._pixels
        self._canvas = light.new_canvas(self._samples.t.size)

    def set_water(self, water: optics.Water, ids: ArrayLike | None = None) -> None:
        """Put some worlds in other water, which later resets keep.

        Args:
            water: as when it is made: one for all of these worlds, or a number for each.
            ids: the worlds, or `None` for all.
        """
        chosen = self._worlds.indices(ids)
        tables = optics.table(water)
        if tables.shape[:-2] not in ((), (1,), (len(chosen),)):
            raise InputError(f"give one water, or one for each of {len(chosen)} world(s)")
        self._medium[chosen] = tables

    def frames(self, ids: ArrayLike | None = None) -> Frames:
        """New pictures of some worlds, by default all, as their derived fields now place them.

        It changes nothing: the noise follows from each world's seed and time.
        """
        chosen = self._worlds.indices(ids)
        width, height = self.config.resolution
        shape = (len(chosen), height, width)
        frames = Frames(
            colour=np.empty((*shape, 3), np.uint8),
            depth=np.empty(shape, np.float32),
            segmentation=np.empty(shape, np.int32),
            exposure=np.empty(len(chosen)),
        )
        render(
            self._caster.shapes,
            self._caster.meshes,
            self._caster.fields,
            self._textures,
            self._shots(chosen),
            self._chip,
            self._pixels,
            self._samples,
            self._canvas,
            frames,
        )
        return frames

    def _memory(self, name: str, first: ArrayLike) -> Floats:
        key = f"camera.{self.name}.{name}"
        return self._worlds.array(key, np.shape(first), fill=first, keep=True)

    def _new_sweep(self, rays_a_pixel: int) -> Sweep:
        config = self.config
        columns, rows = (side * rays_a_pixel for side in config.resolution)
        return new_sweep(self._caster.shapes, rows, columns, config.near, config.far, True)

    def _bind_lens(self, worlds: Worlds) -> None:
        model = worlds.model
        lens = _number("camera", self.name, [model.camera(n).name for n in range(model.ncam)])
        is_perspective = model.cam_projection[lens] == mujoco.mjtProjection.mjPROJ_PERSPECTIVE
        if not is_perspective or model.cam_distortion[lens].any():
            raise InputError(f"camera {self.name!r} must be a perspective one without distortion")
        for name in ("cam_projection", "cam_distortion"):
            worlds.depends_on(name, [lens], "a camera that casts rays is a plain pinhole")
        self._position = worlds.field("cam_xpos")[:, lens]
        self._rotation = worlds.field("cam_xmat")[:, lens]
        self._fovy = worlds.model_field("cam_fovy")[:, lens]
        self._intrinsics = worlds.model_field("cam_intrinsic")[:, lens]
        self._sensor_size = worlds.model_field("cam_sensorsize")[:, lens]

    def _bind_lamps(self, worlds: Worlds) -> None:
        lamps = self.config.lamps
        names = [worlds.model.light(number).name for number in range(worlds.model.nlight)]
        self._lamps = np.array([_lamp_table(lamp) for lamp in lamps]).reshape(len(lamps), 4, 3)
        self._on_lights = [number for number, lamp in enumerate(lamps) if lamp.light]
        self._lights = [_number("light", lamps[each].light, names) for each in self._on_lights]
        if self._lights:
            self._light_positions = worlds.field("light_xpos")
            self._light_directions = worlds.field("light_xdir")

    def _shots(self, ids: Ints) -> Shots:
        origin = self._position[ids]
        lens_axes = self._rotation[ids].reshape(-1, 3, 3).transpose(0, 2, 1)
        axes = np.ascontiguousarray(lens_axes[:, _LENS_AXES] * _LENS_SIGNS)
        return Shots(
            world=ids,
            origin=origin,
            axes=axes,
            screen=self._screens(ids),
            medium=self._medium[ids],
            daylight=self.daylight[ids],
            depth=self.surface[ids] - origin[:, 2],
            lamps=self._placed_lamps(ids, origin, axes),
            random=frame_streams(self._worlds, ids, f"camera.{self.name}"),
        )

    def _screens(self, ids: Ints) -> Floats:
        """(n, 4), the tangents of each picture's right, left, bottom and top edges."""
        width, height = self.config.resolution
        half = np.tan(np.radians(self._fovy[ids, None]) / 2) * (width / height, 1)
        middle = np.zeros_like(half)
        is_calibrated = self._sensor_size[ids, 1] > 0
        if is_calibrated.any():
            focal, principal = np.split(self._intrinsics[ids[is_calibrated]], 2, axis=1)
            half[is_calibrated] = self._sensor_size[ids[is_calibrated]] / (2 * focal)
            middle[is_calibrated] = -principal / focal
        return np.stack([middle - half, middle + half], axis=-1).reshape(len(ids), 4)

    def _placed_lamps(self, ids: Ints, origin: Floats, axes: Floats) -> Floats:
        """(n, lamps, 4, 3), each lamp's table in the camera's frame."""
        lamps = np.tile(self._lamps, (len(ids), 1, 1, 1))
        lamps[:, :, light.INTENSITY] *= self.lamp_levels[ids, :, None]
        for lamp, source in zip(self._on_lights, self._lights, strict=True):
            offset = self._light_positions[ids, source] - origin
            direction = self._light_directions[ids, source]
            lamps[:, lamp, light.POSITION] = (axes * offset[:, None]).sum(axis=2)
            lamps[:, lamp, light.DIRECTION] = (axes * direction[:, None]).sum(axis=2)
        return lamps


def _number(kind: str, name: str, names: list[str]) -> int:
    if not name or name not in names:
        raise unknown(kind, name, names)
    return names.index(name)


def _lamp_table(lamp: Lamp) -> Floats:
    """(4, 3), see `light.POSITION`. The cone fades evenly in the cosine, which keeps its lumens."""
    cosine = math.cos(math.radians(lamp.beam) / 2)
    solid_angle = 2 * math.pi * (1 - cosine)
    edge = _CONE_EDGE * (1 - cosine)
    table = np.zeros((4, 3))
    table[light.POSITION] = lamp.position
    table[light.DIRECTION] = np.divide(lamp.direction, math.hypot(*lamp.direction))
    table[light.INTENSITY] = np.multiply(lamp.colour, lamp.lumens / solid_angle)
    table[light.CONE, :2] = (cosine + edge, cosine - edge)
    return table
