"""Moving the vehicle and the arm together, for the scripted subsea agent.

`seen` holds the observation's channels by name, with a row for each world.
"""

from collections.abc import Mapping

import numpy as np

from fieldgym.agents.subsea.touch import GAIN
from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.equipment import TOOL_SPEED, Equipment
from fieldgym.robots.subsea import Robot
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

_VEHICLE_GAIN = 0.9  # 1/s
_TOP_SPIN = 0.15  # rad/s of the tool
_CRUISE_HEIGHT = 2.0  # m of the tool, at which a carried plug clears the panel and the other plug
_LIFTED = (1.62, 1.8)  # m of the tool, between which it begins to travel
_HANDOVER = (0.08, 0.25)  # m from a waypoint, over which flight joins in whole-body control
_NEARBY = 0.25  # m over the ground, within which the tool goes straight to a waypoint
_BLEND = 0.3  # m beyond that, over which the safe route takes over


def by_safe_route(tool: Pose, waypoint: Pose) -> Pose:
    """The waypoint, or for a far one a place on the way: up, then across at cruising height."""
    tool_xy, tool_height = tool.position[:, :2], tool.position[:, 2]
    goal_xy, goal_height = waypoint.position[:, :2], waypoint.position[:, 2]
    across = goal_xy - tool_xy
    # Each of these is a share from 0 to 1.
    far = np.clip((rotations.length(across) - _NEARBY) / _BLEND, 0, 1)
    lifted = np.interp(tool_height, _LIFTED, (0, 1))
    free_to_travel = (1 - far * (1 - lifted))[:, None]

    xy = tool_xy + across * free_to_travel**2
    height = goal_height + far * np.maximum(_CRUISE_HEIGHT - goal_height, 0)
    turn = rotations.from_rotvec(turn_between(tool, waypoint) * free_to_travel)
    return Pose(np.column_stack([xy, height]), rotations.multiply(tool.attitude, turn))


def servo(
    seen: Mapping[str, Floats], waypoint: Pose, equipment: Equipment
) -> tuple[Floats, Floats]:
    """Bring the tool to a pose at the site. The arm does a little, and the vehicle the rest.

    Returns:
        The tool's twist (rows, 6) and the vehicle's velocity (rows, 4), in SI units.
    """
    robot = equipment.robot
    if robot.arm.whole_body:
        return _servo_whole_body(seen, waypoint, robot)
    tool = Pose.from_array(seen["tool_pose"])
    vehicle = _level_frame(seen)
    wrist = site.along_axis(tool, -robot.arm.wrist_to_grip).position
    wanted_wrist = site.along_axis(waypoint, -robot.arm.wrist_to_grip).position
    resting_wrist = vehicle.apply(robot.arm.mount + equipment.cruise_wrist)
    gap = wanted_wrist - resting_wrist
    wrist_error = resting_wrist + _capped(gap, equipment.arm_play) - wrist

    spin = _capped(GAIN * turn_between(tool, waypoint), _TOP_SPIN)
    velocity = _capped(GAIN * rotations.unrotate(tool.attitude, wrist_error), TOOL_SPEED[0])
    about_wrist = rotations.cross(spin, (robot.arm.wrist_to_grip, 0.0, 0.0))
    # Once the waypoint is within the arm's play, the arm cancels the vehicle's motion.
    within_play = np.clip(2 - rotations.length(gap) / equipment.arm_play, 0, 1)
    velocity += about_wrist - within_play[:, None] * drift(seen, robot)
    return np.hstack([velocity, spin]), fly(seen, vehicle.position + gap, 0.0, robot)


def _servo_whole_body(
    seen: Mapping[str, Floats], waypoint: Pose, robot: Robot
) -> tuple[Floats, Floats]:
    """The tool's twist moves the vehicle too, so flight only adds speed on the way."""
    tool = Pose.from_array(seen["tool_pose"])
    way = waypoint.position - tool.position
    far = np.interp(rotations.length(way), _HANDOVER, (0, 1))[:, None]
    velocity = _capped(GAIN * rotations.unrotate(tool.attitude, way), TOOL_SPEED[0])
    spin = _capped(GAIN * turn_between(tool, waypoint), _TOP_SPIN)
    flight = fly(seen, _level_frame(seen).position + way, 0.0, robot)
    return np.hstack([velocity, spin]), far * flight


def fly(
    seen: Mapping[str, Floats], position: Floats, heading: Floats | float, robot: Robot
) -> Floats:
    """(rows, 4): the velocity that takes the vehicle to a position (m) and a heading (rad)."""
    way = _level_frame(seen).locate(position)
    velocity = _capped(_VEHICLE_GAIN * way, robot.vehicle_speeds[0])
    *_, present_heading = seen["vehicle_pose"].T
    return np.column_stack([velocity, _VEHICLE_GAIN * (heading - present_heading)])


def drift(seen: Mapping[str, Floats], robot: Robot) -> Floats:
    """(rows, 3): the vehicle's velocity that the arm must cancel, in m/s in the tool frame."""
    if robot.arm.whole_body:  # the vehicle moves because the tool was told to
        return np.zeros_like(seen["tool_level"])
    velocity, spin = np.hsplit(seen["vehicle_velocity"], 2)
    in_level_frame = velocity + rotations.cross(spin, seen["tool_level"])
    at_site = rotations.rotate(_level_frame(seen).attitude, in_level_frame)
    return rotations.unrotate(Pose.from_array(seen["tool_pose"]).attitude, at_site)


def turn_between(start: Pose, end: Pose) -> Floats:
    """The rotation vector from one attitude to another, in the first one's frame."""
    turn = rotations.multiply(rotations.conjugate(start.attitude), end.attitude)
    return rotations.to_rotvec(turn)


def _level_frame(seen: Mapping[str, Floats]) -> Pose:
    position, heading = np.hsplit(seen["vehicle_pose"], [3])
    return Pose(position, site.level_attitude(heading[:, 0]))


def _capped(vectors: Floats, longest: float) -> Floats:
    return vectors * (longest / np.maximum(rotations.length(vectors), longest))[:, None]
