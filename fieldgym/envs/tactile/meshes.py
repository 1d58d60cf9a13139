"""A reader of STL and OBJ triangles that can say where a file is wrong, which mesh libraries do not."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.io.text import MEGABYTE, read_bytes, read_text

_LIMIT = 256 * MEGABYTE  # the finest YCB scans take about 60 MB
_MOST_LINES, _MOST_TRIANGLES = 8_000_000, 2_000_000
_LARGEST = 1e100  # so that arithmetic on the vertices cannot overflow
_STL_HEADER = 84
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_STL_WORDS = ("solid", "endsolid", "facet", "endfacet", "outer", "endloop", "vertex")


def read_mesh(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Distinct vertices, and triangles of their indices, from a file of up to 256 MB."""
    suffix = path.suffix.lower()
    if suffix not in (".stl", ".obj"):
        raise InputError(f"{path}: a mesh must be an STL or OBJ file")
    corners = _binary_stl(path) if suffix == ".stl" else None
    if corners is None:
        lines = _lines(read_text(path, _LIMIT, _MOST_LINES))
        try:
            corners = _text_stl(lines) if suffix == ".stl" else _obj(lines)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    if not len(corners):
        raise InputError(f"{path}: holds no triangles")
    vertices, indices = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    return vertices, indices.reshape(-1, 3)


def _binary_stl(path: Path) -> np.ndarray | None:
    """The triangles, or `None` for a text file. Binary files often start with "solid" too, so that is no sign."""
    raw = read_bytes(path, _LIMIT)
    count = int.from_bytes(raw[80:_STL_HEADER], "little")
    held = max(len(raw) - _STL_HEADER, 0) // _STL_TRIANGLE.itemsize
    if not 0 < count <= held:
        start = raw[:1024]
        if b"\0" not in start or b"facet" in start.replace(b"\0", b"").lower():
            return None
        raise InputError(
            f"{path}: the header promises {count} triangles, and the file holds {held}. Is it cut short?"
        )
    if count > _MOST_TRIANGLES:
        raise InputError(f"{path}: has more than the limit of {_MOST_TRIANGLES:,} triangles")
    corners = np.frombuffer(raw, _STL_TRIANGLE, count, _STL_HEADER)["corners"]
    finite = np.isfinite(corners).all(axis=(1, 2))
    if not finite.all():
        raise InputError(f"{path}: triangle {finite.argmin() + 1} has a corner that is not finite")
    return corners.astype(float)


def _lines(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number, keyword and further words. A backslash continues a line."""
    words: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        content = line.partition("#")[0].rstrip()
        words += content.removesuffix("\\").split()
        if words and not content.endswith("\\"):
            yield number, words[0].lower(), words[1:]
            words = []


def _point(number: int, words: list[str]) -> list[float]:
    try:
        point = [float(word.replace(",", ".")) for word in words[:3]]
    except ValueError:
        point = []
    if len(point) != 3 or not all(abs(each) < _LARGEST for each in point):
        raise InputError(
            f"line {number}: a vertex needs three finite numbers, got {' '.join(words)[:60]!r}"
        )
    return point


def _text_stl(lines: Iterator[tuple[int, str, list[str]]]) -> np.ndarray:
    triangles: list[list[list[float]]] = []
    corners: list[list[float]] = []
    number, keyword = 0, "endsolid"
    for number, keyword, words in lines:
        if keyword not in _STL_WORDS:
            raise InputError(f"line {number}: {keyword[:40]!r} is not a word of STL")
        if keyword == "vertex":
            corners.append(_point(number, words))
        elif keyword == "endloop":
            if len(corners) != 3:
                raise InputError(f"line {number}: a facet needs three vertices, got {len(corners)}")
            triangles.append(corners)
            corners = []
    if keyword != "endsolid":
        raise InputError(f"line {number}: the file ends without `endsolid`. Is it cut short?")
    return np.array(triangles)


def _obj(lines: Iterator[tuple[int, str, list[str]]]) -> np.ndarray:
    vertices: list[list[float]] = []
    triangles: list[tuple[int, int, int]] = []
    for number, keyword, words in lines:
        if keyword == "v":
            vertices.append(_point(number, words))
        elif keyword == "f":
            if len(words) < 3:
                raise InputError(
                    f"line {number}: a face needs at least three vertices, got {len(words)}"
                )
            if len(triangles) + len(words) - 2 > _MOST_TRIANGLES:
                raise InputError(f"has more than the limit of {_MOST_TRIANGLES:,} triangles")
            face = [_index(number, word, len(vertices)) for word in words]
            triangles += [(face[0], face[k], face[k + 1]) for k in range(1, len(face) - 1)]
    return np.array(vertices)[np.array(triangles, int)]


def _index(number: int, word: str, count: int) -> int:
    """OBJ counts vertices from 1, or back from the latest."""
    text = word.partition("/")[0]
    if not re.fullmatch(r"-?[0-9]{1,10}", text) or not 0 < abs(int(text)) <= count:
        raise InputError(
            f"line {number}: the face names vertex {text[:20]!r}, and the file has {count} so far"
        )
    return int(text) - 1 if int(text) > 0 else count + int(text)
