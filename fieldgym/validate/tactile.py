"""The skin and the iCub's hand against reference values.

Spreads and taxel forces follow from the Gazebo plugin of
2103simon/icub_haptic_exploration_environment, and fingertip positions from the iCub 2.5's URDF.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import mujoco
import numpy as np

from fieldgym.envs.tactile.ycb import ycb_object
from fieldgym.physics import bind, skin
from fieldgym.robots.icub import arm_spec
from fieldgym.sim.pose import Pose
from fieldgym.validate import Check, holds, within
from fieldgym.validate._soft_layer import layer_checks

_TIMESTEP = 0.01  # s, the tasks' own
_GRAVITY = 9.81  # m/s^2
_UP = (0, 0, 1)

_FORCES = (0.5, 1.0, 2.0, 4.0)  # N
_SPREADS = {  # mm, under each of those forces
    ("fingertip", "linear"): (0.3125, 0.625, 1.25, 2.5),
    ("fingertip", "exponential"): (1.4458, 2.0554, 2.4209, 2.4975),
    ("fingertip", "sigmoid"): (0.1186, 0.2980, 1.25, 2.4550),
    ("palm", "exponential"): (1.7506, 2.7351, 3.6, 3.96),
}
_AT_3_MM = (0.1704, 0.5871, 1.3624, 2.7887)  # N on a fingertip's taxel, likewise

_RESTING_MASSES = {  # kg, from the YCB set's own table (Calli and others, 2015)
    "012_strawberry": 0.018,
    "005_tomato_soup_can": 0.349,
    "009_gelatin_box": 0.097,
    "011_banana": 0.066,
}
_PLATE_HALF_SIZES = (0.11, 0.11, 0.01)  # m
_PLATE_CENTRE = (0, 0, -0.01)  # m, so that its top is z = 0

_SLIDES = {  # m in the hand's frame, from edge to edge of the palm's skin
    "across": ((-0.005, -0.019), (-0.005, 0.021)),
    "along": ((0.0, 0.012), (-0.035, 0.012)),
}
_SLIDE_FORCE = 0.5  # N
_PRESS_AT = (-0.012, 0.009)  # m
_PRESS_FORCE = 4.0  # N
_LIFT_OFF = -0.01  # N, which draws the probe away

_TIPS = {  # mm in the right hand's frame, with all joints at 0
    "thumb": (18.5, -87.1, -0.1),
    "index": (81.2, -30.1, -10.4),
    "middle": (84.4, -7.6, -11.6),
    "ring": (80.2, 15.8, -17.9),
    "little": (71.6, 30.5, -16.3),
}
_KINEMATIC_TIP = (0.0168, 0, 0)  # m in the last phalanx's frame

_BOTTLE = (
    "((1 4 6 4) (-0.00365 0.004325 0.0) (0.0 0.0 -4.0) (0.0 0.0 0.0) (-0.0024 0.0037 0.0) "
    "(0.0 0.0 1.0) (99 102 103 104) 20.0)"
)
# The taxels and readings that it stands for.
_BOTTLE_IDS = (99, 102, 103, 104)
_BOTTLE_POSITIONS = np.array([(0.1, 6.2, 0), (0.1, 1.2, 0), (-4.9, 1.2, 0), (-4.9, 6.2, 0)]) / 1000
_BOTTLE_FORCES = (0.5, 0.5, 1.0, 2.0)  # N


def checks(timestep: float | None = None, cases: Path | None = None) -> Iterator[Check]:
    """Every check of the skin and the hand.

    Args:
        timestep: s per physics step, by default the tasks' own.
        cases: not used, since these checks read no file.
    """
    timestep = timestep or _TIMESTEP
    yield from layer_checks(timestep)
    yield from _spreads()
    yield from _peak_forces(timestep)
    yield from _resting_weights(timestep)
    probe = _PalmProbe(timestep)
    yield from _slides(probe)
    yield from _press(probe)
    yield from _fingertips()
    yield from _bottle(timestep)


class _Rig:
    """A model with a skin, ready to run."""

    def __init__(self, spec: mujoco.MjSpec, part: skin.Skin, timestep: float) -> None:
        spec.option.timestep = timestep
        part.attach(spec)
        self.skin = part
        self.data = mujoco.MjData(spec.compile())
        self._worlds = bind(self.data, part)

    def run(self, seconds: float) -> None:
        self._worlds.step(round(seconds / self._worlds.timestep))


class _PalmProbe(_Rig):
    """A frictionless ball that two servos move over the hand's own palm, and a motor presses."""

    def __init__(self, timestep: float) -> None:
        spec = arm_spec()
        spec.option.gravity = (0, 0, 0)
        hand = spec.body("hand")
        carriage = hand.add_body(mass=0.01, inertia=(1e-6, 1e-6, 1e-6), explicitinertial=True)
        ball = carriage.add_body(pos=(0, 0, 0.003))
        palm_contact_bit = 4
        ball.add_geom(size=(0.003, 0, 0), mass=0.01, contype=palm_contact_bit, condim=1, priority=1)
        _add_slide(spec, carriage, "x", (1, 0, 0)).set_to_position(200)
        _add_slide(spec, carriage, "y", (0, 1, 0)).set_to_position(200)
        _add_slide(spec, ball, "z", _UP)

        palm = skin.Patch("hand", skin.icub_palm(), skin.PALM)
        super().__init__(spec, skin.Skin([palm], events=skin.Events()), timestep)
        # A straight elbow is outside its limits.
        elbow = self.data.actuator("elbow")
        self.data.joint("elbow").qpos = 1.0
        self.data.act[self.data.model.actuator_actadr[elbow.id]] = 1.0
        elbow.ctrl = 1.0

    def push(self, at: tuple[float, float], force: float, seconds: float) -> None:
        """Send the ball to a place (m) on the palm, and press it down with a force (N)."""
        x, y = at
        self.data.actuator("x").ctrl = x
        self.data.actuator("y").ctrl = y
        self.data.actuator("z").ctrl = -force
        self.run(seconds)

    def pressure_error(self) -> float:
        """How far (m) the worst centre of pressure is from the ball. Infinite if there is none."""
        under_ball = (self.data.joint("x").qpos[0], self.data.joint("y").qpos[0], 0.0)
        contacts = skin.find_contacts(self.skin)
        return max((math.dist(contact.cop, under_ball) for contact in contacts), default=math.inf)


def _add_slide(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, name: str, axis: tuple[float, float, float]
) -> mujoco.MjsActuator:
    joint = body.add_joint(name=name, type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis, armature=0.05)
    joint.damping[0] = 5.0
    return spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)


def _plate() -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    plate = spec.worldbody.add_body(name="plate")
    plate.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=_PLATE_HALF_SIZES, pos=_PLATE_CENTRE)
    return spec


def _spreads() -> Iterator[Check]:
    shipped = {"fingertip": skin.FINGERTIP, "palm": skin.PALM}
    for (pad, law), widths in _SPREADS.items():
        spread = shipped[pad].merged({"law": law})
        for force, expected in zip(_FORCES, widths, strict=True):
            name = f"{pad} spread, {law}, {force:g} N"
            yield Check(name, 1000 * spread.width(force), expected, 1e-3, "mm")


def _peak_forces(timestep: float) -> Iterator[Check]:
    """A ball of each weight lies 3 mm from a taxel."""
    patch = skin.Patch("plate", skin.Taxels([(0, 0, 0)], _UP))
    for force, expected in zip(_FORCES, _AT_3_MM, strict=True):
        spec = _plate()
        ball = spec.worldbody.add_body(pos=(0.003, 0, 0.01))
        ball.add_freejoint()
        ball.add_geom(size=(0.01, 0, 0), mass=force / _GRAVITY)
        rig = _Rig(spec, skin.Skin([patch], mode="peak"), timestep)
        rig.run(1.0)
        name = f"fingertip taxel 3 mm from {force:g} N"
        yield Check(name, rig.skin.force.item(), expected, 1e-3, "N")


def _resting_weights(timestep: float) -> Iterator[Check]:
    taxels = skin.box_grid(_PLATE_HALF_SIZES, 0.005, "+z").moved(_PLATE_CENTRE)
    patch = skin.Patch("plate", taxels, skin.PALM)
    for name, mass in _RESTING_MASSES.items():
        spec = _plate()
        resting = ycb_object(name)
        resting.add_to(spec)
        rig = _Rig(spec, skin.Skin([patch]), timestep)
        rig.run(1.0)
        felt = float(rig.skin.force.sum())
        weight = _GRAVITY * mass
        yield within(f"taxels under {name} sum to its weight", felt, weight, 0.01, "N")


def _slides(probe: _PalmProbe) -> Iterator[Check]:
    for way, (start, end) in _SLIDES.items():
        probe.push(start, _SLIDE_FORCE, 0.5)
        worst = 0.0
        for place in np.linspace(start, end, 50):
            probe.push(place, _SLIDE_FORCE, 0.04)
            worst = max(worst, probe.pressure_error())
        name = f"worst centre of pressure, {_SLIDE_FORCE:g} N slid {way} the palm"
        yield Check(name, 1000 * worst, 0.0, 1.0, "mm")


def _press(probe: _PalmProbe) -> Iterator[Check]:
    probe.push(_PRESS_AT, _LIFT_OFF, 0.5)
    on_before = probe.skin.on.sum()
    off_before = probe.skin.off.sum()
    for force in _PRESS_FORCE * np.sin(np.linspace(0, np.pi, 100)):
        probe.push(_PRESS_AT, force + _LIFT_OFF, 0.02)
    probe.run(0.3)
    on = float(probe.skin.on.sum() - on_before)
    off = float(probe.skin.off.sum() - off_before)
    yield holds(f"a {_PRESS_FORCE:g} N press gives over 20 on spikes", on > 20)
    yield Check("off spikes after the release, against the on spikes", off, on, 1.0)


def _fingertips() -> Iterator[Check]:
    for side, mirror in (("right", 1), ("left", -1)):
        data = mujoco.MjData(arm_spec(side).compile())
        mujoco.mj_kinematics(data.model, data)
        poses = Pose(data.xpos, data.xquat)
        hand = poses[data.body("hand").id]
        for finger, (x, y, z) in _TIPS.items():
            phalanx = poses[data.body(f"{finger}3").id]
            tip = hand.locate(phalanx.apply(_KINEMATIC_TIP))
            error = math.dist(1000 * tip, (x, y, mirror * z))
            yield Check(f"{side} {finger} tip, from the URDF's", error, 0.0, 0.2, "mm")


def _bottle(timestep: float) -> Iterator[Check]:
    rewritten = skin.to_bottle(skin.from_bottle(_BOTTLE))
    yield holds("the Bottle example round-trips", rewritten == _BOTTLE)

    patch = skin.Patch("plate", skin.Taxels(_BOTTLE_POSITIONS, _UP, _BOTTLE_IDS), skin.PALM)
    right_hand = skin.Link(body_part=4, number=6, skin_part=4)
    rig = _Rig(_plate(), skin.Skin([patch], link=right_hand), timestep)
    rig.skin.force[0] = _BOTTLE_FORCES
    written = skin.to_bottle(skin.find_contacts(rig.skin))
    yield holds("the example's four readings give its text", written == _BOTTLE)
