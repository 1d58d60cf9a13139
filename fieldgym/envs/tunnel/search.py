"""TunnelSearch: a team of rovers finds artifacts, and must get its reports out by radio."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome, Task
from fieldgym.envs.tunnel import briefing, channels, digging, rovers
from fieldgym.envs.tunnel.channels import ATTEMPT_UNIT, COST_UNIT, COUNT_UNIT, TIME_UNIT
from fieldgym.envs.tunnel.columns import CHOICES, HEADING, MOTION_SIZE, SPEED, TURN_RATE, UPRIGHT
from fieldgym.envs.tunnel.config import ARTIFACTS, MOST_BREADCRUMBS, TILE, TunnelConfig
from fieldgym.envs.tunnel.feasibility import reasons_it_cannot_be_won
from fieldgym.envs.tunnel.knowledge import RELAY, SEARCHED, WEIGHT, Knowledge
from fieldgym.envs.tunnel.mission import Mission
from fieldgym.envs.tunnel.network import COLUMNS, EAST, NORTH, TILES
from fieldgym.envs.tunnel.sensors import FIRST_TO_SEARCH, FIRST_TO_SIGHT, Senses
from fieldgym.robots.rover import TOP_SPEED, TOP_TURN
from fieldgym.sim.arrays import Bools, Floats, Ints

_PLACE = slice(0, 2)  # of a pose or a motion
_VELOCITY = slice(SPEED, TURN_RATE + 1)  # of a motion
_DRIVE = slice(0, 2)  # of an action
_CHOICES = slice(2, 2 + CHOICES)  # of an action

_MAP_BITS = np.array([EAST, NORTH, SEARCHED, RELAY], np.uint8)
_OVERTURNED = 0.5  # the cosine of 60 degrees
_ROUNDING = 1e-9


class TunnelSearch(Task[TunnelConfig]):
    """A team searches a new network of tunnels in each episode. Lengths are in tiles.

    Attributes:
        networks: (worlds, tiles), each tile's open exits.
        artifacts: (worlds, kinds, 2), their true positions. An episode uses the first few.
        motion: (worlds, robots, 6), the rovers' true motion, in the columns of `columns`.
        rovers: the wheels, and the rock that they can touch.
        senses: what each robot's sensors read.
        known: what each robot has learned, from those and by radio.
        mission: the radios, the breadcrumbs and the score.
    """

    runs_in_workers = True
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
        if self.config.observe_map:
            return [*channels.OBSERVATION, channels.MAP]
        return channels.OBSERVATION

    def action_channels(self) -> Sequence[Channel]:
        return channels.ACTION

    def setup(self) -> None:
        worlds = self.worlds
        config = self.config
        robots = config.robots
        self.networks = worlds.array("networks", (TILES,), np.uint8)
        self.artifacts = worlds.array("artifacts", (len(ARTIFACTS), 2))
        self.motion = worlds.array("motion", (robots, MOTION_SIZE))
        self.rovers = rovers.Rovers(worlds, robots, config.tile)
        self.known = Knowledge.of(worlds, robots)
        self.senses = Senses(worlds, config)
        self.mission = Mission(worlds, config)
        self._choices = worlds.array("choices", (robots, CHOICES), bool)
        self._score_before = worlds.array("score_before")
        self._ways = worlds.array("ways", (robots, briefing.GOALS, briefing.WAY_SIZE))
        self._relay_costs = worlds.array("relay_costs", (robots,))

    def obstacles(self) -> Iterable[str]:
        return reasons_it_cannot_be_won(self.config)

    def start(self, ids: Ints) -> None:
        config = self.config
        weights = np.full((len(ids), TILES, TILES), np.inf)
        digging.generate(
            ids,
            config.tiles,
            config.loops,
            config.artifacts,
            self.worlds.random.state,
            self.networks,
            self.artifacts,
            weights,
        )
        self.rovers.start(ids)
        self.senses.start(ids, config)
        self.mission.start(ids, config, self.networks, weights)

    def act(self, action: Floats) -> None:
        self.rovers.drive(action[..., _DRIVE], self.networks)
        np.greater(action[..., _CHOICES], 0, out=self._choices)
        self._score_before[:] = self.score()

    def sense(self, ids: Ints) -> None:
        poses = self.senses.poses
        self.motion[ids] = self.rovers.measure()[ids]
        self.senses.read(ids, self.motion, self.networks, self.artifacts, self.known)
        # The radio runs after a step, which all worlds take together, and not after a reset.
        has_stepped = len(ids) > 0 and self.steps[ids[0]] > 0
        if has_stepped:
            self.mission.exchange(
                self.steps, self._choices, self.motion, poses, self.artifacts, self.known
            )
        briefing.plan(ids, self.known.arrays(), poses, self._ways, self._relay_costs)

    def score(self) -> Ints:
        """(worlds,), how many artifacts the base station has credited."""
        return self.mission.scored.sum(axis=1)

    def judge(self) -> Outcome:
        episode = self.episode
        score = self.score()
        has_enough = score >= episode.success_share * episode.artifacts - _ROUNDING
        has_all = score >= episode.artifacts
        out_of_attempts = self.mission.spent >= episode.attempts
        out_of_time = self.steps * self.dt >= episode.time_limit - _ROUNDING
        # As in SubT, a run goes on until nothing is left to score, or time or attempts run out.
        is_over = has_all | out_of_attempts | out_of_time

        weights = episode.rewards
        firsts = self.senses.firsts
        rewards = {
            "score": weights.score * (score - self._score_before),
            "find": weights.find[:, None] * firsts[..., FIRST_TO_SIGHT],
            "search": weights.search[:, None] * firsts[..., FIRST_TO_SEARCH],
            "packet": -weights.packet[:, None] * self.mission.packets,
        }
        failures = {
            "attempts": out_of_attempts & ~has_enough,
            "overturned": (self.motion[..., UPRIGHT] < _OVERTURNED).any(axis=1),
        }
        return Outcome(rewards, has_enough & is_over, failures)

    def observe(self) -> Mapping[str, np.ndarray]:
        episode = self.episode
        worlds, robots, _ = self.motion.shape
        teammates = np.zeros((worlds, robots, briefing.TEAMMATES, briefing.TEAMMATE_SIZE))
        base_link = np.zeros((worlds, robots, briefing.LINK_SIZE))
        tally = np.zeros((worlds, robots, briefing.TALLY_SIZE))
        briefing.summarise(
            self.known.arrays(), self.senses.poses, self.steps, self.dt, teammates, base_link, tally
        )
        tolerances_per_tile = TILE / episode.tolerance[:, None]
        attempts_left = episode.attempts[:, None] - self.known.spent

        observation = {
            "ranges": self.senses.ranges,
            "velocity": self._scaled_velocity(),
            "pose": self._scaled_pose(),
            "way_unsearched": self._ways[:, :, briefing.TO_UNSEARCHED],
            "way_unclaimed": self._ways[:, :, briefing.TO_UNCLAIMED],
            "way_base": self._ways[:, :, briefing.TO_BASE],
            "teammates": teammates,
            "base_link": base_link,
            "relays": self._scaled_relays(),
            "finds": self._scaled_finds(tally),
            "find_error": tally[..., briefing.WORST_ERROR] * tolerances_per_tile,
            "sighting": self.senses.sighting,
            "attempts": attempts_left / ATTEMPT_UNIT,
            "time": (self._seconds_left() / TIME_UNIT).repeat(robots),
        }
        if self.config.observe_map:
            observation["map"] = (self.known.maps[..., None] & _MAP_BITS) > 0
        return observation

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {
            "score": self.score(),
            "found": self.senses.sighted.sum(axis=1),
            "searched_share": self.senses.searched.sum(axis=1) / self.episode.tiles,
            "attempts_used": self.mission.spent,
            "relays": self.mission.maps.relay_count,
        }

    def true_state(self) -> Floats:
        heading = self.motion[..., HEADING]
        tile_features = [
            (self.networks & EAST) > 0,
            (self.networks & NORTH) > 0,
            self.senses.searched,
            self._has_relay(),
        ]
        attempts_left = self.episode.attempts - self.mission.spent
        parts = [
            self.motion[..., _PLACE] / COLUMNS,
            np.stack([np.cos(heading), np.sin(heading)], axis=-1),
            self._scaled_velocity(),
            self.mission.breadcrumbs.carried / MOST_BREADCRUMBS,
            self.known.finds[..., WEIGHT] > 0,
            np.stack(tile_features, axis=-1),
            self.artifacts / COLUMNS,
            self.senses.sighted,
            self.mission.scored,
            attempts_left / ATTEMPT_UNIT,
            self._seconds_left() / TIME_UNIT,
        ]
        return np.concatenate([part.reshape(self.worlds.count, -1) for part in parts], axis=1)

    def signals(self) -> Mapping[str, np.ndarray]:
        return {
            "found (artifacts)": self.senses.sighted.sum(axis=1),
            "scored (artifacts)": self.score(),
        }

    def _seconds_left(self) -> Floats:
        return self.episode.time_limit - self.steps * self.dt

    def _scaled_velocity(self) -> Floats:
        return self.motion[..., _VELOCITY] / (TOP_SPEED, TOP_TURN)

    def _scaled_pose(self) -> Floats:
        """(worlds, robots, 4): the estimated place, and the cosine and sine of the heading."""
        poses = self.senses.poses
        heading = poses[..., HEADING, None]
        place = poses[..., _PLACE] / COLUMNS
        return np.concatenate([place, np.cos(heading), np.sin(heading)], axis=-1)

    def _scaled_relays(self) -> Floats:
        relays = np.empty((*self._relay_costs.shape, 2))
        relays[..., channels.CARRIED] = self.mission.breadcrumbs.carried / MOST_BREADCRUMBS
        # The cost is infinite while a robot knows no way to a relay.
        cost = self._relay_costs / COST_UNIT
        relays[..., channels.RELAY_COST] = np.minimum(cost, channels.MOST_RELAY_COST)
        return relays

    def _scaled_finds(self, tally: Floats) -> Floats:
        to_report = tally[..., briefing.TO_REPORT]
        scored = tally[..., briefing.KNOWN_SCORED]
        finds = np.empty((*scored.shape, 3))
        finds[..., channels.FINDS_TO_REPORT] = to_report
        finds[..., channels.FINDS_SCORED] = scored
        finds[..., channels.FINDS_MISSING] = self.episode.artifacts[:, None] - to_report - scored
        return finds / COUNT_UNIT

    def _has_relay(self) -> Bools:
        """(worlds, tiles)."""
        maps = self.mission.maps
        worlds, slots = np.nonzero(np.arange(TILES) < maps.relay_count[:, None])
        has_relay = np.zeros((self.worlds.count, TILES), bool)
        has_relay[worlds, maps.relay_tiles[worlds, slots]] = True
        return has_relay
