"""The channels that tell of PlugInsert's socket: as estimated, as goals, and as it truly is."""

import numpy as np

from fieldgym.envs.core.layout import Channel, Layout
from fieldgym.envs.subsea.base import NEAR
from fieldgym.envs.subsea.rov import seen_from
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats
from fieldgym.sim.pose import Pose

SOCKET_CHANNELS = (
    Channel(
        "socket_position",
        3,
        "m to where the nose sits when mated, as estimated, in the tool frame",
        bound=3,
    ),
    Channel("socket_near", 3, f"tanh of that over {NEAR} m"),
    Channel(
        "socket_rotation",
        3,
        "rad, the estimated turn that aligns the plug, as a rotation vector",
        bound=3.2,
    ),
)
FIX_AGE = Channel("fix_age", 1, "s since the camera last saw the socket's marker", bound=10)

GOAL_CHANNELS = (
    Channel(
        "achieved_goal",
        4,
        "m from the estimated seat to the nose, in the seat's axes; and 1 once the plug has been "
        "locked for `settle_time`",
        bound=3,
    ),
    Channel("desired_goal", 4, "(0, 0, 0, 1)", bound=3),
)
MATED = (0.0, 0.0, 0.0, 1.0)
_GOAL_RADIUS = 0.01  # m

#: The true state of -v1. Vectors are in the tool's axes.
TRUTH = Layout(
    (
        Channel("socket_position", 3, "m from the plug's true nose to its seat"),
        Channel("socket_near", 3, f"tanh of that over {NEAR} m"),
        Channel("socket_rotation", 3, "rad, the turn that aligns the plug"),
        Channel("load", 6, "N and N m on the plug, averaged over 50 ms"),
        Channel("strain", 3, "side force, bending and twist, as shares of their limits"),
        Channel("drift", 3, "m/s at which the vehicle's own motion carries the nose"),
        Channel("drift_spin", 3, "rad/s, likewise"),
        Channel("bias", 3, "m by which all fixes are off, beyond the tracker's own errors"),
        Channel("latch", 1, "0 free, 1 captured, 2 locked"),
        Channel("locked_for", 1, "s"),
    )
)


def socket_values(tool: Pose, seat: Pose) -> dict[str, Floats]:
    """The values of `SOCKET_CHANNELS`, from the poses of a tool and of its seat in one frame."""
    position, rotation = seen_from(tool, seat)
    return {
        "socket_position": position,
        "socket_near": np.tanh(position / NEAR),
        "socket_rotation": rotation,
    }


def goal_values(tool: Pose, seat: Pose, is_done: Bools) -> dict[str, Floats]:
    """The values of `GOAL_CHANNELS`, from the same poses and whether each plug is mated."""
    nose, _ = seen_from(seat, tool)
    return {
        "achieved_goal": np.column_stack([nose, is_done]),
        "desired_goal": np.tile(MATED, (len(nose), 1)),
    }


def meets_goal(achieved: Floats, desired: Floats) -> Bools:
    """(rows,): whether goals (rows, 4) are met.

    A goal of being mated is met by that alone, since the estimate of the seat is off. Any other is
    a place for the nose.
    """
    is_near = rotations.length(achieved[:, :3] - desired[:, :3]) < _GOAL_RADIUS
    return np.where(desired[:, 3] > 0.5, achieved[:, 3] > 0.5, is_near)
