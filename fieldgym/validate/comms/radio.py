"""Tile costs, relay routes and delivery rates, against values worked out for SubT's worlds."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fieldgym import comms
from fieldgym.comms import Station, TileGraph, Visibility
from fieldgym.validate import Check, holds

TUNNEL = comms.preset("tunnel")
#: The base station of `simple_tunnel_02`, in metres.
BASE = (-8.0, 0.0, 0.0)

_SAMPLES = 20_000
_PACKETS_PER_SECOND = 50  # well within a radio's capacity
_BISECTIONS = 40
_WEIGHT_BY_TURNS = (1.0, 3.0, 6.0)  # SubT's, as none, one or both of an edge's tiles turn

# The tiles of `simple_tunnel_02`, in metres.
_CENTRES = {
    0: (-8, 0),
    1: (40, 40),
    2: (60, 40),
    3: (80, 40),
    4: (40, 20),
    5: (80, 20),
    6: (20, 0),
    7: (40, 0),
    8: (60, 0),
    9: (80, 0),
    11: (40, -20),
    12: (80, -20),
    13: (40, -40),
    14: (60, -40),
    15: (80, -40),
}

# The tiles at each cost from the staging area.
_TUNNEL_02_COSTS = {1: [6], 4: [7], 7: [4, 8, 11], 10: [1, 9, 13], 13: [2, 5, 12, 14], 16: [3, 15]}
_TUNNEL_03_COSTS = {
    1: [6],
    4: [7],
    7: [4, 8, 13],
    8: [9],
    9: [11],
    10: [1, 16],
    12: [12],
    13: [2, 17],
    15: [15],
    16: [3, 18, 20],
    19: [5, 14, 23],
    20: [10],
    22: [21],
    25: [22],
}


class _WorkedRoute(NamedTuple):
    """The route from the base to a tile, with relays in some. Without a link it has no power."""

    relays: tuple[int, ...]
    tile: int
    cost: float
    relays_used: int
    longest_leg_m: float = math.nan
    mean_dbm: float = -math.inf


_ROUTES = [
    _WorkedRoute((7,), tile=7, cost=4, relays_used=0, longest_leg_m=48, mean_dbm=-75.481),
    _WorkedRoute((7,), tile=9, cost=6, relays_used=1, longest_leg_m=48, mean_dbm=-82.862),
    _WorkedRoute((7,), tile=15, cost=12, relays_used=1),
    _WorkedRoute((8,), tile=12, cost=7, relays_used=1, longest_leg_m=68, mean_dbm=-91.959),
    _WorkedRoute((7, 9), tile=15, cost=6, relays_used=2, longest_leg_m=48, mean_dbm=-83.492),
    _WorkedRoute(
        (6, 7, 8, 9, 12), tile=15, cost=3, relays_used=5, longest_leg_m=28, mean_dbm=-68.973
    ),
]

# By packet size, the signal-to-noise ratio in dB at which each of these shares arrives.
_SHARES = (0.1, 0.5, 0.9)
_SNR_FOR_SHARES = {5: (-3.94, 0.61, 4.26), 100: (4.14, 5.62, 7.30), 1500: (7.01, 7.88, 8.98)}
# By visibility cost, the metres at which half of the packets of 100 bytes arrive.
_HALF_RANGES = {0: 374, 1: 241, 4: 89, 7: 45, 10: 27}
# A range in metres, a size in bytes, and the share that arrives with a clear view.
_FADED_SHARES = ((300, 100, 0.7600), (350, 1500, 0.3177), (500, 100, 0.1766))


def _graph(
    walk: Sequence[int], turns: set[int], centres: Mapping[int, tuple[float, ...]]
) -> TileGraph:
    """A graph from a walk that covers its edges. `turns` are its corners and junctions."""
    edges = {}
    for edge in itertools.pairwise(walk):
        edges[edge] = _WEIGHT_BY_TURNS[len(turns.intersection(edge))]
    return TileGraph(dict.fromkeys(sorted(walk), ""), edges, centres)


TUNNEL_02 = _graph(
    walk=(0, 6, 7, 4, 1, 2, 3, 5, 9, 12, 15, 14, 13, 11, 7, 8, 9),
    turns={1, 3, 7, 9, 13, 15},
    centres=_CENTRES,
)
_TUNNEL_03 = _graph(
    walk=(0, 6, 7, 4, 1, 2, 3, 5, 10, 14, 18, 17, 16, 13, 7, 8, 9, 11, 12, 15, 20, 23, 22, 21, 18),
    turns={1, 3, 7, 12, 16, 18, 21, 22, 23},
    centres={},
)


def with_relays(*tiles: int) -> Visibility:
    """`simple_tunnel_02` under the tunnel preset, with a relay at the centre of these tiles."""
    rf = Visibility(TUNNEL_02, TUNNEL.path_loss)
    for tile in tiles:
        rf.add_relay(TUNNEL_02.centres[tile])
    return rf


def power(rf: Visibility, start: Sequence[float], end: Sequence[float]) -> float:
    """The mean dBm between two radios on the ground, below these places."""
    sender = Station((start[0], start[1], 0.0), TUNNEL.radio)
    receiver = Station((end[0], end[1], 0.0), TUNNEL.radio)
    return rf(sender, receiver).mean


def checks() -> Iterator[Check]:
    yield from _costs("simple_tunnel_02", TUNNEL_02, _TUNNEL_02_COSTS)
    yield from _costs("simple_tunnel_03", _TUNNEL_03, _TUNNEL_03_COSTS)
    yield from _routes()
    yield from _expected_rates()
    yield from _sampled_rates()


def _costs(world: str, graph: TileGraph, worked: Mapping[int, list[int]]) -> Iterator[Check]:
    costs = graph.costs_from(0)
    for expected, tiles in worked.items():
        measured = np.array([costs[tile] for tile in tiles])
        worst = float(measured[np.abs(measured - expected).argmax()])
        yield Check(f"{world}: cost to tile {_listed(tiles)}", worst, expected, 0)


def _routes() -> Iterator[Check]:
    for worked in _ROUTES:
        rf = with_relays(*worked.relays)
        route = rf.route(BASE, _CENTRES[worked.tile])
        mean_dbm = power(rf, BASE, _CENTRES[worked.tile])
        name = f"relays in {_listed(worked.relays)}, to tile {worked.tile}"
        yield Check(f"{name}: cost", route.cost, worked.cost, 0)
        yield Check(f"{name}: relays used", len(route.relays), worked.relays_used, 0)
        if worked.mean_dbm == -math.inf:
            yield holds(f"{name}: no link", mean_dbm == -math.inf)
        else:
            yield Check(f"{name}: longest leg", route.range, worked.longest_leg_m, 1e-9, "m")
            yield Check(f"{name}: mean power", mean_dbm, worked.mean_dbm, 5e-4, "dBm")

    route = with_relays(8, 9, 12, 15).route(_CENTRES[7], _CENTRES[14])
    yield Check("relays in 8, 9, 12, 15, tile 7 to 14: cost", route.cost, 3, 0)
    logged = comms.LogNormal(TUNNEL.path_loss).budget(TUNNEL.radio.tx_power_dbm, 16.4849)
    yield Check("power that SubT logged at 16.4849 m", logged.mean, -50.4272, 5e-5, "dBm")


def _expected_rates() -> Iterator[Check]:
    radio = TUNNEL.radio
    rf = with_relays()

    def share_at_snr(size: int, snr_db: float) -> float:
        return comms.delivery_rate(radio.noise_floor_dbm + snr_db, 0, size, radio)

    def share_at_range(cost: float, range_m: float) -> float:
        signal = rf.budget(radio.tx_power_dbm, range_m, cost)
        return comms.delivery_rate(signal.mean, signal.variance, 100, radio)

    for size, worked_levels in _SNR_FOR_SHARES.items():
        for share, worked_db in zip(_SHARES, worked_levels, strict=True):
            snr_db = _solve(functools.partial(share_at_snr, size), share, below=-20, above=20)
            name = f"signal to noise for {share:.0%} of {size} B packets"
            yield Check(name, snr_db, worked_db, 0.005, "dB")
    for cost, worked_m in _HALF_RANGES.items():
        range_m = _solve(functools.partial(share_at_range, cost), 0.5, below=500, above=1)
        name = f"range at which half of 100 B packets arrive, cost {cost}"
        yield Check(name, range_m, worked_m, 0.5, "m")


def _sampled_rates() -> Iterator[Check]:
    for range_m, size, share in _FADED_SHARES:
        standard_error = math.sqrt(share * (1 - share) / _SAMPLES)
        allowed = 4 * standard_error
        name = f"{_SAMPLES} packets of {size} B over {range_m} m"
        yield Check(f"{name}: share, packet API", _share_by_packets(range_m, size), share, allowed)
        yield Check(f"{name}: share, batch", _share_by_batch(range_m, size), share, allowed)


def _solve(function: Callable[[float], float], value: float, below: float, above: float) -> float:
    """Where a monotonic function takes a value, from places where it is below and above it."""
    for _ in range(_BISECTIONS):
        middle = (below + above) / 2
        if function(middle) < value:
            below = middle
        else:
            above = middle
    return below


def _share_by_packets(range_m: float, size: int) -> float:
    link = comms.Link(comms.LogNormal(TUNNEL.path_loss), seed=size)
    broker = comms.Broker({"a": (0, 0), "b": (range_m, 0)}, link, TUNNEL.radio, dt=1.0)
    sender = comms.Client(broker, "a")
    received: list[comms.Datagram] = []
    comms.Client(broker, "b").bind(received.append)
    for _ in range(_SAMPLES // _PACKETS_PER_SECOND):
        for _ in range(_PACKETS_PER_SECOND):
            sender.send(bytes(size), "b")
        broker.step()
    return len(received) / _SAMPLES


def _share_by_batch(range_m: float, size: int) -> float:
    radios = [TUNNEL.radio] * 2
    positions = np.tile([[0, 0], [range_m, 0]], (_SAMPLES, 1, 1))
    signal = comms.LogNormal(TUNNEL.path_loss).batch(radios, positions)
    rssi = comms.BatchLink(comms.Arrays(_SAMPLES), radios, dt=1.0).transmit(True, size, signal)
    return float((rssi[:, 0, 1] > -np.inf).mean())


def _listed(tiles: Iterable[int]) -> str:
    return ", ".join(map(str, tiles))
