"""How far a held plug has come into its socket: its errors, its stage, and the potential."""

import math

import numpy as np

from fieldgym.envs.subsea.base import NEAR
from fieldgym.physics.mating import State
from fieldgym.robots.connectors import Kind
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints

_FIXED = int(State.FIXED)

# The weights of the potential.
_DEPTH_WEIGHT = 6  # per m from the seat
_LATERAL_WEIGHT = 10  # per m off the axis
_ANGLE_WEIGHT = 4  # per rad
_CAPTURE_WEIGHT = 2  # for the whole dwell
_ENTRY_WEIGHT = 3  # for the whole way from the mouth to the seat
_SEARCH_WEIGHT = 4  # for the last few centimetres to the axis
_SQUARENESS_WEIGHT = 16  # per rad, since a bore takes far less tilt than DAVE's socket


@k.kernel
def errors_of(plug: Floats, nose: float, seat: float) -> Floats:
    """How far plugs are from being mated.

    Args:
        plug: (worlds, 7), position and quaternion in the socket's frame.
        nose: m along the plug's axis.
        seat: m along the socket's axis, of a mated plug.

    Returns:
        (3, worlds): the plug's m from its seat, its nose's m from the axis, and its rad from the
        socket's attitude.
    """
    errors = np.empty((3, len(plug)))
    for world in range(len(plug)):
        position = k.vec(plug[world], 0)
        attitude = k.quat(plug[world], 3)
        _, nose_y, nose_z = k.add(position, k.rotate(attitude, (nose, 0.0, 0.0)))
        errors[0, world] = position[0] - seat
        errors[1, world] = math.hypot(nose_y, nose_z)
        errors[2, world] = k.norm(k.to_rotvec(attitude))
    return errors


@k.kernel
def potential_of(
    errors: Floats, capture: Floats, state: Ints, push: Floats, mating_force: Floats
) -> Floats:
    """(worlds,). `errors` is from `errors_of`; the rest is the latch's, (worlds, 1)."""
    potential = np.empty(len(state))
    for world in range(len(state)):
        depth, lateral, angle = k.vec(errors[:, world], 0)
        misfit = (
            _DEPTH_WEIGHT * abs(depth)
            + _LATERAL_WEIGHT * lateral
            + _ANGLE_WEIGHT * angle
            + math.tanh(lateral / NEAR)
        )
        needed = max(mating_force[world, 0], 1.0)  # it may be zero
        locking = 1.0 if state[world, 0] == _FIXED else min(push[world, 0] / needed, 1.0)
        potential[world] = _CAPTURE_WEIGHT * capture[world, 0] + locking - misfit
    return potential


def depth_earned(errors: Floats, kind: Kind) -> Floats:
    """(worlds,): what -v1 adds to the potential, for finding the opening and for going into it.

    Depth beside the socket earns nothing.
    """
    depth, lateral, angle = errors
    past_mouth = np.clip(kind.travel - depth, 0, None)
    is_inside = lateral < kind.radius
    entered = np.where(is_inside, _ENTRY_WEIGHT / kind.travel, -_DEPTH_WEIGHT) * past_mouth
    return entered - _SEARCH_WEIGHT * np.tanh(lateral / (2 * NEAR)) - _SQUARENESS_WEIGHT * angle


@k.kernel
def note_stage(ids: Ints, state: Ints, capture: Floats, furthest: Ints) -> None:
    """Raise `furthest`, (worlds,), to the index of the stage that these worlds are in."""
    for world in ids:
        dwell_has_begun = capture[world, 0] > 0
        furthest[world] = max(furthest[world], state[world, 0] + dwell_has_begun)
