"""The camera and the lidar against `mj_ray`, and light in water against closed forms."""

import math
from collections.abc import Iterator

import mujoco
import numpy as np

from fieldgym.physics import bind
from fieldgym.sensors.camera import Camera, CameraConfig, Frames, Lamp
from fieldgym.sensors.lidar import Lidar, LidarConfig
from fieldgym.sensors.optics import Medium, Water
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.validate import Check, within

EVERY_SHAPE = """
<mujoco>
  <asset>
    <mesh name="ring" builtin="supertorus" params="16 0.35 1 1" scale="0.3 0.3 0.3"/>
    <hfield name="hills" nrow="3" ncol="4" size="0.4 0.4 0.3 0.05"
            elevation="0 3 1 2  2 0 4 1  1 3 0 2"/>
  </asset>
  <worldbody>
    <camera name="eye" pos="-2.2 0.1 1.5" xyaxes="0.05 -1 0 0.5 0 1" fovy="60"/>
    <site name="eye" pos="0.1 0.05 0.5" euler="4 6 30"/>
    <geom name="plane" type="plane" size="3 3 1"/>
    <geom name="sphere" size="0.25" pos="-0.7 0.8 0.3"/>
    <geom name="capsule" type="capsule" size="0.12 0.25" pos="-0.7 0 0.3" euler="60 20 0"/>
    <geom name="ellipsoid" type="ellipsoid" size=".3 .15 .2" pos="-0.7 -0.8 0.3" euler="0 30 40"/>
    <geom name="cylinder" type="cylinder" size="0.2 0.25" pos="0.3 1.1 0.4" euler="20 -40 0"/>
    <geom name="box" type="box" size="0.2 0.3 0.15" pos="0.3 -1.1 0.4" euler="20 30 10"/>
    <geom name="mesh" type="mesh" mesh="ring" pos="1.2 0.6 0.6" euler="0 -60 10"/>
    <geom name="height field" type="hfield" hfield="hills" pos="1.2 -0.4 0.2" euler="5 -10 20"/>
  </worldbody>
</mujoco>
"""
# A narrow camera that looks straight down at a level sheet.
_SHEET = """
<mujoco><worldbody>
  <camera name="eye" fovy="1"/>
  <geom type="plane" size="0 0 1" pos="0 0 {z}" rgba="{grey} {grey} {grey} 1"/>
</worldbody></mujoco>
"""
_CHANNELS = ("red", "green", "blue")
# 1/m, of Jerlov's type II: the beam's attenuation, and daylight's with depth.
_BEAM_II = (0.71, 0.42, 0.55)
_DAYLIGHT_II = (0.26, 0.076, 0.062)
_DAYLIGHT = 10_000.0  # lx
_GRAIN = 0.02  # of the light, from 8 bits


def checks(timestep: float) -> Iterator[Check]:
    """Nothing here moves, so the time step plays no part."""
    yield from _geometry()
    yield from _daylight()
    yield from _lamp()
    yield from _backscatter()
    yield from _noise()


def by_mj_ray(data: mujoco.MjData, origin: Floats, directions: Floats) -> tuple[Floats, Ints]:
    """The distances, infinite for a miss, and the geoms that MuJoCo finds along (..., 3) rays."""
    distances = np.empty(directions.shape[:-1])
    geoms = np.empty(directions.shape[:-1], np.int32)
    geom = np.empty(1, np.int32)
    for place in np.ndindex(distances.shape):
        distance = mujoco.mj_ray(data.model, data, origin, directions[place], None, True, -1, geom)
        distances[place] = distance if distance >= 0 else math.inf
        geoms[place] = geom[0]
    return distances, geoms


def pixel_rays(data: mujoco.MjData, camera: str, width: int, height: int) -> Floats:
    """(height, width, 3), in the world frame, each as long as gives a depth of 1 m."""
    per_pixel = 2 * math.tan(math.radians(data.model.camera(camera).fovy[0]) / 2) / height
    right, down = np.meshgrid(
        np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2
    )
    rays = np.stack([right * per_pixel, -down * per_pixel, -np.ones_like(right)], axis=-1)
    return rays @ data.camera(camera).xmat.reshape(3, 3).T


def _geometry() -> Iterator[Check]:
    data = mujoco.MjData(mujoco.MjModel.from_xml_string(EVERY_SHAPE))
    camera = Camera("eye", CameraConfig(resolution=(80, 60)))
    lidar = Lidar("eye", LidarConfig(beams=180, layers=8, elevation=(-25, 10), noise=0))
    bind(data, camera, lidar)

    frames = camera.frames()
    depths, geoms = by_mj_ray(data, data.camera("eye").xpos, pixel_rays(data, "eye", 80, 60))
    errors = np.abs(frames.depth[0] - np.minimum(depths, camera.config.far))
    for geom in range(data.model.ngeom):
        name = f"camera: worst depth against mj_ray, {data.model.geom(geom).name}"
        yield Check(name, 1000 * float(errors[geoms == geom].max()), 0.0, 0.01, "mm")
    wrong = np.count_nonzero(frames.segmentation[0] != geoms)
    yield Check("camera: pixels whose geom is not mj_ray's", float(wrong), 0.0, 0.0)

    site = data.site("eye")
    ranges, _ = by_mj_ray(data, site.xpos, lidar.directions @ site.xmat.reshape(3, 3).T)
    error = np.abs(lidar.scans().ranges[0] - np.minimum(ranges, lidar.config.far)).max()
    yield Check("lidar: worst range against mj_ray", 1000 * float(error), 0.0, 0.01, "mm")


def _picture(
    distance: float, grey: float, water: Water, config: CameraConfig, depth: float, daylight: float
) -> Frames:
    model = mujoco.MjModel.from_xml_string(_SHEET.format(z=-distance, grey=grey))
    camera = Camera("eye", config, water=water, surface=depth, daylight=daylight)
    bind(mujoco.MjData(model), camera)
    return camera.frames()


def _light(
    distance: float, grey: float, water: Water, depth: float = 0.0, lamp: Lamp | None = None
) -> Floats:
    """(3,), the lx that a sheet gives a camera, in daylight or else by a lamp at night."""
    daylight = 0.0 if lamp else _DAYLIGHT
    config = CameraConfig(resolution=(1, 1), noise=0, lamps=(lamp,) if lamp else ())
    automatic = _picture(distance, grey, water, config, depth, daylight).exposure[0]
    # Each channel is read at the exposure that nearly fills its scale, for the finest steps.
    light = np.zeros(3)
    for exposure in automatic * 0.5 ** np.arange(14):
        exposed = config.merged({"exposure": exposure})
        levels = _picture(distance, grey, water, exposed, depth, daylight).colour.ravel()
        light = np.where(levels < 255, exposure * (levels / 255) ** 2, light)
    return light


def _daylight() -> Iterator[Check]:
    depth = 8.0  # m
    distance = 2.0  # m
    white = _light(distance, 1, "II", depth)
    black = _light(distance, 0, "II", depth)
    endless = _light(1000.0, 0, "II", depth)
    for channel, name in enumerate(_CHANNELS):
        passed = math.exp(-_BEAM_II[channel] * distance)
        lit = _DAYLIGHT * math.exp(-_DAYLIGHT_II[channel] * (depth + distance))
        direct = white[channel] - black[channel]
        yield within(f"camera: daylight via 10 m and 2 m, {name}", direct, lit * passed, 0.04, "lx")
        share = black[channel] / endless[channel]
        yield within(f"camera: share of the water's glow in 2 m, {name}", share, 1 - passed, 0.03)


def _candelas(lamp: Lamp) -> float:
    return lamp.lumens / (2 * math.pi * (1 - math.cos(math.radians(lamp.beam) / 2)))


def _lamp() -> Iterator[Check]:
    lamp = Lamp(position=(0, 0, 0))
    for distance in (0.5, 2.0):
        expected = _candelas(lamp) / distance**2
        measured = _light(distance, 1, "air", lamp=lamp)[1]
        yield within(f"camera: lamp at {distance:g} m in air", measured, expected, _GRAIN, "lx")
    lamp = Lamp(position=(0, 0.3, 0), lumens=10_000)
    distance = 2.0  # m
    slant = math.hypot(distance, 0.3)
    direct = _light(distance, 1, "II", lamp=lamp) - _light(distance, 0, "II", lamp=lamp)
    for channel, name in enumerate(_CHANNELS):
        passed = math.exp(-_BEAM_II[channel] * (slant + distance))
        expected = _candelas(lamp) * distance / slant**3 * passed
        yield within(f"camera: lamp out and back, {name}", direct[channel], expected, 0.03, "lx")


def _backscatter() -> Iterator[Check]:
    """A lamp h from a ray lights it as 1 / (h^2 + s^2), whose integral is an angle."""
    backscattering = 0.02  # 1/m
    lossless = Medium(0, 0, backscattering, 0)
    offset = 0.3  # m
    lamp = Lamp(position=(0, offset, 0), direction=(1, -0.8, 0), beam=180, lumens=10_000)
    for distance in (0.4, 3.0):
        expected = _candelas(lamp) * backscattering / 2 * math.atan(distance / offset) / offset
        measured = _light(distance, 0, lossless, lamp=lamp)[1]
        yield within(f"camera: backscatter over {distance:g} m", measured, expected, 0.03, "lx")


def _noise() -> Iterator[Check]:
    config = CameraConfig(resolution=(96, 96), noise=4, depth_noise=0.002)
    frames = _picture(3.0, 0.5, "air", config, 0.0, _DAYLIGHT)
    yield within("camera: noise of colour", frames.colour[..., 1].std(), 4.0, 0.03, "levels")
    yield within("camera: noise of depth at 3 m", 1000 * frames.depth.std(), 18.0, 0.03, "mm")
