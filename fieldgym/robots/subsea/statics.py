"""A robot at rest: how it floats, what its thrusters can give, and how hard it can push."""

import dataclasses
import math

import mujoco
import numpy as np

from fieldgym.physics.marine import autopilot
from fieldgym.physics.marine.floating import STANDARD_GRAVITY
from fieldgym.physics.marine.thrusters import allocation, unit_wrenches
from fieldgym.physics.marine.water import SEA_WATER
from fieldgym.robots.subsea.robot import Robot
from fieldgym.robots.subsea.servos import diagonal_inertia
from fieldgym.sim.arrays import Floats

AXES = ("surge", "sway", "heave", "roll", "pitch", "yaw")

_UP = np.array([0.0, 0.0, 1.0])
# The autopilot's proportional term reaches this share of the thrust at an error of this share of
# the hull's length.
_THRUST_SHARE, _LENGTH_SHARE = 0.5, 0.1
_MOST_BANDWIDTH_TIMES_LAG = 0.25  # beyond it the thrusters' lag makes the loop ring
_MOST_BANDWIDTH = 8.0  # rad/s, for steps of 10 ms


@dataclasses.dataclass(frozen=True)
class Balance:
    """How a robot floats with its thrusters off.

    Attributes:
        lift: N of net buoyancy.
        roll, pitch: rad at rest. Positive is right side down, and nose down.
        stiffness: N m/rad with which it rights itself.
        wrench: (6,), of weight and buoyancy on the level robot, about the hull's centre of mass.
    """

    lift: float
    roll: float
    pitch: float
    stiffness: float
    wrench: Floats


@dataclasses.dataclass(frozen=True)
class Push:
    """The most N along the tool's axis, and what limits it: "the thrusters" or a joint's name."""

    force: float
    limit: str


@dataclasses.dataclass(frozen=True)
class Gains:
    """The arguments of an autopilot."""

    inertia: tuple[float, ...]
    bandwidth: float
    leash: float


def balance(robot: Robot, posture: Floats, density: float = SEA_WATER) -> Balance:
    hull = robot.hull(density)
    lift = (hull.lift + robot.arm_lift(posture, density)) * STANDARD_GRAVITY
    # The sum of upward force times position. At rest it points straight up.
    x, y, z = moment = lift.moment - lift.amount * hull.centre
    return Balance(
        lift=lift.amount,
        roll=math.atan2(y, z),
        pitch=math.atan2(-x, math.hypot(y, z)),
        stiffness=float(np.linalg.norm(moment)),
        wrench=np.concatenate([lift.amount * _UP, np.cross(moment, _UP)]),
    )


def thrust_limits(robot: Robot) -> Floats:
    """(6, 2): the most N or N m on each axis alone, backward and forward, before a thruster clips.

    Both are zero for an axis that the thrusters cannot drive by itself.
    """
    effects = unit_wrenches(robot.thrusters, robot.hull().centre)
    shares = allocation(effects)
    limits = np.zeros((6, 2))
    for axis, wanted in enumerate(np.eye(6)):
        # What spills over into other axes is left to buoyancy, which rights the vehicle.
        if (shares @ wanted @ effects)[axis] > 0.9:
            for side, sign in enumerate((-1, 1)):
                room = _room(0.0, sign * shares[:, axis], *robot.thrust_curve.limits)
                limits[axis, side] = sign * room.min()
    return limits


def push(robot: Robot, posture: Floats) -> Push:
    """What the tool can exert along its axis, from a vehicle that holds still and level at sea."""
    hull = robot.hull()
    tool = robot.tool_pose(posture)
    direction = tool.apply((1, 0, 0)) - tool.position
    per_newton = np.concatenate([direction, np.cross(tool.position - hull.centre, direction)])
    shares = allocation(unit_wrenches(robot.thrusters, hull.centre))
    hovering = shares @ -balance(robot, posture).wrench
    by_thrusters = _room(hovering, shares @ per_newton, *robot.thrust_curve.limits).min()
    delivered = shares @ per_newton @ unit_wrenches(robot.thrusters, hull.centre)
    if delivered[:3] @ direction < 0.9:
        by_thrusters = 0.0

    efforts = robot.arm.efforts
    levers = robot.chain.jacobian(np.asarray(posture)[None])[0, :, 0]
    by_joints = _room(holding_efforts(robot, posture), levers, -efforts, efforts)
    if by_thrusters <= by_joints.min():
        return Push(float(by_thrusters), "the thrusters")
    return Push(float(by_joints.min()), robot.arm.joints[by_joints.argmin()])


def holding_efforts(robot: Robot, posture: Floats) -> Floats:
    """(joints,), the N m or N that hold the arm in a posture in sea water."""
    model = robot.spec().compile()
    data = robot.posed(model, posture)
    mujoco.mj_fwdPosition(model, data)
    mujoco.mj_fwdVelocity(model, data)
    return (data.qfrc_bias - data.qfrc_passive)[model.jnt_dofadr[robot.chain.joints]]


def autopilot_gains(robot: Robot) -> Gains:
    """The file's, or those that follow from the robot's mass, size and thrust."""
    table = robot.description.autopilot
    inertia = table.inertia
    if inertia is None:
        model = robot.spec().compile()
        rigid = diagonal_inertia(model, robot.posed(model, robot.ready))[:6]
        inertia = tuple((rigid + np.diag(robot.hull().hydrodynamics.added_mass_matrix)).tolist())

    forces = np.abs(thrust_limits(robot)[:3]).max(axis=1)
    if not forces.any():
        forces = np.full(3, robot.thrusters.max_thrust)
    accelerations = forces / inertia[:3]
    # The product of the leash and the bandwidth's square.
    budget = _THRUST_SHARE * accelerations[forces > 0].min() / autopilot.PROPORTIONAL
    bandwidth = table.bandwidth or min(
        math.sqrt(budget / (_LENGTH_SHARE * robot.size[0])),
        _MOST_BANDWIDTH_TIMES_LAG / robot.thrusters.lag,
        _MOST_BANDWIDTH,
    )
    return Gains(inertia, bandwidth, table.leash or float(budget / bandwidth**2))


def _room(
    start: Floats | float, slope: Floats, low: Floats | float, high: Floats | float
) -> Floats:
    """For each entry, how many times `slope` can be added to `start` within the limits."""
    moves = np.abs(slope) > 1e-9
    spare = np.where(slope > 0, high - start, low - start)
    room = np.where(moves, spare / np.where(moves, slope, 1), np.inf)
    return np.where((low <= start) & (start <= high), room, 0.0)
