"""The acoustic link model for the packet API."""

import collections
import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fieldgym.comms.acoustic.modem import Modem, decode, sonar_law
from fieldgym.comms.memory import Arrays
from fieldgym.comms.packets import INSTANT, Clock, Delivery, Packet, Position, Station


class _Wave(NamedTuple):
    """A packet in the water, whose first bit left `origin` at the time `start`."""

    packet: Packet
    origin: Position
    start: float


class _Arrival(NamedTuple):
    """A wavefront that has reached a receiver."""

    time: float
    range_m: float
    packet: Packet


class _Reception(NamedTuple):
    """A decodable packet, with the times at which its first and last bits arrive."""

    delivery: Delivery
    start: float
    end: float


@dataclasses.dataclass
class _Transducer:
    """What goes on at one station.

    Attributes:
        tick: the last at which it had a position.
        sending_until: when its own last packet ends.
        ringing_until: by sender, when the last packet that has reached it ends.
        waves: those that are still on their way to it.
        receptions: those whose last bit has yet to arrive.
    """

    tick: int = 0
    sending_until: float = 0.0
    ringing_until: dict[str, float] = dataclasses.field(default_factory=dict)
    waves: list[_Wave] = dataclasses.field(default_factory=list)
    receptions: list[_Reception] = dataclasses.field(default_factory=list)


class AcousticLink:
    """A link model for a `Broker`. It takes no notice of the clients' `Radio` settings.

    A modem sends one packet after another, and drops one whose turn would not come within the
    tick. The wavefront spreads from where the sender was, and a packet is delivered once its last
    bit has reached the receiver. Where two senders' packets overlap at a receiver, whoever they
    are for, the later one is lost.

    Args:
        modem: the settings of every modem.
        seed: of the losses.

    Attributes:
        counts: as for `Link`, with the attempts that `"collided"` or met a receiver that was
            `"sending"`.
    """

    def __init__(self, modem: Modem | None = None, seed: int = 0) -> None:
        self.modem = Modem().merged(modem)
        self.seed = seed
        self.counts: collections.Counter[str] = collections.Counter()
        self._memory = Arrays(1, seed)

    def reset(self, seed: int | None = None) -> None:
        """Forget the counts. Without a `seed`, the random stream runs on."""
        self._memory.reset(seed=seed)
        self.counts.clear()

    def __call__(
        self, clock: Clock, stations: Mapping[str, Station], packets: Sequence[Packet]
    ) -> list[Delivery]:
        deliveries = []
        for station in stations.values():
            _note_presence(station, clock.tick)
            for arrival in self._meet_wavefronts(station, clock.time):
                self._begin_reception(station, arrival)
            deliveries += self._finish_receptions(station, clock.time)
        for packet in packets:
            self._send(clock, stations, packet)
        self.counts["delivered"] += len(deliveries)
        return deliveries

    def _send(self, clock: Clock, stations: Mapping[str, Station], packet: Packet) -> None:
        sender = stations[packet.source]
        transducer = _transducer(sender)
        start = max(clock.time, transducer.sending_until)
        if start > clock.time + clock.dt - INSTANT:
            self.counts["over_capacity"] += 1
            return
        transducer.sending_until = start + self.modem.airtime(len(packet.data))
        self.counts["sent"] += 1
        self.counts["attempts"] += len(packet.receivers)
        wave = _Wave(packet, sender.position, start)
        for station in stations.values():
            if station is not sender:
                _transducer(station).waves.append(wave)

    def _meet_wavefronts(self, station: Station, now: float) -> list[_Arrival]:
        """Take the waves that have reached a station, earliest first."""
        modem = self.modem
        transducer = _transducer(station)
        arrivals = []
        on_their_way = []
        for wave in transducer.waves:
            range_m = math.dist(wave.origin, station.position)
            radius = (now + INSTANT - wave.start) * modem.sound_speed
            if range_m <= min(radius, modem.max_range_m):
                time = wave.start + range_m / modem.sound_speed
                arrivals.append(_Arrival(time, range_m, wave.packet))
            elif radius <= modem.max_range_m:
                on_their_way.append(wave)
        transducer.waves = on_their_way
        return sorted(arrivals, key=lambda arrival: arrival.time)

    def _begin_reception(self, station: Station, arrival: _Arrival) -> None:
        start, range_m, packet = arrival
        transducer = _transducer(station)
        collided = any(
            source != packet.source and until > start + INSTANT
            for source, until in transducer.ringing_until.items()
        )
        size = len(packet.data)
        end = start + self.modem.airtime(size)
        transducer.ringing_until[packet.source] = end

        if station.address not in packet.receivers:
            return
        if collided:
            self.counts["collided"] += 1
            return
        law = sonar_law(self.modem)
        random = self._memory.random.state
        level_db = decode(law, self.modem.fading_var_db2, range_m, size, random, 0)
        if level_db > -math.inf:
            delivery = Delivery(packet, station.address, level_db)
            transducer.receptions.append(_Reception(delivery, start, end))

    def _finish_receptions(self, station: Station, now: float) -> list[Delivery]:
        transducer = _transducer(station)
        unfinished = []
        deliveries = []
        for reception in transducer.receptions:
            was_sending = transducer.sending_until > reception.start + INSTANT
            if reception.end > now + INSTANT:
                unfinished.append(reception)
            elif self.modem.half_duplex and was_sending:
                self.counts["sending"] += 1
            else:
                deliveries.append(reception.delivery)
        transducer.receptions = unfinished
        return deliveries


def _note_presence(station: Station, tick: int) -> None:
    """A station that was without a position has missed what was on its way to it."""
    transducer = _transducer(station)
    if transducer.tick < tick - 1:
        transducer.waves.clear()
        transducer.receptions.clear()
    transducer.tick = tick


def _transducer(station: Station) -> _Transducer:
    if "transducer" not in station.memory:
        station.memory["transducer"] = _Transducer()
    return station.memory["transducer"]
