"""Schedules from GPX recordings: speed from the fixes' places and times, grade from elevations."""

import math

import numpy as np

from fieldgym.envs.vehicle.cycles.schedule import (
    FASTEST,
    LONGEST,
    STEEPEST,
    Cycle,
    trip_starts,
    with_stops,
)
from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.gpx import Fixes, read_gpx
from fieldgym.io.text import PathLike
from fieldgym.sim.arrays import Floats, Ints

# A phone's fixes wander by metres, and its elevations by more. These figures are assumed.
_SPEED_REACH = 2.0  # s before and after, over which speed is averaged
_GRADE_REACH = 50.0  # m behind and ahead, over which grade is averaged
_DRIFT = 0.5  # m/s, below which the car is taken to stand
_LEAP = 30.0  # m/s by which the way through a stray fix is faster than the way past it


def cycle_from_gpx(path: PathLike) -> Cycle:
    """The schedule of a recorded drive, with a row about every second."""
    fixes = read_gpx(path)
    usable = _without_strays(path, fixes, _timed(path, fixes))
    _check_speeds(path, fixes, usable)
    if np.isnan(fixes.elevations[usable]).all():
        warn_of(path, "has no elevations, so the road is level")

    trips = np.split(usable, trip_starts(fixes.times[usable]))
    trips = [trip for trip in trips if len(trip) > 1]
    duration = sum(np.ptp(fixes.times[trip]) for trip in trips)
    if duration > LONGEST:
        raise InputError(f"{path}: lasts {duration:g} s, over the limit of {LONGEST:g}")
    cycles = [_trip(fixes, trip) for trip in trips]
    # The times start again with each trip. Those steps are the ones that the stops replace.
    log = Cycle(
        times=np.concatenate([cycle.times for cycle in cycles]),
        speeds=np.concatenate([cycle.speeds for cycle in cycles]),
        grades=np.concatenate([cycle.grades for cycle in cycles]),
    )
    starts = np.cumsum([len(cycle.times) for cycle in cycles])[:-1]
    return with_stops(log, starts)


def _timed(path: PathLike, fixes: Fixes) -> Ints:
    """The fixes that have a time, and a later one than the fix before."""
    timed = np.flatnonzero(~np.isnan(fixes.times))
    steps = np.diff(fixes.times[timed], prepend=-np.inf)
    if (steps < 0).any():
        point = timed[(steps < 0).argmax()] + 1
        raise InputError(f"{path}: time runs backwards at point {point}")
    if np.count_nonzero(steps) < 2:
        raise InputError(
            f"{path}: its points have no times, so they give no speed. "
            "A planned route can serve as a track, but not as a cycle."
        )
    if len(timed) < len(fixes.times):
        warn_of(path, f"skipped {len(fixes.times) - len(timed)} point(s) with no valid time")
    return timed[steps > 0]


def _speeds_between(fixes: Fixes, earlier: Ints, later: Ints) -> Floats:
    """m/s in a straight line from each of some fixes to each of others."""
    distances = np.linalg.norm(fixes.positions[later] - fixes.positions[earlier], axis=1)
    return distances / (fixes.times[later] - fixes.times[earlier])


def _without_strays(path: PathLike, fixes: Fixes, usable: Ints) -> Ints:
    """Without single fixes that lie far off the way, as from a reflection or a cold start."""
    if len(usable) < 4:
        return usable
    speeds = _speeds_between(fixes, usable[:-1], usable[1:])
    through = np.minimum(speeds[:-1], speeds[1:])
    past = _speeds_between(fixes, usable[:-2], usable[2:])
    stray = np.zeros(len(usable), bool)
    stray[1:-1] = through > past + _LEAP
    stray[0] = speeds[0] > speeds[1] + _LEAP and not stray[1]
    stray[-1] = speeds[-1] > speeds[-2] + _LEAP and not stray[-2]
    if stray.all():
        return usable
    if stray.any():
        first = usable[stray.argmax()] + 1
        warn_of(f"{path}, point {first}", f"skipped {stray.sum()} point(s) far off the way")
    return usable[~stray]


def _check_speeds(path: PathLike, fixes: Fixes, usable: Ints) -> None:
    if len(usable) < 2:
        raise InputError(f"{path}: its points leap to and fro, and show no drive")
    speeds = _speeds_between(fixes, usable[:-1], usable[1:])
    if speeds.max() > FASTEST:
        point = usable[speeds.argmax() + 1] + 1
        raise InputError(
            f"{path}: point {point} is reached at {speeds.max():.4g} m/s, over {FASTEST:g}: "
            "check its place and its time"
        )


def _trip(fixes: Fixes, trip: Ints) -> Cycle:
    """The schedule of fixes that were recorded without a break."""
    fix_times = fixes.times[trip] - fixes.times[trip[0]]
    fix_distances = _distances(fix_times, fixes.positions[trip])
    duration = fix_times[-1]
    times = np.linspace(0.0, duration, math.ceil(duration) + 1)

    # Near the ends the window narrows, so that it stays centred.
    to_nearer_end = np.minimum(times, duration - times)
    reach = np.clip(to_nearer_end, 0.5, _SPEED_REACH)
    speeds = _slopes(times, reach, fix_times, fix_distances)

    elevations = fixes.elevations[trip]
    known = ~np.isnan(elevations)
    places, first_there = np.unique(fix_distances[known], return_index=True)
    if len(places) < 2:
        return Cycle(times, speeds, np.zeros(len(times)))
    distances = np.interp(times, fix_times, fix_distances)
    grades = _slopes(distances, _GRADE_REACH, places, elevations[known][first_there])
    return Cycle(times, speeds, np.clip(grades, -STEEPEST, STEEPEST))


def _distances(times: Floats, positions: Floats) -> Floats:
    """(fixes,) m driven up to each fix. The wandering of a standing car's fixes does not count."""
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    middles = (times[:-1] + times[1:]) / 2
    velocities = [_slopes(middles, _SPEED_REACH, times, axis) for axis in positions.T]
    moving = np.linalg.norm(velocities, axis=0) > _DRIFT
    return np.concatenate([[0.0], np.cumsum(steps * moving)])


def _slopes(at: Floats, reach: Floats | float, x: Floats, y: Floats) -> Floats:
    """The mean slope of y over rising x, within `reach` of each place in `at`; 0 beyond x."""
    low = np.clip(at - reach, x[0], x[-1])
    high = np.clip(at + reach, x[0], x[-1])
    rise = np.interp(high, x, y) - np.interp(low, x, y)
    return np.divide(rise, high - low, out=np.zeros(len(at)), where=high > low)
