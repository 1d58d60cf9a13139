"""Message types: the standard ones of ROS 2, and those that a bag defines."""

import functools
import re
from typing import Any

from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from fieldgym.io.errors import InputError
from fieldgym.logs.bags.storage import Channel

# ArduSub's outputs. Before ROS 2 Iron, a sqlite3 bag has no definitions.
_WELL_KNOWN = {"mavros_msgs/msg/RCOut": "std_msgs/Header header\nuint16[] channels"}
_LONGEST_DEFINITION = 100_000  # characters
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_/]*")


@functools.cache
def standard() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def store_for(channel: Channel) -> Typestore:
    """One that can decode a topic's messages."""
    if channel.kind in standard().types:
        return standard()
    definition = channel.definition or _WELL_KNOWN.get(channel.kind)
    if not definition:
        raise InputError(
            f"{channel.topic} is of the type {channel.kind or 'none'}, whose .msg definition the "
            "bag lacks. Record as MCAP, or publish it as a standard message."
        )
    store = get_typestore(Stores.ROS2_JAZZY)
    try:
        if len(definition) > _LONGEST_DEFINITION:
            raise TypesysError("it is too long")
        parsed = get_types_from_msg(definition, channel.kind)
        # The library builds classes from these. It is given plain names and sizes, and no values.
        own: dict[str, Any] = {
            name: ([], fields) for name, (_, fields) in parsed.items() if name not in store.types
        }
        if not _is_plain(list(own.items())):
            raise TypesysError("it has names that ROS does not allow")
        store.register(own)
        store.get_msgdef(channel.kind)
    except (TypesysError, KeyError, SyntaxError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"the definition of {channel.kind!r:.100} cannot be read ({cause:.100})"
        ) from None
    return store


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int) or bool(_PLAIN_NAME.fullmatch(str(value)))
