"""The navigation filter as a part: how it starts, and what it makes of each instrument."""

import dataclasses
import math

import numpy as np

from fieldgym.io.config import Config, setting
from fieldgym.physics.marine.floating import ATTITUDE, FloatingBody, Gravity, gravity_in
from fieldgym.sensors import kalman
from fieldgym.sensors.compass import Compass, CompassConfig, wrapped
from fieldgym.sensors.depth import DepthConfig, DepthGauge
from fieldgym.sensors.dvl import Dvl, DvlConfig
from fieldgym.sensors.imu import ACCELEROMETER, GYRO, Imu, ImuConfig, walk_spread
from fieldgym.sensors.sensor import AGE, INTERVAL, Sensor, Settings, normal_vector
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.streams import next_normal
from fieldgym.sim.worlds import Worlds

_UP = (0.0, 0.0, 1.0)
_WEAKEST_GRAVITY = 1.0  # m/s^2, below which accelerometers cannot find the vertical
_HEIGHT_ERROR = kalman.POSITION_ERROR + 2
_HEADING_ERROR = kalman.TURN_ERROR + 2


@dataclasses.dataclass(frozen=True)
class FilterConfig(Config):
    """All values are assumed. The rest of its tuning follows from the instruments' settings."""

    alignment_time: float = setting(120.0, "s for which it has run before an episode", least=1)
    unlearned_bias: float = setting(
        0.2,
        "share of the accelerometers' level bias that it has not learned by turning",
        least=0,
        most=1,
    )
    wave_allowance: float = setting(0.5, "m of noise that it adds to the depth's", least=0)
    start_error: float = setting(0.0, "m, standard deviation of its first x and y", least=0)


class NavigationFilter(Sensor[FilterConfig]):
    """Follows the IMU, and corrects that by the other three. It updates after all four.

    Only its start reads the truth, to stand in for the time that it has already run.

    Attributes:
        pose: (worlds, 7), laid out as `qpos`.
        twist: (worlds, 6), laid out as `qvel`.
        covariance: (worlds, 15, 15), of the errors that `kalman` lists.
    """

    def __init__(
        self, imu: Imu, depth: DepthGauge, dvl: Dvl, compass: Compass, config: FilterConfig
    ) -> None:
        super().__init__(f"{imu.body}.filter", config)
        self._imu = imu
        self._depth = depth
        self._dvl = dvl
        self._compass = compass

    def bind(self, worlds: Worlds) -> None:
        super().bind(worlds)
        self._body = FloatingBody(worlds, self._imu.body)
        self._gravity = Gravity(worlds)
        self._estimate = self._array("estimate", (kalman.ESTIMATE_SIZE,))
        self.covariance = self._array("covariance", (kalman.ERRORS, kalman.ERRORS))
        self.pose = self._estimate[:, : kalman.VELOCITY]
        self.twist = self._estimate[:, kalman.VELOCITY : kalman.GYRO_BIAS]

    def reset(self, ids: Ints) -> None:
        self.pose[ids] = self._body.pose[ids]  # an autopilot's reset takes its station from this

    def advance(self, ids: Ints, dt: float) -> None:
        unaligned = _run(
            ids,
            dt,
            self.settings,
            self.clock,
            self._imu.settings,
            self._imu.clock,
            self._imu.reading,
            self._depth.settings,
            self._depth.clock,
            self._depth.depth,
            self._depth.surface,
            self._dvl.settings,
            self._dvl.clock,
            self._dvl.mounting,
            self._dvl.beam_speeds,
            self._dvl.beam_valid,
            self._dvl.locked,
            self._compass.settings,
            self._compass.clock,
            self._compass.heading,
            self._gravity.option,
            self._gravity.flags,
            self._estimate,
            self.covariance,
        )
        if unaligned:
            self._align(ids[np.isinf(self.clock[ids, AGE])])

    def _align(self, ids: Ints) -> None:
        self.clock[ids, AGE] = 0.0
        self._estimate[ids] = 0.0
        self.pose[ids] = self._body.pose[ids]
        self.twist[ids] = self._body.twist[ids]
        self.covariance[ids] = 0.0
        _align(
            ids,
            self.settings,
            self._imu.settings,
            self._imu.bias,
            self._depth.settings,
            self._depth.offset,
            self._dvl.settings,
            self._compass.settings,
            self._compass.bias,
            self._gravity.option,
            self._gravity.flags,
            self._worlds.random.state,
            self._estimate,
            self.covariance,
        )


@k.helper
def _depth_variance(gauge: DepthConfig, config: FilterConfig) -> float:
    return gauge.noise**2 + gauge.resolution**2 / 12 + config.wave_allowance**2


@k.helper
def _heading_variance(compass: CompassConfig) -> float:
    """With the drift as the white noise that would average out as slowly."""
    return compass.noise**2 + 2 * compass.drift**2 * compass.drift_time * compass.rate


@k.helper
def _level(
    estimate: Floats,
    covariance: Floats,
    bias: k.Vec,
    spread: float,
    unlearned: float,
    gravity: float,
    errors: Floats,
) -> None:
    """A vehicle that keeps its heading cannot tell a level bias of its accelerometers from a tilt.

    So the estimate leans by the `unlearned` share of that bias, which has this `spread`.
    """
    attitude = k.quat(estimate, ATTITUDE)
    lean = 1 / gravity if gravity > _WEAKEST_GRAVITY else 0.0
    x, y, _ = k.rotate(attitude, bias)
    unknown = (unlearned * x, unlearned * y, 0.0)
    k.put(estimate, kalman.FORCE_BIAS, k.sub(bias, k.unrotate(attitude, unknown)))
    leaning = k.multiply(k.from_rotvec(k.scale(k.cross(unknown, _UP), lean)), attitude)
    k.put(estimate, ATTITUDE, leaning)
    for level_bias in ((unlearned * spread, 0.0, 0.0), (0.0, unlearned * spread, 0.0)):
        k.put(errors, kalman.TURN_ERROR, k.scale(k.cross(_UP, level_bias), lean))
        k.put(errors, kalman.FORCE_ERROR, k.unrotate(leaning, level_bias))
        kalman.add_cause(covariance, errors)


@k.helper
def _blur(row: Floats, start: int, variance: float, random: Ints, world: int) -> None:
    error = normal_vector(math.sqrt(variance), random, world)
    k.put(row, start, k.add(k.vec(row, start), error))


@k.kernel
def _align(
    ids: Ints,
    settings: Settings,
    imus: Settings,
    imu_bias: Floats,
    gauges: Settings,
    depth_offset: Floats,
    dvls: Settings,
    compasses: Settings,
    compass_bias: Floats,
    gravity: Floats,
    flags: Ints,
    random: Ints,
    estimates: Floats,
    covariances: Floats,
) -> None:
    """Turn true states into estimates, with the errors that are left after `alignment_time`."""
    errors = np.zeros(kalman.ERRORS)
    for world in ids:
        config: FilterConfig = settings[world]
        imu: ImuConfig = imus[world]
        gauge: DepthConfig = gauges[world]
        compass: CompassConfig = compasses[world]
        dvl: DvlConfig = dvls[world]
        estimate = estimates[world]
        covariance = covariances[world]
        time = config.alignment_time

        deviation = k.from_rotvec(k.scale(_UP, compass_bias[world]))
        k.put(estimate, ATTITUDE, k.multiply(deviation, k.quat(estimate, ATTITUDE)))
        k.put(estimate, kalman.VELOCITY, k.rotate(deviation, k.vec(estimate, kalman.VELOCITY)))
        heading_variance = _heading_variance(compass) / (compass.rate * time)
        covariance[_HEADING_ERROR, _HEADING_ERROR] = heading_variance

        walked = walk_spread(imu.accelerometer_walk, imu.accelerometer_walk_time)
        spread = math.hypot(imu.accelerometer_bias, walked)
        strength = -gravity_in(world, gravity, flags)[2]
        force_bias = k.vec(imu_bias[world], ACCELEROMETER)
        _level(estimate, covariance, force_bias, spread, config.unlearned_bias, strength, errors)
        k.put(estimate, kalman.GYRO_BIAS, k.vec(imu_bias[world], GYRO))

        # A bias is known as well as averaging allows, and no better than a filter can follow it.
        gyro_variance = imu.gyro_noise * (imu.gyro_noise / time + imu.gyro_walk)
        noise = imu.accelerometer_noise
        force_variance = noise * (noise / time + imu.accelerometer_walk)
        for start, error, variance in (
            (kalman.GYRO_BIAS, kalman.GYRO_ERROR, gyro_variance),
            (kalman.FORCE_BIAS, kalman.FORCE_ERROR, force_variance),
            (kalman.VELOCITY, kalman.VELOCITY_ERROR, dvl.noise**2),
        ):
            _blur(estimate, start, variance, random, world)
            kalman.add_variance(covariance, error, variance)

        for axis in range(2):
            estimate[axis] += config.start_error * next_normal(random, world)
            covariance[axis, axis] = config.start_error**2
        depths = gauge.rate * time
        estimate[2] += gauge.noise / math.sqrt(depths) * next_normal(random, world)
        estimate[2] -= depth_offset[world]
        covariance[_HEIGHT_ERROR, _HEIGHT_ERROR] = _depth_variance(gauge, config) / depths


@k.helper
def _observe_beam(
    estimate: Floats,
    covariance: Floats,
    scratch: Floats,
    lever: Floats,
    beam: Floats,
    speed: float,
    variance: float,
    since_imu: float,
) -> None:
    gained = k.scale(k.vec(estimate, kalman.ACCELERATION), since_imu)
    velocity = k.add(k.vec(estimate, kalman.VELOCITY), gained)
    direction = k.rotate(k.quat(estimate, ATTITUDE), beam)
    per_spin = k.cross(lever, beam)
    expected = k.dot(direction, velocity) + k.dot(per_spin, k.vec(estimate, kalman.SPIN))
    sensitivity = scratch[kalman.SENSITIVITY]
    k.put(sensitivity, kalman.VELOCITY_ERROR, direction)
    k.put(sensitivity, kalman.TURN_ERROR, k.cross(direction, velocity))
    k.put(sensitivity, kalman.GYRO_ERROR, k.scale(per_spin, -1.0))
    kalman.observe(covariance, scratch, speed - expected, variance)


@k.kernel
def _run(
    ids: Ints,
    dt: float,
    settings: Settings,
    clock: Floats,
    imus: Settings,
    imu_clock: Floats,
    imu_reading: Floats,
    gauges: Settings,
    depth_clock: Floats,
    depth: Floats,
    surface: Floats,
    dvls: Settings,
    dvl_clock: Floats,
    mounting: Floats,
    beam_speeds: Floats,
    beam_valid: Bools,
    locked: Bools,
    compasses: Settings,
    compass_clock: Floats,
    heading: Floats,
    gravity: Floats,
    flags: Ints,
    estimates: Floats,
    covariances: Floats,
) -> bool:
    """Take in the readings of this update. Returns whether some world has yet to be aligned."""
    scratch = np.zeros((kalman.SCRATCH_ROWS, kalman.ERRORS))
    unaligned = False
    for world in ids:
        if math.isinf(clock[world, AGE]):
            unaligned = True
            continue
        estimate = estimates[world]
        covariance = covariances[world]
        imu: ImuConfig = imus[world]
        interval = imu_clock[world, INTERVAL]
        if 0 < interval < math.inf:
            down = gravity_in(world, gravity, flags)
            kalman.predict(estimate, covariance, imu, imu_reading[world], down, interval)

        has_beams = dvl_clock[world, INTERVAL] > 0 and locked[world]
        if has_beams:
            dvl: DvlConfig = dvls[world]
            lever = mounting[-1]
            swing_variance = imu.gyro_noise**2 * imu.rate * k.dot(lever, lever)
            since_imu = imu_clock[world, AGE] - dt
            for beam in range(beam_speeds.shape[1]):
                if beam_valid[world, beam]:
                    speed = beam_speeds[world, beam]
                    variance = dvl.noise**2 + (dvl.scale_error * speed) ** 2 + swing_variance
                    ray = mounting[beam]
                    _observe_beam(
                        estimate, covariance, scratch, lever, ray, speed, variance, since_imu
                    )

        has_depth = depth_clock[world, INTERVAL] > 0
        if has_depth:
            scratch[kalman.SENSITIVITY, _HEIGHT_ERROR] = 1.0
            surprise = surface[world] - depth[world] - estimate[2]
            variance = _depth_variance(gauges[world], settings[world])
            kalman.observe(covariance, scratch, surprise, variance)

        has_heading = compass_clock[world, INTERVAL] > 0
        if has_heading:
            scratch[kalman.SENSITIVITY, _HEADING_ERROR] = 1.0
            _, _, yaw = k.to_rpy(k.quat(estimate, ATTITUDE))
            surprise = wrapped(heading[world] - yaw)
            kalman.observe(covariance, scratch, surprise, _heading_variance(compasses[world]))

        if has_beams or has_depth or has_heading:
            kalman.correct(estimate, scratch)
    return unaligned
