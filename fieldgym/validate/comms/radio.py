"""Tile costs, relay routes and delivery rates, against values worked out for SubT's practice worlds."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from fieldgym import comms
from fieldgym.comms import Station, TileGraph, Visibility
from fieldgym.validate import Check, holds

TUNNEL = comms.preset("tunnel")
BASE = (-8.0, 0.0, 0.0)

_SAMPLES = 20_000
_CENTRES = {
    0: BASE[:2],
    1: (40, 40),
    2: (60, 40),
    3: (80, 40),
    4: (40, 20),
    5: (80, 20),
    6: (20, 0),
    7: (40, 0),
}
_CENTRES |= {
    8: (60, 0),
    9: (80, 0),
    11: (40, -20),
    12: (80, -20),
    13: (40, -40),
    14: (60, -40),
    15: (80, -40),
}
# For each world, the tiles at each cost from the staging area.
_COSTS = {
    "simple_tunnel_02": {
        1: [6],
        4: [7],
        7: [4, 8, 11],
        10: [1, 9, 13],
        13: [2, 5, 12, 14],
        16: [3, 15],
    },
    "simple_tunnel_03": {
        1: [6],
        4: [7],
        7: [4, 8, 13],
        8: [9],
        9: [11],
        10: [1, 16],
        12: [12],
        13: [2, 17],
    }
    | {15: [15], 16: [3, 18, 20], 19: [5, 14, 23], 20: [10], 22: [21], 25: [22]},
}
# Relays, the receiver's tile; then the worst leg's cost, relays used, the longest leg and the mean power.
_ROUTES = [
    ((7,), 7, 4, 0, 48, -75.481),
    ((7,), 9, 6, 1, 48, -82.862),
    ((7,), 15, 12, 1, None, None),
    ((8,), 12, 7, 1, 68, -91.959),
    ((7, 9), 15, 6, 2, 48, -83.492),
    ((6, 7, 8, 9, 12), 15, 3, 5, 28, -68.973),
]


def _graph(
    walks: Iterable[Sequence[int]], turns: set[int], centres: Mapping[int, tuple[float, ...]]
) -> TileGraph:
    """A graph from walks that cover its edges, weighted by SubT's rule for straight and turning tiles."""
    pairs = [pair for walk in walks for pair in itertools.pairwise(walk)]
    edges = {pair: (1.0, 3.0, 6.0)[len(turns.intersection(pair))] for pair in pairs}
    return TileGraph(
        dict.fromkeys(sorted({tile for pair in pairs for tile in pair}), ""), edges, centres
    )


TUNNEL_02 = _graph(
    [(0, 6, 7, 4, 1, 2, 3, 5, 9, 12, 15, 14, 13, 11, 7, 8, 9)], {1, 3, 7, 9, 13, 15}, _CENTRES
)
_TUNNEL_03 = _graph(
    [(0, 6, 7, 4, 1, 2, 3, 5, 10, 14, 18, 17, 16, 13, 7, 8, 9, 11, 12, 15, 20, 23, 22, 21, 18)],
    {1, 3, 7, 12, 16, 18, 21, 22, 23},
    {},
)


def with_relays(*tiles: int) -> Visibility:
    """`simple_tunnel_02` under the tunnel preset."""
    rf = Visibility(TUNNEL_02, TUNNEL.path_loss)
    for tile in tiles:
        rf.add_relay(TUNNEL_02.centres[tile])
    return rf


def power(rf: Visibility, start: Sequence[float], end: Sequence[float]) -> float:
    return rf(*(Station((x, y, 0.0), TUNNEL.radio) for x, y, *_ in (start, end))).mean


def checks() -> Iterator[Check]:
    for (world, expected), graph in zip(_COSTS.items(), (TUNNEL_02, _TUNNEL_03), strict=True):
        costs = graph.costs_from(0)
        for cost, tiles in expected.items():
            worst = max((costs[tile] for tile in tiles), key=lambda each: abs(each - cost))
            yield Check(f"{world}: cost to tile {', '.join(map(str, tiles))}", worst, cost, 0)
    yield from _routes()
    yield from _rates()


def _routes() -> Iterator[Check]:
    for relays, tile, cost, hops, reach, expected in _ROUTES:
        rf, name = with_relays(*relays), f"relays in {', '.join(map(str, relays))}, to tile {tile}"
        route, mean = rf.route(BASE, _CENTRES[tile]), power(rf, BASE, _CENTRES[tile])
        yield Check(f"{name}: cost", route.cost, cost, 0)
        yield Check(f"{name}: relays used", len(route.relays), hops, 0)
        if reach is None or expected is None:
            yield holds(f"{name}: no link", mean == -math.inf)
        else:
            yield Check(f"{name}: longest leg", route.range, reach, 1e-9, "m")
            yield Check(f"{name}: mean power", mean, expected, 5e-4, "dBm")
    route = with_relays(8, 9, 12, 15).route(_CENTRES[7], _CENTRES[14])
    yield Check("relays in 8, 9, 12, 15, tile 7 to 14: cost", route.cost, 3, 0)
    logged = comms.LogNormal(TUNNEL.path_loss).budget(20.0, 16.4849).mean
    yield Check("power that SubT logged at 16.4849 m", logged, -50.4272, 5e-5, "dBm")


def _rates() -> Iterator[Check]:
    rf, radio = with_relays(), TUNNEL.radio
    for size, levels in {
        5: (-3.94, 0.61, 4.26),
        100: (4.14, 5.62, 7.30),
        1500: (7.01, 7.88, 8.98),
    }.items():
        for share, worked in zip((0.1, 0.5, 0.9), levels, strict=True):
            level = _solve(
                lambda snr, size=size: comms.delivery_rate(snr - 90, 0, size, radio), share, -20, 20
            )
            yield Check(
                f"signal to noise for {share:.0%} of {size} B packets", level, worked, 0.005, "dB"
            )
    for cost, metres in {0: 374, 1: 241, 4: 89, 7: 45, 10: 27}.items():
        reach = _solve(
            lambda d, cost=cost: comms.delivery_rate(*rf.budget(20, d, cost)[:2], 100, radio),
            0.5,
            500,
            1,
        )
        yield Check(
            f"range at which half of 100 B packets arrive, cost {cost}", reach, metres, 0.5, "m"
        )
    for reach, size, share in ((300, 100, 0.7600), (350, 1500, 0.3177), (500, 100, 0.1766)):
        allowed = 4 * math.sqrt(share * (1 - share) / _SAMPLES)
        name = f"{_SAMPLES} packets of {size} B over {reach} m"
        yield Check(f"{name}: share, packet API", _by_packets(reach, size), share, allowed)
        yield Check(f"{name}: share, batch", _by_batch(reach, size), share, allowed)


def _solve(function: Callable[..., float], value: float, below: float, above: float) -> float:
    """Where a monotonic function takes a value, by bisection."""
    for _ in range(40):
        middle = (below + above) / 2
        below, above = (middle, above) if function(middle) < value else (below, middle)
    return below


def _by_packets(reach: float, size: int) -> float:
    link = comms.Link(comms.LogNormal(TUNNEL.path_loss), seed=size)
    broker = comms.Broker({"a": (0, 0), "b": (reach, 0)}, link, TUNNEL.radio, dt=1.0)
    sender, got = comms.Client(broker, "a"), list[comms.Datagram]()
    comms.Client(broker, "b").bind(got.append)
    for _ in range(_SAMPLES // 50):
        for _ in range(50):
            sender.send(bytes(size), "b")
        broker.step()
    return len(got) / _SAMPLES


def _by_batch(reach: float, size: int) -> float:
    radios, places = [TUNNEL.radio] * 2, np.tile([[0, 0], [reach, 0]], (_SAMPLES, 1, 1))
    signal = comms.LogNormal(TUNNEL.path_loss).batch(radios, places)
    rssi = comms.BatchLink(comms.Arrays(_SAMPLES), radios, 1.0).transmit(True, size, signal)
    return float((rssi[:, 0, 1] > -np.inf).mean())
