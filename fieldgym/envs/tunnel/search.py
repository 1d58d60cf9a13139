"""TunnelSearch: a team of rovers finds artifacts, and must get its reports out by radio."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome, Task
from fieldgym.envs.tunnel import briefing, network, picture, rovers
from fieldgym.envs.tunnel.briefing import COUNT_UNIT, TEAMMATES
from fieldgym.envs.tunnel.config import ARTIFACTS, MOST_BREADCRUMBS, TILE, TunnelConfig
from fieldgym.envs.tunnel.knowledge import RELAY, SEARCHED, Knowledge
from fieldgym.envs.tunnel.mission import Mission
from fieldgym.envs.tunnel.network import BASE, COLUMNS, EAST, NORTH, TILES
from fieldgym.envs.tunnel.sensors import RAYS, Senses
from fieldgym.viewing.overlay import Overlay
from fieldgym.viewing.render import Orbit, Scene

#: What one unit of an observation stands for: seconds left, visibility cost, and attempts.
TIME_UNIT, COST_UNIT, ATTEMPT_UNIT = 60.0, 10.0, 10.0

_MAP_BITS = np.array([EAST, NORTH, SEARCHED, RELAY], np.uint8)
_WAY = "the next cell's direction (ahead, left) and the way's length in tiles / 10, on the robot's own map, to"


class TunnelSearch(Task[TunnelConfig]):
    config_class = TunnelConfig
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "easy": {"tiles": 12, "loops": 1, "artifacts": 3, "success_share": 0.66, "breadcrumbs": 6},
        "hard": {
            "tiles": 34,
            "loops": 3,
            "artifacts": 8,
            "attempts": 14,
            "breadcrumbs": 2,
            "time_limit": 50.0,
        },
    }
    reward_terms: ClassVar[Mapping[str, str]] = {
        "score": "an artifact was credited by the base station",
        "find": "this robot was the first to sight an artifact",
        "search": "this robot was the first to search a tile",
        "packet": "this robot sent a packet",
    }
    failure_causes: ClassVar[Mapping[str, str]] = {
        "attempts": "the attempts ran out before enough artifacts were scored",
        "overturned": "a rover tilted by more than 60 degrees",
    }

    def build(self) -> mujoco.MjSpec:
        self.agents = tuple(f"robot_{number}" for number in range(self.config.robots))
        return rovers.build(self.agents, self.config.tile)

    def observation_channels(self) -> Sequence[Channel]:
        channels = [
            Channel("ranges", RAYS, "lidar, anticlockwise from ahead, as a share of its reach"),
            Channel("velocity", 2, "forward speed / 2 m/s, turn rate / 5 rad/s", 2),
            Channel(
                "pose",
                4,
                "estimated x and y from the base in tiles / 8; cosine and sine of the heading",
            ),
            Channel(
                "way_unsearched",
                3,
                f"{_WAY} the nearest unsearched tile; zeros if it knows none",
                4,
            ),
            Channel(
                "way_unclaimed",
                3,
                "the same, among tiles to which no teammate was last heard nearer",
                4,
            ),
            Channel("way_base", 3, "the same, to the base station", 4),
            Channel(
                "teammates",
                4 * TEAMMATES,
                "for the two last heard nearest: offset (ahead, left) / (distance + half a tile), freshness "
                "exp(-age / 5 s), and strength (dBm + 100) / 80, which is 0 if relayed; zeros if never heard",
            ),
            Channel(
                "base_link", 2, "freshness and strength of the last packet from the base station"
            ),
            Channel(
                "relays",
                2,
                "breadcrumbs carried / 12; visibility cost to the nearest known relay / 10",
                3,
            ),
            Channel(
                "finds",
                3,
                "artifacts / 5, as far as the robot knows: to report, scored, and neither",
                2,
            ),
            Channel(
                "find_error",
                1,
                "standard error of its worst find to report, as a share of the tolerance",
                2,
            ),
            Channel("sighting", 1, "1 if the detector sighted an artifact in this step"),
            Channel("attempts", 1, "attempts left / 10, as far as the robot knows", 5),
            Channel("time", 1, "seconds left / 60", 10),
        ]
        whole = Channel(
            "map",
            4 * TILES,
            "for 6 rows of 8 tiles: open to the east, to the north, searched, relay",
        )
        return [*channels, whole] if self.config.observe_map else channels

    def action_channels(self) -> Sequence[Channel]:
        return [
            Channel("drive", 2, "forward speed and leftward turn, sent to the wheels on each side"),
            Channel(
                "share",
                1,
                "above 0: broadcast the robot's position, map and finds to its teammates",
            ),
            Channel(
                "report", 1, "above 0: send the finds that it has to report to the base station"
            ),
            Channel("drop", 1, "above 0: drop a breadcrumb, at most one a second"),
        ]

    def setup(self) -> None:
        worlds, config, robots = self.worlds, self.config, self.config.robots
        self.networks = worlds.array("networks", (TILES,), np.uint8)
        self.artifacts = worlds.array("artifacts", (len(ARTIFACTS), 2))
        self.motion = worlds.array("motion", (robots, 6))
        self.rovers = rovers.Rovers(worlds, robots, config.tile)
        self.known = Knowledge.of(worlds, robots)
        self.senses = Senses(worlds, config)
        self.mission = Mission(worlds, config)
        self._choices = worlds.array("choices", (robots, 3), bool)
        self._score_before = worlds.array("score_before")
        self._ways = worlds.array("ways", (robots, 3, 3))
        self._relay_costs = worlds.array("relay_costs", (robots,))

    def start(self, ids: np.ndarray) -> None:
        config, random = self.config, self.worlds.random.state
        weights = np.full((len(ids), TILES, TILES), np.inf)
        sizes = (config.tiles, config.loops, config.artifacts)
        network.generate(ids, *sizes, random, self.networks, self.artifacts, weights)
        self.rovers.start(ids)
        self.senses.start(ids, config)
        self.senses.searched[ids, BASE] = True
        self.mission.start(ids, config, self.networks, weights)

    def act(self, action: np.ndarray) -> None:
        self.rovers.drive(action[..., :2], self.networks)
        np.greater(action[..., 2:], 0, out=self._choices)
        self._score_before[:] = self.score()

    def sense(self, ids: np.ndarray) -> None:
        senses = self.senses
        self.motion[ids] = self.rovers.measure()[ids]
        senses.read(ids, self.motion, self.networks, self.artifacts, self.known)
        if len(ids) and self.steps[ids[0]] > 0:
            self.mission.exchange(
                self.steps, self._choices, self.motion, senses.poses, self.artifacts, self.known
            )
        briefing.plan(ids, self.known.arrays(), senses.poses, self._ways, self._relay_costs)

    def score(self) -> np.ndarray:
        return self.mission.scored.sum(axis=1)

    def judge(self) -> Outcome:
        episode, weights, score = self.episode, self.episode.rewards, self.score()
        enough = score >= episode.success_share * episode.artifacts - 1e-9
        no_attempts = self.mission.spent >= episode.attempts
        # As in SubT, a run goes on until nothing is left to score, or time or attempts run out.
        over = (
            (score >= episode.artifacts)
            | no_attempts
            | (self.steps * self.dt >= episode.time_limit - 1e-9)
        )
        rewards = {
            "score": weights.score * (score - self._score_before),
            "find": weights.find[:, None] * self.senses.firsts[..., 1],
            "search": weights.search[:, None] * self.senses.firsts[..., 0],
            "packet": -weights.packet[:, None] * self.mission.packets,
        }
        failures = {
            "attempts": no_attempts & ~enough,
            "overturned": (self.motion[..., 5] < 0.5).any(axis=1),
        }
        return Outcome(rewards, enough & over, failures)

    def observe(self) -> Mapping[str, np.ndarray]:
        episode, poses, lead = self.episode, self.senses.poses, self.motion.shape[:2]
        team, base, tally = (
            np.zeros((*lead, TEAMMATES, 4)),
            np.zeros((*lead, 2)),
            np.zeros((*lead, 3)),
        )
        briefing.summarise(self.known.arrays(), poses, self.steps, self.dt, team, base, tally)
        pose, relays = np.empty((*lead, 4)), np.empty((*lead, 2))
        pose[..., :2], pose[..., 2], pose[..., 3] = (
            poses[..., :2] / COLUMNS,
            np.cos(poses[..., 2]),
            np.sin(poses[..., 2]),
        )
        relays[..., 0] = self.mission.carried / MOST_BREADCRUMBS
        relays[..., 1] = np.minimum(self._relay_costs / COST_UNIT, 3.0)
        error = tally[..., 2] * (TILE / episode.tolerance[:, None])
        tally[..., 2] = episode.artifacts[:, None] - tally[..., 0] - tally[..., 1]
        return {
            "ranges": self.senses.ranges,
            "velocity": self.motion[..., 3:5] / (rovers.TOP_SPEED, rovers.TOP_TURN),
            "pose": pose,
            "way_unsearched": self._ways[:, :, 0],
            "way_unclaimed": self._ways[:, :, 1],
            "way_base": self._ways[:, :, 2],
            "teammates": team,
            "base_link": base,
            "relays": relays,
            "finds": tally / COUNT_UNIT,
            "find_error": error,
            "sighting": self.senses.sighting,
            "attempts": (episode.attempts[:, None] - self.known.spent) / ATTEMPT_UNIT,
            "time": (self._seconds_left() / TIME_UNIT).repeat(lead[1]),
        } | ({"map": self.known.maps[..., None] & _MAP_BITS > 0} if self.config.observe_map else {})

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {
            "score": self.score(),
            "found": self.senses.sighted.sum(axis=1),
            "searched_share": self.senses.searched.sum(axis=1) / self.episode.tiles,
            "attempts_used": self.mission.spent,
            "relays": self.mission.maps.relay_count,
        }

    def true_state(self) -> np.ndarray:
        motion, mission = self.motion, self.mission
        relays = np.zeros((self.worlds.count, TILES), bool)
        worlds, slots = np.nonzero(np.arange(TILES) < mission.maps.relay_count[:, None])
        relays[worlds, mission.maps.relay_tiles[worlds, slots]] = True
        parts = [
            motion[..., :2] / COLUMNS,
            np.stack([np.cos(motion[..., 2]), np.sin(motion[..., 2])], axis=-1),
            motion[..., 3:5] / (rovers.TOP_SPEED, rovers.TOP_TURN),
            mission.carried / MOST_BREADCRUMBS,
            self.known.finds[..., 2] > 0,
            np.stack(
                [self.networks & EAST > 0, self.networks & NORTH > 0, self.senses.searched, relays],
                axis=-1,
            ),
            self.artifacts / COLUMNS,
            self.senses.sighted,
            mission.scored,
            (self.episode.attempts - mission.spent) / ATTEMPT_UNIT,
            self._seconds_left() / TIME_UNIT,
        ]
        return np.concatenate([part.reshape(self.worlds.count, -1) for part in parts], axis=1)

    def signals(self) -> Mapping[str, np.ndarray]:
        return {
            "found (artifacts)": self.senses.sighted.sum(axis=1),
            "scored (artifacts)": self.score(),
        }

    def view(self, world: int, scene: Scene) -> Orbit:
        return picture.view(self, world)

    def decorate(self, world: int, scene: Scene) -> None:
        picture.decorate(self, world, scene)

    def insets(self) -> Mapping[str, tuple[float, float, float, float]]:
        return picture.INSETS

    def annotate(self, world: int, overlay: Overlay, history: Mapping[str, np.ndarray]) -> None:
        picture.annotate(self, world, overlay, history)

    def _seconds_left(self) -> np.ndarray:
        return self.episode.time_limit - self.steps * self.dt
