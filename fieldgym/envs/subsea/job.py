"""A whole job with free plugs: fly, grasp, carry, mate, unmate, stow.

`missions.py` gives it its scenes.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.subsea import goals, job_channels, site
from fieldgym.envs.subsea.base import NEAR, SubseaTask
from fieldgym.envs.subsea.job_config import JobConfig
from fieldgym.envs.subsea.load import GAUGE, RobotLoad
from fieldgym.envs.subsea.pads import Pads
from fieldgym.envs.subsea.plugs import FreePlugs, most_pull
from fieldgym.envs.subsea.progress import STAGES, Progress
from fieldgym.envs.subsea.worksite import PANEL, Worksite
from fieldgym.physics.mating import Mating, Socket
from fieldgym.physics.mating.gauge import ImpactGauge
from fieldgym.robots.connectors import Kind
from fieldgym.robots.subsea import concerns
from fieldgym.robots.subsea.assembly import HULL
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.pose import Pose
from fieldgym.sim.specs import load_mjcf

# The weights of the potential.
_DISTANCE_WEIGHT = 2  # per m to the target
_HELD = 8
_LATCHING = 2.0  # for the whole dwell, or for a plug that is pulled free
_DELIVERED = 14
_GOAL_REACHED = 20

_START_HEIGHT = 1.7  # m of the tool above the seabed
_START_HEIGHT_SPREAD = 0.2  # m either way

_NO_GOAL = -1
_ROUNDING = 1e-9  # s, so that a sum of steps equals the duration that it should


class PlugJob(SubseaTask[JobConfig]):
    """Take plugs to the places that a list of goals names, one after another.

    The tool point lies between the jaws, where a held bar's centre is. The level frame is the
    hull's, untilted.

    Attributes:
        layout: the sockets on the panel.
        default_goals: the plugs and places among which an episode without `goals` draws one.
        pads_feel_area: whether the jaws' skin has a soft layer, or Gaussian spreads.
        worksite: what stands at the site.
        places: the names of the sockets, then "clear" and "shelf".
        stage: (worlds,), the furthest of `stages` that the present goal has reached.
        bias: (worlds, plugs and sockets, 6), the part of each estimate's error that is not noise.
    """

    layout: ClassVar[Mapping[str, site.Mount]]
    default_goals: ClassVar[Sequence[tuple[str, str]]]
    pads_feel_area: ClassVar[bool] = False

    stages = STAGES
    failure_causes = {
        "rammed": "the vehicle, the arm or a plug pressed on the panel or the shelf "
        "with more than `force_limit`",
        "dropped": "a loose plug fell over or off the shelf",
        "recaptured": "the socket caught a plug again that was to come out",
    }

    # The model

    def build(self) -> mujoco.MjSpec:
        config = self.config
        self.worksite = worksite = self.choose_worksite()
        spec = load_mjcf("subsea/seabed.xml")
        sockets = self.add_worksite(spec)
        self.socket_poses = worksite.socket_poses
        # Only this integrator solves contacts with the servos' damping, as a pinched plug needs.
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
        # Soft friction creeps under a steady pull, in inverse proportion to impratio, which needs
        # elliptic cones.
        spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
        spec.option.impratio = 100

        self.places = (*worksite.socket_names, goals.CLEAR, goals.SHELF)
        self.plugs = FreePlugs(spec, worksite, config.lead, self.equipment, self.rov.rig.flow)
        self.mating = Mating(sockets, self.plugs.plugs, self.robot.gripper.fingers)
        self.gauge = ImpactGauge(GAUGE, [HULL, *worksite.plug_names], PANEL)
        self.load = RobotLoad(self.gauge, self.robot, worksite.plug_names)
        self.parts += [*self.plugs.parts, self.mating, self.gauge, self.load]
        assert self.rov.rig.jaws is not None
        self.jaws = self.rov.rig.jaws
        self.pads = None
        if config.tactile != "none":
            self.pads = Pads(self.robot, config.tactile, self.pads_feel_area)
            self.parts.append(self.pads.skin)
        return spec

    def choose_worksite(self) -> Worksite:
        """The scene, before it is built."""
        config = self.config
        return Worksite.of_dave(self.equipment.connector, self.layout, config.plugs, config.mated)

    def add_worksite(self, spec: mujoco.MjSpec) -> list[Socket]:
        """Build all but the plugs into the model of the seabed, and return the sockets."""
        sockets = self.worksite.add_to(spec, self.latch_of)
        self.add_robot(spec, self.worksite.socket_names)
        return sockets

    def observation_channels(self) -> Sequence[Channel]:
        return (
            *job_channels.goal_channels(self.config.plugs, self.places),
            *self.rov.channels(),
            *job_channels.scene_channels(
                self.config.plugs, tuple(self.layout), self.robot.gripper.effort
            ),
            *(self.pads.channels() if self.pads else ()),
        )

    def action_channels(self) -> Sequence[Channel]:
        speed, _, _, turn = self.robot.vehicle_speeds
        others = job_channels.flight_and_jaw_channels(speed, turn, self.robot.gripper.speed)
        return (*self.arm_channels(), *others)

    def setup(self) -> None:
        super().setup()
        worlds = self.worlds
        self.plugs.bind(worlds)
        if self.pads:
            self.pads.bind(worlds)
        cruising_tool = self.robot.tool_pose(self.equipment.cruise_posture)
        self._start_height = round(_START_HEIGHT - cruising_tool.position[2], 1)
        self._arm_actions = self.arm_action_size
        self._sockets_in_each_world = np.tile(self.socket_poses.to_array(), (worlds.count, 1, 1))

        things = len(self.worksite.plugs) + len(self.worksite.sockets)
        # A goal is the index of a plug and of a place.
        self._goals = worlds.array("goals", (goals.MAX_GOALS + 1, 2), np.int64, fill=_NO_GOAL)
        self._goals_passed = worlds.array("goals_reached", dtype=np.int64)
        self.bias = worlds.array("bias", (things, 6))
        self._estimates = worlds.array("estimates", (things, 7))
        self.stage = worlds.array("stage", dtype=np.int64)
        self._finished_for = worlds.array("settled")  # s
        self._pulled_free = worlds.array("freed", dtype=bool)
        self._socket = worlds.array("socket", dtype=np.int64)

    def obstacles(self) -> Iterable[str]:
        config = self.config
        found: list[str] = []
        sockets_of_plugs = self.worksite.mated
        for plug, place in self.possible_goals():
            kind = self.worksite.plug(plug).kind
            socket = sockets_of_plugs.pop(plug, place)
            if socket != place:
                found += self._obstacles_to_unmating(socket, kind)
            if place in self.worksite.socket_names:
                found += self.obstacles_to_mating(place, kind)
                if config.goals:
                    sockets_of_plugs[plug] = place

        if config.time_limit < config.settle_time:
            found.append(
                f"time_limit is {config.time_limit:g} s, and the last goal must hold for "
                f"{config.settle_time:g} s (settle_time)"
            )
        for plug, weight in self.plugs.nominal_wet_weights().items():
            if plug not in self.worksite.mated and config.force_limit <= weight:
                found.append(
                    f"force_limit is {config.force_limit:g} N, and the {plug} plug presses on the "
                    f"shelf with {weight:.0f} N of its own weight"
                )
        return list(dict.fromkeys(found))

    def possible_goals(self) -> Sequence[tuple[str, str]]:
        """The plugs and places that an episode may ask for."""
        return self.config.goals or self.default_goals

    def _obstacles_to_unmating(self, socket: str, kind: Kind) -> Iterator[str]:
        latch = self.latch_of(socket)
        yield from concerns(self.robot, latch.unmating_force, kind.bar_thickness)
        hold_limit = most_pull(self.worlds.model, self.robot)
        if latch.unmating_force > hold_limit:
            yield (
                f"unmating_force is {latch.unmating_force:g} N, and the plug slips from the jaws "
                f"at about {hold_limit:.0f} N"
            )
        if self.config.time_limit <= latch.start_hold_off:
            yield (
                f"time_limit is {self.config.time_limit:g} s, and the latch lets go only after "
                f"{latch.start_hold_off:g} s (start_hold_off)"
            )

    # The start of an episode

    def start(self, ids: Ints) -> None:
        config = self.config
        mass_factors = self.randomise_physics(ids)
        self.plugs.stand(ids, mass_factors, config.start.plug_offset, config.start.plug_yaw)
        for thing in range(self.bias.shape[1]):
            self.bias[ids, thing] = self.draw_bias(ids)
        self.assign_job(ids)
        self.jaws.place(ids, self.robot.gripper.open)
        joints = np.tile(self.equipment.cruise_posture, (len(ids), 1))
        self.rov.place(ids, self.draw_vehicle_pose(ids), joints)

    def assign_job(self, ids: Ints) -> None:
        """Give some worlds their goals, and the plugs that start in sockets."""
        self._start_mated(ids, self.worksite.mated)
        listed = self._numbered(self.possible_goals())
        if self.config.goals:
            self._goals[ids, : len(listed)] = listed
        else:
            self._goals[ids, 0] = listed[self.worlds.random.integers(ids, len(listed))]

    def _start_mated(self, ids: Ints, mated: Mapping[str, str]) -> None:
        for plug, socket in mated.items():
            self.plugs.put_in(ids, plug, self.socket_poses[self.places.index(socket)])
            self.mating.lock(socket, plug, ids)

    def _numbered(self, named: Sequence[tuple[str, str]]) -> Ints:
        plugs = self.plugs.names
        return np.array([(plugs.index(plug), self.places.index(place)) for plug, place in named])

    def draw_vehicle_pose(self, ids: Ints, facing: Floats | float = 0.0) -> Pose:
        """Somewhere before the first goal's plug, which is worked on at `facing` rad of heading."""
        start = self.config.start
        low, high = zip(
            start.distance,
            (-start.bearing, start.bearing),
            (-start.heading, start.heading),
            (self._start_height - _START_HEIGHT_SPREAD, self._start_height + _START_HEIGHT_SPREAD),
            strict=True,
        )
        from_bow, bearing, heading, height = self.worlds.random.uniform(ids, low, high, (4,)).T
        distance = from_bow + max(self.robot.bow, self.robot.arm.mount[0])
        first_plug = self._goals[ids, 0, 0]
        plug_x, plug_y, _ = self.plugs.poses.position[ids, first_plug].T
        x = plug_x + distance * np.cos(bearing + facing)
        y = plug_y + distance * np.sin(bearing + facing)
        return Pose(np.column_stack([x, y, height]), site.level_attitude(heading + facing))

    # A step

    def act(self, action: Floats) -> None:
        command = self.send_command(action)
        self.drive_arm(command[:, : self._arm_actions])
        flight = command[:, self._arm_actions : -1]
        self.rov.autopilot.velocity[...] = flight * self.robot.vehicle_speeds
        self.jaws.drive(command[:, -1])
        if self.pads:
            self.pads.begin_step()

    def sense(self, ids: Ints) -> None:
        self.plugs.feel(ids)
        self.estimate_poses(ids)
        self._advance_goals(ids)
        carried = self.plugs.held[ids] & ~self._in_sockets()[ids]
        self.rov.wrist.tare(ids, *self.plugs.wet_weight(ids, carried))
        super().sense(ids)

    def estimate_poses(self, ids: Ints) -> None:
        """Bring the robot's idea of the plugs and the sockets up to date in some worlds."""
        bias = self.bias[ids]
        # A held plug is at a known place in the wrist's view.
        bias[:, : len(self.config.plugs)] *= ~self.plugs.held[ids, :, None]
        plugs = self.plugs.poses[ids].to_array()
        true_poses = np.concatenate([plugs, self._sockets_in_each_world[ids]], axis=1)
        self._estimates[ids] = self.estimate(ids, true_poses, bias)

    def _advance_goals(self, ids: Ints) -> None:
        progress = self._assess()
        has_next_goal = self._goals[ids, self._goals_passed[ids] + 1, 0] != _NO_GOAL
        moving_on = ids[progress.arrived[ids] & has_next_goal]
        if len(moving_on):
            self._goals_passed[moving_on] += 1
            self.stage[moving_on] = 0
            self._pulled_free[moving_on] = False
            progress = self._assess()
        self._pulled_free[ids] |= (progress.to_clear & ~progress.latched)[ids]
        self.stage[ids] = np.maximum(self.stage, progress.stage)[ids]
        self._finished_for[ids] = ((self._finished_for + self.dt) * progress.finished)[ids]
        self._socket[ids] = progress.socket[ids]
        # It is derived afresh before each use, so snapshots need not carry it.
        self._progress = progress

    def judge(self) -> Outcome:
        return self.outcome(self.is_done(), self.own_failures())

    def is_done(self) -> Bools:
        """(worlds,): whether the last goal is reached, and has held for `settle_time`."""
        settled = self._finished_for > self.episode.settle_time - _ROUNDING
        return self._progress.finished & settled

    def own_failures(self) -> dict[str, Bools]:
        """(worlds,) for each way of failing that is not a load."""
        return {
            "dropped": (self.plugs.fallen() & ~self._in_sockets()).any(axis=1),
            "recaptured": self._pulled_free & self._progress.latched,
        }

    def potential(self) -> Floats:
        progress = self._progress
        sockets = Pose.from_array(self._sockets_in_each_world)
        position, rotation = self.rov.relative_to_tool(progress.target(self.plugs.poses, sockets))
        distance = rotations.length(position)
        angle = rotations.length(rotation)

        capture = self.mating.capture_progress()[self.worlds.all, progress.socket]
        latching = _LATCHING * np.where(progress.pulling, ~progress.latched, capture)
        this_goal = np.where(progress.delivered, _DELIVERED, progress.held * (_HELD + latching))
        milestones = this_goal + _GOAL_REACHED * self._goals_passed
        return milestones - _DISTANCE_WEIGHT * distance - np.tanh(distance / NEAR) - angle

    def observe(self) -> Mapping[str, np.ndarray]:
        progress = self._progress
        plug_count = len(self.config.plugs)
        plugs = self._estimates[:, :plug_count]
        sockets = self._estimates[:, plug_count:]
        target = progress.target(Pose.from_array(plugs), Pose.from_array(sockets))
        position, rotation = self.rov.relative_to_tool(target)
        offsets = np.hstack([position / NEAR, position / job_channels.FAIRLY_NEAR])

        vehicle = self.rov.pose
        heading = site.heading_of(vehicle.attitude)
        level_frame = Pose(vehicle.position, site.level_attitude(heading))
        return {
            "goal_plug": progress.plug[:, None] == np.arange(plug_count),
            "goal_place": progress.place[:, None] == np.arange(len(self.places)),
            "goal_state": np.column_stack([progress.held, progress.latched, progress.fixed]),
            "target_position": position,
            "target_near": np.tanh(offsets),
            "target_rotation": rotation,
            "target_level": level_frame.locate(target.position),
            "tool_level": level_frame.locate(self.rov.tool.position),
            **self.rov.observe(),
            "vehicle_pose": np.column_stack([vehicle.position, heading]),
            "tool_pose": self.rov.tool.to_array(),
            "jaws": np.column_stack([self.jaws.position, -self.jaws.effort]),
            "plug_poses": plugs,
            "socket_poses": sockets,
            "held": self.plugs.held,
            "latches": self.mating.state,
            **(self.pads.observe() if self.pads else {}),
        }

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {
            "stage": self.stage,
            "goals_reached": self._goals_passed + self._progress.arrived,
            "peak_force": self.load.peak,
            **super().metrics(),
        }

    def contact_force(self) -> Floats:
        return self.load.force

    def socket_in_play(self) -> Ints:
        return self._socket

    def present_goal(self, world: int) -> tuple[str, str]:
        """The names of the plug that a world is working on, and of the place that it must reach."""
        plug, place = self._goals[world, self._goals_passed[world]]
        return self.plugs.names[plug], self.places[place]

    def _in_sockets(self) -> Bools:
        """(worlds, plugs): whether a socket holds each plug."""
        plugs = np.arange(len(self.plugs.names))
        return (self.mating.partner[:, :, None] == plugs).any(axis=1)

    def _assess(self) -> Progress:
        # A world that has not yet started has no goal.
        goal = np.maximum(self._goals[self.worlds.all, self._goals_passed], 0)
        return Progress(
            self.plugs, self.mating, self.socket_poses, self.rov.tool, goal, self.episode.clearance
        )
