"""An ocean current whose speed and direction are Gauss-Markov processes."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.streams import next_normal
from fieldgym.sim.worlds import KernelPart, Part, Worlds

__all__ = ["Current", "CurrentConfig"]

# The three processes, as columns of their values, their means and their `gusts`.
_SPEED, _HEADING, _ELEVATION = range(3)
# The further columns of `gusts`.
_DECAY, _MAX_SPEED = 3, 4


@dataclasses.dataclass(frozen=True)
class CurrentConfig(Config):
    """The mean of a current, and how it wanders about that."""

    speed: float = setting(0.0, "m/s, mean", least=0)
    heading: float = setting(0.0, "rad from +x towards +y, mean")
    elevation: float = setting(0.0, "rad above the horizontal, mean")
    spread: tuple[float, float, float] = setting(
        (0, 0, 0), "standard deviations of those three", least=0
    )
    correlation_time: float = setting(4.0, "s over which a gust fades", above=0)
    max_speed: float = setting(5.0, "m/s", least=0)


class Flow(Part):
    """The motion of the water, as the parts that it pushes on read it.

    Attributes:
        velocity: (worlds, 3), m/s in the world's axes.
        acceleration: (worlds, 3), m/s^2, or `None` if the flow changes too slowly for it to count.
    """

    velocity: Floats
    acceleration: Floats | None = None


class Current(Flow, KernelPart):
    """The water's motion, which is the same everywhere in a world. It updates before `Water`.

    Args:
        config: Its mean and its gusts. The default is still water.

    Attributes:
        velocity: (worlds, 3), m/s in the world's axes.
    """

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
        """Restart the current in some worlds. Later resets keep these settings.

        Args:
            config: The new mean and gusts.
            ids: The worlds, or `None` for all.
            mean: (len(ids), 3), each world's own speed, heading and elevation, in place of the
                config's.
        """
        chosen = self._worlds.indices(ids)
        if mean is None:
            mean = (config.speed, config.heading, config.elevation)
        self._mean[chosen] = mean
        # The exact discrete form of the process, whose statistics do not depend on the time step.
        decay = math.exp(-self._worlds.timestep / config.correlation_time)
        kicks = np.multiply(config.spread, math.sqrt(1 - decay**2))
        self._gusts[chosen] = (*kicks, decay, config.max_speed)
        self.reset(chosen)

    def reset(self, ids: Ints) -> None:
        self._value[ids] = self._mean[ids]
        _restart(ids, self._gusts, self._value, self.velocity)

    def kernel_calls(self) -> list[Call]:
        return [
            prepare(
                _gust,
                self._mean,
                self._gusts,
                self._worlds.random.state,
                self._value,
                self.velocity,
            )
        ]


def flow_for(part: Part, current: Flow | None, worlds: Worlds) -> Floats:
    """(worlds, 3), the live velocity of the water around a part. Without a current it is zero."""
    if current is None:
        return np.zeros((worlds.count, 3))
    if current not in worlds.parts[: worlds.parts.index(part)]:
        user = type(part).__name__
        kind = type(current).__name__
        raise InputError(f"bind the {kind} as well, and before the {user} that uses it")
    return current.velocity


def acceleration_of(current: Flow | None) -> Floats | None:
    """(worlds, 3), the live acceleration of a bound flow, or `None` if there is none to feel."""
    return None if current is None else current.acceleration


@k.helper
def _set_velocity(value: Floats, max_speed: float, velocity: Floats) -> None:
    speed = k.clip(value[_SPEED], 0.0, max_speed)
    value[_SPEED] = speed
    horizontal = speed * math.cos(value[_ELEVATION])
    velocity[0] = horizontal * math.cos(value[_HEADING])
    velocity[1] = horizontal * math.sin(value[_HEADING])
    velocity[2] = speed * math.sin(value[_ELEVATION])


@k.kernel
def _restart(ids: Ints, gusts: Floats, value: Floats, velocity: Floats) -> None:
    for world in ids:
        _set_velocity(value[world], gusts[world, _MAX_SPEED], velocity[world])


@k.kernel
def _gust(mean: Floats, gusts: Floats, random: Ints, value: Floats, velocity: Floats) -> None:
    for world in range(len(mean)):
        steady = True
        for process in range(3):
            if gusts[world, process] > 0:
                steady = False
                kick = gusts[world, process] * next_normal(random, world)
                remembered = (value[world, process] - mean[world, process]) * gusts[world, _DECAY]
                value[world, process] = mean[world, process] + remembered + kick
        if not steady:
            _set_velocity(value[world], gusts[world, _MAX_SPEED], velocity[world])
