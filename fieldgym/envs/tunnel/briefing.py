"""Summaries of a robot's knowledge that a policy without memory can act on. Nothing here sees the world."""

import math
from typing import Any

import numpy as np

from fieldgym.envs.tunnel.knowledge import (
    HEARD,
    REFUSED,
    RELAY,
    RSSI,
    SCORED,
    SEARCHED,
    WEIGHT,
    X,
    Y,
    is_pending,
)
from fieldgym.envs.tunnel.network import (
    BASE,
    EXITS,
    STEPS,
    TILES,
    cell_at,
    centre,
    ends,
    spread,
    tile_at,
)
from fieldgym.sim.kernels import helper, kernel

#: What one unit of an observation stands for: tiles of a way, seconds of an age, artifacts of a count.
WAY_UNIT, AGE_UNIT, COUNT_UNIT = 10.0, 5.0, 5.0
#: How many teammates a robot is told of, so that the observation has one size for any team.
TEAMMATES = 2

_TURN_COST = 0.5  # tiles that turning right round is worth; it also keeps a robot from dithering


@helper
def _start_from(field: Any, x: float, y: float) -> None:
    for tile in ends(*cell_at(x, y)):
        cx, cy = centre(tile)
        field[tile] = min(field[tile], math.hypot(cx - x, cy - y))


@helper
def _way(seen: Any, field: Any, pose: Any, out: Any) -> None:
    """The direction of the next cell towards a tile whose `field` is 0, and the length of the way; or zeros."""
    spread(seen, field, False)
    x, y, cosine, sine = pose[0], pose[1], math.cos(pose[2]), math.sin(pose[2])
    first, second = ends(*cell_at(x, y))
    arrived = first == second and field[first] == 0
    least, out[0], out[1], out[2] = np.inf, 0.0, 0.0, 0.0
    for option in range(4):
        if first != second or arrived:
            tile = second if option & 1 else first
            (aim_x, aim_y), rest = centre(tile), field[tile]
        elif seen[first] >> option & 1:
            tile = first + STEPS[option]
            aim_x, aim_y = (
                (centre(first)[0] + centre(tile)[0]) / 2,
                (centre(first)[1] + centre(tile)[1]) / 2,
            )
            rest = field[tile] + 0.5
        else:
            continue
        dx, dy = aim_x - x, aim_y - y
        away = max(math.hypot(dx, dy), 1e-9)
        ahead, left = (dx * cosine + dy * sine) / away, (dy * cosine - dx * sine) / away
        cost = away + rest + _TURN_COST * (1 - ahead) / 2
        if cost < least:
            least, out[0], out[1], out[2] = cost, ahead, left, (away + rest) / WAY_UNIT


@kernel
def plan(ids: Any, knowledge: Any, poses: Any, ways: Any, relay_costs: Any) -> None:
    """Each robot's ways, over its own map: to an unsearched tile, to an unclaimed one, and to the base."""
    maps, finds, contacts, _ = knowledge
    fields = np.empty((6, TILES))
    unsearched, unclaimed, base = fields[0], fields[1], fields[2]
    relays, mine, theirs = fields[3], fields[4], fields[5]
    for w in ids:
        for r in range(maps.shape[1]):
            seen, pose = maps[w, r], poses[w, r]
            fields[:] = np.inf
            _start_from(mine, pose[0], pose[1])
            for other in range(maps.shape[1]):
                if contacts[w, r, other, HEARD] >= 0:
                    _start_from(theirs, contacts[w, r, other, X], contacts[w, r, other, Y])
            spread(seen, mine, False)
            spread(seen, theirs, False)
            for find in finds[w, r]:
                if find[WEIGHT] > 0 and find[WEIGHT] <= find[REFUSED] and not find[SCORED]:
                    unsearched[tile_at(find[X], find[Y])] = (
                        0.0  # a refused find needs a second look
                    )
            for tile in range(TILES):
                if seen[tile] & EXITS and not seen[tile] & SEARCHED:
                    unsearched[tile] = 0.0
                if mine[tile] <= theirs[tile]:
                    unclaimed[tile] = unsearched[tile]
                if seen[tile] & RELAY:
                    relays[tile] = 0.0
            base[BASE] = 0.0
            for goal in range(3):
                _way(seen, fields[goal], pose, ways[w, r, goal])
            spread(seen, relays, True)
            relay_costs[w, r] = relays[tile_at(pose[0], pose[1])]


@helper
def _link(contact: Any, step: int, dt: float, out: Any, at: int) -> None:
    """How fresh the last packet is, and how strong: 1 at -20 dBm, 0 at -100 dBm or if it was relayed."""
    if contact[HEARD] >= 0:
        out[at] = math.exp(-(step - contact[HEARD]) * dt / AGE_UNIT)
        out[at + 1] = min(max((contact[RSSI] + 100) / 80, 0.0), 1.0)


@kernel
def summarise(
    knowledge: Any, poses: Any, steps: Any, dt: float, team: Any, base: Any, tally: Any
) -> None:
    """Fill zeroed arrays: the nearest teammates, the link to the base, and the state of the finds."""
    _, finds, contacts, _ = knowledge
    robots = finds.shape[1]
    gaps = np.empty(robots)
    for w in range(len(finds)):
        for r in range(robots):
            x, y, cosine, sine = (
                poses[w, r, 0],
                poses[w, r, 1],
                math.cos(poses[w, r, 2]),
                math.sin(poses[w, r, 2]),
            )
            known = contacts[w, r]
            for other in range(robots):
                heard = known[other, HEARD] >= 0
                gaps[other] = (
                    math.hypot(known[other, X] - x, known[other, Y] - y) if heard else np.inf
                )
            for rank in range(TEAMMATES):
                nearest = 0
                for other in range(robots):
                    nearest = other if gaps[other] < gaps[nearest] else nearest
                if gaps[nearest] < np.inf:
                    dx, dy, out = known[nearest, X] - x, known[nearest, Y] - y, team[w, r, rank]
                    # Squashed, so that a teammate close by is told apart finely.
                    out[0] = (dx * cosine + dy * sine) / (gaps[nearest] + 0.5)
                    out[1] = (dy * cosine - dx * sine) / (gaps[nearest] + 0.5)
                    _link(known[nearest], steps[w], dt, out, 2)
                    gaps[nearest] = np.inf
            _link(known[robots], steps[w], dt, base[w, r], 0)
            for find in finds[w, r]:
                tally[w, r, 1] += find[SCORED]
                if is_pending(find):
                    tally[w, r, 0] += 1
                    tally[w, r, 2] = max(tally[w, r, 2], find[WEIGHT] ** -0.5)
