from pathlib import Path

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fieldgym.io.errors import InputError
from fieldgym.physics import bind
from fieldgym.physics.marine.autopilot import Autopilot
from fieldgym.physics.marine.thrusters import ThrusterLayout, Thrusters
from fieldgym.physics.marine.waves import WaveFlow, Waves
from fieldgym.sensors.depth import DepthConfig, DepthGauge
from fieldgym.sensors.dvl import Dvl, DvlConfig
from fieldgym.sensors.imu import Imu, ImuConfig
from fieldgym.sensors.navigation import Navigation, NavigationConfig
from fieldgym.sensors.sensor import tick
from fieldgym.sensors.tracker import PoseTracker, TrackerConfig
from fieldgym.sensors.wrist import WristForce
from fieldgym.sim import rotations
from fieldgym.sim.pose import Pose
from fieldgym.validate.sensors import imu as pool
from fieldgym.validate.sensors.bench import ALTITUDE, batch, floating, record, rms
from fieldgym.validate.sensors.tracker import looking_down

POOL_LOG = Path(__file__).parents[3] / "shared/samples/field/pool/raw_baseline3_imu.csv"
EXACT_DVL = DvlConfig(noise=0, scale_error=0, range_noise=0, outage_rate=0)
EXACT_TRACKER = {"bearing_error": 0, "mount_error": 0, "mount_turn_error": 0, "scale_error": 0}


@given(st.floats(0.5, 500), st.sampled_from([0.002, 0.003, 0.01]))
def test_a_clock_keeps_its_mean_rate(rate, timestep):
    clock = np.array([np.inf, 0, 1])
    intervals = np.array([tick(clock, rate, timestep) for _ in range(1000)])
    assert intervals[0] == np.inf
    assert abs(np.count_nonzero(intervals) - 1000 * min(rate * timestep, 1)) <= 1.001
    assert intervals[1:].sum() + clock[0] == pytest.approx(1000 * timestep)


@pytest.mark.skipif(not POOL_LOG.exists(), reason="the sample is absent")
def test_the_pool_figures_are_those_of_the_log():
    log = np.loadtxt(POOL_LOG, delimiter=",", skiprows=1)
    assert 1 / np.diff(log[:, 0]).mean() == pytest.approx(pool.POOL_RATE, rel=0.01)
    assert_allclose(pool.scatter(log[:, 5:8]), pool.POOL_GYRO_SCATTER, rtol=0.03)

    # The log repeats each acceleration in ten rows. The vehicle's rocking is taken out of it.
    changes = 1 + np.flatnonzero(np.diff(log[:, 8:], axis=0).any(axis=1))
    assert not (np.diff(changes) % 10).any()
    fresh = log[changes[0] :: 10]
    errors = fresh[:, 8:] - rotations.unrotate(fresh[:, [4, 1, 2, 3]], (0, 0, 9.81))
    assert rms(pool.scatter(errors)) == pytest.approx(pool.POOL_ACCELEROMETER_SCATTER, rel=0.05)


def test_settings_are_each_worlds_own_and_outlast_a_reset():
    gauge = DepthGauge("rov", DepthConfig(noise=0, offset=0))
    worlds = batch(floating(), 3, 0.01, gauge)
    gauge.configure(DepthConfig(noise=0, offset=0, resolution=2.5), [1])
    worlds.reset()
    worlds.step()
    assert_array_equal(gauge.depth, [-ALTITUDE, -2.5, -ALTITUDE])


def test_a_plain_data_reads_as_a_world_of_a_batch():
    together = Navigation("rov")
    worlds = batch(floating(), 3, 0.01, together)
    alone = Navigation("rov")
    plain = bind(mujoco.MjData(worlds.model), alone, seed=2)
    for each in (worlds, plain):
        each.field("qvel")[:] = (0.2, 0, 0.1, 0, 0, 0.3)
        each.step(100)
    assert_array_equal(alone.pose[0], together.pose[2])
    assert not np.array_equal(alone.pose[0], together.pose[1])


def test_a_start_after_a_jump_is_no_motion():
    imu = Imu("rov")
    worlds = batch(floating(), 1, 0.01, imu)
    worlds.step(10)
    worlds.field("qvel")[:, 0] = 5.0
    imu.start()
    readings = record(worlds, lambda: imu.accelerometer, 5, 0.01, moving=True)
    assert np.abs(readings - (0, 0, 9.81)).max() < 1


@pytest.mark.parametrize(("beam", "x", "y"), [(0, 1, 1), (1, -1, 1), (2, -1, -1), (3, 1, -1)])
def test_any_three_beams_give_the_velocity(beam, x, y):
    dvl = Dvl("rov", EXACT_DVL)
    loose = (
        f'<body pos="{0.33 * x} {0.33 * y} {ALTITUDE - 1}"><freejoint/><geom size="0.1"/></body>'
    )
    worlds = batch(floating(around=loose), 1, 0.01, dvl)
    worlds.field("qvel")[:, :3] = (0.3, -0.2, 0.1)
    dvl.start()
    assert np.flatnonzero(~dvl.beam_valid[0]).tolist() == [beam]
    assert_allclose(dvl.velocity[0], (0.3, -0.2, 0.1))


def test_beams_agree_with_mujocos_rays_over_shapes_of_every_kind():
    spec = floating(
        around="""<geom type="mesh" mesh="rock" pos="1 1 0.3"/><geom size="0.9" pos="-1 1 0"/>
        <geom type="cylinder" size="0.8 0.4" pos="-1 -1 0"/>
        <geom type="box" size="0.8 0.8 0.6" pos="1 -1 0" euler="10 0 20"/>"""
    )
    spec.add_mesh(name="rock", uservert=np.random.default_rng(0).uniform(-0.9, 0.9, 60))
    dvl = Dvl("rov", EXACT_DVL.merged({"max_incidence": np.pi / 2}))
    data = mujoco.MjData(spec.compile())
    worlds = bind(data, dvl)
    for turn in np.random.default_rng(1).uniform(-0.3, 0.3, (30, 3)):
        data.qpos[3:] = rotations.from_rotvec(turn)
        worlds.forward()
        dvl.start()
        beams = rotations.rotate(data.qpos[3:], dvl.mounting[:4])
        ranges = [
            mujoco.mj_ray(data.model, data, data.qpos[:3], beam, None, 1, 1, None) for beam in beams
        ]
        assert dvl.altitude[0] == pytest.approx(np.mean(ranges) * np.cos(EXACT_DVL.beam_tilt))


def test_the_estimate_follows_a_turning_body_and_recovers_from_an_outage():
    config = NavigationConfig().merged({"compass.offset": 0, "dvl.position": (-0.5, 0.2, -0.1)})
    navigation = Navigation("rov", config)
    worlds = batch(floating(), 32, 0.01, navigation)
    velocity = worlds.field("qvel")
    velocity[:] = (0.3, 0, 0, 0, 0, 0.5)  # through the heading of pi
    worlds.step(800)
    assert rms(navigation.twist[:, :3] - velocity[:, :3]) < 0.01

    navigation.dvl.configure(config.dvl.merged({"max_altitude": 1}))
    worlds.step(800)
    assert rms(navigation.twist[:, :3] - velocity[:, :3]) > 0.04

    navigation.dvl.configure(config.dvl)
    worlds.step(300)
    error = Pose.from_array(navigation.pose).relative_to(Pose.from_array(worlds.field("qpos")))
    assert rms(navigation.twist[:, :3] - velocity[:, :3]) < 0.01
    assert rms(rotations.to_rotvec(error.attitude)) < 0.01
    assert rms(error.position) == pytest.approx(rms(navigation.uncertainty()), rel=0.25)


def test_flawless_instruments_give_the_truth():
    errors = ("noise", "bias", "walk", "offset", "drift", "error", "outage_rate", "allowance")
    flawless = {leaf.name: 0 for leaf in NavigationConfig().leaves() if leaf.name.endswith(errors)}
    navigation = Navigation("rov", NavigationConfig().merged({**flawless, "imu.rate": 100}))
    worlds = batch(floating(), 1, 0.01, navigation)
    worlds.field("qvel")[:] = (0.3, 0.1, 0.05, 0.02, -0.03, 0.5)
    worlds.step(1000)
    worlds.update()
    assert_allclose(navigation.pose, worlds.field("qpos"), atol=1e-4)


def test_a_tare_takes_out_the_offset():
    wrist = WristForce("tool")
    tool = '<body><geom size="0.1"/><site name="tool"/></body>'
    worlds = batch(floating(tool), 64, 0.01, wrist)
    worlds.step(2)
    wrist.tare(np.arange(32))
    worlds.step(2)
    assert rms(wrist.force[:32]) < 2
    assert rms(wrist.force[32:]) > 8


def test_a_hidden_marker_keeps_its_last_fix_and_ages():
    cover = '<body mocap="true" pos="5 0 2.5"><geom type="box" size="1 1 0.01"/></body>'
    tracker, worlds = looking_down({}, 1.0, 1, 0.01, cover)
    worlds.step(50)
    worlds.field("mocap_pos")[0, 0, 0] = 0
    worlds.step(10)
    assert tracker.valid.all(), "the news came before the delay was over"
    worlds.step(20)
    held = tracker.in_camera.to_array()
    age = tracker.age.copy()
    worlds.step(100)
    assert not tracker.valid.any()
    assert_array_equal(tracker.in_camera.to_array(), held)
    assert_allclose(tracker.age, age + 1)


@pytest.mark.parametrize(
    "changes",
    [
        {"max_range": 0.9},
        {"min_range": 1.1},
        {"attenuation": 0.8, "min_contrast": 0.5},
        {"max_error": 0.02},
        {"dropout": 1},
    ],
)
def test_there_is_no_fix_beyond_a_limit(changes):
    tracker, worlds = looking_down(changes, 1.0, 1, 0.01)
    worlds.step(50)
    assert not tracker.valid.any()
    assert_array_equal(tracker.in_camera.to_array()[0, 0], Pose().to_array())


def test_the_longest_delay_loses_no_frame():
    tracker, worlds = looking_down({**EXACT_TRACKER, "rate": 28, "delay": 0.5}, 2.0, 1, 0.01)
    worlds.field("qvel")[:, 0] = 0.1
    worlds.step(100)
    seen = record(worlds, lambda: tracker.in_camera.position[0, 0, 0], 100, 0.01, moving=True)
    assert (np.diff(seen) <= 0).all()
    assert np.count_nonzero(np.diff(seen)) in (27, 28)


def test_a_fix_is_placed_by_the_navigation_and_a_marker_shows_one_face():
    markers = '<site name="up" pos="0.1 0.2 1" euler="10 0 30"/><site name="down" zaxis="0 0 -1"/>'
    navigation = Navigation("rov", NavigationConfig().merged({"filter.start_error": 1.0}))
    config = TrackerConfig(dropout=0).merged(EXACT_TRACKER)
    tracker = PoseTracker(["up", "down"], config, navigation)
    spec = floating('<camera name="wrist" pos="0.1 0 -0.2" euler="5 5 40"/>', markers)
    worlds = batch(spec, 2, 0.01, navigation, tracker)
    worlds.update()

    assert tracker.valid.tolist() == [[True, False]] * 2
    marker = Pose(worlds.model.site("up").pos, worlds.model.site("up").quat)
    expected = Pose.from_array(navigation.pose) @ marker.relative_to(Pose((0, 0, ALTITUDE)))
    assert_allclose(tracker.in_world[:, 0].to_array(), expected.to_array(), atol=1e-9)
    assert rms(expected.position - marker.position) > 0.1


def test_mistakes_are_named():
    def bound(*parts, carried=""):
        return batch(floating(carried), 1, 0.01, *parts)

    with pytest.raises(InputError, match="two sensors are called 'rov.imu'"):
        bound(Navigation("rov"), Imu("rov"))
    with pytest.raises(InputError, match="bind the WaveFlow as well"):
        bound(Navigation("rov", flow=WaveFlow(Waves(), "rov")))
    with pytest.raises(InputError, match="camera"):
        bound(PoseTracker(["marker"]))
    with pytest.raises(InputError, match='mode="fixed"'):
        bound(PoseTracker("a"), carried='<camera name="wrist" mode="track"/><site name="a"/>')
    with pytest.raises(InputError, match="at most 14 frames"):
        TrackerConfig(rate=30, delay=1)

    thrusters = Thrusters("rov", ThrusterLayout([(0, 0, 0)], [(1, 0, 0)]))
    autopilot = Autopilot(thrusters, (1,) * 6)
    autopilot.navigation = Navigation("rov")
    with pytest.raises(InputError, match="bind the Navigation as well"):
        bound(autopilot, thrusters)

    dvl = Dvl("rov")
    bound(dvl)
    with pytest.raises(InputError, match="position of rov.dvl is fixed"):
        dvl.configure(DvlConfig(position=(1, 0, 0)))
    with pytest.raises(InputError, match="takes a DvlConfig"):
        dvl.configure(ImuConfig())
