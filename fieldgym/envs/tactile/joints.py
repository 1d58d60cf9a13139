"""The joints of the arm and the hand: their columns, their targets and their encoders."""

import numpy as np

from fieldgym.robots import icub
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.streams import next_normal

#: What an action of 1 asks of the hand: m/s along x, y and z, and rad/s of roll, pitch and yaw.
HAND_SPEEDS = np.array([0.25, 0.25, 0.25, 1.0, 1.0, 1.0])
#: What it asks of a motor, rad/s: the robot's 100 degrees/s.
MOTOR_SPEED = float(np.radians(100))
#: The bounds of the hand's target: x, y, z (m), and roll, pitch, yaw (rad).
LOWEST_TARGET = np.array([-0.15, -0.09, 0.03, -0.5, -0.2, -0.5])
HIGHEST_TARGET = np.array([0.06, 0.09, 0.26, 0.5, 0.9, 0.5])

ARM_COUNT = len(icub.ARM_JOINTS)
FINGER_COUNT = len(icub.FINGER_JOINTS)
JOINT_COUNT = ARM_COUNT + FINGER_COUNT
MOTOR_COUNT = len(icub.MOTORS)
#: Columns of `qpos` and `qvel`. The arm's are also its columns of `ctrl`, where the motors follow.
ARM = slice(0, ARM_COUNT)
FINGERS = slice(ARM_COUNT, JOINT_COUNT)
JOINTS = slice(0, JOINT_COUNT)
MOTORS = slice(ARM_COUNT, ARM_COUNT + MOTOR_COUNT)


@k.kernel
def move_targets(
    action: Floats, dt: float, motor_limits: Floats, hand_targets: Floats, ctrl: Floats
) -> None:
    """Move the targets of the hand and of the motors by one step, within their bounds.

    Args:
        action: (worlds, columns): the hand's six, then the motors', then a task's own.
        dt: s in a step.
        motor_limits: (motors, 2) rad.
        hand_targets: (worlds, 6), updated.
        ctrl: MuJoCo's, whose `MOTORS` are updated.
    """
    axes = len(HAND_SPEEDS)
    for world in range(len(action)):
        for axis in range(axes):
            moved = hand_targets[world, axis] + action[world, axis] * HAND_SPEEDS[axis] * dt
            hand_targets[world, axis] = k.clip(moved, LOWEST_TARGET[axis], HIGHEST_TARGET[axis])
        for motor in range(MOTOR_COUNT):
            column = ARM_COUNT + motor
            moved = ctrl[world, column] + action[world, axes + motor] * MOTOR_SPEED * dt
            ctrl[world, column] = k.clip(moved, motor_limits[motor, 0], motor_limits[motor, 1])


@k.kernel
def read_encoders(
    ids: Ints,
    random: Ints,
    noise: Floats,
    dt: float,
    offsets: Floats,
    errors: Floats,
    speed_errors: Floats,
) -> None:
    """Draw the errors of the fingers' readings in some worlds. The arm's encoders are exact.

    Args:
        ids: the worlds.
        random: the state of their random streams.
        noise: (worlds,) rad, the standard deviation of a reading.
        dt: s since the last reading.
        offsets: (worlds, joints) rad, which last an episode.
        errors: (worlds, joints) rad, updated.
        speed_errors: (worlds, joints) rad/s, written.
    """
    for world in ids:
        for joint in range(ARM_COUNT, JOINT_COUNT):
            error = offsets[world, joint] + noise[world] * next_normal(random, world)
            # Speeds are differences of readings, so they carry the readings' noise.
            speed_errors[world, joint] = (error - errors[world, joint]) / dt
            errors[world, joint] = error
