"""A `skinContactList` as the text of a YARP Bottle."""

import math
import re
from collections.abc import Iterable

from fieldgym.io.errors import InputError
from fieldgym.physics.skin.contacts import SkinContact, Vector

# A contact is seven flat lists and a number, all in parentheses.
_LISTS = ("labels", "CoP", "force", "moment", "geoCenter", "normal", "taxels")
_LIST_PATTERNS = "".join(rf"\s*\((?P<{name}>[^()]*)\)" for name in _LISTS)
_CONTACT = re.compile(rf"\s*\({_LIST_PATTERNS}\s*(?P<pressure>[^()\s]+)\s*\)")
_INTEGER = re.compile(r"[-+]?[0-9]{1,10}")


def to_bottle(contacts: Iterable[SkinContact]) -> str:
    """One line of Bottle text, without a line end.

    Args:
        contacts: those of one message. None give an empty line.
    """
    return " ".join(_write_contact(contact) for contact in contacts)


def from_bottle(line: str) -> list[SkinContact]:
    """The contacts of one message.

    Args:
        line: Bottle text, as `to_bottle` or `yarp read` writes it.
    """
    contacts: list[SkinContact] = []
    position = 0
    end = len(line.rstrip())
    while position < end:
        try:
            contact, position = _read_contact(line, position)
        except InputError as error:
            place = f"contact {len(contacts) + 1}, from character {position + 1}"
            raise InputError(f"{place}: {error}") from None
        contacts.append(contact)
    return contacts


def _write_contact(contact: SkinContact) -> str:
    labels = (contact.id, contact.body_part, contact.link_number, contact.skin_part)
    vectors = (contact.cop, contact.force, contact.moment, contact.geo_center, contact.normal)
    # YARP's reader checks types, so a float must never be written as a whole number.
    items = [_write_list(labels, int)]
    items += [_write_list(vector, float) for vector in vectors]
    items += [_write_list(contact.taxels, int), repr(float(contact.pressure))]
    return f"({' '.join(items)})"


def _write_list(values: Iterable[float], kind: type[int] | type[float]) -> str:
    words = [repr(kind(value)) for value in values]
    return f"({' '.join(words)})"


def _read_contact(line: str, start: int) -> tuple[SkinContact, int]:
    """The contact that begins at a place in the line, and the place where it ends."""
    match = _CONTACT.match(line, start)
    if match is None:
        raise InputError(
            "expected ((contactId bodyPart linkNumber skinPart) (CoP) (force) (moment) (geoCenter) "
            "(normal) (taxel ids) pressure), with no parentheses around the whole list"
        )
    labels = _read_integers("the first list", match["labels"])
    if len(labels) != 4:
        raise InputError(
            "the first list must be contactId bodyPart linkNumber skinPart, "
            f"got ({match['labels'][:60]})"
        )
    contact_id, body_part, link_number, skin_part = labels
    contact = SkinContact(
        id=contact_id,
        body_part=body_part,
        link_number=link_number,
        skin_part=skin_part,
        cop=_read_vector(match, "CoP"),
        force=_read_vector(match, "force"),
        moment=_read_vector(match, "moment"),
        geo_center=_read_vector(match, "geoCenter"),
        normal=_read_vector(match, "normal"),
        taxels=_read_integers("the taxel list", match["taxels"]),
        pressure=_read_floats("pressure", match["pressure"], 1)[0],
    )
    return contact, match.end()


def _read_vector(match: re.Match[str], name: str) -> Vector:
    x, y, z = _read_floats(name, match[name], 3)
    return x, y, z


def _read_integers(name: str, text: str) -> tuple[int, ...]:
    words = text.split()
    for word in words:
        if not _INTEGER.fullmatch(word):
            raise InputError(f"{name} holds whole numbers, got {word[:40]!r}")
    return tuple(map(int, words))


def _read_floats(name: str, text: str, count: int) -> tuple[float, ...]:
    try:
        values = tuple(map(float, text.split()))
    except ValueError:
        values = ()
    if len(values) != count or not all(map(math.isfinite, values)):
        raise InputError(f"{name} must be {count} finite number(s), got {text[:80]!r}")
    return values
