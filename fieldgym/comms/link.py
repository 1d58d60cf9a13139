"""SubT's link model for the packet API."""

import collections
import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldgym.comms import channel
from fieldgym.comms.memory import Arrays
from fieldgym.comms.packets import Clock, Delivery, Packet, Station
from fieldgym.comms.radio import Radio
from fieldgym.comms.rf import LogNormal, RFModel, Signal
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Ints


@dataclasses.dataclass
class _Traffic:
    """A station's windows of the last second's bytes, and the limits that its radio sets."""

    radio: Radio
    limits: channel.Limits
    sent: Ints
    received: Ints


class Link:
    """Capacity per radio on both sides, fading, bit errors and loss, over any RF model.

    A packet is charged to its sender once, whoever hears it. Each receiver gets draws of its own.

    Args:
        rf: gives the signal from a sender at a receiver; by default `LogNormal()`.
        seed: of the fading and the losses.

    Attributes:
        counts: how many packets were `"sent"` or dropped as `"over_capacity"`, and of their
            `"attempts"` at single receivers, how many were `"delivered"`.
    """

    def __init__(self, rf: RFModel | None = None, seed: int = 0) -> None:
        if rf is not None and not callable(rf):
            raise InputError(
                f"an RF model is a function of a sender and a receiver, got {rf!r:.80}"
            )
        self.rf = LogNormal() if rf is None else rf
        self.seed = seed
        self.counts: collections.Counter[str] = collections.Counter()
        self._memory = Arrays(1, seed)
        self._waiting: list[Packet] = []

    def reset(self, seed: int | None = None) -> None:
        """Forget waiting packets and counts. Without a `seed`, the random stream runs on."""
        self._memory.reset(seed=seed)
        self._waiting.clear()
        self.counts.clear()

    def __call__(
        self, clock: Clock, stations: Mapping[str, Station], packets: Sequence[Packet]
    ) -> list[Delivery]:
        offered = [*self._waiting, *packets]
        self._waiting = []
        queued: collections.Counter[str] = collections.Counter()
        deliveries: list[Delivery] = []
        for packet in offered:
            sender = stations.get(packet.source)
            if sender is None:
                continue
            traffic = _traffic(sender, clock.dt)
            window_bytes = traffic.limits[channel.WINDOW_BYTES]
            size = len(packet.data)
            ahead = queued[packet.source]
            # Behind a waiting packet even a small one waits, so that none overtakes.
            if not ahead and channel.charge(traffic.sent, clock.tick, size, window_bytes):
                deliveries += self._send(clock, stations, packet)
            elif ahead < sender.radio.queue and size <= window_bytes:
                queued[packet.source] += 1
                self._waiting.append(packet)
            else:
                self.counts["over_capacity"] += 1
        self.counts["delivered"] += len(deliveries)
        return deliveries

    def _send(
        self, clock: Clock, stations: Mapping[str, Station], packet: Packet
    ) -> list[Delivery]:
        """Make one attempt at each receiver."""
        sender = stations[packet.source]
        receivers = [stations[address] for address in packet.receivers if address in stations]
        size = len(packet.data)
        random = self._memory.random.state
        self.counts["sent"] += 1
        self.counts["attempts"] += len(receivers)

        deliveries = []
        for receiver in receivers:
            mean, variance, relayed = _checked_signal(self.rf(sender, receiver))
            traffic = _traffic(receiver, clock.dt)
            rssi = channel.receive(
                mean, variance, size, traffic.received, clock.tick, traffic.limits, random, 0
            )
            if rssi > -math.inf:
                deliveries.append(Delivery(packet, receiver.address, None if relayed else rssi))
        return deliveries


def _traffic(station: Station, dt: float) -> _Traffic:
    """The record that a station's memory holds, brought up to date with its radio."""
    traffic = station.memory.get("traffic")
    if traffic is None:
        sent, received = np.zeros((2, channel.window_size(dt)), np.int64)
        traffic = _Traffic(station.radio, channel.limits(station.radio, dt), sent, received)
        station.memory["traffic"] = traffic
    elif traffic.radio is not station.radio:
        traffic.radio = station.radio
        traffic.limits = channel.limits(station.radio, dt)
    return traffic


def _checked_signal(answer: Any) -> tuple[float, float, bool]:
    """The mean, the variance and the relayed flag, from what a user's RF model returned."""
    try:
        mean, variance, relayed = Signal(*answer)
        if mean < math.inf and 0 <= variance < math.inf:
            return float(mean), float(variance), bool(relayed)
    except (TypeError, ValueError):
        pass
    raise InputError(
        "an RF model returns (mean in dBm, variance), with -inf as the mean of no link; "
        f"got {answer!r:.80}"
    )
