"""Moving the vehicle and the arm together, for the scripted subsea agent."""

import numpy as np

from fieldgym.agents.subsea.insert import GAIN
from fieldgym.envs.subsea import site
from fieldgym.sim import rotations

_WRIST_AT_REST = site.ARM_BASE + np.array(
    [0.543, 0.0, -0.33]
)  # on the vehicle, in the cruise posture
_ARM_PLAY = 0.15  # m that the wrist strays from there; the vehicle does the rest
_VEHICLE_GAIN = 0.9  # 1/s
_CRUISE_HEIGHT = (
    2.0  # m of the tool, at which a carried plug clears the panel's face and the other plug
)
_LIFTED = (1.62, 1.8)  # m of the tool, between which it begins to travel


def by_safe_route(tool: np.ndarray, waypoint: np.ndarray) -> np.ndarray:
    """The waypoint, or for a far one a place on the way: first straight up, then across at cruising height."""
    across = waypoint[:, :2] - tool[:, :2]
    far = np.clip((rotations.length(across) - 0.25) / 0.3, 0, 1)
    free = 1 - far * (1 - np.interp(tool[:, 2], _LIFTED, (0, 1)))
    height = waypoint[:, 2] + far * np.maximum(_CRUISE_HEIGHT - waypoint[:, 2], 0)
    turn = rotations.to_rotvec(
        rotations.multiply(rotations.conjugate(tool[:, 3:]), waypoint[:, 3:])
    )
    attitude = rotations.multiply(tool[:, 3:], rotations.from_rotvec(turn * free[:, None]))
    return np.column_stack([tool[:, :2] + across * free[:, None] ** 2, height, attitude])


def servo(seen: dict[str, np.ndarray], waypoint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tool's twist and the vehicle's velocity, in SI units, that bring the tool to a pose at the site."""
    tool, vehicle = seen["tool_pose"], seen["vehicle_pose"]
    level = _level(vehicle)
    rest = vehicle[:, :3] + rotations.rotate(level, _WRIST_AT_REST)
    gap = site.shifted(waypoint, -site.WRIST_TO_GRIP)[:, :3] - rest
    reach = rotations.length(gap)[:, None]
    wrist_error = rest + _capped(gap, _ARM_PLAY) - site.shifted(tool, -site.WRIST_TO_GRIP)[:, :3]
    turn = rotations.to_rotvec(
        rotations.multiply(rotations.conjugate(tool[:, 3:]), waypoint[:, 3:])
    )
    spin = _capped(GAIN * turn, 0.15)
    linear = _capped(GAIN * rotations.unrotate(tool[:, 3:], wrist_error), 0.1)
    linear += rotations.cross(spin, (site.WRIST_TO_GRIP, 0.0, 0.0)) - np.clip(
        2 - reach / _ARM_PLAY, 0, 1
    ) * drift(seen)
    return np.hstack([linear, spin]), fly(vehicle, vehicle[:, :3] + gap, 0.0)


def fly(vehicle: np.ndarray, position: np.ndarray, heading: np.ndarray | float) -> np.ndarray:
    """The velocity that takes the vehicle to a position and a heading."""
    velocity = _capped(
        _VEHICLE_GAIN * rotations.unrotate(_level(vehicle), position - vehicle[:, :3]), 0.3
    )
    return np.column_stack([velocity, _VEHICLE_GAIN * (heading - vehicle[:, 3])])


def drift(seen: dict[str, np.ndarray]) -> np.ndarray:
    """The velocity that the vehicle gives the tool, in the tool frame."""
    motion = seen["vehicle_velocity"]
    carried = motion[:, :3] + rotations.cross(motion[:, 3:], seen["tool_level"])
    return rotations.unrotate(
        seen["tool_pose"][:, 3:], rotations.rotate(_level(seen["vehicle_pose"]), carried)
    )


def _level(vehicle: np.ndarray) -> np.ndarray:
    return rotations.from_rotvec((vehicle[:, 3:] + np.pi) * (0, 0, 1))


def _capped(vectors: np.ndarray, most: float) -> np.ndarray:
    return vectors * (most / np.maximum(rotations.length(vectors), most))[:, None]
