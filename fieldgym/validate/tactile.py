"""The skin and the iCub's hand against reference values.

Spreads and taxel forces follow from the Gazebo plugin of 2103simon/icub_haptic_exploration_environment,
and fingertip positions from the iCub 2.5's URDF.
"""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from fieldgym.envs.tactile.ycb import ycb_object
from fieldgym.physics import Worlds, bind, skin
from fieldgym.robots.icub import arm_spec
from fieldgym.validate import Check, holds, within

_FORCES = (0.5, 1.0, 2.0, 4.0)  # N
_SPREADS = {  # mm
    ("fingertip", "linear"): (0.3125, 0.625, 1.25, 2.5),
    ("fingertip", "exponential"): (1.4458, 2.0554, 2.4209, 2.4975),
    ("fingertip", "sigmoid"): (0.1186, 0.2980, 1.25, 2.4550),
    ("palm", "exponential"): (1.7506, 2.7351, 3.6, 3.96),
}
_AT_3_MM = (0.1704, 0.5871, 1.3624, 2.7887)  # N
_TIPS = {  # mm in the right hand's frame, with all joints at 0
    "thumb": (18.5, -87.1, -0.1),
    "index": (81.2, -30.1, -10.4),
    "middle": (84.4, -7.6, -11.6),
    "ring": (80.2, 15.8, -17.9),
    "little": (71.6, 30.5, -16.3),
}
_KINEMATIC_TIP = 0.0168  # m along the last phalanx
_BOTTLE = (
    "((1 4 6 4) (-0.00365 0.004325 0.0) (0.0 0.0 -4.0) (0.0 0.0 0.0) (-0.0024 0.0037 0.0) (0.0 0.0 1.0) "
    "(99 102 103 104) 20.0)"
)
_PLATE = """<mujoco><worldbody>
  <body name="plate"><geom type="box" size="0.08 0.08 0.01" pos="0 0 -0.01"/></body>
</worldbody></mujoco>"""


def checks(timestep: float | None = None, cases: Path | None = None) -> Iterator[Check]:
    step = timestep or 0.01
    for (part, law), widths in _SPREADS.items():
        spread = dataclasses.replace(skin.FINGERTIP if part == "fingertip" else skin.PALM, law=law)  # type: ignore[arg-type]
        for force, width in zip(_FORCES, widths, strict=True):
            yield Check(
                f"{part} spread, {law}, {force:g} N", 1000 * spread.width(force), width, 1e-3, "mm"
            )
    yield from _peak_forces(step)
    yield from _resting_weights(step)
    yield from _palm(step)
    yield from _fingertips()
    yield from _bottle(step)


def _bound(spec: mujoco.MjSpec, part: skin.Skin, timestep: float) -> tuple[Any, Worlds]:
    spec.option.timestep = timestep
    part.attach(spec)
    data = mujoco.MjData(spec.compile())
    return data, bind(data, part)


def _run(world: Worlds, seconds: float) -> None:
    world.step(round(seconds / world.timestep))


def _peak_forces(timestep: float) -> Iterator[Check]:
    """A ball of each weight lies 3 mm from a taxel."""
    for force, expected in zip(_FORCES, _AT_3_MM, strict=True):
        spec = mujoco.MjSpec.from_string(_PLATE)
        ball = spec.worldbody.add_body(pos=(0.003, 0, 0.01))
        ball.add_freejoint()
        ball.add_geom(size=(0.01, 0, 0), mass=force / 9.81)
        part = skin.Skin([skin.Patch("plate", skin.Taxels([(0, 0, 0)], (0, 0, 1)))], mode="peak")
        _run(_bound(spec, part, timestep)[1], 1.0)
        yield Check(f"fingertip taxel 3 mm from {force:g} N", part.force[0, 0], expected, 1e-3, "N")


def _resting_weights(timestep: float) -> Iterator[Check]:
    for name in ("012_strawberry", "005_tomato_soup_can", "009_gelatin_box", "011_banana"):
        spec, resting = mujoco.MjSpec.from_string(_PLATE.replace("0.08", "0.11")), ycb_object(name)
        resting.add_to(spec)
        taxels = skin.box_grid((0.11, 0.11, 0.01), 0.005, "+z").moved((0, 0, -0.01))
        part = skin.Skin([skin.Patch("plate", taxels, skin.PALM)])
        _run(_bound(spec, part, timestep)[1], 1.0)
        yield within(
            f"taxels under {name} sum to its weight",
            part.force.sum(),
            9.81 * resting.mass,
            0.01,
            "N",
        )


def _palm(timestep: float) -> Iterator[Check]:
    """A frictionless ball rides on the hand's own palm, on two servos, and is pressed by a third motor."""
    spec = arm_spec()
    spec.option.gravity = 0, 0, 0
    carriage = spec.body("hand").add_body(mass=0.01, inertia=(1e-6,) * 3, explicitinertial=True)
    probe = carriage.add_body(pos=(0, 0, 0.003))
    probe.add_geom(size=(0.003, 0, 0), mass=0.01, contype=4, condim=1, priority=1)
    for axis, name in zip(np.eye(3), "xyz", strict=True):
        joint = (probe if name == "z" else carriage).add_joint(
            name=name, type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis
        )
        joint.damping[0], joint.armature = 5.0, 0.05
        motor = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        if name != "z":
            motor.set_to_position(200)
    part = skin.Skin([skin.Patch("hand", skin.icub_palm(), skin.PALM)], events=skin.Events())
    data, world = _bound(spec, part, timestep)
    data.joint("elbow").qpos = data.actuator("elbow").ctrl = data.act[3] = 1.0

    for name, start, end in (("across", (-5, -19), (-5, 21)), ("along", (0, 12), (-35, 12))):
        data.ctrl[-3:] = start[0] / 1000, start[1] / 1000, -0.5
        _run(world, 0.5)
        errors = []
        for target in np.linspace(start, end, 50) / 1000:
            data.ctrl[-3:-1] = target
            _run(world, 0.04)
            under = data.joint("x").qpos[0], data.joint("y").qpos[0], 0.0
            found = [
                np.linalg.norm(np.subtract(contact.cop, under))
                for contact in skin.find_contacts(part)
            ]
            errors.append(max(found, default=np.inf))
        yield Check(
            f"worst centre of pressure, 0.5 N slid {name} the palm",
            1000 * max(errors),
            0.0,
            1.0,
            "mm",
        )

    data.ctrl[-3:] = -0.012, 0.009, 0.01
    _run(world, 0.5)
    on, off = part.on.sum(), part.off.sum()
    for force in 4 * np.sin(np.linspace(0, np.pi, 100)):
        data.ctrl[-1] = 0.01 - force
        _run(world, 0.02)
    _run(world, 0.3)
    on, off = part.on.sum() - on, part.off.sum() - off
    yield holds("a 4 N press gives over 20 on spikes", on > 20)
    yield Check("off spikes after the release, against the on spikes", float(off), float(on), 1.0)


def _fingertips() -> Iterator[Check]:
    for side, mirror in (("right", 1), ("left", -1)):
        data = mujoco.MjData(arm_spec(side).compile())
        mujoco.mj_kinematics(data.model, data)
        hand = data.body("hand")
        for finger, (x, y, z) in _TIPS.items():
            phalanx = data.body(f"{finger}3")
            tip = (
                phalanx.xpos + _KINEMATIC_TIP * phalanx.xmat[::3] - hand.xpos
            ) @ hand.xmat.reshape(3, 3)
            error = float(np.linalg.norm(1000 * tip - (x, y, mirror * z)))
            yield Check(f"{side} {finger} tip, from the URDF's", error, 0.0, 0.2, "mm")


def _bottle(timestep: float) -> Iterator[Check]:
    yield holds(
        "the Bottle example round-trips", skin.to_bottle(skin.from_bottle(_BOTTLE)) == _BOTTLE
    )
    points = np.array([(0.1, 6.2, 0), (0.1, 1.2, 0), (-4.9, 1.2, 0), (-4.9, 6.2, 0)]) / 1000
    patch = skin.Patch("plate", skin.Taxels(points, (0, 0, 1), (99, 102, 103, 104)))
    part = skin.Skin([patch], link=skin.Link(body_part=4, number=6, skin_part=4))
    _bound(mujoco.MjSpec.from_string(_PLATE), part, timestep)
    part.force[0] = np.array([10, 10, 20, 40]) / 20
    yield holds(
        "the example's four readings give its text",
        skin.to_bottle(skin.find_contacts(part)) == _BOTTLE,
    )
