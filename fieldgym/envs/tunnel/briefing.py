"""Summaries of a robot's knowledge that a policy without memory can act on.

Nothing here sees the world. Lengths are in tiles.
"""

import math

import numpy as np

from fieldgym.envs.tunnel.columns import HEADING, X, Y
from fieldgym.envs.tunnel.knowledge import (
    HEARD,
    REFUSED,
    RELAY,
    RSSI,
    SCORED,
    SEARCHED,
    WEIGHT,
    KnowledgeArrays,
    is_pending,
)
from fieldgym.envs.tunnel.network import (
    BASE,
    DIRECTIONS,
    EXITS,
    STEPS,
    TILES,
    cell_at,
    centre,
    ends,
    has_exit,
    spread,
    tile_at,
)
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import clip, helper, kernel

# What one unit of an observation stands for.
WAY_UNIT = 10.0  # tiles
AGE_UNIT = 5.0  # s

#: How many teammates a robot is told of, so that the observation has one size for any team.
TEAMMATES = 2

#: A robot's ways lead to the nearest unsearched tile, the nearest unclaimed one, and the base.
TO_UNSEARCHED, TO_UNCLAIMED, TO_BASE = range(3)
GOALS = 3
#: The columns of a way: the direction of its next cell in the robot's frame, and its length.
AHEAD, LEFT, LENGTH = range(3)
WAY_SIZE = 3
#: A teammate's row has AHEAD and LEFT, and then a link's two columns: freshness and strength.
LINK_SIZE = 2
TEAMMATE_SIZE = 4
_TEAMMATE_LINK = 2
#: The columns of the tally of finds. The last is the largest standard error of those to report.
TO_REPORT, KNOWN_SCORED, WORST_ERROR = range(3)
TALLY_SIZE = 3

_TURN_COST = 0.5  # tiles that turning right round is worth; it also keeps a robot from dithering
_NEARBY = 0.5  # tiles at which a teammate's squashed offset is a half
_WEAKEST_DBM = -100.0  # a strength of 0
_STRENGTH_SPAN_DB = 80.0  # from there to a strength of 1
_TINY = 1e-9  # tiles, the least length by which to divide


@kernel
def plan(
    ids: Ints, knowledge: KnowledgeArrays, poses: Floats, ways: Floats, relay_costs: Floats
) -> None:
    """Find each robot's ways, over its own map.

    Args:
        ids: the indices of the worlds to plan for.
        knowledge: what the robots know.
        poses: (worlds, robots, 3), where each believes that it is.
        ways: (worlds, robots, goals, 3), written.
        relay_costs: (worlds, robots), written: the visibility cost to the nearest known relay.
    """
    maps, finds, contacts, _ = knowledge
    robots = maps.shape[1]
    # Each is a distance for every tile, from the tiles at which it is set to 0.
    fields = np.empty((GOALS + 3, TILES))
    unsearched = fields[TO_UNSEARCHED]
    unclaimed = fields[TO_UNCLAIMED]
    base = fields[TO_BASE]
    from_relays = fields[GOALS]
    from_self = fields[GOALS + 1]
    from_teammates = fields[GOALS + 2]
    for world in ids:
        for robot in range(robots):
            own_map = maps[world, robot]
            pose = poses[world, robot]
            fields[:] = np.inf

            _start_from(from_self, pose[X], pose[Y])
            for teammate in range(robots):
                contact = contacts[world, robot, teammate]
                if contact[HEARD] >= 0:
                    _start_from(from_teammates, contact[X], contact[Y])
            spread(own_map, from_self, False)
            spread(own_map, from_teammates, False)

            for find in finds[world, robot]:
                # A refused find needs a second look.
                if 0 < find[WEIGHT] <= find[REFUSED] and not find[SCORED]:
                    unsearched[tile_at(find[X], find[Y])] = 0.0
            for tile in range(TILES):
                if own_map[tile] & EXITS and not own_map[tile] & SEARCHED:
                    unsearched[tile] = 0.0
                if from_self[tile] <= from_teammates[tile]:
                    unclaimed[tile] = unsearched[tile]
                if own_map[tile] & RELAY:
                    from_relays[tile] = 0.0
            base[BASE] = 0.0

            for goal in range(GOALS):
                spread(own_map, fields[goal], False)
                _choose_way(own_map, fields[goal], pose, ways[world, robot, goal])
            spread(own_map, from_relays, True)
            relay_costs[world, robot] = from_relays[tile_at(pose[X], pose[Y])]


@helper
def _start_from(field: Floats, x: float, y: float) -> None:
    """Give the one or two tiles around a place their distances from it."""
    i, j = cell_at(x, y)
    for tile in ends(i, j):
        tile_x, tile_y = centre(tile)
        field[tile] = min(field[tile], math.hypot(tile_x - x, tile_y - y))


@helper
def _choose_way(own_map: Ints, to_goal: Floats, pose: Floats, way: Floats) -> None:
    """Write the best way down a field of distances, or zeros if no goal can be reached."""
    cosine = math.cos(pose[HEADING])
    sine = math.sin(pose[HEADING])
    i, j = cell_at(pose[X], pose[Y])
    tile, other_end = ends(i, j)
    in_passage = tile != other_end
    has_arrived = not in_passage and to_goal[tile] == 0

    way[:] = 0.0
    least_cost = np.inf
    for option in range(DIRECTIONS):
        if in_passage or has_arrived:  # aim at the centre of a tile at either end
            target = other_end if option & 1 else tile
            aim_x, aim_y = centre(target)
            rest = to_goal[target]
        elif has_exit(own_map, tile, option):  # aim at the middle of a passage
            target = tile + STEPS[option]
            tile_x, tile_y = centre(tile)
            target_x, target_y = centre(target)
            aim_x = (tile_x + target_x) / 2
            aim_y = (tile_y + target_y) / 2
            rest = to_goal[target] + 0.5
        else:
            continue

        dx = aim_x - pose[X]
        dy = aim_y - pose[Y]
        to_aim = max(math.hypot(dx, dy), _TINY)
        ahead = (dx * cosine + dy * sine) / to_aim
        left = (dy * cosine - dx * sine) / to_aim
        length = to_aim + rest
        cost = length + _TURN_COST * (1 - ahead) / 2
        if cost < least_cost:
            least_cost = cost
            way[AHEAD] = ahead
            way[LEFT] = left
            way[LENGTH] = length / WAY_UNIT


@kernel
def summarise(
    knowledge: KnowledgeArrays,
    poses: Floats,
    steps: Ints,
    dt: float,
    teammates: Floats,
    base_links: Floats,
    tallies: Floats,
) -> None:
    """Describe each robot's nearest teammates, its link to the base, and its finds.

    Args:
        knowledge: what the robots know.
        poses: (worlds, robots, 3), where each believes that it is.
        steps: (worlds,), the present step.
        dt: the seconds in a step.
        teammates: (worlds, robots, TEAMMATES, 4), written.
        base_links: (worlds, robots, 2), likewise.
        tallies: (worlds, robots, 3), likewise.
    """
    _, finds, contacts, _ = knowledge
    worlds, robots, _ = poses.shape
    base = robots
    gaps = np.empty(robots)
    teammates[:] = 0.0
    base_links[:] = 0.0
    tallies[:] = 0.0
    for world in range(worlds):
        step = steps[world]
        for robot in range(robots):
            known = contacts[world, robot]
            _describe_teammates(known, poses[world, robot], step, dt, gaps, teammates[world, robot])
            _describe_link(known[base], step, dt, base_links[world, robot], 0)
            tally = tallies[world, robot]
            for find in finds[world, robot]:
                tally[KNOWN_SCORED] += find[SCORED]
                if is_pending(find):
                    tally[TO_REPORT] += 1
                    tally[WORST_ERROR] = max(tally[WORST_ERROR], find[WEIGHT] ** -0.5)


@helper
def _describe_teammates(
    contacts: Floats, pose: Floats, step: int, dt: float, gaps: Floats, rows: Floats
) -> None:
    """Fill a row for each of those last heard nearest. `gaps` is room to work in."""
    for teammate in range(len(gaps)):
        gaps[teammate] = np.inf
        if contacts[teammate, HEARD] >= 0:
            dx = contacts[teammate, X] - pose[X]
            dy = contacts[teammate, Y] - pose[Y]
            gaps[teammate] = math.hypot(dx, dy)

    cosine = math.cos(pose[HEADING])
    sine = math.sin(pose[HEADING])
    for rank in range(TEAMMATES):
        nearest = 0
        for teammate in range(len(gaps)):
            if gaps[teammate] < gaps[nearest]:
                nearest = teammate
        if gaps[nearest] < np.inf:
            dx = contacts[nearest, X] - pose[X]
            dy = contacts[nearest, Y] - pose[Y]
            # Squashed, so that a teammate close by is told apart finely.
            squash = gaps[nearest] + _NEARBY
            rows[rank, AHEAD] = (dx * cosine + dy * sine) / squash
            rows[rank, LEFT] = (dy * cosine - dx * sine) / squash
            _describe_link(contacts[nearest], step, dt, rows[rank], _TEAMMATE_LINK)
            gaps[nearest] = np.inf


@helper
def _describe_link(contact: Floats, step: int, dt: float, row: Floats, column: int) -> None:
    """Write how fresh the last packet is, and then how strong: 0 if it was relayed."""
    if contact[HEARD] >= 0:
        age = (step - contact[HEARD]) * dt
        row[column] = math.exp(-age / AGE_UNIT)
        row[column + 1] = clip((contact[RSSI] - _WEAKEST_DBM) / _STRENGTH_SPAN_DB, 0.0, 1.0)
