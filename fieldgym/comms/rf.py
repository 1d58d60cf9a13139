"""RF models: the mean and variance of the power that one radio receives from another."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.comms.graph import TileGraph
from fieldgym.comms.memory import Arrays, points
from fieldgym.comms.packets import Station, as_position
from fieldgym.comms.radio import PathLoss, Radio
from fieldgym.comms.routes import Route, TileMaps
from fieldgym.io.errors import InputError
from fieldgym.sim.kernels import kernel


class Signal(NamedTuple):
    """Received power in dBm (`-inf` without a link), its variance in dB², and whether relays carried it.

    These are numbers for one pair of radios, or arrays of (worlds, sender, receiver) for a batch.
    """

    mean: Any
    variance: Any = 0.0
    relayed: Any = False


#: What the packet API asks of an RF model: the signal from a sender at a receiver.
RFModel = Callable[[Station, Station], Signal]


class _PowerLaw:
    """The one formula of which the three models are cases."""

    _follows_tiles = False

    def __init__(self, path_loss: PathLoss) -> None:
        self.path_loss = path_loss
        self._law = dataclasses.astuple(path_loss)
        self._radios: tuple[Radio, ...] = ()
        self._antennas = np.empty((0, 2))

    def budget(
        self, power_dbm: float, range_m: float, cost: float = 0.0, relays: int = 0
    ) -> Signal:
        """The signal for a transmit power, antenna gains included, over a known route."""
        if not self._follows_tiles:
            cost = relays = 0
        mean = power_dbm - _loss(self._law, float(range_m), float(cost), int(relays))
        return Signal(mean, self.path_loss.fading_var_db2 if mean > -math.inf else 0.0, relays > 0)

    def __call__(self, sender: Station, receiver: Station) -> Signal:
        power = (
            sender.radio.tx_power_dbm
            + sender.radio.antenna_gain_dbi
            + receiver.radio.antenna_gain_dbi
        )
        return self.budget(power, *self._path(sender.position, receiver.position))

    def batch(self, radios: Sequence[Radio], positions: ArrayLike) -> Signal:
        """The signals between all radios, from positions of shape (worlds, radios, 2 or 3)."""
        shape = np.shape(positions)
        if len(shape) != 3:
            raise InputError(
                f"positions must have shape (worlds, {len(radios)}, 2 or 3), got {shape}"
            )
        ranges, costs, hops = self._paths(points("positions", positions, (shape[0], len(radios))))
        if tuple(radios) != self._radios:
            self._radios = tuple(radios)
            self._antennas = np.array(
                [(radio.tx_power_dbm, radio.antenna_gain_dbi) for radio in radios]
            )
        # The two arrays are needed no more, so they take the results.
        _budgets(self._law, self._antennas, ranges, costs, hops)
        return Signal(ranges, costs, hops > 0)

    def _path(self, start: Sequence[float], end: Sequence[float]) -> tuple[float, float, int]:
        return math.dist(start, end), 0.0, 0

    def _paths(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        offsets = positions[:, :, None] - positions[:, None]
        ranges = np.sqrt((offsets * offsets).sum(axis=-1))
        return ranges, np.zeros(ranges.shape), np.zeros(ranges.shape, np.int64)


class RangeOnly(_PowerLaw):
    """All of the transmit power arrives within `max_range_m`, and none beyond."""

    def __init__(self, max_range_m: float = PathLoss.max_range_m) -> None:
        super().__init__(PathLoss(l0_db=0, exponent=0, fading_var_db2=0, max_range_m=max_range_m))


class LogNormal(_PowerLaw):
    """Log-distance path loss with normal fading in dB. As in SubT, `scaling_factor` plays no part."""

    def __init__(self, path_loss: PathLoss | None = None) -> None:
        super().__init__(dataclasses.replace(PathLoss().merged(path_loss), scaling_factor=1.0))


class Visibility(_PowerLaw):
    """Path loss whose exponent grows with the cost of the way through a graph of tiles, and relays.

    `tiles` is a `TileGraph` with centres, or `TileMaps` for a batch in which each world has its own.
    With those, calls for one pair of radios and the relay methods concern the first world.
    """

    _follows_tiles = True

    def __init__(self, tiles: TileGraph | TileMaps, path_loss: PathLoss | None = None) -> None:
        super().__init__(PathLoss().merged(path_loss))
        if isinstance(tiles, TileMaps):
            self.maps, self._ids = tiles, list(range(tiles.costs.shape[1]))
        else:
            self.maps, self._ids = TileMaps(Arrays(), len(tiles.tiles)), list(tiles.tiles)
            self.maps.set_graph(0, tiles.centre_array(), tiles.weight_array())

    def add_relay(self, position: ArrayLike) -> bool:
        """Start a breadcrumb. Only the first in a tile counts, and the result says whether this was it."""
        return self.maps.add_relay(0, as_position("a relay", position))

    def clear_relays(self) -> None:
        self.maps.clear_relays(0)

    def tile_at(self, position: ArrayLike) -> int:
        """The id of the tile with the nearest centre."""
        return self._ids[self.maps.tile_at(0, as_position("a radio", position))]

    def route(self, start: ArrayLike, end: ArrayLike) -> Route:
        """The route with the cheapest worst leg; then with the fewest relays; then the shortest longest leg."""
        route = self.maps.route(0, as_position("a radio", start), as_position("a radio", end))
        return route._replace(relays=tuple(self._ids[tile] for tile in route.relays))

    def _path(self, start: Sequence[float], end: Sequence[float]) -> tuple[float, float, int]:
        route = self.maps.route(0, start, end)
        return route.range, route.cost, len(route.relays)

    def _paths(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.maps.between(positions)


@kernel
def _loss(law: Any, reach: float, cost: float, hops: int) -> float:
    first_metre, exponent, _, max_range, scaling, range_per_hop, cost_to_exponent, cost_max = law
    if 0 < max_range < reach or cost > cost_max or math.isnan(reach):
        return np.inf
    # Under a metre the logarithm would turn loss into gain, without bound.
    scaled = max(scaling * (reach + hops * range_per_hop), 1.0)
    return first_metre + 10 * (exponent + cost_to_exponent * cost) * math.log10(scaled)


@kernel
def _budgets(law: Any, antennas: Any, ranges: Any, costs: Any, hops: Any) -> None:
    for w in range(len(ranges)):
        for a in range(len(antennas)):
            for b in range(len(antennas)):
                loss = (
                    np.inf if a == b else _loss(law, ranges[w, a, b], costs[w, a, b], hops[w, a, b])
                )
                ranges[w, a, b] = antennas[a, 0] + antennas[a, 1] + antennas[b, 1] - loss
                costs[w, a, b] = law[2] if loss < np.inf else 0.0
