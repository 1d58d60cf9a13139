"""One send attempt: capacity, fading, bit errors and loss.

The packet API and the batched classes both run this code.
"""

import math
import numbers

import numpy as np

from fieldgym.comms.radio import MTU, Radio
from fieldgym.io.errors import InputError
from fieldgym.sim.arrays import Ints
from fieldgym.sim.kernels import kernel
from fieldgym.sim.streams import next_normal, next_uniform

#: What an attempt needs to know of a radio: the bytes that its window holds, its noise floor in
#: dBm, and its chance of an extra loss.
Limits = tuple[float, float, float]
WINDOW_BYTES, NOISE_FLOOR, EXTRA_LOSS = range(3)

# A window holds the bytes of the last second: the tick at which it was last used, the total, and
# then a ring with a slot for each tick.
_LAST_TICK, _TOTAL, _RING = range(3)

_SHORTEST_DT = 1e-5  # s
_LONGEST_DT = 1e30  # s, so that times cannot overflow
_ROUNDING_BYTES = 1e-6  # lets a payload fill its window exactly

# The mean over the fading is a sum over this many standard deviations to each side.
_FADING_REACH = 8.0
# Steps of at most 0.1 dB resolve the cliff of the loss curve, however wide the fading.
_STEPS_PER_DB_OF_SPREAD = 80
_FEWEST_STEPS = 400
_MOST_STEPS = 100_000


def check_dt(dt: float) -> None:
    """Refuse a tick, in seconds, that a link cannot work with."""
    if not isinstance(dt, numbers.Real) or not _SHORTEST_DT <= dt <= _LONGEST_DT:
        raise InputError(f"dt must be a time of at least 1e-5 s and at most 1e30, got {dt!r:.80}")


def check_size(size: int) -> None:
    """Refuse a payload size, in bytes, that a packet cannot have."""
    if not isinstance(size, (int, np.integer)) or size < 0:
        raise InputError(f"the size of a payload is a whole number of bytes, got {size!r}")
    if size > MTU:
        raise InputError(
            f"a payload of {size} bytes is over the limit of {MTU}: split it into several"
        )


def window_size(dt: float) -> int:
    """The length of the array that holds a second's traffic, at ticks of `dt` seconds."""
    check_dt(dt)
    ticks_per_second = max(round(1 / dt), 1)
    return _RING + ticks_per_second


def limits(radio: Radio, dt: float) -> Limits:
    """A radio's settings, as the kernels take them."""
    window_seconds = (window_size(dt) - _RING) * dt
    window_bytes = radio.capacity_bps * window_seconds / 8 + _ROUNDING_BYTES
    return window_bytes, radio.noise_floor_dbm, radio.extra_loss


@kernel
def bit_error_rate(snr_db: float) -> float:
    """SubT's law for QPSK, which is twice the textbook's."""
    return math.erfc(math.sqrt(10.0 ** (snr_db / 10.0)))


@kernel
def survival(error_rate: float, size: int) -> float:
    """The chance that a payload has no error. As in SubT, each byte counts once."""
    if error_rate < 1.0:
        return math.exp(size * math.log1p(-error_rate))
    return 0.0


def delivery_rate(mean_dbm: float, variance: float, size: int, radio: Radio) -> float:
    """The share of packets that arrive in the long run, given free capacity.

    Args:
        mean_dbm: the mean received power.
        variance: that of the power from packet to packet, in dB².
        size: the bytes in a packet.
        radio: the receiver.
    """
    check_size(size)
    if not 0 <= variance < math.inf:
        raise InputError(f"the variance must be a finite number from 0, got {variance!r}")
    snr_db = mean_dbm - radio.noise_floor_dbm
    return _faded_survival(snr_db, math.sqrt(variance), size) * (1 - radio.extra_loss)


@kernel
def _faded_survival(snr_db: float, spread_db: float, size: int) -> float:
    """The mean of `survival` over a normal distribution of the signal-to-noise ratio."""
    steps = 0
    if spread_db > 0:
        wanted = min(_STEPS_PER_DB_OF_SPREAD * spread_db, _MOST_STEPS)
        steps = max(int(wanted), _FEWEST_STEPS)
    total = 0.0
    total_weight = 0.0
    for step in range(-steps, steps + 1):
        deviations = _FADING_REACH * step / max(steps, 1)
        weight = math.exp(-0.5 * deviations**2)
        error_rate = bit_error_rate(snr_db + spread_db * deviations)
        total += weight * survival(error_rate, size)
        total_weight += weight
    return total / total_weight


@kernel
def charge(window: Ints, tick: int, size: int, window_bytes: float) -> bool:
    """Add a payload to a window if it fits. Bytes that are a whole second old no longer count."""
    slots = len(window) - _RING
    first_stale = max(window[_LAST_TICK], tick - slots) + 1
    for stale in range(first_stale, tick + 1):
        slot = _RING + stale % slots
        window[_TOTAL] -= window[slot]
        window[slot] = 0
    window[_LAST_TICK] = tick

    if window[_TOTAL] + size > window_bytes:
        return False
    window[_TOTAL] += size
    window[_RING + tick % slots] += size
    return True


@kernel
def receive(
    mean_dbm: float,
    variance: float,
    size: int,
    window: Ints,
    tick: int,
    receiver: Limits,
    random: Ints,
    world: int,
) -> float:
    """The power in dBm with which a packet arrives, or `-inf` if it is lost.

    Args:
        mean_dbm, variance: the signal at the receiver.
        size: the packet's bytes.
        window: the receiver's traffic, to which the packet is charged if it arrives.
        tick: the time.
        receiver: from `limits`.
        random, world: the streams, and which of them to draw from.
    """
    if not mean_dbm > -np.inf:
        return -np.inf
    window_bytes, noise_floor_dbm, extra_loss = receiver
    power_dbm = mean_dbm
    if variance > 0:
        power_dbm = mean_dbm + math.sqrt(variance) * next_normal(random, world)

    error_rate = bit_error_rate(power_dbm - noise_floor_dbm)
    chance = survival(error_rate, size) * (1.0 - extra_loss)
    if next_uniform(random, world) < chance and charge(window, tick, size, window_bytes):
        return power_dbm
    return -np.inf
