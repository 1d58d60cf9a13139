"""TunnelSearch: a team of rovers finds artifacts, and must get its reports out by radio."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import mujoco
import numpy as np

from fieldgym.envs.core.layout import Channel
from fieldgym.envs.core.task import Outcome, Task
from fieldgym.envs.tunnel import briefing, channels, digging, rovers
from fieldgym.envs.tunnel.channels import ATTEMPT_UNIT, TIME_UNIT
from fieldgym.envs.tunnel.columns import CHOICES, HEADING, MOTION_SIZE, SPEED, TURN_RATE
from fieldgym.envs.tunnel.config import ARTIFACTS, MOST_BREADCRUMBS, TunnelConfig
from fieldgym.envs.tunnel.feasibility import reasons_it_cannot_be_won
from fieldgym.envs.tunnel.knowledge import RELAY, SEARCHED, WEIGHT, Knowledge
from fieldgym.envs.tunnel.mission import Mission
from fieldgym.envs.tunnel.network import COLUMNS, EAST, NORTH, TILES
from fieldgym.envs.tunnel.readings import Readings
from fieldgym.envs.tunnel.scoring import Scoring
from fieldgym.envs.tunnel.sensors import Senses
from fieldgym.robots.rover import TOP_SPEED, TOP_TURN
from fieldgym.sim.arrays import Bools, Floats, Ints

_PLACE = slice(0, 2)  # of a pose or a motion
_VELOCITY = slice(SPEED, TURN_RATE + 1)  # of a motion
_DRIVE = slice(0, 2)  # of an action
_CHOICES = slice(2, 2 + CHOICES)  # of an action

_MAP_BITS = np.array([EAST, NORTH, SEARCHED, RELAY], np.uint8)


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
        self.rovers = rovers.Rovers(worlds, robots, config.tile, self.networks)
        self.known = Knowledge.of(worlds, robots)
        self.senses = Senses(worlds, config)
        self.mission = Mission(worlds, config)
        self._choices = worlds.array("choices", (robots, CHOICES), bool)
        self._score_before = worlds.array("score_before")
        self._ways = worlds.array("ways", (robots, briefing.GOALS, briefing.WAY_SIZE))
        self._relay_costs = worlds.array("relay_costs", (robots,))
        self._scoring = Scoring(
            self.episode,
            self.steps,
            self.dt,
            self.mission,
            self._score_before,
            self.senses.firsts,
            self.motion,
        )
        self._readings = Readings(
            self.episode,
            self.steps,
            self.dt,
            self.motion,
            self.senses.poses,
            self.known,
            self.mission.breadcrumbs.carried,
            self._relay_costs,
        )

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
        self.rovers.drive(action[..., _DRIVE])
        np.greater(action[..., _CHOICES], 0, out=self._choices)
        self._score_before[:] = self.score()

    def sense(self, ids: Ints) -> None:
        poses = self.senses.poses
        self.rovers.measure(ids, self.motion)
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
        return self._scoring.judge()

    def observe(self) -> Mapping[str, np.ndarray]:
        observation = {
            **self._readings.read(),
            "ranges": self.senses.ranges,
            "way_unsearched": self._ways[:, :, briefing.TO_UNSEARCHED],
            "way_unclaimed": self._ways[:, :, briefing.TO_UNCLAIMED],
            "way_base": self._ways[:, :, briefing.TO_BASE],
            "sighting": self.senses.sighting,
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
        seconds_left = self.episode.time_limit - self.steps * self.dt
        parts = [
            self.motion[..., _PLACE] / COLUMNS,
            np.stack([np.cos(heading), np.sin(heading)], axis=-1),
            self.motion[..., _VELOCITY] / (TOP_SPEED, TOP_TURN),
            self.mission.breadcrumbs.carried / MOST_BREADCRUMBS,
            self.known.finds[..., WEIGHT] > 0,
            np.stack(tile_features, axis=-1),
            self.artifacts / COLUMNS,
            self.senses.sighted,
            self.mission.scored,
            attempts_left / ATTEMPT_UNIT,
            seconds_left / TIME_UNIT,
        ]
        return np.concatenate([part.reshape(self.worlds.count, -1) for part in parts], axis=1)

    def signals(self) -> Mapping[str, np.ndarray]:
        return {
            "found (artifacts)": self.senses.sighted.sum(axis=1),
            "scored (artifacts)": self.score(),
        }

    def _has_relay(self) -> Bools:
        """(worlds, tiles)."""
        maps = self.mission.maps
        worlds, slots = np.nonzero(np.arange(TILES) < maps.relay_count[:, None])
        has_relay = np.zeros((self.worlds.count, TILES), bool)
        has_relay[worlds, maps.relay_tiles[worlds, slots]] = True
        return has_relay
