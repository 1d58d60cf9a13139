"""Visibility costs between tiles, and the exact minimax route through relays, for many worlds."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.comms.memory import Memory, points, require_count, require_room, shaped
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import helper, kernel

# The rows of a route search's work array, which has a column for each relay: the fewest hops that
# reach it (0 while none do), the longest leg on the way there, and the relay before it.
_HOPS, _LONGEST_LEG, _PREVIOUS = range(3)
_WORK_ROWS = 3
_NO_RELAY = -1


class Route(NamedTuple):
    """A way between two radios.

    Attributes:
        cost: the visibility cost of its worst leg.
        range: the length of its longest leg, in metres.
        relays: the tiles of its relays, in order.
    """

    cost: float
    range: float
    relays: tuple[int, ...]


class TileMaps:
    """A graph of tiles in each world, with its relays. Tiles are numbered from 0.

    Args:
        worlds: where it keeps its state: a task's `worlds`, or `Arrays`.
        tiles: the most that a world has.

    Attributes:
        centres: (worlds, tiles, 3), in metres; infinite for a tile that a world lacks.
        costs: (worlds, tiles, tiles), the shortest-path sums of edge weights.
        relayed_costs: the same, for the worst leg of the best route through relays.
        relay_count: (worlds,). Only so many of `relay_tiles` and `relay_positions` are in use.
    """

    def __init__(self, worlds: Memory, tiles: int) -> None:
        require_count("the number of tiles", tiles)
        require_room(
            f"the costs between {tiles} tiles in {worlds.count} world(s)",
            (worlds.count, tiles, tiles),
            "use fewer tiles or worlds",
        )
        self.centres = worlds.array("tile_centres", (tiles, 3), fill=np.inf)
        self.costs = worlds.array("tile_costs", (tiles, tiles), fill=np.inf)
        self.relayed_costs = worlds.array("tile_relayed_costs", (tiles, tiles), fill=np.inf)
        self.relay_count = worlds.array("relay_count", dtype=np.int64)
        self.relay_tiles = worlds.array("relay_tiles", (tiles,), np.int64)
        self.relay_positions = worlds.array("relay_positions", (tiles, 3))

    def set_graph(self, ids: ArrayLike, centres: ArrayLike, weights: ArrayLike) -> None:
        """Give some worlds a new graph and no relays.

        Args:
            ids: the indices of the worlds.
            centres: (ids, tiles, 2 or 3), in metres.
            weights: (ids, tiles, tiles); symmetric, and infinite where there is no edge.
        """
        chosen = np.atleast_1d(ids)
        worlds, tiles, _ = self.centres[chosen].shape
        costs = shaped("weights", weights, (worlds, tiles, tiles)).copy()
        is_symmetric = (costs == costs.transpose(0, 2, 1)).all()
        if not (is_symmetric and (costs >= 0).all()):
            raise InputError("edge weights must be symmetric and at least 0")
        shortest_paths(costs)
        self.centres[chosen] = points("centres", centres, (worlds, tiles))
        self.costs[chosen] = costs
        self.clear_relays(chosen)

    def clear_relays(self, ids: ArrayLike) -> None:
        """Remove the relays of the worlds with these indices."""
        chosen = np.atleast_1d(ids)
        self.relayed_costs[chosen] = self.costs[chosen]
        self.relay_count[chosen] = 0

    def tile_at(self, world: int, position: ArrayLike) -> int:
        """The tile with the nearest centre, so that every place has one."""
        return int(_nearest_tile(self.centres[world], points("position", position, ())))

    def add_relay(self, world: int, position: ArrayLike) -> bool:
        """Start a relay at `position` (m). Returns whether it counts, as the first in its tile."""
        tile = self.tile_at(world, position)
        count = self.relay_count[world]
        if tile in self.relay_tiles[world, :count]:
            return False
        self.relay_tiles[world, count] = tile
        self.relay_positions[world, count] = points("position", position, ())
        self.relay_count[world] += 1

        # One round of Floyd and Warshall's method over (min, max) keeps the table exact.
        best = self.relayed_costs[world]
        through_relay = np.maximum(best[:, tile, None], best[None, tile, :])
        np.minimum(best, through_relay, out=best)
        return True

    def route(self, world: int, start: ArrayLike, end: ArrayLike) -> Route:
        """The route with the cheapest worst leg from `start` to `end`, positions in metres.

        Ties go to the fewest relays, and then to the shortest longest leg.
        """
        start = points("position", start, ())
        end = points("position", end, ())
        first = _nearest_tile(self.centres[world], start)
        last = _nearest_tile(self.centres[world], end)
        cost = float(self.relayed_costs[world, first, last])
        tiles = self.relay_tiles[world, : self.relay_count[world]]
        places = self.relay_positions[world]
        work = np.empty((_WORK_ROWS, len(tiles)))
        longest_leg, _, relay = _best_route(
            self.costs[world], cost, tiles, places, first, last, start, end, work
        )

        backwards = []
        while relay != _NO_RELAY:
            backwards.append(int(tiles[relay]))
            relay = int(work[_PREVIOUS, relay])
        return Route(cost, longest_leg, tuple(reversed(backwards)))

    def between(self, positions: Floats) -> tuple[Floats, Floats, Ints]:
        """The best routes between all radios.

        Args:
            positions: (worlds, radios, 3), in metres.

        Returns:
            The range, the cost and the number of relays, each as (worlds, radios, radios).
        """
        worlds, radios = positions.shape[:2]
        if len(self.costs) not in (1, worlds):
            raise InputError(
                f"positions must be given for {len(self.costs)} world(s), got {worlds}"
            )
        pairs = (worlds, radios, radios)
        ranges = np.zeros(pairs)
        costs = np.zeros(pairs)
        hops = np.zeros(pairs, np.int64)
        graphs = (self.centres, self.costs, self.relayed_costs)
        relays = (self.relay_count, self.relay_tiles, self.relay_positions)
        _all_routes(*graphs, *relays, positions, ranges, costs, hops)
        return ranges, costs, hops


@helper
def distance(a: Floats, b: Floats) -> float:
    """Between the points in the first three columns of two rows."""
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)


@kernel
def shortest_paths(costs: Floats) -> None:
    """Turn edge weights (worlds, tiles, tiles) into path costs, by Floyd and Warshall's method."""
    worlds, tiles, _ = costs.shape
    for world in range(worlds):
        table = costs[world]
        for tile in range(tiles):
            table[tile, tile] = 0.0
        for middle in range(tiles):
            for start in range(tiles):
                to_middle = table[start, middle]
                if to_middle < np.inf:
                    for end in range(tiles):
                        table[start, end] = min(table[start, end], to_middle + table[middle, end])


@kernel
def _nearest_tile(centres: Floats, position: Floats) -> int:
    nearest = 0
    least_square = np.inf
    for tile in range(len(centres)):
        dx = centres[tile, 0] - position[0]
        dy = centres[tile, 1] - position[1]
        dz = centres[tile, 2] - position[2]
        square = dx * dx + dy * dy + dz * dz
        if square < least_square:
            nearest = tile
            least_square = square
    return nearest


@kernel
def _best_route(
    costs: Floats,
    cost_limit: float,
    relay_tiles: Ints,
    relay_positions: Floats,
    first_tile: int,
    last_tile: int,
    start: Floats,
    end: Floats,
    work: Floats,
) -> tuple[float, int, int]:
    """The best route whose legs each cost at most `cost_limit`.

    A breadth-first search finds the fewest relays. Each of its layers keeps the shortest longest
    leg to its relays.

    Returns:
        The longest leg, the number of relays, and the last relay. `work` leads back from that.
    """
    if costs[first_tile, last_tile] <= cost_limit:
        return distance(start, end), 0, _NO_RELAY

    hops_to = work[_HOPS]
    longest_leg = work[_LONGEST_LEG]
    previous = work[_PREVIOUS]
    count = len(relay_tiles)
    for relay in range(count):
        previous[relay] = _NO_RELAY
        if costs[first_tile, relay_tiles[relay]] <= cost_limit:
            hops_to[relay] = 1
            longest_leg[relay] = distance(start, relay_positions[relay])
        else:
            hops_to[relay] = 0
            longest_leg[relay] = np.inf

    for hops in range(1, count + 1):
        best_leg = np.inf
        last_relay = _NO_RELAY
        for relay in range(count):
            if hops_to[relay] != hops:
                continue
            tile = relay_tiles[relay]
            if costs[tile, last_tile] <= cost_limit:
                leg = max(longest_leg[relay], distance(relay_positions[relay], end))
                if leg < best_leg:
                    best_leg = leg
                    last_relay = relay
            for onward in range(count):
                reached_sooner = 0 < hops_to[onward] <= hops
                if not reached_sooner and costs[tile, relay_tiles[onward]] <= cost_limit:
                    gap = distance(relay_positions[relay], relay_positions[onward])
                    leg = max(longest_leg[relay], gap)
                    if leg < longest_leg[onward]:
                        hops_to[onward] = hops + 1
                        longest_leg[onward] = leg
                        previous[onward] = relay
        if last_relay != _NO_RELAY:
            return best_leg, hops, last_relay
    return np.nan, 0, _NO_RELAY  # only a position that is not a number gets here


@kernel
def _all_routes(
    centres: Floats,
    direct_costs: Floats,
    relayed_costs: Floats,
    relay_counts: Ints,
    relay_tiles: Ints,
    relay_positions: Floats,
    positions: Floats,
    ranges: Floats,
    costs: Floats,
    hops: Ints,
) -> None:
    worlds, radios, _ = positions.shape
    tile_of = np.empty(radios, np.int64)
    work = np.empty((_WORK_ROWS, relay_tiles.shape[1]))
    for world in range(worlds):
        graph = world if len(relay_counts) > 1 else 0  # a single map serves every world
        relays = relay_tiles[graph, : relay_counts[graph]]
        places = positions[world]
        for a in range(radios):
            tile_of[a] = _nearest_tile(centres[graph], places[a])
            for b in range(a):
                cost = relayed_costs[graph, tile_of[a], tile_of[b]]
                longest_leg, relays_used, _ = _best_route(
                    direct_costs[graph],
                    cost,
                    relays,
                    relay_positions[graph],
                    tile_of[a],
                    tile_of[b],
                    places[a],
                    places[b],
                    work,
                )
                ranges[world, a, b] = ranges[world, b, a] = longest_leg
                costs[world, a, b] = costs[world, b, a] = cost
                hops[world, a, b] = hops[world, b, a] = relays_used
