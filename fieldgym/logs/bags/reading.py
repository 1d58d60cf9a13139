"""The topics of a ROS 2 bag, in MCAP or sqlite3 files."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rosbags.serde import SerdeError

from fieldgym.io.errors import InputError, warn_of
from fieldgym.io.text import MEGABYTE, check_size, opened
from fieldgym.logs.bags import mcap_file, sqlite_file, types
from fieldgym.logs.bags.paths import storage_files
from fieldgym.logs.bags.storage import BrokenError, Channel, Record
from fieldgym.logs.bags.unpacking import ZSTD_MAGIC, ZstdError, zstd_pieces, zstd_start

LARGEST = 4000 * MEGABYTE  # of all its files
LARGEST_UNPACKED = 16_000 * MEGABYTE
LARGEST_KEPT = 1000 * MEGABYTE  # of the wanted topics, in memory

_OVERHEAD = 100  # bytes of memory for each message, beside its own
_LARGEST_MESSAGE = MEGABYTE  # of a wanted topic, unpacked


@dataclasses.dataclass
class Topic:
    """One topic's messages, as they were stored.

    Attributes:
        received: the ns at which the recorder got each.
        payloads: empty if the topic was not wanted.
    """

    channel: Channel
    received: list[int] = dataclasses.field(default_factory=list)
    payloads: list[bytes] = dataclasses.field(default_factory=list)

    def messages(self) -> Iterator[tuple[int, Any]]:
        """Each message's ns, and the message, or `None` if it cannot be decoded."""
        store = types.store_for(self.channel)
        for received, payload in zip(self.received, self.payloads, strict=True):
            try:
                if payload.startswith(ZSTD_MAGIC):
                    payload = zstd_start(payload, _LARGEST_MESSAGE)
                message = store.deserialize_cdr(payload, self.channel.kind)
            except (SerdeError, ZstdError, IndexError, RecursionError):
                message = None
            yield received, message


def read_topics(path: Path, is_wanted: Callable[[Channel], bool]) -> dict[str, Topic]:
    """Every topic that has messages, by name. A file that is cut short gives what is whole.

    Args:
        path: a bag's folder, or one of its files.
        is_wanted: whether a topic's messages are to be kept.
    """
    files = storage_files(path)
    check_size(path, sum(file.stat().st_size for file in files), LARGEST)
    collector = _Collector(is_wanted)
    for file in files:
        try:
            collector.read(file)
        except InputError as error:
            raise InputError(f"{file}: {str(error).removeprefix(f'{file}: ')}") from None
        except BrokenError:
            if len(files) == 1 and not collector.topics:
                raise InputError(
                    f"{file}: is cut short or damaged before its first message"
                ) from None
            warn_of(file, f"is cut short or damaged. {collector.extent()} whole, and are used.")
    if not collector.topics:
        raise InputError(f"{path}: has no messages")
    return collector.topics


class _Collector:
    def __init__(self, is_wanted: Callable[[Channel], bool]) -> None:
        self.topics: dict[str, Topic] = {}
        self._is_wanted = is_wanted
        self._wanted: set[str] = set()
        self._unpacked = 0
        self._kept = 0
        self._count = 0
        self._span = (0, 0)

    def extent(self) -> str:
        """What has been read of the latest file, for a message."""
        first, last = self._span
        return f"Its first {self._count:,} messages, over {(last - first) / 1e9:.1f} s, are"

    def read(self, file: Path) -> None:
        self._count = 0
        self._span = (0, 0)
        for record in self._records(file):
            self._span = (self._span[0] if self._count else record.received, record.received)
            self._count += 1
            self._add(record)

    def _add(self, record: Record) -> None:
        name = record.channel.topic
        if name not in self.topics:
            self.topics[name] = Topic(record.channel)
            if self._is_wanted(record.channel):
                self._wanted.add(name)
        if name not in self._wanted:
            return
        self._kept += len(record.payload) + _OVERHEAD
        if self._kept > LARGEST_KEPT:
            raise InputError(
                f"its topics of motion and commands pass the limit of {LARGEST_KEPT // MEGABYTE} MB"
            )
        self.topics[name].received.append(record.received)
        self.topics[name].payloads.append(record.payload)

    def _records(self, path: Path, may_be_packed: bool = True) -> Iterator[Record]:
        with opened(path) as file:
            start = file.read(len(sqlite_file.MAGIC))
            if start.startswith(mcap_file.MAGIC):
                file.seek(len(mcap_file.MAGIC))
                yield from mcap_file.McapFile(file, self._note_unpacked)
            elif start == sqlite_file.MAGIC:
                yield from sqlite_file.records(path)
            elif start.startswith(ZSTD_MAGIC) and may_be_packed:
                yield from self._of_packed(path)
            elif mcap_file.MAGIC.startswith(start) or sqlite_file.MAGIC.startswith(start):
                raise BrokenError
            else:
                raise InputError("is neither an MCAP nor a sqlite3 file")

    def _of_packed(self, path: Path) -> Iterator[Record]:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder) / "bag"
            # If it is cut short, so is the copy, and reading that says so.
            with opened(path) as packed, copy.open("wb") as file, contextlib.suppress(BrokenError):
                for piece in zstd_pieces(packed):
                    self._note_unpacked(len(piece))
                    file.write(piece)
            yield from self._records(copy, may_be_packed=False)

    def _note_unpacked(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > LARGEST_UNPACKED:
            raise InputError(f"unpacks to more than the limit of {LARGEST_UNPACKED // MEGABYTE} MB")
