"""How hard things hit each other, measured at every physics step."""

import math
from collections.abc import Sequence

import mujoco

from fieldgym.io.errors import InputError
from fieldgym.physics.mating import requirements
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.model_fields import require_flags
from fieldgym.sim.specs import add_contact_sensor, find, sensor_address
from fieldgym.sim.worlds import KernelPart, Worlds

# A contact's first-step force depends on the time step, and its average over this does not.
_SMOOTHING = 0.05  # s


def smoothing_share(timestep: float) -> float:
    """The share of the way to a new load that its average moves in a step of `timestep` s."""
    return 1 - math.exp(-timestep / _SMOOTHING)


class ImpactGauge(KernelPart):
    """The net contact force between some bodies and an obstacle, each with all its descendants.

    Args:
        name: the prefix of the gauge's sensors and arrays.
        bodies: the bodies to watch.
        obstacle: the body that they must not hit. "world" is everything.

    Attributes:
        force: (worlds,), N, the largest of the bodies' forces, smoothed.
        peak: (worlds,), N, its highest value since the reset.
    """

    def __init__(self, name: str, bodies: Sequence[str], obstacle: str) -> None:
        if isinstance(bodies, str) or not bodies:
            raise InputError("bodies must be a list of at least one name")
        if len({*bodies, obstacle}) <= len(bodies):
            raise InputError(f"gauge {name!r} names a body twice among its bodies and obstacle")
        self._name = name
        self._bodies = tuple(bodies)
        self._obstacle = obstacle

    def attach(self, spec: mujoco.MjSpec) -> None:
        for name in (self._obstacle, *self._bodies):
            find(spec, "body", name)
        for body in self._bodies:
            add_contact_sensor(
                spec, f"{self._name}/{body}", ("subtree", self._obstacle), ("subtree", body)
            )

    def bind(self, worlds: Worlds) -> None:
        first = sensor_address(worlds.model, f"{self._name}/{self._bodies[0]}")
        require_flags(worlds, "ImpactGauge", "sensor")
        requirements.require_one_timestep(worlds, "ImpactGauge")
        self._readings = worlds.field("sensordata")[:, first : first + 3 * len(self._bodies)]
        self._weight = smoothing_share(worlds.timestep)
        self.force = worlds.array(f"{self._name}.force")
        self.peak = worlds.array(f"{self._name}.peak")

    def kernel_calls(self) -> list[Call]:
        return [prepare(_follow, self._readings, self._weight, self.force, self.peak)]


@k.kernel
def _follow(readings: Floats, weight: float, force: Floats, peak: Floats) -> None:
    """Move `force` towards the largest of a world's readings, (worlds, 3 * bodies)."""
    for i in range(len(force)):
        largest = 0.0
        for start in range(0, readings.shape[1], 3):
            largest = max(largest, k.norm(k.vec(readings[i], start)))
        force[i] += weight * (largest - force[i])
        peak[i] = max(peak[i], force[i])
