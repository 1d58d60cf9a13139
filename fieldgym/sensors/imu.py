"""Three gyros and three accelerometers."""

import dataclasses
import math

import mujoco

from fieldgym.io.config import Config, setting
from fieldgym.physics.marine.floating import (
    ANGULAR,
    ATTITUDE,
    FloatingBody,
    Gravity,
    gravity_in,
    require_own_frame,
)
from fieldgym.sensors.sensor import Sensor, Settings, quantise, tick, wander
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.streams import next_normal
from fieldgym.sim.worlds import Worlds

__all__ = ["Imu", "ImuConfig"]

#: Where each triad starts in a reading and in a bias.
GYRO, ACCELEROMETER = 0, 3

_LAST_VELOCITY = 4  # the record of the last reading has the attitude, and then this


@dataclasses.dataclass(frozen=True)
class ImuConfig(Config):
    """The defaults are those that UUV Simulator gives an ADIS16448."""

    rate: float = setting(50.0, "Hz", above=0)
    gyro_noise: float = setting(3.394e-4, "rad/s per root Hz", least=0)
    gyro_bias: float = setting(0.0087, "rad/s, standard deviation at turn-on", least=0)
    gyro_walk: float = setting(3.8785e-5, "rad/s per root s, of the bias", least=0)
    gyro_walk_time: float = setting(1000.0, "s over which that walk fades", above=0)
    gyro_resolution: float = setting(0.0, "rad/s; 0 for no steps", least=0)
    accelerometer_noise: float = setting(0.004, "m/s^2 per root Hz", least=0)
    accelerometer_bias: float = setting(0.196, "m/s^2, standard deviation at turn-on", least=0)
    accelerometer_walk: float = setting(0.006, "m/s^2 per root s, of the bias", least=0)
    accelerometer_walk_time: float = setting(300.0, "s over which that walk fades", above=0)
    accelerometer_resolution: float = setting(0.0, "m/s^2; 0 for no steps", least=0)


class Imu(Sensor[ImuConfig]):
    """An IMU at the origin of a floating body. A reading is the mean since the one before.

    Args:
        body: The name of a body with a free joint.
        config: Its rate and errors.

    Attributes:
        gyro: (worlds, 3), rad/s in the body's axes.
        accelerometer: (worlds, 3), m/s^2 of specific force in the body's axes: +g upward at rest.
        reading: (worlds, 6), those two together.
        bias: (worlds, 6), the true bias of each, which a robot does not know.
    """

    def __init__(self, body: str, config: ImuConfig | None = None) -> None:
        super().__init__(f"{body}.imu", config or ImuConfig())
        self.body = body

    def attach(self, spec: mujoco.MjSpec) -> None:
        require_own_frame(spec, self.body)

    def bind(self, worlds: Worlds) -> None:
        super().bind(worlds)
        self._body = FloatingBody(worlds, self.body)
        self._gravity = Gravity(worlds)
        self.reading = self._array("reading", (6,))
        self.gyro = self.reading[:, :ACCELEROMETER]
        self.accelerometer = self.reading[:, ACCELEROMETER:]
        self.bias = self._array("bias", (6,))
        self._turn_on_bias = self._array("turn_on_bias", (6,))
        self._last = self._array("last", (_LAST_VELOCITY + 3,))

    def advance(self, ids: Ints, dt: float) -> None:
        _read(
            ids,
            dt,
            self.settings,
            self.clock,
            self._body.pose,
            self._body.twist,
            self._gravity.option,
            self._gravity.flags,
            self._worlds.random.state,
            self._last,
            self._turn_on_bias,
            self.bias,
            self.reading,
        )


@k.helper
def walk_spread(walk: float, walk_time: float) -> float:
    """The standard deviation at which a fading random walk settles."""
    return walk * math.sqrt(walk_time / 2)


@k.helper
def _mean_motion(
    attitude: k.Quat, velocity: k.Vec, last: Floats, gravity: k.Vec, interval: float
) -> tuple[k.Vec, k.Vec]:
    """The spin and the specific force, from the changes of attitude and velocity."""
    last_attitude = k.quat(last, 0)
    turn = k.to_rotvec(k.multiply(k.conjugate(last_attitude), attitude))
    half_way = k.multiply(last_attitude, k.from_rotvec(k.scale(turn, 0.5)))
    acceleration = k.scale(k.sub(velocity, k.vec(last, _LAST_VELOCITY)), 1 / interval)
    return k.scale(turn, 1 / interval), k.unrotate(half_way, k.sub(acceleration, gravity))


@k.helper
def _triad(imu: ImuConfig, first: int) -> tuple[float, float, float, float, float]:
    """Noise, turn-on bias, walk, the walk's time and resolution, of gyros or accelerometers."""
    if first == GYRO:
        return imu.gyro_noise, imu.gyro_bias, imu.gyro_walk, imu.gyro_walk_time, imu.gyro_resolution
    return (
        imu.accelerometer_noise,
        imu.accelerometer_bias,
        imu.accelerometer_walk,
        imu.accelerometer_walk_time,
        imu.accelerometer_resolution,
    )


@k.kernel
def _read(
    ids: Ints,
    dt: float,
    settings: Settings,
    clock: Floats,
    pose: Floats,
    twist: Floats,
    gravity: Floats,
    flags: Ints,
    random: Ints,
    last: Floats,
    turn_on_bias: Floats,
    bias: Floats,
    reading: Floats,
) -> None:
    for world in ids:
        imu: ImuConfig = settings[world]
        interval = tick(clock[world], imu.rate, dt)
        if interval == 0:
            continue
        attitude = k.quat(pose[world], ATTITUDE)
        velocity = k.vec(twist[world], 0)
        down = gravity_in(world, gravity, flags)
        is_first = math.isinf(interval)
        if is_first:
            spin: k.Vec = k.vec(twist[world], ANGULAR)
            force: k.Vec = k.unrotate(attitude, k.scale(down, -1.0))
        else:
            spin, force = _mean_motion(attitude, velocity, last[world], down, interval)
        k.put(last[world], 0, attitude)
        k.put(last[world], _LAST_VELOCITY, velocity)
        k.put(reading[world], GYRO, spin)
        k.put(reading[world], ACCELEROMETER, force)

        averaged_over = 1 / imu.rate if is_first else interval
        for first in (GYRO, ACCELEROMETER):
            density, turn_on, walk, walk_time, resolution = _triad(imu, first)
            noise = density / math.sqrt(averaged_over)
            spread = walk_spread(walk, walk_time)
            decay = math.exp(-interval / walk_time)
            for axis in range(first, first + 3):
                if is_first:
                    turn_on_bias[world, axis] = turn_on * next_normal(random, world)
                walked = bias[world, axis] - turn_on_bias[world, axis]
                walked = wander(walked, spread, decay, random, world)
                bias[world, axis] = turn_on_bias[world, axis] + walked
                error = bias[world, axis] + noise * next_normal(random, world)
                reading[world, axis] = quantise(reading[world, axis] + error, resolution)
