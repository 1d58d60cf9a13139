"""The kernel that turns contact sensor slots into taxel readings and spikes."""

import math
from typing import Any

import numpy as np

from fieldgym.physics.skin.laws import FULL_SCALE, fire, width
from fieldgym.sim import kernels as k
from fieldgym.sim.streams import next_uniform, to_normal

# A patch's sensors are consecutive: linear velocity, angular velocity, then the slots of the contact sensor.
_SLOTS_START = 6
# A slot is force (3, the normal force first), distance (1), position (3) and normal (3).
_SLOT = 10

# A contact is on the skin if a taxel within reach faces it within 60 degrees. It then spreads round corners,
# but not through to taxels that face away.
_FACING, _AWAY = 0.5, -0.5
_NARROWEST = 1e-9  # m


@k.kernel
def sense(
    sensors: Any,
    xpos: Any,
    xquat: Any,
    time: Any,
    clock: int,
    patches: Any,
    spreads: Any,
    geometry: Any,
    settings: Any,
    random: Any,
    sample: Any,
    force: Any,
    reference: Any,
    spikes: Any,
    bursts: Any,
    written: Any,
) -> None:
    timestep, conserve, rate, noise, counts, threshold, linear, gain, most, saturation = settings
    weights = np.empty(len(geometry))
    # Most noise cannot lift an untouched taxel over the threshold, which shows before its costly logarithm.
    quiet = (math.floor(threshold * counts) + 0.5) / counts if counts > 0 else threshold
    unfelt = 1.0 - math.exp(-0.5 * (0.999 * quiet / noise) ** 2) if noise > 0 else 0.0
    for i in range(len(force)):
        if rate > 0:
            period = np.floor(time[i] * rate + 1e-6)
            if period == sample[i]:
                continue
            sample[i] = period
        row, load = sensors[i], force[i]
        load[:] = 0.0
        # Contacts date from the start of the last step, while poses may have been brought up to its end.
        lead = timestep if row[clock] > time[i] - timestep / 2 else 0.0
        for p in range(len(patches)):
            body, address, slots, first, last = (
                patches[p, 0],
                patches[p, 1],
                patches[p, 2],
                patches[p, 3],
                patches[p, 4],
            )
            if not row[address + _SLOTS_START] and not row[address + _SLOTS_START + 3]:
                continue
            origin = k.sub(k.vec(xpos[i, body], 0), k.scale(k.vec(row, address), lead))
            turn = k.multiply(
                k.from_rotvec(k.scale(k.vec(row, address + 3), -lead)), k.quat(xquat[i, body], 0)
            )
            for slot in range(
                address + _SLOTS_START, address + _SLOTS_START + slots * _SLOT, _SLOT
            ):
                if row[slot] > 0:
                    normal = k.vec(row, slot + 7)
                    # MuJoCo's contact point is midway between the two surfaces.
                    point = k.sub(
                        k.sub(k.vec(row, slot + 4), k.scale(normal, row[slot + 3] / 2)), origin
                    )
                    point, normal = k.unrotate(turn, point), k.unrotate(turn, normal)
                    _spread(
                        row[slot],
                        point,
                        normal,
                        spreads[p],
                        geometry,
                        first,
                        last,
                        conserve,
                        weights,
                        load,
                    )
        for t in range(len(load)):
            reading = load[t]
            if noise > 0:
                size, angle = next_uniform(random, i), next_uniform(random, i)
                if reading > 0 or size >= unfelt:
                    reading += noise * to_normal(size, angle)
            if counts > 0:
                reading = min(np.rint(reading * counts), FULL_SCALE) / counts
            load[t] = reading = reading if reading > threshold else 0.0
            if most > 0 and reading != reference[i, t]:
                count, reference[i, t] = fire(
                    linear > 0, gain, most, saturation, reading, reference[i, t]
                )
                if count:
                    spikes[i, 0 if count > 0 else 1, t] += abs(count)
                    k.put(
                        bursts[i, written[i] % bursts.shape[1]],
                        0,
                        (time[i], float(t), float(count)),
                    )
                    written[i] += 1


@k.helper
def _spread(
    force: float,
    point: k.Vec,
    normal: k.Vec,
    spread: Any,
    geometry: Any,
    first: int,
    last: int,
    conserve: float,
    weights: Any,
    load: Any,
) -> None:
    """Lay one contact over the taxels of one patch."""
    nearest, nearest_facing = math.inf, math.inf
    for t in range(first, last):
        offset, facing = k.sub(k.vec(geometry[t], 0), point), k.dot(k.vec(geometry[t], 3), normal)
        weights[t] = k.dot(offset, offset) if facing > _AWAY else math.inf
        nearest = min(nearest, weights[t])
        if facing > _FACING:
            nearest_facing = min(nearest_facing, weights[t])
    if not nearest_facing <= spread[4] ** 2:
        return
    scale = 4.0 * max(width(spread[0], spread[1], spread[2], spread[3], force), _NARROWEST) ** 2
    # Measuring from the nearest taxel keeps the sum of weights from underflowing under a light touch.
    shift, total = nearest if conserve else 0.0, 0.0
    for t in range(first, last):
        weights[t] = math.exp((shift - weights[t]) / scale)
        total += weights[t]
    for t in range(first, last):
        load[t] = (
            load[t] + force * weights[t] / total if conserve else max(load[t], force * weights[t])
        )
