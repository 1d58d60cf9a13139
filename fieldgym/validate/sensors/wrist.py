"""The wrist sensor against statics, and against the statistics of its errors."""

import math
from collections.abc import Iterator

import mujoco
import numpy as np

from fieldgym.sensors.wrist import WristConfig, WristForce
from fieldgym.sim.arrays import Floats
from fieldgym.validate import Check, holds, within
from fieldgym.validate.sensors.bench import batch, record, rms

# A tool of 8 kg in two pieces. The site's x is the world's y, and its y is the world's -x.
_TOOL = """<mujoco><worldbody><body name="arm"><joint type="slide" axis="1 0 0"/>
  <geom size="0.1" mass="1e6"/>
  <body name="palm"><site name="wrist" euler="0 0 90"/><geom size="0.05" pos="0.1 0 0" mass="5"/>
    <body name="finger" pos="0.3 0 0"><geom size="0.02" mass="3"/></body>
  </body>
</body></worldbody></mujoco>"""
_ERRORS = ("resolution", "noise", "offset", "drift")
_FLAWLESS = {f"{kind}_{error}": 0 for kind in ("force", "torque") for error in _ERRORS}


def _readings(config: WristConfig, load: float, seconds: int, timestep: float) -> Floats:
    """(seconds, worlds, 6), while `load` N press the finger down."""
    wrist = WristForce("wrist", config)
    worlds = batch(mujoco.MjSpec.from_string(_TOOL), 512, timestep, wrist)
    worlds.field("xfrc_applied")[:, worlds.model.body("finger").id, 2] = -load
    worlds.forward()
    return record(worlds, lambda: np.hstack([wrist.force, wrist.torque]), seconds, 1.0)


def checks(timestep: float) -> Iterator[Check]:
    config = WristConfig(rate=10.0, drift_time=4.0)
    flawless = config.merged(_FLAWLESS)
    reading = _readings(flawless, 50.0, 1, timestep)[0, 0]
    yield within("wrist: a load of 50 N, less the tool's weight", reading[2], -50.0, 1e-6, "N")
    yield within("wrist: its torque at 0.3 m, in the site's axes", reading[3], 15.0, 1e-6, "N m")
    overloaded = _readings(config, 3000.0, 1, timestep)[..., 2].mean()
    yield within("wrist: reading under 3000 N", overloaded, -config.force_range, 1e-9, "N")

    force, torque = np.split(_readings(config, 0.0, 5, timestep), 2, axis=2)
    rounding = config.force_resolution / math.sqrt(12)
    expected = math.hypot(config.force_offset, config.force_drift, config.force_noise, rounding)
    yield within("wrist: error of force, without load", rms(force), expected, 0.05, "N")
    expected = math.hypot(config.torque_offset, config.torque_drift, config.torque_noise)
    yield within("wrist: error of torque", rms(torque), expected, 0.05, "N m")
    drifted = config.force_drift * math.sqrt(1 - math.exp(-1))
    expected = math.sqrt(2) * math.hypot(drifted, config.force_noise, rounding)
    change = rms(force[4] - force[0])
    yield within("wrist: change of force over one drift_time", change, expected, 0.05, "N")
    steps = np.unique(force) / config.force_resolution
    in_steps = np.array_equal(steps, steps.round()) and np.diff(steps).min() == 1
    yield holds("wrist: forces come in steps of its resolution", in_steps)
