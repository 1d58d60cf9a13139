"""The gripper's jaws: driven by the agent, or fixed on a plug's bar."""

import math

import mujoco
import numpy as np

from fieldgym.envs.subsea.equipment import Gripper
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.worlds import Worlds


class Jaws:
    """Jaws whose speed is commanded.

    Attributes:
        angle: (worlds,), live, rad open.
    """

    def __init__(self, worlds: Worlds, gripper: Gripper) -> None:
        model = worlds.model
        actuator = model.actuator(gripper.actuator)
        first = model.joint(gripper.joints[0]).qposadr[0]
        self._open_angle = gripper.open_angle
        self._angles = worlds.field("qpos")[:, first : first + len(gripper.joints)]
        self.angle = self._angles[:, 0]
        self._speed = worlds.field("ctrl")[:, actuator.id]
        self._target = worlds.field("act")[:, actuator.actadr[0]]
        self._opening_effort = worlds.field("actuator_force")[:, actuator.id]
        self._top_speed = actuator.ctrlrange[1]
        self._max_lead = actuator.forcerange[1] / actuator.gainprm[0]

        # The two jaws share the actuator's torque, and the friction of both holds the plug.
        pad = model.geom(gripper.pads[0])
        #: N of pull at which a plug slips from the jaws.
        self.hold_limit = float(pad.friction[0] * actuator.forcerange[1] / pad.pos[0])

    def open(self, ids: Ints) -> None:
        """Start some worlds with the jaws open."""
        self._angles[ids] = self._open_angle
        self._target[ids] = self._open_angle

    def drive(self, share: Floats) -> None:
        """Command (worlds,) shares of the top speed. Positive opens."""
        self._speed[...] = share * self._top_speed
        # Keep a stalled servo's target within reach of its full effort, so that it lets go at once.
        lowest = self.angle - self._max_lead
        highest = self.angle + self._max_lead
        self._target[...] = np.clip(self._target, lowest, highest)

    def observe(self) -> Floats:
        """(worlds, 2): rad open, and N m of closing effort."""
        return np.column_stack([self.angle, -self._opening_effort])


def fix_jaws(spec: mujoco.MjSpec, gripper: Gripper) -> None:
    """Make the jaws rigid with the palm, at the angle at which they grip a bar."""
    spec.delete(spec.actuator(gripper.actuator))
    spec.delete(spec.equality(gripper.actuator))
    for name in gripper.joints:
        joint = spec.joint(name)
        finger = joint.parent
        roll = finger.alt.euler[0]
        opening = math.degrees(gripper.grip_angle)
        # One jaw is the other turned over, so it opens the opposite way.
        finger.alt.euler = (roll, 0, -opening if roll else opening)
        finger.alt.type = mujoco.mjtOrientation.mjORIENTATION_EULER
        spec.delete(joint)
