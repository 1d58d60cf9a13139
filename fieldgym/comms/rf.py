"""RF models: the mean and variance of the power that one radio receives from another."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.comms.graph import TileGraph
from fieldgym.comms.memory import Arrays, Memory, points, require_room
from fieldgym.comms.packets import Station, as_position
from fieldgym.comms.radio import PathLoss, Radio, require_radios
from fieldgym.comms.routes import Route, TileMaps
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.kernels import kernel

_FADING_VARIANCE = 2  # a column of a law, which holds the fields of a `PathLoss` in their order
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
        self.path_loss = self._heeded(path_loss)
        self._law = self._law_of(path_loss)
        # The radios of the last batch, and their antennas.
        self._radios: tuple[Radio, ...] = ()
        self._antennas: Floats = np.empty((0, 2))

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
            self._antennas = _antennas_of(radios)

        places = points("positions", positions, (worlds, count))
        return self._signals(self._law[None], self._antennas[None], places)

    @classmethod
    def _heeded(cls, path_loss: PathLoss) -> PathLoss:
        """The settings as this model takes them."""
        return path_loss

    @classmethod
    @functools.lru_cache(maxsize=16)  # most episodes start with the settings of the one before
    def _law_of(cls, path_loss: PathLoss) -> Floats:
        return np.array(dataclasses.astuple(cls._heeded(path_loss)), float)

    def _signals(self, laws: Floats, antennas: Floats, positions: Floats) -> Signal:
        """`laws` and `antennas` have a row for each world, or one row for all."""
        ranges, costs, hops = self._paths(positions)
        # The ranges and the costs are needed no more, so their arrays take the results.
        means = ranges
        variances = costs
        _budgets(laws, antennas, means, variances, hops)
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
        super().__init__(PathLoss().merged(path_loss))

    @classmethod
    def _heeded(cls, path_loss: PathLoss) -> PathLoss:
        return dataclasses.replace(path_loss, scaling_factor=1.0)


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
        """Start a relay at `position` (m). Returns whether it counts, as the first in its tile."""
        return self.maps.add_relay(0, as_position("a relay", position))

    def clear_relays(self) -> None:
        """Remove all relays."""
        self.maps.clear_relays(0)

    def tile_at(self, position: ArrayLike) -> int:
        """The id of the tile with the nearest centre."""
        return self._tile_ids[self.maps.tile_at(0, as_position("a radio", position))]

    def route(self, start: ArrayLike, end: ArrayLike) -> Route:
        """The best route from `start` to `end` (m), as `TileMaps.route` chooses it."""
        route = self.maps.route(0, as_position("a radio", start), as_position("a radio", end))
        relays = tuple(self._tile_ids[tile] for tile in route.relays)
        return Route(route.cost, route.range, relays)

    def _path(self, start: Sequence[float], end: Sequence[float]) -> tuple[float, float, int]:
        route = self.maps.route(0, start, end)
        return route.range, route.cost, len(route.relays)

    def _paths(self, positions: Floats) -> tuple[Floats, Floats, Ints]:
        return self.maps.between(positions)


class BatchRF:
    """An RF model over worlds that can each have a path loss and antennas of their own.

    Args:
        worlds: where it keeps its state: a task's `worlds`, or `Arrays`.
        model: a `LogNormal` or a `Visibility`, whose path loss each world has after a reset.
        radios: likewise, the settings of each radio of a world.
    """

    def __init__(self, worlds: Memory, model: PowerLaw, radios: Sequence[Radio]) -> None:
        count = len(radios)
        require_room(
            f"the signals of {count} radios in {worlds.count} world(s)",
            (worlds.count, count, count),
            "use fewer radios or worlds",
        )
        self._model = model
        self._laws = worlds.array("rf_laws", model._law.shape, fill=model._law)
        self._antennas = worlds.array("rf_antennas", (count, 2), fill=_antennas_of(radios))

    def tune(self, ids: ArrayLike, path_loss: PathLoss, radios: Sequence[Radio]) -> None:
        """Give some worlds settings of their own, until their next reset.

        Args:
            ids: the indices of the worlds.
            path_loss: their path loss.
            radios: the settings of each of their radios, of which power and gain count here.
        """
        require_radios(radios, self._antennas.shape[1])
        chosen = np.atleast_1d(ids)
        self._laws[chosen] = self._model._law_of(path_loss)
        self._antennas[chosen] = _antennas_of(radios)

    def signal(self, positions: ArrayLike) -> Signal:
        """The signals between all radios at `positions` (worlds, radios, 2 or 3), in metres."""
        places = points("positions", positions, self._antennas.shape[:2])
        return self._model._signals(self._laws, self._antennas, places)


def _antennas_of(radios: Sequence[Radio]) -> Floats:
    """(radios, 2)."""
    antennas = [(radio.tx_power_dbm, radio.antenna_gain_dbi) for radio in radios]
    return np.array(antennas, float).reshape(-1, 2)


@kernel
def _loss_db(law: Floats, range_m: float, cost: float, hops: int) -> float:
    l0_db, exponent, _, max_range_m, scaling, range_per_hop_m, cost_to_exponent, cost_max = law
    if 0 < max_range_m < range_m or cost > cost_max or math.isnan(range_m):
        return np.inf
    # Under a metre the logarithm would turn loss into gain, without bound.
    scaled_range = max(scaling * (range_m + hops * range_per_hop_m), 1.0)
    return l0_db + 10 * (exponent + cost_to_exponent * cost) * math.log10(scaled_range)


@kernel
def _budgets(laws: Floats, all_antennas: Floats, ranges: Floats, costs: Floats, hops: Ints) -> None:
    """Replace each range by the mean power, and each cost by the variance."""
    worlds, radios, _ = ranges.shape
    for world in range(worlds):
        law = laws[world % len(laws)]
        antennas = all_antennas[world % len(all_antennas)]
        for sender in range(radios):
            radiated_dbm = antennas[sender, _TX_POWER] + antennas[sender, _GAIN]
            for receiver in range(radios):
                pair = (world, sender, receiver)
                loss_db = np.inf
                if sender != receiver:
                    loss_db = _loss_db(law, ranges[pair], costs[pair], hops[pair])
                ranges[pair] = radiated_dbm + antennas[receiver, _GAIN] - loss_db
                costs[pair] = law[_FADING_VARIANCE] if loss_db < np.inf else 0.0
