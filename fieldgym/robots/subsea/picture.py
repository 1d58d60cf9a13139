"""A picture of a robot in its ready posture."""

import mujoco
import numpy as np
from numpy.typing import NDArray

from fieldgym.robots.subsea.robot import Robot
from fieldgym.sim.scenery import simulated_geoms
from fieldgym.viewing.render import Renderer
from fieldgym.viewing.scene import Orbit, Scene

_VIEW_SIZE = (720, 540)  # pixels of each of the two views
_VIEWS = ((145, -24), (90, 0))  # degrees of azimuth and elevation: the right bow, the right side
_WATER = (0.16, 0.36, 0.46)
_DISTANCE = 1.25  # of the camera, in lengths of the robot


def picture(robot: Robot) -> NDArray[np.uint8]:
    """(height, width, 3): two views, with the tool's x, y and z axes in red, green and blue."""
    spec = robot.spec()
    spec.add_texture(
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT,
        rgb1=_WATER,
        rgb2=_WATER,
        width=8,
        height=48,
    )
    spec.visual.headlight.ambient = (0.45, 0.45, 0.45)
    spec.visual.headlight.diffuse = (0.55, 0.55, 0.55)
    model = spec.compile()
    data = robot.posed(model, robot.ready)
    for name, position in zip(
        robot.gripper.joints, robot.gripper.joint_positions(robot.gripper.open), strict=True
    ):
        data.joint(name).qpos = position

    tool = robot.tool_pose(robot.ready)
    low = np.minimum(-robot.size / 2, tool.position)
    high = np.maximum(robot.size / 2, tool.position)
    length = float(np.linalg.norm(high - low))
    scene = Scene(data.qpos, data.mocap_pos, data.mocap_quat, {}, simulated_geoms(spec))
    for axis in np.eye(3):
        tip = tool.apply(0.12 * length * axis)
        scene.line(tool.position, tip, 0.003 * length, (*axis, 1), "arrow")

    renderer = Renderer(model, _VIEW_SIZE, fog=False)
    try:
        orbits = [Orbit((low + high) / 2, _DISTANCE * length, *angles) for angles in _VIEWS]
        return np.hstack([renderer.draw(scene, orbit, _VIEW_SIZE) for orbit in orbits])
    finally:
        renderer.close()
