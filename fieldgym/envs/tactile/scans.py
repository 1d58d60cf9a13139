"""Scanned objects from the user's own files: found, recentred, and cut into convex pieces."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fieldgym.envs.tactile.objects import Piece, RigidObject
from fieldgym.envs.tactile.ycb import NAMES, ycb_object
from fieldgym.io.errors import InputError, unknown
from fieldgym.io.meshes import SUFFIXES, read_mesh
from fieldgym.io.text import PathLike
from fieldgym.sim.arrays import Floats
from fieldgym.sim.convex import convex_pieces, is_flat

if TYPE_CHECKING:
    from trimesh import Trimesh

__all__ = ["load_scan"]

_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
# Outside this range of sizes, a mesh is not in the stated unit.
_SMALLEST = 0.002  # m
_LARGEST = 1.5  # m
_DENSITY = 500.0  # kg/m^3 of the convex hull, assumed for an object whose mass is not known
_GREY = (0.7, 0.7, 0.72, 1.0)
_ORIGIN = (0.0, 0.0, 0.0)

# An object needs convex pieces if this share of its surface
_DENTED_SHARE = 0.03
# lies this share of its size inside its hull.
_DENT_DEPTH = 0.08
_MOST_PROBES = 2000  # points of the surface, and planes of the hull, that are compared
_MOST_OUTLINE_POINTS = 5000

# The folders of the official archives, best for collisions first.
_SCANS = ("google_16k", "google_64k", "google_512k", "tsdf", "poisson", ".")
_COACD: dict[str, Any] = {
    "threshold": 0.08,
    "max_convex_hull": 32,
    "preprocess_resolution": 40,
    "resolution": 500,
    "mcts_nodes": 8,
    "mcts_iterations": 20,
    "mcts_max_depth": 2,
}


def load_scan(
    path: PathLike, name: str | None = None, mass: float | None = None, unit: str = "m"
) -> RigidObject:
    """An object from a mesh, put on z = 0, centred, with its longer side along x.

    A concave mesh needs the `meshes` extra.

    Args:
        path: an STL or OBJ file, or a folder of scans.
        name: the scan to take from a folder, and the object's name.
        mass: kg. By default, that of the YCB object of this name, or else from its volume.
        unit: that of the file's lengths: "m", "cm" or "mm".
    """
    if unit not in _UNITS:
        raise unknown("unit", unit, _UNITS)
    if mass is not None and not 0 < mass < math.inf:
        raise InputError(f"mass must be above 0 kg, got {mass!r}")
    file, name = _find(path, name)
    mesh = read_mesh(file)
    mesh.vertices = mesh.vertices * _UNITS[unit]
    size = mesh.extents.max()
    _check_size(file, size, unit)
    if is_flat(mesh.vertices):
        raise InputError(f"{file}: the mesh is flat, so it encloses no volume")
    mesh.vertices = _recentred(mesh)

    hull = mesh.convex_hull
    is_concave = _dent_depth(mesh) > _DENT_DEPTH * size
    parts = (
        convex_pieces(mesh, _COACD, "loading a concave scan")
        if is_concave
        else [np.array(hull.vertices)]
    )
    known = ycb_object(name) if name in NAMES else None
    if mass is None:
        mass = known.mass if known else _DENSITY * float(hull.volume)
    rgba = known.pieces[0].rgba if known else _GREY
    solids = [Piece("mesh", _ORIGIN, _ORIGIN, rgba, drawn=False, vertices=part) for part in parts]
    vertices = np.array(mesh.vertices)
    faces = np.array(mesh.faces)
    surface = Piece("mesh", _ORIGIN, _ORIGIN, rgba, solid=False, vertices=vertices, faces=faces)
    return RigidObject(name, mass, (*solids, surface))


def scan_file(path: PathLike, name: str) -> Path:
    """The mesh file that `load_scan(path, name)` reads."""
    file, _ = _find(path, name)
    return file


def _find(path: PathLike, name: str | None) -> tuple[Path, str]:
    """The mesh file and the object's name."""
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        in_archive = path.parent.name in _SCANS
        own_name = path.resolve().parent.parent.name if in_archive else path.stem
        return path, name or own_name
    if name is None:  # the folder is one object's
        name = path.resolve().name
        files = _best_scan(name, path)
    else:
        files = {file.stem: file for file in _meshes_in(path)}
        for folder in sorted(path.iterdir()):
            files.update(_best_scan(folder.name, folder))
    if name not in files:
        raise InputError(
            f"{path}: {unknown('scan', name, files)} "
            f"A scan is {name}.stl, {name}.obj or {name}/google_16k/nontextured.stl."
        )
    return files[name], name


def _best_scan(name: str, folder: Path) -> dict[str, Path]:
    """The best mesh in one object's folder, under `name`; empty if there is none."""
    for scan in _SCANS:
        files = _meshes_in(folder / scan)
        if files:
            return {name: files[0]}
    return {}


def _meshes_in(folder: Path) -> list[Path]:
    try:
        visible = [file for file in folder.iterdir() if not file.name.startswith(".")]
    except OSError:
        return []
    return sorted(file for file in visible if file.suffix.lower() in SUFFIXES)


def _check_size(file: Path, size: float, unit: str) -> None:
    problem = f"{file}: read in {unit}, the mesh is {size:.3g} m across."
    if size > _LARGEST:
        raise InputError(
            f'{problem} It is probably in millimetres: set the unit to "mm" (or "cm").'
        )
    if size < _SMALLEST:
        raise InputError(f"{problem} Check the unit.")


def _at_most(count: int, rows: Floats) -> Floats:
    """Evenly spaced rows, no more than `count`."""
    return rows[:: len(rows) // count + 1]


def _recentred(mesh: "Trimesh") -> Floats:
    """(vertices, 3) turned about z to the smallest footprint, and stood on the origin.

    The turn is the least that will do, in half degrees, so that the file's front stays in front.
    """
    # Points of the ground plane are complex numbers here, so that a turn is a product.
    hull_x, hull_y, _ = _at_most(_MOST_OUTLINE_POINTS, mesh.convex_hull.vertices).T
    turns = np.exp(1j * np.radians(np.arange(-45, 45, 0.5)))
    outlines = np.outer(hull_x + 1j * hull_y, turns)
    footprints = np.ptp(outlines.real, axis=0) * np.ptp(outlines.imag, axis=0)

    x, y, z = np.array(mesh.vertices).T
    ground = (x + 1j * y) * turns[footprints.argmin()]
    if np.ptp(ground.imag) > np.ptp(ground.real):
        ground = ground * 1j  # the longer side goes along x
    turned = np.column_stack([ground.real, ground.imag, z])
    return turned - turned.min(axis=0) - np.ptp(turned, axis=0) * (0.5, 0.5, 0.0)


def _dent_depth(mesh: "Trimesh") -> float:
    """Metres by which the deepest part of the surface lies inside the convex hull, at least."""
    # Faces count as well as vertices, since a coarse mesh can have all its corners on the hull.
    probes = _at_most(_MOST_PROBES, np.concatenate([mesh.vertices, mesh.triangles_center]))
    hull = mesh.convex_hull
    has_normal = hull.face_normals.any(axis=1)
    normals = _at_most(_MOST_PROBES, hull.face_normals[has_normal])
    plane_points = _at_most(_MOST_PROBES, hull.triangles_center[has_normal])
    plane_offsets = np.einsum("ni,ni->n", normals, plane_points)
    depths = (plane_offsets - probes @ normals.T).min(axis=1)
    return float(np.quantile(depths, 1 - _DENTED_SHARE))
