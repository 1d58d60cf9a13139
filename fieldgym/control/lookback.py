"""Where the camera was when it took a picture, so that a late fix can be placed."""

import bisect
import collections

import mujoco
import numpy as np

from fieldgym.envs.subsea.rov import Rov
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

#: s for which readings are kept. A fix that is older when it arrives cannot be placed.
MEMORY = 2.0

# MuJoCo's cameras look along -z with y up. An optical frame is half a turn about x from that.
OPTICAL = Pose(attitude=(0, 1, 0, 0))


class _Series:
    """The recent values of one reading."""

    def __init__(self) -> None:
        self._times: collections.deque[float] = collections.deque()
        self.values: collections.deque[Floats] = collections.deque()

    def add(self, time: float, values: Floats) -> None:
        if self._times and time <= self._times[-1]:
            return
        self._times.append(time)
        self.values.append(values)
        while time - self._times[0] > MEMORY:
            self._times.popleft()
            self.values.popleft()

    def at(self, time: float) -> Floats:
        """Interpolated, and level beyond the first and the last."""
        after = bisect.bisect(self._times, time)
        if after in (0, len(self._times)):
            return self.values[max(after - 1, 0)]
        before = after - 1
        share = (time - self._times[before]) / (self._times[after] - self._times[before])
        return self.values[before] + share * (self.values[after] - self.values[before])


class Lookback:
    """The recent poses of the hull and postures of the arm, each by its own reading's time.

    Args:
        model: the task's.
        rov: the robot in it, whose file names the camera that tracks.
    """

    def __init__(self, model: mujoco.MjModel, rov: Rov) -> None:
        self._model = model
        self._data = mujoco.MjData(model)  # for kinematics only
        self._hull_slice = rov.qpos_slice
        self._joint_addresses = model.jnt_qposadr[rov.arm.chain.joints]
        camera = model.camera(rov.robot.sensors.tracker.camera)
        self._carrier = self._data.body(camera.bodyid[0])
        self._lens = Pose(camera.pos, camera.quat) @ OPTICAL
        self.forget()

    def forget(self) -> None:
        """Drop all readings."""
        self._hull = _Series()
        self._joints = _Series()

    def note_hull(self, time: float, pose: Floats) -> None:
        """`pose` is (7,), in the navigation's frame."""
        # A quaternion and its negative are one attitude, but only near ones can be interpolated.
        if self._hull.values and pose[3:] @ self._hull.values[-1][3:] < 0:
            pose = np.concatenate([pose[:3], -pose[3:]])
        self._hull.add(time, pose)

    def note_joints(self, time: float, position: Floats) -> None:
        """`position` is (joints,), rad or m."""
        self._joints.add(time, position)

    def camera_at(self, time: float) -> Pose:
        """The camera's optical frame in the navigation's frame."""
        self._data.qpos[self._hull_slice] = self._hull.at(time)
        self._data.qpos[self._joint_addresses] = self._joints.at(time)
        mujoco.mj_kinematics(self._model, self._data)  # it normalises the quaternion
        return Pose(self._carrier.xpos, self._carrier.xquat) @ self._lens
