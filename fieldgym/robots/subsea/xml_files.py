"""The limits on the files of a model."""

import os
from pathlib import Path

from fieldgym.io.errors import InputError
from fieldgym.io.text import MEGABYTE, check_size

LARGEST_XML = 10 * MEGABYTE
LARGEST_ASSET = 50 * MEGABYTE
MOST_FILES = 500


def check_asset(asset: Path, model: Path) -> None:
    """Refuse a mesh or a texture that is missing or too large."""
    if not os.path.isfile(asset):
        raise InputError(f"{model}: names the file {asset}, which does not exist")
    check_size(asset, asset.stat().st_size, LARGEST_ASSET)


def check_count(count: int, model: Path) -> None:
    if count > MOST_FILES:
        raise InputError(f"{model}: names more than the limit of {MOST_FILES} files")
