"""What a car looks like: a shell lofted to its dimensions, and its wheels. All of it is scenery."""

import math
from typing import Any

import mujoco
import numpy as np

from fieldgym.physics.vehicle.spec import CarSpec
from fieldgym.sim.specs import SCENERY_GROUP

# Side views from the tail (0) to the nose (1), in shares of the height: the waist line, and the roof line.
_WAIST = ((0, 0.02, 0.1, 0.45, 0.74, 0.88, 0.96, 1), (0.6, 0.66, 0.67, 0.63, 0.61, 0.55, 0.48, 0.4))
_ROOFS = {
    "hatchback": ((0.02, 0.14, 0.3, 0.46, 0.58, 0.77), (0.6, 0.93, 0.965, 0.97, 0.94, 0.58)),
    "saloon": ((0.07, 0.29, 0.38, 0.48, 0.58, 0.77), (0.64, 0.92, 0.96, 0.97, 0.94, 0.58)),
}
_FINISHES = {  # colour, gloss and glow
    "glass": ((0.04, 0.07, 0.1), 0.9, 0.0),
    "trim": ((0.05, 0.05, 0.055), 0.1, 0.0),
    "headlamps": ((0.95, 0.97, 1.0), 0.5, 0.7),
    "tail_lamps": ((0.85, 0.03, 0.03), 0.5, 0.6),
}
_RUBBER, _ALLOY, _DARK = (0.07, 0.07, 0.08, 1), (0.8, 0.82, 0.85, 1), (0.14, 0.14, 0.16, 1)
_SCENERY = {"group": SCENERY_GROUP, "contype": 0, "conaffinity": 0}
_ON_AXLE = (math.sqrt(0.5), math.sqrt(0.5), 0, 0)


def add_shell(spec: mujoco.MjSpec, chassis: Any, defaults: Any, car: CarSpec, name: str) -> None:
    body = car.body
    stations = (1 - np.cos(np.linspace(0, math.pi, 120))) / 4 + np.linspace(0, 0.5, 120)
    points = _loft(car, stations) - (0, 0, body.cg_height)
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-12
    along, around = points.shape[:2]
    stations = np.concatenate([[0], stations, [1]])
    faces: dict[str, list[tuple[int, int, int]]] = {}
    for i in range(along - 1):
        for j in range(around - 1):
            finish = _finish(
                stations[i : i + 2].mean(), min(j, around - 2 - j), _ROOFS[body.shape][0]
            )
            a, b = i * around + j, (i + 1) * around + j
            faces.setdefault(finish, []).extend([(a, a + 1, b + 1), (a, b + 1, b)])
    for finish, (color, gloss, glow) in ({"paint": (body.color, 0.6, 0.08)} | _FINISHES).items():
        label = f"{name}/{finish}"
        used, corners = np.unique(faces[finish], return_inverse=True)
        spec.add_material(
            name=label, rgba=(*color, 1), specular=gloss, shininess=0.7, emission=glow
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
    chassis.add_geom(  # the floor and inner wings, so that no daylight shows through the arches
        defaults,
        type=mujoco.mjtGeom.mjGEOM_BOX,
        size=(0.42 * body.length, body.track / 2 - 0.8 * car.wheels.width, 0.8 * car.wheels.radius),
        pos=(car.nose - body.length / 2, 0, 1.4 * car.wheels.radius - body.cg_height),
        material=f"{name}/trim",
        **_SCENERY,
    )
    for side in (1, -1):
        chassis.add_geom(
            defaults,
            type=mujoco.mjtGeom.mjGEOM_ELLIPSOID,
            size=np.multiply(body.width, (0.03, 0.06, 0.035)),
            pos=(
                car.nose - 0.32 * body.length,
                side * 0.52 * body.width,
                0.67 * body.height - body.cg_height,
            ),
            material=f"{name}/paint",
            **_SCENERY,
        )


def add_wheel(wheel: Any, defaults: Any, car: CarSpec, side: float) -> None:
    radius, half = car.wheels.radius, car.wheels.width / 2
    for share, proud, color in (
        (1.0, 1.0, _RUBBER),
        (0.72, 1.03, _ALLOY),
        (0.66, 1.06, _DARK),
        (0.17, 1.16, _ALLOY),
    ):
        wheel.add_geom(
            defaults,
            type=mujoco.mjtGeom.mjGEOM_CYLINDER,
            size=(share * radius, proud * half, 0),
            quat=_ON_AXLE,
            rgba=color,
            **_SCENERY,
        )
    for angle in np.arange(5) * 2 * math.pi / 5:
        wheel.add_geom(
            defaults,
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=(0.34 * radius, 0.1 * half, 0.075 * radius),
            pos=(
                0.35 * radius * math.cos(angle),
                side * 1.02 * half,
                -0.35 * radius * math.sin(angle),
            ),
            quat=(math.cos(angle / 2), 0, math.sin(angle / 2), 0),
            rgba=_ALLOY,
            **_SCENERY,
        )


def _loft(car: CarSpec, stations: np.ndarray) -> np.ndarray:
    """A ring of points at each station, from the keel up the left side and down the right."""
    body, radius = car.body, car.wheels.radius
    x = car.nose - body.length * (1 - stations)
    waist = _smooth(stations, _WAIST) * body.height
    cabin = np.maximum(_smooth(stations, _ROOFS[body.shape]) * body.height - waist, 0.0)
    cabin[(stations < _ROOFS[body.shape][0][0]) | (stations > _ROOFS[body.shape][0][-1])] = 0.0
    lean = cabin / max(cabin.max(), 1e-9)
    ends = np.abs(2 * stations - 1)
    half = body.width / 2 * (1 - 0.07 * ends**4 - 0.3 * ends**22)
    sill = radius * (0.55 + 0.3 * ends**10)
    arch = sill.copy()
    for axle in (car.axles[0], -car.axles[1]):
        rise = (1.2 * radius) ** 2 - (x - axle) ** 2
        arch = np.where(rise > 0, radius + np.sqrt(np.abs(rise)), arch)
    crown = 0.035 * body.height
    outline = [
        (0.0, arch),
        (0.96, arch),
        (0.985, np.maximum(arch + 0.01, sill + 0.14 * (waist - sill))),
        (1.0, np.maximum(arch + 0.02, sill + 0.5 * (waist - sill))),
        (0.995, np.maximum(arch + 0.03, sill + 0.76 * (waist - sill))),
        (0.965, np.maximum(arch + 0.04, waist - crown / 2)),
        (0.93, waist + 0.04 * cabin),
        (0.9 - 0.14 * lean, waist + 0.86 * cabin + 0.2 * crown),
        (0.82 - 0.14 * lean, waist + 0.97 * cabin + 0.5 * crown),
        (0.4, waist + cabin + 0.9 * crown),
        (0.0, waist + cabin + crown),
    ]
    left = np.stack([np.column_stack([x, share * half, z]) for share, z in outline], axis=1)
    rings = np.concatenate([left, left[:, -2::-1] * (1, -1, 1)], axis=1)
    tail, nose = (
        rings[end] * (1, 0, 1) + (bulge * body.length, 0, 0)
        for end, bulge in ((0, -0.004), (-1, 0.004))
    )
    return np.concatenate([tail[None], rings, nose[None]])


def _smooth(stations: np.ndarray, line: tuple[tuple[float, ...], ...]) -> np.ndarray:
    return np.mean(
        [np.interp(stations + shift, line[0], line[1]) for shift in np.linspace(-0.02, 0.02, 7)],
        axis=0,
    )


def _finish(station: float, band: int, roof: tuple[float, ...]) -> str:
    """What covers the shell at a station, in a band that counts from the keel up."""
    if band <= 1 or (band == 2 and station > 0.995):
        return "trim"
    if band == 4 and station < 0.05:
        return "tail_lamps"
    if band in (4, 5) and 0.93 < station < 0.999:
        return "headlamps"
    if band == 6 and roof[1] < station < roof[-1] - 0.03:
        return "trim" if 0.43 < station < 0.455 else "glass"
    screens = roof[0] + 0.03 < station < roof[1] - 0.01 or roof[-2] < station < roof[-1] - 0.015
    return "glass" if band >= 8 and screens else "paint"
