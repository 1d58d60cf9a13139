"""What the hand-written insertion policies share: a proportional servo on the socket's pose."""

from typing import ClassVar, NamedTuple

import numpy as np

from fieldgym.agents.subsea import touch
from fieldgym.agents.subsea.base import SubseaPolicy
from fieldgym.agents.subsea.insertion.gains import searched
from fieldgym.envs.subsea.config import MAX_LATENCY
from fieldgym.envs.subsea.equipment import TOOL_SPEED
from fieldgym.io.errors import InputError
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats
from fieldgym.sim.pose import Pose

_LONG_LATENCY = 0.225  # s, half way between standard and hard
_INSIDE_BLEND = 0.2  # travels over which the plug comes to count as inside


class Senses(NamedTuple):
    """What a servo works from. Each is (rows, 3), in the tool frame.

    Attributes:
        position: m from the nose to its seat.
        rotation: rad, the turn that aligns the plug.
        force: N on the plug.
        torque: N m about its nose.
        drift: m/s at which the vehicle's own motion carries the nose.
        drift_spin: rad/s, likewise.
    """

    position: Floats
    rotation: Floats
    force: Floats
    torque: Floats
    drift: Floats
    drift_spin: Floats


class Errors(NamedTuple):
    """Where the plug will be once the commands already sent have arrived.

    Attributes:
        axis: (rows, 3), the socket's.
        lateral: (rows, 3), m from the nose to that axis.
        rotation: (rows, 3), rad.
        gap: (rows, 1), m from the nose to the socket's mouth, and negative past it.
        inside: (rows, 1), from 0 outside to 1 well inside.
    """

    axis: Floats
    lateral: Floats
    rotation: Floats
    gap: Floats
    inside: Floats


class Proportional(SubseaPolicy):
    """Steers at the estimated seat, and feels nothing.

    It allows for the latency and for the vehicle's motion, as do its subclasses.

    Attributes:
        gains: those that were searched for conditions most like the task's.
    """

    #: The name of its tables in gains.toml.
    name: ClassVar[str] = "proportional"
    #: The gains that it uses.
    tunable: ClassVar[tuple[str, ...]] = (
        *("across", "turn", "approach", "contact_speed", "caution", "lined_up"),
        *("foresight", "steadying", "inside", "inside_stiffness", "overshoot"),
    )

    def setup(self) -> None:
        self.check_observation()
        self.kind = self.equipment.connector.male
        self.gains = searched(self.name, self.conditions())
        self._ages = self.dt * np.arange(int(2 * MAX_LATENCY / self.dt) + 1)
        self._sent = self.memory((len(self._ages), 6))  # m/s and rad/s, the newest first

    def check_observation(self) -> None:
        """Refuse an environment in which it could not find the socket."""
        if "socket_position" not in self.observation_slices:
            raise InputError(
                f'the {self.name} policy steers by the socket\'s pose, which observation="vision" '
                'does not give: use "pretrained" or "oracle"'
            )

    def conditions(self) -> str:
        """Which set of gains suits the task: "standard", "hard" or "whole_body"."""
        if self.equipment.robot.arm.whole_body:
            return "whole_body"
        return "hard" if self.config.latency > _LONG_LATENCY else "standard"

    def act(self, observation: Floats) -> Floats:
        senses = self.senses(self.named(observation))
        velocity, spin = self.steer(senses, self._errors(senses))
        steadying = self.gains.steadying * np.hstack([senses.drift, senses.drift_spin])
        wanted = (np.hstack([velocity, spin]) - steadying) / TOOL_SPEED
        action = np.hstack([touch.within_full_action(half) for half in np.hsplit(wanted, 2)])
        self._sent[:, 1:] = self._sent[:, :-1]
        self._sent[:, 0] = action * TOOL_SPEED + steadying
        return action

    def senses(self, seen: dict[str, Floats]) -> Senses:
        """From the channels of the observation."""
        robot = self.equipment.robot
        grip = Pose.from_array(robot.chain.tool_pose(seen["joint_position"]))
        nose = grip.apply((self.kind.bar - self.kind.nose, 0, 0))  # in the hull's frame
        velocity, spin = np.hsplit(seen["vehicle_velocity"], 2)
        carried = velocity + rotations.cross(spin, nose)
        return Senses(
            position=seen["socket_position"],
            rotation=seen["socket_rotation"],
            force=seen["force"],
            torque=seen["torque"],
            drift=rotations.unrotate(grip.attitude, carried),
            drift_spin=rotations.unrotate(grip.attitude, spin),
        )

    def steer(self, senses: Senses, errors: Errors) -> tuple[Floats, Floats]:
        """The tool's m/s and rad/s over the ground, each (rows, 3)."""
        gains = self.gains
        to_go = errors.gap + self.kind.travel * (1 + gains.overshoot)
        forward = np.minimum(self.free_speed(errors), gains.approach * to_go)
        stiffness = self.stiffness(errors)
        velocity = forward * errors.axis + stiffness * gains.across * errors.lateral
        return velocity, stiffness * gains.turn * errors.rotation

    def free_speed(self, errors: Errors) -> Floats:
        """(rows, 1), m/s along the axis in open water: slow at the mouth, nil until lined up."""
        gains = self.gains
        room = np.maximum(errors.gap - gains.caution * self.kind.travel, 0)
        offset = rotations.length(errors.lateral)[:, None] / (gains.lined_up * self.kind.radius)
        may_enter = np.maximum(np.clip(1 - offset, 0, 1), errors.inside)
        return gains.approach * room + gains.contact_speed * may_enter

    def stiffness(self, errors: Errors) -> Floats:
        """(rows, 1), the share of the gains that is left: inside, the socket guides the plug."""
        return 1 + (self.gains.inside_stiffness - 1) * errors.inside

    def _errors(self, senses: Senses) -> Errors:
        horizon = self.gains.foresight * self.config.latency
        seconds_to_come = np.atleast_2d(np.clip(horizon - self._ages, 0, self.dt))
        shift, turn = np.hsplit((self._sent * seconds_to_come[..., None]).sum(axis=1), 2)
        rotation = senses.rotation - turn
        axis, depth, lateral = touch.along_and_across(senses.position - shift, rotation)
        gap = depth[:, None] - self.kind.travel
        travels_inside = -gap / self.kind.travel - self.gains.inside
        inside = np.clip(0.5 + travels_inside / _INSIDE_BLEND, 0, 1)
        return Errors(axis, lateral, rotation, gap, inside)
