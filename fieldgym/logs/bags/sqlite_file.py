"""The messages of a bag's sqlite3 file, as far as it is whole."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from fieldgym.io.errors import InputError
from fieldgym.logs.bags.storage import BrokenError, Channel, Record

MAGIC = b"SQLite format 3\0"


def records(path: Path) -> Iterator[Record]:
    """In the order of writing. It raises `BrokenError` where the file stops being whole."""
    # A recorder that was killed may leave its last messages in a log beside the file.
    has_log = path.with_name(f"{path.name}-wal").exists()
    address = f"{path.resolve().as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"
    try:
        with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            yield from _messages(database)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise BrokenError from error
    if _is_shorter_than_it_says(path):
        raise BrokenError


def _messages(database: sqlite3.Connection) -> Iterator[Record]:
    # Nothing is written. Without this, SQLite refuses all of a file that is cut short.
    database.execute("PRAGMA writable_schema = ON")
    listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    tables = {name for (name,) in listed}
    if not {"topics", "messages"} <= tables:
        raise InputError("it is a database, but has no topics and messages of a ROS 2 bag")
    definitions = {}
    if "message_definitions" in tables:  # since ROS 2 Iron
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        definitions = dict(database.execute(f"{query} WHERE encoding = 'ros2msg'"))
    channels = {
        number: Channel(str(topic), str(kind), str(definitions.get(kind, "")))
        for number, topic, kind in database.execute("SELECT id, name, type FROM topics")
    }

    rows = database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id")
    for number, received, payload in rows:
        if not (number in channels and isinstance(received, int) and isinstance(payload, bytes)):
            raise BrokenError
        yield Record(channels[number], received, payload)


def _is_shorter_than_it_says(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(32)
    page_size = int.from_bytes(header[16:18])
    pages = int.from_bytes(header[28:32])
    return path.stat().st_size < page_size * pages
