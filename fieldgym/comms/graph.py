"""A world as a graph of tiles, and the reader of SubT's `.dot` files."""

import dataclasses
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from fieldgym.comms.packets import Position, as_position
from fieldgym.comms.routes import shortest_paths
from fieldgym.io.errors import InputError, unknown
from fieldgym.io.text import MEGABYTE, PathLike, read_text

# The table of costs takes time with the cube of this.
MAX_TILES = 2000

_STRING = r'(?<!\\)"(?:[^"\\\n]|\\.){0,1000}+"'
_COMMENT = re.compile(rf"{_STRING}|/\*(?:[^*]|\*(?!/))*+(?:\*/)?|//.*|^[ \t]*#.*", re.MULTILINE)
_STATEMENT = re.compile(rf'(?:{_STRING}|\[(?:{_STRING}|[^\[\]"])*+\]|[^;\n{{}}])++|[{{}}]')
_HEADER = re.compile(rf"(?:strict\s+)?graph(?:\s+(?:\w+|{_STRING}))?", re.IGNORECASE)
_STYLE = re.compile(r"(?:graph|node|edge)\s*\[.*\]|\w+\s*=.*", re.IGNORECASE | re.DOTALL)
_ATTRIBUTE = re.compile(rf'\s*(\w+)\s*=\s*({_STRING}|[^\s,;"]+)\s*[,;]?\s*')


@dataclasses.dataclass(frozen=True)
class TileGraph:
    """`tiles` maps ids to labels, `edges` maps pairs of ids to visibility weights, and `centres` is in metres."""

    tiles: Mapping[int, str]
    edges: Mapping[tuple[int, int], float]
    centres: Mapping[int, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < len(self.tiles) <= MAX_TILES:
            raise InputError(f"a graph has from 1 to {MAX_TILES} tiles, got {len(self.tiles)}")
        for tile in (*self.centres, *(end for pair in self.edges for end in pair)):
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
        """Read a `.dot` file of up to 4 MB. SubT's hold no coordinates, so give `centres` by tile id.

        A vertex may also state its centre as Graphviz does, with `pos="x,y"` or `pos="x,y,z"`.
        """
        text, reader = read_text(path, 4 * MEGABYTE), _DotReader()
        try:
            reader.read(text)
        except InputError as error:
            raise InputError(f"{path}, line {reader.line}: {error}") from None
        try:
            return cls(reader.tiles, reader.edges, {**reader.centres, **(centres or {})})
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def costs_from(self, tile: int) -> dict[int, float]:
        """The sum of weights along the cheapest way to every tile; infinite where there is none."""
        if tile not in self.tiles:
            raise unknown("tile", tile, self.tiles)
        costs = self.weight_array()
        shortest_paths(costs[None])
        return dict(zip(self.tiles, costs[list(self.tiles).index(tile)].tolist(), strict=True))

    def weight_array(self) -> np.ndarray:
        """(tiles, tiles) in the order of `tiles`, infinite where there is no edge."""
        row = {tile: number for number, tile in enumerate(self.tiles)}
        weights = np.full((len(row), len(row)), np.inf)
        for (a, b), weight in self.edges.items():
            weights[row[a], row[b]] = weights[row[b], row[a]] = min(weight, weights[row[a], row[b]])
        return weights

    def centre_array(self) -> np.ndarray:
        """(tiles, 3) in the order of `tiles`."""
        missing = [str(tile) for tile in self.tiles if tile not in self.centres]
        if missing:
            raise InputError(
                f"no centre is known for tile {', '.join(missing[:8])}{', ...' * (len(missing) > 8)}: "
                'give the centres with the graph, or pos="x,y" on each vertex'
            )
        return np.array([self.centres[tile] for tile in self.tiles])


class _DotReader:
    """The part of Graphviz's language that describes one undirected graph with numbered vertices."""

    def __init__(self) -> None:
        self.line = 1
        self.tiles: dict[int, str] = {}
        self.edges: dict[tuple[int, int], float] = {}
        self.centres: dict[int, Position] = {}

    def read(self, text: str) -> None:
        statements = self._statements(text)
        header = next(statements, "")
        if header.lower().startswith(("digraph", "strict digraph")):
            raise InputError(
                "the graph must be undirected: write `graph {`, and `--` for each edge"
            )
        if not _HEADER.fullmatch(header) or next(statements, "") != "{":
            raise InputError(f"expected `graph {{`, got {header!r:.40}")
        for statement in statements:
            if statement == "}":
                break
            if not _STYLE.fullmatch(statement):
                self._add(statement)
        else:
            raise InputError("the file ends before the graph's closing `}`")
        if extra := next(statements, ""):
            raise InputError(f"{extra!r:.40} follows the graph's closing `}}`")

    def _statements(self, text: str) -> Iterator[str]:
        text = _COMMENT.sub(
            lambda found: found[0] if found[0][0] == '"' else "\n" * found[0].count("\n"), text
        )
        counted = 0
        for found in _STATEMENT.finditer(text):
            if statement := found[0].strip():
                self.line += text.count("\n", counted, found.start())
                counted = found.start()
                yield statement

    def _add(self, statement: str) -> None:
        names, bracket, rest = statement.partition("[")
        if "->" in names:
            raise InputError("edges are undirected: write `--` for `->`")
        if bracket and not rest.endswith("]"):
            raise InputError(f"expected `]` at the end of {statement!r:.60}")
        ids, attributes = (
            [_tile_id(name) for name in names.split("--")],
            _attributes(rest[:-1].strip()),
        )
        if len(ids) == 1:
            self._add_tile(ids[0], attributes)
            return
        for tile in ids:
            if tile not in self.tiles:
                raise InputError(f"the edge uses tile {tile}, which no earlier line declares")
        weight = _number("an edge's label", attributes.get("label", "1"))
        if weight < 0:
            raise InputError(f"an edge's weight cannot be negative, got {weight:g}")
        for pair in itertools.pairwise(ids):
            self.edges[pair] = min(weight, self.edges.get(pair, math.inf))

    def _add_tile(self, tile: int, attributes: Mapping[str, str]) -> None:
        if tile in self.tiles:
            raise InputError(f"tile {tile} is declared twice")
        if len(self.tiles) == MAX_TILES:
            raise InputError(f"a graph has at most {MAX_TILES} tiles")
        self.tiles[tile] = attributes.get("label", "")
        if "pos" in attributes:
            self.centres[tile] = as_position(
                f"tile {tile}", attributes["pos"].rstrip("!").split(",")
            )


def _tile_id(name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", digits := name.strip().strip('"')):
        raise InputError(
            f"expected a tile's number, as in `7 [label=...]` or `6 -- 7`, got {digits!r:.40}"
        )
    return int(digits)


def _attributes(text: str) -> dict[str, str]:
    attributes, at = {}, 0
    while at < len(text):
        if (found := _ATTRIBUTE.match(text, at)) is None:
            raise InputError(f"expected `name=value` (with a point in decimals), got {text!r:.60}")
        attributes[found[1].lower()], at = found[2].strip('"'), found.end()
    return attributes


def _number(name: str, text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"{name} must be a finite number, got {text!r:.40}")
