"""What a subsea robot would publish, sampled between the physics steps of one episode."""

import mujoco
import numpy as np

from fieldgym.envs.subsea.base import SubseaTask
from fieldgym.logs.bags import messages, names
from fieldgym.logs.bags.frames import BASE, MAP, ODOM, TOOL_FRAME, Frames
from fieldgym.logs.bags.writing import Publisher
from fieldgym.robots.subsea.assembly import HULL
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.pose import Pose
from fieldgym.sim.worlds import Part

_STATE_PERIOD = 0.02  # s
_LEAD_IN = 20_000_000  # ns


class Probe(Part):
    """Publishes world 0, and changes nothing. It must be the last part to update.

    Args:
        task: a subsea task whose episode has just begun.
        worlds: that task's.
        bag: where to publish.
        start: the ns of its first messages. They are the commands with which the robot hovered
            before the episode, and which its rotors still follow at first.

    Attributes:
        frames: those of `/tf`.
    """

    def __init__(self, task: SubseaTask, worlds: BatchWorlds, bag: Publisher, start: int) -> None:
        self._task = task
        self._rov = task.rov
        self._bag = bag
        self._start = start
        self._steps = 0
        self._timestep = worlds.timestep
        self._steps_per_state = max(round(_STATE_PERIOD / worlds.timestep), 1)
        self._qpos = worlds.field("qpos")[0]
        self._qvel = worlds.field("qvel")[0]
        self._last_velocity = self._rov.twist[0, :3].copy()
        self.frames = Frames(worlds)

        model = self.frames.model
        robot = task.robot
        jaws = [] if self._rov.rig.jaws is None else [robot.gripper.drive]
        self._joints = [*robot.arm.joints, *jaws]
        self._joint_positions = [model.joint(name).qposadr[0] for name in self._joints]
        self._joint_speeds = [model.joint(name).dofadr[0] for name in self._joints]
        # The hull, and any other vehicle or loose plug.
        self._free = np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_FREE)
        for plug in task.mating.plugs:
            bag.declare(names.applied_force(plug.body), messages.VECTOR_STAMPED)
        self._publish_thrusters()
        self._start += _LEAD_IN

    @property
    def time(self) -> int:
        """ns."""
        return self._start + round(self._steps * self._timestep * 1e9)

    def update(self) -> None:
        if np.isfinite(self._qpos).all() and np.isfinite(self._qvel).all():
            self._publish_thrusters()
            self._publish_applied_forces()
            if self._steps % self._steps_per_state == 0:
                self.publish_state()
        self._last_velocity = self._rov.twist[0, :3].copy()
        self._steps += 1

    def publish_state(self) -> None:
        """Frames, joints, odometry, IMU and wrist."""
        rov = self._rov
        sensed = rov.sensed_pose[0]
        self._publish(names.TF, messages.transforms(self.time, self.frames.links(sensed)))
        position = self._qpos[self._joint_positions]
        speed = self._qvel[self._joint_speeds]
        self._publish(names.JOINTS, messages.joint_state(self.time, self._joints, position, speed))
        self._publish(names.ODOMETRY, self._odometry(ODOM, BASE, sensed, rov.sensed_twist[0]))
        self._publish(names.IMU, messages.imu(self.time, BASE, sensed.attitude, *self._inertial()))
        self._publish(names.WRENCH, messages.wrench(self.time, TOOL_FRAME, *self._wrist_load()))
        self._publish_truth()

    def _publish(self, topic: str, message: object) -> None:
        self._bag.publish(topic, self.time, message)

    def _publish_thrusters(self) -> None:
        thrusters = self._rov.thrusters
        # What is asked for: a thruster gives `scale` times that.
        scale = self._task.robot.description.thrusters.scale
        asked = thrusters.share_out(thrusters.wrench[0]) / scale
        for number, newtons in enumerate(asked.tolist(), 1):
            self._publish(names.THRUSTERS.replace("*", str(number)), messages.number(newtons))

    def _publish_applied_forces(self) -> None:
        """As in DAVE, only while a plug that a socket holds is pressed or pulled."""
        mating = self._task.mating
        for partner, force in zip(mating.partner[0], mating.applied_force[0], strict=True):
            if partner >= 0 and force.any():
                plug = mating.plugs[partner].body
                self._publish(names.applied_force(plug), messages.vector(self.time, plug, force))

    def _publish_truth(self) -> None:
        model = self.frames.model
        for joint in self._free:
            body = model.body(model.jnt_bodyid[joint]).name
            pose = Pose.from_array(self._qpos[model.jnt_qposadr[joint] :][:7])
            twist = self._qvel[model.jnt_dofadr[joint] :][:6]
            frame = BASE if body == HULL else body
            self._publish(names.ground_truth(body), self._odometry(MAP, frame, pose, twist))

    def _odometry(self, frame: str, child: str, pose: Pose, twist: Floats) -> object:
        """`twist` is MuJoCo's, whose velocity is in the world's axes. ROS has it in the body's."""
        in_body = np.concatenate([rotations.unrotate(pose.attitude, twist[:3]), twist[3:]])
        return messages.odometry(self.time, frame, child, pose.to_array(), in_body)

    def _inertial(self) -> tuple[Floats, Floats]:
        """The spin and the specific force: the IMU's readings, or without one the truth."""
        rov = self._rov
        if rov.rig.navigation is not None:
            imu = rov.rig.navigation.imu
            return imu.gyro[0], imu.accelerometer[0]
        acceleration = (rov.twist[0, :3] - self._last_velocity) / self._timestep
        felt = acceleration - self.frames.model.opt.gravity
        return rov.twist[0, 3:], rotations.unrotate(rov.pose.attitude[0], felt)

    def _wrist_load(self) -> tuple[Floats, Floats]:
        sensor = self._rov.rig.wrist
        if sensor is not None:
            return sensor.force[0], sensor.torque[0]
        load = self._rov.wrist.true_load[0]
        return load[:3], load[3:]
