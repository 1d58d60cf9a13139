"""Cutting a mesh into the convex pieces that MuJoCo collides, with CoACD."""

import contextlib
import hashlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fieldgym.io.archives import read_arrays, write_arrays
from fieldgym.io.errors import InputError, missing_extra
from fieldgym.sim.arrays import Floats

if TYPE_CHECKING:
    from trimesh import Trimesh

_THINNEST = 1e-5  # m of spread, below which points lie in a plane


def convex_pieces(mesh: "Trimesh", options: dict[str, Any], feature: str) -> list[Floats]:
    """The vertices (n, 3) of each piece. They can take a minute to find, so they are cached.

    Args:
        mesh: in m. With the options, its content is the key in the user's cache folder.
        options: the keywords of `coacd.run_coacd`.
        feature: what the user is doing, for the message if CoACD is not installed.
    """
    recipe = mesh.vertices.tobytes() + mesh.faces.tobytes() + repr(options).encode()
    key = hashlib.sha256(recipe).hexdigest()[:32]
    cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cached = cache_home / "fieldgym" / f"convex-{key}.npz"
    with contextlib.suppress(InputError):
        _, arrays = read_arrays(cached, "decomposition", 1)
        return list(arrays.values())
    parts = _decomposed(mesh, options, feature)
    with contextlib.suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        numbered = {str(number): part for number, part in enumerate(parts)}
        write_arrays(cached, "decomposition", {"format": 1}, numbered)
    return parts


def is_flat(points: Floats) -> bool:
    """Whether points (n, 3), in m, lie in a plane."""
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return len(points) < 4 or bool(spreads[-1] <= _THINNEST)


def _decomposed(mesh: "Trimesh", options: dict[str, Any], feature: str) -> list[Floats]:
    try:
        import coacd
    except ImportError:
        raise missing_extra(feature, "meshes") from None
    coacd.set_log_level("error")
    pieces = coacd.run_coacd(coacd.Mesh(np.array(mesh.vertices), np.array(mesh.faces)), **options)
    # The library thickens an open surface, which would leave the object hovering.
    lowest, highest = mesh.bounds
    parts = [np.clip(vertices, lowest, highest) for vertices, _ in pieces]
    return [part for part in parts if not is_flat(part)]
