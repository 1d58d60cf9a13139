"""A world as a graph of tiles."""

import dataclasses
import itertools
import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from fieldgym.comms.dot import read_dot
from fieldgym.comms.packets import as_position
from fieldgym.comms.routes import shortest_paths
from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.io.text import PathLike
from fieldgym.sim.arrays import Floats

# The table of costs takes time with the cube of this.
MAX_TILES = 2000

_MOST_LISTED = 8  # tiles that a message names


@dataclasses.dataclass(frozen=True)
class TileGraph:
    """The tiles of a world, and how well radio passes between neighbours.

    Attributes:
        tiles: each tile's label, by its id.
        edges: the visibility weight between each pair of neighbours, which holds both ways.
        centres: (x, y) or (x, y, z) in metres, by id. They are kept as (x, y, z).
    """

    tiles: Mapping[int, str]
    edges: Mapping[tuple[int, int], float]
    centres: Mapping[int, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < len(self.tiles) <= MAX_TILES:
            raise InputError(f"a graph has from 1 to {MAX_TILES} tiles, got {len(self.tiles)}")
        for tile in itertools.chain(self.centres, *self.edges):
            if tile not in self.tiles:
                raise unknown("tile", tile, self.tiles)
        for (a, b), weight in self.edges.items():
            if not 0 <= weight < math.inf:
                raise InputError(
                    f"the weight of edge {a} -- {b} must be a finite number from 0, got {weight}"
                )
        centres = {
            tile: as_position(f"tile {tile}", centre) for tile, centre in self.centres.items()
        }
        object.__setattr__(self, "centres", centres)

    @classmethod
    def load(cls, path: PathLike, centres: Mapping[int, Any] | None = None) -> Self:
        """Read a graph in Graphviz's DOT language, whose edges have their weights as labels.

        Args:
            path: a `.dot` file of up to 4 MB.
            centres: (x, y) or (x, y, z) in metres, by tile id. SubT's files hold no coordinates.
                These go before any that a vertex states as `pos="x,y"` or `pos="x,y,z"`.
        """
        dot = read_dot(path)
        with blaming(path):
            return cls(dot.tiles, dot.edges, {**dot.centres, **(centres or {})})

    def costs_from(self, tile: int) -> dict[int, float]:
        """The sum of weights along the cheapest way to every tile; infinite where there is none."""
        if tile not in self.tiles:
            raise unknown("tile", tile, self.tiles)
        costs = self.weight_array()
        shortest_paths(costs[None])
        row = list(self.tiles).index(tile)
        return dict(zip(self.tiles, costs[row].tolist(), strict=True))

    def weight_array(self) -> Floats:
        """(tiles, tiles) in the order of `tiles`, infinite where there is no edge."""
        row_of = {tile: row for row, tile in enumerate(self.tiles)}
        weights = np.full((len(row_of), len(row_of)), np.inf)
        for (a, b), weight in self.edges.items():
            weights[row_of[a], row_of[b]] = weight
        return np.minimum(weights, weights.T)

    def centre_array(self) -> Floats:
        """(tiles, 3) m, in the order of `tiles`."""
        missing = [str(tile) for tile in self.tiles if tile not in self.centres]
        if missing:
            listed = ", ".join(missing[:_MOST_LISTED])
            if len(missing) > _MOST_LISTED:
                listed += ", ..."
            raise InputError(
                f"no centre is known for tile {listed}: "
                'give the centres with the graph, or pos="x,y" on each vertex'
            )
        return np.array([self.centres[tile] for tile in self.tiles])
