"""The skin's soft layer against an elastic bed's closed forms, and against Coulomb's limit.

The closed forms are those of K. L. Johnson, Contact Mechanics (1985), section 4.3.
"""

import math
from collections.abc import Iterator

import mujoco
import numpy as np

from fieldgym.physics import bind, skin
from fieldgym.validate import Check, holds, within

_BED = 150e3 / 0.003  # Pa/m, of the default layer
_PAD = (0.02, 0.02, 0.005)  # m, half-sizes
_PITCH = 0.002  # m
_FRICTION = 0.5
_BALL_RADIUS = 0.03  # m
_BALL = f'size="{_BALL_RADIUS}"'
_BLOCK = 'type="box" size="0.03 0.03 0.03"'
_TILT = 0.5  # degrees
_DRAG = 1e4  # N s/m, so that a large pull gives a steady, slow slide


def layer_checks(timestep: float) -> Iterator[Check]:
    """Every check of the layer, at a time step (s)."""
    flat = _pressed(_BLOCK, 5.0, timestep)
    unevenness = 100 * float(np.abs(flat.force / flat.force.mean() - 1).max())
    yield Check("a flat press: the farthest taxel from the mean", unevenness, 0.0, 2.0, "%")
    yield within("a flat press: the taxels' sum", float(flat.force.sum()), 5.0, 0.01, "N")

    for load in (2.0, 8.0):
        ball = _pressed(_BALL, load, timestep)
        mean_square = float(ball.force[0] @ (ball.positions[:, :2] ** 2).sum(axis=1)) / load
        felt = 1000 * math.sqrt(3 * mean_square)
        radius = 1000 * (4 * load * _BALL_RADIUS / (math.pi * _BED)) ** 0.25
        yield within(f"the radius of a ball's disc under {load:g} N", felt, radius, 0.03, "mm")

    tilted = _pressed(f'{_BLOCK} euler="0 {_TILT} 0"', 20.0, timestep)
    slope, _ = np.polyfit(tilted.positions[:, 0], tilted.force[0] / _PITCH**2, 1)
    expected = _BED * math.tan(math.radians(_TILT))
    name = f"the gradient under a tilt of {_TILT:g} degrees"
    yield within(name, float(slope) / 1e6, expected / 1e6, 0.02, "kPa/mm")

    held = _pressed(_BALL, 10.0, timestep, pull=3.0)
    yield within("shear under a pull that holds", float(held.shear[..., 0].sum()), 3.0, 0.01, "N")
    middle_sticks = not held.slipping[0, held.force.argmax()]
    yield holds("its rim slips, and its middle sticks", middle_sticks and held.slipping.any())
    sliding = _pressed(_BALL, 10.0, timestep, pull=_DRAG * 0.001)
    ratios = sliding.shear[sliding.force > 0][:, 0] / sliding.force[sliding.force > 0]
    worst = float(ratios[np.abs(ratios - _FRICTION).argmax()])
    yield within("shear over load while sliding, at the worst taxel", worst, _FRICTION, 0.02, "")


def _pressed(shape: str, load: float, timestep: float, pull: float = 0.0) -> skin.Skin:
    """A pad under a shape 60 mm high, which is pressed down and pulled along x, both in newtons."""
    drag = _DRAG if pull > _FRICTION * load else 20
    spec = mujoco.MjSpec.from_string(
        f"""<mujoco><option gravity="0 0 0" cone="elliptic" impratio="50" timestep="{timestep}"/>
          <default><geom friction="{_FRICTION}" solimp="0.99 0.99 0.001"/></default>
          <worldbody>
            <body name="pad"><geom type="box" size="{" ".join(map(str, _PAD))}"/></body>
            <body pos="0 0 0.0352">
              <joint type="slide" axis="0 0 -1" damping="100"/>
              <joint type="slide" axis="1 0 0" damping="{drag}" armature="{drag / 100}"/>
              <geom {shape} mass="1"/>
            </body>
          </worldbody></mujoco>"""
    )
    pad = skin.Skin([skin.Patch("pad", skin.box_grid(_PAD, _PITCH, "+z"), skin.Layer())])
    pad.attach(spec)
    data = mujoco.MjData(spec.compile())
    worlds = bind(data, pad)
    for forces in ((load, 0.0), (load, pull)):
        data.qfrc_applied[:] = forces
        worlds.step(round(0.4 / timestep))
    return pad
