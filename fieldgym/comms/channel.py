"""One send attempt: capacity, fading, bit errors and loss. The packet API and the batch both run this code."""

import math
import numbers
from typing import Any

import numpy as np

from fieldgym.comms.radio import MTU, Radio
from fieldgym.io.errors import InputError
from fieldgym.sim.kernels import kernel
from fieldgym.sim.streams import next_normal, next_uniform

# A window holds the bytes of the last second: the tick at which it was last used, the total, then a ring
# with a slot for each tick.
_LAST, _TOTAL, _RING = range(3)


def window_size(dt: float) -> int:
    if not isinstance(dt, numbers.Real) or not 1e-5 <= float(dt) < math.inf:
        raise InputError(f"dt must be a time of at least 1e-5 s, got {dt!r}")
    return _RING + max(round(1 / dt), 1)


def limits(radio: Radio, dt: float) -> tuple[float, float, float]:
    """What an attempt needs to know of a radio: the bytes its window holds, its noise, its extra loss."""
    seconds = (window_size(dt) - _RING) * dt
    return radio.capacity_bps * seconds / 8 + 1e-6, radio.noise_floor_dbm, radio.extra_loss


def check_size(size: int) -> None:
    if not isinstance(size, (int, np.integer)) or size < 0:
        raise InputError(f"the size of a payload is a whole number of bytes, got {size!r}")
    if size > MTU:
        raise InputError(
            f"a payload of {size} bytes is over the limit of {MTU}: split it into several"
        )


@kernel
def bit_error_rate(snr_db: float) -> float:
    """SubT's law for QPSK, which is twice the textbook's."""
    return math.erfc(math.sqrt(10.0 ** (snr_db / 10.0)))


@kernel
def survival(error_rate: float, size: int) -> float:
    """The chance that a payload has no error. As in SubT, each byte counts once."""
    return math.exp(size * math.log1p(-error_rate)) if error_rate < 1.0 else 0.0


def delivery_rate(mean_dbm: float, variance: float, size: int, radio: Radio) -> float:
    """The share of packets of `size` bytes that `radio` receives in the long run, given free capacity."""
    check_size(size)
    return _faded(mean_dbm - radio.noise_floor_dbm, math.sqrt(variance), size) * (
        1 - radio.extra_loss
    )


@kernel
def _faded(snr_db: float, spread: float, size: int) -> float:
    # Steps of at most 0.1 dB resolve the cliff of the loss curve, however wide the fading.
    steps = min(max(400, int(80 * spread)), 100_000) if spread > 0 else 0
    total = weights = 0.0
    for step in range(-steps, steps + 1):
        deviations = 8.0 * step / max(steps, 1)
        weight = math.exp(-0.5 * deviations**2)
        total += weight * survival(bit_error_rate(snr_db + spread * deviations), size)
        weights += weight
    return total / weights


@kernel
def charge(window: Any, tick: int, size: int, limit: float) -> bool:
    """Add a payload to a window if it fits. Bytes that are a whole second old no longer count."""
    slots = len(window) - _RING
    for stale in range(max(window[_LAST], tick - slots) + 1, tick + 1):
        window[_TOTAL] -= window[_RING + stale % slots]
        window[_RING + stale % slots] = 0
    window[_LAST] = tick
    if window[_TOTAL] + size > limit:
        return False
    window[_TOTAL] += size
    window[_RING + tick % slots] += size
    return True


@kernel
def receive(
    mean: float,
    variance: float,
    size: int,
    window: Any,
    tick: int,
    receiver: Any,
    random: Any,
    world: int,
) -> float:
    """The power with which a packet arrives, or `-inf` if it is lost. `receiver` is from `limits`."""
    if not mean > -np.inf:
        return -np.inf
    limit, noise_floor, extra_loss = receiver
    power = mean + math.sqrt(variance) * next_normal(random, world) if variance > 0 else mean
    chance = survival(bit_error_rate(power - noise_floor), size) * (1.0 - extra_loss)
    return (
        power
        if next_uniform(random, world) < chance and charge(window, tick, size, limit)
        else -np.inf
    )
