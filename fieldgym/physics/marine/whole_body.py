"""The kernel of tool control: the speeds of the joints, and of the vehicle, for a tool's twist.

The vehicle counts as six more joints: forward, left and up, then roll, pitch and heading. Each
freedom has a weight, which is how readily it moves, and the twist is shared out among them by
weighted, damped least squares.
"""

import numpy as np

from fieldgym.physics.marine import chain
from fieldgym.physics.marine.autopilot import leaning
from fieldgym.physics.marine.floating import ANGULAR, ZERO
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

#: The columns of `freedoms`. A freedom that is within `_LOOK_AHEAD` of LOW or HIGH stops, and the
#: others take over. PULL is how strongly it is drawn to its rest while the tool moves, as a speed
#: per unit of its offset and of the twist's size.
WEIGHT, MAX_SPEED, LOW, HIGH, PULL = range(5)

#: Where the roll and pitch are among the vehicle's six freedoms.
ROLL, PITCH = 3, 4

_LOOK_AHEAD = 0.3  # s


@k.helper
def _add_vehicle(tool: k.Vec, attitude: k.Quat, roll: float, pitch: float, rows: Floats) -> None:
    """Fill six rows with each of the vehicle's twists of a tool at a pose in the hull's frame."""
    lean = leaning(roll, pitch)
    ahead = k.unrotate(lean, (1.0, 0.0, 0.0))
    left = k.unrotate(lean, (0.0, 1.0, 0.0))
    up = k.unrotate(lean, (0.0, 0.0, 1.0))
    for number, direction in enumerate((ahead, left, up)):
        k.put(rows[number], 0, k.unrotate(attitude, direction))
        k.put(rows[number], ANGULAR, ZERO)
    for number, axis in enumerate(((1.0, 0.0, 0.0), left, up)):
        k.put(rows[ROLL + number], 0, k.unrotate(attitude, k.cross(axis, tool)))
        k.put(rows[ROLL + number], ANGULAR, k.unrotate(attitude, axis))


@k.helper
def _stop_at_limits(freedoms: Floats, position: Floats, speeds: Floats, weights: Floats) -> bool:
    """Take away the weight of each freedom that is running into a limit. Whether there was one."""
    stopped = False
    for freedom in range(len(speeds)):
        soon = position[freedom] + speeds[freedom] * _LOOK_AHEAD
        too_low = speeds[freedom] < 0 and soon < freedoms[freedom, LOW]
        too_high = speeds[freedom] > 0 and soon > freedoms[freedom, HIGH]
        if too_low or too_high:
            weights[freedom] = 0.0
            stopped = True
    return stopped


@k.helper
def _slow_down(freedoms: Floats, speeds: Floats) -> None:
    """Bring all within their top speeds together, so that the tool keeps its direction."""
    excess = 1.0
    for freedom in range(len(speeds)):
        excess = max(excess, abs(speeds[freedom]) / freedoms[freedom, MAX_SPEED])
    for freedom in range(len(speeds)):
        speeds[freedom] /= excess


@k.kernel
def share_twist(
    rows: Floats,
    mount: Floats,
    freedoms: Floats,
    joints: Floats,
    rest: Floats,
    tilt: Floats,
    twists: Floats,
) -> Floats:
    """The speed of each freedom, (worlds, freedoms).

    Args:
        rows: A `Chain`'s, whose base has the hull's axes if the vehicle takes part.
        mount: (3,), where that base is on the hull.
        freedoms: (joints, 5), or (joints + 6, 5) if the vehicle takes part.
        joints: (worlds, joints), their positions.
        rest: (worlds, joints), the posture to which spare freedom returns the arm.
        tilt: (worlds, 2), the roll and pitch of the vehicle's station.
        twists: (worlds, 6), the tool's velocity and spin in its own frame.
    """
    count = len(freedoms)
    in_arm = len(rows) - 1
    all_speeds = np.empty((len(joints), count))
    jacobian = np.empty((count, 6))
    weighted = np.empty((count, 6))
    normal = np.empty((count, count))
    weights = np.empty(count)
    homing = np.empty(count)
    position = np.zeros(count)
    home = np.zeros(count)
    remainder = np.empty(6)

    for world in range(len(joints)):
        speeds = all_speeds[world]
        twist = twists[world]
        origin, attitude = chain.forward(rows, joints[world], jacobian)
        for joint in range(in_arm):
            position[joint] = joints[world, joint]
            home[joint] = rest[world, joint]
        if count > in_arm:
            roll, pitch = tilt[world, 0], tilt[world, 1]
            position[in_arm + ROLL] = roll
            position[in_arm + PITCH] = pitch
            _add_vehicle(k.add(mount, origin), attitude, roll, pitch, jacobian[in_arm:])
        for freedom in range(count):
            weights[freedom] = freedoms[freedom, WEIGHT]
        # Homing grows with the twist, so that a command of zero moves nothing.
        urge = k.norm(twist) + k.norm(k.vec(twist, ANGULAR)) / 2

        for _ in range(count):
            # Each freedom heads home, and least squares then gives what that leaves of the twist.
            for axis in range(6):
                remainder[axis] = twist[axis]
            for freedom in range(count):
                pull = freedoms[freedom, PULL] if weights[freedom] else 0.0
                homing[freedom] = pull * urge * (home[freedom] - position[freedom])
                for axis in range(6):
                    remainder[axis] -= jacobian[freedom, axis] * homing[freedom]
                    weighted[freedom, axis] = jacobian[freedom, axis] * weights[freedom]
            chain.least_squares(weighted, remainder, normal, speeds)
            for freedom in range(count):
                speeds[freedom] = speeds[freedom] * weights[freedom] + homing[freedom]
            _slow_down(freedoms, speeds)
            if not _stop_at_limits(freedoms, position, speeds, weights):
                break
    return all_speeds
