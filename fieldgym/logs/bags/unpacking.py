"""Zstandard, with which a recorder may pack chunks, single messages or whole files."""

import sys
from collections.abc import Iterator
from typing import BinaryIO

from fieldgym.logs.bags.storage import BrokenError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ZstdError = zstd.ZstdError

_PIECE = 2**16  # bytes


def zstd_start(packed: bytes, most: int) -> bytes:
    """Up to `most` bytes of the content, which may have been cut short."""
    return zstd.ZstdDecompressor().decompress(packed, most)


def zstd_pieces(file: BinaryIO) -> Iterator[bytes]:
    """A packed file's content. It raises `BrokenError` where that stops being whole."""
    try:
        with zstd.open(file) as content:
            while piece := content.read1(_PIECE):
                yield piece
    except (EOFError, ZstdError) as error:
        raise BrokenError from error
