"""What a mission asks for: a list of plugs, each with the place that it must reach."""

from collections.abc import Mapping, Sequence

from fieldgym.io.errors import InputError, unknown

#: A place besides the sockets: in the gripper, out of its socket and clear of it.
CLEAR = "clear"
#: Another: standing on the shelf.
SHELF = "shelf"
MAX_GOALS = 16


def check_goal(plug: str, place: str, plugs: Sequence[str], sockets: Mapping[str, str]) -> None:
    """Raise `InputError` unless a plug can be taken to a place.

    Args:
        plug: a plug's name, which is its gender.
        place: a socket's name, `CLEAR` or `SHELF`.
        plugs: the plugs of the scene.
        sockets: the gender of each of its sockets.
    """
    places = (*sockets, CLEAR, SHELF)
    if plug not in plugs:
        raise unknown("plug", plug, plugs)
    if place not in places:
        raise unknown("socket or place", place, places)
    if sockets.get(place) == plug:
        raise InputError(f"the {plug} plug does not fit {place}, which is {sockets[place]} too")
