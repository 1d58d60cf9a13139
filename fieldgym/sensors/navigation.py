"""A vehicle's own idea of where it is: four instruments, and the filter that joins them."""

import dataclasses
from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import Config, setting
from fieldgym.physics.marine.waves import WaveFlow
from fieldgym.sensors.compass import Compass, CompassConfig
from fieldgym.sensors.depth import DepthConfig, DepthGauge
from fieldgym.sensors.dvl import Dvl, DvlConfig
from fieldgym.sensors.fusion import FilterConfig, NavigationFilter
from fieldgym.sensors.imu import Imu, ImuConfig
from fieldgym.sensors.sensor import Sensor
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.worlds import Part, Worlds

__all__ = ["Navigation", "NavigationConfig"]


@dataclasses.dataclass(frozen=True)
class NavigationConfig(Config):
    """The settings of the four instruments, and of the filter."""

    imu: ImuConfig = setting(ImuConfig())
    depth: DepthConfig = setting(DepthConfig())
    dvl: DvlConfig = setting(DvlConfig())
    compass: CompassConfig = setting(CompassConfig())
    filter: FilterConfig = setting(FilterConfig())


class Navigation(Part):
    """Dead reckoning for a floating body. Bind it before an autopilot that flies on it.

    Args:
        body: The name of a body with a free joint.
        config: Its instruments and their filter.
        flow: The waves at that body, which disturb the depth.

    Attributes:
        pose: (worlds, 7), the estimate of the body's position and attitude, as in `qpos`.
        twist: (worlds, 6), that of its velocity in the world's axes and its spin in its own.
        imu, depth, dvl, compass, filter: Its members, with their own readings.
    """

    def __init__(
        self, body: str, config: NavigationConfig | None = None, flow: WaveFlow | None = None
    ) -> None:
        config = config or NavigationConfig()
        self.body = body
        self.imu = Imu(body, config.imu)
        self.depth = DepthGauge(body, config.depth, flow)
        self.dvl = Dvl(body, config.dvl)
        self.compass = Compass(body, config.compass)
        instruments = (self.imu, self.depth, self.dvl, self.compass)
        self.filter = NavigationFilter(*instruments, config.filter)
        self._members: Sequence[Sensor] = (*instruments, self.filter)

    def attach(self, spec: mujoco.MjSpec) -> None:
        for member in self._members:
            member.attach(spec)

    def bind(self, worlds: Worlds) -> None:
        for member in self._members:
            member.bind(worlds)
        self.pose = self.filter.pose
        self.twist = self.filter.twist

    def reset(self, ids: Ints) -> None:
        self.filter.reset(ids)

    def configure(self, config: NavigationConfig, ids: ArrayLike | None = None) -> None:
        """Give some worlds, by default all, the settings in `config`. Later resets keep them."""
        self.imu.configure(config.imu, ids)
        self.depth.configure(config.depth, ids)
        self.dvl.configure(config.dvl, ids)
        self.compass.configure(config.compass, ids)
        self.filter.configure(config.filter, ids)

    def start(self, ids: ArrayLike | None = None) -> None:
        """Switch on anew in some worlds, whose state is written and `worlds.forward` has run."""
        for member in self._members:
            member.start(ids)

    def update(self) -> None:
        for member in self._members:
            member.update()

    def uncertainty(self) -> Floats:
        """(worlds, 3), m: the filter's own standard deviation of its x, y and z."""
        variances = np.diagonal(self.filter.covariance, axis1=1, axis2=2)
        return np.sqrt(variances[:, :3])
