"""The ROV as the subsea tasks use it: in a current, on station, with its arm and its wrist sensor."""

from typing import Any

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.subsea.config import SeaConfig
from fieldgym.physics.marine.arm import Arm
from fieldgym.physics.marine.autopilot import Autopilot
from fieldgym.physics.marine.current import Current, CurrentConfig
from fieldgym.physics.marine.thrusters import Thrusters
from fieldgym.physics.marine.water import Water
from fieldgym.robots import rexrov
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.worlds import Part, Worlds

JOINTS = ("azimuth", "shoulder", "elbow", "roll", "pitch", "wrist")
FINGERS = ("left_finger_tip", "right_finger_tip")

CHANNELS = (
    Channel(
        "force",
        3,
        "N on the gripper and what it carries, in the tool frame, less their weight",
        1000,
    ),
    Channel("torque", 3, "N m, likewise, about the tool point", 300),
    Channel("joint_position", 6, "rad: " + ", ".join(JOINTS), 7),
    Channel("joint_velocity", 6, "rad/s", 5),
    Channel("vehicle_tilt", 2, "rad of roll and pitch", 3.2),
    Channel("vehicle_velocity", 6, "m/s and rad/s over the ground, in the vehicle's axes", 5),
)


class Rov:
    """Fits out the vehicle of a spec. Its `parts` go to the task; `bind` follows once they are bound."""

    def __init__(self, spec: mujoco.MjSpec) -> None:
        spec.body("rov").pos = (3, 0, 4)
        for name in ("force", "torque"):
            kind = getattr(mujoco.mjtSensor, f"mjSENS_{name.upper()}")
            spec.add_sensor(
                name=f"wrist_{name}", type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="tool"
            )
        self.current = Current()
        self.thrusters = Thrusters("rov", rexrov.THRUSTERS)
        self.autopilot = Autopilot(self.thrusters, rexrov.INERTIA)
        self.water = Water("rov", rexrov.HYDRODYNAMICS, self.current)
        self.arm = Arm(JOINTS, "tool")
        self.parts: list[Part] = [
            self.current,
            self.autopilot,
            self.thrusters,
            self.water,
            self.arm,
        ]

    def bind(self, worlds: Worlds) -> None:
        model, self._worlds = worlds.model, worlds
        joint, site = model.joint("rov"), model.site("tool").id
        self._dofs = slice(joint.dofadr[0], joint.dofadr[0] + 6)
        self.pose = worlds.field("qpos")[:, joint.qposadr[0] :][:, :7]
        self.twist = worlds.field("qvel")[:, self._dofs]
        self.tool_position, self.tool_attitude = (
            worlds.field("site_xpos")[:, site],
            worlds.field("site_xquat")[:, site],
        )
        self._bias, self._passive = worlds.field("qfrc_bias"), worlds.field("qfrc_passive")
        self._applied = worlds.field("xfrc_applied")[:, model.body("rov").id]
        self._force, self._torque = worlds.sensor("wrist_force"), worlds.sensor("wrist_torque")
        self.wrench = worlds.array("wrist_reading", (6,))
        self._payload = worlds.array(
            "payload", (4,)
        )  # mass beyond the wrist sensor, and its first moment

        data, palm = mujoco.MjData(model), model.body("palm").id
        mujoco.mj_kinematics(model, data)
        self._carried = [palm, *np.flatnonzero(model.body_parentid == palm).tolist()]
        centres = rotations.unrotate(
            data.site_xquat[site], data.xipos[self._carried] - data.site_xpos[site]
        )
        self._moments = np.column_stack([np.ones(len(centres)), centres])

    def stir(self, ids: np.ndarray, sea: SeaConfig) -> None:
        """Draw each world's current."""
        mean = self._worlds.random.uniform(
            ids, (sea.speed[0], -np.pi, 0), (sea.speed[1], np.pi, 0), (3,)
        )
        gusts = CurrentConfig(
            spread=(sea.gust, sea.veer, 0), correlation_time=sea.gust_time, max_speed=max(sea.speed)
        )
        self.current.configure(gusts, ids, mean)

    def settle(self, ids: np.ndarray, pose: np.ndarray, joints: np.ndarray) -> None:
        """Start at rest, as after hovering there for a while: thrusters and servos already bear the steady loads."""
        self.pose[ids] = pose
        self.arm.place(ids, joints)
        self._worlds.forward(ids)
        load = self._bias[ids] - self._passive[ids]
        self.arm.place(ids, joints, load[:, self.arm.dofs])
        trim = load[:, self._dofs]
        # Until the first step, stand in for the water and the thrusters, so that the wrist feels no free fall.
        self._applied[ids] = np.hstack([trim[:, :3], rotations.rotate(pose[:, 3:], trim[:, 3:])])
        trim[:, :3] = rotations.unrotate(pose[:, 3:], trim[:, :3])
        self.autopilot.hold(ids, trim - self.water.resting_wrench(ids))
        self.water.hold_still(ids, trim)
        masses = self._worlds.model_field("body_mass")[ids][:, self._carried]
        self._payload[ids] = sum(
            masses[:, n, None] * moment for n, moment in enumerate(self._moments)
        )

    def read_wrist(self, ids: np.ndarray, noise: np.ndarray) -> None:
        gravity = self._worlds.model.opt.gravity
        _read_wrist(
            ids,
            self.tool_attitude,
            gravity,
            self._payload,
            self._force,
            self._torque,
            noise,
            self.wrench,
        )

    def tare(self, ids: np.ndarray, force: np.ndarray, point: np.ndarray) -> None:
        """Take a known load, acting at a point of the site, out of the reading."""
        attitude = self.tool_attitude[ids]
        self.wrench[ids, :3] -= rotations.unrotate(attitude, force)
        self.wrench[ids, 3:] -= rotations.unrotate(
            attitude, rotations.cross(point - self.tool_position[ids], force)
        )

    def relative_to_tool(self, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """World poses, one for each world or one for all, as a position and a rotation vector in the tool frame."""
        poses = np.empty((self._worlds.count, 7))
        poses[...] = pose
        return _relative(self.tool_position, self.tool_attitude, poses)

    def observe(self) -> dict[str, np.ndarray]:
        tilt, velocity = _motion(self.pose, self.twist)
        return {
            "force": self.wrench[:, :3],
            "torque": self.wrench[:, 3:],
            "joint_position": self.arm.position,
            "joint_velocity": self.arm.velocity,
            "vehicle_tilt": tilt,
            "vehicle_velocity": velocity,
        }


@k.kernel
def _read_wrist(
    ids: Any,
    attitude: Any,
    gravity: Any,
    payload: Any,
    force: Any,
    torque: Any,
    noise: Any,
    wrench: Any,
) -> None:
    """MuJoCo reports what the wrist exerts on the gripper, which balances its weight and its contacts."""
    for row, i in enumerate(ids):
        down = k.unrotate(k.quat(attitude[i], 0), k.vec(gravity, 0))
        moment = k.cross(k.vec(payload[i], 1), down)
        for c in range(3):
            wrench[i, c] = noise[row, c] - force[i, c] - payload[i, 0] * down[c]
            wrench[i, 3 + c] = noise[row, 3 + c] / 20 - torque[i, c] - moment[c]


@k.kernel
def _relative(origin: Any, attitude: Any, pose: Any) -> Any:
    position, rotation = np.empty((len(pose), 3)), np.empty((len(pose), 3))
    for i in range(len(pose)):
        q = k.quat(attitude[i], 0)
        k.put(position[i], 0, k.unrotate(q, k.sub(k.vec(pose[i], 0), k.vec(origin[i], 0))))
        k.put(rotation[i], 0, k.to_rotvec(k.multiply(k.conjugate(q), k.quat(pose[i], 3))))
    return position, rotation


@k.kernel
def _motion(pose: Any, twist: Any) -> Any:
    tilt, velocity = np.empty((len(pose), 2)), np.empty((len(pose), 6))
    for i in range(len(pose)):
        q = k.quat(pose[i], 3)
        tilt[i, 0], tilt[i, 1], _ = k.to_rpy(q)
        k.put(velocity[i], 0, k.unrotate(q, k.vec(twist[i], 0)) + k.vec(twist[i], 3))
    return tilt, velocity
