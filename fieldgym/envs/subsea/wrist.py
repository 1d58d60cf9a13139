"""The force and torque sensor between the arm and its gripper."""

import mujoco
import numpy as np

from fieldgym.envs.subsea.equipment import Robot
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Worlds

_FORCE_NOISE_PER_TORQUE_NOISE = 20  # 1/m, assumed
_SENSORS = {
    "wrist_force": mujoco.mjtSensor.mjSENS_FORCE,
    "wrist_torque": mujoco.mjtSensor.mjSENS_TORQUE,
}


class WristSensor:
    """Reads the load on the gripper and what it carries, less their weight, in the tool frame.

    Attributes:
        force: (worlds, 3), N.
        torque: (worlds, 3), N m about the tool point.
    """

    def __init__(self, spec: mujoco.MjSpec, robot: Robot) -> None:
        self._robot = robot
        for name, kind in _SENSORS.items():
            spec.add_sensor(
                name=name, type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=robot.tool
            )

    def bind(self, worlds: Worlds, tool: Pose) -> None:
        """Take the sensor's memory. `tool` is the tool's live pose at the site."""
        self._worlds = worlds
        self._tool = tool
        self._raw_force = worlds.sensor("wrist_force")
        self._raw_torque = worlds.sensor("wrist_torque")
        self._reading = worlds.array("wrist_reading", (6,))
        self.force, self.torque = np.hsplit(self._reading, 2)
        # The mass beyond the sensor, and its first moment about the tool point.
        self._payload = worlds.array("payload", (4,))

        model = worlds.model
        palm = model.body(self._robot.gripper.palm).id
        self._carried_bodies = [palm, *np.flatnonzero(model.body_parentid == palm).tolist()]
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        site = model.site(self._robot.tool).id
        tool_at_rest = Pose(data.site_xpos[site], data.site_xquat[site])
        centres = tool_at_rest.locate(data.xipos[self._carried_bodies])
        self._payload_per_kg = np.column_stack([np.ones(len(centres)), centres])

    def calibrate(self, ids: Ints) -> None:
        """Weigh the gripper of some worlds, whose masses may have been varied."""
        masses = self._worlds.model_field("body_mass")[ids][:, self._carried_bodies]
        self._payload[ids] = sum(
            masses[:, body, None] * per_kg for body, per_kg in enumerate(self._payload_per_kg)
        )

    def read(self, ids: Ints, noise: Floats) -> None:
        """Take a reading in some worlds. `noise` is (len(ids), 6), in N on every axis."""
        _read(
            ids,
            self._tool.attitude,
            self._worlds.model.opt.gravity,
            self._payload,
            self._raw_force,
            self._raw_torque,
            noise,
            self._reading,
        )

    def tare(self, ids: Ints, force: Floats, point: Floats) -> None:
        """Take a known load out of the reading.

        Args:
            ids: the worlds.
            force: (len(ids), 3), N in the site's axes.
            point: (len(ids), 3), m, where it acts at the site.
        """
        tool = self._tool[ids]
        torque = rotations.cross(point - tool.position, force)
        self.force[ids] -= rotations.unrotate(tool.attitude, force)
        self.torque[ids] -= rotations.unrotate(tool.attitude, torque)


@k.kernel
def _read(
    ids: Ints,
    attitude: Floats,
    gravity: Floats,
    payload: Floats,
    force: Floats,
    torque: Floats,
    noise: Floats,
    reading: Floats,
) -> None:
    """MuJoCo reports what the wrist exerts on the gripper: its weight and contacts, reversed."""
    for row, world in enumerate(ids):
        down = k.unrotate(k.quat(attitude[world], 0), k.vec(gravity, 0))
        mass = payload[world, 0]
        weight_moment = k.cross(k.vec(payload[world], 1), down)
        for axis in range(3):
            torque_noise = noise[row, 3 + axis] / _FORCE_NOISE_PER_TORQUE_NOISE
            reading[world, axis] = noise[row, axis] - force[world, axis] - mass * down[axis]
            reading[world, 3 + axis] = torque_noise - torque[world, axis] - weight_moment[axis]
