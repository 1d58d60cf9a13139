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
from fieldgym.sim.arrays import Floats

BASE_STATION = "base_station"


class Scenario:
    """A world at full size, with the base station in its first tile.

    A subclass keeps each robot's position, (3,) in metres, in `robots`, and moves it in `step`.

    Args:
        graph: the world, with the centre of every tile.
        path_loss: how the signal fades in it.
    """

    dt = 0.1  # s in a step

    def __init__(self, graph: TileGraph, path_loss: PathLoss) -> None:
        self.graph = graph
        self.rf = Visibility(graph, path_loss)
        self.base = np.array(graph.centres[min(graph.tiles)])
        self.robots: dict[str, Floats] = {}

    def position(self, address: str) -> Floats:
        """(3,) m, of a robot or of the base station."""
        return self.base if address == BASE_STATION else self.robots[address]

    def signal(self, sender: Station, receiver: Station) -> Signal:
        """What reaches one station from another."""
        return self.rf(sender, receiver)

    def step(self) -> None:
        """Move the robots on by `dt`."""
        raise NotImplementedError


class Wanderers(Scenario):
    """Robots that drive from tile to tile, each time to the neighbour that was visited least.

    Args:
        graph: the world, with the centre of every tile.
        path_loss: how the signal fades in it.
        robots: how many there are. All start at the base station.
        relays: the tiles that have a relay at their centre.
        seed: for the choice among neighbours that were visited equally often.
    """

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
        stride = self.speed * self.dt
        for name, position in self.robots.items():
            target = self._targets[name]
            offset = self.graph.centres[target] - position
            distance = np.linalg.norm(offset)
            position += offset * stride / max(distance, stride)
            if distance <= stride:
                self._visits[target] += 1
                self._targets[name] = self._least_visited_neighbour(target)

    def _least_visited_neighbour(self, tile: int) -> int:
        neighbours = [b if a == tile else a for a, b in self.graph.edges if tile in (a, b)]
        return min(
            neighbours or [tile], key=lambda each: self._visits[each] + self._random.random()
        )


def read_centres(path: PathLike) -> Mapping[int, tuple[float, ...]]:
    """The centres of tiles, from a table with the columns id, x, y and perhaps z, in metres."""
    table = read_table(path)
    ids = table.numbers(table.column("id", "tile", "vertex"))
    axes = [table.numbers(table.column(axis, f"{axis} m")) for axis in "xy"]
    height = table.find("z", "z m")
    if height is not None:
        axes.append(table.numbers(height, blank=0.0))
    centres = {}
    for row, tile in enumerate(ids):
        if tile != int(tile) or tile in centres:
            raise table.error(f"each id must be a whole number that stands once, got {tile:g}", row)
        centres[int(tile)] = tuple(axis[row] for axis in axes)
    table.warn_of_unused("A tile's centre is its id, x, y and z.", expected="(tile )?type")
    return centres
