"""The messages of an MCAP file, from its start and as far as it is whole.

The libraries need the index at a file's end, or drop all of an unfinished chunk. Those are what
a recorder that lost power leaves, so the records are walked here. The format is at mcap.dev/spec.
"""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO

import lz4.frame

from fieldgym.io.errors import InputError
from fieldgym.io.text import MEGABYTE
from fieldgym.logs.bags.storage import BrokenError, Channel, Record
from fieldgym.logs.bags.unpacking import ZstdError, zstd_start

MAGIC = b"\x89MCAP0\r\n"
LARGEST_RECORD = 256 * MEGABYTE

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 0x02, 0x03, 0x04, 0x05, 0x06
_RECORD_HEAD = struct.Struct("<BQ")  # kind, length
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, ns
_CHUNK_HEAD = struct.Struct("<16xQI")  # unpacked size, checksum
_UNFINISHED = 2**64 - 1  # the length of a chunk that is being written in place


class McapFile:
    """Iterate over it once. It raises `BrokenError` where the file stops being whole.

    Args:
        file: open just after its `MAGIC`.
        on_unpack: is told the size of each chunk, in bytes.
    """

    def __init__(self, file: BinaryIO, on_unpack: Callable[[int], None]) -> None:
        self._file = file
        self._on_unpack = on_unpack
        self._schemas: dict[int, tuple[str, str]] = {}
        self._channels: dict[int, Channel] = {}

    def __iter__(self) -> Iterator[Record]:
        try:
            for code, body, is_whole in _records(self._file):
                if code == _CHUNK:
                    yield from self._of_chunk(body, is_whole)
                elif is_whole:
                    yield from self._of_record(code, body)
                if code == _FOOTER:
                    return
        except (struct.error, KeyError, UnicodeDecodeError, ZstdError, RuntimeError) as error:
            raise BrokenError from error  # the last is lz4's
        raise BrokenError

    def _of_chunk(self, body: bytes, is_whole: bool) -> Iterator[Record]:
        fields = io.BytesIO(body)
        size, checksum = _CHUNK_HEAD.unpack(fields.read(_CHUNK_HEAD.size))
        compression = _text(fields)
        fields.read(8)  # the length of the rest
        content = _unpacked(fields.read(), compression)
        self._on_unpack(len(content))
        if is_whole and (len(content) != size or checksum not in (0, zlib.crc32(content))):
            raise BrokenError
        for code, inner, is_inner_whole in _records(io.BytesIO(content)):
            if not is_inner_whole:
                raise BrokenError
            yield from self._of_record(code, inner)

    def _of_record(self, code: int, body: bytes) -> Iterator[Record]:
        if code == _MESSAGE:
            channel, received = _MESSAGE_HEAD.unpack_from(body)
            yield Record(self._channels[channel], received, body[_MESSAGE_HEAD.size :])
        elif code == _SCHEMA:
            fields = io.BytesIO(body)
            (number,) = struct.unpack("<H", fields.read(2))
            kind = _text(fields)
            is_readable = _text(fields) == "ros2msg"
            self._schemas[number] = (kind, _text(fields) if is_readable else "")
        elif code == _CHANNEL:
            fields = io.BytesIO(body)
            number, schema = struct.unpack("<HH", fields.read(4))
            self._channels[number] = Channel(_text(fields), *self._schemas.get(schema, ("", "")))


def _records(file: BinaryIO) -> Iterator[tuple[int, bytes, bool]]:
    """The kind and the body of each, and whether that is whole. Only the last may not be."""
    while head := file.read(_RECORD_HEAD.size):
        code, length = _RECORD_HEAD.unpack(head)
        if code == 0 or (length > LARGEST_RECORD and length != _UNFINISHED):
            raise BrokenError
        body = file.read(min(length, LARGEST_RECORD))
        yield code, body, len(body) == length
        if len(body) < length:
            return


def _text(fields: BinaryIO) -> str:
    (length,) = struct.unpack("<I", fields.read(4))
    return fields.read(length).decode()


def _unpacked(packed: bytes, compression: str) -> bytes:
    """As much as there is of a chunk's records."""
    if compression == "zstd":
        return zstd_start(packed, LARGEST_RECORD)
    if compression == "lz4":
        return lz4.frame.LZ4FrameDecompressor().decompress(packed, LARGEST_RECORD)
    if compression:
        raise InputError(f"its compression {compression!r:.40} is neither zstd nor lz4")
    return packed
