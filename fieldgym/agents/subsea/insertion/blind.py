"""The insertion policy for a robot without the wrist's sensor."""

import numpy as np

from fieldgym.agents.subsea.insertion.feeling import Search
from fieldgym.agents.subsea.insertion.servo import Senses
from fieldgym.agents.subsea.observer import LoadObserver
from fieldgym.envs.core.engine import Engine
from fieldgym.sim.arrays import Floats


class OnEstimatedLoads(Search):
    """The law of `Blind`, for an observation whose loads a `LoadObserver` has filled in."""

    name = "blind"


class Blind(OnEstimatedLoads):
    """Feels by the joints' lag behind their commands, and never reads `force` or `torque`."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._observer = LoadObserver(engine, self.kind.bar - self.kind.nose, self.memory)

    def senses(self, seen: dict[str, Floats]) -> Senses:
        position = seen["socket_position"]
        gap = position[:, :1] - self.kind.travel
        return super().senses(seen | self._observer.feel(seen, gap, nose=np.zeros_like(position)))
