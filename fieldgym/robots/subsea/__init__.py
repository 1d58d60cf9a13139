"""Subsea robots as data: a shipped name or a TOML file gives a vehicle, an arm and a gripper.

robot = load_robot("rexrov")        # its numbers: robot.arm, robot.gripper, robot.posture(...)
rig = Rig(spec, robot)              # adds it to a scene, such as subsea/seabed.xml
worlds = bind(mujoco.MjData(spec.compile()), *rig.parts)
rig.place(worlds.all, pose, robot.ready[None])
rig.arm.drive_tool(twist)
"""

from fieldgym.robots.subsea.files import robot_files
from fieldgym.robots.subsea.report import concerns
from fieldgym.robots.subsea.rig import Rig
from fieldgym.robots.subsea.robot import Robot, load_robot

__all__ = ["Rig", "Robot", "concerns", "load_robot", "robot_files"]
