"""The loads that bend, twist and shear a plug or an arm, against what these can bear."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldgym.envs.subsea.wrist import WristSensor
from fieldgym.physics.mating.gauge import ImpactGauge
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.worlds import KernelPart, Worlds

#: The columns of the gauge's arrays, which are also the names of the limits.
LOADS = ("side_force", "bending", "twist")

DAMAGE_CAUSES = {
    "side_load": "the force across the plug's axis passed `limits.side_force`",
    "bent": "the moment across that axis passed `limits.bending`",
    "twisted": "the moment about it passed `limits.twist`",
}
HELD_PLUG_CAUSES = {
    **DAMAGE_CAUSES,
    "yanked": "a locked plug was pulled with more than `latch.unmating_force`",
}


class DamageGauge(KernelPart):
    """Follows the wrist's true load at every physics step. It updates after the wrist.

    Attributes:
        load: (worlds, 3), each of `LOADS` now, in N or N m.
        peak: (worlds, 3), their highest values since the reset.
    """

    def __init__(self, wrist: WristSensor) -> None:
        self._wrist = wrist

    def bind(self, worlds: Worlds) -> None:
        self.load = worlds.array("damage.load", (len(LOADS),))
        self.peak = worlds.array("damage.peak", (len(LOADS),))

    def kernel_calls(self) -> list[Call]:
        return [prepare(_follow, self._wrist.true_load, self.load, self.peak)]

    def shares(self, limits: Any) -> Floats:
        """(worlds, 3): each load over its limit. `limits` is a task's `episode.limits`."""
        return self.load / limit_columns(limits)

    def failures(self, limits: Any) -> Mapping[str, Bools]:
        """For each of `DAMAGE_CAUSES`, (worlds,): whether that limit has been passed."""
        passed = self.peak > limit_columns(limits)
        return dict(zip(DAMAGE_CAUSES, passed.T, strict=True))


class AxialGauge(KernelPart):
    """Follows the force along a held plug. It updates after the wrist and the impact gauge.

    A locked plug hangs in its latch and touches nothing, so the impact gauge would miss a push on
    it. This raises that gauge's readings to the push that the wrist bears.

    Attributes:
        peak_pull: (worlds,), the most N since the reset.
    """

    def __init__(self, wrist: WristSensor, impact: ImpactGauge) -> None:
        self._wrist = wrist
        self._impact = impact

    def bind(self, worlds: Worlds) -> None:
        self.peak_pull = worlds.array("damage.peak_pull")

    def kernel_calls(self) -> list[Call]:
        impact = self._impact
        load = self._wrist.true_load
        return [prepare(_follow_axis, load, impact.force, impact.peak, self.peak_pull)]


def limit_columns(limits: Any) -> Floats:
    """(worlds, 3): a task's `episode.limits`, in the order of `LOADS`."""
    return np.column_stack([limits.side_force, limits.bending, limits.twist])


@k.kernel
def _follow(wrench: Floats, load: Floats, peak: Floats) -> None:
    for world in range(len(load)):
        _, left, up = k.vec(wrench[world], 0)
        roll, pitch, yaw = k.vec(wrench[world], 3)
        k.put(load[world], 0, (math.hypot(left, up), math.hypot(pitch, yaw), abs(roll)))
        for column in range(load.shape[1]):
            peak[world, column] = max(peak[world, column], load[world, column])


@k.kernel
def _follow_axis(wrench: Floats, impact: Floats, peak_impact: Floats, peak_pull: Floats) -> None:
    for world in range(len(wrench)):
        pull = wrench[world, 0]
        impact[world] = max(impact[world], -pull)
        peak_impact[world] = max(peak_impact[world], impact[world])
        peak_pull[world] = max(peak_pull[world], pull)
