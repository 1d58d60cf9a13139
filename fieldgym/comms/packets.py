"""The records that pass between the layers of the packet API."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from fieldgym.comms.radio import Radio
from fieldgym.io.errors import InputError

BROADCAST, MULTICAST = "broadcast", "multicast"
DEFAULT_PORT, BEACON_PORT = 4100, 4000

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
    """A radio at a place. A link model may keep what it needs to know about this radio in `memory`."""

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
    """A link model's word that a packet has arrived. A relayed packet has no `rssi`."""

    packet: Packet
    receiver: str
    rssi: float | None = None


class Datagram(NamedTuple):
    """What a callback gets. `sent` and `received` are simulated seconds; `rssi` is `None` if it was relayed."""

    source: str
    destination: str
    port: int
    data: bytes
    rssi: float | None
    sent: float
    received: float


#: A link model is called once a tick with the stations that have a position and with the new packets, in
#: order. It returns what arrives in this tick, and may hold packets back for a later one.
LinkModel = Callable[[Clock, Mapping[str, Station], Sequence[Packet]], Iterable[Delivery]]


def as_position(owner: str, values: Any) -> Position:
    """(x, y, z) from two or three finite numbers."""
    try:
        numbers = [float(each) for each in values]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) not in (2, 3) or not all(map(math.isfinite, numbers)):
        raise InputError(
            f"the position of {owner} must be 2 or 3 finite numbers, got {values!r:.80}"
        )
    return numbers[0], numbers[1], numbers[2] if len(numbers) == 3 else 0.0
