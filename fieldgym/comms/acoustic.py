"""An underwater acoustic link: spreading and absorption, the delay of sound, airtime and collisions."""

import collections
import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.comms.batch import Inbox
from fieldgym.comms.channel import check_size, survival, window_size
from fieldgym.comms.memory import Arrays, Memory, points
from fieldgym.comms.packets import Clock, Delivery, Packet, Position, Station
from fieldgym.comms.routes import distance
from fieldgym.io.config import Config, setting
from fieldgym.sim.kernels import helper, kernel
from fieldgym.sim.streams import next_uniform

_ONE_WATT_DB = 170.8  # re 1 µPa at 1 m, from a source that sends alike in all directions
_SOON = 1e-9  # s; instants nearer than this count as one


@dataclasses.dataclass(frozen=True)
class Modem(Config):
    """The modems of a link and the water between them. Power, frequency, bit rate and noise are assumed."""

    source_power_w: float = setting(2.0, "W of sound", above=0)
    frequency_khz: float = setting(25.0, "kHz of the carrier", least=0.4)
    bitrate_bps: float = setting(2000.0, "bit/s while it sends", above=0)
    noise_db: float = setting(118.0, "dB re 1 µPa of noise in its band")
    spectral_efficiency: float = setting(
        7.0, "bit/s/Hz, which divides the signal-to-noise ratio", above=0
    )
    spreading: float = setting(1.5, "1 for cylindrical spreading, 2 for spherical", least=0)
    sound_speed: float = setting(1500.0, "m/s", least=100)
    max_range_m: float = setting(1000.0, "m beyond which nothing arrives", above=0, most=1e5)
    half_duplex: bool = setting(True, "a modem hears nothing while it sends")
    extra_loss: float = setting(
        0.0, "chance that a packet is lost anyway, as to echoes", least=0, most=1
    )

    def airtime(self, size: int) -> float:
        """Seconds that `size` bytes take to send."""
        return 8 * size / self.bitrate_bps

    def level(self, range_m: float) -> float:
        """The received level in dB re 1 µPa."""
        return _level(self._law(), float(range_m))

    def delivery_rate(self, range_m: float, size: int) -> float:
        """The share of packets of `size` bytes that arrive when none collides."""
        check_size(size)
        return (
            _chance(self._law(), self.level(range_m), size) if range_m <= self.max_range_m else 0.0
        )

    def _law(self) -> tuple[float, ...]:
        source = _ONE_WATT_DB + 10 * math.log10(self.source_power_w)
        absorption = thorp(self.frequency_khz) / 1000
        return (
            source,
            self.spreading,
            absorption,
            self.noise_db,
            self.spectral_efficiency,
            self.extra_loss,
        )


def thorp(frequency_khz: float) -> float:
    """Thorp's absorption of sound in sea water, in dB/km."""
    square = frequency_khz**2
    return 0.11 * square / (1 + square) + 44 * square / (4100 + square) + 2.75e-4 * square + 0.003


@kernel
def _level(law: Any, reach: float) -> float:
    return law[0] - 10 * law[1] * math.log10(max(reach, 1.0)) - law[2] * reach


@kernel
def _chance(law: Any, level: float, size: int) -> float:
    error_rate = 0.5 * math.erfc(math.sqrt(10.0 ** ((level - law[3]) / 10) / law[4]))
    return survival(error_rate, size) * (1 - law[5])


@kernel
def _decode(law: Any, reach: float, size: int, random: Any, world: int) -> float:
    """The level at which a packet that met no other is received, or `-inf` if it is lost."""
    level = _level(law, reach)
    return level if next_uniform(random, world) < _chance(law, level, size) else -np.inf


class _Wave(NamedTuple):
    packet: Packet
    origin: Position
    start: float


class _Reception(NamedTuple):
    delivery: Delivery
    start: float
    end: float


class AcousticLink:
    """A link model for a `Broker`. It takes no notice of the clients' `Radio` settings.

    A modem sends one packet after another, and drops one whose turn would not come within the tick. The
    wavefront spreads from where the sender was, and a packet is delivered once its last bit has reached the
    receiver. Where two senders' packets overlap at a receiver, whoever they are for, the later one is lost.

    Attributes:
        counts: as for `Link`, with the attempts that `"collided"` or met a receiver that was `"sending"`.
    """

    def __init__(self, modem: Modem | None = None, seed: int = 0) -> None:
        self.modem = Modem().merged(modem)
        self.counts: collections.Counter[str] = collections.Counter()
        self._memory = Arrays(1, seed)

    def reset(self, seed: int | None = None) -> None:
        self._memory.reset(seed=seed)
        self.counts.clear()

    def __call__(
        self, clock: Clock, stations: Mapping[str, Station], packets: Sequence[Packet]
    ) -> list[Delivery]:
        deliveries = []
        for station in stations.values():
            self._meet_wavefronts(station, clock.time)
            deliveries += self._finish_receptions(station, clock.time)
        for packet in packets:
            sender = stations[packet.source]
            start = max(clock.time, sender.memory.get("sending_until", 0.0))
            if start > clock.time + clock.dt - _SOON:
                self.counts["over_capacity"] += 1
                continue
            sender.memory["sending_until"] = start + self.modem.airtime(len(packet.data))
            self.counts["sent"] += 1
            self.counts["attempts"] += len(packet.receivers)
            for station in stations.values():
                if station is not sender:
                    station.memory.setdefault("waves", []).append(
                        _Wave(packet, sender.position, start)
                    )
        self.counts["delivered"] += len(deliveries)
        return deliveries

    def _meet_wavefronts(self, station: Station, now: float) -> None:
        modem, memory, met, travelling = self.modem, station.memory, [], []
        for wave in memory.get("waves", ()):
            reach, radius = (
                math.dist(wave.origin, station.position),
                (now + _SOON - wave.start) * modem.sound_speed,
            )
            if reach <= min(radius, modem.max_range_m):
                met.append((wave.start + reach / modem.sound_speed, reach, wave.packet))
            elif radius <= modem.max_range_m:
                travelling.append(wave)
        memory["waves"], ringing = travelling, memory.setdefault("ringing_until", {})
        for start, reach, packet in sorted(met, key=lambda each: each[0]):
            collided = any(
                until > start + _SOON
                for source, until in ringing.items()
                if source != packet.source
            )
            end = ringing[packet.source] = start + modem.airtime(len(packet.data))
            if station.address not in packet.receivers:
                continue
            if collided:
                self.counts["collided"] += 1
            elif (
                level := _decode(
                    modem._law(), reach, len(packet.data), self._memory.random.state, 0
                )
            ) > -math.inf:
                reception = _Reception(Delivery(packet, station.address, level), start, end)
                memory.setdefault("receptions", []).append(reception)

    def _finish_receptions(self, station: Station, now: float) -> list[Delivery]:
        receptions, deliveries = station.memory.get("receptions", ()), []
        station.memory["receptions"] = [each for each in receptions if each.end > now + _SOON]
        for reception in (each for each in receptions if each.end <= now + _SOON):
            if (
                self.modem.half_duplex
                and station.memory.get("sending_until", 0.0) > reception.start + _SOON
            ):
                self.counts["sending"] += 1
            else:
                deliveries.append(reception.delivery)
        return deliveries


# The columns of a wave, after its origin's three and before its message.
_START, _HANDED, _MESSAGE = 3, 4, 5


class AcousticMailbox(Inbox):
    """`AcousticLink` over arrays: modems that broadcast `width` numbers each, as `size` bytes (4 a number).

    `rssi` is in dB re 1 µPa.
    """

    def __init__(
        self,
        worlds: Memory,
        modem: Modem,
        modems: int,
        width: int,
        dt: float,
        size: int | None = None,
    ) -> None:
        window_size(dt)
        super().__init__(worlds, modems, width, dt, size)
        self.modem = modem
        airtime = modem.airtime(self.size)
        slots = (
            math.ceil((modem.max_range_m / modem.sound_speed + airtime + 2 * dt) / max(airtime, dt))
            + 1
        )
        self._ticks = worlds.array("acoustic_ticks", dtype=np.int64)
        self._sending_until = worlds.array("acoustic_sending_until", (modems,))
        self._state = (
            self._ticks,
            self._sending_until,
            worlds.array("acoustic_sent", (modems,), np.int64),
            worlds.array("acoustic_waves", (modems, slots, _MESSAGE + width)),
            # For each receiver and wave: when it met the front (inf on its way, -inf once over), and the level.
            worlds.array("acoustic_receptions", (modems, modems, slots, 2), fill=-np.inf),
            worlds.array("acoustic_ringing_until", (modems, modems)),
            worlds.random.state,
        )
        self._law = modem._law()
        self._timing = (self.dt, airtime, modem.sound_speed, modem.max_range_m)

    @property
    def ready(self) -> np.ndarray:
        """(worlds, modems): whether the next exchange would take a message."""
        return self._sending_until <= (self._ticks[:, None] + 2) * self.dt - _SOON

    def exchange(self, messages: ArrayLike, sending: ArrayLike, positions: ArrayLike) -> None:
        """Run one step. `messages` is (worlds, modems, width), `sending` (worlds, modems), `positions` in m."""
        places = points("positions", positions, self.age.shape[:2])
        mail = self._begin(messages, sending)
        self._ticks += 1
        _propagate(
            self._state, mail, places, self._law, self._timing, self.size, self.modem.half_duplex
        )

    def wavefronts(self, world: int) -> list[tuple[int, np.ndarray, float, float]]:
        """For pictures: the sender, origin, and outer and inner radius in m of each packet still on its way."""
        waves, receptions = self._state[3][world], self._state[4][world]
        (dt, airtime, speed, _), fronts = self._timing, []
        for sender, slot in np.argwhere((receptions[..., 0] > -np.inf).any(axis=0)):
            age = self._ticks[world] * dt - waves[sender, slot, _START]
            radii = max(age, 0.0) * speed, max(age - airtime, 0.0) * speed
            fronts.append((int(sender), waves[sender, slot, :3].copy(), *radii))
        return fronts


@helper
def _meet_next(state: Any, w: int, b: int, place: Any, law: Any, timing: Any, size: int) -> bool:
    """Let receiver `b` meet the earliest wavefront that has reached it, if there is one."""
    ticks, _, _, waves, receptions, ringing_until, random = state
    dt, airtime, speed, max_range = timing
    start, sender, slot, nearest = np.inf, -1, -1, 0.0
    for a in range(waves.shape[1]):
        for k in range(waves.shape[2]):
            if receptions[w, b, a, k, 0] == np.inf:
                wave = waves[w, a, k]
                reach, radius = (
                    distance(wave, place),
                    (ticks[w] * dt + _SOON - wave[_START]) * speed,
                )
                if not reach <= min(radius, max_range):
                    receptions[w, b, a, k, 0] = np.inf if radius <= max_range else -np.inf
                elif wave[_START] + reach / speed < start:
                    start, sender, slot, nearest = wave[_START] + reach / speed, a, k, reach
    if sender < 0:
        return False
    collided = False
    for a in range(waves.shape[1]):
        collided |= a != sender and ringing_until[w, b, a] > start + _SOON
    ringing_until[w, b, sender], receptions[w, b, sender, slot, 0] = start + airtime, start
    receptions[w, b, sender, slot, 1] = (
        -np.inf if collided else _decode(law, nearest, size, random, w)
    )
    return True


@kernel
def _propagate(
    state: Any, mail: Any, places: Any, law: Any, timing: Any, size: int, half_duplex: bool
) -> None:
    ticks, sending_until, sent, waves, receptions, _, _ = state
    outgoing, sending, messages, arrived, age, rssi = mail
    dt, airtime = timing[0], timing[1]
    modems, slots, width = waves.shape[1], waves.shape[2], outgoing.shape[2]
    for w in range(len(ticks)):
        now = ticks[w] * dt
        for b in range(modems):
            while _meet_next(state, w, b, places[w, b], law, timing, size):
                pass
            for a in range(modems):
                for number in range(sent[w, a], sent[w, a] + slots):  # oldest first
                    wave, reception = (
                        waves[w, a, number % slots],
                        receptions[w, b, a, number % slots],
                    )
                    if not -np.inf < reception[0] + airtime <= now + _SOON:
                        continue
                    if reception[1] > -np.inf and not (
                        half_duplex and sending_until[w, b] > reception[0] + _SOON
                    ):
                        for k in range(width):
                            messages[w, b, a, k] = wave[_MESSAGE + k]
                        arrived[w, b, a], age[w, b, a], rssi[w, b, a] = (
                            True,
                            now - wave[_HANDED],
                            reception[1],
                        )
                    reception[0] = -np.inf
        for a in range(modems):
            start, wave = max(now, sending_until[w, a]), waves[w, a, sent[w, a] % slots]
            if sending[w, a] and start <= now + dt - _SOON:
                for k in range(3):
                    wave[k] = places[w, a, k]
                for k in range(width):
                    wave[_MESSAGE + k] = outgoing[w, a, k]
                wave[_START], wave[_HANDED], sending_until[w, a] = start, now, start + airtime
                for b in range(modems):
                    receptions[w, b, a, sent[w, a] % slots, 0] = -np.inf if a == b else np.inf
                sent[w, a] += 1
