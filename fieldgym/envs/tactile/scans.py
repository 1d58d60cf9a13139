"""Scanned objects from the user's own files: found, recentred, and cut into convex pieces where needed."""

import contextlib
import hashlib
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from fieldgym.envs.tactile.meshes import read_mesh
from fieldgym.envs.tactile.objects import Piece, RigidObject
from fieldgym.envs.tactile.ycb import NAMES, ycb_object
from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError, missing_extra, unknown
from fieldgym.io.text import PathLike

__all__ = ["load_scan"]

_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_SMALLEST, _LARGEST = 0.002, 1.5  # m. Outside this range, a mesh is not in the stated unit.
_DENSITY = 500.0  # kg/m^3 of the convex hull, assumed for an object whose mass is not known
_DENT = 0.08  # if 3% of the surface lies this share of the object's size inside its hull, it needs convex pieces
_SUFFIXES = (".stl", ".obj")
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
    """An STL or OBJ file, or the scan called `name` in a folder. It needs the `meshes` extra.

    The object is put on z = 0, centred, with its longer side along x. Its mass in kilograms defaults to
    that of the YCB object of its name.
    """
    if unit not in _UNITS:
        raise unknown("unit", unit, _UNITS)
    if mass is not None and not 0 < mass < math.inf:
        raise InputError(f"mass must be above 0 kg, got {mass!r}")
    try:
        from scipy.spatial import ConvexHull, QhullError
    except ImportError:
        raise missing_extra("loading a scan", "meshes") from None
    file, name = _find(Path(path).expanduser(), name)
    vertices, faces = read_mesh(file)
    vertices *= _UNITS[unit]
    span = np.ptp(vertices, axis=0).max()
    if not _SMALLEST <= span <= _LARGEST:
        likely = (
            'It is probably in millimetres: set the unit to "mm" (or "cm")'
            if span > _LARGEST
            else "Check the unit"
        )
        raise InputError(f"{file}: read in {unit}, the mesh is {span:.3g} m across. {likely}.")
    try:
        vertices = _recentred(vertices, ConvexHull(vertices).vertices)
        hull = ConvexHull(vertices)
    except QhullError:
        raise InputError(f"{file}: the mesh is flat, so it encloses no volume") from None

    known = ycb_object(name) if name in NAMES else None
    rgba = known.pieces[0].rgba if known else (0.7, 0.7, 0.72, 1.0)
    # Faces count as well as vertices, since a coarse mesh can have all its corners on the hull.
    probes = np.concatenate([vertices, vertices[faces].mean(axis=1)])
    planes = hull.equations[:: len(hull.equations) // 2000 + 1]
    depths = -(probes[:: len(probes) // 2000 + 1] @ planes[:, :3].T + planes[:, 3]).max(axis=1)
    parts = (
        _decomposed(vertices, faces)
        if np.quantile(depths, 0.97) > _DENT * span
        else [vertices[hull.vertices]]
    )
    zero = (0.0, 0.0, 0.0)
    pieces = [Piece("mesh", zero, zero, rgba, drawn=False, vertices=part) for part in parts]
    pieces.append(Piece("mesh", zero, zero, rgba, solid=False, vertices=vertices, faces=faces))
    return RigidObject(
        name, mass or (known.mass if known else _DENSITY * hull.volume), tuple(pieces)
    )


def scan_file(path: PathLike, name: str) -> Path:
    """The mesh file that `load_scan(path, name)` reads."""
    file, _ = _find(Path(path).expanduser(), name)
    return file


def _find(path: Path, name: str | None) -> tuple[Path, str]:
    """The mesh file and the object's name."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        return path, name or (
            path.resolve().parent.parent.name if path.parent.name in _SCANS else path.stem
        )
    if name is None:
        found = {path.resolve().name: file for file in _scans_of(path)[:1]}
        name = path.resolve().name
    else:
        found = {file.stem: file for file in _meshes_in(path)}
        found |= {
            each.name: file for each in sorted(path.iterdir()) for file in _scans_of(each)[:1]
        }
    if name not in found:
        raise InputError(
            f"{path}: {unknown('scan', name, found)} "
            f"A scan is {name}.stl, {name}.obj or {name}/google_16k/nontextured.stl."
        )
    return found[name], name


def _scans_of(folder: Path) -> list[Path]:
    return [file for scan in _SCANS for file in _meshes_in(folder / scan)]


def _meshes_in(folder: Path) -> list[Path]:
    try:
        return sorted(
            each
            for each in folder.iterdir()
            if each.suffix.lower() in _SUFFIXES and each.name[0] != "."
        )
    except OSError:
        return []


def _recentred(vertices: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Turned about z to the smallest footprint with its longer side along x, and stood on the origin."""
    flat = vertices[:, 0] + 1j * vertices[:, 1]
    turns = np.exp(1j * np.radians(np.arange(-45, 45, 0.5)))
    outlines = flat[outer[:: len(outer) // 5000 + 1], None] * turns
    flat = flat * turns[(np.ptp(outlines.real, axis=0) * np.ptp(outlines.imag, axis=0)).argmin()]
    if np.ptp(flat.imag) > np.ptp(flat.real):
        flat = flat * 1j
    turned = np.column_stack([flat.real, flat.imag, vertices[:, 2]])
    return turned - turned.min(axis=0) - np.ptp(turned, axis=0) * (0.5, 0.5, 0.0)


def _decomposed(vertices: np.ndarray, faces: np.ndarray) -> list[np.ndarray]:
    """The vertices of convex pieces. They can take a minute to find, so they are kept in the user's cache folder."""
    key = hashlib.sha256(vertices.tobytes() + faces.tobytes() + repr(_COACD).encode()).hexdigest()[
        :32
    ]
    cached = (
        Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        / "fieldgym"
        / f"convex-{key}.npz"
    )
    with contextlib.suppress(InputError):
        return list(read_arrays(cached, "decomposition", 1)[1].values())
    try:
        import coacd
    except ImportError:
        raise missing_extra("loading a concave scan", "meshes") from None
    coacd.set_log_level("error")
    parts = [np.array(part) for part, _ in coacd.run_coacd(coacd.Mesh(vertices, faces), **_COACD)]
    # The library thickens an open surface, which would leave the object hovering.
    parts = [np.clip(part, vertices.min(axis=0), vertices.max(axis=0)) for part in parts]
    parts = [
        part
        for part in parts
        if np.linalg.svd(part - part.mean(axis=0), compute_uv=False)[-1] > 1e-5
    ]
    with contextlib.suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        write_arrays(
            cached, "decomposition", {"format": 1}, {str(k): part for k, part in enumerate(parts)}
        )
    return parts
