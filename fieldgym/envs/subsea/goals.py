"""What a mission asks for: a list of plugs, each with the place that it must reach."""

from collections.abc import Mapping, Sequence

from fieldgym.io.errors import InputError, unknown

#: Places besides the sockets: out of its socket and clear of it, in the gripper; and standing on the shelf.
CLEAR, SHELF = "clear", "shelf"
MAX_GOALS = 16


def fits(plug: str, socket_gender: str) -> bool:
    """A plug's name is its gender."""
    return plug != socket_gender


def check_goal(plug: str, place: str, plugs: Sequence[str], sockets: Mapping[str, str]) -> None:
    """`sockets` gives each socket's gender."""
    if plug not in plugs:
        raise unknown("plug", plug, plugs)
    if place not in (*sockets, CLEAR, SHELF):
        raise unknown("socket or place", place, (*sockets, CLEAR, SHELF))
    if place in sockets and not fits(plug, sockets[place]):
        raise InputError(f"the {plug} plug does not fit {place}, which is {sockets[place]} too")
