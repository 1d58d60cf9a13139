"""PlugInsert: mate a plug that is already in the gripper, from a vehicle afloat in a current."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel, ImageChannel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.subsea import markers, seating, site
from fieldgym.envs.subsea.base import SubseaTask
from fieldgym.envs.subsea.damage import HELD_PLUG_CAUSES, AxialGauge
from fieldgym.envs.subsea.eye import Eye
from fieldgym.envs.subsea.grip import LooseGrip, add_held_plug
from fieldgym.envs.subsea.insert_channels import (
    FIX_AGE,
    GOAL_CHANNELS,
    SOCKET_CHANNELS,
    TRUTH,
    goal_values,
    meets_goal,
    socket_values,
)
from fieldgym.envs.subsea.insert_config import USUAL_TRAVEL, PlugInsertConfig, RealisticInsertConfig
from fieldgym.envs.subsea.parking import Parking
from fieldgym.envs.subsea.placement import Placement
from fieldgym.envs.subsea.realism import REALISTIC_REWARDS
from fieldgym.envs.subsea.realistic_config import REALISTIC_PRESETS
from fieldgym.physics.mating import Mating, State
from fieldgym.physics.mating.gauge import ImpactGauge
from fieldgym.robots.subsea.assembly import HULL
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.pose import Pose

# Plain numbers, since NumPy compares with an enum several times slower.
_FREE = int(State.FREE)
_FIXED = int(State.FIXED)

_CLOCK_ROUNDING = 1e-9  # s


class PlugInsert(SubseaTask[PlugInsertConfig]):
    """Line the plug up, keep it there until the socket captures it, and push until it locks.

    The agent moves the arm, and an autopilot holds the vehicle on station. The tool point is the
    centre of the plug's nose. The tool frame has x forward along the plug, and z up.

    Attributes:
        kind: the numbers of the plug and its socket.
        seated_pose: the tool's pose at the site when the plug is mated, as planned, as one row.
        seat_estimate: that pose as the robot believes it to be, in each world. In -v1 it is in the
            frame of the robot's navigation.
        bias: (worlds, 1, 6), the part of that estimate's error that is not noise.
        eye: the wrist's camera, if the observation has its pictures. Otherwise `None`.
    """

    config_class: ClassVar[type[PlugInsertConfig]] = PlugInsertConfig
    failure_causes = {
        "rammed": "the plug, arm or vehicle pressed on the panel with more than `force_limit`"
    }
    stages = ("approach", "dwell", "joined", "fixed")

    eye: Eye | None = None

    @property
    def observes(self) -> str:
        """ "state", "vision" or "goal"."""
        config = self.config
        return config.observation if isinstance(config, RealisticInsertConfig) else "state"

    # The model

    def build(self) -> mujoco.MjSpec:
        self.kind = self.equipment.connector.male
        shut_on = self.equipment.gripped_thickness(self.kind)
        spec, sockets = self.build_site(site.LONE_SOCKET, shut_on)
        spec.delete(spec.body("shelf"))
        plug = add_held_plug(spec, self.equipment)
        if self.realism:
            self._grip = LooseGrip(spec, self.equipment)
        self.mating = Mating(sockets, [plug])
        self.gauge = ImpactGauge("impact", [HULL], "panel")
        self.parts += [self.mating, self.gauge]
        if self.realism:
            self._axial = AxialGauge(self.rov.wrist, self.gauge)
            self.parts.append(self._axial)
        if isinstance(self.config, RealisticInsertConfig) and self.observes == "vision":
            self.eye = Eye(self.robot, self.config.camera)
            self.parts.append(self.eye.camera)
        return spec

    def add_targets(self, spec: mujoco.MjSpec, sockets: Sequence[str]) -> list[str]:
        return [] if self.observes == "vision" else super().add_targets(spec, sockets)

    def observation_channels(self) -> Sequence[Channel]:
        last_action = Channel(
            "last_action", self.arm_action_size, "the action before this observation"
        )
        if not self.realism:
            joined = Channel("joined", 1, "1 once the socket has captured the plug")
            return (*SOCKET_CHANNELS, *self.rov.channels(), joined, last_action)
        if self.observes == "vision":
            return (*self.rov.channels(), last_action)
        goals = GOAL_CHANNELS if self.observes == "goal" else ()
        return (*SOCKET_CHANNELS, FIX_AGE, *self.rov.channels(), last_action, *goals)

    def image_channels(self) -> Sequence[ImageChannel]:
        return self.eye.channels() if self.eye else ()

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
        if self.realism:
            self._grip.bind(self.worlds)
            self._placement = Placement(self.worlds, self.socket_poses.position[0])
            marker = self.socket_poses @ markers.marker_pose(self.kind.standoff)
            self.seat_in_marker = self.seated_pose.relative_to(marker)
            self._locked_for = self.worlds.array("locked_for")  # s
        if self.eye:
            self.eye.bind(self.worlds)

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
        # What is moved in the model comes first, so that MuJoCo's derived constants follow it.
        if self.realism:
            self._grip.randomise(ids, self.episode.grip)
            self._placement.move_panel(ids, self.episode.placement)
        if self.eye:
            self.eye.randomise(ids, self.episode)
        self.randomise_physics(ids)
        self.bias[ids, 0] = self.draw_bias(ids)
        plug = self._draw_start_pose(ids)
        parked = self._parking.park(plug)
        hull = Pose(parked.position, site.FACING_PANEL)
        if self.realism:
            hull = self._placement.station(ids, self.episode.placement, hull, plug.position)
        self.rov.place(ids, hull, parked.joints)
        if self.realism and self.rov.rig.tracker:
            seat = (self._placement.panel[ids] @ self.seated_pose).to_array()
            self.realism.expect(ids, self.estimate(ids, seat[:, None], self.bias[ids]))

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
        extra_depth = max(self.kind.travel - USUAL_TRAVEL, 0)
        along_axis = self.kind.seat + extra_depth + distance
        plug_in_socket = Pose(np.column_stack([along_axis, off_axis]), rotations.from_rpy(angles))
        return site.tool_frame(self.socket_poses[0] @ plug_in_socket, self.kind.nose)

    # A step

    def act(self, action: Floats) -> None:
        self.drive_arm(self.send_command(action))

    def sense(self, ids: Ints) -> None:
        capture = self.mating.capture_progress()
        seating.note_stage(ids, self.mating.state, capture, self._stage)
        super().sense(ids)
        if not self.realism:
            self._estimate[ids] = self.estimate(ids, self._true_seat, self.bias[ids])[:, 0]
            return
        self._locked_for[ids] += self.dt * self.is_mated()[ids]
        if self.rov.rig.tracker:
            self.track(ids, self.seat_in_marker, self.bias[ids])
            self._estimate[ids] = self.realism.belief.poses[ids, 0].to_array()

    def observe(self) -> Mapping[str, np.ndarray]:
        own = {**self.rov.observe(self.config.sensing.force), "last_action": self.commands[:, 0]}
        if not self.realism:
            joined = self.mating.state[:, 0] != _FREE
            return {**socket_values(self.rov.tool, self.seat_estimate), **own, "joined": joined}
        if self.observes == "vision":
            return own
        age = self.steps * self.dt - self.realism.belief.seen_at[:, 0]
        tool = self.rov.sensed_tool()
        values = {**socket_values(tool, self.seat_estimate), **own, "fix_age": age}
        if self.observes == "goal":
            values |= goal_values(tool, self.seat_estimate, self.is_done())
        return values

    def images(self, ids: Ints) -> Mapping[str, np.ndarray]:
        assert self.eye is not None
        return self.eye.images(ids)

    def goal_reached(self, achieved: Floats, desired: Floats) -> Bools:
        return meets_goal(achieved, desired)

    def goal_reward(self, achieved: Floats, desired: Floats, failed: Bools) -> Floats:
        weights = self.config.reward
        return np.where(failed, -weights.failure, weights.success * meets_goal(achieved, desired))

    def is_mated(self) -> Bools:
        """(worlds,): whether the plug is locked in the socket."""
        return self.mating.state[:, 0] == _FIXED

    def is_done(self) -> Bools:
        """(worlds,): whether it is locked, and in -v1 has been for `settle_time`."""
        if not self.realism:
            return self.is_mated()
        # The step in which it locked does not count.
        return self._locked_for > self.episode.settle_time + self.dt - _CLOCK_ROUNDING

    def judge(self) -> Outcome:
        return self.outcome(self.is_done(), own_failures={})

    def outcome(self, success: Bools, own_failures: Mapping[str, Bools]) -> Outcome:
        if self.realism:
            is_overpulled = self._axial.peak_pull > self.episode.latch.unmating_force
            own_failures = {**own_failures, "yanked": is_overpulled & self.is_mated()}
        return super().outcome(success, own_failures)

    def potential(self) -> Floats:
        mating = self.mating
        errors = self._errors()
        earned = seating.depth_earned(errors, self.kind) if self.realism else 0.0
        return earned + seating.potential_of(
            errors,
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
        if self.realism:
            return self._named_truth()
        return np.hstack(
            [
                super().true_state(),
                self._plug_in_socket,
                self.bias[:, 0],
                self.rov.current.velocity,
                self.mating.capture_progress(),
            ]
        )

    def _named_truth(self) -> Floats:
        """(worlds, size), laid out as `TRUTH`."""
        assert self.realism is not None
        nose = site.tool_frame(Pose.from_array(self._plug_in_socket), self.kind.nose)
        seat = site.tool_frame(Pose([(0, 0, 0)], [(1, 0, 0, 0)]), self.kind.seat + self.kind.nose)
        tool = self.rov.tool
        drift, drift_spin = site.tool_drift(self.rov.pose, self.rov.twist, tool)
        values = {
            **socket_values(nose, seat),
            "load": self.rov.wrist.true_load,
            "strain": self.realism.damage.shares(self.episode.limits),
            "drift": drift,
            "drift_spin": drift_spin,
            "bias": rotations.unrotate(tool.attitude, self.bias[:, 0, :3]),
            "latch": self.mating.state[:, 0],
            "locked_for": self._locked_for,
        }
        truth = np.empty((self.worlds.count, TRUTH.size))
        TRUTH.pack(values, truth)
        return truth

    def _errors(self) -> Floats:
        return seating.errors_of(self._plug_in_socket, self.kind.nose, self.kind.seat)


class PlugInsertV1(PlugInsert):
    """The preset of -v1. Its settings switch on the realistic parts of the one class above."""

    config_class = RealisticInsertConfig
    presets = REALISTIC_PRESETS
    read_per_world = frozenset(
        {"time_limit", "settle_time", "latency", "force_limit", "sea.turbidity"}
        | {"sensing", "reward", "limits", "placement", "grip", "camera", "mismatch"}
    )
    reward_terms = {**PlugInsert.reward_terms, **REALISTIC_REWARDS}
    failure_causes = {**PlugInsert.failure_causes, **HELD_PLUG_CAUSES}
