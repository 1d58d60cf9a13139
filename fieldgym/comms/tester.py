"""SubT's link tester: numbered packets between every pair of radios, and what became of them."""

import collections
import dataclasses
import itertools
import struct
from collections.abc import Iterable
from typing import Any

from fieldgym.comms.broker import Broker, Client
from fieldgym.comms.channel import check_size
from fieldgym.comms.packets import Datagram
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

_NUMBER = struct.Struct("<Q")
_RATE_WINDOW = 4.0  # s over which rates are averaged
_TURN = 0.5  # s that a pair sends in a round robin, and that all then rest
_RATES = (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_SIZES = (_NUMBER.size, 16, 32, 64, 128, 256, 512, 1024, MTU)
_BURSTS = tuple(1 << power for power in range(10, 25))


@dataclasses.dataclass
class _Pair:
    source: str
    destination: str
    rate: float
    size: int
    sending: bool = True
    owed: float = 0.0  # packets that are due and not yet sent
    number: int = 0  # of the next packet

    def clear(self, ticks: int) -> None:
        self.first, self.received = self.number, 0
        self.rssi: float | None = None
        self.relayed = False
        self.latencies: collections.deque[float] = collections.deque(maxlen=100)
        self.traffic: collections.deque[list[int]] = collections.deque(
            maxlen=ticks
        )  # bytes out and in, by tick


class LinkTester:
    """Sends from each address to each later one, at `rate` Hz in packets of `size` bytes."""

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
        self.selected, self.burst, self.round_robin = 0, 1 << 20, False
        self._clients = {address: Client(broker, address) for address in addresses}
        self._pairs = {
            ends: _Pair(*ends, rate, size) for ends in itertools.combinations(self._clients, 2)
        }
        self._bursts: list[_Pair] = []
        for client in self._clients.values():
            client.bind(self._receive, PORT, broadcasts=False)
        self.press("R")

    def step(self) -> None:
        """Send what is due, and step the broker."""
        turn, resting = divmod(int((self.broker.time + 1e-9) / _TURN), 2)
        for row, pair in enumerate(self._pairs.values()):
            pair.traffic.append([0, 0])
            if pair.sending and not (
                self.round_robin and (resting or turn % len(self._pairs) != row)
            ):
                pair.owed += pair.rate * self.broker.clock.dt
                while pair.owed > 1 - 1e-9:
                    pair.owed -= 1
                    self._send(pair, pair.size)
        while self._bursts:
            pair = self._bursts.pop(0)
            for done in range(0, self.burst, MTU):
                self._send(pair, max(min(self.burst - done, MTU), _NUMBER.size))
        self.broker.step()

    def press(self, key: str) -> None:
        """Act on one of `KEYS`. Any other does nothing."""
        pairs = list(self._pairs.values())
        pair = pairs[self.selected]
        match key:
            case "j" | "k":
                self.selected = (self.selected + (1 if key == "j" else -1)) % len(pairs)
            case "s" | "S":
                sending = not pair.sending
                for each in pairs if key == "S" else [pair]:
                    each.sending = sending
            case "r" | "R":
                for each in pairs if key == "R" else [pair]:
                    each.clear(max(round(_RATE_WINDOW / self.broker.clock.dt), 1))
            case "g":
                self.round_robin = not self.round_robin
            case "+" | "-":
                pair.rate = _notch(_RATES, pair.rate, key == "+")
            case "]" | "[":
                pair.size = _notch(_SIZES, pair.size, key == "]")
            case "}" | "{":
                self.burst = _notch(_BURSTS, self.burst, key == "}")
            case "B":
                self._bursts.append(pair)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each pair. What has not been measured is `None`."""
        rows = []
        for pair in self._pairs.values():
            sent, seconds = (
                pair.number - pair.first,
                max(len(pair.traffic), 1) * self.broker.clock.dt,
            )
            tx, rx = (8e-3 * sum(tick[side] for tick in pair.traffic) / seconds for side in (0, 1))
            rows.append(
                {
                    "source": pair.source,
                    "destination": pair.destination,
                    "sent": sent,
                    "received": pair.received,
                    "share_received": pair.received / sent if sent else None,
                    "tx_kbps": round(tx, 6),
                    "rx_kbps": round(rx, 6),
                    "latency_ms": round(1e3 * sum(pair.latencies) / len(pair.latencies), 6)
                    if pair.received
                    else None,
                    "rssi_dbm": pair.rssi,
                    "relayed": pair.relayed,
                    "sending": pair.sending,
                    "rate_hz": pair.rate,
                    "size_bytes": pair.size,
                }
            )
        return rows

    def _send(self, pair: _Pair, size: int) -> None:
        self._clients[pair.source].send(
            _NUMBER.pack(pair.number).ljust(size, b"\0"), pair.destination, PORT
        )
        pair.number += 1
        pair.traffic[-1][0] += size

    def _receive(self, datagram: Datagram) -> None:
        pair = self._pairs[datagram.source, datagram.destination]
        if _NUMBER.unpack_from(datagram.data)[0] >= pair.first:  # or it was still queued at a reset
            pair.received += 1
            pair.traffic[-1][1] += len(datagram.data)
            pair.latencies.append(datagram.received - datagram.sent)
            pair.rssi, pair.relayed = datagram.rssi, datagram.rssi is None


def _notch(values: tuple[Any, ...], now: Any, up: bool) -> Any:
    if up:
        return next((value for value in values if value > now), now)
    return next((value for value in reversed(values) if value < now), now)
