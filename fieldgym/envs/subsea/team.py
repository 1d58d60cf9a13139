"""PlugTeam: mate a plug in turbid water, by what a second vehicle sees and sends by sound."""

from collections.abc import Mapping, Sequence

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.subsea import site, spotter, team_link
from fieldgym.envs.subsea.insert import PlugInsert
from fieldgym.envs.subsea.spotter import Spotter
from fieldgym.envs.subsea.team_config import TEAM_PRESETS, PlugTeamConfig
from fieldgym.envs.subsea.team_link import LONG_AGO, ROLES, SPOTTER, WORKER, TeamLink
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.pose import Pose

_SILT = (0.09, 0.22, 0.21)  # the water's colour
_FOG = (0.2, 1.7)  # where it begins and ends, in units of the model's extent

# The spotter must see a point before the socket, and a part of the plug that stays outside it.
_BEFORE_MOUTH = 0.01  # m
_BEHIND_MOUTH = 0.035  # m

_TOOL, _OWN_ESTIMATE = range(2)  # the poses in each entry of the worker's log
_SPARE_LOG_ENTRIES = 3

_SPOTTER_CHANNELS = (
    Channel(
        "spotter_position", 3, "m from the socket's charted place, in the site's axes", bound=20
    ),
    Channel("spotter_heading", 2, "cosine and sine of its heading"),
    Channel("spotter_to_socket", 3, "m to that place, in its own axes", bound=20),
    Channel("spotter_velocity", 6, "m/s and rad/s over the ground, in its own axes", bound=5),
    Channel("in_view", 2, "whether its camera sees the plug, and the socket"),
    Channel(
        "fix",
        6,
        "the seat's position and rotation in the tool frame; zeros unless both",
        bound=3.2,
    ),
)


class PlugTeam(PlugInsert):
    """PlugInsert's ROV is the worker, whose own estimate of the socket is too poor to mate by.

    A spotter measures the seat's pose in the tool frame, which is called a fix, and sends it. Both
    agents have the same spaces. The other role's channels read zero, and its actions do nothing.

    Attributes:
        spotter: the second vehicle.
        link: the two modems.
        mouth: (3,), m, the place on the socket that the spotter must see.
        in_view: (worlds, 2), whether it sees the plug, and the socket.
    """

    config: PlugTeamConfig
    config_class = PlugTeamConfig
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
        self.spotter = Spotter(spec, self.rov.current)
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
            *_of_role("worker", super().observation_channels()),
            *_of_role("spotter", _SPOTTER_CHANNELS),
        )

    def action_channels(self) -> Sequence[Channel]:
        speed, _, _, turn = spotter.SPEED
        flight = f"shares of {speed:g} m/s forward, left and up, and {turn:g} rad/s leftward"
        send = "above 0: send a packet, if the modem is free, one is left and there is news"
        return (
            *_of_role("worker", self.arm_channels()),
            *_of_role("spotter", [Channel("spotter_velocity", 4, flight)]),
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
        self._flight_actions = slice(self.arm_action_size, -1)

        self.in_view = worlds.array("in_view", (2,), bool)
        self._fix = worlds.array("fix", (6,))
        self._asked_to_send = worlds.array("asked", (len(ROLES),), bool)
        self._drift_velocity = worlds.array("slide", (3,))
        # What the latest fix adds to the worker's own estimate: an offset and a rotation vector.
        self._correction = worlds.array("correction", (6,))
        self._own_estimate = worlds.array("own_estimate", (7,))
        # The newest entry first, back to the oldest packet that can arrive.
        self._log = worlds.array("log", (self.link.longest_flight + _SPARE_LOG_ENTRIES, 2, 7))

    def randomise_physics(self, ids: Ints) -> Floats:
        mass_factors = super().randomise_physics(ids)
        self.spotter.launch(ids, mass_factors, self._socket_position, self.config.spotter)
        self._drift_velocity[ids] = self.worlds.random.in_ball(ids, self.config.drift)
        self.link.start(ids, self.config.link)
        return mass_factors

    # A step

    def act(self, action: Floats) -> None:
        self._asked_to_send[...] = action[..., -1] > 0
        # Only motion is subject to latency, and to the cost of roughness.
        motion = np.zeros_like(action[:, WORKER])
        motion[:, self._arm_actions] = action[:, WORKER, self._arm_actions]
        motion[:, self._flight_actions] = action[:, SPOTTER, self._flight_actions]
        command = self.send_command(motion)
        self.drive_arm(command[:, self._arm_actions])
        self.spotter.autopilot.velocity[...] = command[:, self._flight_actions] * spotter.SPEED
        position_bias = self.bias[:, 0, :3]
        position_bias += self._drift_velocity * self.dt

    def sense(self, ids: Ints) -> None:
        super().sense(ids)
        own = self.seat_estimate[ids]
        self._own_estimate[ids] = own.to_array()
        self._log[ids, 1:] = self._log[ids, :-1]
        self._log[ids, 0, _TOOL] = self.rov.tool[ids].to_array()
        self._log[ids, 0, _OWN_ESTIMATE] = self._own_estimate[ids]

        self._take_fix(ids)
        after_a_step = len(ids) > 0 and self.steps[ids[0]] > 0
        if after_a_step:
            self._exchange_packets()
            self._apply_new_fixes()

        offset, turn = np.hsplit(self._correction[ids], 2)
        attitude = rotations.multiply(rotations.from_rotvec(turn), own.attitude)
        self.seat_estimate.position[ids] = own.position + offset
        self.seat_estimate.attitude[ids] = attitude

    def watched_points(self, ids: Ints) -> Floats:
        """(len(ids), 2, 3): the places on the plug and on the socket that the spotter must see."""
        behind_nose = self.kind.travel + _BEHIND_MOUTH
        plug = site.along_axis(self.rov.tool[ids], -behind_nose).position
        return np.stack([plug, np.broadcast_to(self.mouth, plug.shape)], axis=1)

    def _take_fix(self, ids: Ints) -> None:
        camera = self.episode.spotter
        in_view, ranges = self.spotter.look(ids, self.watched_points(ids), camera.visibility[ids])
        self.in_view[ids] = in_view

        spread_at_1_m = np.column_stack([camera.position_noise[ids], camera.angle_noise[ids]])
        farthest = ranges.max(axis=1, keepdims=True)
        noise = self.worlds.random.normal(ids, (6,)) * spread_at_1_m.repeat(3, axis=1) * farthest**2
        truth = np.hstack(self.rov.relative_to_tool(self.seated_pose))[ids]
        self._fix[ids] = (truth + noise) * in_view.all(axis=1, keepdims=True)

    def _exchange_packets(self) -> None:
        """The spotter sends its fix, and the worker where its plug is."""
        tool = self.rov.tool
        plug_offset = tool.position - self._socket_position
        plug = np.hstack([plug_offset, rotations.to_rotvec(tool.attitude)])
        wanted = self._asked_to_send.copy()
        wanted[:, SPOTTER] &= self.in_view.all(axis=1)
        self.link.exchange(
            messages=np.stack([plug, self._fix], axis=1),
            wanted=wanted,
            positions=np.stack([self.rov.pose.position, self.spotter.pose.position], axis=1),
            ration=self.episode.link.packets,
        )

    def _apply_new_fixes(self) -> None:
        """A fix is of an earlier instant, so the worker compares it with what it believed then."""
        ids = np.flatnonzero(self.link.arrived()[:, WORKER])
        if not len(ids):
            return
        steps_ago = np.rint(self.link.age()[ids, WORKER] / self.dt).astype(int)
        tool = Pose.from_array(self._log[ids, steps_ago, _TOOL])
        believed = Pose.from_array(self._log[ids, steps_ago, _OWN_ESTIMATE])
        position, rotation = np.hsplit(self.link.messages()[ids, WORKER], 2)
        measured = tool @ Pose(position, rotations.from_rotvec(rotation))

        offset = measured.position - believed.position
        turn = rotations.multiply(measured.attitude, rotations.conjugate(believed.attitude))
        self._correction[ids] = np.hstack([offset, rotations.to_rotvec(turn)])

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
        return {
            "spotter_position": pose.position - self._socket_position,
            "spotter_heading": np.column_stack([np.cos(heading), np.sin(heading)]),
            "spotter_to_socket": pose.locate(self._socket_position),
            "spotter_velocity": np.hstack([rotations.unrotate(pose.attitude, velocity), spin]),
            "in_view": self.in_view,
            "fix": self._fix,
        }

    def judge(self) -> Outcome:
        collided = self.spotter.gauge.peak > self.episode.spotter.force_limit
        outcome = self.outcome(self.is_mated(), {"collided": collided})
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
        return np.hstack(
            [
                super().true_state(),
                self._drift_velocity,
                self._correction,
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
        signals["own error, cm"] = 100 * self._error_of(Pose.from_array(self._own_estimate))
        signals["corrected error, cm"] = 100 * self._error_of(self.seat_estimate)
        return signals

    def _error_of(self, estimate: Pose) -> Floats:
        """(worlds,): m from an estimate of the seat to the truth."""
        return rotations.length(estimate.position - self.seated_pose.position)


def _of_role(role: str, channels: Sequence[Channel]) -> list[Channel]:
    return [channel._replace(doc=f"{role}: {channel.doc}") for channel in channels]
