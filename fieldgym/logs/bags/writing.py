"""Writing one MCAP file of ROS 2 messages, whole or not at all."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from fieldgym.io.atomic import PARTIAL, atomic_path, naming
from fieldgym.logs.bags import types

_BAG_VERSION: Final = 8  # the oldest that the library writes


class Publisher:
    """Adds messages to a bag."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[str, Connection] = {}

    def declare(self, topic: str, kind: str) -> Connection:
        """List a topic, even if it stays without messages."""
        if topic not in self._connections:
            connection = self._writer.add_connection(topic, kind, typestore=types.standard())
            self._connections[topic] = connection
        return self._connections[topic]

    def publish(self, topic: str, time: int, message: Any) -> None:
        """Add a message at `time`, in ns."""
        kind = message.__msgtype__
        payload = types.standard().serialize_cdr(message, kind)
        self._writer.write(self.declare(topic, kind), time, payload)


@contextlib.contextmanager
def new_bag(path: Path) -> Iterator[Publisher]:
    """A bag that becomes the file `path` if the block finishes."""
    with (
        atomic_path(path) as partial,
        tempfile.TemporaryDirectory(prefix=f"{PARTIAL}-", dir=path.parent) as scratch,
        naming(path, scratch),
    ):
        # The library writes a folder. Its one MCAP file holds a copy of the folder's description.
        folder = Path(scratch) / path.stem
        writer = Writer(folder, version=_BAG_VERSION, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with writer:
            yield Publisher(writer)
        (folder / f"{path.stem}.mcap").replace(partial)
