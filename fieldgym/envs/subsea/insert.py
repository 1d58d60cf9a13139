"""PlugInsert: mate a plug that is already in the gripper, from a vehicle afloat in a current."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.subsea import site
from fieldgym.envs.subsea.base import NEAR, SubseaTask
from fieldgym.envs.subsea.config import SubseaConfig
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.envs.subsea.parking import Parking
from fieldgym.io.config import Config, setting
from fieldgym.physics.mating import Mating, Plug, State
from fieldgym.physics.mating.gauge import ImpactGauge
from fieldgym.robots.subsea.assembly import HULL, PALM, TOOL
from fieldgym.sim import kernels as k
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.pose import Pose

# Plain numbers, since NumPy compares with an enum several times slower.
_FREE = int(State.FREE)
_FIXED = int(State.FIXED)

# The weights of the potential.
_DEPTH_WEIGHT = 6  # per m from the seat
_LATERAL_WEIGHT = 10  # per m off the axis
_ANGLE_WEIGHT = 4  # per rad
_CAPTURE_WEIGHT = 2  # for the whole dwell

_USUAL_TRAVEL = 0.1  # m from a socket's mouth to its seat, beyond which a plug starts further out
_AMPLE_REACH = 1.0  # m, below which an arm that works by itself starts nearer in proportion
_NEAREST_START = 0.15  # m from the seat


@dataclasses.dataclass(frozen=True)
class StartConfig(Config):
    """Where the plug starts, relative to its seat."""

    distance: tuple[float, float] = setting(
        (0.2, 0.5),
        "m along the axis from the seat, and more by what a socket is deeper than 0.1 m",
        least=0.1,
        most=0.55,
    )
    offset: float = setting(0.15, "m, the most off the axis", least=0, most=0.2)
    angle: float = setting(0.3, "rad, the most in each of roll, pitch and yaw", least=0, most=0.4)


@dataclasses.dataclass(frozen=True)
class PlugInsertConfig(SubseaConfig):
    """The settings of PlugInsert."""

    start: StartConfig = setting(StartConfig())

    def defaults_for(self, equipment: Equipment) -> dict[str, Any]:
        defaults = super().defaults_for(equipment)
        robot = equipment.robot
        if robot.arm.whole_body or robot.reach >= _AMPLE_REACH:
            return defaults
        share = round(robot.reach / _AMPLE_REACH, 2)
        distance = [max(share * end, _NEAREST_START) for end in self.start.distance]
        return {**defaults, "start.distance": distance, "start.offset": share * self.start.offset}


class PlugInsert(SubseaTask[PlugInsertConfig]):
    """Line the plug up, keep it there until the socket captures it, and push until it locks.

    The agent moves the arm, and an autopilot holds the vehicle on station. The tool point is the
    centre of the plug's nose. The tool frame has x forward along the plug, and z up.

    Attributes:
        kind: the numbers of the plug and its socket.
        seated_pose: the tool's pose at the site when the plug is mated, as one row.
        seat_estimate: that pose as the robot believes it to be, in each world.
        bias: (worlds, 1, 6), the part of that estimate's error that is not noise.
    """

    config_class: ClassVar[type[PlugInsertConfig]] = PlugInsertConfig
    failure_causes = {
        "rammed": "the plug, arm or vehicle pressed on the panel with more than `force_limit`"
    }
    stages = ("approach", "dwell", "joined", "fixed")

    # The model

    def build(self) -> mujoco.MjSpec:
        self.kind = self.equipment.connector.male
        shut_on = self.equipment.gripped_thickness(self.kind)
        spec, sockets = self.build_site(site.LONE_SOCKET, shut_on)
        spec.delete(spec.body("shelf"))
        plug = self._add_held_plug(spec)
        self.mating = Mating(sockets, [plug])
        self.gauge = ImpactGauge("impact", [HULL], "panel")
        self.parts += [self.mating, self.gauge]
        return spec

    def _add_held_plug(self, spec: mujoco.MjSpec) -> Plug:
        """Fix a plug between the jaws, and move the tool point to its nose."""
        kind = self.kind
        tool = self.robot.gripper.tool
        held = tool @ Pose((kind.bar, 0, 0), site.HALF_TURN)
        connector = self.equipment.connector
        plug = connector.add_plug(spec, "plug", "male", PALM, held.position, held.attitude)
        spec.site(TOOL).pos = tool.apply((kind.bar - kind.nose, 0, 0))

        # Buoyancy is the share of the plug's weight that the displaced water makes up for.
        body = spec.body("plug")
        displaced_mass = kind.hydrodynamics.density * kind.hydrodynamics.volume
        body.gravcomp = displaced_mass / body.mass
        return plug

    def observation_channels(self) -> Sequence[Channel]:
        return (
            Channel(
                "socket_position",
                3,
                "m to where the nose sits when mated, as estimated, in the tool frame",
                bound=3,
            ),
            Channel("socket_near", 3, f"tanh of that over {NEAR} m"),
            Channel(
                "socket_rotation",
                3,
                "rad, the estimated turn that aligns the plug, as a rotation vector",
                bound=3.2,
            ),
            *self.rov.channels(),
            Channel("joined", 1, "1 once the socket has captured the plug"),
            Channel("last_action", self.arm_action_size, "the action before this observation"),
        )

    def action_channels(self) -> Sequence[Channel]:
        return self.arm_channels()

    def setup(self) -> None:
        super().setup()
        self.seated_pose = site.tool_frame(self.socket_poses, self.kind.seat + self.kind.nose)
        self._true_seat = self.seated_pose.to_array()
        self._plug_in_socket = self.mating.relative_pose("socket", "plug")
        self._parking = Parking(self.rov, self.equipment, self.seated_pose)

        self._mating_force = self.mating.setting("mating_force")

        self.bias = self.worlds.array("bias", (1, 6))
        self._estimate = self.worlds.array("estimate", (7,))
        self.seat_estimate = Pose.from_array(self._estimate)
        self._stage = self.worlds.array("stage", dtype=np.int64)

    def obstacles(self) -> Iterable[str]:
        yield from self.obstacles_to_mating("socket", self.kind)
        nearest = min(self.config.start.distance)
        start_pose = self._start_pose(np.array([nearest]), np.zeros((1, 2)), np.zeros((1, 3)))
        if not self._parking.reaches_seat(self._parking.park(start_pose)).all():
            yield (
                f"Robot {self.robot.name} cannot reach: its arm cannot carry the plug in from "
                f"{nearest:g} m (start.distance). With `whole_body = true` its vehicle would help."
            )

    # The start of an episode

    def start(self, ids: Ints) -> None:
        self.randomise_physics(ids)
        self.bias[ids, 0] = self.draw_bias(ids)
        parked = self._parking.park(self._draw_start_pose(ids))
        self.rov.place(ids, Pose(parked.position, site.FACING_PANEL), parked.joints)

    def _draw_start_pose(self, ids: Ints) -> Pose:
        random = self.worlds.random
        start = self.config.start
        distance = random.uniform(ids, *start.distance)
        off_axis = random.in_ball(ids, start.offset, dimensions=2)
        angles = random.uniform(ids, -start.angle, start.angle, (3,))
        return self._start_pose(distance, off_axis, angles)

    def _start_pose(self, distance: Floats, off_axis: Floats, angles: Floats) -> Pose:
        """The tool's pose at the site, with the plug somewhere in front of the socket.

        Args:
            distance: (rows,), m along the axis.
            off_axis: (rows, 2), m across it.
            angles: (rows, 3), rad of roll, pitch and yaw.
        """
        extra_depth = max(self.kind.travel - _USUAL_TRAVEL, 0)
        along_axis = self.kind.seat + extra_depth + distance
        plug_in_socket = Pose(np.column_stack([along_axis, off_axis]), rotations.from_rpy(angles))
        return site.tool_frame(self.socket_poses[0] @ plug_in_socket, self.kind.nose)

    # A step

    def act(self, action: Floats) -> None:
        self.drive_arm(self.send_command(action))

    def sense(self, ids: Ints) -> None:
        capture = self.mating.capture_progress()
        _note_stage(ids, self.mating.state, capture, self._stage)
        super().sense(ids)
        self._estimate[ids] = self.estimate(ids, self._true_seat, self.bias[ids])[:, 0]

    def observe(self) -> Mapping[str, np.ndarray]:
        position, rotation = self.rov.relative_to_tool(self.seat_estimate)
        return {
            "socket_position": position,
            "socket_near": np.tanh(position / NEAR),
            "socket_rotation": rotation,
            **self.rov.observe(),
            "joined": self.mating.state[:, 0] != _FREE,
            "last_action": self.commands[:, 0],
        }

    def is_mated(self) -> Bools:
        """(worlds,): whether the plug is locked in the socket."""
        return self.mating.state[:, 0] == _FIXED

    def judge(self) -> Outcome:
        return self.outcome(self.is_mated(), own_failures={})

    def potential(self) -> Floats:
        mating = self.mating
        return _potential(
            self._errors(),
            mating.capture_progress(),
            mating.state,
            mating.mean_force,
            self._mating_force,
        )

    def metrics(self) -> Mapping[str, np.ndarray]:
        depth, lateral, angle = self._errors()
        return {
            "depth_error": depth,
            "lateral_error": lateral,
            "angle_error": angle,
            "peak_force": self.gauge.peak,
            "stage": self._stage,
            **super().metrics(),
        }

    def true_state(self) -> Floats:
        return np.hstack(
            [
                super().true_state(),
                self._plug_in_socket,
                self.bias[:, 0],
                self.rov.current.velocity,
                self.mating.capture_progress(),
            ]
        )

    def _errors(self) -> Floats:
        return _seating_errors(self._plug_in_socket, self.kind.nose, self.kind.seat)


@k.kernel
def _seating_errors(plug: Floats, nose: float, seat: float) -> Floats:
    """How far plugs are from being mated.

    Args:
        plug: (worlds, 7), position and quaternion in the socket's frame.
        nose: m along the plug's axis.
        seat: m along the socket's axis, of a mated plug.

    Returns:
        (3, worlds): the plug's m from its seat, its nose's m from the axis, and its rad from the
        socket's attitude.
    """
    errors = np.empty((3, len(plug)))
    for world in range(len(plug)):
        position = k.vec(plug[world], 0)
        attitude = k.quat(plug[world], 3)
        _, nose_y, nose_z = k.add(position, k.rotate(attitude, (nose, 0.0, 0.0)))
        errors[0, world] = position[0] - seat
        errors[1, world] = math.hypot(nose_y, nose_z)
        errors[2, world] = k.norm(k.to_rotvec(attitude))
    return errors


@k.kernel
def _potential(
    errors: Floats, capture: Floats, state: Ints, push: Floats, mating_force: Floats
) -> Floats:
    """(worlds,). `errors` is from `_seating_errors`; the rest is the latch's, (worlds, 1)."""
    potential = np.empty(len(state))
    for world in range(len(state)):
        depth, lateral, angle = k.vec(errors[:, world], 0)
        misfit = (
            _DEPTH_WEIGHT * abs(depth)
            + _LATERAL_WEIGHT * lateral
            + _ANGLE_WEIGHT * angle
            + math.tanh(lateral / NEAR)
        )
        needed = max(mating_force[world, 0], 1.0)  # it may be zero
        locking = 1.0 if state[world, 0] == _FIXED else min(push[world, 0] / needed, 1.0)
        potential[world] = _CAPTURE_WEIGHT * capture[world, 0] + locking - misfit
    return potential


@k.kernel
def _note_stage(ids: Ints, state: Ints, capture: Floats, furthest: Ints) -> None:
    for world in ids:
        dwell_has_begun = capture[world, 0] > 0
        furthest[world] = max(furthest[world], state[world, 0] + dwell_has_begun)
