"""The ROV as the subsea tasks use it: in a current, on station, with its arm and wrist sensor."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.subsea.config import SeaConfig
from fieldgym.envs.subsea.wrist import WristSensor
from fieldgym.physics.marine.current import CurrentConfig
from fieldgym.physics.marine.waves import WaveConfig
from fieldgym.robots.subsea import Rig, Robot
from fieldgym.robots.subsea.assembly import HULL, TOOL
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Part, Worlds

_OPEN_WATER = (3, 0, 4)  # m, where the vehicle is until an episode places it


class Rov:
    """Adds a robot to a spec. Its `parts` go to the task, and `bind` follows theirs.

    Args:
        spec: the site.
        robot: what to add.
        shut_on: m. If given, the jaws are fixed shut on a bar of this thickness.
        waves: if given, the robot is in this sea, and lives by the sensors of its file.
        targets: the sites that its tracker then follows.

    Attributes:
        pose: the hull's live pose at the site, in each world.
        twist: (worlds, 6), live: m/s in the site's axes, and rad/s in the hull's.
        tool: the tool's live pose at the site.
        sensed_pose: `pose` as the robot has it: its navigation's, or without sensors the truth.
        sensed_twist: likewise.
    """

    def __init__(
        self,
        spec: mujoco.MjSpec,
        robot: Robot,
        shut_on: float | None,
        waves: WaveConfig | None = None,
        targets: Sequence[str] = (),
    ) -> None:
        self.robot = robot
        has_sensors = waves is not None
        self.rig = Rig(
            spec, robot, shut_on=shut_on, sensors=has_sensors, targets=targets, waves=waves
        )
        spec.body(HULL).pos = _OPEN_WATER
        assert self.rig.autopilot is not None
        self.autopilot = self.rig.autopilot
        self.current = self.rig.current
        self.thrusters = self.rig.thrusters
        self.water = self.rig.water
        self.arm = self.rig.arm
        self.wrist = WristSensor()
        self.parts: list[Part] = [*self.rig.parts, self.wrist]

    def bind(self, worlds: Worlds) -> None:
        """Take live views of the vehicle's state."""
        self._worlds = worlds
        model = worlds.model
        joint = model.joint(HULL)
        self._body = model.body(HULL).id
        self.qpos_slice = slice(joint.qposadr[0], joint.qposadr[0] + 7)
        self.pose = Pose.from_array(self.rig.pose)
        self.twist = self.rig.twist
        sensed = self.rig.navigation or self.rig
        self.sensed_pose = Pose.from_array(sensed.pose)
        self.sensed_twist = sensed.twist

        tool = model.site(TOOL).id
        self.tool = Pose(worlds.field("site_xpos")[:, tool], worlds.field("site_xquat")[:, tool])

    def randomise_current(self, ids: Ints, sea: SeaConfig) -> None:
        """Draw a level current for some worlds, from any side."""
        slowest, fastest = sea.speed
        # Speed, heading and elevation.
        mean = self._worlds.random.uniform(ids, (slowest, -np.pi, 0), (fastest, np.pi, 0), (3,))
        gusts = CurrentConfig(
            spread=(sea.gust, sea.veer, 0),
            correlation_time=sea.gust_time,
            max_speed=max(sea.speed),
        )
        self.current.configure(gusts, ids, mean)

    def trim(self, ids: Ints, mass_factors: Floats) -> None:
        """Scale the hull's displacement as its mass was scaled, by (len(ids), bodies) factors."""
        self.water.volume[ids] = self.water.hydrodynamics.volume * mass_factors[:, self._body]
        self.water.reset(ids)

    def depart_from_file(self, ids: Ints, mismatch: Any) -> None:
        """After `trim`, give some worlds the factors of a -v1 task's `episode.mismatch`."""
        self.thrusters.strength[ids] = mismatch.thrust[ids]
        self.water.volume[ids] *= mismatch.volume[ids]
        self.water.scale(ids, mismatch.added_mass[ids], mismatch.drag[ids])

    def place(self, ids: Ints, pose: Pose, joints: Floats) -> None:
        """Start at rest, as after hovering: thrusters and servos already bear the steady loads.

        Args:
            ids: the worlds.
            pose: of the hull at the site.
            joints: (len(ids), joints), rad or m.
        """
        self.rig.place(ids, pose.to_array(), joints)
        self.wrist.calibrate(ids)
        if self.rig.wrist is not None:
            self.rig.wrist.tare(ids)

    def tool_on_arm(self, joints: Floats) -> Pose:
        """The tool's pose in the frame of the arm's base, for (rows, joints) rad or m."""
        return Pose.from_array(self.arm.tool_pose(joints))

    def sensed_tool(self) -> Pose:
        """The tool's pose in each world, from `sensed_pose` and the joints."""
        arm_base = self.sensed_pose.shifted(self.robot.arm.mount)
        return arm_base @ self.tool_on_arm(self.arm.position)

    def relative_to_tool(self, poses: Pose) -> tuple[Floats, Floats]:
        """Poses at the site, one for each world or one row for all, as seen from the tool.

        Returns:
            Positions in m and rotation vectors in rad, each (worlds, 3).
        """
        return seen_from(self.tool, poses)

    def channels(self) -> tuple[Channel, ...]:
        """What the robot senses of itself."""
        joints = self.robot.arm.joints
        return (
            Channel(
                "force",
                3,
                "N on the gripper and what it carries, in the tool frame, less their weight",
                bound=1000,
            ),
            Channel("torque", 3, "N m, likewise, about the tool point", bound=300),
            Channel(
                "joint_position", len(joints), "rad (m of a slide): " + ", ".join(joints), bound=7
            ),
            Channel("joint_velocity", len(joints), "rad/s", bound=5),
            Channel("vehicle_tilt", 2, "rad of roll and pitch", bound=3.2),
            Channel(
                "vehicle_velocity",
                6,
                "m/s and rad/s over the ground, in the vehicle's axes",
                bound=5,
            ),
        )

    def observe(self, feels: bool = True) -> dict[str, Floats]:
        """The values of `channels`. Unless it `feels`, the force and the torque are zero."""
        tilt, velocity = _tilt_and_velocity(self.sensed_pose.attitude, self.sensed_twist)
        wrist = self.rig.wrist or self.wrist
        return {
            "force": wrist.force if feels else np.zeros_like(wrist.force),
            "torque": wrist.torque if feels else np.zeros_like(wrist.torque),
            "joint_position": self.arm.position,
            "joint_velocity": self.arm.velocity,
            "vehicle_tilt": tilt,
            "vehicle_velocity": velocity,
        }


def seen_from(frames: Pose, poses: Pose) -> tuple[Floats, Floats]:
    """Poses, one for each frame or one row for all, as m and a rotation vector in those frames."""
    return _relative(frames.position, frames.attitude, poses.position, poses.attitude)


@k.kernel
def _relative(
    tool_position: Floats, tool_attitude: Floats, position: Floats, attitude: Floats
) -> tuple[Floats, Floats]:
    offsets = np.empty((len(tool_position), 3))
    turns = np.empty((len(tool_position), 3))
    for world in range(len(tool_position)):
        row = world if len(position) > 1 else 0
        tool = k.quat(tool_attitude[world], 0)
        offset = k.sub(k.vec(position[row], 0), k.vec(tool_position[world], 0))
        turn = k.multiply(k.conjugate(tool), k.quat(attitude[row], 0))
        k.put(offsets[world], 0, k.unrotate(tool, offset))
        k.put(turns[world], 0, k.to_rotvec(turn))
    return offsets, turns


@k.kernel
def _tilt_and_velocity(attitude: Floats, twist: Floats) -> tuple[Floats, Floats]:
    tilt = np.empty((len(attitude), 2))
    velocity = np.empty((len(attitude), 6))
    for world in range(len(attitude)):
        hull = k.quat(attitude[world], 0)
        roll, pitch, _ = k.to_rpy(hull)
        tilt[world, 0] = roll
        tilt[world, 1] = pitch
        k.put(velocity[world], 0, k.unrotate(hull, k.vec(twist[world], 0)))
        k.put(velocity[world], 3, k.vec(twist[world], 3))
    return tilt, velocity
