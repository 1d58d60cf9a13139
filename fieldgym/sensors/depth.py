"""Depth from the pressure of the water, which waves disturb."""

import dataclasses
import math

import mujoco
import numpy as np

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.physics.marine.floating import FloatingBody, require_own_frame
from fieldgym.physics.marine.waves import WaveFlow
from fieldgym.sensors.sensor import Sensor, Settings, quantise, tick
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.streams import next_normal
from fieldgym.sim.worlds import Worlds

__all__ = ["DepthConfig", "DepthGauge"]


@dataclasses.dataclass(frozen=True)
class DepthConfig(Config):
    """Rate and noise are those of RexROV's gauge in UUV Simulator."""

    rate: float = setting(10.0, "Hz", above=0)
    noise: float = setting(0.3, "m, standard deviation of a reading", least=0)
    offset: float = setting(0.05, "m, standard deviation left after zeroing; assumed", least=0)
    resolution: float = setting(0.0, "m; 0 for no steps", least=0)


class DepthGauge(Sensor[DepthConfig]):
    """A pressure gauge at the origin of a floating body, read in m of water.

    Args:
        body: The name of a body with a free joint.
        config: Its rate and errors.
        flow: The waves at that body, which also say where the surface is. Without them it is at
            z = 0, and a body above that has a negative depth.

    Attributes:
        depth: (worlds,), m below the mean surface.
        surface: (worlds,), m: the z of the mean surface.
        offset: (worlds,), m: its true offset, which a robot does not know.
    """

    def __init__(
        self, body: str, config: DepthConfig | None = None, flow: WaveFlow | None = None
    ) -> None:
        super().__init__(f"{body}.depth", config or DepthConfig())
        self.body = body
        self._flow = flow

    def attach(self, spec: mujoco.MjSpec) -> None:
        require_own_frame(spec, self.body)

    def bind(self, worlds: Worlds) -> None:
        super().bind(worlds)
        self._pose = FloatingBody(worlds, self.body).pose
        self.depth = self._array("reading")
        self.offset = self._array("offset")
        if self._flow is None:
            self.surface = np.zeros(worlds.count)
            self._head = np.zeros(worlds.count)
        elif self._flow.is_bound_to(worlds):
            self.surface = self._flow.waves.surface
            self._head = self._flow.head
        else:
            raise InputError("bind the WaveFlow as well, and before the sensors that feel it")

    def advance(self, ids: Ints, dt: float) -> None:
        _read(
            ids,
            dt,
            self.settings,
            self.clock,
            self._pose,
            self.surface,
            self._head,
            self._worlds.random.state,
            self.offset,
            self.depth,
        )


@k.kernel
def _read(
    ids: Ints,
    dt: float,
    settings: Settings,
    clock: Floats,
    pose: Floats,
    surface: Floats,
    head: Floats,
    random: Ints,
    offset: Floats,
    depth: Floats,
) -> None:
    for world in ids:
        gauge: DepthConfig = settings[world]
        interval = tick(clock[world], gauge.rate, dt)
        if interval == 0:
            continue
        if math.isinf(interval):
            offset[world] = gauge.offset * next_normal(random, world)
        pressure = surface[world] - pose[world, 2] + head[world]
        error = offset[world] + gauge.noise * next_normal(random, world)
        depth[world] = quantise(pressure + error, gauge.resolution)
