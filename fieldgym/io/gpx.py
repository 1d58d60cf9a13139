"""The fixes of a GPX file, in metres and seconds."""

import dataclasses
import datetime
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.text import MEGABYTE, PathLike
from fieldgym.io.xml import read_xml_text

Floats = NDArray[np.float64]

_LIMIT = 32 * MEGABYTE
_HIGHEST = 1e5  # m of elevation
# The WGS 84 ellipsoid.
_EQUATORIAL_RADIUS = 6_378_137.0  # m
_ECCENTRICITY_SQUARED = 6.69437999014e-3


@dataclasses.dataclass(frozen=True)
class Fixes:
    """Points on the Earth, in the order of the file.

    Attributes:
        positions: (fixes, 3) m east, north and up from the first fix, all taken at sea level.
            Far from the first, "up" falls with the curve of the Earth, so distances stay true.
        elevations: (fixes,) m, or NaN where the file gives none.
        times: (fixes,) s of Unix time, or NaN where the file gives none.
    """

    positions: Floats
    elevations: Floats
    times: Floats


def is_gpx(path: PathLike) -> bool:
    """Whether a file's name says that it is GPX."""
    return Path(path).suffix.lower() == ".gpx"


def read_gpx(path: PathLike) -> Fixes:
    """The points of all tracks in a file of up to 32 MB, or else those of its routes."""
    import gpxpy
    from gpxpy.gpx import GPXException

    text = read_xml_text(path, _LIMIT)
    try:
        gpx = gpxpy.parse(text)
    except (GPXException, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid GPX: {error!s:.200}") from None
    recorded = list(gpx.walk(only_points=True))
    planned = [point for route in gpx.routes for point in route.points]
    points = recorded or planned
    if len(points) < 2:
        raise InputError(f"{path}: needs a track or a route of at least two points")

    for number, point in enumerate(points, 1):
        on_the_map = abs(point.latitude) <= 90 and abs(point.longitude) <= 360
        if not on_the_map or abs(point.elevation or 0) > _HIGHEST:
            raise InputError(
                f"{path}: point {number} is not on Earth: latitude {point.latitude:g}, "
                f"longitude {point.longitude:g}, elevation {point.elevation}"
            )
    if text.count("<time>") >= len(points) and not any(point.time for point in points):
        warn_of(path, "its times are not of the form 2024-01-31T13:05:59Z, and are left out")
    latitudes = np.radians([point.latitude for point in points])
    longitudes = np.radians([point.longitude for point in points])
    return Fixes(
        positions=east_north_up(latitudes, longitudes),
        elevations=np.array([point.elevation for point in points], float),
        times=np.array([_unix_time(point.time) for point in points]),
    )


def _unix_time(moment: datetime.datetime | None) -> float:
    if moment is None:
        return math.nan
    try:
        return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
    except ValueError:  # a zone that is a day or more from UTC
        return math.nan


def east_north_up(latitudes: Floats, longitudes: Floats) -> Floats:
    """(fixes, 3) m from the first fix, for angles in radians."""
    sines = np.sin(latitudes)
    normal_radii = _EQUATORIAL_RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * sines**2)
    from_axis = normal_radii * np.cos(latitudes)
    from_equator = normal_radii * (1 - _ECCENTRICITY_SQUARED) * sines

    # In the plane of the first fix's meridian: away from the Earth's axis, and along it.
    eastward = longitudes - longitudes[0]
    outward = from_axis * np.cos(eastward) - from_axis[0]
    along_axis = from_equator - from_equator[0]

    sine = sines[0]
    cosine = np.cos(latitudes[0])
    east = from_axis * np.sin(eastward)
    north = cosine * along_axis - sine * outward
    up = sine * along_axis + cosine * outward
    return np.column_stack([east, north, up])
