"""The camera and the lidar: geometry against `mj_ray`, light, and what every part promises."""

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgym.io.errors import InputError
from fieldgym.physics import bind
from fieldgym.sensors import optics
from fieldgym.sensors.camera import Camera, CameraConfig, Lamp
from fieldgym.sensors.lidar import Lidar, LidarConfig
from fieldgym.sensors.rays import RayCaster
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.scenery import without_scenery
from fieldgym.validate.sensors.camera import EVERY_SHAPE, by_mj_ray, checks, pixel_rays

NOISY = CameraConfig(resolution=(24, 16), depth_noise=0.001, lamps=(Lamp(),))
CLEAN = CameraConfig(resolution=(24, 16), noise=0)
SEEDS = settings(max_examples=25, deadline=None, derandomize=True)


def alone(xml, *parts):
    data = mujoco.MjData(mujoco.MjModel.from_xml_string(xml))
    return data, bind(data, *parts)


def batch(count, *parts):
    return BatchWorlds.of(mujoco.MjModel.from_xml_string(EVERY_SHAPE), count, parts=parts)


def looking_down(geoms, assets="", camera='fovy="90"'):
    return f"""<mujoco><asset>{assets}</asset>
      <worldbody><camera name="eye" pos="0 0 1" {camera}/>{geoms}</worldbody></mujoco>"""


def assert_same(first, second):
    for one, other in zip(first, second, strict=True):
        np.testing.assert_array_equal(one, other)


def among_the_shapes(seed):
    """Data in which the sensors are at a random pose close to the shapes, but in none of them."""
    random = np.random.default_rng(seed)
    model = mujoco.MjModel.from_xml_string(EVERY_SHAPE)
    model.geom_size[0, :2] *= random.integers(2)  # an endless plane, half of the time
    model.cam_fovy[0] = random.uniform(20, 150)
    turn = random.normal(size=4)
    model.cam_quat[0] = model.site_quat[0] = turn / np.linalg.norm(turn)
    while True:
        position = random.uniform((-1.2, -1.5, 0.05), (1.7, 1.5, 1.0))
        gaps = np.linalg.norm(model.geom_pos - position, axis=1) - model.geom_rbound
        if gaps[1:].min() > 0.02:
            break
    model.cam_pos[0] = model.site_pos[0] = position
    return mujoco.MjData(model)


def test_the_rows_of_validate_hold():
    rows = list(checks(0.01))
    assert len(rows) > 20
    assert [row for row in rows if not row.passed] == []


@SEEDS
@given(seed=st.integers(0, 2**32))
def test_depth_and_segmentation_agree_with_mj_ray_from_any_pose(seed):
    data = among_the_shapes(seed)
    camera = Camera("eye", CameraConfig(resolution=(24, 16), near=1e-3))
    bind(data, camera)
    frames = camera.frames()
    depths, geoms = by_mj_ray(data, data.cam_xpos[0], pixel_rays(data, "eye", 24, 16))
    np.testing.assert_allclose(frames.depth[0], np.minimum(depths, 50), rtol=1e-5)
    np.testing.assert_array_equal(frames.segmentation[0], np.where(depths < 50, geoms, -1))


@SEEDS
@given(seed=st.integers(0, 2**32), spread=st.sampled_from([360, 100]), layers=st.integers(1, 5))
def test_a_lidar_agrees_with_mj_ray_from_any_pose(seed, spread, layers):
    data = among_the_shapes(seed)
    elevation = (-60, 40) if layers > 1 else (-5, -5)
    config = LidarConfig(60, spread, layers, elevation, near=0, noise=0)
    lidar = Lidar("eye", config)
    bind(data, lidar)
    scans = lidar.scans()
    directions = lidar.directions @ data.site_xmat[0].reshape(3, 3).T
    ranges, geoms = by_mj_ray(data, data.site_xpos[0], directions)
    np.testing.assert_allclose(scans.ranges[0], np.minimum(ranges, 30), rtol=1e-5)
    np.testing.assert_array_equal(scans.segmentation[0], np.where(ranges < 30, geoms, -1))


def test_a_lidars_noise_is_on_its_hits_only():
    config = LidarConfig(beams=2000, layers=2, elevation=(-30, 30), noise=0.05)
    lidar = Lidar("eye", config)
    alone(looking_down('<site name="eye" pos="0 0 1"/><geom type="plane" size="0 0 1"/>'), lidar)
    above, below = lidar.scans().ranges[0]
    assert (above == 30).all()
    assert (below.mean(), below.std()) == pytest.approx((2, 0.05), abs=0.004)


def test_a_calibrated_camera_puts_a_point_where_opengl_does():
    lens = 'resolution="60 40" sensorsize=".006 .004" focalpixel="50 40" principalpixel="7 -4"'
    camera = Camera("eye", CameraConfig(resolution=(60, 40)))
    alone(looking_down('<geom size=".04" pos=".2 .1 0"/>', "", lens), camera)
    rows, columns = np.nonzero(camera.frames().segmentation[0] == 0)
    # From the middle, 0.2 x 50 to the right and 0.1 x 40 up, less the principal point's offset.
    np.testing.assert_allclose((columns.mean() + 0.5, rows.mean() + 0.5), (33, 20), atol=0.3)


@pytest.mark.parametrize("housing", ['type="box" size=".1 .1 .1"', 'type="mesh" mesh="ball"'])
def test_a_camera_sees_out_of_its_housing(housing):
    ball = '<mesh name="ball" builtin="sphere" params="1" scale=".1 .1 .1"/>'
    camera = Camera("eye", CLEAN)
    alone(
        looking_down(f'<geom type="plane" size="0 0 1"/><geom pos="0 0 1" {housing}/>', ball),
        camera,
    )
    np.testing.assert_allclose(camera.frames().depth, 1)


def test_a_surface_in_its_exposures_light_has_the_colour_of_the_model():
    geoms = """<geom type="box" size=".5 2 .1" pos="-.5 0 0" rgba=".8 .4 .2 1" material="green"/>
               <geom type="box" size=".5 2 .1" pos=".5 0 0" material="green"/>"""
    camera = Camera("eye", CLEAN.merged({"exposure": 500}), daylight=500)
    alone(looking_down(geoms, '<material name="green" rgba=".2 .6 .2 1"/>'), camera)
    picture = camera.frames().colour[0]
    np.testing.assert_allclose(picture[8, [8, 16]], [(204, 102, 51), (51, 153, 51)], atol=1)


@pytest.mark.parametrize(
    "geom", ['type="plane" size="1 1 1"', 'type="mesh" mesh="sheet"'], ids=["plane", "mesh"]
)
def test_a_texture_shows_and_blurs_where_it_is_finer_than_the_pixels(geom):
    assets = """
      <texture name="board" type="2d" builtin="checker" rgb1="1 1 1" rgb2="0 0 0"
               width="64" height="64"/>
      <material name="board" texture="board"/>
      <mesh name="sheet" vertex="-1 -1 0  1 -1 0  1 1 0  -1 1 0  0 0 -1"
            texcoord="0 1 1 1 1 0 0 0 0 0"
            face="0 1 2  0 2 3  1 0 4  2 1 4  3 2 4  0 3 4"/>"""
    xml = looking_down(f'<geom {geom} material="board"/>', assets)
    config = CameraConfig(resolution=(8, 8), noise=0, exposure=10_000)
    sharp = Camera("eye", config)
    coarse = Camera("eye", config.merged({"resolution": (1, 1)}))
    alone(xml, sharp, coarse)
    quarters = np.kron([[255, 0], [0, 255]], np.ones((4, 4)))
    np.testing.assert_allclose(sharp.frames().colour[0, ..., 0], quarters, atol=3)
    np.testing.assert_allclose(coarse.frames().colour, 255 * 0.5**0.5, atol=2)


def test_supersampling_mixes_the_colours_at_an_edge_and_leaves_depth_alone():
    geoms = """<geom type="plane" size="0 0 1" rgba="0 0 0 1"/>
               <geom type="box" size="1 2 .0001" pos="1.2 0 0" rgba="1 1 1 1"/>"""
    config = CameraConfig(resolution=(2, 2), noise=0, exposure=10_000)
    plain = Camera("eye", config)
    smooth = Camera("eye", config.merged({"supersampling": 4}))
    alone(looking_down(geoms), plain, smooth)
    assert plain.frames().colour[0, 0, 1, 0] == 255
    assert smooth.frames().colour[0, 0, 1, 0] == round(255 * 0.75**0.5)
    np.testing.assert_array_equal(smooth.frames().depth, plain.frames().depth)


def test_a_lamp_lights_its_cone_from_a_light_of_the_model():
    geoms = """<geom type="plane" size="0 0 1" rgba="1 1 1 1"/>
               <light name="torch" pos="0.5 0.5 1" dir="0 0 -1"/>"""
    lamp = Lamp(light="torch", beam=20, lumens=100)
    camera = Camera(
        "eye", CameraConfig((64, 64), noise=0, exposure=1500, lamps=(lamp,)), daylight=0
    )
    alone(looking_down(geoms), camera)
    lux = 1500 * (camera.frames().colour[0, ..., 0] / 255) ** 2
    assert lux[8:24, 40:56].sum() == lux.sum()
    assert lux.sum() * (2 / 64) ** 2 == pytest.approx(100, rel=0.04)  # all of its lumens arrive
    camera.lamp_levels[:] = 0
    assert not camera.frames().colour.any()


def test_scenery_that_the_physics_leaves_out_is_drawn():
    scenery = '<geom name="rock" size=".5" group="2" contype="0" conaffinity="0"/>'
    spec = mujoco.MjSpec.from_string(looking_down(f'{scenery}<geom type="plane" size="0 0 1"/>'))
    camera = Camera("eye", CLEAN)
    through = Camera("eye", CLEAN, caster=RayCaster(skip_geoms=["rock"]))
    for part in (camera, through):
        part.attach(spec)
    worlds = BatchWorlds.of(without_scenery(spec).compile(), 1, parts=(camera, through))
    assert worlds.model.ngeom == 1
    assert camera.model.geom(camera.frames().segmentation[0, 8, 12]).name == "rock"
    np.testing.assert_allclose(through.frames().depth, 1)


def test_a_world_has_the_same_frames_alone_in_a_batch_and_from_a_snapshot():
    cameras = [Camera("eye", NOISY, water="II", surface=10) for _ in range(3)]
    many, restored = batch(4, cameras[0]), batch(2, cameras[1])
    data = mujoco.MjData(mujoco.MjModel.from_xml_string(EVERY_SHAPE))
    single = bind(data, cameras[2], seed=2)
    cameras[0].set_water([0, 3, 4.5, 9])
    cameras[2].set_water(4.5)
    many.model_field("geom_size")[2, 1, 0] = data.model.geom_size[1, 0] = 0.4
    many.model_field("cam_fovy")[2] = data.model.cam_fovy[0] = 50
    for worlds in (many, single):
        worlds.step(3)
        worlds.forward()
    restored.load(many.save(many.all[2:3]), restored.all[1:])

    expected = [array[2:3] for array in cameras[0].frames()]
    assert_same(cameras[0].frames(2), expected)
    assert_same(cameras[1].frames(1), expected)
    assert_same(cameras[2].frames(), expected)


def test_noise_is_new_for_each_seed_and_time_and_draws_nothing():
    camera = Camera("eye", NOISY)
    worlds = batch(2, camera)
    streams = worlds.random.state.copy()
    first = camera.frames()
    worlds.step()
    later = camera.frames()
    np.testing.assert_array_equal(worlds.random.state, streams)
    for other in (first.colour[1], later.colour[0]):
        assert (first.colour[0] != other).mean() > 0.6


def test_a_world_that_is_not_finite_leaves_the_others_alone():
    camera = Camera("eye", NOISY, water="II")
    worlds = batch(2, camera)
    before = camera.frames(1)
    worlds.field("cam_xpos")[0] = np.nan
    frames = camera.frames()
    assert (frames.segmentation[0] == -1).all()
    assert np.isfinite(frames.depth).all()
    assert_same([array[1:] for array in frames], before)


def test_open_ocean_is_blue_and_the_coast_green():
    assert np.argmax(optics.medium("I").glow) == 2
    assert np.argmax(optics.medium("5c").glow) == 1
    np.testing.assert_allclose(optics.medium(2.5).attenuation, (0.605, 0.27, 0.32))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Camera("eye", water="IV"), "unknown water 'IV'"),
        (lambda: Camera("eye", water=12), "from 0 to 9"),
        (lambda: Camera("eye", water=optics.Medium((1, 2), 0, 0, 0)), "3 numbers"),
        (lambda: Camera("eye", water=optics.Medium(-1, 0, 0, 0)), "not negative"),
        (lambda: Camera("eye", daylight=-1), "daylight"),
        (lambda: Camera("eye", (64, 64)), "CameraConfig"),
        (lambda: CameraConfig(near=2, far=1), "less than far"),
        (lambda: LidarConfig(layers=4), "elevation"),
        (lambda: batch(1, Camera("eyes")), "Did you mean 'eye'"),
        (lambda: batch(1, Lidar("eyes")), "Did you mean 'eye'"),
        (lambda: batch(1, Camera("eye", CameraConfig(lamps=(Lamp(light="x"),)))), "unknown light"),
        (lambda: batch(3, Camera("eye")).parts[0].set_water([1, 2]), "each of 3"),
        (lambda: alone(looking_down("", "", 'projection="fisheye"'), Camera("eye")), "perspective"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
