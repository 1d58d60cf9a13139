"""A car's motion as seen from above, in the columns of `Car.motion()`."""

import math

from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats

X = 0  # m, in the world frame
Y = 1
YAW = 2  # rad, anticlockwise from the world's x axis
SPEED = 3  # m/s forwards
SIDEWAYS = 4  # m/s to the left
YAW_RATE = 5  # rad/s
MOTION_SIZE = 6

POSITION = slice(X, Y + 1)
POSE = slice(X, YAW + 1)
VELOCITY = slice(SPEED, YAW_RATE + 1)


@k.kernel
def planar_motion(qpos: Floats, qvel: Floats, out: Floats) -> None:
    """Fill `out` (worlds, 6) from a free joint's `qpos` (worlds, 7) and `qvel` (worlds, 6)."""
    for i in range(len(out)):
        x, y, _ = k.vec(qpos[i], 0)
        attitude = k.quat(qpos[i], 3)
        _, _, yaw = k.to_rpy(attitude)
        vx, vy, _ = k.vec(qvel[i], 0)
        _, _, yaw_rate = k.rotate(attitude, k.vec(qvel[i], 3))
        cos = math.cos(yaw)
        sin = math.sin(yaw)
        k.put(out[i], X, (x, y, yaw, cos * vx + sin * vy, cos * vy - sin * vx, yaw_rate))
