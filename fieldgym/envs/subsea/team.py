"""PlugTeam: mate a plug in turbid water, by what a second vehicle sees and sends over an acoustic link."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

import mujoco
import numpy as np

from fieldgym.comms import AcousticMailbox, Modem
from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome
from fieldgym.envs.subsea import site, spotter, team_display
from fieldgym.envs.subsea.config import PRESETS, RewardConfig, SensingConfig
from fieldgym.envs.subsea.insert import PlugInsert, PlugInsertConfig
from fieldgym.envs.subsea.spotter import Spotter, SpotterConfig
from fieldgym.io.config import Config, setting
from fieldgym.physics.mating import State
from fieldgym.sim import rotations
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.render import Orbit, Scene

WORKER, SPOTTER = 0, 1
#: s at which the channels that count time since a packet saturate.
LONG_AGO = 3.0

# What the camera must see: the socket's mouth, and the plug's body behind its nose. Both are m along their axes.
_MOUTH, _PLUG_BODY = 0.09, -0.1
_SILT = (0.09, 0.22, 0.21)


@dataclasses.dataclass(frozen=True)
class LinkConfig(Config):
    packets: int = setting(24, "that each vehicle may send in an episode", least=0)
    size: int = setting(
        32, "bytes of a packet: six numbers and a header", least=24, most=256, fixed=True
    )
    modem: Modem = setting(Modem(bitrate_bps=1000.0, extra_loss=0.25), fixed=True)


@dataclasses.dataclass(frozen=True)
class TeamRewardConfig(RewardConfig):
    blind: float = setting(0.2, "cost per s in which the spotter has no fix")
    packet: float = setting(0.01, "cost of sending a packet")


@dataclasses.dataclass(frozen=True)
class PlugTeamConfig(PlugInsertConfig):
    time_limit: float = setting(30.0, "s, after which an episode is truncated", above=0)
    sensing: SensingConfig = setting(SensingConfig(position_bias=0.15, angle_bias=0.25))
    reward: TeamRewardConfig = setting(TeamRewardConfig())
    drift: float = setting(
        0.01, "m/s, the most at which the worker's own estimate slides away", least=0
    )
    spotter: SpotterConfig = setting(SpotterConfig())
    link: LinkConfig = setting(LinkConfig())


class PlugTeam(PlugInsert):
    """PlugInsert's ROV is the worker. The other role's observations read zero, and its actions do nothing."""

    config: PlugTeamConfig
    config_class = PlugTeamConfig
    observation_camera = ""
    presets = {
        "easy": PRESETS["easy"]
        | {"drift": 0, "link": {"packets": 100, "modem": {"extra_loss": 0}}},
        "hard": {name: value for name, value in PRESETS["hard"].items() if name != "sensing"}
        | {"spotter": {"visibility": 1.0}, "link": {"packets": 18, "modem": {"extra_loss": 0.5}}},
    }
    reward_terms = {
        **PlugInsert.reward_terms,
        "blind": "a cost on time in which the spotter does not see both plug and socket",
        "packet": "a cost on each packet, to its sender",
    }
    failure_causes = {
        **PlugInsert.failure_causes,
        "collided": "the spotter hit something with more than `spotter.force_limit`",
    }

    def build(self) -> mujoco.MjSpec:
        spec = super().build()
        self.agents = ("worker_0", "spotter_0")
        self.spotter = Spotter(spec, self.rov.current)
        self.parts += self.spotter.parts
        water = spec.texture("water")
        water.rgb1 = water.rgb2 = spec.visual.rgba.fog[:3] = _SILT
        spec.visual.map.fogstart, spec.visual.map.fogend = 0.2, 1.7
        return spec

    def observation_channels(self) -> Sequence[Channel]:
        return (
            Channel("role", 2, "one-hot: worker, spotter"),
            Channel("time", 1, "share of the time limit that has passed"),
            Channel(
                "modem",
                3,
                f"1 if it is free; share of packets left; time since it sent / {LONG_AGO:g} s",
            ),
            Channel(
                "heard",
                3,
                f"1 if a packet ever arrived; 1 if in this step; the latest's age / {LONG_AGO:g} s",
            ),
            Channel("message", 6, "the latest packet from the other vehicle, as it was sent", 3.2),
            *(each._replace(doc=f"worker: {each.doc}") for each in super().observation_channels()),
            Channel(
                "spotter_position",
                3,
                "spotter: m from the socket's charted place, in the site's axes",
                20,
            ),
            Channel("spotter_heading", 2, "spotter: cosine and sine of its heading"),
            Channel("spotter_to_socket", 3, "spotter: m to that place, in its own axes", 20),
            Channel(
                "spotter_velocity", 6, "spotter: m/s and rad/s over the ground, in its own axes", 5
            ),
            Channel("in_view", 2, "spotter: whether its camera sees the plug, and the socket"),
            Channel(
                "fix",
                6,
                "spotter: the seat's position and rotation in the tool frame; zeros unless both",
                3.2,
            ),
        )

    def action_channels(self) -> Sequence[Channel]:
        return (
            *(each._replace(doc=f"worker: {each.doc}") for each in self.arm_channels()),
            Channel(
                "spotter_velocity",
                4,
                "spotter: shares of 0.5 m/s forward, left and up, and 0.8 rad/s leftward",
            ),
            Channel(
                "send",
                1,
                "above 0: send a packet, if the modem is free, one is left and there is news",
            ),
        )

    def setup(self) -> None:
        super().setup()
        worlds, link = self.worlds, self.config.link
        self.spotter.bind(worlds, ("plug", "socket"))
        self.mailbox = AcousticMailbox(worlds, link.modem, 2, 6, self.dt, link.size)
        self.mouth = site.shifted(self.socket_poses[0], _MOUTH)[:3]
        self.in_view, self._fix = worlds.array("in_view", (2,), bool), worlds.array("fix", (6,))
        self._asked, self._sending = (
            worlds.array("asked", (2,), bool),
            worlds.array("sending", (2,), bool),
        )
        self.sent, self.received = (
            worlds.array(name, (2,), np.int64) for name in ("sent", "received")
        )
        self.since_sent = worlds.array("since_sent", (2,), fill=np.inf)
        self._slide, self._correction = (
            worlds.array("slide", (3,)),
            worlds.array("correction", (6,)),
        )
        self._own = worlds.array("own_estimate", (7,))
        # The tool's pose and the worker's own estimate, the newest first, back to the oldest packet that can arrive.
        flight = link.modem.airtime(link.size) + link.modem.max_range_m / link.modem.sound_speed
        self._log = worlds.array("log", (math.ceil(flight / self.dt) + 3, 2, 7))

    def vary(self, ids: np.ndarray) -> np.ndarray:
        masses = super().vary(ids)
        self.spotter.launch(ids, masses, self.socket_poses[0, :3], self.config.spotter)
        self._slide[ids] = self.worlds.random.in_ball(ids, self.config.drift)
        return masses

    def act(self, action: np.ndarray) -> None:
        self._asked[...] = action[..., 10] > 0
        motion = np.hstack(
            [action[:, WORKER, :6], action[:, SPOTTER, 6:10], np.zeros((len(action), 1))]
        )
        motion = self.begin_step(motion)
        self.drive_arm(motion[:, :6])
        self.spotter.autopilot.velocity[...] = motion[:, 6:10] * spotter.SPEED
        self._bias[:, 0, :3] += self._slide * self.dt

    def sense(self, ids: np.ndarray) -> None:
        super().sense(ids)
        self._own[ids] = self._estimate[ids]
        self._log[ids, 1:] = self._log[ids, :-1]
        self._log[ids, 0] = np.stack([self._tool()[ids], self._own[ids]], axis=1)
        self._watch(ids)
        if len(ids) and self.steps[ids[0]] > 0:
            self._exchange()
        self._estimate[ids] = _corrected(self._own[ids], self._correction[ids])

    def observe(self) -> Mapping[str, np.ndarray]:
        pose, twist, count = self.spotter.pose, self.spotter.twist, self.worlds.count
        position, heading = (
            pose[:, :3] - self.socket_poses[0, :3],
            rotations.to_rpy(pose[:, 3:])[:, 2],
        )
        worker = {**super().observe(), "last_action": self.commands[:, 0, :6]}
        watcher = {
            "spotter_position": position,
            "spotter_heading": np.column_stack([np.cos(heading), np.sin(heading)]),
            "spotter_to_socket": rotations.unrotate(pose[:, 3:], -position),
            "spotter_velocity": np.hstack(
                [rotations.unrotate(pose[:, 3:], twist[:, :3]), twist[:, 3:]]
            ),
            "in_view": self.in_view,
            "fix": self._fix,
        }
        observation = {
            name: values.reshape(count, 1, -1) * role[:, None]
            for role, channels in zip(np.eye(2), (worker, watcher), strict=True)
            for name, values in channels.items()
        }
        age, left = (
            _from_other(self.mailbox.age),
            1 - self.sent / np.maximum(self.episode.link.packets, 1)[:, None],
        )
        waited, age_share = np.minimum(np.array([self.since_sent, age]) / LONG_AGO, 1)
        return observation | {
            "role": np.broadcast_to(np.eye(2), (count, 2, 2)),
            "time": (self.steps * self.dt / self.episode.time_limit).repeat(2),
            "modem": np.stack(
                [self.mailbox.ready, left * (self.episode.link.packets > 0)[:, None], waited],
                axis=2,
            ),
            "heard": np.stack([age < np.inf, _from_other(self.mailbox.arrived), age_share], axis=2),
            "message": _from_other(self.mailbox.messages),
        }

    def judge(self) -> Outcome:
        collided = self.spotter.gauge.peak > self.episode.spotter.force_limit
        outcome = self.outcome(self.mating.state[:, 0] == State.FIXED, {"collided": collided})
        weights, dense = self.episode.reward, self.config.reward.kind == "dense"
        costs = {
            "blind": weights.blind * ~self.in_view.all(axis=1) * -self.dt * dense,
            "packet": -weights.packet[:, None] * self._sending * dense,
        }
        return Outcome({**outcome.rewards, **costs}, outcome.success, outcome.failures)

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {
            **super().metrics(),
            "fixes_sent": self.sent[:, SPOTTER],
            "fixes_received": self.received[:, WORKER],
            "estimate_error": self._error_of(self._estimate),
        }

    def true_state(self) -> np.ndarray:
        age = np.minimum(_from_other(self.mailbox.age), LONG_AGO)
        return np.hstack(
            [super().true_state(), self._slide, self._correction, self.in_view, self.sent, age]
        )

    def signals(self) -> Mapping[str, np.ndarray]:
        counts = {
            f"{name} {what}, packets": values[:, agent]
            for agent, name in enumerate(team_display.ROLES)
            for what, values in (("sent", self.sent), ("received", self.received))
        }
        errors = {"own error, cm": self._own, "corrected error, cm": self._estimate}
        return {**super().signals(), **counts} | {
            name: 100 * self._error_of(pose) for name, pose in errors.items()
        }

    def view(self, world: int, scene: Scene) -> str | Orbit:
        return team_display.view(self, scene)

    def decorate(self, world: int, scene: Scene) -> None:
        super().decorate(world, scene)
        team_display.decorate(self, world, scene)

    def insets(self) -> Mapping[str, tuple[float, float, float, float]]:
        return {spotter.CAMERA: team_display.CAMERA_BOX}

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        super().annotate(world, overlay, history)
        team_display.annotate(self, world, overlay, history)

    def watched_points(self, ids: np.ndarray) -> np.ndarray:
        """(worlds, 2, 3): the places on the plug and on the socket that the spotter must see."""
        plug = site.shifted(self._tool()[ids], _PLUG_BODY)[:, :3]
        return np.stack([plug, np.broadcast_to(self.mouth, plug.shape)], axis=1)

    def _watch(self, ids: np.ndarray) -> None:
        settings = self.episode.spotter
        self.in_view[ids], ranges = self.spotter.look(
            ids, self.watched_points(ids), settings.visibility[ids]
        )
        spread = np.column_stack([settings.position_noise[ids], settings.angle_noise[ids]]).repeat(
            3, axis=1
        )
        noise = (
            self.worlds.random.normal(ids, (6,)) * spread * ranges.max(axis=1, keepdims=True) ** 2
        )
        truth = np.hstack(self.rov.relative_to_tool(self._seat))[ids]
        self._fix[ids] = (truth + noise) * self.in_view[ids].all(axis=1, keepdims=True)

    def _exchange(self) -> None:
        """The spotter sends its fix, and the worker where its plug is."""
        mailbox, vehicles = (
            self.mailbox,
            np.stack([self.rov.pose[:, :3], self.spotter.pose[:, :3]], axis=1),
        )
        self._sending[...] = (
            self._asked & mailbox.ready & (self.sent < self.episode.link.packets[:, None])
        )
        self._sending[:, SPOTTER] &= self.in_view.all(axis=1)
        plug = [
            self.rov.tool_position - self.socket_poses[0, :3],
            rotations.to_rotvec(self.rov.tool_attitude),
        ]
        mailbox.exchange(
            np.stack([np.hstack(plug), self._fix], axis=1), self._sending, np.nan_to_num(vehicles)
        )
        self.sent += self._sending
        self.received += _from_other(mailbox.arrived)
        self.since_sent[...] = np.where(self._sending, 0.0, self.since_sent + self.dt)

        # A fix is of an earlier instant: the worker compares it with what it believed then.
        ids = np.flatnonzero(mailbox.arrived[:, WORKER, SPOTTER])
        if len(ids):
            fix, back = (
                mailbox.messages[ids, WORKER, SPOTTER],
                np.rint(mailbox.age[ids, WORKER, SPOTTER] / self.dt),
            )
            tool, own = self._log[ids, back.astype(int)].swapaxes(0, 1)
            attitude = rotations.multiply(tool[:, 3:], rotations.from_rotvec(fix[:, 3:]))
            self._correction[ids, :3] = (
                tool[:, :3] + rotations.rotate(tool[:, 3:], fix[:, :3]) - own[:, :3]
            )
            self._correction[ids, 3:] = rotations.to_rotvec(
                rotations.multiply(attitude, rotations.conjugate(own[:, 3:]))
            )

    def _tool(self) -> np.ndarray:
        return np.hstack([self.rov.tool_position, self.rov.tool_attitude])

    def _error_of(self, estimate: np.ndarray) -> np.ndarray:
        return rotations.length(estimate[:, :3] - self._seat[:, :3])


def _corrected(pose: np.ndarray, correction: np.ndarray) -> np.ndarray:
    attitude = rotations.multiply(rotations.from_rotvec(correction[:, 3:]), pose[:, 3:])
    return np.hstack([pose[:, :3] + correction[:, :3], attitude])


def _from_other(inbox: np.ndarray) -> np.ndarray:
    """(worlds, receiver, ...) from an inbox's (worlds, receiver, sender, ...)."""
    return inbox[:, (WORKER, SPOTTER), (SPOTTER, WORKER)]
