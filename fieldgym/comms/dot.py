"""The reader of SubT's `.dot` files: pydot parses them, and this gives the statements a meaning."""

import collections
import dataclasses
import itertools
import math
import re
import warnings
from collections.abc import Mapping
from typing import Any

from fieldgym.comms.packets import Position, as_position
from fieldgym.io.errors import InputError, blaming, warn_of
from fieldgym.io.text import MEGABYTE, PathLike, read_text

_LIMIT = 4 * MEGABYTE
# pydot takes about 0.5 ms for a word, and twice that for each subgraph around it. A tile with its
# edge is 7 words as SubT writes it, and about 20 once Graphviz has laid it out.
_MOST_WORDS = 100_000
_TOKEN = re.compile(
    r"""
    (?P<comment>/\*(?:[^*]|\*(?!/))*+|//.*|\#.*)
    | (?P<brace>[{}])
    | (?P<arrow>->)
    | "(?:[^"\\]|\\[\s\S])*+"?
    | [\w.]+
    """,
    re.VERBOSE,
)
_UNDIRECTED = "the graph must be undirected: write `graph {`, and `--` for each edge"
_MOST_EDGES = 100_000  # an edge between two subgraphs joins every pair of their tiles

#: pydot's description of a graph, a subgraph, a node or an edge.
_Element = Mapping[str, Any]
_Attributes = dict[str, str]


@dataclasses.dataclass(frozen=True)
class DotGraph:
    """What a file says, in the terms of `TileGraph`."""

    tiles: dict[int, str]
    edges: dict[tuple[int, int], float]
    centres: dict[int, Position]


def read_dot(path: PathLike) -> DotGraph:
    """The one undirected graph, with numbered vertices, in a file of up to 4 MB."""
    graph = _parse(path, read_text(path, _LIMIT))
    if graph["type"] != "graph":
        raise InputError(f"{path}: {_UNDIRECTED}")
    reader = _Reader(strict=graph["strict"])
    with blaming(path):
        reader.read(graph, _Defaults(collections.ChainMap(), collections.ChainMap()))
        result = reader.result()
    if any("label" not in edge and {"weight", "len"} & set(edge) for _, edge in reader.edges):
        warn_of(path, "did not use the edges' `weight` or `len`. An edge's cost is its `label`.")
    return result


def _parse(path: PathLike, text: str) -> _Element:
    from pyparsing import ParseBaseException

    # pydot builds its grammar with names that pyparsing has since deprecated.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        from pydot.dot_parser import graphparser

    _screen(path, text)
    # pydot's own entry point prints its errors, and passes over whatever follows the graph.
    try:
        graphs = graphparser.parse_string(text, parse_all=True)
    except ParseBaseException as error:
        place = repr(error.line.strip()[:60]) if error.loc < len(text) else "the end of the file"
        raise InputError(
            f"{path}, line {error.lineno}: not valid DOT at {place}. "
            "A graph is like `graph { 0; 1; 0 -- 1 [label=2.5] }`."
        ) from None
    except (TypeError, AttributeError) as error:  # an attribute is named like an argument of pydot
        raise InputError(f"{path}: pydot cannot read it: {error!s:.200}") from None
    if len(graphs) > 1:
        raise InputError(f"{path}: holds {len(graphs)} graphs: keep one")
    return graphs[0].obj_dict


def _screen(path: PathLike, text: str) -> None:
    """Refuse at once what pydot would take minutes over, and the arrows that it takes for `--`."""
    effort = 0
    depth = 0
    for token in _TOKEN.finditer(text):
        if token["comment"]:
            continue
        if token["arrow"]:
            line = text.count("\n", 0, token.start()) + 1
            raise InputError(f"{path}, line {line}: {_UNDIRECTED}")
        if token["brace"]:
            depth = depth + 1 if token["brace"] == "{" else max(depth - 1, 0)
        effort += 2 ** max(depth - 1, 0)
        if effort > _MOST_WORDS:
            raise InputError(
                f"{path}: has more than the limit of {_MOST_WORDS:,} words, "
                "where each subgraph around a word doubles it"
            )


@dataclasses.dataclass(frozen=True)
class _Defaults:
    """What `node [...]` and `edge [...]` have set so far, in a graph and those around it."""

    node: collections.ChainMap[str, str]
    edge: collections.ChainMap[str, str]


class _Reader:
    """Carries out a graph's statements in order, as Graphviz does."""

    def __init__(self, strict: bool) -> None:
        self.edges: list[tuple[tuple[int, int], _Attributes]] = []
        self._strict = strict
        self._edge_between: dict[frozenset[int], _Attributes] = {}
        self._tiles: dict[int, _Attributes] = {}
        self._declared: set[int] = set()
        self._own_labels: dict[int, str] = {}
        self._named_subgraphs: dict[str, _Defaults] = {}

    def read(self, graph: _Element, defaults: _Defaults) -> list[int]:
        """Read a graph or a subgraph, and return the tiles that it names."""
        tiles = []
        for statement in _statements(graph):
            if statement["type"] == "edge":
                tiles += self._read_edge(statement, defaults)
            elif statement["type"] != "node":
                tiles += self._read_subgraph(statement, defaults)
            elif statement["name"] == "node":
                defaults.node.update(_attributes(statement))
            elif statement["name"] == "edge":
                defaults.edge.update(_attributes(statement))
            elif statement["name"] != "graph":
                tiles.append(self._read_node(statement, defaults))
        return list(dict.fromkeys(tiles))

    def result(self) -> DotGraph:
        # Graphviz would make a tile of a mistyped number. SubT declares every one.
        undeclared = [tile for tile in self._tiles if tile not in self._declared]
        if undeclared and self._own_labels:
            raise InputError(f"an edge uses tile {undeclared[0]}, which no statement declares")
        weights: dict[tuple[int, int], float] = {}
        for pair, attributes in self.edges:
            weights[pair] = min(_weight(pair, attributes), weights.get(pair, math.inf))
        labels = {}
        centres = {}
        for tile, attributes in self._tiles.items():
            labels[tile] = attributes.get("label", "").replace(r"\N", str(tile))
            if attributes.get("pos"):
                coordinates = attributes["pos"].rstrip("!").split(",")
                centres[tile] = as_position(f"tile {tile}", coordinates)
        return DotGraph(labels, weights, centres)

    def _read_subgraph(self, subgraph: _Element, outer: _Defaults) -> list[int]:
        defaults = _Defaults(outer.node.new_child(), outer.edge.new_child())
        if subgraph["name"]:  # one that is opened again has kept its defaults
            defaults = self._named_subgraphs.setdefault(subgraph["name"], defaults)
        return self.read(subgraph, defaults)

    def _read_node(self, node: _Element, defaults: _Defaults) -> int:
        tile = self._tile(node["name"], defaults)
        attributes = _attributes(node)
        label = attributes.get("label")
        if label is not None and self._own_labels.setdefault(tile, label) != label:
            raise InputError(f"tile {tile} is declared twice, with different labels")
        self._tiles[tile].update(attributes)
        self._declared.add(tile)
        return tile

    def _read_edge(self, edge: _Element, defaults: _Defaults) -> list[int]:
        tails, heads = (self._ends(end, defaults) for end in edge["points"])
        if len(self.edges) + len(tails) * len(heads) > _MOST_EDGES:
            raise InputError(f"has more than the limit of {_MOST_EDGES:,} edges")
        own = _attributes(edge)
        for pair in itertools.product(tails, heads):
            ends = frozenset(pair)
            if self._strict and ends in self._edge_between:  # which has one edge for each pair
                self._edge_between[ends].update(own)
                continue
            attributes = {**defaults.edge, **own}
            self._edge_between[ends] = attributes
            self.edges.append((pair, attributes))
        return tails + heads

    def _ends(self, end: str | _Element, defaults: _Defaults) -> list[int]:
        if isinstance(end, str):
            return [self._tile(end, defaults)]
        return self._read_subgraph(end, defaults)

    def _tile(self, name: str, defaults: _Defaults) -> int:
        """The tile of this name. It takes the defaults that hold where it is first named."""
        without_port = name.partition(":")[0]
        digits = without_port.strip('"')
        if not re.fullmatch(r"[0-9]{1,18}", digits):
            raise InputError(
                f"expected a tile's number, as in `7 [label=...]` or `6 -- 7`, got {name!r:.40}"
            )
        tile = int(digits)
        self._tiles.setdefault(tile, dict(defaults.node))
        return tile


def _statements(graph: _Element) -> list[_Element]:
    """A graph's statements in the file's order. pydot keeps them by kind and by name."""
    statements = []
    for kind in ("nodes", "edges", "subgraphs"):
        for namesakes in graph[kind].values():
            statements += namesakes
    return sorted(statements, key=lambda statement: statement["sequence"])


def _attributes(statement: _Element) -> _Attributes:
    attributes = {}
    for name, value in statement["attributes"].items():
        if value is None:
            raise InputError(
                f"expected `name=value`, with a point in decimals and quotes round anything "
                f"else, and found {name!r:.40} alone in square brackets"
            )
        attributes[name.strip('"').lower()] = value.strip('"')
    return attributes


def _weight(pair: tuple[int, int], attributes: _Attributes) -> float:
    edge = f"edge {pair[0]} -- {pair[1]}"
    label = attributes.get("label") or "1"
    try:
        weight = float(label)
    except ValueError:
        weight = math.nan
    if not math.isfinite(weight):
        raise InputError(f"the label of {edge} must be a finite number, got {label!r:.40}")
    if weight < 0:
        raise InputError(f"the weight of {edge} cannot be negative, got {weight:g}")
    return weight
