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


def write_arrays(
    path: PathLike, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    """Write an `.npz` archive with a JSON header, which must hold its `format` version."""
    text = json.dumps({"kind": kind, **header})
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, header=np.array(text), **arrays)


def read_arrays(
    path: PathLike, kind: str, newest: int, limit: int = 256 * MEGABYTE
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and arrays of an archive from `write_arrays`, of at most `limit` bytes. Nothing is unpickled."""
    with opened(path) as file:
        check_size(path, os.fstat(file.fileno()).st_size, limit)
        try:
            archive = zipfile.ZipFile(file)
            entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
            if (
                len(entries) > _MOST_ARRAYS
                or sum(entry.file_size for entry in entries.values()) > limit
            ):
                raise InputError(
                    f"{path}: unpacks to over {limit / MEGABYTE:g} MB or {_MOST_ARRAYS:,} arrays"
                )
            if "header" not in entries:
                raise ValueError("it has no header")
            header = dict(json.loads(_array(archive, entries.pop("header"), "U").item()))
            flattened(path, header)
            if header.get("kind") != kind:
                raise InputError(f"{path}: holds a {header.get('kind')!s:.40}, not a {kind}")
            check_format(path, header.get("format"), newest)
            return header, {name: _array(archive, entry, "biuf") for name, entry in entries.items()}
        except InputError:
            raise
        except (
            Exception
        ) as error:  # zipfile, zlib and NumPy's parser of headers raise a dozen kinds between them
            raise InputError(
                f"{path}: truncated, damaged or not a fieldgym {kind} ({error!s:.200})"
            ) from None


def _array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, kinds: str) -> np.ndarray:
    if entry.compress_type not in (
        zipfile.ZIP_STORED,
        zipfile.ZIP_DEFLATED,
    ):  # the others unpack without a bound
        raise ValueError(f"{entry.filename} is not compressed as NumPy does it")
    with archive.open(entry) as file:
        values = np.lib.format.read_array(file, allow_pickle=False)
        if file.read(1):  # the checksum is tested at the end
            raise ValueError(f"{entry.filename} is longer than its shape says")
    if values.dtype.kind not in kinds:
        raise ValueError(f"{entry.filename} has the type {values.dtype}")
    return values
