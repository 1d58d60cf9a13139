"""The records that pass between the layers of the packet API, and what a link model offers."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from fieldgym.comms.radio import Radio
from fieldgym.io.errors import InputError

#: The destination of a packet for everyone.
BROADCAST = "broadcast"
#: The destination of a packet for those who have joined the group.
MULTICAST = "multicast"
DEFAULT_PORT = 4100
BEACON_PORT = 4000

#: Seconds. Instants that are nearer than this count as one.
INSTANT = 1e-9

#: (x, y, z) in metres.
Position = tuple[float, float, float]


class Clock(NamedTuple):
    """Simulated time, counted in whole ticks of `dt` seconds."""

    tick: int
    dt: float

    @property
    def time(self) -> float:
        return self.tick * self.dt


@dataclasses.dataclass
class Station:
    """A radio at a place.

    Attributes:
        position: (x, y, z) in metres.
        radio: its settings.
        address: that of its client.
        memory: where a link model may keep what it needs to know about this radio.
    """

    position: Position
    radio: Radio = dataclasses.field(default_factory=Radio)
    address: str = ""
    memory: dict[str, Any] = dataclasses.field(default_factory=dict, repr=False)


class Packet(NamedTuple):
    """What a link model is given to send: `receivers` are the addresses that listen for it."""

    source: str
    destination: str
    port: int
    data: bytes
    sent: float
    receivers: Sequence[str]


class Delivery(NamedTuple):
    """A link model's word that a packet has arrived.

    Attributes:
        packet: one of those that it was given.
        receiver: the address at which it has arrived.
        rssi: the received power in dBm. A relayed packet has none.
    """

    packet: Packet
    receiver: str
    rssi: float | None = None


class Datagram(NamedTuple):
    """What a callback gets.

    Attributes:
        source: the address of its sender.
        destination: the address that it was sent to, `BROADCAST` or `MULTICAST`.
        port: the one that it was sent to.
        data: its payload.
        rssi: the received power in dBm, or `None` if the packet was relayed.
        sent, received: simulated seconds.
    """

    source: str
    destination: str
    port: int
    data: bytes
    rssi: float | None
    sent: float
    received: float


class LinkModel(Protocol):
    """Decides what arrives. A plain function will do."""

    def __call__(
        self, clock: Clock, stations: Mapping[str, Station], packets: Sequence[Packet], /
    ) -> Iterable[Delivery]:
        """What arrives in this tick. Packets may be held back for a later one.

        Args:
            clock: the tick. There is one call for each.
            stations: those that have a position, by address.
            packets: the new ones, in the order of sending.
        """


@runtime_checkable
class Resettable(Protocol):
    """A link model that has state of its own, which the broker's reset must clear."""

    def reset(self, seed: int | None, /) -> None: ...


def as_position(owner: str, values: Any) -> Position:
    """(x, y, z) from two or three finite numbers. `owner` is named in the error."""
    try:
        coordinates = [float(each) for each in values]
    except (TypeError, ValueError, OverflowError):
        coordinates = []
    if len(coordinates) == 2:
        coordinates.append(0.0)
    if len(coordinates) != 3 or not all(map(math.isfinite, coordinates)):
        raise InputError(
            f"the position of {owner} must be 2 or 3 finite numbers, got {values!r:.80}"
        )
    x, y, z = coordinates
    return x, y, z
