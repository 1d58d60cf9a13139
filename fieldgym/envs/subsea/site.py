"""The work site's geometry: public constants, which scripted policies may use too."""

import math

import numpy as np

from fieldgym.physics.mating.connectors import PLUGS
from fieldgym.sim import rotations

#: The sockets of DAVE's second demo, with their genders and positions. The first demo has the female one at y = 0.31.
SOCKETS = {
    "receptacle1": ("male", (0.424, 0.31, 1.254)),
    "socket": ("female", (0.475, -0.125, 1.315)),
    "receptacle3": ("male", (0.424, 0.98, 1.254)),
}
LONE_SOCKET = {"socket": ("female", (0.475, 0.31, 1.315))}
SOCKET_ATTITUDE = np.array(
    [math.cos(math.pi / 8), 0, -math.sin(math.pi / 8), 0]
)  # facing up and out at 45 degrees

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

#: The arm's posture for flying and for work at the shelf: the tool points down, and can tilt up to face the panel.
CRUISE_POSTURE = np.array([0.0, 0.35, -0.7, 0.0, 0.35, math.pi / 2])

#: Where each plug stands on the shelf, alone or with the other, and where the reel of the leads is.
HOMES = {("male",): [(0.25, 2.7)], ("male", "female"): [(0.25, 2.35), (0.25, 3.05)]}
REEL = np.array([-0.32, 1.72, 1.55])


def shapes(plugs: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each plug's nose, bar and seat along its x axis."""
    nose, bar, seat = np.array([PLUGS[name][:3] for name in plugs]).T
    return nose, bar, seat


def home_poses(plugs: tuple[str, ...]) -> np.ndarray:
    return np.array(
        [
            [*home, SHELF_TOP - PLUGS[name].nose, *UPRIGHT]
            for name, home in zip(plugs, HOMES[plugs], strict=True)
        ]
    )


def shifted(pose: np.ndarray, along: np.ndarray | float) -> np.ndarray:
    """Poses (..., 7) moved along their own x axes."""
    axis = rotations.rotate(pose[..., 3:], (1.0, 0.0, 0.0))
    return np.concatenate(
        [pose[..., :3] + axis * np.asarray(along)[..., None], pose[..., 3:]], axis=-1
    )


def tool_frame(pose: np.ndarray, along: np.ndarray | float) -> np.ndarray:
    """The point `along` a connector's x axis, with the axes of a tool that holds the plug."""
    return np.concatenate(
        [shifted(pose, along)[..., :3], rotations.multiply(pose[..., 3:], HALF_TURN)], axis=-1
    )


def carrying(tool: np.ndarray, plug: np.ndarray, destination: np.ndarray) -> np.ndarray:
    """Where the tool must go for the plug that it holds to be at `destination`. Poses are (rows, 7)."""
    turn = rotations.multiply(destination[:, 3:], rotations.conjugate(plug[:, 3:]))
    position = destination[:, :3] + rotations.rotate(turn, tool[:, :3] - plug[:, :3])
    return np.hstack([position, rotations.multiply(turn, tool[:, 3:])])


def on_shelf(plug: np.ndarray, nose: np.ndarray, tolerance: float) -> np.ndarray:
    """Whether plugs (rows, 7) stand on the shelf, to within `tolerance` m of its top."""
    axis = rotations.rotate(plug[:, 3:], (1.0, 0.0, 0.0))
    x, y, z = (plug[:, :3] + axis * nose[:, None]).T
    over = (SHELF_X[0] < x) & (x < SHELF_X[1]) & (SHELF_Y[0] < y) & (y < SHELF_Y[1])
    return over & (np.abs(z - SHELF_TOP) < tolerance) & (axis[:, 2] > 0.95)
