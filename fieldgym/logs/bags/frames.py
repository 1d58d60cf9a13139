"""A subsea scene's tree of frames for `/tf`, named as REP-103 and REP-105 have it."""

import copy

import mujoco
import numpy as np

from fieldgym.robots.subsea.assembly import HULL, TOOL
from fieldgym.sim.arrays import Floats
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.pose import Pose

MAP = "map"  # the site
ODOM = "odom"  # where the robot's navigation takes the site to be
BASE = "base_link"  # the hull
TOOL_FRAME = "tool"

# MuJoCo's cameras look along -z with y up, and an optical frame along +z with y down.
_TO_OPTICAL = Pose(attitude=(0, 1, 0, 0))

Link = tuple[str, str, Floats]


def optical(camera: str) -> str:
    return f"{camera}_optical"


class Frames:
    """Every body, the tool and the cameras, of the episode that has just begun in world 0."""

    def __init__(self, worlds: BatchWorlds) -> None:
        # A copy, with this episode's own places of the socket, the grip and the cameras.
        self.model = model = copy.copy(worlds.model)
        self._data = mujoco.MjData(model)
        worlds.copy_out(0, model, self._data)
        self._qpos = worlds.field("qpos")[0]
        self._hull = model.body(HULL).id
        self._names = [model.body(body).name or f"body_{body}" for body in range(model.nbody)]
        self._names[0] = MAP
        self._names[self._hull] = BASE

        tool = model.site(TOOL)
        self._fixed = [self._link(tool.bodyid[0], TOOL_FRAME, Pose(tool.pos, tool.quat))]
        for camera in map(model.camera, range(model.ncam)):
            if camera.bodyid[0] and camera.mode[0] == mujoco.mjtCamLight.mjCAMLIGHT_FIXED:
                lens = Pose(camera.pos, camera.quat) @ _TO_OPTICAL
                self._fixed.append(self._link(camera.bodyid[0], optical(camera.name), lens))

    def links(self, sensed_hull: Pose) -> list[Link]:
        """Each frame's parent, its name, and its pose (7,) in that parent, now.

        Args:
            sensed_hull: the navigation's estimate. `ODOM` is so placed that the hull is true.
        """
        self._data.qpos = self._qpos
        mujoco.mj_kinematics(self.model, self._data)
        bodies = Pose(self._data.xpos, self._data.xquat)
        parents = self.model.body_parentid
        in_parents = (bodies[parents].inverse() @ bodies).to_array()
        drift = bodies[self._hull] @ sensed_hull.inverse()

        links = [(MAP, ODOM, drift.to_array()), (ODOM, BASE, sensed_hull.to_array())]
        for body in np.setdiff1d(range(self.model.nbody), (0, self._hull)):
            links.append((self._names[parents[body]], self._names[body], in_parents[body]))
        return links + self._fixed

    def _link(self, body: int, name: str, pose: Pose) -> Link:
        return self._names[body], name, pose.to_array()
