"""How hard things hit each other, measured at every physics step."""

import math
from collections.abc import Sequence
from typing import Any

import mujoco

from fieldgym.sim import kernels as k
from fieldgym.sim.specs import add_contact_sensor, find, sensor_address
from fieldgym.sim.worlds import Part, Worlds

_SMOOTHING = 0.05  # s; a contact's first-step force depends on the time step, and its average over this does not


class ImpactGauge(Part):
    """The net contact force between some bodies and an obstacle, each with all its descendants.

    `force` (worlds,) is the largest of the bodies' forces, smoothed; `peak` is its highest value since the reset.
    """

    def __init__(self, name: str, bodies: Sequence[str], obstacle: str) -> None:
        self._name, self._bodies, self._obstacle = name, bodies, obstacle

    def attach(self, spec: mujoco.MjSpec) -> None:
        for body in self._bodies:
            first, second = (
                ("subtree", find(spec, "body", name).name) for name in (self._obstacle, body)
            )
            add_contact_sensor(spec, f"{self._name}/{body}", first, second)

    def bind(self, worlds: Worlds) -> None:
        first = sensor_address(worlds.model, f"{self._name}/{self._bodies[0]}")
        self._readings = worlds.field("sensordata")[:, first : first + 3 * len(self._bodies)]
        self._weight = 1 - math.exp(-worlds.timestep / _SMOOTHING)
        self.force, self.peak = (
            worlds.array(f"{self._name}.force"),
            worlds.array(f"{self._name}.peak"),
        )

    def update(self) -> None:
        _follow(self._readings, self._weight, self.force, self.peak)


@k.kernel
def _follow(readings: Any, weight: float, force: Any, peak: Any) -> None:
    for i in range(len(force)):
        largest = 0.0
        for start in range(0, readings.shape[1], 3):
            largest = max(largest, k.norm(k.vec(readings[i], start)))
        force[i] += weight * (largest - force[i])
        peak[i] = max(peak[i], force[i])
