"""SubT's link model for the packet API."""

import collections
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldgym.comms import channel
from fieldgym.comms.memory import Arrays
from fieldgym.comms.packets import Clock, Delivery, Packet, Station
from fieldgym.comms.rf import LogNormal, RFModel, Signal
from fieldgym.io.errors import InputError


class Link:
    """Capacity per radio on both sides, fading, bit errors and loss, over any RF model.

    A packet is charged to its sender once, whoever hears it, and each receiver gets draws of its own.

    Attributes:
        counts: how many packets were `"sent"` or dropped as `"over_capacity"`, and of their `"attempts"`
            at single receivers, how many were `"delivered"`.
    """

    def __init__(self, rf: RFModel | None = None, seed: int = 0) -> None:
        if rf is not None and not callable(rf):
            raise InputError(
                f"an RF model is a function of a sender and a receiver, got {rf!r:.80}"
            )
        self.rf = LogNormal() if rf is None else rf
        self.counts: collections.Counter[str] = collections.Counter()
        self._memory = Arrays(1, seed)
        self._waiting: list[Packet] = []

    def reset(self, seed: int | None = None) -> None:
        """Forget waiting packets and counts. Without a seed, the random stream runs on."""
        self._memory.reset(seed=seed)
        self._waiting.clear()
        self.counts.clear()

    def __call__(
        self, clock: Clock, stations: Mapping[str, Station], packets: Sequence[Packet]
    ) -> list[Delivery]:
        deliveries: list[Delivery] = []
        offered, self._waiting = [*self._waiting, *packets], []
        held: collections.Counter[str] = collections.Counter()
        for packet in offered:
            if (sender := stations.get(packet.source)) is None:
                continue
            sent, _, limits = _windows(sender, clock.dt)
            size = len(packet.data)
            # Behind a waiting packet even a small one waits, so that none overtakes.
            if not held[packet.source] and channel.charge(sent, clock.tick, size, limits[0]):
                self._send(clock, stations, packet, deliveries)
            elif held[packet.source] < sender.radio.queue and size <= limits[0]:
                held[packet.source] += 1
                self._waiting.append(packet)
            else:
                self.counts["over_capacity"] += 1
        self.counts["delivered"] += len(deliveries)
        return deliveries

    def _send(
        self,
        clock: Clock,
        stations: Mapping[str, Station],
        packet: Packet,
        deliveries: list[Delivery],
    ) -> None:
        sender, size, random = stations[packet.source], len(packet.data), self._memory.random.state
        receivers = [stations[address] for address in packet.receivers if address in stations]
        self.counts["sent"] += 1
        self.counts["attempts"] += len(receivers)
        for receiver in receivers:
            mean, variance, relayed = _checked(self.rf(sender, receiver))
            _, received, limits = _windows(receiver, clock.dt)
            rssi = channel.receive(mean, variance, size, received, clock.tick, limits, random, 0)
            if rssi > -math.inf:
                deliveries.append(Delivery(packet, receiver.address, None if relayed else rssi))


def _windows(
    station: Station, dt: float
) -> tuple[np.ndarray, np.ndarray, tuple[float, float, float]]:
    """A station's windows of sent and received bytes, and its limits."""
    memory = station.memory
    if memory.get("radio") is not station.radio:
        memory["radio"], memory["limits"] = station.radio, channel.limits(station.radio, dt)
        for name in ("sent", "received"):
            memory.setdefault(name, np.zeros(channel.window_size(dt), np.int64))
    return memory["sent"], memory["received"], memory["limits"]


def _checked(answer: Any) -> tuple[float, float, bool]:
    try:
        mean, variance, relayed = Signal(*answer)
        if mean < math.inf and 0 <= variance < math.inf:
            return float(mean), float(variance), bool(relayed)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"an RF model returns (mean in dBm, variance), with -inf as the mean of no link; got {answer!r:.80}"
    )
