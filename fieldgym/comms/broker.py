"""The router of the packet API, and the client that each agent holds."""

import collections
import numbers
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from fieldgym.comms import channel
from fieldgym.comms.link import Link
from fieldgym.comms.packets import (
    BEACON_PORT,
    BROADCAST,
    DEFAULT_PORT,
    MULTICAST,
    Clock,
    Datagram,
    LinkModel,
    Packet,
    Station,
    as_position,
)
from fieldgym.comms.radio import Radio
from fieldgym.io.errors import InputError, unknown

Callback = Callable[[Datagram], object]

_BEACON = b"hello"


class Neighbour(NamedTuple):
    """When a radio was last heard directly, in simulated seconds, and at how many dBm."""

    time: float
    rssi: float


class Broker:
    """Forwards packets in the order they were sent, in simulated time that `step` advances by `dt`.

    `positions` is a mapping or a function that gives an address's (x, y) or (x, y, z), or `None` while it has
    none. `radio` holds the settings of every client that has none of its own.

    Attributes:
        counts: how many packets were `"forwarded"` to the link model, and how many were discarded because
            nobody listened (`"unbound"`) or their sender had `"no_position"`.
    """

    def __init__(
        self,
        positions: Mapping[str, Any] | Callable[[str], Any],
        link: LinkModel | None = None,
        radio: Radio | None = None,
        dt: float = 0.1,
    ) -> None:
        channel.window_size(dt)
        if not (isinstance(positions, Mapping) or callable(positions)):
            raise InputError(
                f"positions must be a mapping or a function of an address, got {positions!r:.80}"
            )
        if hasattr(link, "batch") and not isinstance(link, Link):
            raise InputError(f"{type(link).__name__} is an RF model: give the broker Link(model)")
        self.positions = positions
        self.link = Link() if link is None else link
        self.radio = Radio().merged(radio)
        self.clock = Clock(0, float(dt))
        self.counts: collections.Counter[str] = collections.Counter()
        self._clients: dict[str, Client] = {}
        # For each (destination, port), the callbacks by address in the order they were bound.
        self._listeners: dict[tuple[str, int], dict[str, Callback | None]] = {}
        self._outbox: list[tuple[str, str, int, bytes, float]] = []

    @property
    def time(self) -> float:
        return self.clock.time

    @property
    def clients(self) -> dict[str, "Client"]:
        return dict(self._clients)

    def step(self) -> None:
        """Advance the clock, look up positions and deliver. What callbacks send leaves in the next step."""
        stations = self._locate()
        clock = self.clock = Clock(self.clock.tick + 1, self.clock.dt)
        for client in self._clients.values():
            client._beacon(clock)
        outbox, self._outbox = self._outbox, []
        packets = []
        for source, destination, port, data, sent in outbox:
            receivers = [
                each for each in self._listeners.get((destination, port), ()) if each != source
            ]
            if source not in stations or not receivers:
                self.counts["unbound" if source in stations else "no_position"] += 1
            else:
                packets.append(Packet(source, destination, port, data, sent, receivers))
        self.counts["forwarded"] += len(packets)
        for packet, receiver, rssi in list(self.link(clock, stations, packets)):
            # Looked up afresh, since a callback may have closed a client.
            listeners = self._listeners.get((packet.destination, packet.port), {})
            if receiver == packet.source or receiver not in listeners:
                continue
            if rssi is not None:
                self._clients[receiver]._neighbours[packet.source] = Neighbour(clock.time, rssi)
            if (callback := listeners[receiver]) is not None:
                callback(Datagram(*packet[:4], rssi, packet.sent, clock.time))

    def reset(self, seed: int | None = None) -> None:
        """Go back to time 0 with no packets, traffic or neighbours. Clients, bindings and the RF model stay."""
        if hasattr(self.link, "reset"):
            self.link.reset(seed)
        self.clock = Clock(0, self.clock.dt)
        self._outbox.clear()
        self.counts.clear()
        for client in self._clients.values():
            client._station.memory.clear()
            client._neighbours.clear()
            client._next_beacon = 0.0

    def _locate(self) -> dict[str, Station]:
        look_up = self.positions.get if isinstance(self.positions, Mapping) else self.positions
        stations = {}
        for address, client in self._clients.items():
            if (position := look_up(address)) is not None:
                client._station.position = as_position(address, position)
                stations[address] = client._station
        return stations


class Client:
    """An agent's radio. Nothing that it sends is sure to arrive, and it is not told what did."""

    def __init__(
        self, broker: Broker, address: str, radio: Radio | Mapping[str, Any] | None = None
    ) -> None:
        if not isinstance(address, str) or address in ("", BROADCAST, MULTICAST):
            raise InputError(
                f"an address is a name other than {BROADCAST!r} and {MULTICAST!r}, got {address!r}"
            )
        if address in broker._clients:
            raise InputError(
                f"the address {address!r} is taken: close its client, or choose another"
            )
        self.address = address
        self._broker = broker
        self._station = Station((0.0, 0.0, 0.0), broker.radio.merged(radio), address)
        self._neighbours: dict[str, Neighbour] = {}
        self._beacon_period: float | None = None
        self._next_beacon = 0.0
        broker._clients[address] = self
        broker._listeners.setdefault((BROADCAST, BEACON_PORT), {})[address] = None

    @property
    def radio(self) -> Radio:
        """This address's settings. Assign a `Radio`, or a dict of changes, at any time."""
        return self._station.radio

    @radio.setter
    def radio(self, settings: Radio | Mapping[str, Any]) -> None:
        self._station.radio = self._station.radio.merged(settings)

    @property
    def neighbours(self) -> dict[str, Neighbour]:
        """Every radio that was ever heard without a relay, on any bound port."""
        return dict(self._neighbours)

    def bind(
        self,
        callback: Callback,
        port: int = DEFAULT_PORT,
        *,
        multicast: bool = False,
        broadcasts: bool = True,
    ) -> None:
        """Call `callback` for packets to this address, or with `multicast` to the group, on a port.

        The port's first callback also gets its broadcasts, unless it declines them.
        """
        self._require_open()
        _check_port(port)
        if not callable(callback):
            raise InputError(f"bind takes a function of one datagram, got {callback!r:.80}")
        listeners = self._broker._listeners
        bound = listeners.setdefault((MULTICAST if multicast else self.address, port), {})
        if self.address in bound:
            raise InputError(f"{self.address} has bound port {port} already: choose another port")
        bound[self.address] = callback
        if broadcasts and listeners.setdefault((BROADCAST, port), {}).get(self.address) is None:
            listeners[BROADCAST, port][self.address] = callback

    def send(self, data: bytes, destination: str = BROADCAST, port: int = DEFAULT_PORT) -> None:
        """Hand up to 1,500 bytes to the broker, for an address, `BROADCAST` or `MULTICAST`."""
        self._require_open()
        _check_port(port)
        if not isinstance(data, bytes | bytearray | memoryview):
            raise InputError(
                f"a payload is bytes, got {type(data).__name__}: use .encode() or .tobytes()"
            )
        payload, broker = bytes(data), self._broker
        channel.check_size(len(payload))
        if destination not in (BROADCAST, MULTICAST) and destination not in broker._clients:
            raise unknown("address", destination, [*broker._clients, BROADCAST, MULTICAST])
        if destination == self.address:
            raise InputError(f"{self.address} cannot send to itself")
        broker._outbox.append((self.address, destination, port, payload, broker.time))

    def start_beacons(self, period: float = 1.0) -> None:
        """Broadcast 5 bytes at the next step and then every `period` simulated seconds."""
        if not isinstance(period, numbers.Real) or not float(period) > 0:
            raise InputError(f"the period of beacons must be above 0 s, got {period!r}")
        self._beacon_period, self._next_beacon = period, 0.0

    def stop_beacons(self) -> None:
        self._beacon_period = None

    def close(self) -> None:
        """Give up the address and every binding."""
        broker = self._broker
        if broker._clients.get(self.address) is self:
            del broker._clients[self.address]
            for endpoint, listeners in list(broker._listeners.items()):
                listeners.pop(self.address, None)
                if not listeners:
                    del broker._listeners[endpoint]

    def _beacon(self, clock: Clock) -> None:
        if self._beacon_period is not None and clock.time >= self._next_beacon - 1e-9:
            self._next_beacon = (self._next_beacon or clock.time) + self._beacon_period
            self.send(_BEACON, BROADCAST, BEACON_PORT)

    def _require_open(self) -> None:
        if self._broker._clients.get(self.address) is not self:
            raise InputError(f"the client of {self.address!r} is closed: make a new one")


def _check_port(port: int) -> None:
    if not isinstance(port, numbers.Integral) or not 0 <= int(port) <= 65535:
        raise InputError(f"a port is a whole number from 0 to 65535, got {port!r}")
