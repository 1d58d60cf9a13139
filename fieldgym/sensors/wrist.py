"""A force and torque sensor between an arm and its tool."""

import dataclasses
import math

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import Config, setting
from fieldgym.physics.marine.floating import ANGULAR, ZERO, Gravity, gravity_in
from fieldgym.sensors.sensor import Sensor, Settings, quantise, tick, wander
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.specs import find, index, sensor_address, subtree_ids
from fieldgym.sim.streams import next_normal
from fieldgym.sim.worlds import Worlds

__all__ = ["WristConfig", "WristForce"]

_SENSORS = {"force": mujoco.mjtSensor.mjSENS_FORCE, "torque": mujoco.mjtSensor.mjSENS_TORQUE}


@dataclasses.dataclass(frozen=True)
class WristConfig(Config):
    """All values are assumed, for the wrist of a work-class arm. Each holds for every axis."""

    rate: float = setting(100.0, "Hz", above=0)
    force_range: float = setting(2000.0, "N, at which it saturates", above=0)
    force_resolution: float = setting(0.25, "N; 0 for no steps", least=0)
    force_noise: float = setting(1.0, "N, standard deviation of a reading", least=0)
    force_offset: float = setting(10.0, "N, standard deviation at turn-on", least=0)
    force_drift: float = setting(3.0, "N, standard deviation of an error that wanders", least=0)
    torque_range: float = setting(250.0, "N m", above=0)
    torque_resolution: float = setting(0.03, "N m", least=0)
    torque_noise: float = setting(0.05, "N m", least=0)
    torque_offset: float = setting(1.0, "N m", least=0)
    torque_drift: float = setting(0.3, "N m", least=0)
    drift_time: float = setting(120.0, "s over which the drift fades", above=0)


class WristForce(Sensor[WristConfig]):
    """Reads the load on a site's body and on all beyond it, less their weight.

    Args:
        site: The name of a site on the first body beyond the sensor. Readings are in its axes, and
            torques are about it.
        config: Its rate, range and errors.

    Attributes:
        force: (worlds, 3), N.
        torque: (worlds, 3), N m.
        true_load: (worlds, 6), the force and torque at the last reading, without error or limit.
    """

    def __init__(self, site: str, config: WristConfig | None = None) -> None:
        super().__init__(f"{site}.wrist", config or WristConfig())
        self.site = site

    def attach(self, spec: mujoco.MjSpec) -> None:
        find(spec, "site", self.site)
        on_site = mujoco.mjtObj.mjOBJ_SITE
        for name, kind in _SENSORS.items():
            full_name = f"{self.name}.{name}"
            if spec.sensor(full_name) is None:  # a robot's builder and a task may both attach it
                spec.add_sensor(name=full_name, type=kind, objtype=on_site, objname=self.site)

    def bind(self, worlds: Worlds) -> None:
        super().bind(worlds)
        model = worlds.model
        first = sensor_address(model, f"{self.name}.force")
        self._exerted = worlds.field("sensordata")[:, first : first + 6]
        site = index(model, "site", self.site)
        self._position = worlds.field("site_xpos")[:, site]
        self._attitude = worlds.field("site_xquat")[:, site]
        self._carried = subtree_ids(model, model.site_bodyid[site])
        self._masses = worlds.model_field("body_mass")
        self._centres = worlds.field("xipos")
        self._gravity = Gravity(worlds)

        self.true_load = self._array("true_load", (6,))
        self._reading = self._array("reading", (6,))
        self.force, self.torque = np.hsplit(self._reading, 2)
        self._offset = self._array("offset", (6,))
        self._drift = self._array("drift", (6,))

    def tare(self, ids: ArrayLike | None = None) -> None:
        """Take the present reading as zero in some worlds, as an operator does. Drift goes on."""
        chosen = self._worlds.indices(ids)
        self._offset[chosen] -= self._reading[chosen]
        self._reading[chosen] = 0.0

    def advance(self, ids: Ints, dt: float) -> None:
        _read(
            ids,
            dt,
            self.settings,
            self.clock,
            self._exerted,
            self._position,
            self._attitude,
            self._carried,
            self._masses,
            self._centres,
            self._gravity.option,
            self._gravity.flags,
            self._worlds.random.state,
            self._offset,
            self._drift,
            self.true_load,
            self._reading,
        )


@k.helper
def _weight(
    bodies: Ints, masses: Floats, centres: Floats, gravity: k.Vec, about: Floats
) -> tuple[k.Vec, k.Vec]:
    mass = 0.0
    first_moment = ZERO
    for body in bodies:
        mass += masses[body]
        first_moment = k.add(first_moment, k.scale(k.sub(centres[body], about), masses[body]))
    return k.scale(gravity, mass), k.cross(first_moment, gravity)


@k.helper
def _channel(wrist: WristConfig, axis: int) -> tuple[float, float, float, float, float]:
    """Range, resolution, noise, offset and drift, of a force or a torque."""
    if axis < ANGULAR:
        return (
            wrist.force_range,
            wrist.force_resolution,
            wrist.force_noise,
            wrist.force_offset,
            wrist.force_drift,
        )
    return (
        wrist.torque_range,
        wrist.torque_resolution,
        wrist.torque_noise,
        wrist.torque_offset,
        wrist.torque_drift,
    )


@k.kernel
def _read(
    ids: Ints,
    dt: float,
    settings: Settings,
    clock: Floats,
    exerted: Floats,
    position: Floats,
    attitude: Floats,
    carried: Ints,
    masses: Floats,
    centres: Floats,
    gravity: Floats,
    flags: Ints,
    random: Ints,
    offset: Floats,
    drift: Floats,
    load: Floats,
    reading: Floats,
) -> None:
    """MuJoCo reports what the arm exerts on the tool: its weight and its load, reversed."""
    for world in ids:
        wrist: WristConfig = settings[world]
        interval = tick(clock[world], wrist.rate, dt)
        if interval == 0:
            continue
        down = gravity_in(world, gravity, flags)
        weight, moment = _weight(carried, masses[world], centres[world], down, position[world])
        axes = k.quat(attitude[world], 0)
        weighing = (*k.unrotate(axes, weight), *k.unrotate(axes, moment))

        decay = math.exp(-interval / wrist.drift_time)
        for axis in range(6):
            limit, resolution, noise, turn_on, spread = _channel(wrist, axis)
            if math.isinf(interval):
                offset[world, axis] = turn_on * next_normal(random, world)
            drift[world, axis] = wander(drift[world, axis], spread, decay, random, world)
            load[world, axis] = -exerted[world, axis] - weighing[axis]
            error = offset[world, axis] + drift[world, axis] + noise * next_normal(random, world)
            stepped = quantise(load[world, axis] + error, resolution)
            reading[world, axis] = k.clip(stepped, -limit, limit)
