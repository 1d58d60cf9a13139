"""What the marine parts read of a model: a floating body's state, and the gravity of each world."""

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import Call
from fieldgym.sim.specs import find, free_joint
from fieldgym.sim.worlds import SingleWorld, Worlds

STANDARD_GRAVITY = 9.81  # m/s^2, MuJoCo's default

#: Where the attitude starts in a free joint's `qpos`.
ATTITUDE = 3
#: Where the angular half starts in a twist or a wrench.
ANGULAR = 3
#: The zero vector, for kernels.
ZERO = (0.0, 0.0, 0.0)

_GRAVITY_OFF = int(mujoco.mjtDisableBit.mjDSBL_GRAVITY)


def require_own_frame(spec: mujoco.MjSpec, name: str) -> None:
    """Check that a body exists, and that compiling will leave its frame where the file has it."""
    body = find(spec, "body", name)
    for joint in body.joints:
        if joint.type != mujoco.mjtJoint.mjJNT_FREE or body.bodies:
            continue
        by_default = joint.align == mujoco.mjtAlignFree.mjALIGNFREE_AUTO
        asked = joint.align == mujoco.mjtAlignFree.mjALIGNFREE_TRUE
        if asked or (by_default and body.compiler.alignfree):
            raise InputError(
                f"body {name!r} has an aligned free joint, so MuJoCo would turn the axes that its "
                'coefficients are given in: write <freejoint align="false"/>'
            )


class FloatingBody:
    """Live views of a body with a free joint.

    Attributes:
        id: Its index in the model.
        address: Where its joint starts in `qpos`.
        dofs: Its joint's entries of `qvel`.
        pose: (worlds, 7), its position and attitude in the world.
        twist: (worlds, 6), its origin's velocity in the world's axes, then its spin in its own.
    """

    def __init__(self, worlds: Worlds, name: str) -> None:
        self._worlds = worlds
        self.id, self.address, first_dof = free_joint(worlds.model, name)
        self.dofs = slice(first_dof, first_dof + 6)
        self.pose = worlds.field("qpos")[:, self.address : self.address + 7]
        self.twist = worlds.field("qvel")[:, self.dofs]

    def applied_wrench(self) -> Floats:
        """(worlds, 6), to which parts add force and torque: world axes, at the centre of mass."""
        return self._worlds.forces_on(self.id)[:, self.id]

    def model_field(self, name: str) -> Floats:
        """Each world's value, for this body, of a field such as "body_mass"."""
        return self._worlds.model_field(name)[:, self.id]


class Gravity:
    """Each world's own gravity, and the flag that switches it off.

    Attributes:
        option: (worlds, 3), m/s^2, whatever the flag says.
    """

    def __init__(self, worlds: Worlds) -> None:
        self._plain_options = worlds.model.opt if isinstance(worlds, SingleWorld) else None
        if self._plain_options is None:
            self.option = worlds.model_field("opt.gravity")
            self._flags = worlds.model_field("opt.disableflags").reshape(worlds.count)
        else:
            self.option = self._plain_options.gravity[None]
            self._flags = np.zeros(1, np.int32)

    @property
    def flags(self) -> Ints:
        """(worlds,), MuJoCo's disable flags. A kernel passes them to `gravity_in`."""
        if self._plain_options is not None:  # a plain model has no live view of a scalar
            self._flags[0] = self._plain_options.disableflags
        return self._flags

    def refreshing(self) -> list[Call]:
        """What must run before a prepared kernel that reads `flags`."""
        return [] if self._plain_options is None else [lambda: self.flags]

    def acting(self, ids: Ints) -> Floats:
        """(len(ids), 3), m/s^2: the gravity that acts in these worlds."""
        switched_on = (self.flags[ids] & _GRAVITY_OFF) == 0
        return self.option[ids] * switched_on[:, None]


@k.helper
def gravity_in(world: int, option: Floats, flags: Ints) -> tuple[float, float, float]:
    """The gravity that acts in one world, from a `Gravity`'s two arrays."""
    return ZERO if flags[world] & _GRAVITY_OFF else k.vec(option[world], 0)
