"""The topics of our own bags. A vehicle's are named as in DAVE's ROS 2 port."""

import re

#: A JSON text at the start of each episode, whose "format" is this.
EPISODE = "/fieldgym/episode"
FORMAT = 1

ACTION = "/fieldgym/action"
TF = "/tf"
JOINTS = "/joint_states"
ODOMETRY = "/model/rov/odometry"
IMU = "/model/rov/imu"
WRENCH = "/model/rov/wrench"
#: The star is a thruster's number, from 1.
THRUSTERS = "/model/rov/joint/thruster*_joint/cmd_thrust"


def applied_force(plug: str) -> str:
    return f"/{_allowed(plug)}/appliedForce"


def ground_truth(body: str) -> str:
    return f"/model/{_allowed(body)}/ground_truth"


def of_camera(camera: str, topic: str) -> str:
    return f"/model/rov/{_allowed(camera)}/{topic}"


def _allowed(name: str) -> str:
    """A user's name as part of a topic: letters, digits and underscores, and no digit first."""
    word = re.sub(r"[^A-Za-z0-9]+", "_", name)
    return f"_{word}" if word[:1].isdigit() else word
