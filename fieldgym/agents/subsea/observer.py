"""Estimates the load on the tool without the wrist's sensor, from how the joints lag.

A servo is a spring and a damper to the integral of its commands. So the commands and the encoders
give its effort, and what the arm's own weight and inertia do not explain of that is the load.
"""

from collections.abc import Callable, Mapping
from typing import Any, cast

import mujoco
import numpy as np

from fieldgym.envs.core.engine import Engine
from fieldgym.envs.subsea import stepping
from fieldgym.envs.subsea.base import SubseaTask
from fieldgym.envs.subsea.config import MAX_LATENCY
from fieldgym.envs.subsea.equipment import TOOL_SPEED, Equipment
from fieldgym.physics.marine.autopilot import MAX_TILT, AssistingAutopilot
from fieldgym.physics.marine.whole_body import PITCH, ROLL
from fieldgym.robots.subsea import Rig
from fieldgym.robots.subsea.assembly import TOOL
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.batch import BatchWorlds

# Standard deviations, by which an unexplained effort is shared out. Those of the load are about
# what `scripted` meets at a socket. The others gave the least error on its episodes.
_FORCES = (0.4, 0.1, 0.1)  # mating forces, along the plug and across it
_MOMENTS = (0.08, 0.3, 0.3)  # about the nose, in those times the plug's radius
_SHAKING = 0.1  # m/s^2 of the links, which stands for the water and the vehicle's motion
_JOINT_ERROR = 1.5e-4  # rad or m of a servo's lag

_LEAST_FORCE_SCALE = 10.0  # N, which stands in for a lower mating force
_TARE_TIME = 0.5  # s over which it learns what an unloaded arm seems to bear
_MARGIN = 0.03  # m beyond the fixes' greatest bias, from which nothing can be touched
_QUIET = 0.05  # mating forces, below which nothing is taken to be


class LoadObserver:
    """Follows one arm in each row. It reads the observation, the settings and the robot's file.

    It takes the commands to arrive after the middle of any range of `latency`. An arm of under
    six joints feels only a part of the load: BlueROV2's misses much of a push along the plug.

    Args:
        engine: that of a -v1 task with `control="tool"`.
        reach: m from between the jaws to that task's tool point.
        memory: the owning policy's, from one row's shape.
    """

    def __init__(
        self, engine: Engine, reach: float, memory: Callable[[tuple[int, ...]], Floats]
    ) -> None:
        task = cast(SubseaTask[Any], engine.blueprint)
        self._dt = task.dt
        self._latency = np.full(engine.count, task.config.latency)
        self._clear_gap = task.config.sensing.position_bias + _MARGIN
        self._arm = arm = _NominalArm(task.equipment, reach, engine.count)
        # This integrator takes a spring's force at the end of its step, which acts as damping.
        is_implicit = task.worlds.model.opt.integrator == mujoco.mjtIntegrator.mjINT_DISCRETE
        self._damping = arm.damping + is_implicit * arm.stiffness * task.worlds.timestep
        self._force_scale = max(task.config.latch.mating_force, _LEAST_FORCE_SCALE)
        moments = task.equipment.connector.male.radius * np.array(_MOMENTS)
        self._load_spread = self._force_scale * np.concatenate([_FORCES, moments])

        joints = arm.stiffness.shape
        self._has_begun = memory(())
        self._commands = memory((int(MAX_LATENCY / self._dt) + 2, len(TOOL_SPEED)))
        self._rest = memory(joints)  # the first posture, to which spare freedom returns the arm
        self._lean = memory((2,))  # rad of roll and pitch that the arm has asked of its vehicle
        self._tare = memory(joints)  # N m or N
        # Each of these is of the step before.
        self._target = memory(joints)
        self._position = memory(joints)
        self._velocity = memory(joints)
        self._holding = memory(joints)

    def feel(self, seen: Mapping[str, Floats], gap: Floats, nose: Floats) -> dict[str, Floats]:
        """The channels `force` and `torque`, as means over the last step. Call it at every step.

        Args:
            seen: the observation's channels.
            gap: (rows, 1), m by which the tool is estimated to be clear of what it may touch.
            nose: (rows, 3), m from the tool point to where it would touch that.
        """
        holding, inertia = self._arm.dynamics(seen["vehicle_tilt"], seen["joint_position"])
        unexplained = self._unexplained(seen, holding, inertia[:, :, 6:]) - self._tare

        # The likeliest load, where the rest is put down to a shaking of the links and to errors.
        levers = self._arm.chain.jacobian(seen["joint_position"])
        levers[..., :3] += rotations.cross(levers[..., 3:], nose[:, None])
        by_load = levers * self._load_spread
        causes = np.concatenate([by_load, _SHAKING * inertia[:, :, :3]], axis=2)
        covariance = causes @ causes.swapaxes(1, 2) + np.diag(
            (_JOINT_ERROR * self._arm.stiffness) ** 2
        )
        deviations = by_load.swapaxes(1, 2) @ np.linalg.solve(covariance, unexplained[..., None])
        force, moment = np.hsplit(self._load_spread * deviations[..., 0], 2)

        is_quiet = rotations.length(force)[:, None] < _QUIET * self._force_scale
        is_clear = gap > self._clear_gap
        self._tare += (is_clear | is_quiet) * min(self._dt / _TARE_TIME, 1) * unexplained
        torque = moment + rotations.cross(nose, force)
        return {"force": force * ~is_clear, "torque": torque * ~is_clear}

    def _unexplained(self, seen: Mapping[str, Floats], holding: Floats, inertia: Floats) -> Floats:
        """(rows, joints): the mean N m or N over the last step that did not come from the servos.

        Args:
            seen: the observation's channels.
            holding: (rows, joints), the efforts that would hold the arm still now.
            inertia: (rows, joints, joints), its mass matrix.
        """
        position = seen["joint_position"]
        velocity = seen["joint_velocity"]
        stiffness = self._arm.stiffness
        begins = self._has_begun == 0
        self._has_begun[...] = 1
        self._rest[begins] = self._position[begins] = position[begins]
        self._target[begins] = (position + holding / stiffness)[begins]
        self._holding[begins] = holding[begins]

        target = self._follow_commands(seen["last_action"][:, : len(TOOL_SPEED)])
        speeding_up = velocity - self._velocity
        # The mean of a cubic through both ends of the step.
        mean_position = (position + self._position) / 2 - self._dt * speeding_up / 12
        lag = (target + self._target) / 2 - mean_position
        effort = stiffness * lag - self._damping * (position - self._position) / self._dt
        effort = np.clip(effort, -self._arm.efforts, self._arm.efforts)
        inertial = (inertia @ speeding_up[..., None])[..., 0] / self._dt
        needed = (holding + self._holding) / 2 + inertial

        self._target[...] = target
        self._position[...] = position
        self._velocity[...] = velocity
        self._holding[...] = holding
        return needed - effort

    def _follow_commands(self, action: Floats) -> Floats:
        """(rows, joints): the servos' targets after the step in which (rows, 6) was sent."""
        arm = self._arm
        arriving = stepping.send(action.copy(), self._latency, self._dt, self._commands)
        speeds, leaning = arm.share(arriving * TOOL_SPEED, self._position, self._rest, self._lean)
        self._lean[...] = np.clip(self._lean + self._dt * leaning, -MAX_TILT, MAX_TILT)
        most_lead = arm.efforts / arm.stiffness
        unwound = np.clip(self._target, self._position - most_lead, self._position + most_lead)
        return np.clip(unwound + self._dt * speeds, *arm.chain.range.T)


class _NominalArm:
    """The arm of the robot's file, on its vehicle. It is never stepped, and remembers nothing.

    Attributes:
        stiffness, damping, efforts: (joints,), those of the servos, in SI units.
    """

    def __init__(self, equipment: Equipment, reach: float, rows: int) -> None:
        self._arguments = (equipment, reach, rows)
        robot = equipment.robot
        spec = mujoco.MjSpec()
        self._rig = Rig(spec, robot, shut_on=equipment.gripped_thickness(equipment.connector.male))
        spec.site(TOOL).pos = robot.gripper.tool.apply((reach, 0, 0))
        model = spec.compile()
        self._worlds = BatchWorlds.of(model, rows, parts=tuple(self._rig.parts))
        self._bias = self._worlds.field("qfrc_bias")
        self._passive = self._worlds.field("qfrc_passive")
        self._inertia = self._worlds.field("M")
        self._entries = (np.repeat(np.arange(model.nv), model.M_rownnz), model.M_colind)

        servos = [model.actuator(name) for name in robot.arm.joints]
        self.chain = self._rig.arm.chain
        self.efforts = robot.arm.efforts
        self.stiffness = np.array([servo.gainprm[0] for servo in servos])
        own_damping = model.dof_damping[self._rig.arm.dofs]
        self.damping = own_damping - np.array([servo.biasprm[2] for servo in servos])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments  # a batch cannot be copied

    def share(
        self, twist: Floats, joints: Floats, rest: Floats, lean: Floats
    ) -> tuple[Floats, Floats]:
        """The joints' speeds for a tool's twist, and (rows, 2) rad/s of the vehicle's lean."""
        arm = self._rig.arm
        autopilot = self._rig.autopilot
        assert autopilot is not None
        arm.place(self._worlds.all, rest)
        arm.position[...] = joints
        autopilot.tilt[...] = lean
        arm.drive_tool(twist)
        if isinstance(autopilot, AssistingAutopilot):
            return arm.speed.copy(), autopilot.assistance[:, [ROLL, PITCH]]
        return arm.speed.copy(), np.zeros_like(lean)

    def dynamics(self, tilt: Floats, joints: Floats) -> tuple[Floats, Floats]:
        """The efforts that hold a posture, and the joints' rows of the mass matrix.

        Args:
            tilt: (rows, 2), rad of the vehicle's roll and pitch.
            joints: (rows, joints), rad or m.

        Returns:
            (rows, joints), and (rows, joints, 6 + joints) with the vehicle's freedoms first.
        """
        rig = self._rig
        rig.pose[:, 3:] = rotations.from_rpy(np.column_stack([tilt, np.zeros(len(tilt))]))
        rig.arm.position[...] = joints
        self._worlds.forward()
        size = self._worlds.model.nv
        inertia = np.zeros((len(joints), size, size))
        rows, columns = self._entries
        inertia[:, rows, columns] = inertia[:, columns, rows] = self._inertia
        return (self._bias - self._passive)[:, rig.arm.dofs], inertia[:, rig.arm.dofs]
