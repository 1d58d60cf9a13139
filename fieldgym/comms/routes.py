"""Visibility costs between tiles, and the exact minimax route through relays, for many worlds."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.comms.memory import Memory, points, shaped
from fieldgym.io.errors import InputError
from fieldgym.sim.kernels import helper, kernel


class Route(NamedTuple):
    """The worst leg's `cost`, the longest leg's `range` in metres, and the tiles of the relays in order."""

    cost: float
    range: float
    relays: tuple[int, ...]


class TileMaps:
    """A graph of up to `tiles` tiles in each world, with its relays. Tiles are numbered from 0.

    Attributes:
        centres: (worlds, tiles, 3); infinite for a tile that a world lacks.
        costs: (worlds, tiles, tiles), the shortest-path sums of edge weights.
        relayed_costs: the same, for the worst leg of the best route through relays.
    """

    def __init__(self, worlds: Memory, tiles: int) -> None:
        self.centres = worlds.array("tile_centres", (tiles, 3), fill=np.inf)
        self.costs = worlds.array("tile_costs", (tiles, tiles), fill=np.inf)
        self.relayed_costs = worlds.array("tile_relayed_costs", (tiles, tiles), fill=np.inf)
        self.relay_count = worlds.array("relay_count", dtype=np.int64)
        self.relay_tiles = worlds.array("relay_tiles", (tiles,), np.int64)
        self.relay_positions = worlds.array("relay_positions", (tiles, 3))

    def set_graph(self, ids: ArrayLike, centres: ArrayLike, weights: ArrayLike) -> None:
        """Give some worlds a new graph and no relays. `weights` is symmetric, and infinite without an edge."""
        chosen = np.atleast_1d(ids)
        lead = (len(self.centres[chosen]), self.centres.shape[1])
        costs = shaped("weights", weights, (*lead, lead[1])).copy()
        if not ((costs >= 0) & (costs == costs.transpose(0, 2, 1))).all():
            raise InputError("edge weights must be symmetric and at least 0")
        shortest_paths(costs)
        self.centres[chosen] = points("centres", centres, lead)
        self.costs[chosen] = costs
        self.clear_relays(chosen)

    def clear_relays(self, ids: ArrayLike) -> None:
        chosen = np.atleast_1d(ids)
        self.relayed_costs[chosen] = self.costs[chosen]
        self.relay_count[chosen] = 0

    def tile_at(self, world: int, position: ArrayLike) -> int:
        """The tile with the nearest centre, so that every place has one."""
        return int(_nearest(self.centres[world], points("position", position, ())))

    def add_relay(self, world: int, position: ArrayLike) -> bool:
        """Start a relay. Only the first in a tile counts, and the result says whether this was it."""
        tile, count = self.tile_at(world, position), self.relay_count[world]
        if tile in self.relay_tiles[world, :count]:
            return False
        self.relay_tiles[world, count] = tile
        self.relay_positions[world, count] = points("position", position, ())
        self.relay_count[world] += 1
        # One round of Floyd and Warshall's method over (min, max) keeps the table exact.
        best = self.relayed_costs[world]
        np.minimum(best, np.maximum(best[:, tile, None], best[None, tile, :]), out=best)
        return True

    def route(self, world: int, start: ArrayLike, end: ArrayLike) -> Route:
        """The route with the cheapest worst leg; then with the fewest relays; then the shortest longest leg."""
        ends = points("position", start, ()), points("position", end, ())
        first, last = (_nearest(self.centres[world], each) for each in ends)
        count = self.relay_count[world]
        tiles, work = self.relay_tiles[world, :count], np.empty((3, count))
        cost = float(self.relayed_costs[world, first, last])
        reach, _, relay = _best_route(
            self.costs[world], cost, tiles, self.relay_positions[world], first, last, *ends, work
        )
        path: list[int] = []
        while relay >= 0:
            path.insert(0, int(tiles[relay]))
            relay = int(work[2, relay])
        return Route(cost, reach, tuple(path))

    def between(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Range, cost and number of relays, each (worlds, radios, radios), from (worlds, radios, 3)."""
        shape = (*positions.shape[:2], positions.shape[1])
        if len(self.costs) not in (1, shape[0]):
            raise InputError(
                f"positions must be given for {len(self.costs)} world(s), got {shape[0]}"
            )
        ranges, costs, hops = np.zeros(shape), np.zeros(shape), np.zeros(shape, np.int64)
        tables = (self.centres, self.costs, self.relayed_costs)
        relays = (self.relay_count, self.relay_tiles, self.relay_positions)
        _all_routes(*tables, *relays, positions, ranges, costs, hops)
        return ranges, costs, hops


@helper
def distance(a: Any, b: Any) -> float:
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)


@kernel
def shortest_paths(costs: Any) -> None:
    """Floyd and Warshall's method, in place."""
    size = costs.shape[1]
    for world in range(len(costs)):
        table = costs[world]
        for tile in range(size):
            table[tile, tile] = 0.0
        for middle in range(size):
            for a in range(size):
                first = table[a, middle]
                if first < np.inf:
                    for b in range(size):
                        table[a, b] = min(table[a, b], first + table[middle, b])


@kernel
def _nearest(centres: Any, position: Any) -> int:
    nearest, least = 0, np.inf
    for tile in range(len(centres)):
        x, y, z = (
            centres[tile, 0] - position[0],
            centres[tile, 1] - position[1],
            centres[tile, 2] - position[2],
        )
        if x * x + y * y + z * z < least:
            nearest, least = tile, x * x + y * y + z * z
    return nearest


@kernel
def _best_route(
    costs: Any,
    limit: float,
    tiles: Any,
    places: Any,
    first: int,
    last: int,
    start: Any,
    end: Any,
    work: Any,
) -> tuple[float, int, int]:
    """The longest leg, the number of relays, and the last relay or -1, using legs that cost at most `limit`.

    A breadth-first search finds the fewest relays. Each layer keeps the shortest longest leg to its relays.
    """
    if costs[first, last] <= limit:
        return distance(start, end), 0, -1
    layer, longest, previous = work[0], work[1], work[2]
    count = len(tiles)
    for relay in range(count):
        layer[relay], longest[relay], previous[relay] = 0, np.inf, -1
        if costs[first, tiles[relay]] <= limit:
            layer[relay], longest[relay] = 1, distance(start, places[relay])
    for hops in range(1, count + 1):
        shortest, final = np.inf, -1
        for relay in range(count):
            if layer[relay] != hops:
                continue
            if costs[tiles[relay], last] <= limit:
                leg = max(longest[relay], distance(places[relay], end))
                if leg < shortest:
                    shortest, final = leg, relay
            for onward in range(count):
                if not 0 < layer[onward] <= hops and costs[tiles[relay], tiles[onward]] <= limit:
                    leg = max(longest[relay], distance(places[relay], places[onward]))
                    if leg < longest[onward]:
                        layer[onward], longest[onward], previous[onward] = hops + 1, leg, relay
        if final >= 0:
            return shortest, hops, final
    return np.nan, 0, -1  # only a position that is not a number gets here


@kernel
def _all_routes(
    centres: Any,
    direct: Any,
    relayed: Any,
    counts: Any,
    tiles: Any,
    places: Any,
    positions: Any,
    ranges: Any,
    costs: Any,
    hops: Any,
) -> None:
    radios = positions.shape[1]
    at, work = np.empty(radios, np.int64), np.empty((3, tiles.shape[1]))
    for w in range(len(positions)):
        own = w if len(counts) > 1 else 0  # a single map serves every world
        here, relays = positions[w], tiles[own, : counts[own]]
        for a in range(radios):
            at[a] = _nearest(centres[own], here[a])
            for b in range(a):
                cost = relayed[own, at[a], at[b]]
                reach, count, _ = _best_route(
                    direct[own], cost, relays, places[own], at[a], at[b], here[a], here[b], work
                )
                ranges[w, a, b] = ranges[w, b, a] = reach
                costs[w, a, b] = costs[w, b, a] = cost
                hops[w, a, b] = hops[w, b, a] = count
