"""Draws each episode's network of tunnels, and hides the artifacts in it."""

import math

import numpy as np

from fieldgym.envs.tunnel.columns import X, Y
from fieldgym.envs.tunnel.network import (
    BASE,
    COLUMNS,
    DIRECTIONS,
    ENTRANCE,
    ROWS,
    STEPS,
    TILES,
    centre,
    has_exit,
    spread,
    weight,
)
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import helper, kernel
from fieldgym.sim.streams import next_uniform

#: Tiles from a tile's centre to its artifact, on each axis: it lies in a corner of the tunnel.
ARTIFACT_OFFSET = 0.18

_EASTWARD, _NORTHWARD, _WESTWARD, _SOUTHWARD = range(DIRECTIONS)
_OFF_GRID = -1
_GIVEN_TILES = 2  # the staging area and the entrance, which every network begins with

_CHANCE_TO_CARRY_ON = 0.6  # that a run starts at the end of the last one
_CHANCE_OF_LONG_RUN = 0.35  # that it has three tiles, not two
# Few runs of a single tile are dug, since they would fill the gaps between tunnels.
_CHANCE_TO_SKIP_STUB = 0.9
_SHORTEST_DETOUR = 2.0  # tiles; a loop joins neighbours that are further apart than this


@kernel
def generate(
    ids: Ints,
    tiles: int,
    loops: int,
    artifact_count: int,
    random: Ints,
    networks: Ints,
    artifacts: Floats,
    weights: Floats,
) -> None:
    """Give some worlds a new network and new artifacts.

    Args:
        ids: the indices of the worlds.
        tiles, loops, artifact_count: how many each is to have.
        random: the worlds' streams.
        networks: (worlds, tiles), written.
        artifacts: (worlds, kinds, 2), whose first `artifact_count` rows are written.
        weights: (ids, tiles, tiles), in which the visibility weight of each edge is written.
    """
    dug = np.empty(TILES, np.int64)
    distances = np.empty(TILES)
    for row, world in enumerate(ids):
        exits = networks[world]
        # A tree may have no room for the loops. Another is then dug.
        closed = -1
        while closed < loops:
            _dig_tree(exits, dug, tiles, random, world)
            closed = 0
            while closed < loops and _close_loop(exits, distances):
                closed += 1
        _hide_artifacts(artifacts[world], artifact_count, dug, tiles, random, world)
        _weigh_edges(exits, weights[row])


@helper
def _neighbour(tile: int, direction: int) -> int:
    """The next tile, if it may be dug. The first column holds only the staging area."""
    column = tile % COLUMNS + (direction == _EASTWARD) - (direction == _WESTWARD)
    row = tile // COLUMNS + (direction == _NORTHWARD) - (direction == _SOUTHWARD)
    if 0 < column < COLUMNS and 0 <= row < ROWS:
        return row * COLUMNS + column
    return _OFF_GRID


@helper
def _is_diggable(exits: Ints, tile: int) -> bool:
    return tile != _OFF_GRID and exits[tile] == 0


@helper
def _join(exits: Ints, tile: int, direction: int) -> None:
    opposite = (direction + 2) % DIRECTIONS
    exits[tile] |= 1 << direction
    exits[tile + STEPS[direction]] |= 1 << opposite


@helper
def _dig_tree(exits: Ints, dug: Ints, tiles: int, random: Ints, world: int) -> None:
    """Grow a tree of straight runs. `dug` lists its tiles in the order of digging."""
    exits[:] = 0
    _join(exits, BASE, _EASTWARD)
    dug[0] = BASE
    dug[1] = ENTRANCE
    count = _GIVEN_TILES
    while count < tiles:
        if next_uniform(random, world) < _CHANCE_TO_CARRY_ON:
            tile = dug[count - 1]
        else:  # from any tile but the staging area
            tile = dug[1 + int(next_uniform(random, world) * (count - 1))]
        direction = int(DIRECTIONS * next_uniform(random, world))
        length = 3 if next_uniform(random, world) < _CHANCE_OF_LONG_RUN else 2

        first = _neighbour(tile, direction)
        second = _OFF_GRID if first == _OFF_GRID else _neighbour(first, direction)
        if not _is_diggable(exits, second) and next_uniform(random, world) < _CHANCE_TO_SKIP_STUB:
            continue
        for _ in range(min(length, tiles - count)):
            ahead = _neighbour(tile, direction)
            if not _is_diggable(exits, ahead):
                break
            _join(exits, tile, direction)
            tile = ahead
            dug[count] = tile
            count += 1


@helper
def _close_loop(exits: Ints, distances: Floats) -> bool:
    """Join the two neighbours that are furthest apart through the tunnels. False if none are."""
    longest = _SHORTEST_DETOUR
    best_tile = _OFF_GRID
    best_direction = _EASTWARD
    for tile in range(TILES):
        if exits[tile] == 0 or tile == BASE:
            continue
        distances[:] = np.inf
        distances[tile] = 0.0
        spread(exits, distances, False)
        for direction in (_EASTWARD, _NORTHWARD):
            neighbour = _neighbour(tile, direction)
            if neighbour != _OFF_GRID and exits[neighbour] and distances[neighbour] > longest:
                longest = distances[neighbour]
                best_tile = tile
                best_direction = direction
    if best_tile == _OFF_GRID:
        return False
    _join(exits, best_tile, best_direction)
    return True


@helper
def _hide_artifacts(
    artifacts: Floats, count: int, dug: Ints, tiles: int, random: Ints, world: int
) -> None:
    """Draw a tile for each, without repeats, from all but the staging area and the entrance."""
    for kind in range(count):
        first_free = _GIVEN_TILES + kind
        pick = first_free + int(next_uniform(random, world) * (tiles - first_free))
        x, y = centre(dug[pick])
        dug[pick] = dug[first_free]
        artifacts[kind, X] = x + math.copysign(ARTIFACT_OFFSET, next_uniform(random, world) - 0.5)
        artifacts[kind, Y] = y + math.copysign(ARTIFACT_OFFSET, next_uniform(random, world) - 0.5)


@helper
def _weigh_edges(exits: Ints, weights: Floats) -> None:
    for tile in range(TILES):
        for direction in range(DIRECTIONS):
            if has_exit(exits, tile, direction):
                neighbour = tile + STEPS[direction]
                weights[tile, neighbour] = weight(exits, tile, neighbour)
