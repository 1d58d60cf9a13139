"""Tunnel networks on a grid of tiles.

A network is one number for each tile, whose low bits say which of its four exits are open; 0 is solid rock.
Half a tile makes a cell. A tile's centre is a cell, so is each passage between two centres, and the cells
on the diagonals are always rock. Lengths here are in tiles, from the centre of the staging area.
"""

import math
from typing import Any

import numpy as np

from fieldgym.sim.kernels import helper, kernel
from fieldgym.sim.streams import next_uniform

COLUMNS, ROWS, BASE_ROW = 8, 6, 3
TILES = COLUMNS * ROWS
BASE = BASE_ROW * COLUMNS
#: The bit of direction d is `1 << d`.
EAST, NORTH, WEST, SOUTH, EXITS = 1, 2, 4, 8, 15
STEPS = (1, COLUMNS, -1, -COLUMNS)
CENTRES = np.column_stack(
    [np.arange(TILES) % COLUMNS, np.arange(TILES) // COLUMNS - BASE_ROW]
).astype(float)


@helper
def centre(tile: int) -> tuple[float, float]:
    return float(tile % COLUMNS), float(tile // COLUMNS - BASE_ROW)


@helper
def cell_at(x: float, y: float) -> tuple[int, int]:
    """The nearest cell of the grid, for any numbers at all. Even coordinates are the centres of tiles."""
    i, j = 2 * x + 0.5, 2 * (y + BASE_ROW) + 0.5
    return int(min(i, 2 * COLUMNS - 2)) if i > 0 else 0, int(min(j, 2 * ROWS - 2)) if j > 0 else 0


@helper
def tile_at(x: float, y: float) -> int:
    column, row = x + 0.5, y + BASE_ROW + 0.5
    return (int(min(row, ROWS - 1)) if row > 0 else 0) * COLUMNS + (
        int(min(column, COLUMNS - 1)) if column > 0 else 0
    )


@helper
def ends(i: int, j: int) -> tuple[int, int]:
    """The two tiles that a passage joins, or twice the tile of which this cell is the centre."""
    return j // 2 * COLUMNS + i // 2, (j + 1) // 2 * COLUMNS + (i + 1) // 2


@helper
def is_open(exits: Any, i: int, j: int) -> bool:
    if not (0 <= i < 2 * COLUMNS - 1 and 0 <= j < 2 * ROWS - 1) or i & j & 1:
        return False
    return exits[j // 2 * COLUMNS + i // 2] & (EAST if i & 1 else NORTH if j & 1 else EXITS) != 0


@helper
def weight(exits: Any, a: int, b: int) -> float:
    """SubT's visibility weight between neighbours: 1, 3 or 6 as none, one or both are corners or junctions."""
    if a == BASE or b == BASE:
        return 1.0
    turns = 0
    for tile in (a, b):
        turns += exits[tile] & (EAST | WEST) != 0 and exits[tile] & (NORTH | SOUTH) != 0
    return max(3.0 * turns, 1.0)


@kernel
def spread(exits: Any, field: Any, by_visibility: bool) -> None:
    """Lower each tile's value to the least of any other's plus the way between, in tiles or in visibility cost."""
    # The tiles whose neighbours may need lowering, as the bits of one number.
    waiting = 0
    for tile in range(TILES):
        waiting |= (field[tile] < np.inf) << tile
    while waiting:
        tile = math.frexp(waiting & -waiting)[1] - 1
        waiting &= waiting - 1
        for direction in range(4):
            if exits[tile] >> direction & 1:
                other = tile + STEPS[direction]
                value = field[tile] + (weight(exits, tile, other) if by_visibility else 1.0)
                if value < field[other]:
                    field[other] = value
                    waiting |= 1 << other


@helper
def _neighbour(tile: int, direction: int) -> int:
    """The next tile, or -1 off the grid. The first column holds only the staging area."""
    column = tile % COLUMNS + (direction == 0) - (direction == 2)
    row = tile // COLUMNS + (direction == 1) - (direction == 3)
    return row * COLUMNS + column if 0 < column < COLUMNS and 0 <= row < ROWS else -1


@helper
def _join(exits: Any, tile: int, direction: int) -> None:
    exits[tile] |= 1 << direction
    exits[tile + STEPS[direction]] |= 1 << (direction + 2) % 4


@helper
def _dig(exits: Any, dug: Any, tiles: int, random: Any, w: int) -> None:
    """Grow a tree of straight runs, each from the end of the last or from any tile. `dug` lists the tiles."""
    exits[:] = 0
    _join(exits, BASE, 0)
    dug[0], dug[1], count = BASE, BASE + 1, 2
    while count < tiles:
        onward = next_uniform(random, w) < 0.6
        tile = dug[count - 1 if onward else 1 + int(next_uniform(random, w) * (count - 1))]
        direction, length = int(4 * next_uniform(random, w)), 2 + (next_uniform(random, w) < 0.35)
        first = _neighbour(tile, direction)
        second = _neighbour(first, direction) if first >= 0 else -1
        if (second < 0 or exits[second]) and next_uniform(random, w) < 0.9:
            continue  # few runs of a single tile, which would fill the gaps between tunnels
        for _ in range(min(length, tiles - count)):
            other = _neighbour(tile, direction)
            if other < 0 or exits[other]:
                break
            _join(exits, tile, direction)
            dug[count], tile, count = other, other, count + 1


@helper
def _close_loop(exits: Any, field: Any) -> bool:
    """Join the two neighbours that are furthest apart through the tunnels."""
    longest, where, towards = 2.0, -1, 0
    for tile in range(TILES):
        if exits[tile] and tile != BASE:
            field[:] = np.inf
            field[tile] = 0.0
            spread(exits, field, False)
            for direction in range(2):
                other = _neighbour(tile, direction)
                if other >= 0 and exits[other] and field[other] > longest:
                    longest, where, towards = field[other], tile, direction
    if where >= 0:
        _join(exits, where, towards)
    return where >= 0


@kernel
def generate(
    ids: Any,
    tiles: int,
    loops: int,
    count: int,
    random: Any,
    networks: Any,
    artifacts: Any,
    weights: Any,
) -> None:
    """Fill `networks` and the first `count` `artifacts` of some worlds, and a row of `weights` for each."""
    dug, field = np.empty(TILES, np.int64), np.empty(TILES)
    for row in range(len(ids)):
        w, exits, closed = ids[row], networks[ids[row]], -1
        while closed < loops:
            _dig(exits, dug, tiles, random, w)
            closed = 0
            while closed < loops and _close_loop(exits, field):
                closed += 1
        for artifact in range(count):
            # Drawn without repeats from all tiles but the staging area and the entrance.
            pick = 2 + artifact + int(next_uniform(random, w) * (tiles - 2 - artifact))
            tile, dug[pick] = dug[pick], dug[2 + artifact]
            x, y = centre(tile)
            artifacts[w, artifact, 0] = x + math.copysign(0.18, next_uniform(random, w) - 0.5)
            artifacts[w, artifact, 1] = y + math.copysign(0.18, next_uniform(random, w) - 0.5)
        for tile in range(TILES):
            for direction in range(4):
                if exits[tile] >> direction & 1:
                    weights[row, tile, tile + STEPS[direction]] = weight(
                        exits, tile, tile + STEPS[direction]
                    )


def open_cells(exits: np.ndarray) -> np.ndarray:
    """Which cells of one network are tunnel, as (columns, rows), with a border of rock one cell wide."""
    grid, cells = exits.reshape(ROWS, COLUMNS).T, np.zeros((2 * COLUMNS + 1, 2 * ROWS + 1), bool)
    cells[1::2, 1::2], cells[2::2, 1::2], cells[1::2, 2::2] = (
        grid & EXITS,
        grid & EAST,
        grid & NORTH,
    )
    return cells
