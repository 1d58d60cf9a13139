"""The scripted team of TunnelSearch as a scenario for the link tester."""

import warnings
from typing import cast

import numpy as np

import fieldgym
from fieldgym import agents
from fieldgym.comms import PathLoss, Radio, TileGraph
from fieldgym.comms.scenario import Scenario
from fieldgym.envs.tunnel.columns import X, Y
from fieldgym.envs.tunnel.config import TILE
from fieldgym.envs.tunnel.network import BASE, CENTRES, COLUMNS, EAST, NORTH
from fieldgym.envs.tunnel.search import TunnelSearch


class Search(Scenario):
    """The search at full size. The tester's packets take nothing from the team's capacity.

    Args:
        radio, path_loss: the settings of the team's own radios too.
        robots: the size of the team.
        seed: of the first episode.
        repeat: whether a new episode follows each. If not, the team drives on in the same world.
    """

    def __init__(
        self, radio: Radio, path_loss: PathLoss, robots: int, seed: int, repeat: bool
    ) -> None:
        team_radio = radio.merged({"queue": 0})
        with warnings.catch_warnings():
            # A radio with which the search is hopeless is still worth testing.
            warnings.filterwarnings("ignore", ".* cannot be won")
            self._env = fieldgym.make_team_vec(
                "TunnelSearch-v0", robots=robots, radio=team_radio, path_loss=path_loss
            )
        # The engine, unlike the vector environment, never begins a new episode by itself.
        self._step = self._env.step if repeat else self._env.engine.step
        self._task = cast(TunnelSearch, self._env.engine.task)
        self._policy = agents.load("scripted", self._env)
        self._observation, _ = self._env.reset(seed=seed)
        self._follow_task()

    def step(self) -> None:
        self._observation, *_ = self._step(self._policy(self._observation))
        self._follow_task()

    def _follow_task(self) -> None:
        """Take over a new episode's network, any new relays, and the robots' positions."""
        task = self._task
        if task.steps[0] == 0:
            super().__init__(self._graph(), task.config.path_loss)

        maps = task.mission.maps
        new_relays = slice(self.rf.maps.relay_count[0], maps.relay_count[0])
        for position in maps.relay_positions[0, new_relays]:
            self.rf.add_relay(position * task.config.shrink)

        self.robots = {
            name: np.array([motion[X] * TILE, motion[Y] * TILE, 0.0])
            for name, motion in zip(task.agents, task.motion[0], strict=True)
        }

    def _graph(self) -> TileGraph:
        exits = self._task.networks[0]
        costs = self._task.mission.maps.costs[0]
        # A scenario has its base station in the tile with the lowest id.
        ids = {tile: tile + 1 for tile in np.flatnonzero(exits).tolist()}
        ids[BASE] = 0

        edges = {}
        for tile in ids:
            for exit_bit, neighbour in ((EAST, tile + 1), (NORTH, tile + COLUMNS)):
                if exits[tile] & exit_bit:
                    edges[ids[tile], ids[neighbour]] = costs[tile, neighbour]
        labels = dict.fromkeys(ids.values(), "")
        centres = {ids[tile]: CENTRES[tile] * TILE for tile in ids}
        return TileGraph(labels, edges, centres)
