"""What a car looks like: a shell lofted to its dimensions, and its wheels. All of it is scenery.

A station is a place along the car, from 0 at the tail to 1 at the nose. The proportions here were
chosen by eye.
"""

import collections
import math
from typing import NamedTuple

import mujoco
import numpy as np

from fieldgym.physics.vehicle.spec import CarSpec
from fieldgym.sim.arrays import Floats
from fieldgym.sim.specs import SCENERY_GROUP


class _Line(NamedTuple):
    """A line of the side view, with heights as shares of the car's."""

    stations: tuple[float, ...]
    heights: tuple[float, ...]

    def smoothed(self, stations: Floats) -> Floats:
        shifts = np.linspace(-0.02, 0.02, 7)
        heights = [np.interp(stations + shift, self.stations, self.heights) for shift in shifts]
        return np.mean(heights, axis=0)


class _Finish(NamedTuple):
    color: tuple[float, float, float]
    gloss: float
    glow: float


_STATIONS = 120
_WAIST = _Line(
    (0, 0.02, 0.1, 0.45, 0.74, 0.88, 0.96, 1), (0.6, 0.66, 0.67, 0.63, 0.61, 0.55, 0.48, 0.4)
)
_ROOFS = {
    "hatchback": _Line((0.02, 0.14, 0.3, 0.46, 0.58, 0.77), (0.6, 0.93, 0.965, 0.97, 0.94, 0.58)),
    "saloon": _Line((0.07, 0.29, 0.38, 0.48, 0.58, 0.77), (0.64, 0.92, 0.96, 0.97, 0.94, 0.58)),
}
# The bands between the points of a cross-section, from the keel up.
_FLOOR, _SILL, _BUMPER, _DOOR, _LAMPS, _SHOULDER, _WINDOWS, _ROOF_RAIL, _ROOF = range(9)
_FINISHES = {
    "glass": _Finish((0.04, 0.07, 0.1), gloss=0.9, glow=0.0),
    "trim": _Finish((0.05, 0.05, 0.055), gloss=0.1, glow=0.0),
    "headlamps": _Finish((0.95, 0.97, 1.0), gloss=0.5, glow=0.7),
    "tail_lamps": _Finish((0.85, 0.03, 0.03), gloss=0.5, glow=0.6),
}

_RUBBER = (0.07, 0.07, 0.08, 1)
_ALLOY = (0.8, 0.82, 0.85, 1)
_DARK = (0.14, 0.14, 0.16, 1)
# The tyre, the rim, its well and the hub: shares of the wheel's radius and width, and a colour.
_DISCS = ((1.0, 1.0, _RUBBER), (0.72, 1.03, _ALLOY), (0.66, 1.06, _DARK), (0.17, 1.16, _ALLOY))
_SPOKES = 5
_ON_AXLE = (math.sqrt(0.5), math.sqrt(0.5), 0, 0)

_SCENERY = {"group": SCENERY_GROUP, "contype": 0, "conaffinity": 0}


def add_shell(
    spec: mujoco.MjSpec,
    chassis: mujoco.MjsBody,
    defaults: mujoco.MjsDefault,
    car: CarSpec,
    name: str,
) -> None:
    """Add a mesh for each finish, the underbody and the mirrors. `name` is their prefix."""
    # Stations crowd towards the ends, where the shell curves most.
    crowded = (1 - np.cos(np.linspace(0, math.pi, _STATIONS))) / 4
    stations = crowded + np.linspace(0, 0.5, _STATIONS)
    points = _loft(car, stations) - (0, 0, car.body.cg_height)
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-12
    capped_stations = np.concatenate([[0], stations, [1]])
    triangles = _triangles(capped_stations, points.shape[1], _ROOFS[car.body.shape])

    finishes = {"paint": _Finish(car.body.color, gloss=0.6, glow=0.08), **_FINISHES}
    for finish_name, finish in finishes.items():
        label = f"{name}/{finish_name}"
        used, corners = np.unique(triangles[finish_name], return_inverse=True)
        spec.add_material(
            name=label,
            rgba=(*finish.color, 1),
            specular=finish.gloss,
            shininess=0.7,
            emission=finish.glow,
        )
        spec.add_mesh(
            name=label,
            uservert=points.reshape(-1, 3)[used].ravel(),
            usernormal=normals.reshape(-1, 3)[used].ravel(),
            userface=corners.ravel(),
            scale=(1, 1, 1),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
        )
        chassis.add_geom(
            defaults, type=mujoco.mjtGeom.mjGEOM_MESH, meshname=label, material=label, **_SCENERY
        )
    _add_underbody(chassis, defaults, car, material=f"{name}/trim")
    _add_mirrors(chassis, defaults, car, material=f"{name}/paint")


def add_wheel(wheel: mujoco.MjsBody, defaults: mujoco.MjsDefault, car: CarSpec, side: int) -> None:
    """Add a tyre on a spoked rim. `side` is 1 on the car's left and -1 on its right."""
    radius = car.wheels.radius
    half_width = car.wheels.width / 2
    for radius_share, width_share, color in _DISCS:
        wheel.add_geom(
            defaults,
            type=mujoco.mjtGeom.mjGEOM_CYLINDER,
            size=(radius_share * radius, width_share * half_width, 0),
            quat=_ON_AXLE,
            rgba=color,
            **_SCENERY,
        )
    middle = 0.35 * radius
    for spoke in range(_SPOKES):
        angle = spoke * 2 * math.pi / _SPOKES
        wheel.add_geom(
            defaults,
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=(0.34 * radius, 0.1 * half_width, 0.075 * radius),
            pos=(middle * math.cos(angle), side * 1.02 * half_width, -middle * math.sin(angle)),
            quat=(math.cos(angle / 2), 0, math.sin(angle / 2), 0),
            rgba=_ALLOY,
            **_SCENERY,
        )


def _add_underbody(
    chassis: mujoco.MjsBody, defaults: mujoco.MjsDefault, car: CarSpec, material: str
) -> None:
    """The floor and inner wings, so that no daylight shows through the arches."""
    body = car.body
    chassis.add_geom(
        defaults,
        type=mujoco.mjtGeom.mjGEOM_BOX,
        size=(0.42 * body.length, body.track / 2 - 0.8 * car.wheels.width, 0.8 * car.wheels.radius),
        pos=(car.nose - body.length / 2, 0, 1.4 * car.wheels.radius - body.cg_height),
        material=material,
        **_SCENERY,
    )


def _add_mirrors(
    chassis: mujoco.MjsBody, defaults: mujoco.MjsDefault, car: CarSpec, material: str
) -> None:
    body = car.body
    x = car.nose - 0.32 * body.length
    z = 0.67 * body.height - body.cg_height
    for side in (1, -1):
        chassis.add_geom(
            defaults,
            type=mujoco.mjtGeom.mjGEOM_ELLIPSOID,
            size=np.multiply(body.width, (0.03, 0.06, 0.035)),
            pos=(x, side * 0.52 * body.width, z),
            material=material,
            **_SCENERY,
        )


def _loft(car: CarSpec, stations: Floats) -> Floats:
    """(stations + 2, points, 3), m above the road: a ring at each station, and a cap at each end.

    A ring runs from the keel up the left side and down the right.
    """
    body = car.body
    roof = _ROOFS[body.shape]
    x = car.nose - body.length * (1 - stations)
    from_middle = np.abs(2 * stations - 1)
    half_width = body.width / 2 * (1 - 0.07 * from_middle**4 - 0.3 * from_middle**22)

    sill = car.wheels.radius * (0.55 + 0.3 * from_middle**10)
    bottom = _with_wheel_arches(car, x, sill)
    waist = _WAIST.smoothed(stations) * body.height
    flank = waist - sill
    cabin = np.maximum(roof.smoothed(stations) * body.height - waist, 0.0)
    cabin[(stations < roof.stations[0]) | (stations > roof.stations[-1])] = 0.0
    lean = cabin / max(cabin.max(), 1e-9)
    crown = 0.035 * body.height

    # Each point of the left side is a share of the half width, and a height.
    section = [
        (0.0, bottom),
        (0.96, bottom),
        (0.985, np.maximum(bottom + 0.01, sill + 0.14 * flank)),
        (1.0, np.maximum(bottom + 0.02, sill + 0.5 * flank)),
        (0.995, np.maximum(bottom + 0.03, sill + 0.76 * flank)),
        (0.965, np.maximum(bottom + 0.04, waist - crown / 2)),
        (0.93, waist + 0.04 * cabin),
        (0.9 - 0.14 * lean, waist + 0.86 * cabin + 0.2 * crown),
        (0.82 - 0.14 * lean, waist + 0.97 * cabin + 0.5 * crown),
        (0.4, waist + cabin + 0.9 * crown),
        (0.0, waist + cabin + crown),
    ]
    lines = [np.column_stack([x, share * half_width, z]) for share, z in section]
    left = np.stack(lines, axis=1)
    right = left[:, -2::-1] * (1, -1, 1)
    rings = np.concatenate([left, right], axis=1)

    bulge = np.array([0.004 * body.length, 0, 0])
    tail = rings[:1] * (1, 0, 1) - bulge
    nose = rings[-1:] * (1, 0, 1) + bulge
    return np.concatenate([tail, rings, nose])


def _with_wheel_arches(car: CarSpec, x: Floats, sill: Floats) -> Floats:
    """m, the height of the shell's lower edge at each x."""
    radius = car.wheels.radius
    front, rear = car.axles
    bottom = sill
    for axle in (front, -rear):
        rise_squared = (1.2 * radius) ** 2 - (x - axle) ** 2
        bottom = np.where(rise_squared > 0, radius + np.sqrt(np.abs(rise_squared)), bottom)
    return bottom


def _triangles(stations: Floats, ring_size: int, roof: _Line) -> dict[str, list[tuple[int, ...]]]:
    """The triangles of each finish, as indices into the loft's flattened points."""
    triangles = collections.defaultdict(list)
    for ring in range(len(stations) - 1):
        station = (stations[ring] + stations[ring + 1]) / 2
        for point in range(ring_size - 1):
            band = min(point, ring_size - 2 - point)
            behind = ring * ring_size + point
            ahead = behind + ring_size
            quad: list[tuple[int, ...]] = [
                (behind, behind + 1, ahead + 1),
                (behind, ahead + 1, ahead),
            ]
            triangles[_finish_at(station, band, roof)].extend(quad)
    return triangles


def _finish_at(station: float, band: int, roof: _Line) -> str:
    rear_foot, rear_top, *_, front_top, front_foot = roof.stations
    if band <= _SILL or (band == _BUMPER and station > 0.995):
        return "trim"
    if band == _LAMPS and station < 0.05:
        return "tail_lamps"
    if band in (_LAMPS, _SHOULDER) and 0.93 < station < 0.999:
        return "headlamps"
    if band == _WINDOWS and rear_top < station < front_foot - 0.03:
        on_pillar = 0.43 < station < 0.455
        return "trim" if on_pillar else "glass"
    on_rear_screen = rear_foot + 0.03 < station < rear_top - 0.01
    on_windscreen = front_top < station < front_foot - 0.015
    if band >= _ROOF and (on_rear_screen or on_windscreen):
        return "glass"
    return "paint"
