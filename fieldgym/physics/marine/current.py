"""An ocean current whose speed and direction are Gauss-Markov processes."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import Config, setting
from fieldgym.sim import kernels as k
from fieldgym.sim.streams import next_normal
from fieldgym.sim.worlds import Part, Worlds

__all__ = ["Current", "CurrentConfig"]


@dataclasses.dataclass(frozen=True)
class CurrentConfig(Config):
    speed: float = setting(0.0, "m/s, mean", least=0)
    heading: float = setting(0.0, "rad from +x towards +y, mean")
    elevation: float = setting(0.0, "rad above the horizontal, mean")
    spread: tuple[float, float, float] = setting(
        (0, 0, 0), "standard deviations of those three", least=0
    )
    correlation_time: float = setting(4.0, "s over which a gust fades", above=0)
    max_speed: float = setting(5.0, "m/s", least=0)


class Current(Part):
    """The water's velocity in the world frame, as `velocity` (worlds, 3). It updates before `Water`."""

    def __init__(self, config: CurrentConfig | None = None) -> None:
        self._config = config or CurrentConfig()

    def bind(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self.velocity = worlds.array("current.velocity", (3,))
        self._value = worlds.array("current.value", (3,))
        self._mean = worlds.array("current.mean", (3,), keep=True)
        self._gusts = worlds.array("current.gusts", (5,), keep=True)
        self.configure(self._config)

    def configure(
        self, config: CurrentConfig, ids: ArrayLike | None = None, mean: ArrayLike | None = None
    ) -> None:
        """Restart the current in some worlds. `mean` gives each its own speed, heading and elevation."""
        chosen = self._worlds.indices(ids)
        self._mean[chosen] = (
            (config.speed, config.heading, config.elevation) if mean is None else mean
        )
        # The exact discrete form of the process, so that its statistics do not depend on the time step.
        decay = math.exp(-self._worlds.timestep / config.correlation_time)
        self._gusts[chosen] = (
            *np.multiply(config.spread, math.sqrt(1 - decay**2)),
            decay,
            config.max_speed,
        )
        self.reset(chosen)

    def reset(self, ids: np.ndarray) -> None:
        self._value[ids] = self._mean[ids]
        _advance(
            ids,
            False,
            self._mean,
            self._gusts,
            self._worlds.random.state,
            self._value,
            self.velocity,
        )

    def update(self) -> None:
        worlds = self._worlds
        _advance(
            worlds.all,
            True,
            self._mean,
            self._gusts,
            worlds.random.state,
            self._value,
            self.velocity,
        )


@k.kernel
def _advance(
    ids: Any, gust: bool, mean: Any, gusts: Any, random: Any, value: Any, velocity: Any
) -> None:
    for i in ids:
        if gust:
            if gusts[i, 0] == 0 and gusts[i, 1] == 0 and gusts[i, 2] == 0:
                continue
            for c in range(3):
                if gusts[i, c] > 0:
                    kick = gusts[i, c] * next_normal(random, i)
                    value[i, c] = mean[i, c] + (value[i, c] - mean[i, c]) * gusts[i, 3] + kick
        speed = value[i, 0] = k.clip(value[i, 0], 0.0, gusts[i, 4])
        level = speed * math.cos(value[i, 2])
        velocity[i, 0] = level * math.cos(value[i, 1])
        velocity[i, 1] = level * math.sin(value[i, 1])
        velocity[i, 2] = speed * math.sin(value[i, 2])
