"""The work site's geometry: public constants, which scripted policies may use too."""

import math

import numpy as np

from fieldgym import rotations

#: The sockets of DAVE's second demo, with their genders and positions. The first demo has the female one at y = 0.31.
SOCKETS = {
    "receptacle1": ("male", (0.424, 0.31, 1.254)),
    "socket": ("female", (0.475, -0.125, 1.315)),
    "receptacle3": ("male", (0.424, 0.98, 1.254)),
}
LONE_SOCKET = {"socket": ("female", (0.475, 0.31, 1.315))}
SOCKET_ATTITUDE = np.array([math.cos(math.pi / 8), 0, -math.sin(math.pi / 8), 0])  # facing up and out at 45 degrees

SHELF_TOP = 1.1
SHELF_X, SHELF_Y = (-0.25, 0.75), (1.95, 3.45)
UPRIGHT = np.array([math.sqrt(0.5), 0, -math.sqrt(0.5), 0])  # a plug standing on its nose

#: Half a turn about z: from a plug's or socket's frame, whose x points back, to that of a tool that holds the plug.
HALF_TURN = np.array([0.0, 0.0, 0.0, 1.0])

#: Full actions: the tool's speeds in m/s and rad/s, and the vehicle's as on DAVE's joystick.
TOOL_SPEED = np.array([0.1, 0.1, 0.1, 0.2, 0.2, 0.2])
VEHICLE_SPEED = np.array([0.3, 0.3, 0.3, 0.2])

ARM_BASE = np.array([1.3, -0.5, -0.615])  # on the vehicle
WRIST_TO_GRIP = 0.35804  # m from where the last three joint axes meet to the centre of a held bar


def tool_frame(pose: np.ndarray, along: np.ndarray | float) -> np.ndarray:
    """The point `along` a connector's x axis, with the axes of a tool that holds the plug. Poses are (..., 7)."""
    axis = rotations.rotate(pose[..., 3:], (1.0, 0.0, 0.0))
    attitude = rotations.multiply(pose[..., 3:], HALF_TURN)
    return np.concatenate([pose[..., :3] + axis * np.asarray(along)[..., None], attitude], axis=-1)
