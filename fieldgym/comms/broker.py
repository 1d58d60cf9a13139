"""The router of the packet API, and the client that each agent holds."""

import collections
import numbers
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, runtime_checkable

from fieldgym.comms import channel
from fieldgym.comms.link import Link
from fieldgym.comms.packets import (
    BEACON_PORT,
    BROADCAST,
    DEFAULT_PORT,
    INSTANT,
    MULTICAST,
    Clock,
    Datagram,
    Delivery,
    LinkModel,
    Packet,
    Resettable,
    Station,
    as_position,
)
from fieldgym.comms.radio import Radio
from fieldgym.comms.rf import PowerLaw
from fieldgym.io.errors import InputError, unknown

Callback = Callable[[Datagram], object]

_BEACON = b"hello"
_HIGHEST_PORT = 65535


class Neighbour(NamedTuple):
    """When a radio was last heard directly, in simulated seconds, and at how many dBm."""

    time: float
    rssi: float


@runtime_checkable
class _Proxy(Protocol):
    """A link model that hands attributes on to another, where `isinstance` cannot see them."""

    def __getattr__(self, name: str) -> Any: ...


class Broker:
    """Forwards packets in the order they were sent, in simulated time.

    Args:
        positions: a mapping or a function that gives an address's (x, y) or (x, y, z) in metres,
            or `None` while it has none.
        link: decides what arrives; by default `Link()`.
        radio: the settings of every client that has none of its own.
        dt: the seconds by which `step` advances the time.

    Attributes:
        counts: how many packets were `"forwarded"` to the link model, and how many were discarded
            because nobody listened (`"unbound"`) or their sender had `"no_position"`.
    """

    def __init__(
        self,
        positions: Mapping[str, Any] | Callable[[str], Any],
        link: LinkModel | None = None,
        radio: Radio | None = None,
        dt: float = 0.1,
    ) -> None:
        channel.check_dt(dt)
        if not (isinstance(positions, Mapping) or callable(positions)):
            raise InputError(
                f"positions must be a mapping or a function of an address, got {positions!r:.80}"
            )
        if isinstance(link, PowerLaw):
            raise InputError(f"{type(link).__name__} is an RF model: give the broker Link(model)")
        if link is not None and not callable(link):
            raise InputError(
                f"a link model is a function of a clock, stations and packets, got {link!r:.80}"
            )
        self.positions = positions
        self.link: LinkModel = Link() if link is None else link
        self.radio = Radio().merged(radio)
        self.clock = Clock(0, float(dt))
        self.counts: collections.Counter[str] = collections.Counter()
        self._clients: dict[str, Client] = {}
        # For each (destination, port), the callbacks by address in the order they were bound.
        self._listeners: dict[tuple[str, int], dict[str, Callback | None]] = {}
        # Each waiting packet's source, destination, port, payload and time of sending.
        self._outbox: list[tuple[str, str, int, bytes, float]] = []

    @property
    def time(self) -> float:
        """Simulated seconds since the last reset."""
        return self.clock.time

    @property
    def clients(self) -> dict[str, "Client"]:
        """The open clients, by address."""
        return dict(self._clients)

    def step(self) -> None:
        """Advance the clock, look up positions and deliver.

        What the callbacks send leaves in the next step.
        """
        stations = self._locate()
        self.clock = Clock(self.clock.tick + 1, self.clock.dt)
        now = self.time
        for client in self._clients.values():
            client._send_beacon_if_due(now)
        packets = self._empty_outbox(stations)
        deliveries = list(self.link(self.clock, stations, packets))
        for delivery in deliveries:
            self._deliver(delivery, now)

    def reset(self, seed: int | None = None) -> None:
        """Go back to time 0 with no packets, traffic or neighbours.

        Clients, bindings and the RF model stay.

        Args:
            seed: for the link model. Without one, its random stream runs on.
        """
        _reset_link(self.link, seed)
        self.clock = Clock(0, self.clock.dt)
        self._outbox.clear()
        self.counts.clear()
        for client in self._clients.values():
            client._forget()

    def _locate(self) -> dict[str, Station]:
        """The stations that have a position, moved to it."""
        look_up = self.positions.get if isinstance(self.positions, Mapping) else self.positions
        stations = {}
        for address, client in self._clients.items():
            position = look_up(address)
            if position is not None:
                client._station.position = as_position(address, position)
                stations[address] = client._station
        return stations

    def _empty_outbox(self, stations: Mapping[str, Station]) -> list[Packet]:
        """The packets that have a sender with a position, and someone to listen."""
        packets = []
        for source, destination, port, data, sent in self._outbox:
            listeners = self._listeners.get((destination, port), ())
            receivers = [address for address in listeners if address != source]
            if source not in stations:
                self.counts["no_position"] += 1
            elif not receivers:
                self.counts["unbound"] += 1
            else:
                packets.append(Packet(source, destination, port, data, sent, receivers))
        self._outbox = []
        self.counts["forwarded"] += len(packets)
        return packets

    def _deliver(self, delivery: Delivery, now: float) -> None:
        packet, receiver, rssi = delivery
        source, destination, port, data, sent, _ = packet
        # Looked up afresh, since a callback may have closed a client.
        listeners = self._listeners.get((destination, port), {})
        if receiver == source or receiver not in listeners:
            return
        if rssi is not None:
            self._clients[receiver]._neighbours[source] = Neighbour(now, rssi)
        callback = listeners[receiver]
        if callback is not None:
            callback(Datagram(source, destination, port, data, rssi, sent, now))


class Client:
    """An agent's radio. Nothing that it sends is sure to arrive, and it is not told what did.

    Args:
        broker: the router to join.
        address: a name that no other open client has.
        radio: its settings, or a dict of changes to the broker's.
    """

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
        # Every client hears beacons, though no callback is told of them.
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
        """Listen on a port.

        Args:
            callback: called with each `Datagram` that arrives.
            port: from 0 to 65535.
            multicast: listen for packets to the group, not for those to this address.
            broadcasts: also take the port's broadcasts, unless an earlier callback does.
        """
        self._require_open()
        _check_port(port)
        if not callable(callback):
            raise InputError(f"bind takes a function of one datagram, got {callback!r:.80}")
        listeners = self._broker._listeners
        destination = MULTICAST if multicast else self.address
        bound = listeners.setdefault((destination, port), {})
        if self.address in bound:
            raise InputError(f"{self.address} has bound port {port} already: choose another port")
        bound[self.address] = callback
        if broadcasts:
            audience = listeners.setdefault((BROADCAST, port), {})
            if audience.get(self.address) is None:
                audience[self.address] = callback

    def send(self, data: bytes, destination: str = BROADCAST, port: int = DEFAULT_PORT) -> None:
        """Hand a packet to the broker, which forwards it in its next step.

        Args:
            data: up to 1,500 bytes.
            destination: an address, `BROADCAST` or `MULTICAST`.
            port: the one that the receivers have bound.
        """
        self._require_open()
        _check_port(port)
        if not isinstance(data, bytes | bytearray | memoryview):
            raise InputError(
                f"a payload is bytes, got {type(data).__name__}: use .encode() or .tobytes()"
            )
        payload = bytes(data)
        channel.check_size(len(payload))
        broker = self._broker
        if destination not in (BROADCAST, MULTICAST) and destination not in broker._clients:
            raise unknown("address", destination, [*broker._clients, BROADCAST, MULTICAST])
        if destination == self.address:
            raise InputError(f"{self.address} cannot send to itself")
        broker._outbox.append((self.address, destination, port, payload, broker.time))

    def start_beacons(self, period: float = 1.0) -> None:
        """Broadcast 5 bytes at the next step and then every `period` simulated seconds."""
        if not isinstance(period, numbers.Real) or not float(period) > 0:
            raise InputError(f"the period of beacons must be above 0 s, got {period!r}")
        self._beacon_period = period
        self._next_beacon = 0.0

    def stop_beacons(self) -> None:
        """Send no more beacons."""
        self._beacon_period = None

    def close(self) -> None:
        """Give up the address and every binding."""
        if not self._is_open():
            return
        broker = self._broker
        del broker._clients[self.address]
        for endpoint, listeners in list(broker._listeners.items()):
            listeners.pop(self.address, None)
            if not listeners:
                del broker._listeners[endpoint]

    def _forget(self) -> None:
        self._station.memory.clear()
        self._neighbours.clear()
        self._next_beacon = 0.0

    def _send_beacon_if_due(self, now: float) -> None:
        if self._beacon_period is None or now < self._next_beacon - INSTANT:
            return
        was_due = self._next_beacon or now
        self._next_beacon = was_due + self._beacon_period
        self.send(_BEACON, BROADCAST, BEACON_PORT)

    def _is_open(self) -> bool:
        return self._broker._clients.get(self.address) is self

    def _require_open(self) -> None:
        if not self._is_open():
            raise InputError(f"the client of {self.address!r} is closed: make a new one")


def _reset_link(link: LinkModel, seed: int | None) -> None:
    if isinstance(link, Resettable):
        link.reset(seed)
    elif isinstance(link, _Proxy):
        try:
            reset = link.reset
        except AttributeError:  # it stands for a link model that has no state
            return
        reset(seed)


def _check_port(port: int) -> None:
    if not isinstance(port, numbers.Integral) or not 0 <= int(port) <= _HIGHEST_PORT:
        raise InputError(f"a port is a whole number from 0 to {_HIGHEST_PORT}, got {port!r}")
