"""What the latch and the gauge need of a user's model. Each need that is not met is named."""

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Bools
from fieldgym.sim.specs import subtree_ids
from fieldgym.sim.worlds import Worlds


def require_one_timestep(worlds: Worlds, part: str) -> None:
    """Refuse a batch whose worlds have time steps of their own."""
    own = worlds.own_values("opt.timestep")
    if own is not None and np.any(own != worlds.timestep):
        raise InputError(f"{part} needs the model's own opt.timestep in every world")


def require_own_frame(plug: mujoco.MjsBody) -> None:
    """Refuse a plug whose frame the compiler would move to its centre of mass."""
    if plug.bodies:
        return  # the compiler aligns only bodies without children
    for joint in plug.joints:
        aligned = joint.align == mujoco.mjtAlignFree.mjALIGNFREE_TRUE
        if joint.align == mujoco.mjtAlignFree.mjALIGNFREE_AUTO:
            aligned = plug.compiler.alignfree
        if joint.type == mujoco.mjtJoint.mjJNT_FREE and aligned:
            raise InputError(
                f"alignfree would move the frame of plug {plug.name!r}: "
                'give its free joint align="false"'
            )


def can_touch(model: mujoco.MjModel, sensor: int) -> bool:
    """Whether MuJoCo can ever make a contact between the two sides of a contact sensor."""
    first = _geoms_of(model, model.sensor_objtype[sensor], model.sensor_objid[sensor])
    second = _geoms_of(model, model.sensor_reftype[sensor], model.sensor_refid[sensor])
    for one, other in ((first, second), (second, first)):
        if np.any(one[model.pair_geom1] & other[model.pair_geom2]):
            return True  # an explicit <pair> passes every filter
    return any(
        _passes_filters(model, int(one), int(other))
        for one in np.flatnonzero(first)
        for other in np.flatnonzero(second)
    )


def _geoms_of(model: mujoco.MjModel, kind: int, number: int) -> Bools:
    """(geoms,): which geoms belong to one side of a contact sensor."""
    if kind == mujoco.mjtObj.mjOBJ_GEOM:
        return np.arange(model.ngeom) == number
    if kind == mujoco.mjtObj.mjOBJ_XBODY:
        return np.isin(model.geom_bodyid, subtree_ids(model, number))
    return model.geom_bodyid == number


def _passes_filters(model: mujoco.MjModel, one: int, other: int) -> bool:
    """MuJoCo's rules for which two geoms it tests for contact."""
    forwards = model.geom_contype[one] & model.geom_conaffinity[other]
    backwards = model.geom_contype[other] & model.geom_conaffinity[one]
    if not (forwards or backwards):
        return False

    low, high = sorted(int(body) for body in model.geom_bodyid[[one, other]])
    if (low << 16) + high in model.exclude_signature:
        return False

    first, second = model.body_weldid[[low, high]]
    if first == second:
        return False
    first_parent, second_parent = model.body_weldid[model.body_parentid[[first, second]]]
    parent_and_child = first == second_parent or second == first_parent
    both_move = first != 0 and second != 0
    filtering = not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT
    return not (parent_and_child and both_move and filtering)
