"""What a controller is given at a tick, and what it returns.

Units are SI. Quaternions are (w, x, y, z). Each `time` is the s at which the reading was taken, on
the clock that `Controller.tick` is given.
"""

from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

from fieldgym.sim.arrays import Floats

State = Literal["holding", "running", "stopped", "off"]


class JointState(NamedTuple):
    """The arm's encoders, in the order of `Controller.joints`.

    Attributes:
        time: s.
        position: (joints,), rad, or m of a slide.
        velocity: (joints,), rad/s or m/s.
    """

    time: float
    position: ArrayLike
    velocity: ArrayLike


class WristLoad(NamedTuple):
    """The load on the gripper and its plug, less their weight, in the tool frame.

    That frame is at the plug's nose, with x along the plug and z where the jaws close.

    Attributes:
        time: s.
        force: (3,), N. A plug that pushes on its socket reads negative in x.
        torque: (3,), N m about the nose.
    """

    time: float
    force: ArrayLike
    torque: ArrayLike


class Odometry(NamedTuple):
    """The navigation's estimate for the hull's origin. The hull has x forward, y left and z up.

    Attributes:
        time: s.
        position: (3,), m, in any fixed right-handed frame whose z is up.
        attitude: (4,), the hull's in that frame.
        velocity: (3,), m/s over the ground, in the hull's axes.
        spin: (3,), rad/s, in the hull's axes.
    """

    time: float
    position: ArrayLike
    attitude: ArrayLike
    velocity: ArrayLike
    spin: ArrayLike


class MarkerFix(NamedTuple):
    """The socket's marker in the camera's optical frame: x right, y down and z ahead.

    Attributes:
        time: s at which its picture was taken, not that at which the fix arrived.
        position: (3,), m, of the marker's centre.
        attitude: (4,), of the marker, whose z points out of its face.
    """

    time: float
    position: ArrayLike
    attitude: ArrayLike


class CameraFrame(NamedTuple):
    """What the wrist's camera sees, at the size that the policy was trained with.

    Attributes:
        time: s.
        image: (height, width, 3) `uint8`, red, green and blue.
        depth: (height, width), m along the camera's axis. A hole is 0 or not finite.
    """

    time: float
    image: ArrayLike
    depth: ArrayLike


class Commands(NamedTuple):
    """What to send until the next tick. All of it is finite and within the robot's limits.

    Attributes:
        joint_velocity: (joints,), rad/s or m/s.
        thrust: (thrusters,), N, in the order and the directions of the robot's file.
        pulse_width: (thrusters,), the µs that give that thrust.
        state: "holding" before a start, and "running" after it. After a fault it is "stopped", in
            which the arm is still and the vehicle holds station, or "off", with no thrust either.
        reason: why it has stopped, or what it is waiting for. Otherwise empty.
    """

    joint_velocity: Floats
    thrust: Floats
    pulse_width: Floats
    state: State
    reason: str
