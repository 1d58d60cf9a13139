"""A policy as a robot's controller: readings in, commands out. See docs/to-the-pool.md."""

from fieldgym.control.controller import Controller
from fieldgym.control.messages import (
    CameraFrame,
    Commands,
    JointState,
    MarkerFix,
    Odometry,
    WristLoad,
)
from fieldgym.control.safety import Safety

__all__ = [
    "CameraFrame",
    "Commands",
    "Controller",
    "JointState",
    "MarkerFix",
    "Odometry",
    "Safety",
    "WristLoad",
]
