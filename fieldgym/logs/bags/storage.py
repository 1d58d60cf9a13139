"""What the readers of MCAP and sqlite3 files have in common."""

from typing import NamedTuple


class Channel(NamedTuple):
    """A topic as one file declares it.

    Attributes:
        kind: its type, such as "sensor_msgs/msg/Imu".
        definition: the text of that type's `.msg` files, if the file has it.
    """

    topic: str
    kind: str
    definition: str


class Record(NamedTuple):
    """A message, with the ns at which the recorder received it."""

    channel: Channel
    received: int
    payload: bytes


class BrokenError(Exception):
    """A file cannot be read any further. What came before is sound."""
