"""Routes from tables: by distance, by coordinates, or as a log of time and speed."""

import re

import numpy as np

from fieldgym.envs.vehicle.cycles import read_cycle, units
from fieldgym.envs.vehicle.cycles.columns import plain_names
from fieldgym.envs.vehicle.eco.config import FASTEST, SLOWEST
from fieldgym.envs.vehicle.eco.files import cells
from fieldgym.envs.vehicle.eco.files.cells import Route
from fieldgym.envs.vehicle.eco.route import CELL, CYCLE, GREEN, OFFSET, UNTIMED
from fieldgym.io.gpx import east_north_up
from fieldgym.io.tables import Table, read_table
from fieldgym.io.text import PathLike
from fieldgym.physics.vehicle.spec import KMH_PER_MPS
from fieldgym.sim.arrays import Bools, Floats

# Patterns for a column's name, as lower-case words joined by spaces.
_METRES = {
    r"m|met(er|re)s?": 1.0,
    r"km|kilomet(er|re)s?": 1e3,
    r"mi|miles?": 1609.344,
    r"ft|feet": 0.3048,
}
_DISTANCE = r"(distance|dist|station|chainage|position|s)( .*)?"
_ELEVATION = r"(elevation|elev|ele|altitude|alt|height|z)( .*)?"
_GRADE = r"(road )?(grade|gradient|slope|incline)( .*)?"
_LIMIT = r"(speed ?limit|limit|max ?speed)( .*)?"
_SPEED = r"(?!.*limit)(?!max).*(speed|velocity|mps|mph|kph|kmh).*"
_TIME = r".*(time|secs?|seconds|clock|date).*|t( .*)?"
_LIGHT = r"(traffic )?(light|signal)s?"
_TIMINGS = {CYCLE: "cycle", GREEN: "green", OFFSET: "offset"}
_EXPECTED = r"w tr .*|(lat|latitude|lon|lng|longitude|x|y|heading|bearing)( .*)?"

_FLAGS = {"yes": True, "y": True, "true": True, "x": True, "no": False, "n": False, "false": False}

_SHORTEST_GREEN = 8.0  # s
_LONGEST_CYCLE = 300.0  # s
_EXAMPLE = "distance_m, elevation_m and speed_limit_kmh"


def route_from_table(
    path: PathLike, usual_limit: float, speed_unit: units.SpeedUnit | None
) -> Route:
    """The route in a table. `usual_limit` is in m/s, for wherever it gives none."""
    table = read_table(path, wide_rows=True)
    if _is_log(table):
        return cells.route_of_drive(path, read_cycle(path, speed_unit))
    table = read_table(path)
    distance_column = _find(table, _DISTANCE)
    points = _points(table) if distance_column is None else None
    if points is not None:
        distances = cells.distances_along(points)
    elif distance_column is not None:
        distances = _distances(table, distance_column)
    else:
        raise table.error(
            f"has no distance, no lat and lon, no x and y, and no time and speed among "
            f"{table.names or 'its unnamed columns'!s:.400}. Name the columns like {_EXAMPLE}."
        )

    edges = cells.edges_of(path, distances[-1])
    heights = _heights(table, edges, distances)
    limits = _limits(table, edges, distances, usual_limit)
    if points is not None:
        heights = cells.smoothed(heights)
        limits = np.minimum(limits, cells.bend_limits(edges, points))
    route = cells.route_of(path, heights, limits, _lights(table, distances))
    advice = "A route takes its distance, elevation or grade, speed limit and lights."
    table.warn_of_unused(advice, _EXPECTED)
    return route


def _is_log(table: Table) -> bool:
    names = plain_names(table)
    has_speed = any(re.fullmatch(_SPEED, name) for name in names)
    has_time = any(re.fullmatch(_TIME, name) and "light" not in name for name in names)
    return has_speed and has_time and _find(table, _LIMIT) is None


def _find(table: Table, pattern: str) -> int | None:
    found = [n for n, name in enumerate(plain_names(table)) if re.fullmatch(pattern, name)]
    if len(found) > 1:
        names = " and ".join(repr(table.names[column]) for column in found)
        raise table.error(f"its columns {names:.400} say the same: keep one")
    return found[0] if found else None


def _metres(table: Table, column: int, blank: float | None = None) -> Floats:
    """A column of lengths, whose header must name its unit."""
    stem, *rest = plain_names(table)[column].split()
    for spellings, factor in _METRES.items():
        if any(re.fullmatch(spellings, word) for word in rest):
            return factor * table.numbers(column, blank=blank)
    raise table.error(
        f"does not say the unit of {table.names[column]!r}: call it {stem}_m, or end its name "
        "with km, ft or mi"
    )


def _distances(table: Table, column: int) -> Floats:
    distances = _metres(table, column)
    backwards = np.flatnonzero(np.diff(distances) < 0)
    if len(backwards):
        raise table.error("the distance falls: it must be from the start", int(backwards[0]) + 1)
    return distances - distances[0]


def _points(table: Table) -> Floats | None:
    """(rows, 2 or 3), m on a map, if the table has coordinates."""
    north = _find(table, r"(lat|latitude)( .*)?")
    east = _find(table, r"(lon|lng|long|longitude)( .*)?")
    if north is not None and east is not None:
        latitudes = table.numbers(north)
        longitudes = table.numbers(east)
        off_the_map = np.flatnonzero((np.abs(latitudes) > 90) | (np.abs(longitudes) > 360))
        if len(off_the_map):
            raise table.error("the point is not on Earth: give degrees", int(off_the_map[0]))
        return east_north_up(np.radians(latitudes), np.radians(longitudes))
    x, y = (table.find(f"{axis}_m", axis, f"{axis}_m_m") for axis in "xy")
    if x is None or y is None:
        return None
    return np.column_stack([table.numbers(x), table.numbers(y)])


def _held(edges: Floats, distances: Floats, values: Floats, first: float) -> Floats:
    """(cells,): each value that is not NaN holds from its row on, and `first` before them."""
    given = ~np.isnan(values)
    rows = np.searchsorted(distances[given], edges[:-1] + CELL / 2, side="right")
    return np.concatenate([[first], values[given]])[rows]


def _heights(table: Table, edges: Floats, distances: Floats) -> Floats:
    elevation = _find(table, _ELEVATION)
    if elevation is not None:
        elevations = _metres(table, elevation, blank=np.nan)
        if np.isnan(elevations).all():
            table.warn(f"its column {table.names[elevation]!r} is empty, so the road is level")
        return cells.heights_at(edges, distances, elevations)
    grade = _find(table, _GRADE)
    if grade is None:
        return np.zeros(len(edges))
    grades = units.read_grades(table, grade, cells.STEEPEST)
    sines = np.sin(np.arctan(_held(edges, distances, grades, 0.0)))
    return np.concatenate([[0.0], np.cumsum(CELL * sines)])


def _limits(table: Table, edges: Floats, distances: Floats, usual: float) -> Floats:
    column = _find(table, _LIMIT)
    if column is None:
        return np.full(len(edges) - 1, usual)
    name = plain_names(table)[column]
    if not units.speed_units_in(name):
        raise table.error(
            f"does not say the unit of {table.names[column]!r}: call it speed_limit_kmh, "
            "speed_limit_mph or speed_limit_mps"
        )
    limits = table.numbers(column, blank=np.nan) * units.speed_factor(table, name, None)
    in_kmh = np.round(limits * KMH_PER_MPS, 6)
    wrong = np.flatnonzero((in_kmh < SLOWEST) | (in_kmh > FASTEST))
    if len(wrong):
        raise table.error(
            f"the limit is {in_kmh[wrong[0]]:.4g} km/h, outside {SLOWEST:g} to {FASTEST:g}",
            int(wrong[0]),
        )
    _warn_of_lost_zones(table, edges, distances, limits)
    return _held(edges, distances, limits, usual)


def _warn_of_lost_zones(table: Table, edges: Floats, distances: Floats, limits: Floats) -> None:
    """Tell of each stretch of one limit that holds no cell's middle."""
    given = np.flatnonzero(~np.isnan(limits))
    firsts = given[np.diff(limits[given], prepend=0.0) != 0]
    ends = np.append(distances[firsts], distances[-1])
    middles_before = np.searchsorted(edges[:-1] + CELL / 2, ends)
    lost = firsts[(np.diff(ends) > 0) & (np.diff(middles_before) == 0)]
    if len(lost):
        table.warn(
            f"left out {len(lost)} speed limit(s) that hold for less than {CELL:g} m, to which "
            "places are rounded: make such a zone longer",
            int(lost[0]),
        )


def _flags(table: Table, column: int) -> Bools:
    """(rows,): where a column says yes, or has a number other than 0."""
    words = [cell.lower() for cell in table.texts(column)]
    flags = np.array([_FLAGS.get(word, False) for word in words])
    others = [row for row, word in enumerate(words) if word not in _FLAGS]
    flags[others] = table.select(others).numbers(column, blank=0.0) != 0
    return flags


def _lights(table: Table, distances: Floats) -> Floats:
    """(lights, 5): one for each row that is flagged as a light, or has any of a light's timing."""
    lights = cells.untimed_lights(distances)
    is_light = np.zeros(len(table), bool)
    flag = _find(table, _LIGHT)
    if flag is not None:
        is_light = _flags(table, flag)
    for place, word in _TIMINGS.items():
        column = _find(table, rf"({_LIGHT} )?{word}( time)?( s| secs?| seconds)?")
        if column is not None:
            lights[:, place] = table.numbers(column, blank=np.nan)
            is_light |= np.nan_to_num(lights[:, place]) != 0
        else:
            lights[:, place] = np.nan

    for row in np.flatnonzero(is_light).tolist():
        cycle, green, offset = lights[row, list(_TIMINGS)]
        is_untimed = np.isnan([cycle, green, offset]).all()
        if not (is_untimed or _SHORTEST_GREEN <= green < cycle <= _LONGEST_CYCLE):
            raise table.error(
                f"a timed light needs light_green_s of at least {_SHORTEST_GREEN:g}, and a longer "
                f"light_cycle_s of at most {_LONGEST_CYCLE:g}, got {green:g} and {cycle:g}",
                row,
            )
        lights[row, OFFSET] = offset % cycle
    return np.nan_to_num(lights[is_light], nan=UNTIMED)
