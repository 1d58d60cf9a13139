"""The scripted team of TunnelSearch as a scenario for the link tester."""

from typing import Any

import numpy as np

import fieldgym
from fieldgym import agents
from fieldgym.comms import PathLoss, Radio, TileGraph
from fieldgym.comms.scenario import Scenario
from fieldgym.envs.tunnel.config import TILE
from fieldgym.envs.tunnel.network import BASE, CENTRES, STEPS


class Search(Scenario):
    """The search at full size. The tester's packets take nothing from the team's capacity.

    When an episode is over, a new one begins if `repeat` is set. If not, the team drives on in the same world.
    """

    def __init__(
        self, radio: Radio, path_loss: PathLoss, robots: int, seed: int, repeat: bool
    ) -> None:
        team_radio = radio.merged({"queue": 0})
        self._env = fieldgym.make_team_vec(
            "TunnelSearch-v0", robots=robots, radio=team_radio, path_loss=path_loss
        )
        self._step = self._env.step if repeat else self._env.engine.step
        self._task: Any = self._env.engine.task
        self._policy = agents.load("scripted", self._env)
        self._observation, _ = self._env.reset(seed=seed)
        self._follow()

    def step(self) -> None:
        self._observation, *_ = self._step(self._policy(self._observation))
        self._follow()

    def _follow(self) -> None:
        task = self._task
        if task.steps[0] == 0:
            super().__init__(self._graph(), task.config.path_loss)
        maps = task.mission.maps
        for place in maps.relay_positions[0, self.rf.maps.relay_count[0] : maps.relay_count[0]]:
            self.rf.add_relay(place * task.config.shrink)
        places = np.pad(task.motion[0, :, :2] * TILE, ((0, 0), (0, 1)))
        self.robots = dict(zip(task.agents, places, strict=True))

    def _graph(self) -> TileGraph:
        exits, costs = self._task.networks[0], self._task.mission.maps.costs[0]
        ids = {tile: 0 if tile == BASE else tile + 1 for tile in np.flatnonzero(exits).tolist()}
        pairs = [
            (tile, tile + STEPS[way]) for tile in ids for way in (0, 1) if exits[tile] >> way & 1
        ]
        edges = {(ids[a], ids[b]): costs[a, b] for a, b in pairs}
        return TileGraph(
            dict.fromkeys(ids.values(), ""),
            edges,
            {ids[tile]: CENTRES[tile] * TILE for tile in ids},
        )
