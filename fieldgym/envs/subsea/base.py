"""What the subsea tasks share: site, ROV, latch, latency, pose estimates and the reward's form."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, TypeVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome, Task
from fieldgym.envs.subsea import markers, site, stepping
from fieldgym.envs.subsea.config import MAX_LATENCY, PRESETS, SubseaConfig
from fieldgym.envs.subsea.damage import DamageGauge
from fieldgym.envs.subsea.equipment import TOOL_SPEED, Equipment
from fieldgym.envs.subsea.realism import Realism
from fieldgym.envs.subsea.realistic_config import RealisticConfig
from fieldgym.envs.subsea.rov import Rov
from fieldgym.physics.mating import LatchConfig, Mating, Socket
from fieldgym.physics.mating.connectors import MATES
from fieldgym.physics.mating.gauge import ImpactGauge
from fieldgym.robots.connectors import Kind
from fieldgym.robots.subsea import concerns
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.calls import prepare
from fieldgym.sim.pose import Pose
from fieldgym.sim.specs import load_mjcf

ConfigT = TypeVar("ConfigT", bound=SubseaConfig)

#: Within this distance (m) the "near" channels resolve an offset finely; beyond it they saturate.
NEAR = 0.03


class SubseaTask(Task[ConfigT]):
    """A task for an ROV before a panel of sockets.

    Attributes:
        equipment: the robot and the connector, with what follows from them.
        robot: the description of the vehicle and its arm.
        rov: that robot in the water.
        socket_poses: of each socket, at the site.
        realism: the waves, sensors and damage limits of a -v1 task, which is one whose settings
            are a `RealisticConfig`. Otherwise `None`.
        mating: the sockets' latches. A subclass makes it in `build`, with `gauge`.
        gauge: the contact force on the panel that `force_limit` and the reward judge.
        commands: (worlds, steps, action size), the latest actions, the newest first.
    """

    runs_in_workers = True
    presets = PRESETS
    embodiment = ("robot", "connector")
    observation_camera = "wrist"
    reward_terms = {
        "success": "`reward.success`, once",
        "failure": "minus `reward.failure`, once",
        "progress": "the change in a potential that rises as the job advances",
        "time": "minus `reward.time` per second",
        "force": "a cost on contact force beyond half of `force_limit`",
        "roughness": "a cost on the squared change in the action",
    }

    damage_gauge: ClassVar[type[DamageGauge]] = DamageGauge

    mating: Mating
    gauge: ImpactGauge
    realism: Realism | None = None

    def __init__(self, config: ConfigT) -> None:
        super().__init__(config)
        self.equipment = Equipment.load(config.robot, config.connector)
        self.robot = self.equipment.robot

    def potential(self) -> Floats:
        """(worlds,): a measure of how far the job has come, from the true state."""
        raise NotImplementedError

    def socket_in_play(self) -> Ints:
        """(worlds,): the index of the socket that is being worked on."""
        return np.zeros(self.worlds.count, int)

    def contact_force(self) -> Floats:
        """(worlds,): N with which the robot, or a plug that it moves, presses on the panel."""
        return self.gauge.force

    def latch_of(self, socket: str) -> LatchConfig:
        """The settings of a socket's latch, by the socket's name."""
        return self.config.latch_of(socket)

    def build_site(
        self, mounts: Mapping[str, site.Mount], shut_on: float | None = None
    ) -> tuple[mujoco.MjSpec, list[Socket]]:
        """The model of the seabed, the robot and a panel, and the sockets on that.

        Args:
            mounts: the sockets, by name.
            shut_on: m. If given, the jaws are fixed shut on a bar of this thickness.
        """
        connector = self.equipment.connector
        spec = load_mjcf("subsea/seabed.xml")
        connector.set_options(spec)
        config = self.config
        sockets = []
        positions = []
        for name, mount in mounts.items():
            standoff = connector.kind(MATES[mount.gender]).standoff
            position = mount.position(standoff)
            latch = self.latch_of(name)
            socket = connector.add_socket(
                spec, name, mount.gender, "panel", position, site.SOCKET_ATTITUDE, latch
            )
            if isinstance(config, RealisticConfig):
                markers.add_marker(spec, name, standoff, self.equipment.marker_size)
            sockets.append(socket)
            positions.append(position)
        self.socket_poses = Pose(positions, np.tile(site.SOCKET_ATTITUDE, (len(mounts), 1)))

        self.add_robot(spec, list(mounts), shut_on)
        return spec, sockets

    def add_robot(
        self, spec: mujoco.MjSpec, sockets: Sequence[str], shut_on: float | None = None
    ) -> None:
        """Put the robot at a site that has these sockets. `shut_on` is as in `build_site`."""
        config = self.config
        if isinstance(config, RealisticConfig):
            targets = self.add_targets(spec, sockets)
            self.rov = Rov(spec, self.robot, shut_on, config.sea.waves(), targets)
            self.realism = Realism(self.rov, self.equipment.marker_size, self.damage_gauge)
            self.parts += [*self.rov.parts, self.realism.damage]
        else:
            self.rov = Rov(spec, self.robot, shut_on)
            self.parts += self.rov.parts

    def add_targets(self, spec: mujoco.MjSpec, sockets: Sequence[str]) -> list[str]:
        """The sites that a -v1 task's tracker follows: the sockets' markers, and any added here."""
        return [markers.marker_name(socket) for socket in sockets]

    def arm_channels(self) -> Sequence[Channel]:
        """The actions that move the arm."""
        if self.config.control == "joint":
            joints = self.robot.arm.joints
            meaning = "shares of the top speeds of " + ", ".join(joints)
            return [Channel("joint_speed", len(joints), meaning)]
        speed, spin = TOOL_SPEED[[0, 3]]
        return [
            Channel(
                "tool_velocity",
                3,
                f"shares of {speed:g} m/s relative to the vehicle, in the tool frame",
            ),
            Channel(
                "tool_spin",
                3,
                f"shares of {spin:g} rad/s about the tool point, in the tool frame",
            ),
        ]

    @property
    def arm_action_size(self) -> int:
        """How many numbers of an action move the arm. They come first."""
        return sum(channel.size for channel in self.arm_channels())

    def setup(self) -> None:
        worlds = self.worlds
        self.rov.bind(worlds)
        if self.realism:
            self.realism.bind(worlds, self.episode)
        action_size = sum(channel.size for channel in self.action_channels())
        steps_remembered = int(MAX_LATENCY / self.dt) + 2
        self.commands = worlds.array("commands", (steps_remembered, action_size))
        self._potential = worlds.array("potential")
        self._potential_gain = worlds.array("gain")
        self._friction = worlds.model_field("geom_friction")
        self._prepare_scoring()

    def randomise_physics(self, ids: Ints) -> Floats:
        """Draw the current, masses, friction and mating force of some worlds.

        A body's displacement scales with its mass, as if the vehicle had been trimmed for the dive.

        Returns:
            (len(ids), bodies), the factor on each body's mass.
        """
        worlds = self.worlds
        variation = self.config.variation
        self.rov.randomise_current(ids, self.config.sea)

        bodies = worlds.model.nbody
        factors = 1 + worlds.random.uniform(ids, -variation, variation, (bodies + 2,))
        mass_factors = factors[:, :bodies]
        mating_factor, friction_factor = factors[:, bodies:].T

        worlds.model_field("body_mass")[ids] *= mass_factors
        worlds.model_field("body_inertia")[ids] *= mass_factors[..., None]
        if variation:
            worlds.set_const(ids)
        self.rov.trim(ids, mass_factors)
        self._friction[ids] *= friction_factor[:, None, None]

        for socket in self.mating.sockets:
            self.mating.configure(self.latch_of(socket.body), ids, socket.body)
        self.mating.setting("mating_force")[ids] *= mating_factor[:, None]
        self.mating.reset(ids)
        if self.realism and isinstance(self.config, RealisticConfig):
            self.realism.randomise(ids, self.config)
        return mass_factors

    def draw_bias(self, ids: Ints) -> Floats:
        """(len(ids), 6): an episode's error in one estimate, an offset and a rotation vector."""
        sensing = self.episode.sensing
        offset = self.worlds.random.in_ball(ids, sensing.position_bias[ids])
        turn = self.worlds.random.in_ball(ids, sensing.angle_bias[ids])
        return np.hstack([offset, turn])

    def estimate(self, ids: Ints, true_poses: Floats, bias: Floats) -> Floats:
        """Poses as the robot believes them to be, with their biases and fresh noise.

        Args:
            ids: the worlds.
            true_poses: positions and quaternions at the site, (len(ids), things, 7) or (things, 7).
            bias: (len(ids), things, 6), from `draw_bias`.

        Returns:
            (len(ids), things, 7).
        """
        poses = np.empty((*bias.shape[:2], 7))
        poses[...] = true_poses
        sensing = self.episode.sensing
        random = self.worlds.random.state
        stepping.add_errors(ids, bias, sensing.position_noise, sensing.angle_noise, random, poses)
        return poses

    def track(self, ids: Ints, in_marker: Pose, bias: Floats) -> None:
        """In a -v1 task, bring `realism.belief` up to the tracker's latest fixes.

        Args:
            ids: the worlds.
            in_marker: (targets,), the frame that is wanted of each target, in its marker's.
            bias: (len(ids), targets, 6), from `draw_bias`.
        """
        assert self.realism is not None
        fixes = self.realism.fixes(ids, self.steps[ids] * self.dt, in_marker)
        self.realism.belief.update(ids, fixes._replace(poses=self.estimate(ids, fixes.poses, bias)))

    def send_command(self, action: Floats) -> Floats:
        """Begin a step: send an action, and return the one that arrives now.

        A latency that lies between two steps blends their actions.
        """
        self.mating.peak_force[...] = 0.0
        return stepping.send(action, self.episode.latency, self.dt, self.commands)

    def drive_arm(self, action: Floats) -> None:
        """Apply the actions of `arm_channels`."""
        if self.config.control == "joint":
            self.rov.arm.drive_joints(action)
        else:
            self.rov.arm.drive_tool(action * TOOL_SPEED)

    def sense(self, ids: Ints) -> None:
        if self.config.sensing.force and not self.realism:
            self.rov.wrist.read(ids, self.episode.sensing.force_noise)
        stepping.note_gain(ids, self.potential(), self._potential, self._potential_gain)

    def outcome(self, success: Bools, own_failures: Mapping[str, Bools]) -> Outcome:
        """Score a step, given where the task is done and how else than by a load it has failed."""
        failures = {**own_failures, "rammed": self.gauge.peak > self.episode.force_limit}
        if self.realism:
            failures |= self.realism.damage.failures(self.episode.limits)
        self._failed[...] = functools.reduce(np.logical_or, failures.values())
        self._succeeded[...] = success
        self._score()
        if self.realism:
            cost = self.episode.reward.strain * self.realism.strain() * self.dt
            self._rewards["strain"] = -cost * (self.config.reward.kind == "dense")
        return Outcome(self._rewards, success, failures)

    def _prepare_scoring(self) -> None:
        count = self.worlds.count
        self._succeeded = np.zeros(count, bool)
        self._failed = np.zeros(count, bool)
        terms = np.zeros((len(stepping.TERMS), count))
        self._rewards = dict(zip(stepping.TERMS, terms, strict=True))
        weights = self.episode.reward
        self._score = prepare(
            stepping.score,
            (
                weights.success,
                weights.failure,
                weights.progress,
                weights.time,
                weights.force,
                weights.roughness,
            ),
            self.config.reward.kind == "dense",
            self.dt,
            self._succeeded,
            self._failed,
            self._potential_gain,
            self.gauge.force,
            self.episode.force_limit,
            self.commands,
            terms,
        )

    def metrics(self) -> Mapping[str, np.ndarray]:
        wrist = self.rov.wrist
        peaks = {"peak_side_force": wrist.peak_side_force, "peak_torque": wrist.peak_torque}
        return {**peaks, **self.realism.metrics()} if self.realism else peaks

    def signals(self) -> Mapping[str, np.ndarray]:
        in_play = (self.worlds.all, self.socket_in_play())
        return {
            "applied force, N": self.mating.peak_force[in_play],
            "contact force, N": self.contact_force(),
            "latch: 0 free / 1 joined / 2 fixed": self.mating.state[in_play],
        }

    def obstacles_to_mating(self, socket: str, kind: Kind) -> Iterator[str]:
        """A sentence for each thing that keeps a plug from ever locking in a socket."""
        config = self.config
        latch = self.latch_of(socket)
        needed = latch.mating_force * (1 + config.variation)
        need = f"the {needed:g} N that mating needs (mating_force"
        need += ", with variation)" if config.variation else ")"
        if config.force_limit <= needed:
            yield f"force_limit is {config.force_limit:g} N, which does not allow {need}"

        yield from concerns(self.robot, needed, kind.bar_thickness)

        wait = latch.start_hold_off + latch.dwell
        if config.time_limit <= wait:
            yield (
                f"time_limit is {config.time_limit:g} s, and the latch captures a plug only after "
                f"{wait:g} s (dwell and start_hold_off)"
            )
        if latch.range <= kind.seat:
            yield (
                f"the latch's range is {latch.range:g} m, and a plug comes no nearer than "
                f"{kind.seat:g} m, so it is never captured"
            )
        if 0 in (latch.roll_tolerance, latch.pitch_tolerance, latch.yaw_tolerance, latch.cone):
            yield "a tolerance or the cone of the latch is 0 rad, so no plug is ever captured"
