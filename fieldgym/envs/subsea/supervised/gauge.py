"""The loads on whichever plug a job is working on, against what that one can bear."""

import math
from collections.abc import Mapping
from typing import Any

from fieldgym.envs.subsea.damage import DAMAGE_CAUSES, LOADS, DamageGauge, limit_columns
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.worlds import Worlds


class PlugGauge(DamageGauge):
    """For a tool point that lies between the jaws, and for plugs of several connectors.

    Attributes:
        nose: (worlds,), to be written: m from the tool point to the nose, where moments are taken.
        frailty: (worlds, 3), to be written: the task's limits over those of that plug.
        recent: (worlds, 3), the most of `load` times `frailty` since a zero was written here.
    """

    def bind(self, worlds: Worlds) -> None:
        super().bind(worlds)
        self.nose = worlds.array("damage.nose")
        self.frailty = worlds.array("damage.frailty", (len(LOADS),), fill=1.0)
        self.recent = worlds.array("damage.recent", (len(LOADS),))

    def kernel_calls(self) -> list[Call]:
        arrays = (self.nose, self.frailty, self.load, self.peak, self.recent)
        return [prepare(_follow, self._wrist.true_load, *arrays)]

    def shares(self, limits: Any) -> Floats:
        return super().shares(limits) * self.frailty

    def failures(self, limits: Any) -> Mapping[str, Bools]:
        passed = self.recent > limit_columns(limits)
        return dict(zip(DAMAGE_CAUSES, passed.T, strict=True))


@k.kernel
def _follow(
    wrench: Floats, nose: Floats, frailty: Floats, load: Floats, peak: Floats, recent: Floats
) -> None:
    for world in range(len(load)):
        force = k.vec(wrench[world], 0)
        roll, pitch, yaw = k.sub(k.vec(wrench[world], 3), k.cross((nose[world], 0.0, 0.0), force))
        k.put(load[world], 0, (math.hypot(force[1], force[2]), math.hypot(pitch, yaw), abs(roll)))
        for column in range(load.shape[1]):
            now = load[world, column]
            peak[world, column] = max(peak[world, column], now)
            recent[world, column] = max(recent[world, column], now * frailty[world, column])
