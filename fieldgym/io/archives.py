"""Arrays with a JSON header, in `.npz` files that hold no pickle."""

import json
import os
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from fieldgym.io.atomic import atomic_path
from fieldgym.io.errors import InputError
from fieldgym.io.formats import check_format, flattened
from fieldgym.io.text import MEGABYTE, PathLike, check_size, opened

_MOST_ARRAYS = 2000
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # the others unpack without a bound
# Kinds of NumPy's types.
_TEXT = "U"
_NUMBERS = "biuf"


def write_arrays(
    path: PathLike, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    """Write an `.npz` archive, atomically.

    Args:
        path: the file to write.
        kind: what it holds, such as "policy".
        header: values that JSON can hold, with the `format` version among them.
        arrays: arrays of numbers, by name.
    """
    text = json.dumps({"kind": kind, **header})
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, header=np.array(text), **arrays)


def read_arrays(
    path: PathLike, kind: str, newest: int, limit: int = 256 * MEGABYTE
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays of an archive from `write_arrays`. Nothing is unpickled.

    Args:
        path: the file to read.
        kind: what it must hold.
        newest: the highest format version that the caller reads.
        limit: the most bytes that it may take, packed or unpacked.
    """
    with opened(path) as file:
        check_size(path, os.fstat(file.fileno()).st_size, limit)
        try:
            archive = zipfile.ZipFile(file)
            entries = _entries(path, archive, limit)
            header = _header(path, archive, entries.pop("header"), kind, newest)
            arrays = {name: _array(archive, entry, _NUMBERS) for name, entry in entries.items()}
        except InputError:
            raise
        # zipfile, zlib and NumPy's parser of headers raise a dozen kinds between them.
        except Exception as error:
            raise InputError(
                f"{path}: truncated, damaged or not a fieldgym {kind} ({error!s:.200})"
            ) from None
    return header, arrays


def _entries(path: PathLike, archive: zipfile.ZipFile, limit: int) -> dict[str, zipfile.ZipInfo]:
    entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
    unpacked_size = sum(entry.file_size for entry in entries.values())
    if len(entries) > _MOST_ARRAYS or unpacked_size > limit:
        raise InputError(
            f"{path}: unpacks to over {limit / MEGABYTE:g} MB or {_MOST_ARRAYS:,} arrays"
        )
    if "header" not in entries:
        raise ValueError("it has no header")
    return entries


def _header(
    path: PathLike, archive: zipfile.ZipFile, entry: zipfile.ZipInfo, kind: str, newest: int
) -> dict[str, Any]:
    text = _array(archive, entry, _TEXT).item()
    header = dict(json.loads(text))
    flattened(path, header)  # refuses deep nesting
    if header.get("kind") != kind:
        raise InputError(f"{path}: holds a {header.get('kind')!s:.40}, not a {kind}")
    check_format(path, header.get("format"), newest)
    return header


def _array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, kinds: str) -> np.ndarray:
    if entry.compress_type not in _BOUNDED_METHODS:
        raise ValueError(f"{entry.filename} is not compressed as NumPy does it")
    with archive.open(entry) as file:
        values = np.lib.format.read_array(file, allow_pickle=False)
        if file.read(1):  # the checksum is tested at the end
            raise ValueError(f"{entry.filename} is longer than its shape says")
    if values.dtype.kind not in kinds:
        raise ValueError(f"{entry.filename} has the type {values.dtype}")
    return values
