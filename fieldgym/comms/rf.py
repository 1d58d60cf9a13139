"""RF models: the mean and variance of the power that one radio receives from another."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.comms.graph import TileGraph
from fieldgym.comms.memory import Arrays, points, require_room
from fieldgym.comms.packets import Station, as_position
from fieldgym.comms.radio import PathLoss, Radio
from fieldgym.comms.routes import Route, TileMaps
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import kernel

# The fields of a `PathLoss`, in their order.
_Law = tuple[float, ...]

_TX_POWER, _GAIN = range(2)  # the columns of an antenna, in dBm and dBi


class Signal(NamedTuple):
    """What a receiver gets: numbers for one pair, or arrays of (worlds, sender, receiver).

    Attributes:
        mean: the received power in dBm; `-inf` without a link.
        variance: that of the power from packet to packet, in dB².
        relayed: whether relays carry it.
    """

    mean: Any
    variance: Any = 0.0
    relayed: Any = False


#: What the packet API asks of an RF model: the signal from a sender at a receiver.
RFModel = Callable[[Station, Station], Signal]


class PowerLaw:
    """The one formula of which the three shipped RF models are cases."""

    _follows_tiles = False

    def __init__(self, path_loss: PathLoss) -> None:
        self.path_loss = path_loss
        self._law = dataclasses.astuple(path_loss)
        # The radios of the last batch, and their antennas.
        self._radios: tuple[Radio, ...] = ()
        self._antennas = np.empty((0, 2))

    def budget(
        self, power_dbm: float, range_m: float, cost: float = 0.0, relays: int = 0
    ) -> Signal:
        """The signal over a known route.

        Args:
            power_dbm: the transmit power, both antenna gains included.
            range_m: the length of the longest leg.
            cost: the visibility cost of the worst leg. Only `Visibility` heeds it.
            relays: how many the route has. Only `Visibility` heeds it.
        """
        if not self._follows_tiles:
            cost = 0.0
            relays = 0
        mean = power_dbm - _loss_db(self._law, float(range_m), float(cost), int(relays))
        variance = self.path_loss.fading_var_db2 if mean > -math.inf else 0.0
        return Signal(mean, variance, relays > 0)

    def __call__(self, sender: Station, receiver: Station) -> Signal:
        radiated_dbm = sender.radio.tx_power_dbm + sender.radio.antenna_gain_dbi
        power_dbm = radiated_dbm + receiver.radio.antenna_gain_dbi
        range_m, cost, relays = self._path(sender.position, receiver.position)
        return self.budget(power_dbm, range_m, cost, relays)

    def batch(self, radios: Sequence[Radio], positions: ArrayLike) -> Signal:
        """The signals between all radios, as arrays of (worlds, sender, receiver).

        Args:
            radios: the settings of each radio of a world.
            positions: (worlds, radios, 2 or 3), in metres.
        """
        shape = np.shape(positions)
        count = len(radios)
        if len(shape) != 3:
            raise InputError(f"positions must have shape (worlds, {count}, 2 or 3), got {shape}")
        worlds = shape[0]
        if tuple(radios) != self._radios:
            require_room(
                f"the signals of {count} radios in {worlds} world(s)",
                (worlds, count, count),
                "use fewer radios or worlds",
            )
            self._radios = tuple(radios)
            antennas = [(radio.tx_power_dbm, radio.antenna_gain_dbi) for radio in radios]
            self._antennas = np.array(antennas)

        ranges, costs, hops = self._paths(points("positions", positions, (worlds, count)))
        # The ranges and the costs are needed no more, so their arrays take the results.
        means = ranges
        variances = costs
        _budgets(self._law, self.path_loss.fading_var_db2, self._antennas, means, variances, hops)
        return Signal(means, variances, hops > 0)

    def _path(self, start: Sequence[float], end: Sequence[float]) -> tuple[float, float, int]:
        """The range in metres, the visibility cost and the number of relays."""
        return math.dist(start, end), 0.0, 0

    def _paths(self, positions: Floats) -> tuple[Floats, Floats, Ints]:
        """The same between all radios, each as (worlds, radios, radios)."""
        offsets = positions[:, :, None] - positions[:, None]
        ranges = np.sqrt((offsets * offsets).sum(axis=-1))
        return ranges, np.zeros(ranges.shape), np.zeros(ranges.shape, np.int64)


class RangeOnly(PowerLaw):
    """All of the transmit power arrives within `max_range_m`, and none beyond."""

    def __init__(self, max_range_m: float = PathLoss.max_range_m) -> None:
        super().__init__(PathLoss(l0_db=0, exponent=0, fading_var_db2=0, max_range_m=max_range_m))


class LogNormal(PowerLaw):
    """Log-distance path loss with normal fading in dB.

    Args:
        path_loss: the settings. As in SubT, `scaling_factor` plays no part.
    """

    def __init__(self, path_loss: PathLoss | None = None) -> None:
        settings = PathLoss().merged(path_loss)
        super().__init__(dataclasses.replace(settings, scaling_factor=1.0))


class Visibility(PowerLaw):
    """Path loss whose exponent grows with the cost of the way through tiles, and relays.

    Args:
        tiles: a `TileGraph` with centres, or `TileMaps` for a batch in which each world has its
            own. With those, calls for one pair and the relay methods concern the first world.
        path_loss: the settings; by default those of SubT's library.
    """

    _follows_tiles = True

    def __init__(self, tiles: TileGraph | TileMaps, path_loss: PathLoss | None = None) -> None:
        super().__init__(PathLoss().merged(path_loss))
        if isinstance(tiles, TileMaps):
            self.maps = tiles
            self._tile_ids = list(range(tiles.costs.shape[1]))
        else:
            self.maps = TileMaps(Arrays(), len(tiles.tiles))
            self.maps.set_graph(0, tiles.centre_array(), tiles.weight_array())
            self._tile_ids = list(tiles.tiles)

    def add_relay(self, position: ArrayLike) -> bool:
        """Start a breadcrumb. Only the first in a tile counts: returns whether this was it."""
        return self.maps.add_relay(0, as_position("a relay", position))

    def clear_relays(self) -> None:
        self.maps.clear_relays(0)

    def tile_at(self, position: ArrayLike) -> int:
        """The id of the tile with the nearest centre."""
        return self._tile_ids[self.maps.tile_at(0, as_position("a radio", position))]

    def route(self, start: ArrayLike, end: ArrayLike) -> Route:
        """The best route between two positions, as `TileMaps.route` chooses it."""
        route = self.maps.route(0, as_position("a radio", start), as_position("a radio", end))
        relays = tuple(self._tile_ids[tile] for tile in route.relays)
        return Route(route.cost, route.range, relays)

    def _path(self, start: Sequence[float], end: Sequence[float]) -> tuple[float, float, int]:
        route = self.maps.route(0, start, end)
        return route.range, route.cost, len(route.relays)

    def _paths(self, positions: Floats) -> tuple[Floats, Floats, Ints]:
        return self.maps.between(positions)


@kernel
def _loss_db(law: _Law, range_m: float, cost: float, hops: int) -> float:
    l0_db, exponent, _, max_range_m, scaling, range_per_hop_m, cost_to_exponent, cost_max = law
    if 0 < max_range_m < range_m or cost > cost_max or math.isnan(range_m):
        return np.inf
    # Under a metre the logarithm would turn loss into gain, without bound.
    scaled_range = max(scaling * (range_m + hops * range_per_hop_m), 1.0)
    return l0_db + 10 * (exponent + cost_to_exponent * cost) * math.log10(scaled_range)


@kernel
def _budgets(
    law: _Law, variance: float, antennas: Floats, ranges: Floats, costs: Floats, hops: Ints
) -> None:
    """Replace each range by the mean power, and each cost by the variance."""
    worlds, radios, _ = ranges.shape
    for world in range(worlds):
        for sender in range(radios):
            radiated_dbm = antennas[sender, _TX_POWER] + antennas[sender, _GAIN]
            for receiver in range(radios):
                pair = (world, sender, receiver)
                loss_db = np.inf
                if sender != receiver:
                    loss_db = _loss_db(law, ranges[pair], costs[pair], hops[pair])
                ranges[pair] = radiated_dbm + antennas[receiver, _GAIN] - loss_db
                costs[pair] = variance if loss_db < np.inf else 0.0
