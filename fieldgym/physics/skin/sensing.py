"""The kernel that turns contact sensor slots into taxel readings and spikes."""

import math

import numpy as np

from fieldgym.physics.skin.laws import (
    FULL_SCALE,
    Events,
    Readout,
    Spread,
    fire_linear,
    fire_saturating,
    width,
)
from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Bools, Floats, Ints
from fieldgym.sim.streams import next_uniform, to_normal

#: What a slot of a patch's contact sensor holds.
CONTACT_FIELDS = ("force", "dist", "pos", "normal")
# Where each starts in a slot. The force's first component is the normal one.
_FORCE, _DISTANCE, _POSITION, _NORMAL = 0, 3, 4, 7
_SLOT_SIZE = 10
# A patch's sensors are consecutive in `sensordata`. Where each starts among them:
_VELOCITY, _SPIN, _SLOTS = 0, 3, 6

# The columns of `patch_row`, `spread_row` and `electronics_row`.
_BODY, _ADDRESS, _SLOT_COUNT, _FIRST_TAXEL, _END_TAXEL = range(5)
_LAW, _MAX_FORCE, _MAX_SPREAD, _REMAINDER, _REACH = range(5)
_RATE, _NOISE, _QUANTISE, COUNTS_PER_NEWTON, _THRESHOLD = range(5)
_LINEAR, _GAIN, _MAX_SPIKES, _SATURATION, SPIKES_PER_NEWTON = range(5, 10)
#: The rows of `spikes`.
ON, OFF = range(2)
#: The columns of `bursts`: s, the taxel's column, and the signed count of spikes.
BURST_TIME, BURST_TAXEL, BURST_COUNT = range(3)

# A contact is on the skin if a taxel within reach faces it within 60 degrees. It then spreads
# round corners, but not through to taxels that face away. These are the cosines.
_FACING = 0.5
_AWAY = -0.5
_NARROWEST = 1e-9  # m of spread
_TICK_ROUNDING = 1e-6  # of a sampling period, by which the simulation's clock may fall short


def patch_row(body: int, address: int, slots: int, taxels: slice) -> tuple[int, ...]:
    """A row of `patches`, from the patch's body id, place in `sensordata`, slots and columns."""
    return body, address, slots, taxels.start, taxels.stop


def spread_row(spread: Spread, reach: float) -> tuple[float, ...]:
    """One patch's row of `spreads`. The reach is in metres."""
    return *spread.numbers(), reach


def electronics_row(readout: Readout, events: Events | None) -> tuple[float, ...]:
    """One world's row of `electronics`. Without `events`, no taxel may spike."""
    sampling = (
        readout.rate,
        readout.noise,
        readout.quantise,
        readout.counts_per_newton,
        readout.threshold,
    )
    if events is None:
        return *sampling, 0.0, 0.0, 0.0, 0.0, 0.0
    spiking = (
        events.law == "linear",
        events.gain,
        events.max_spikes,
        events.saturation,
        events.spikes_per_newton(),
    )
    return *sampling, *spiking


@k.kernel
def sense(
    time: Floats,
    sensors: Floats,
    xpos: Floats,
    xquat: Floats,
    clock: int,
    timestep: float,
    poses_always_ahead: bool,
    conserve: bool,
    patches: Ints,
    positions: Floats,
    normals: Floats,
    spreads: Floats,
    electronics: Floats,
    random: Ints,
    last_sample: Floats,
    force: Floats,
    reference: Floats,
    spikes: Ints,
    bursts: Floats,
    written: Ints,
    full: Bools,
) -> None:
    """Sample the taxels of each world that is due.

    The arguments from `random` on are written to.

    Args:
        time: (worlds,) s.
        sensors: (worlds, numbers) `sensordata`.
        xpos: (worlds, bodies, 3), m.
        xquat: (worlds, bodies, 4).
        clock: where the skin's clock sensor is in `sensordata`.
        timestep: s.
        poses_always_ahead: whether the integrator leaves poses at the end of its step.
        conserve: whether a contact's taxels add up to its force.
        patches: (patches, 5), each a `patch_row`.
        positions: (taxels, 3), m, each in the frame of its patch's body.
        normals: (taxels, 3), likewise.
        spreads: (worlds, patches, 5), each a `spread_row`.
        electronics: (worlds, 10), each an `electronics_row`.
        random: the state of the worlds' random streams.
        last_sample: (worlds,) the number of the period in which each was last sampled.
        force: (worlds, taxels) the readings, N.
        reference: (worlds, taxels) N, the readings that the spikes so far stand for.
        spikes: (worlds, 2, taxels) the on and the off spikes so far.
        bursts: (worlds, buffer, 3), a ring.
        written: (worlds,) the bursts so far.
        full: (patches,) whether a patch has ever had a force in its last slot.
    """
    weights = np.empty(len(positions))
    for world in range(len(force)):
        settings = electronics[world]
        if settings[_RATE] > 0:
            period = np.floor(time[world] * settings[_RATE] + _TICK_ROUNDING)
            if period == last_sample[world]:
                continue
            last_sample[world] = period

        row = sensors[world]
        load = force[world]
        load[:] = 0.0
        # Contacts date from the start of the last step, while poses may have been brought up to
        # its end. The clock sensor is then up to date too.
        poses_ahead = poses_always_ahead or row[clock] > time[world] - timestep / 2
        lead = timestep if poses_ahead else 0.0

        for patch in range(len(patches)):
            address = patches[patch, _ADDRESS]
            first_slot = address + _SLOTS
            end_slot = first_slot + patches[patch, _SLOT_COUNT] * _SLOT_SIZE
            if not row[first_slot + _FORCE] and not row[first_slot + _DISTANCE]:
                continue
            if row[end_slot - _SLOT_SIZE + _FORCE] > 0:
                full[patch] = True

            # The body's pose when its contacts were found.
            body = patches[patch, _BODY]
            travel = k.scale(k.vec(row, address + _VELOCITY), lead)
            origin = k.sub(k.vec(xpos[world, body], 0), travel)
            turn_back = k.from_rotvec(k.scale(k.vec(row, address + _SPIN), -lead))
            attitude = k.multiply(turn_back, k.quat(xquat[world, body], 0))

            for slot in range(first_slot, end_slot, _SLOT_SIZE):
                if row[slot + _FORCE] > 0:
                    normal = k.vec(row, slot + _NORMAL)
                    # MuJoCo's contact point is midway between the two surfaces.
                    half_gap = k.scale(normal, row[slot + _DISTANCE] / 2)
                    on_surface = k.sub(k.vec(row, slot + _POSITION), half_gap)
                    _spread(
                        row[slot + _FORCE],
                        k.unrotate(attitude, k.sub(on_surface, origin)),
                        k.unrotate(attitude, normal),
                        spreads[world, patch],
                        conserve,
                        patches[patch, _FIRST_TAXEL],
                        patches[patch, _END_TAXEL],
                        positions,
                        normals,
                        weights,
                        load,
                    )

        _read_out(settings, random, world, load)
        if settings[_MAX_SPIKES] > 0:
            written[world] = _spike(
                settings,
                time[world],
                load,
                reference[world],
                spikes[world],
                bursts[world],
                written[world],
            )


@k.helper
def _spread(
    force: float,
    point: k.Vec,
    normal: k.Vec,
    spread: Floats,
    conserve: bool,
    first: int,
    end: int,
    positions: Floats,
    normals: Floats,
    weights: Floats,
    load: Floats,
) -> None:
    """Lay one contact, given in its body's frame, over the taxels from `first` to before `end`.

    `weights` is scratch space. It holds squared distances at first.
    """
    nearest = math.inf
    nearest_facing = math.inf
    for taxel in range(first, end):
        offset = k.sub(k.vec(positions[taxel], 0), point)
        facing = k.dot(k.vec(normals[taxel], 0), normal)
        weights[taxel] = k.dot(offset, offset) if facing > _AWAY else math.inf
        nearest = min(nearest, weights[taxel])
        if facing > _FACING:
            nearest_facing = min(nearest_facing, weights[taxel])
    if not nearest_facing <= spread[_REACH] ** 2:
        return

    size = width(spread[_LAW], spread[_MAX_FORCE], spread[_MAX_SPREAD], spread[_REMAINDER], force)
    scale = 4.0 * max(size, _NARROWEST) ** 2
    # Measuring from the nearest taxel keeps the weights from underflowing under a light touch.
    shift = nearest if conserve else 0.0
    total = 0.0
    for taxel in range(first, end):
        weights[taxel] = math.exp((shift - weights[taxel]) / scale)
        total += weights[taxel]

    for taxel in range(first, end):
        if conserve:
            load[taxel] += force * weights[taxel] / total
        else:
            load[taxel] = max(load[taxel], force * weights[taxel])


@k.helper
def _read_out(settings: Floats, random: Ints, world: int, load: Floats) -> None:
    """Turn one world's true loads (N) into readings, in place: noise, counts, then threshold."""
    noise = settings[_NOISE]
    threshold = settings[_THRESHOLD]
    quantise = settings[_QUANTISE] > 0
    counts = settings[COUNTS_PER_NEWTON]

    # Most noise cannot lift an untouched taxel over the threshold. That shows in the first of its
    # two uniform numbers, before the costly logarithm.
    least_felt = (np.floor(threshold * counts) + 0.5) / counts if quantise else threshold
    unfelt_share = 1.0 - math.exp(-0.5 * (0.999 * least_felt / noise) ** 2) if noise > 0 else 0.0

    for taxel in range(len(load)):
        reading = load[taxel]
        if noise > 0:
            size = next_uniform(random, world)
            angle = next_uniform(random, world)
            if reading > 0 or size >= unfelt_share:
                reading += noise * to_normal(size, angle)
        if quantise:
            reading = min(np.rint(reading * counts), FULL_SCALE) / counts
        load[taxel] = reading if reading > threshold else 0.0


@k.helper
def _spike(
    settings: Floats,
    time: float,
    readings: Floats,
    reference: Floats,
    spikes: Ints,
    bursts: Floats,
    written: int,
) -> int:
    """Fire one world's taxels whose readings have changed, and return the bursts so far."""
    most = settings[_MAX_SPIKES]
    for taxel in range(len(readings)):
        reading = readings[taxel]
        before = reference[taxel]
        if reading == before:
            continue
        if settings[_LINEAR]:
            count, reference[taxel] = fire_linear(settings[_GAIN], most, reading, before)
        else:
            count, reference[taxel] = fire_saturating(settings[_SATURATION], most, reading, before)
        if count:
            spikes[ON if count > 0 else OFF, taxel] += abs(count)
            burst = written % len(bursts)
            bursts[burst, BURST_TIME] = time
            bursts[burst, BURST_TAXEL] = taxel
            bursts[burst, BURST_COUNT] = count
            written += 1
    return written
