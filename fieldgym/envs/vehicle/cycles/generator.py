"""Random schedules: trips from stop to stop, in town and on a highway, over rolling hills.

The figures are assumed.
"""

import math

from fieldgym.sim import kernels as k
from fieldgym.sim.arrays import Floats, Ints
from fieldgym.sim.streams import next_uniform

# Columns of a generated schedule.
SPEED = 0
GRADE = 1

_FIRST_STOP = 2  # s
_HIGHWAY_CHANCE = 0.1  # of each trip beside the one that is sure to be on a highway
_NEW_TARGET_CHANCE = 0.12  # in each second near the target speed
_SPEED_GAIN = 0.3  # m/s2 for each m/s below the target
_RESPONSE = 0.6  # share of the way to the wanted acceleration that is made in a second
_BASE_SPEED = 13.0  # m/s, above which power limits the acceleration
_STOPPING_MARGIN = 8  # s left in the table when the last stop must be reached


@k.helper
def _between(random: Ints, world: int, low: float, high: float) -> float:
    return low + (high - low) * next_uniform(random, world)


@k.helper
def _write_trip(
    random: Ints,
    world: int,
    second: int,
    on_highway: bool,
    top: float,
    briskness: float,
    table: Floats,
) -> int:
    """Write the speeds from rest at `second` to rest again, and return the second of that."""
    if on_highway:
        cruise = top * _between(random, world, 0.8, 1.0)
        leaving = second + _between(random, world, 70.0, 110.0)
        slowest_share = 0.8
    else:
        cruise = top * _between(random, world, 0.2, 0.55)
        leaving = second + _between(random, world, 15.0, 50.0)
        slowest_share = 0.55
    urge = briskness * _between(random, world, 0.55, 1.0)
    braking = briskness * _between(random, world, 0.55, 1.0)

    rows = len(table)
    speed = 0.0
    acceleration = 0.0
    target = cruise
    while (second < leaving or speed > 0) and second < rows - 1:
        if speed > 0.95 * target and next_uniform(random, world) < _NEW_TARGET_CHANCE:
            target = cruise * _between(random, world, slowest_share, 1.0)
        if second >= leaving or second + speed / braking + _STOPPING_MARGIN > rows:
            wanted = -braking
        else:
            hardest = urge * min(1.0, _BASE_SPEED / max(speed, 1.0))
            wanted = k.clip(_SPEED_GAIN * (target - speed), -0.6 * braking, hardest)
        acceleration += _RESPONSE * (wanted - acceleration)
        speed = max(speed + acceleration, 0.0)
        second += 1
        table[second, SPEED] = speed
    return second


@k.helper
def _write_hills(random: Ints, world: int, steepest: float, table: Floats) -> None:
    """Write grades that are a sine of the distance driven."""
    wavelength = _between(random, world, 600.0, 2000.0)  # m
    phase = _between(random, world, 0.0, 6.28)
    amplitude = _between(random, world, 0.0, steepest)
    distance = 0.0
    for second in range(len(table)):
        distance += table[second, SPEED]
        table[second, GRADE] = amplitude * math.sin(2 * math.pi * distance / wavelength + phase)


@k.kernel
def generate(
    random: Ints,
    ids: Ints,
    duration: float,
    top: float,
    briskness: float,
    hills: float,
    out: Floats,
    ends: Floats,
) -> None:
    """Write a schedule for some worlds. The first or the second trip is on a highway.

    Args:
        random: the state of the worlds' random streams.
        ids: the worlds to write.
        duration: s, after which the schedule ends at its next stop.
        top: m/s at most.
        briskness: m/s2 at most.
        hills: the steepest grade.
        out: (worlds, seconds, 2) receives speed in m/s and grade, at 1 Hz.
        ends: (worlds,) receives the second at which each schedule ends, within `out`.
    """
    for world in ids:
        table = out[world]
        table[:] = 0.0
        highway_trip = int(_between(random, world, 0.0, 2.0))
        second = _FIRST_STOP
        trip = 0
        while second < duration or trip <= highway_trip:
            on_highway = trip == highway_trip or next_uniform(random, world) < _HIGHWAY_CHANCE
            second = _write_trip(random, world, second, on_highway, top, briskness, table)
            second += int(_between(random, world, 3.0, 12.0))  # standing
            trip += 1
        ends[world] = min(second, len(table) - 1)
        _write_hills(random, world, hills, table)
