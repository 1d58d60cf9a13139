"""What the subsea tasks and their scripted policies know of the robot and of the connectors.

They ask `config.equipment`, and name no number of either themselves.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np

from fieldgym.physics.marine.thrusters import ThrusterLayout
from fieldgym.physics.marine.water import Hydrodynamics
from fieldgym.physics.mating.connectors import PLUGS
from fieldgym.robots import rexrov
from fieldgym.sim.arrays import Floats


@dataclasses.dataclass(frozen=True, eq=False)
class Gripper:
    """Two hinged jaws that one actuator moves together. Each pair of names is left, then right.

    Attributes:
        palm: the body that carries the jaws.
        actuator: the name of the actuator, and of the equality that couples the jaws.
        joints: the jaws' hinges.
        fingers: their bodies.
        pads: the box geoms that touch a plug.
        open_angle: rad, wide enough to pass over a plug's bar.
        closing_angle: rad below which the jaws are committed to a grasp.
        grip_angle: rad at which the pads lie on the bar.
        empty_angle: rad below which the jaws have shut on nothing.
        firm_force: N on each jaw, from which a plug counts as held.
        slack_effort: N m of closing effort below which the jaws have begun to let go.
    """

    palm: str
    actuator: str
    joints: tuple[str, str]
    fingers: tuple[str, str]
    pads: tuple[str, str]
    open_angle: float
    closing_angle: float
    grip_angle: float
    empty_angle: float
    firm_force: float
    slack_effort: float


@dataclasses.dataclass(frozen=True, eq=False)
class Robot:
    """A vehicle with an arm. The vehicle's frame has x forward, y left and z up.

    Attributes:
        scene: the MJCF file of the site with this robot in it.
        body: the name of the floating body, and of its free joint.
        hydrodynamics: of the hull.
        thrusters: their places and strength.
        inertia: kg and kg m^2 of each axis with added mass, for the autopilot's gains.
        vehicle_speed: (4,), a full action: m/s forward, left and up, and rad/s to the left.
        start_height: m above the seabed, the range in which a mission starts.
        transducer: m, the acoustic modem's place on the vehicle.
        joints: the arm's joints from its base outwards, each with an actuator of the same name.
        tool: the site between the jaws, whose x axis points out of the gripper.
        wrist_camera: the name of the camera that looks along the tool.
        tool_speed: (6,), a full action: m/s along and rad/s about the tool's axes.
        arm_base: (3,), m, where the arm is mounted on the vehicle.
        wrist_to_grip: m from where the last three joint axes meet to the centre of a held bar.
        ready_posture: rad of each joint half way through an insertion, from which every start and
            its seat are within reach.
        cruise_posture: rad of each joint for flying and for work at the shelf. The tool points
            down, and can tilt up to face the panel.
        cruise_wrist: (3,), m from the arm's base to the wrist in that posture.
        arm_play: m that the wrist may stray from there, before the vehicle has to move.
        gripper: the jaws.
    """

    scene: str
    body: str
    hydrodynamics: Hydrodynamics
    thrusters: ThrusterLayout
    inertia: Sequence[float]
    vehicle_speed: Floats
    start_height: tuple[float, float]
    transducer: tuple[float, float, float]
    joints: tuple[str, ...]
    tool: str
    wrist_camera: str
    tool_speed: Floats
    arm_base: Floats
    wrist_to_grip: float
    ready_posture: Floats
    cruise_posture: Floats
    cruise_wrist: Floats
    arm_play: float
    gripper: Gripper


@dataclasses.dataclass(frozen=True, eq=False)
class Connector:
    """A plug, and the socket that takes it. A plug's x axis points back, away from its nose.

    Attributes:
        nose: m along that axis.
        bar: m along it to the centre of the handle's bar.
        seat: m from the socket's origin to the plug's, when mated.
        gland: m, where the lead leaves the plug.
        hydrodynamics: of the plug.
        entry_depth: m from the seat at which the plug meets its socket.
        dwell_depths: m from the seat at which to wait for capture, at first and once it is overdue.
        is_sleeve: whether the plug goes over a pin, and not into a bore.
        plug_mark: m ahead of the nose, of the place on the plug that a camera must see.
        socket_mark: m along the socket's axis to its mouth, which a camera must see.
    """

    nose: float
    bar: float
    seat: float
    gland: tuple[float, float, float]
    hydrodynamics: Hydrodynamics
    entry_depth: float
    dwell_depths: tuple[float, float]
    is_sleeve: bool
    plug_mark: float = -0.1
    socket_mark: float = 0.09


@dataclasses.dataclass(frozen=True, eq=False)
class Equipment:
    """A robot, and the connectors by the gender of their plugs."""

    robot: Robot
    connectors: Mapping[str, Connector]


class PlugLengths:
    """The `nose`, `bar` and `seat` of some plugs, each as an array (plugs,) in m."""

    def __init__(self, equipment: Equipment, plugs: Sequence[str]) -> None:
        connectors = [equipment.connectors[name] for name in plugs]
        self.nose = np.array([connector.nose for connector in connectors])
        self.bar = np.array([connector.bar for connector in connectors])
        self.seat = np.array([connector.seat for connector in connectors])


REXROV = Robot(
    scene="subsea/scene.xml",
    body="rov",
    hydrodynamics=rexrov.HYDRODYNAMICS,
    thrusters=rexrov.THRUSTERS,
    inertia=rexrov.INERTIA,
    vehicle_speed=np.array([0.3, 0.3, 0.3, 0.2]),  # as on DAVE's joystick
    start_height=(2.8, 3.2),
    transducer=(1.3, -0.25, -0.7),
    joints=("azimuth", "shoulder", "elbow", "roll", "pitch", "wrist"),
    tool="tool",
    wrist_camera="wrist",
    tool_speed=np.array([0.1, 0.1, 0.1, 0.2, 0.2, 0.2]),
    arm_base=np.array([1.3, -0.5, -0.615]),
    wrist_to_grip=0.35804,
    ready_posture=np.array([0.0, 0.7, -0.65, 0.0, math.pi / 4 - 0.05, math.pi / 2]),
    cruise_posture=np.array([0.0, 0.35, -0.7, 0.0, 0.35, math.pi / 2]),
    cruise_wrist=np.array([0.543, 0.0, -0.33]),
    arm_play=0.15,
    gripper=Gripper(
        palm="palm",
        actuator="jaws",
        joints=("left_finger", "right_finger"),
        fingers=("left_finger_tip", "right_finger_tip"),
        pads=("left_pad", "right_pad"),
        open_angle=0.45,
        closing_angle=0.4,
        grip_angle=0.127,
        empty_angle=0.07,
        firm_force=40.0,
        slack_effort=50.0,
    ),
)

DAVE = {
    "male": Connector(
        nose=PLUGS["male"].nose,
        bar=PLUGS["male"].bar,
        seat=PLUGS["male"].seat,
        gland=(0.115, 0, 0.03),
        hydrodynamics=PLUGS["male"].hydrodynamics,
        entry_depth=0.075,
        dwell_depths=(-0.01, -0.01),
        is_sleeve=False,
    ),
    "female": Connector(
        nose=PLUGS["female"].nose,
        bar=PLUGS["female"].bar,
        seat=PLUGS["female"].seat,
        gland=(0.21, 0, 0.03),
        hydrodynamics=PLUGS["female"].hydrodynamics,
        entry_depth=0.125,
        # First short of the pin, where the cone of capture is widest. Only then may the pin guide.
        dwell_depths=(0.103, 0.07),
        is_sleeve=True,
    ),
}

STANDARD_EQUIPMENT = Equipment(REXROV, DAVE)
