"""What makes a job a -v1 task: real senses, a mission of steps, and an executive to follow it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Span
from fieldgym.envs.subsea import markers, site
from fieldgym.envs.subsea.damage import DAMAGE_CAUSES, AxialGauge, limit_columns
from fieldgym.envs.subsea.equipment import Equipment
from fieldgym.envs.subsea.executive.knowledge import NONE, Knowledge
from fieldgym.envs.subsea.executive.senses import Senses
from fieldgym.envs.subsea.executive.sequencer import Executive
from fieldgym.envs.subsea.executive.timeline import read_spans
from fieldgym.envs.subsea.job import PlugJob
from fieldgym.envs.subsea.realism import REALISTIC_REWARDS
from fieldgym.envs.subsea.supervised.briefing import Briefing
from fieldgym.envs.subsea.supervised.channels import ORDER_CHANNELS, hand_channels
from fieldgym.envs.subsea.supervised.config import SUPERVISED_PRESETS, SupervisedConfig
from fieldgym.envs.subsea.supervised.feasibility import Feasibility
from fieldgym.envs.subsea.supervised.gauge import PlugGauge
from fieldgym.envs.subsea.supervised.planner import Planner
from fieldgym.envs.subsea.worksite import Worksite, stacked
from fieldgym.physics.mating import LatchConfig, Socket, State
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.pose import Pose

_FIXED = int(State.FIXED)
_HANDLE = "handle"
# An insertion is broken off at this share of a limit, but never under this many mating forces.
_ALARM = 0.82
_AMPLE_PUSH = 1.5


class SupervisedJob(PlugJob):
    """The robot's executive says which skill is needed and where. The true state judges the goals.

    Attributes:
        planner: gives each episode its steps.
        executive: follows them, by the robot's own senses.
    """

    config: SupervisedConfig
    presets = SUPERVISED_PRESETS
    damage_gauge = PlugGauge
    pads_feel_area = True
    reward_terms = {**PlugJob.reward_terms, **REALISTIC_REWARDS}
    failure_causes = {
        **PlugJob.failure_causes,
        **DAMAGE_CAUSES,
        "gave_up": "a step ran out of tries, and the robot put its plug away and got clear",
    }

    # The model

    def choose_worksite(self) -> Worksite:
        self.planner = Planner(self.config, super().choose_worksite(), self.default_goals)
        return self.planner.worksite

    def latch_of(self, socket: str) -> LatchConfig:
        connector = self.worksite.socket(socket).connector
        return self.config.latch if connector is self.equipment.connector else connector.latch

    def add_worksite(self, spec: mujoco.MjSpec) -> list[Socket]:
        self.planner.require_free_names(spec, self.robot.spec())
        return super().add_worksite(spec)

    def add_targets(self, spec: mujoco.MjSpec, sockets: Sequence[str]) -> list[str]:
        for socket in self.worksite.sockets:
            markers.add_marker(spec, socket.name, socket.kind.standoff, self.equipment.marker_size)
        handles = [f"{plug}/{_HANDLE}" for plug in self.worksite.plug_names]
        for handle in handles:  # stand-ins, since the plugs come after the robot
            spec.worldbody.add_site(name=handle)
        return [*handles, *super().add_targets(spec, sockets)]

    def build(self) -> mujoco.MjSpec:
        spec = super().build()
        self.parts.insert(self.parts.index(self.load), AxialGauge(self.rov.wrist, self.gauge))
        # The tracker knows a plug by its handle, as well as it would a marker on the bar's back.
        in_markers = []
        for plug in self.worksite.plugs:
            marker = markers.marker_pose(-plug.kind.bar - plug.kind.bar_thickness / 2)
            name = f"{plug.name}/{_HANDLE}"
            spec.delete(spec.site(name))
            spec.body(plug.name).add_site(
                name=name, pos=marker.position, quat=marker.attitude, group=4
            )
            in_markers.append(Pose((plug.kind.bar, 0, 0)).relative_to(marker))
        for socket in self.worksite.sockets:
            in_markers.append(markers.marker_pose(socket.kind.standoff).inverse())
        self._in_markers = stacked(in_markers)
        return spec

    def observation_channels(self) -> Sequence[Channel]:
        action_size = sum(channel.size for channel in self.action_channels())
        return (
            *ORDER_CHANNELS,
            *self.rov.channels(),
            *hand_channels(self.robot.gripper.effort, action_size),
            *(self.pads.channels() if self.pads else ()),
        )

    def setup(self) -> None:
        super().setup()
        assert self.realism is not None
        worlds = self.worlds
        self._damage = cast(PlugGauge, self.realism.damage)
        knowledge = Knowledge(worlds, self.worksite, self.realism.belief)
        self.executive = Executive(worlds, self.worksite, self.equipment, knowledge)
        self._briefing = Briefing(worlds, self.executive, self.worksite)

        own_ratings = [
            Equipment(self.robot, plug.connector).ratings for plug in self.worksite.plugs
        ]
        self._frailty = np.array(self.equipment.ratings) / own_ratings
        self._own_mating_forces = np.array(
            [
                plug.connector.latch.mating_force if plug.connector_name else np.nan
                for plug in self.worksite.plugs
            ]
        )
        self._feasibility = Feasibility(
            worlds.model, self.worksite, self.equipment, self.executive.route, self.latch_of
        )
        self.planner.refuse_impossible(self._feasibility, self.config)

    def possible_goals(self) -> Sequence[tuple[str, str]]:
        return self.planner.possible_goals(self.config)

    def obstacles(self) -> Iterable[str]:
        yield from super().obstacles()
        yield from self.planner.doubts(self._feasibility, self.config)

    # The start of an episode

    def assign_job(self, ids: Ints) -> None:
        config = self.config
        sockets = self.worksite.socket_names
        for world in ids.tolist():
            plan = self.planner.plan(config, self.worlds.random, world)
            self._start_mated(np.array([world]), plan.mated)
            self._goals[world, : len(plan.goals)] = self._numbered(plan.goals)
            self.executive.program.load(world, plan.steps, config.retries, config.retry)
            starts = [plan.mated.get(plug) for plug in self.plugs.names]
            socket_of = np.array([sockets.index(name) if name else NONE for name in starts])
            self.executive.knowledge.start(world, socket_of)

        random = self.worlds.random
        sensing = self.episode.sensing
        for plug in range(len(self.plugs.names)):
            self.bias[ids, plug, :3] = random.in_ball(ids, sensing.plug_bias[ids])
            self.bias[ids, plug, 3:] = random.in_ball(ids, sensing.plug_angle_bias[ids])
        assert self.rov.rig.navigation is not None
        self.rov.rig.navigation.filter.settings["start_error"][ids] = sensing.start_error[ids]

    def draw_vehicle_pose(self, ids: Ints, facing: Floats | float = 0.0) -> Pose:
        """As in -v0, but from the side on which the plug is worked, and above all that is there."""
        route = self.executive.route
        plug = self._goals[ids, 0, 0]
        socket = self.executive.knowledge.socket_of[ids, plug]
        place = np.where(socket == NONE, len(self.worksite.sockets) + plug, socket)
        pose = super().draw_vehicle_pose(ids, route.headings[place])
        for row in range(len(ids)):
            start = pose[row]
            tool = start.apply(route.tools.position[route.open_water])
            height = route.cruising_height(start, start.position, 0.0, tool, route.open_water)
            pose.position[row, 2] = height
        return pose

    # A step

    def act(self, action: Floats) -> None:
        self._damage.recent[...] = 0.0
        super().act(action)

    def estimate_poses(self, ids: Ints) -> None:
        assert self.realism is not None and self.rov.rig.tracker is not None
        fixes = self.realism.fixes(ids, self.steps[ids] * self.dt, self._in_markers)
        tracker = self.rov.rig.tracker
        from_camera = tracker.in_camera[ids]
        in_marker_axes = rotations.unrotate(from_camera.attitude, from_camera.position)
        sight = rotations.rotate(tracker.in_world.attitude[ids], in_marker_axes)
        biased = fixes._replace(poses=self.estimate(ids, fixes.poses, self.bias[ids]))
        self.executive.knowledge.take_in(ids, biased, sight / fixes.ranges[..., None])

    def sense(self, ids: Ints) -> None:
        super().sense(ids)
        executive = self.executive
        now = self.steps[ids] * self.dt
        contact = self.gauge.force / self.episode.force_limit
        loads = np.column_stack([contact, self._damage.recent / limit_columns(self.episode.limits)])
        executive.timeline.extend(ids, now, loads[ids])

        senses = self._senses()
        aim = executive.update(ids, senses, self.dt, self.episode.clearance)
        self._briefing.update(ids, now, senses, aim)
        plug = executive.plug_at_hand[ids]
        self._damage.nose[ids] = executive.guidance.plug_lengths[plug]
        self._damage.frailty[ids] = self._frailty[plug]

    def _senses(self) -> Senses:
        rov = self.rov
        hull = rov.sensed_pose
        heading = site.heading_of(hull.attitude)
        assert rov.rig.wrist is not None
        load = np.hstack([rov.rig.wrist.force, rov.rig.wrist.torque]) * self.config.sensing.force
        episode = self.episode
        most_push = np.maximum(_ALARM * episode.force_limit, _AMPLE_PUSH * self._mating_forces())
        side_limit = episode.limits.side_force / self._damage.frailty[:, 0]
        return Senses(
            hull=hull,
            twist=rov.sensed_twist,
            level=Pose(hull.position, site.level_attitude(heading)),
            heading=heading,
            tool=rov.sensed_tool(),
            load=load,
            most_push=most_push,
            most_side_force=_ALARM * side_limit,
            jaws=self.jaws.position,
            squeezing=-self.jaws.effort > self.equipment.grasp.slack_effort,
            locked=self.mating.state == _FIXED,
        )

    def _mating_forces(self) -> Floats:
        """(worlds,): N that the plug at hand is said to need."""
        own = self._own_mating_forces[self.executive.plug_at_hand]
        return np.where(np.isnan(own), self.episode.latch.mating_force, own)

    def is_done(self) -> Bools:
        return super().is_done() & self.executive.is_done

    def own_failures(self) -> dict[str, Bools]:
        return {**super().own_failures(), "gave_up": self.executive.has_given_up}

    def observe(self) -> Mapping[str, np.ndarray]:
        own = self.rov.observe(self.config.sensing.force)
        force_tare, torque_tare = np.hsplit(self.executive.tare, 2)
        return {
            **self._briefing.observe(),
            **own,
            "force": own["force"] - force_tare,
            "torque": own["torque"] - torque_tare,
            "jaws": np.column_stack([self.jaws.position, -self.jaws.effort]),
            "last_action": self.commands[:, 0],
            **(self.pads.observe() if self.pads else {}),
        }

    def metrics(self) -> Mapping[str, np.ndarray]:
        executive = self.executive
        return {**super().metrics(), "steps_done": executive.step, "retries": executive.retries}

    def socket_in_play(self) -> Ints:
        socket = self.executive.errands.socket
        return np.where(socket == NONE, super().socket_in_play(), socket)

    def timeline(self, saved: Mapping[str, Any]) -> Sequence[Span]:
        return read_spans(saved, self.worksite)
