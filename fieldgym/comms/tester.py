"""SubT's link tester: numbered packets between every pair of radios, and what became of them."""

import collections
import dataclasses
import itertools
import struct
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from fieldgym.comms.broker import Broker, Client
from fieldgym.comms.channel import check_size
from fieldgym.comms.packets import INSTANT, Datagram
from fieldgym.comms.radio import MTU
from fieldgym.io.errors import InputError

PORT = 4200
KEYS = {
    "j k": "select",
    "s S": "sending of one, all",
    "g": "round robin",
    "r R": "reset one, all",
    "+ -": "rate",
    "] [": "size",
    "B": "burst",
    "} {": "burst size",
    "q": "quit",
}

_NUMBER = struct.Struct("<Q")  # with which a packet begins
_RATE_WINDOW = 4.0  # s over which rates are averaged
_LATENCY_WINDOW = 100  # packets over which the latency is averaged
_TURN = 0.5  # s that a pair sends in a round robin, and that all then rest
_DIGITS = 6  # after the point, in a row's figures
_KBIT_PER_BYTE = 8e-3
_ALMOST_ONE = 1 - 1e-9  # packet, so that rounding delays none by a tick

# The values through which the keys step.
_RATES = (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)  # Hz
_SIZES = (_NUMBER.size, 16, 32, 64, 128, 256, 512, 1024, MTU)  # bytes
_BURSTS = tuple(2**power for power in range(10, 25))  # bytes
_FIRST_BURST = 2**20

_Number = TypeVar("_Number", int, float)


class _Record:
    """What became of one pair's packets since its last reset.

    Attributes:
        first_number: that of the first packet which counts.
        bytes_sent, bytes_received: for each of the latest ticks.
        latencies: of the latest packets, in seconds.
        rssi, relayed: of the latest packet.
    """

    def __init__(self, first_number: int, dt: float) -> None:
        ticks = max(round(_RATE_WINDOW / dt), 1)
        self.first_number = first_number
        self.received = 0
        self.bytes_sent: collections.deque[int] = collections.deque(maxlen=ticks)
        self.bytes_received: collections.deque[int] = collections.deque(maxlen=ticks)
        self.latencies: collections.deque[float] = collections.deque(maxlen=_LATENCY_WINDOW)
        self.rssi: float | None = None
        self.relayed = False


@dataclasses.dataclass
class _Pair:
    source: str
    destination: str
    rate: float  # Hz
    size: int  # bytes
    record: _Record
    sending: bool = True
    owed: float = 0.0  # packets that are due and not yet sent
    next_number: int = 0


class LinkTester:
    """Sends from each address to each later one.

    Args:
        broker: the router, which `step` advances.
        addresses: for which it makes clients.
        rate: each pair's packets a second, at first.
        size: their bytes, at first.

    Attributes:
        selected: the row of the pair on which the keys act.
        burst: the bytes in a burst.
        round_robin: whether the pairs take turns.
    """

    def __init__(
        self, broker: Broker, addresses: Iterable[str], rate: float = 5.0, size: int = 1024
    ) -> None:
        check_size(size)
        if size < _NUMBER.size:
            raise InputError(
                f"a test packet needs {_NUMBER.size} bytes for its number, got a size of {size}"
            )
        if not 0 < rate <= _RATES[-1]:
            raise InputError(f"the rate must be above 0 and at most {_RATES[-1]} Hz, got {rate:g}")
        self.broker = broker
        self.selected = 0
        self.burst = _FIRST_BURST
        self.round_robin = False
        self._clients = {address: Client(broker, address) for address in addresses}
        for client in self._clients.values():
            client.bind(self._receive, PORT, broadcasts=False)
        self._pairs: dict[tuple[str, str], _Pair] = {}
        for source, destination in itertools.combinations(self._clients, 2):
            record = _Record(0, broker.clock.dt)
            self._pairs[source, destination] = _Pair(source, destination, rate, size, record)
        self._bursting: list[_Pair] = []

    def step(self) -> None:
        """Send what is due, and step the broker."""
        for row, pair in enumerate(self._pairs.values()):
            pair.record.bytes_sent.append(0)
            pair.record.bytes_received.append(0)
            if pair.sending and self._has_turn(row):
                pair.owed += pair.rate * self.broker.clock.dt
                while pair.owed > _ALMOST_ONE:
                    pair.owed -= 1
                    self._send(pair, pair.size)
        for pair in self._bursting:
            self._send_burst(pair)
        self._bursting.clear()
        self.broker.step()

    def press(self, key: str) -> None:
        """Act on one of `KEYS`. Any other does nothing."""
        pairs = list(self._pairs.values())
        selected = pairs[self.selected]
        affected = pairs if key.isupper() else [selected]
        match key:
            case "j":
                self.selected = (self.selected + 1) % len(pairs)
            case "k":
                self.selected = (self.selected - 1) % len(pairs)
            case "s" | "S":
                sending = not selected.sending
                for pair in affected:
                    pair.sending = sending
            case "r" | "R":
                for pair in affected:
                    pair.record = _Record(pair.next_number, self.broker.clock.dt)
            case "g":
                self.round_robin = not self.round_robin
            case "+" | "-":
                selected.rate = _next_value(_RATES, selected.rate, up=key == "+")
            case "]" | "[":
                selected.size = _next_value(_SIZES, selected.size, up=key == "]")
            case "}" | "{":
                self.burst = _next_value(_BURSTS, self.burst, up=key == "}")
            case "B":
                self._bursting.append(selected)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each pair. What has not been measured is `None`."""
        return [self._row(pair) for pair in self._pairs.values()]

    def _row(self, pair: _Pair) -> dict[str, Any]:
        record = pair.record
        sent = pair.next_number - record.first_number
        seconds = max(len(record.bytes_sent), 1) * self.broker.clock.dt
        tx_kbps = _KBIT_PER_BYTE * sum(record.bytes_sent) / seconds
        rx_kbps = _KBIT_PER_BYTE * sum(record.bytes_received) / seconds
        latency_ms = None
        if record.latencies:
            latency_ms = round(1e3 * sum(record.latencies) / len(record.latencies), _DIGITS)
        return {
            "source": pair.source,
            "destination": pair.destination,
            "sent": sent,
            "received": record.received,
            "share_received": record.received / sent if sent else None,
            "tx_kbps": round(tx_kbps, _DIGITS),
            "rx_kbps": round(rx_kbps, _DIGITS),
            "latency_ms": latency_ms,
            "rssi_dbm": record.rssi,
            "relayed": record.relayed,
            "sending": pair.sending,
            "rate_hz": pair.rate,
            "size_bytes": pair.size,
        }

    def _has_turn(self, row: int) -> bool:
        if not self.round_robin:
            return True
        period = int((self.broker.time + INSTANT) / _TURN)
        turn, is_resting = divmod(period, 2)
        return not is_resting and turn % len(self._pairs) == row

    def _send_burst(self, pair: _Pair) -> None:
        for remaining in range(self.burst, 0, -MTU):
            self._send(pair, max(min(remaining, MTU), _NUMBER.size))

    def _send(self, pair: _Pair, size: int) -> None:
        payload = _NUMBER.pack(pair.next_number).ljust(size, b"\0")
        self._clients[pair.source].send(payload, pair.destination, PORT)
        pair.next_number += 1
        pair.record.bytes_sent[-1] += size

    def _receive(self, datagram: Datagram) -> None:
        record = self._pairs[datagram.source, datagram.destination].record
        (number,) = _NUMBER.unpack_from(datagram.data)
        if number < record.first_number:  # it was still queued at a reset
            return
        record.received += 1
        record.bytes_received[-1] += len(datagram.data)
        record.latencies.append(datagram.received - datagram.sent)
        record.rssi = datagram.rssi
        record.relayed = datagram.rssi is None


def _next_value(values: Sequence[_Number], present: _Number, up: bool) -> _Number:
    """The nearest of `values` above or below the present one, which stays if there is none."""
    if up:
        return min((value for value in values if value > present), default=present)
    return max((value for value in values if value < present), default=present)
