"""An arm of servoed joints, commanded by their speeds or by the twist of its tool."""

import dataclasses
from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.marine import whole_body
from fieldgym.physics.marine.autopilot import MAX_TILT, AssistingAutopilot
from fieldgym.physics.marine.chain import Chain
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.specs import index
from fieldgym.sim.worlds import Part, Worlds

# How readily each of the vehicle's freedoms moves, where a joint has 1: forward, left and up, roll,
# pitch and heading. The arm turns the tool, the vehicle carries it, and tilting is a last resort.
_VEHICLE_WEIGHTS = (0.3, 0.3, 0.3, 0.15, 0.15, 0.25)
# Spare freedom brings the arm back to its rest, and the vehicle level, by 1/e in 0.2 m of travel.
_PULL = 5.0  # 1/m


@dataclasses.dataclass(frozen=True)
class Assistance:
    """What a vehicle offers an arm that lacks freedoms.

    Attributes:
        autopilot: It is bound before the arm.
        mount: (3,), m: where the arm's base is on the hull, whose axes it has.
        speeds: The most in each of forward, left, up (m/s), roll, pitch and heading (rad/s).
            Zero marks a freedom that the thrusters cannot drive.
    """

    autopilot: AssistingAutopilot
    mount: Sequence[float]
    speeds: Sequence[float]


class Arm(Part):
    """A chain of hinges and slides, each driven by an `intvelocity` actuator of the joint's name.

    Args:
        joints: Their names, from the base outwards.
        tool: The name of the site whose motion is commanded.
        base: The body in whose frame poses are given. The default carries the first joint's body.
        share_at_limits: Whether the other freedoms take over from a joint that nears its limit.
            Otherwise it stalls there, and the tool strays from its command.
        assistance: The vehicle's part in moving the tool, if it has one.

    Attributes:
        position: (worlds, joints), rad or m.
        velocity: (worlds, joints), rad/s or m/s.
        speed: (worlds, joints), likewise: what the servos were last commanded.
        range: (joints, 2).
        dofs: The joints' entries of `qvel`.
    """

    def __init__(
        self,
        joints: Sequence[str],
        tool: str,
        base: str | None = None,
        share_at_limits: bool = False,
        assistance: Assistance | None = None,
    ) -> None:
        self._joints = joints
        self._tool = tool
        self._base = base
        self._share_at_limits = share_at_limits
        self._assistance = assistance

    def bind(self, worlds: Worlds) -> None:
        model = worlds.model
        self.chain = Chain(model, self._joints, self._tool, self._base)
        self.range = self.chain.range
        self.dofs = _span(model.jnt_dofadr[self.chain.joints], "joints")
        self.velocity = worlds.field("qvel")[:, self.dofs]
        addresses = _span(model.jnt_qposadr[self.chain.joints], "joints")
        self.position = worlds.field("qpos")[:, addresses]
        self._bind_servos(worlds)
        self._bind_tool_control(worlds)

    def reset(self, ids: Ints) -> None:
        self._rest[ids] = self.position[ids]

    def place(self, ids: Ints, position: Floats, torque: Floats | float = 0.0) -> None:
        """Put the joints somewhere. Spare freedom will bring the arm back to this posture.

        Args:
            ids: The worlds.
            position: (joints,) or (len(ids), joints), rad or m.
            torque: Likewise, the N m or N that the servos already bear.
        """
        self.position[ids] = position
        self._rest[ids] = position
        self._target[ids] = position + torque / self._stiffness

    @property
    def sag(self) -> Floats:
        """(worlds, joints), rad or m: how far each joint is short of its servo's target."""
        return self._target - self.position

    def follow(self, position: Floats, velocity: Floats | float = 0.0) -> None:
        """Track readings (worlds, joints) that change at `velocity`, as those of a log do."""
        # The lead makes up for the servo's damping, which would leave the joint behind.
        self._target[...] = position + velocity * self._lag
        self.speed[...] = velocity

    def drive_joints(self, share: Floats) -> None:
        """Command each joint a share, (worlds, joints) from -1 to 1, of its top speed."""
        self._unwind()
        self.speed[...] = share * self._max_speed

    def drive_tool(self, twist: Floats) -> None:
        """Command the tool's motion, slowed as a whole to keep every freedom within its top speed.

        Args:
            twist: (worlds, 6), m/s and rad/s in the tool's frame. It is relative to the vehicle as
                its pilot flies it: what the vehicle does to assist the arm is part of the twist.
        """
        self._unwind()
        speeds = whole_body.share_twist(
            self.chain.rows,
            self._mount,
            self._freedoms,
            self.position.copy(),
            self._rest,
            self._tilt,
            np.array(twist, float),
        )
        count = len(self._joints)
        self.speed[...] = speeds[:, :count]
        if self._assistance is not None:
            self._assistance.autopilot.assistance[...] = speeds[:, count:]

    def tool_pose(self, position: Floats) -> Floats:
        """(rows, 7), the tool's position and attitude, for joint positions (rows, joints)."""
        return self.chain.tool_pose(position)

    def solve(self, pose: Floats, guess: Floats) -> Floats:
        """Joint positions within range that put the tool at a pose, or as near as they get.

        An arm that its vehicle assists matches the attitude alone, and leaves the position to it.

        Args:
            pose: (rows, 7), the tool's position and attitude.
            guess: (joints,), where the search starts.
        """
        return self.chain.solve(pose, guess, attitude_only=self._assistance is not None)

    def _bind_servos(self, worlds: Worlds) -> None:
        model = worlds.model
        servos = np.array([index(model, "actuator", name) for name in self._joints])
        for name, servo, joint in zip(self._joints, servos, self.chain.joints, strict=True):
            if not is_speed_servo(model, servo, joint):
                raise InputError(
                    f"actuator {name!r} must be an intvelocity on the joint of that name, "
                    "with a ctrlrange and a forcerange"
                )
        controls = _span(model.actuator_ctrladr[servos], "actuators")
        self.speed = worlds.field("ctrl")[:, controls]
        self._target = worlds.field("act")[:, _span(model.actuator_actadr[servos], "actuators")]
        self._max_speed = model.actuator_ctrlrange[controls, 1].copy()
        self._stiffness = model.actuator_gainprm[servos, 0]
        self._max_lead = model.actuator_forcerange[servos, 1] / self._stiffness
        damping = model.dof_damping[self.dofs] - model.actuator_biasprm[servos, 2]
        self._lag = damping / self._stiffness

    def _bind_tool_control(self, worlds: Worlds) -> None:
        count = len(self._joints)
        has_spare_freedom = count > 6 or self._assistance is not None
        limits = self.range if self._share_at_limits else [(-np.inf, np.inf)] * count
        pull = _PULL if has_spare_freedom else 0.0
        freedoms = [
            (1.0, speed, low, high, pull)
            for speed, (low, high) in zip(self._max_speed, limits, strict=True)
        ]
        self._mount = np.zeros(3)
        self._tilt = np.zeros((worlds.count, 2))
        if self._assistance is not None:
            freedoms += _vehicle_freedoms(self._assistance.speeds)
            self._mount = np.array(self._assistance.mount, float)
            self._tilt = self._assistance.autopilot.tilt
        self._freedoms = np.array(freedoms, float)
        # Without spare freedom the rest posture has no effect, and so is no state.
        self._rest = np.zeros((worlds.count, count))
        if has_spare_freedom:
            self._rest = worlds.array(f"{self._tool}.rest_posture", (count,))

    def _unwind(self) -> None:
        """Keep a stalled joint's target within reach of its full effort, so it lets go at once."""
        _unwind(self.position, self._max_lead, self._target)


@k.kernel
def _unwind(position: Floats, max_lead: Floats, target: Floats) -> None:
    for world in range(len(target)):
        for joint, most in enumerate(max_lead):
            lead = k.clip(target[world, joint] - position[world, joint], -most, most)
            target[world, joint] = position[world, joint] + lead


def is_speed_servo(model: mujoco.MjModel, actuator: int, joint: int) -> bool:
    """Whether an actuator is an ungeared `intvelocity` on a joint, with limited speed and force."""
    return bool(
        model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_JOINT
        and model.actuator_trnid[actuator, 0] == joint
        and model.actuator_dyntype[actuator] == mujoco.mjtDyn.mjDYN_INTEGRATOR
        and model.actuator_gainprm[actuator, 0] == -model.actuator_biasprm[actuator, 1] > 0
        and model.actuator_gear[model.actuator_outadr[actuator], 0] == 1
        and model.actuator_ctrlrange[model.actuator_ctrladr[actuator], 1] > 0
        and model.actuator_forcerange[actuator, 1] > 0
    )


def _vehicle_freedoms(speeds: Sequence[float]) -> list[tuple[float, float, float, float, float]]:
    """The vehicle's six rows of `whole_body.share_twist`'s freedoms."""
    rows = []
    for axis, (weight, speed) in enumerate(zip(_VEHICLE_WEIGHTS, speeds, strict=True)):
        if speed == 0:
            rows.append((0.0, np.inf, -np.inf, np.inf, 0.0))
        elif axis in (whole_body.ROLL, whole_body.PITCH):
            rows.append((weight, speed, -MAX_TILT, MAX_TILT, _PULL))
        else:
            rows.append((weight, speed, -np.inf, np.inf, 0.0))
    return rows


def _span(addresses: Ints, what: str) -> slice:
    """The slice that holds consecutive addresses."""
    if (np.diff(addresses) != 1).any():
        raise InputError(f"the arm's {what} must follow each other in the model, with none between")
    return slice(int(addresses[0]), int(addresses[-1]) + 1)
