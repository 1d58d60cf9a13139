"""The triangles of an STL or OBJ file, through trimesh."""

import io
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.io.text import MEGABYTE, read_bytes, read_text

if TYPE_CHECKING:
    from trimesh import Trimesh

SUFFIXES = (".stl", ".obj")

_LIMIT = 256 * MEGABYTE  # the finest YCB scans take about 60 MB
_MOST_LINES = 8_000_000
_MOST_TRIANGLES = 2_000_000
_LARGEST = 1e100  # so that arithmetic on the vertices cannot overflow
# The bytes of a binary STL file.
_STL_COUNT = slice(80, 84)
_STL_TRIANGLE = 50
# Faces of an OBJ file that trimesh would drop, or give the wrong vertices, without a word.
_BROKEN_FACE = re.compile(r"^f(( \S+){0,2}$|.* 0\b)", re.MULTILINE)
_RELATIVE_FACE = re.compile(r"^f.* -", re.MULTILINE)
_CORNER = re.compile(r"(?P<vertex>-?[0-9]{1,10})(/.*)?")


def read_mesh(path: Path, limit: int = _LIMIT, most_triangles: int = _MOST_TRIANGLES) -> "Trimesh":
    """The mesh in a file, with each vertex once, in the file's own unit.

    Args:
        path: an STL or OBJ file.
        limit: the most bytes that it may have.
        most_triangles: the most triangles, which are counted before they are read.
    """
    import trimesh

    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: a mesh must be an STL or OBJ file")
    content = _binary_stl(path, limit) if suffix == ".stl" else None
    if content is None:
        text = _tidied(read_text(path, limit, _MOST_LINES))
        _check_count(path, _triangles_in(text), most_triangles)
        if suffix == ".obj":
            _check_faces(path, text)
            if _RELATIVE_FACE.search(text):
                text = _with_absolute_faces(path, text)
        content = text.encode()
    else:
        _check_count(path, int.from_bytes(content[_STL_COUNT], "little"), most_triangles)
    kind = suffix.removeprefix(".")
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            loaded = trimesh.load_mesh(
                io.BytesIO(content), file_type=kind, process=False, skip_materials=True
            )
            corners = np.asarray(loaded.triangles, float)
    # trimesh lets through whatever NumPy raises on numbers that do not fit together.
    except Exception as error:
        raise InputError(f"{path}: not a valid {kind.upper()} file ({error!s:.200})") from None
    if not len(corners):
        raise InputError(f"{path}: holds no triangles. Is it cut short?")
    _check_count(path, len(corners), most_triangles)
    if corners.shape[1:] != (3, 3) or not (np.abs(corners) < _LARGEST).all():
        raise InputError(f"{path}: every vertex needs three finite numbers")
    # Sorted, the vertices are the same whichever form the file has.
    vertices, indices = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    return trimesh.Trimesh(vertices, indices.reshape(-1, 3), process=False)


def _tidied(text: str) -> str:
    """The text as trimesh expects it. It passes over a line that is indented, for one."""
    text = text.lower().replace(",", ".").replace("\\\n", " ")  # a backslash joins lines
    return "\n".join(" ".join(line.partition("#")[0].split()) for line in text.split("\n"))


def _triangles_in(text: str) -> int:
    """Those of an OBJ file's faces, or an STL file's facets."""
    faces = re.finditer(r"^f .*", text, re.MULTILINE)
    return sum(face[0].count(" ") - 2 for face in faces) + text.count("\nendfacet")


def _check_count(path: Path, triangles: int, most: int) -> None:
    if triangles > most:
        raise InputError(f"{path}: has more than the limit of {most:,} triangles")


def _check_faces(path: Path, text: str) -> None:
    broken = _BROKEN_FACE.search(text)
    if broken:
        raise InputError(
            f"{path}: a face needs three or more vertices, counted from 1, got {broken[0]!r:.60}"
        )


def _with_absolute_faces(path: Path, text: str) -> str:
    """A negative index counts back from the latest vertex. trimesh counts from the file's last."""
    lines = text.split("\n")
    vertices = 0
    for row, line in enumerate(lines):
        if line.startswith("v "):
            vertices += 1
        elif line.startswith("f "):
            corners = line.split()[1:]
            indices = [_absolute(corner, vertices) for corner in corners]
            if min(indices) < 1:
                raise InputError(
                    f"{path}: a face names a vertex that is not among the {vertices} before it, "
                    f"in {line!r:.60}"
                )
            lines[row] = "f " + " ".join(map(str, indices))
    return "\n".join(lines)


def _absolute(corner: str, vertices: int) -> int:
    """The vertex of a corner such as `-2/5/1`, counted from 1. Below 1 if it names none."""
    match = _CORNER.fullmatch(corner)
    index = int(match["vertex"]) if match else 0
    return vertices + 1 + index if index < 0 else index


def _binary_stl(path: Path, limit: int) -> bytes | None:
    """The bytes of a binary file, or `None` for text. Either may start with "solid".

    trimesh takes a binary file for text unless its length is exact, and then finds nothing in it.
    """
    content = read_bytes(path, limit)
    promised = int.from_bytes(content[_STL_COUNT], "little")
    held = max(len(content) - _STL_COUNT.stop, 0) // _STL_TRIANGLE
    if 0 < promised <= held:
        return content[: _STL_COUNT.stop + promised * _STL_TRIANGLE]
    start = content[:1024]
    if b"\0" not in start or b"facet" in start.replace(b"\0", b"").lower():
        return None
    raise InputError(
        f"{path}: the header promises {promised} triangles, and the file holds {held}. "
        "Is it cut short?"
    )
