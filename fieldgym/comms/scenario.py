"""Radios that move through a graph of tiles, for the link tester."""

from collections.abc import Iterable, Mapping

import numpy as np

from fieldgym.comms.graph import TileGraph
from fieldgym.comms.packets import Station
from fieldgym.comms.radio import PathLoss
from fieldgym.comms.rf import Signal, Visibility
from fieldgym.io.errors import unknown
from fieldgym.io.tables import read_table
from fieldgym.io.text import PathLike

BASE_STATION = "base_station"


class Scenario:
    """A world at full size, with the base station in its first tile. A subclass moves the robots in `step`."""

    dt = 0.1

    def __init__(self, graph: TileGraph, path_loss: PathLoss) -> None:
        self.graph = graph
        self.rf = Visibility(graph, path_loss)
        self.base = np.array(graph.centres[min(graph.tiles)])
        self.robots: dict[str, np.ndarray] = {}

    def position(self, address: str) -> np.ndarray:
        return self.base if address == BASE_STATION else self.robots[address]

    def signal(self, sender: Station, receiver: Station) -> Signal:
        return self.rf(sender, receiver)

    def step(self) -> None:
        raise NotImplementedError


class Wanderers(Scenario):
    """Robots that drive from tile to tile, each time to the neighbour that the team has visited least."""

    speed = 10.0  # m/s, so that links change within seconds

    def __init__(
        self, graph: TileGraph, path_loss: PathLoss, robots: int, relays: Iterable[int], seed: int
    ) -> None:
        super().__init__(graph, path_loss)
        for tile in relays:
            if tile not in graph.tiles:
                raise unknown("tile", tile, graph.tiles)
            self.rf.add_relay(graph.centres[tile])
        self.robots = {f"robot_{number}": self.base.copy() for number in range(robots)}
        self._targets = dict.fromkeys(self.robots, min(graph.tiles))
        self._visits = dict.fromkeys(graph.tiles, 0)
        self._random = np.random.default_rng(seed)

    def step(self) -> None:
        for name, position in self.robots.items():
            tile = self._targets[name]
            offset, stride = self.graph.centres[tile] - position, self.speed * self.dt
            position += offset * stride / max(np.linalg.norm(offset), stride)
            if np.linalg.norm(offset) <= stride:
                self._visits[tile] += 1
                onward = [a + b - tile for a, b in self.graph.edges if tile in (a, b)] or [tile]
                self._targets[name] = min(
                    onward, key=lambda each: self._visits[each] + self._random.random()
                )


def read_centres(path: PathLike) -> Mapping[int, tuple[float, ...]]:
    """The centres of tiles, from a table with the columns id, x, y and perhaps z, in metres."""
    table = read_table(path)
    ids = table.numbers(table.column("id", "tile", "vertex"))
    axes = [table.numbers(table.column(axis, f"{axis} m")) for axis in "xy"]
    if (height := table.find("z", "z m")) is not None:
        axes.append(table.numbers(height, blank=0.0))
    centres = {}
    for row, (tile, *centre) in enumerate(zip(ids, *axes, strict=True)):
        if tile != int(tile) or tile in centres:
            raise table.error(f"each id must be a whole number that stands once, got {tile:g}", row)
        centres[int(tile)] = tuple(centre)
    return centres
