"""A whole job with free plugs: fly, grasp, carry, mate, unmate, stow. `missions.py` gives it its scenes."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.subsea import display, goals, rov, site
from fieldgym.envs.subsea.base import NEAR, SubseaTask
from fieldgym.envs.subsea.config import SubseaConfig
from fieldgym.envs.subsea.pads import Pads
from fieldgym.envs.subsea.plugs import FreePlugs
from fieldgym.envs.subsea.progress import STAGES, Progress
from fieldgym.io.config import Config, setting
from fieldgym.io.errors import InputError
from fieldgym.physics.marine.lead import LeadConfig
from fieldgym.physics.mating import Mating
from fieldgym.physics.mating.gauge import ImpactGauge
from fieldgym.sim import rotations
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.render import Orbit, Scene

_OPEN_JAWS = 0.45  # rad, at the start


@dataclasses.dataclass(frozen=True)
class StartConfig(Config):
    distance: tuple[float, float] = setting(
        (2.0, 3.0), "m over the ground from the vehicle's bow to its plug", least=2, most=20
    )
    bearing: float = setting(
        0.5, "rad, the most by which the vehicle lies off to one side", least=0, most=0.8
    )
    heading: float = setting(
        0.3, "rad, the most by which it faces away from the panel's front", least=0, most=1
    )
    plug_offset: float = setting(
        0.2, "m, the most by which a plug is off its place on the shelf", least=0, most=0.25
    )
    plug_yaw: float = setting(0.5, "rad, the most by which it is turned", least=0, most=1.5)


@dataclasses.dataclass(frozen=True)
class JobConfig(SubseaConfig):
    #: The scene: each socket's gender, the plugs, and the sockets in which plugs start.
    sockets: ClassVar[Mapping[str, str]]
    plugs: ClassVar[tuple[str, ...]]
    mated: ClassVar[Mapping[str, str]] = {}

    time_limit: float = setting(100.0, "s, after which an episode is truncated", above=0)
    goals: tuple[tuple[str, str], ...] = setting(
        (),
        'pairs of a plug and a socket, "clear" or "shelf", to reach in order; if empty, the task chooses',
    )
    clearance: float = setting(
        0.3, "m that the gripper must back off, or a pulled plug must come out", above=0, most=2
    )
    settle_time: float = setting(1.0, "s for which the last goal must hold", least=0)
    start: StartConfig = setting(StartConfig())
    lead: LeadConfig = setting(LeadConfig(), fixed=True)
    tactile: Literal["force", "events", "none"] = setting(
        "none", "what taxels on the jaws report", fixed=True
    )

    def check(self) -> None:
        super().check()
        if len(self.goals) > goals.MAX_GOALS:
            raise InputError(f"at most {goals.MAX_GOALS} goals are allowed, got {len(self.goals)}")
        for plug, place in self.goals:
            goals.check_goal(plug, place, self.plugs, self.sockets)


class PlugJob(SubseaTask[JobConfig]):
    """The tool point lies between the jaws, where a held bar's centre is. The level frame is the hull's, untilted."""

    layout: ClassVar[Mapping[str, tuple[str, Any]]]
    default_goals: ClassVar[Sequence[tuple[str, str]]]

    stages = STAGES
    failure_causes = {
        "rammed": "the vehicle, the arm or a plug pressed on the panel or the shelf with more than `force_limit`",
        "dropped": "a loose plug fell over or off the shelf",
        "recaptured": "the socket caught a plug again that was to come out",
    }

    def build(self) -> mujoco.MjSpec:
        spec, sockets = self.build_site(self.layout)
        # Only this integrator solves contacts together with the servos' damping, which a pinched plug needs.
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
        # Soft friction creeps under a steady pull, in inverse proportion to impratio, which needs elliptic cones.
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 100
        self.plugs = FreePlugs(spec, self.config.plugs, self.config.lead, self.rov.current)
        self.mating = Mating(sockets, self.plugs.plugs, rov.FINGERS)
        self.gauge = ImpactGauge("impact", ["rov", *self.config.plugs], "panel")
        self.parts += [*self.plugs.parts, self.mating, self.gauge]
        self.pads = None if self.config.tactile == "none" else Pads(spec, self.config.tactile)
        if self.pads:
            self.parts.append(self.pads.skin)
        self._places = (*self.layout, goals.CLEAR, goals.SHELF)
        return spec

    def observation_channels(self) -> Sequence[Channel]:
        plugs, sockets = self.config.plugs, tuple(self.layout)
        return (
            Channel("goal_plug", len(plugs), "one-hot: " + ", ".join(plugs)),
            Channel("goal_place", len(self._places), "one-hot: " + ", ".join(self._places)),
            Channel(
                "goal_state",
                3,
                "whether that plug is held, is joined or fixed in a socket, and is fixed",
            ),
            Channel(
                "target_position", 3, "m to where the tool is next needed, in the tool frame", 30
            ),
            Channel("target_near", 6, f"tanh of that over {NEAR} m, and over {10 * NEAR} m"),
            Channel(
                "target_rotation",
                3,
                "rad, the turn that the tool needs there, as a rotation vector",
                3.2,
            ),
            Channel("target_level", 3, "m to that place from the vehicle, in the level frame", 30),
            Channel("tool_level", 3, "m to the tool from the vehicle, in the level frame", 5),
            *rov.CHANNELS,
            Channel(
                "vehicle_pose",
                4,
                "m of x, y and z at the site, and rad of heading away from facing the panel",
                50,
            ),
            Channel("tool_pose", 7, "the tool's position and quaternion at the site", 50),
            Channel("jaws", 2, "rad open, and N m of closing effort", 100),
            Channel(
                "plug_poses",
                7 * len(plugs),
                "each plug's estimated position and quaternion at the site",
                50,
            ),
            Channel("socket_poses", 7 * len(sockets), "likewise for " + ", ".join(sockets), 50),
            Channel("held", len(plugs), "1 for a plug that both jaws press on"),
            Channel("latches", len(sockets), "each socket's state: 0 free, 1 joined, 2 fixed", 2),
            *(self.pads.channels() if self.pads else ()),
        )

    def action_channels(self) -> Sequence[Channel]:
        return (
            *self.arm_channels(),
            Channel(
                "vehicle_velocity",
                4,
                "shares of 0.3 m/s forward, left and up, and of 0.2 rad/s to the left",
            ),
            Channel("jaws", 1, "share of 0.15 rad/s; positive opens"),
        )

    def setup(self) -> None:
        super().setup()
        worlds, model, things = (
            self.worlds,
            self.worlds.model,
            len(self.config.plugs) + len(self.layout),
        )
        self.plugs.bind(worlds)
        if self.pads:
            self.pads.bind(worlds)
        jaws, finger = model.actuator("jaws"), model.joint("left_finger").qposadr[0]
        self._fingers = worlds.field("qpos")[:, finger : finger + 2]
        self._jaw_speed, self._jaw_target = (
            worlds.field("ctrl")[:, jaws.id],
            worlds.field("act")[:, jaws.actadr[0]],
        )
        self._jaw_effort = worlds.field("actuator_force")[:, jaws.id]
        self._jaw_top_speed, self._jaw_lead = (
            jaws.ctrlrange[1],
            jaws.forcerange[1] / jaws.gainprm[0],
        )
        self._goals = worlds.array("goals", (goals.MAX_GOALS + 1, 2), np.int64, fill=-1)
        self._reached = worlds.array("goals_reached", dtype=np.int64)
        self._bias, self._estimates = (
            worlds.array("bias", (things, 6)),
            worlds.array("estimates", (things, 7)),
        )
        self._stage, self._settled = worlds.array("stage", dtype=np.int64), worlds.array("settled")
        self._freed, self._socket = (
            worlds.array("freed", dtype=bool),
            worlds.array("socket", dtype=np.int64),
        )

    def start(self, ids: np.ndarray) -> None:
        config, random = self.config, self.worlds.random
        masses = self.vary(ids)
        self.plugs.stand(ids, masses, config.start.plug_offset, config.start.plug_yaw)
        for plug, socket in config.mated.items():
            self.plugs.put_in(ids, plug, self.socket_poses[self._places.index(socket)])
            self.mating.lock(socket, plug, ids)
        self._bias[ids] = np.stack(
            [self.draw_bias(ids) for _ in range(self._bias.shape[1])], axis=1
        )
        listed = [
            (config.plugs.index(plug), self._places.index(place))
            for plug, place in config.goals or self.default_goals
        ]
        if config.goals:
            self._goals[ids, : len(listed)] = listed
        else:
            self._goals[ids, 0] = np.array(listed)[random.integers(ids, len(listed))]

        start = config.start
        low, high = (
            (start.distance[0], -start.bearing, -start.heading, 2.8),
            (start.distance[1], start.bearing, start.heading, 3.2),
        )
        distance, bearing, heading, height = random.uniform(ids, low, high, (4,)).T
        plug = self.plugs.poses[ids, self._goals[ids, 0, 0]]
        distance += site.ARM_BASE[0]
        position = np.column_stack(
            [
                plug[:, 0] + distance * np.cos(bearing),
                plug[:, 1] + distance * np.sin(bearing),
                height,
            ]
        )
        attitude = rotations.from_rotvec(np.outer(np.pi + heading, (0, 0, 1)))
        self._fingers[ids] = self._jaw_target[ids] = _OPEN_JAWS
        self.rov.settle(
            ids, np.hstack([position, attitude]), np.tile(site.CRUISE_POSTURE, (len(ids), 1))
        )

    def act(self, action: np.ndarray) -> None:
        action, jaws = self.begin_step(action), self._fingers[:, 0]
        self.drive_arm(action[:, :6])
        self.rov.autopilot.velocity[...] = action[:, 6:10] * site.VEHICLE_SPEED
        self._jaw_speed[...] = action[:, 10] * self._jaw_top_speed
        self._jaw_target[...] = np.clip(
            self._jaw_target, jaws - self._jaw_lead, jaws + self._jaw_lead
        )
        if self.pads:
            self.pads.begin_step()

    def sense(self, ids: np.ndarray) -> None:
        self.plugs.feel(ids)
        count = len(self.config.plugs)
        bias = self._bias[ids]
        bias[:, :count] *= ~self.plugs.held[
            ids, :, None
        ]  # a held plug is at a known place in the wrist's view
        sockets = np.broadcast_to(self.socket_poses, (len(ids), *self.socket_poses.shape))
        self._estimates[ids] = self.estimate(
            ids, np.concatenate([self.plugs.poses[ids], sockets], axis=1), bias
        )

        job = self._assess()
        passed = ids[job.arrived[ids] & (self._goals[ids, self._reached[ids] + 1, 0] >= 0)]
        if len(passed):
            self._reached[passed] += 1
            self._stage[passed], self._freed[passed] = 0, False
            job = self._assess()
        self._freed[ids] |= (job.to_clear & ~job.latched)[ids]
        self._stage[ids] = np.maximum(self._stage, job.stage)[ids]
        self._settled[ids] = ((self._settled + self.dt) * job.finished)[ids]
        self._socket[ids] = job.socket[ids]
        self._job = job  # derived afresh before each use, so snapshots need not carry it
        super().sense(ids)
        if self.config.sensing.force:
            carried = self.plugs.held[ids] & ~self._in_sockets()[ids]
            self.rov.tare(ids, *self.plugs.wet_weight(ids, carried))

    def judge(self) -> Outcome:
        dropped = (self.plugs.fallen() & ~self._in_sockets()).any(axis=1)
        success = self._job.finished & (self._settled > self.episode.settle_time - 1e-9)
        return self.outcome(
            success, {"dropped": dropped, "recaptured": self._freed & self._job.latched}
        )

    def potential(self) -> np.ndarray:
        job, rows = self._job, self.worlds.all
        sockets = np.broadcast_to(self.socket_poses, (len(rows), *self.socket_poses.shape))
        position, rotation = self.rov.relative_to_tool(job.target(self.plugs.poses, sockets))
        distance = rotations.length(position)
        latching = np.where(
            job.pulling, 2.0 * ~job.latched, 2 * self.mating.capture_progress()[rows, job.socket]
        )
        milestones = np.where(job.delivered, 14, job.held * (8 + latching)) + 20 * self._reached
        return milestones - 2 * distance - np.tanh(distance / NEAR) - rotations.length(rotation)

    def observe(self) -> Mapping[str, np.ndarray]:
        count, vehicle, job = len(self.config.plugs), self.rov.pose, self._job
        target = job.target(self._estimates[:, :count], self._estimates[:, count:])
        position, rotation = self.rov.relative_to_tool(target)
        heading = rotations.to_rpy(rotations.multiply(site.HALF_TURN, vehicle[:, 3:]))[:, 2:]
        level = rotations.from_rotvec((heading + np.pi) * (0, 0, 1))
        return self.rov.observe() | {
            "goal_plug": job.plug[:, None] == np.arange(count),
            "goal_place": job.place[:, None] == np.arange(len(self._places)),
            "goal_state": np.column_stack([job.held, job.latched, job.fixed]),
            "target_position": position,
            "target_near": np.tanh(np.hstack([position / NEAR, position / (10 * NEAR)])),
            "target_rotation": rotation,
            "target_level": rotations.unrotate(level, target[:, :3] - vehicle[:, :3]),
            "tool_level": rotations.unrotate(level, self.rov.tool_position - vehicle[:, :3]),
            "vehicle_pose": np.hstack([vehicle[:, :3], heading]),
            "tool_pose": self._tool(),
            "jaws": np.column_stack([self._fingers[:, 0], -self._jaw_effort]),
            "plug_poses": self._estimates[:, :count],
            "socket_poses": self._estimates[:, count:],
            "held": self.plugs.held,
            "latches": self.mating.state,
            **(self.pads.observe() if self.pads else {}),
        }

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {
            "stage": self._stage,
            "goals_reached": self._reached + self._job.arrived,
            "peak_force": self.gauge.peak,
        }

    def socket_in_play(self) -> np.ndarray:
        return self._socket

    def view(self, world: int, scene: Scene) -> str | Orbit:
        x, y, z = scene.qpos[self.worlds.model.joint("rov").qposadr[0] :][:3]
        return Orbit((0.75 * x - 0.35, y + 0.5, z - 0.65), 3.3 + 0.35 * x, 86, -11)

    def decorate(self, world: int, scene: Scene) -> None:
        super().decorate(world, scene)
        self.plugs.draw_leads(world, scene)

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        super().annotate(world, overlay, history)
        plug, place = self._goals[world, self._reached[world]]
        display.draw_goal(
            overlay,
            f"{self.config.plugs[plug]} plug → {self._places[place]}",
            STAGES[self._stage[world]],
        )
        if self.pads:
            self.pads.draw(world, overlay)

    def _in_sockets(self) -> np.ndarray:
        return (self.mating.partner[:, :, None] == np.arange(len(self.config.plugs))).any(axis=1)

    def _tool(self) -> np.ndarray:
        return np.hstack([self.rov.tool_position, self.rov.tool_attitude])

    def _assess(self) -> Progress:
        goal = np.maximum(
            self._goals[self.worlds.all, self._reached], 0
        )  # a world not yet started has none
        return Progress(
            self.plugs, self.mating, self.socket_poses, self._tool(), goal, self.episode.clearance
        )
