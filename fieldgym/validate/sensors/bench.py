"""Small scenes on which sensors are tried, in many worlds at once."""

from collections.abc import Callable

import mujoco
import numpy as np

from fieldgym.sim.arrays import Floats
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.worlds import Part, Worlds

GRAVITY = 9.81  # m/s^2
ALTITUDE = 3.0  # m of the floating body
MASS = 100.0  # kg

_SCENE = """<mujoco><worldbody>
  <geom type="plane" size="0 0 1" contype="0" conaffinity="0"/>
  <body name="rov" pos="0 0 {altitude}" gravcomp="{gravcomp}">
    <freejoint/>
    <geom type="box" size="0.3 0.2 0.1" mass="{mass}" contype="0" conaffinity="0"/>
    {carried}
  </body>
  {around}
</worldbody></mujoco>"""


def floating(carried: str = "", around: str = "", weightless: bool = True) -> mujoco.MjSpec:
    """The body "rov" over a flat seabed at z = 0, with MJCF for its load and its surroundings."""
    return mujoco.MjSpec.from_string(
        _SCENE.format(
            altitude=ALTITUDE, mass=MASS, gravcomp=int(weightless), carried=carried, around=around
        )
    )


def batch(spec: mujoco.MjSpec, count: int, timestep: float, *parts: Part) -> BatchWorlds:
    spec.option.timestep = timestep
    for part in parts:
        part.attach(spec)
    return BatchWorlds.of(spec.compile(), count, 1, parts)


def record(
    worlds: Worlds,
    read: Callable[[], np.ndarray],
    samples: int,
    period: float,
    moving: bool = False,
) -> Floats:
    """(samples, worlds, ...): a reading every `period` s. Unless `moving`, only the parts run."""
    rows = []
    steps = 0
    for sample in range(1, samples + 1):
        while steps < round(sample * period / worlds.timestep):
            steps += 1
            if moving:
                worlds.step()
            else:
                worlds.update()
        rows.append(np.array(read(), float))
    return np.array(rows)


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def on_steps(rate: float, timestep: float) -> float:
    """The nearest rate in Hz whose readings are a whole number of physics steps apart."""
    return 1 / (timestep * max(round(1 / (rate * timestep)), 1))
