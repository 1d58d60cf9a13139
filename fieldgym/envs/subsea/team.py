"""PlugTeam: mate a plug in turbid water, by what a second vehicle sees and sends by sound."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.subsea import site, spotter, team_link
from fieldgym.envs.subsea.damage import HELD_PLUG_CAUSES
from fieldgym.envs.subsea.insert import PlugInsert
from fieldgym.envs.subsea.insert_config import PlugInsertConfig
from fieldgym.envs.subsea.realism import REALISTIC_REWARDS
from fieldgym.envs.subsea.rov import seen_from
from fieldgym.envs.subsea.spotter import Spotter
from fieldgym.envs.subsea.team_channels import SIGHTED, SPOTTER_CHANNELS, flight_channel, of_role
from fieldgym.envs.subsea.team_chart import ChartedPlacement
from fieldgym.envs.subsea.team_config import (
    REALISTIC_TEAM_PRESETS,
    TEAM_PRESETS,
    PlugTeamConfig,
    RealisticTeamConfig,
)
from fieldgym.envs.subsea.team_estimate import FixLog
from fieldgym.envs.subsea.team_link import LONG_AGO, ROLES, SPOTTER, WORKER, TeamLink
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose

_SILT = (0.09, 0.22, 0.21)  # the water's colour
_FOG = (0.2, 1.7)  # where it begins and ends, in units of the model's extent

# The spotter must see a point before the socket, and a part of the plug that stays outside it.
_BEFORE_MOUTH = 0.01  # m
_BEHIND_MOUTH = 0.035  # m


class PlugTeam(PlugInsert):
    """PlugInsert's ROV is the worker, whose own estimate of the socket is too poor to mate by.

    A spotter measures the seat's pose in the tool frame, which is called a fix, and sends it. Both
    agents have the same spaces. The other role's channels read zero, and its actions do nothing.
    In -v1 the worker has only a chart that is off by up to a metre, and so it also flies.

    Attributes:
        spotter: the second vehicle.
        link: the two modems.
        mouth: (3,), m, the place on the socket that the spotter must see, with the panel unmoved.
        in_view: (worlds, 2), whether it sees the plug, and the socket.
    """

    config: PlugTeamConfig | RealisticTeamConfig
    config_class: ClassVar[type[PlugInsertConfig]] = PlugTeamConfig
    observation_camera = ""
    presets = TEAM_PRESETS
    reward_terms = {
        **PlugInsert.reward_terms,
        "blind": "a cost on time in which the spotter does not see both plug and socket",
        "packet": "a cost on each packet, to its sender",
    }
    failure_causes = {
        **PlugInsert.failure_causes,
        "collided": "the spotter hit something with more than `spotter.force_limit`",
    }

    # The model

    def build(self) -> mujoco.MjSpec:
        spec = super().build()
        self.agents = ("worker_0", "spotter_0")
        self.spotter = Spotter(spec, self.rov.current, self.rov.rig.waves)
        self.parts += self.spotter.parts

        water = spec.texture("water")
        water.rgb1 = _SILT
        water.rgb2 = _SILT
        spec.visual.rgba.fog[:3] = _SILT
        spec.visual.map.fogstart, spec.visual.map.fogend = _FOG
        return spec

    def observation_channels(self) -> Sequence[Channel]:
        return (
            Channel("role", len(ROLES), "one-hot: " + ", ".join(ROLES)),
            Channel("time", 1, "share of the time limit that has passed"),
            *team_link.CHANNELS,
            *of_role("worker", super().observation_channels()),
            *of_role("spotter", (*SPOTTER_CHANNELS, SIGHTED) if self.realism else SPOTTER_CHANNELS),
        )

    def action_channels(self) -> Sequence[Channel]:
        worker = list(self.arm_channels())
        if self.realism:
            worker.append(flight_channel("vehicle_velocity", self.robot.vehicle_speeds))
        send = "above 0: send a packet, if the modem is free, one is left and there is news"
        return (
            *of_role("worker", worker),
            *of_role("spotter", [flight_channel("spotter_velocity", spotter.SPEED)]),
            Channel("send", 1, send),
        )

    def setup(self) -> None:
        super().setup()
        worlds = self.worlds
        self.spotter.bind(worlds, watched=("plug", "socket"))
        self.link = TeamLink(worlds, self.config.link, self.dt)
        self._socket_position = self.socket_poses[0].position
        mark = self.kind.mouth + _BEFORE_MOUTH
        self.mouth = site.along_axis(self.socket_poses[0], mark).position
        self._arm_actions = slice(0, self.arm_action_size)
        self._spotter_actions = slice(-1 - len(spotter.SPEED), -1)
        self._worker_actions = slice(0, self._spotter_actions.start)

        self.in_view = worlds.array("in_view", (2,), bool)
        self._fix = worlds.array("fix", (6,))
        self._asked_to_send = worlds.array("asked", (len(ROLES),), bool)
        if self.realism:
            self._placement = self._chart = ChartedPlacement(worlds, self._socket_position)
            # The socket's charted place, in the frame of the worker's navigation.
            self._charted_by_worker = worlds.array("charted", (3,))
            self._sighted = worlds.array("sighted", (2, 3))
        else:
            self._set_up_own_estimate()
        self._log = FixLog(worlds, self.link, self.dt)

    def _set_up_own_estimate(self) -> None:
        worlds = self.worlds
        self._drift_velocity = worlds.array("slide", (3,))
        # What the latest fix adds to the worker's own estimate: an offset and a rotation vector.
        self._correction = worlds.array("correction", (6,))
        self._own_estimate = worlds.array("own_estimate", (7,))

    # The start of an episode

    def randomise_physics(self, ids: Ints) -> Floats:
        mass_factors = super().randomise_physics(ids)
        config = self.config
        if isinstance(config, PlugTeamConfig):
            self.spotter.launch(ids, mass_factors, self._socket_position, config.spotter)
            self._drift_velocity[ids] = self.worlds.random.in_ball(ids, config.drift)
        else:
            self._chart.draw_chart(ids, self.episode.chart)
            abreast = self._socket_position + self._chart.start[ids]
            self.spotter.launch(ids, mass_factors, abreast, config.spotter)
            assert self.rov.rig.tracker is not None
            self.rov.rig.tracker.settings["attenuation"][ids] += self.episode.sea.silt[ids]
        self.link.start(ids, config.link)
        return mass_factors

    def start(self, ids: Ints) -> None:
        super().start(ids)
        if not self.realism:
            return
        # The worker expects the seat where the chart has it, and knows nothing of the real panel.
        navigation_from_site = self.rov.sensed_pose[ids] @ self.rov.pose[ids].inverse()
        by_chart = navigation_from_site @ Pose(self._chart.error[ids])
        self.realism.belief.start(ids, (by_chart @ self.seated_pose).to_array()[:, None])
        self._charted_by_worker[ids] = by_chart.apply(self._socket_position)

    # A step

    def act(self, action: Floats) -> None:
        self._asked_to_send[...] = action[..., -1] > 0
        # Only motion is subject to latency, and to the cost of roughness.
        motion = np.zeros_like(action[:, WORKER])
        motion[:, self._worker_actions] = action[:, WORKER, self._worker_actions]
        motion[:, self._spotter_actions] = action[:, SPOTTER, self._spotter_actions]
        command = self.send_command(motion)
        self.drive_arm(command[:, self._arm_actions])
        self.spotter.autopilot.velocity[...] = command[:, self._spotter_actions] * spotter.SPEED
        if self.realism:
            flight = command[:, self._arm_actions.stop : self._worker_actions.stop]
            self.rov.autopilot.velocity[...] = flight * self.robot.vehicle_speeds
        else:
            position_bias = self.bias[:, 0, :3]
            position_bias += self._drift_velocity * self.dt

    def sense(self, ids: Ints) -> None:
        super().sense(ids)
        own = self.seat_estimate[ids]
        tool = self.rov.sensed_tool() if self.realism else self.rov.tool
        self._log.note(ids, tool[ids], own)
        self._take_fix(ids)
        after_a_step = len(ids) > 0 and self.steps[ids[0]] > 0
        if after_a_step:
            self._exchange_packets(tool)

        if self.realism:
            if after_a_step:
                self._log.inform(self.realism.belief, self.steps * self.dt)
            self._estimate[ids] = self.realism.belief.poses[ids, 0].to_array()
            return
        if after_a_step:
            self._log.correct(self._correction)
        self._own_estimate[ids] = own.to_array()
        offset, turn = np.hsplit(self._correction[ids], 2)
        attitude = rotations.multiply(rotations.from_rotvec(turn), own.attitude)
        self.seat_estimate.position[ids] = own.position + offset
        self.seat_estimate.attitude[ids] = attitude

    def watched_points(self, ids: Ints) -> Floats:
        """(len(ids), 2, 3): the places on the plug and on the socket that the spotter must see."""
        behind_nose = self.kind.travel + _BEHIND_MOUTH
        plug = site.along_axis(self.rov.tool[ids], -behind_nose).position
        mouth = self._placement.panel[ids].apply(self.mouth) if self.realism else self.mouth
        return np.stack([plug, np.broadcast_to(mouth, plug.shape)], axis=1)

    def _take_fix(self, ids: Ints) -> None:
        camera = self.episode.spotter
        points = self.watched_points(ids)
        in_view, ranges = self.spotter.look(ids, points, camera.visibility[ids])
        self.in_view[ids] = in_view

        spread_at_1_m = np.column_stack([camera.position_noise[ids], camera.angle_noise[ids]])
        farthest = ranges.max(axis=1, keepdims=True)
        noise = self.worlds.random.normal(ids, (6,)) * spread_at_1_m.repeat(3, axis=1) * farthest**2
        seat = self.seated_pose
        if self.realism:
            true_seat = (self._placement.panel[ids] @ seat).to_array()
            seat = Pose.from_array(self.estimate(ids, true_seat[:, None], self.bias[ids])[:, 0])
            self._sight(ids, points, ranges)
        fix = np.hstack(seen_from(self.rov.tool[ids], seat))
        self._fix[ids] = (fix + noise) * in_view.all(axis=1, keepdims=True)

    def _sight(self, ids: Ints, points: Floats, ranges: Floats) -> None:
        """Note where the spotter sees each of the watched points, (len(ids), 2, 3), from itself."""
        spread = self.episode.spotter.position_noise[ids, None] * ranges**2
        noise = self.worlds.random.normal(ids, (2, 3)) * spread[..., None]
        own = self.spotter.pose[ids, None].locate(points)
        self._sighted[ids] = (own + noise) * self.in_view[ids, :, None]

    def _exchange_packets(self, tool: Pose) -> None:
        """The spotter sends its fix, and the worker where it believes its tool to be."""
        charted = self._charted_by_worker if self.realism else self._socket_position
        plug = np.hstack([tool.position - charted, rotations.to_rotvec(tool.attitude)])
        wanted = self._asked_to_send.copy()
        wanted[:, SPOTTER] &= self.in_view.all(axis=1)
        self.link.exchange(
            messages=np.stack([plug, self._fix], axis=1),
            wanted=wanted,
            positions=np.stack([self.rov.pose.position, self.spotter.pose.position], axis=1),
            ration=self.episode.link.packets,
        )

    def observe(self) -> Mapping[str, np.ndarray]:
        count = self.worlds.count
        roles = np.eye(len(ROLES))
        share_of_time = self.steps * self.dt / self.episode.time_limit
        observation = {
            "role": np.broadcast_to(roles, (count, *roles.shape)),
            "time": share_of_time.repeat(len(ROLES)),
            **self.link.observe(self.episode.link.packets),
        }
        worker = {**super().observe(), "last_action": self.commands[:, 0, self._arm_actions]}
        for role, channels in ((WORKER, worker), (SPOTTER, self._observe_spotter())):
            for name, values in channels.items():
                observation[name] = values.reshape(count, 1, -1) * roles[role, :, None]
        return observation

    def _observe_spotter(self) -> dict[str, np.ndarray]:
        pose = self.spotter.pose
        _, _, heading = rotations.to_rpy(pose.attitude).T
        velocity, spin = np.hsplit(self.spotter.twist, 2)
        charted = self._socket_position + (self._chart.error if self.realism else 0.0)
        values = {
            "spotter_position": pose.position - charted,
            "spotter_heading": np.column_stack([np.cos(heading), np.sin(heading)]),
            "spotter_to_socket": pose.locate(charted),
            "spotter_velocity": np.hstack([rotations.unrotate(pose.attitude, velocity), spin]),
            "in_view": self.in_view,
            "fix": self._fix,
        }
        return {**values, "sighted": self._sighted} if self.realism else values

    def judge(self) -> Outcome:
        collided = self.spotter.gauge.peak > self.episode.spotter.force_limit
        outcome = self.outcome(self.is_done(), {"collided": collided})
        weights = self.episode.reward
        dense = self.config.reward.kind == "dense"
        blind = ~self.in_view.all(axis=1)
        rewards = {
            **outcome.rewards,
            "blind": weights.blind * blind * -self.dt * dense,
            "packet": -weights.packet[:, None] * self.link.sending * dense,
        }
        return Outcome(rewards, outcome.success, outcome.failures)

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {
            **super().metrics(),
            "fixes_sent": self.link.sent[:, SPOTTER],
            "fixes_received": self.link.received[:, WORKER],
            "estimate_error": self._error_of(self.seat_estimate),
        }

    def true_state(self) -> Floats:
        errors = [self._chart.error] if self.realism else [self._drift_velocity, self._correction]
        return np.hstack(
            [
                super().true_state(),
                *errors,
                self.in_view,
                self.link.sent,
                np.minimum(self.link.age(), LONG_AGO),
            ]
        )

    def signals(self) -> Mapping[str, np.ndarray]:
        signals = dict(super().signals())
        for role, name in enumerate(ROLES):
            signals[f"{name} sent, packets"] = self.link.sent[:, role]
            signals[f"{name} received, packets"] = self.link.received[:, role]
        if not self.realism:
            signals["own error, cm"] = 100 * self._error_of(Pose.from_array(self._own_estimate))
        signals["corrected error, cm"] = 100 * self._error_of(self.seat_estimate)
        return signals

    def _error_of(self, estimate: Pose) -> Floats:
        """(worlds,): m from an estimate of the seat to the truth. In -v1, each is from the tool."""
        if not self.realism:
            return rotations.length(estimate.position - self.seated_pose.position)
        believed, _ = seen_from(self.rov.sensed_tool(), estimate)
        true, _ = self.rov.relative_to_tool(self._placement.panel @ self.seated_pose)
        return rotations.length(believed - true)


class PlugTeamV1(PlugTeam):
    """The preset of -v1. Its settings switch on the realistic parts of the one class above."""

    config_class = RealisticTeamConfig
    presets = REALISTIC_TEAM_PRESETS
    reward_terms = {**PlugTeam.reward_terms, **REALISTIC_REWARDS}
    failure_causes = {**PlugTeam.failure_causes, **HELD_PLUG_CAUSES}
