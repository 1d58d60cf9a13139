"""The force and torque sensor between the arm and its gripper, and the worst loads on it."""

import math

import mujoco
import numpy as np

from fieldgym.physics.mating.gauge import smoothing_share
from fieldgym.robots.subsea.assembly import PALM, TOOL
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.calls import Call, prepare
from fieldgym.sim.pose import Pose
from fieldgym.sim.specs import subtree_ids
from fieldgym.sim.streams import next_normal
from fieldgym.sim.worlds import KernelPart, Worlds

_FORCE_NOISE_PER_TORQUE_NOISE = 20  # 1/m, assumed
_SIDE_FORCE, _TORQUE = range(2)
_SENSORS = {
    "wrist_force": mujoco.mjtSensor.mjSENS_FORCE,
    "wrist_torque": mujoco.mjtSensor.mjSENS_TORQUE,
}


class WristSensor(KernelPart):
    """Reads the load on the gripper and what it carries, less their weight, in the tool frame.

    The peaks are of the true load, followed at every physics step and averaged over 50 ms.

    Attributes:
        force: (worlds, 3), N.
        torque: (worlds, 3), N m about the tool point.
        true_load: (worlds, 6), that force and torque without noise, averaged over 50 ms.
        peak_side_force: (worlds,), the most N across the tool's axis since the reset.
        peak_torque: (worlds,), the most N m about the tool point.
    """

    def attach(self, spec: mujoco.MjSpec) -> None:
        for name, kind in _SENSORS.items():
            spec.add_sensor(name=name, type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=TOOL)

    def bind(self, worlds: Worlds) -> None:
        self._worlds = worlds
        model = worlds.model
        site = model.site(TOOL).id
        self._tool = Pose(worlds.field("site_xpos")[:, site], worlds.field("site_xquat")[:, site])
        self._reading = worlds.array("wrist_reading", (6,))
        self.force, self.torque = np.hsplit(self._reading, 2)
        # The mass beyond the sensor, and its first moment about the tool point.
        self._payload = worlds.array("payload", (4,))
        self._tare = worlds.array("wrist_tare", (6,))
        self.true_load = worlds.array("wrist_load", (6,))
        self._peaks = worlds.array("wrist_peaks", (2,))
        self.peak_side_force, self.peak_torque = self._peaks.T
        self._blend = smoothing_share(worlds.timestep)
        self._measured = (
            self._tool.attitude,
            model.opt.gravity,
            self._payload,
            worlds.sensor("wrist_force"),
            worlds.sensor("wrist_torque"),
        )

        self._carried_bodies = subtree_ids(model, model.body(PALM).id)
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        tool_at_rest = Pose(data.site_xpos[site], data.site_xquat[site])
        centres = tool_at_rest.locate(data.xipos[self._carried_bodies])
        self._payload_per_kg = np.column_stack([np.ones(len(centres)), centres])

    def kernel_calls(self) -> list[Call]:
        return [
            prepare(_follow, *self._measured, self._tare, self._blend, self.true_load, self._peaks)
        ]

    def calibrate(self, ids: Ints) -> None:
        """Weigh the gripper of some worlds, whose masses may have been varied."""
        masses = self._worlds.model_field("body_mass")[ids][:, self._carried_bodies]
        self._payload[ids] = sum(
            masses[:, body, None] * per_kg for body, per_kg in enumerate(self._payload_per_kg)
        )

    def tare(self, ids: Ints, force: Floats, point: Floats) -> None:
        """Take a known load out of what follows.

        Args:
            ids: the worlds.
            force: (len(ids), 3), N in the site's axes.
            point: (len(ids), 3), m, where it acts at the site.
        """
        tool = self._tool[ids]
        torque = rotations.cross(point - tool.position, force)
        self._tare[ids, :3] = rotations.unrotate(tool.attitude, force)
        self._tare[ids, 3:] = rotations.unrotate(tool.attitude, torque)

    def read(self, ids: Ints, noise: Floats) -> None:
        """Take a reading in some worlds. `noise` is (worlds,), its standard deviation in N."""
        _read(*self._measured, self._tare, ids, noise, self._worlds.random.state, self._reading)


@k.helper
def _weight(attitude: Floats, gravity: Floats, payload: Floats) -> tuple[k.Vec, k.Vec]:
    """The payload's force and torque in the tool frame."""
    down = k.unrotate(k.quat(attitude, 0), k.vec(gravity, 0))
    return k.scale(down, payload[0]), k.cross(k.vec(payload, 1), down)


@k.kernel
def _read(
    attitude: Floats,
    gravity: Floats,
    payload: Floats,
    force: Floats,
    torque: Floats,
    tare: Floats,
    ids: Ints,
    noise: Floats,
    random: Ints,
    reading: Floats,
) -> None:
    """MuJoCo reports what the wrist exerts on the gripper: its weight and contacts, reversed."""
    for world in ids:
        weight, moment = _weight(attitude[world], gravity, payload[world])
        for axis in range(3):
            error = next_normal(random, world) * noise[world]
            reading[world, axis] = error - force[world, axis] - weight[axis]
        for axis in range(3):
            error = next_normal(random, world) * noise[world] / _FORCE_NOISE_PER_TORQUE_NOISE
            reading[world, 3 + axis] = error - torque[world, axis] - moment[axis]
        for axis in range(6):
            reading[world, axis] -= tare[world, axis]


@k.kernel
def _follow(
    attitude: Floats,
    gravity: Floats,
    payload: Floats,
    force: Floats,
    torque: Floats,
    tare: Floats,
    blend: float,
    smoothed: Floats,
    peaks: Floats,
) -> None:
    for world in range(len(peaks)):
        weight, moment = _weight(attitude[world], gravity, payload[world])
        load = smoothed[world]
        for axis in range(3):
            true_force = -force[world, axis] - weight[axis] - tare[world, axis]
            true_torque = -torque[world, axis] - moment[axis] - tare[world, 3 + axis]
            load[axis] += blend * (true_force - load[axis])
            load[3 + axis] += blend * (true_torque - load[3 + axis])
        side_force = math.sqrt(load[1] ** 2 + load[2] ** 2)
        peaks[world, _SIDE_FORCE] = max(peaks[world, _SIDE_FORCE], side_force)
        peaks[world, _TORQUE] = max(peaks[world, _TORQUE], k.norm(k.vec(load, 3)))
