"""A heading reference."""

import dataclasses
import math

import mujoco

from fieldgym.io.config import Config, setting
from fieldgym.physics.marine.floating import ATTITUDE, FloatingBody, require_own_frame
from fieldgym.sensors.sensor import Sensor, Settings, tick, wander
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.streams import next_normal
from fieldgym.sim.worlds import Worlds

__all__ = ["Compass", "CompassConfig"]


@dataclasses.dataclass(frozen=True)
class CompassConfig(Config):
    """All values are assumed."""

    rate: float = setting(10.0, "Hz", above=0)
    noise: float = setting(0.005, "rad, standard deviation of a reading", least=0)
    offset: float = setting(0.017, "rad, standard deviation of an episode's deviation", least=0)
    drift: float = setting(0.003, "rad, standard deviation of an error that wanders", least=0)
    drift_time: float = setting(30.0, "s over which that error fades", above=0)


class Compass(Sensor[CompassConfig]):
    """A tilt-compensated compass on a floating body.

    Args:
        body: The name of a body with a free joint.
        config: Its rate and errors.

    Attributes:
        heading: (worlds,), rad from +x towards +y, from -pi to pi.
        bias: (worlds,), rad: its true offset and drift together, which a robot does not know.
    """

    def __init__(self, body: str, config: CompassConfig | None = None) -> None:
        super().__init__(f"{body}.compass", config or CompassConfig())
        self.body = body

    def attach(self, spec: mujoco.MjSpec) -> None:
        require_own_frame(spec, self.body)

    def bind(self, worlds: Worlds) -> None:
        super().bind(worlds)
        self._pose = FloatingBody(worlds, self.body).pose
        self.heading = self._array("reading")
        self.bias = self._array("bias")
        self._offset = self._array("offset")

    def advance(self, ids: Ints, dt: float) -> None:
        random = self._worlds.random.state
        errors = (self._offset, self.bias)
        _read(ids, dt, self.settings, self.clock, self._pose, random, *errors, self.heading)


@k.helper
def wrapped(angle: float) -> float:
    """The same direction, from -pi to pi."""
    return (angle + math.pi) % (2 * math.pi) - math.pi


@k.kernel
def _read(
    ids: Ints,
    dt: float,
    settings: Settings,
    clock: Floats,
    pose: Floats,
    random: Ints,
    offset: Floats,
    bias: Floats,
    heading: Floats,
) -> None:
    for world in ids:
        compass: CompassConfig = settings[world]
        interval = tick(clock[world], compass.rate, dt)
        if interval == 0:
            continue
        if math.isinf(interval):
            offset[world] = compass.offset * next_normal(random, world)
        decay = math.exp(-interval / compass.drift_time)
        drift = wander(bias[world] - offset[world], compass.drift, decay, random, world)
        bias[world] = offset[world] + drift
        _, _, yaw = k.to_rpy(k.quat(pose[world], ATTITUDE))
        heading[world] = wrapped(yaw + bias[world] + compass.noise * next_normal(random, world))
