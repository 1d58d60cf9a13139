"""An irregular sea, and the motion and pressure of the water under it, by linear wave theory."""

import dataclasses
import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.physics.marine.current import Flow, flow_for
from fieldgym.physics.marine.floating import FloatingBody
from fieldgym.physics.marine.wave_spectrum import BAND_EDGES, band_amplitudes, wave_number
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.streams import next_normal, next_uniform
from fieldgym.sim.worlds import Part, Worlds

__all__ = ["WaveConfig", "WaveFlow", "Waves"]

#: A typical significant height in m and peak period in s, by sea state, for the North Atlantic.
SEA_STATES = {
    0: (0.0, 7.5),
    2: (0.3, 7.5),
    3: (0.88, 7.5),
    4: (1.88, 8.8),
    5: (3.25, 9.7),
    6: (5.0, 12.4),
}

_BREAKING_HEIGHT = 0.6  # of the water's depth, for a significant height
# The sum over waves is taken this often, and interpolated. A wave of 4 s loses 0.2% by that.
_REFRESH = 0.1  # s
_CLOCK_ROUNDING = 1e-9  # s
_FAINT = 16.0  # a wave that has faded by this many powers of e is left out of the sum

# The columns of one wave. The last is exp(-2 k h), by which the seabed is felt at the surface.
_AMPLITUDE, _FREQUENCY, _NUMBER, _ALONG_X, _ALONG_Y, _PHASE, _SEABED_ECHO = range(7)
# The columns of a sample of the water: its velocity, its acceleration and its pressure head.
_VELOCITY, _ACCELERATION, _HEAD, _SAMPLE_SIZE = 0, 3, 6, 7
# The columns of a flow's clock: the time since the reset, and that of its earlier sample.
_NOW, _SAMPLED = range(2)


@dataclasses.dataclass(frozen=True)
class WaveConfig(Config):
    """A sea with a JONSWAP spectrum. At a height of 0 it is calm."""

    height: float = setting(0.0, "m, significant: the mean of the highest third", least=0)
    period: float = setting(8.0, "s at the spectrum's peak", least=2, most=30)
    peakedness: float = setting(3.3, "JONSWAP's gamma; 1 is a fully developed sea", least=1, most=7)
    heading: float = setting(0.0, "rad from +x towards +y, in which the waves travel")
    spread: float = setting(0.4, "rad, standard deviation of their headings; assumed", least=0)
    water_depth: float = setting(30.0, "m from the mean surface to the seabed", least=0.1)

    @classmethod
    def of_sea_state(cls, sea_state: int, water_depth: float = 30.0) -> Self:
        """The typical waves of `sea_state` 0, or 2 to 6, in `water_depth` m of water."""
        if sea_state not in SEA_STATES:
            raise InputError(f"the sea state must be 0, or 2 to 6, got {sea_state!r}")
        height, period = SEA_STATES[sea_state]
        return cls(height=height, period=period, water_depth=water_depth)

    def check(self) -> None:
        if self.height > _BREAKING_HEIGHT * self.water_depth:
            raise InputError(
                f"waves of height {self.height:g} m break in a water_depth of "
                f"{self.water_depth:g} m: keep the height within {_BREAKING_HEIGHT:.0%} of it"
            )


class Waves(Part):
    """A sea of 40 waves, drawn afresh at each reset. It acts on a body through a `WaveFlow`.

    Args:
        config: Its spectrum and depth. The default is calm.
        seabed: m, the z of the seabed in the world.

    Attributes:
        surface: (worlds,), m: the z of the mean surface.
    """

    def __init__(self, config: WaveConfig | None = None, seabed: float = 0.0) -> None:
        self._config = config or WaveConfig()
        self.seabed = float(seabed)

    def bind(self, worlds: Worlds) -> None:
        self._worlds = worlds
        bands = len(BAND_EDGES) - 1
        self.components = worlds.array("waves.components", (bands, _SEABED_ECHO + 1), keep=True)
        self.surface = worlds.array("waves.surface", keep=True)
        self._shape = worlds.array("waves.shape", (3,), keep=True)
        self.configure(self._config)

    def configure(
        self, config: WaveConfig, ids: ArrayLike | None = None, heading: ArrayLike | None = None
    ) -> None:
        """Draw a new sea in some worlds. Later resets keep these settings.

        Args:
            config: The new spectrum and depth.
            ids: The worlds, or `None` for all.
            heading: (len(ids),), rad: each world's own, in place of the config's.
        """
        chosen = self._worlds.indices(ids)
        self.components[chosen, :, _AMPLITUDE] = config.height * band_amplitudes(config.peakedness)
        self.surface[chosen] = self.seabed + config.water_depth
        self._shape[chosen] = (config.heading, config.spread, 2 * math.pi / config.period)
        if heading is not None:
            self._shape[chosen, 0] = heading
        self.reset(chosen)

    def reset(self, ids: Ints) -> None:
        random = self._worlds.random.state
        _draw(ids, BAND_EDGES, self._shape, self.surface, self.seabed, random, self.components)

    def sample(self, world: int, points: ArrayLike, times: ArrayLike) -> tuple[Floats, ...]:
        """The water of one world anywhere, at any time. It changes nothing.

        Args:
            world: Its index.
            points: (..., 3), m in the world. One above the mean surface is taken to lie in it.
            times: s since the reset, which broadcast against the points.

        Returns:
            The velocity (..., 3) in m/s, the acceleration (..., 3) in m/s^2, and the waves' share
            of the pressure (...,) in m of water. At the surface, the last is its height.
        """
        self._worlds.require_index(world)
        x, y, z = np.moveaxis(np.asarray(points, float), -1, 0)
        events = np.stack(np.broadcast_arrays(x, y, z, times), axis=-1)
        rows = events.reshape(-1, 4)
        samples = _sample_all(self.components[world], self.surface[world], self.seabed, rows)
        samples = samples.reshape(*events.shape[:-1], _SAMPLE_SIZE)
        return samples[..., :_ACCELERATION], samples[..., _ACCELERATION:_HEAD], samples[..., _HEAD]


class WaveFlow(Flow):
    """The water at a floating body: waves and current together. Give it to parts as their current.

    The waves are taken to be much longer than the body and all that it carries. Bind it after its
    `Waves` and its current, and before the parts that use it.

    Args:
        waves: The sea.
        body: The name of a body with a free joint.
        current: The current, if any.

    Attributes:
        velocity: (worlds, 3), m/s in the world's axes.
        acceleration: (worlds, 3), m/s^2.
        head: (worlds,), the waves' share of the pressure, in m of water.
    """

    acceleration: Floats

    def __init__(self, waves: Waves, body: str, current: Flow | None = None) -> None:
        self.waves = waves
        self.body = body
        self._current = current
        self._bound_to: Worlds | None = None

    def is_bound_to(self, worlds: Worlds) -> bool:
        return self._bound_to is worlds

    def bind(self, worlds: Worlds) -> None:
        if self.waves not in worlds.parts[: worlds.parts.index(self)]:
            raise InputError("bind the Waves as well, and before the WaveFlow that uses them")
        self._worlds = self._bound_to = worlds
        self._pose = FloatingBody(worlds, self.body).pose
        self._steady = flow_for(self, self._current, worlds)
        name = f"{self.body}.flow"
        self.velocity = worlds.array(f"{name}.velocity", (3,))
        self.acceleration = worlds.array(f"{name}.acceleration", (3,))
        self.head = worlds.array(f"{name}.head")
        self._clock = worlds.array(f"{name}.clock", (2,))
        self._samples = worlds.array(f"{name}.samples", (2, _SAMPLE_SIZE))

    def reset(self, ids: Ints) -> None:
        self.start(ids)

    def start(self, ids: ArrayLike | None = None) -> None:
        """Read the water afresh in some worlds, whose body was placed or whose sea was changed."""
        chosen = self._worlds.indices(ids)
        self._clock[chosen, _SAMPLED] = -np.inf
        self._follow(chosen, 0.0)

    def update(self) -> None:
        self._follow(self._worlds.all, self._worlds.timestep)

    def _follow(self, ids: Ints, dt: float) -> None:
        _follow(
            ids,
            dt,
            self.waves.components,
            self.waves.surface,
            self.waves.seabed,
            self._pose,
            self._steady,
            self._clock,
            self._samples,
            self.velocity,
            self.acceleration,
            self.head,
        )


@k.kernel
def _draw(
    ids: Ints,
    edges: Floats,
    shapes: Floats,
    surface: Floats,
    seabed: float,
    random: Ints,
    components: Floats,
) -> None:
    for world in ids:
        mean_heading, spread, peak_frequency = k.vec(shapes[world], 0)
        water_depth = surface[world] - seabed
        for band in range(len(edges) - 1):
            # Anywhere in its band, so that the sea never repeats.
            ratio = edges[band] + (edges[band + 1] - edges[band]) * next_uniform(random, world)
            heading = mean_heading + spread * next_normal(random, world)
            wave = components[world, band]
            wave[_FREQUENCY] = ratio * peak_frequency
            wave[_NUMBER] = wave_number(wave[_FREQUENCY], water_depth)
            wave[_ALONG_X] = math.cos(heading)
            wave[_ALONG_Y] = math.sin(heading)
            wave[_PHASE] = 2 * math.pi * next_uniform(random, world)
            wave[_SEABED_ECHO] = math.exp(-2 * wave[_NUMBER] * water_depth)


@k.helper
def _sum_waves(
    waves: Floats, surface: float, seabed: float, point: Floats, time: float, sample: Floats
) -> None:
    """The hyperbolic functions of depth are written as exponentials, which cannot overflow."""
    depth = k.clip(surface - point[2], 0.0, surface - seabed)
    velocity = (0.0, 0.0, 0.0)
    acceleration = (0.0, 0.0, 0.0)
    head = 0.0
    for band in range(len(waves)):
        wave = waves[band]
        fading = wave[_NUMBER] * depth
        if fading > _FAINT or wave[_AMPLITUDE] == 0:
            break  # the later waves are shorter still
        direct = math.exp(-fading)
        reflected = wave[_SEABED_ECHO] / direct
        frequency = wave[_FREQUENCY]
        orbit = wave[_AMPLITUDE] * frequency / (1 - wave[_SEABED_ECHO])
        along_x = orbit * (direct + reflected) * wave[_ALONG_X]
        along_y = orbit * (direct + reflected) * wave[_ALONG_Y]
        upward = orbit * (direct - reflected)

        distance = wave[_ALONG_X] * point[0] + wave[_ALONG_Y] * point[1]
        angle = wave[_NUMBER] * distance - frequency * time + wave[_PHASE]
        cosine = math.cos(angle)
        sine = math.sin(angle)
        velocity = k.add(velocity, (along_x * cosine, along_y * cosine, upward * sine))
        turning = (along_x * sine, along_y * sine, -upward * cosine)
        acceleration = k.add(acceleration, k.scale(turning, frequency))
        head += wave[_AMPLITUDE] * (direct + reflected) / (1 + wave[_SEABED_ECHO]) * cosine
    k.put(sample, _VELOCITY, velocity)
    k.put(sample, _ACCELERATION, acceleration)
    sample[_HEAD] = head


@k.kernel
def _sample_all(waves: Floats, surface: float, seabed: float, events: Floats) -> Floats:
    samples = np.empty((len(events), _SAMPLE_SIZE))
    for row in range(len(events)):
        _sum_waves(waves, surface, seabed, events[row], events[row, 3], samples[row])
    return samples


@k.helper
def _between(samples: Floats, column: int, share: float) -> float:
    return samples[0, column] + share * (samples[1, column] - samples[0, column])


@k.kernel
def _follow(
    ids: Ints,
    dt: float,
    components: Floats,
    surface: Floats,
    seabed: float,
    pose: Floats,
    steady: Floats,
    clock: Floats,
    samples: Floats,
    velocity: Floats,
    acceleration: Floats,
    head: Floats,
) -> None:
    for world in ids:
        now = clock[world, _NOW]
        ends = samples[world]
        if now - clock[world, _SAMPLED] > 2 * _REFRESH:  # at a start, both samples are stale
            clock[world, _SAMPLED] = now - _REFRESH
            _sum_waves(components[world], surface[world], seabed, pose[world], now, ends[1])
        if now - clock[world, _SAMPLED] > _REFRESH - _CLOCK_ROUNDING:
            clock[world, _SAMPLED] += _REFRESH
            for column in range(_SAMPLE_SIZE):
                ends[0, column] = ends[1, column]
            later = clock[world, _SAMPLED] + _REFRESH
            _sum_waves(components[world], surface[world], seabed, pose[world], later, ends[1])

        share = (now - clock[world, _SAMPLED]) / _REFRESH
        for axis in range(3):
            velocity[world, axis] = steady[world, axis] + _between(ends, _VELOCITY + axis, share)
            acceleration[world, axis] = _between(ends, _ACCELERATION + axis, share)
        head[world] = _between(ends, _HEAD, share)
        clock[world, _NOW] += dt
