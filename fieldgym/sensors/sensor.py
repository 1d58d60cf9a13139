"""What all sensors share: settings for each world, a clock, and errors that wander."""

import dataclasses
import math
import weakref
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fieldgym.io.config import Config
from fieldgym.io.errors import InputError
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.streams import next_normal
from fieldgym.sim.worlds import Part, Worlds

#: (worlds,), each world's settings. In a kernel, one entry has the attributes of its config.
Settings = NDArray[np.void]

#: The columns of a sensor's clock, in s: the age of its reading when the coming physics step ends,
#: and the time between its last two readings, which is 0 unless this update took one.
AGE, INTERVAL = range(2)
_CYCLE = 2  # the last column: how much of the wait for the next reading has passed

_NEVER_READ = (math.inf, 0.0, 1.0)
_CLOCK_ROUNDING = 1e-9

ConfigT = TypeVar("ConfigT", bound=Config)

_names_in_use: weakref.WeakKeyDictionary[Worlds, set[str]] = weakref.WeakKeyDictionary()


class Sensor(Part, Generic[ConfigT]):
    """A part that takes readings at a rate of its own, before a physics step.

    After a reset it switches on at the first step, and draws the errors that last an episode.

    Args:
        name: What snapshots call its memory.
        config: Its settings. Those that are not fixed can differ between worlds.

    Attributes:
        settings: (worlds,), a record of each world's settings.
    """

    def __init__(self, name: str, config: ConfigT) -> None:
        self.name = name
        self.config = config

    def bind(self, worlds: Worlds) -> None:
        self._worlds = worlds
        taken = _names_in_use.setdefault(worlds, set())
        if self.name in taken:
            raise InputError(f"two sensors are called {self.name!r}: bind one")
        taken.add(self.name)
        numbers = _numbers(self.config)
        table = np.tile(np.array(list(numbers.values())), (worlds.count, 1))
        # By name, so that a snapshot still fits when the sensor has gained a setting.
        for column, (name, value) in enumerate(numbers.items()):
            worlds.remember(f"own.{self.name}.setting.{name}", table[:, column], value)
        self.settings: Settings = table.view([(name, float) for name in numbers])[:, 0]
        self.clock = self._array("clock", (3,), _NEVER_READ)

    def configure(self, config: ConfigT, ids: ArrayLike | None = None) -> None:
        """Give some worlds new settings, which later resets keep. The sensor switches on anew.

        Args:
            config: The settings.
            ids: The worlds, or `None` for all.
        """
        if not isinstance(config, type(self.config)):
            expected = type(self.config).__name__
            raise InputError(f"{self.name} takes a {expected}, got {config!r:.80}")
        for name in _fixed_names(type(config)):
            if vars(config)[name] != vars(self.config)[name]:
                raise InputError(f"the {name} of {self.name} is fixed: make a new one to change it")
        chosen = self._worlds.indices(ids)
        self.settings[chosen] = tuple(_numbers(config).values())
        self.clock[chosen] = _NEVER_READ

    def start(self, ids: ArrayLike | None = None) -> None:
        """Switch on anew in some worlds, and take a first reading now.

        Call it once the state is written and `worlds.forward` has run, so that a first observation
        has a reading, and so that a jump of the state is not taken for motion.
        """
        chosen = self._worlds.indices(ids)
        self.clock[chosen] = _NEVER_READ
        self.advance(chosen, 0.0)

    def update(self) -> None:
        self.advance(self._worlds.all, self._worlds.timestep)

    def advance(self, ids: Ints, dt: float) -> None:
        """Take a reading in those of these worlds where one is due, and let `dt` s pass."""
        raise NotImplementedError

    def _array(self, name: str, shape: tuple[int, ...] = (), fill: ArrayLike = 0.0) -> np.ndarray:
        """Memory for each world, of the type of `fill`."""
        return self._worlds.array(f"{self.name}.{name}", shape, np.asarray(fill).dtype, fill)


def _fixed_names(kind: type[Config]) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.metadata.get("fixed")]


def _numbers(config: Config) -> dict[str, float]:
    values = {field.name: vars(config)[field.name] for field in dataclasses.fields(config)}
    return {name: float(value) for name, value in values.items() if isinstance(value, int | float)}


@k.helper
def tick(clock: Floats, rate: float, dt: float) -> float:
    """Run one world's clock. Returns 0 unless a reading is due, and then the s since the last one.

    For the first reading that is infinite. A reading is taken at most once in a physics step.
    """
    clock[INTERVAL] = 0.0
    if clock[_CYCLE] > 1 - _CLOCK_ROUNDING:
        clock[INTERVAL] = clock[AGE]
        clock[AGE] = 0.0
        clock[_CYCLE] -= 1.0
    clock[AGE] += dt
    clock[_CYCLE] += min(rate * dt, 1.0)
    return clock[INTERVAL]


@k.kernel
def due_worlds(ids: Ints, dt: float, rates: Floats, clock: Floats) -> Ints:
    """Run these worlds' clocks, and return those in which a reading is due.

    It is for sensors that cast rays, whose kernels have too many arguments to call at every step.
    """
    due = np.empty(len(ids), np.int64)
    count = 0
    for world in ids:
        if tick(clock[world], rates[world], dt) > 0:
            due[count] = world
            count += 1
    return due[:count]


@k.helper
def wander(value: float, spread: float, decay: float, random: Ints, world: int) -> float:
    """The next value of a Gauss-Markov process, in its exact discrete form.

    `decay` is exp(-interval / correlation time). At 0, as for a first reading, the value is drawn
    afresh with the standard deviation `spread`.
    """
    kick = spread * math.sqrt(1 - decay**2) * next_normal(random, world)
    return value * decay + kick if decay > 0 else kick


@k.helper
def normal_vector(spread: float, random: Ints, world: int) -> tuple[float, float, float]:
    x = next_normal(random, world)
    y = next_normal(random, world)
    z = next_normal(random, world)
    return k.scale((x, y, z), spread)


@k.helper
def quantise(value: float, step: float) -> float:
    """The nearest multiple of `step`, or the value itself if that is 0."""
    return np.rint(value / step) * step if step > 0 else value
