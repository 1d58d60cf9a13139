"""The iCub's `skinContactList`: clusters of touched taxels, and their YARP Bottle text."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.skin.part import Skin
from fieldgym.sim import rotations

Vector = tuple[float, float, float]

_TOUCHED = 0.01  # N. An ideal taxel is never exactly zero near a contact.
_NEIGHBOURS = 0.012  # m, the default of the robot's skinManager
_VECTORS = ("CoP", "force", "moment", "geoCenter", "normal")
_FLAT = r"\s*\(([^()]*)\)"
_CONTACT = re.compile(rf"\s*\({_FLAT * 7}\s*([^()\s]+)\s*\)")
_INTEGER = re.compile(r"[-+]?[0-9]{1,10}")


class SkinContact(NamedTuple):
    """A connected patch of touched taxels. Vectors are in the link frame, in metres and newtons.

    `force` acts on the robot, `moment` is taken about the centre of pressure `cop`, `geo_center` is the mean
    of the taxels' positions, `normal` the weighted mean of their normals, and `pressure` their mean count.
    """

    id: int
    body_part: int
    link_number: int
    skin_part: int
    cop: Vector
    force: Vector
    moment: Vector
    geo_center: Vector
    normal: Vector
    taxels: tuple[int, ...]
    pressure: float


def find_contacts(
    skin: Skin, world: int = 0, first_id: int = 1, neighbour_distance: float = _NEIGHBOURS
) -> list[SkinContact]:
    """Cluster the touched taxels of each patch. Neighbours on a layout coarser than the distance also join."""
    skin.worlds.require_index(world)
    link = skin.link
    contacts: list[SkinContact] = []
    for patch, where in zip(skin.patches, skin.slices, strict=True):
        touched = where.start + np.flatnonzero(skin.force[world, where] > _TOUCHED)
        if not len(touched):
            continue
        placed = skin.placed(world, link.body or patch.body)
        reach = max(neighbour_distance, 1.5 * patch.taxels.pitch)
        for members in _clusters(skin.positions[touched], reach):
            columns = touched[members]
            load, points, normals = (
                skin.force[world, columns, None],
                placed.positions[columns],
                placed.normals[columns],
            )
            cop, force = (load * points).sum(axis=0) / load.sum(), -(load * normals).sum(axis=0)
            moment = np.cross(points - cop, -load * normals).sum(axis=0)
            contacts.append(
                SkinContact(
                    first_id + len(contacts),
                    link.body_part,
                    link.number,
                    link.skin_part,
                    _vector(cop),
                    _vector(force),
                    _vector(moment),
                    _vector(points.mean(axis=0)),
                    _vector(-force / load.sum()),
                    tuple(sorted(skin.ids[columns].tolist())),
                    float(load.mean() * skin.readout.counts_per_newton),
                )
            )
    return contacts


class ContactStream:
    """One skin's messages in one world, with contact ids that run on from message to message.

    The name defaults to "/<the skin's name>/skinManager/skin_events:o".
    """

    def __init__(
        self,
        skin: Skin,
        name: str | None = None,
        world: int = 0,
        neighbour_distance: float = _NEIGHBOURS,
    ) -> None:
        self.skin, self.world, self.neighbour_distance = skin, world, neighbour_distance
        self.name = f"/{skin.name}/skinManager/skin_events:o" if name is None else name
        self._next_id = 1

    def read(self) -> list[SkinContact]:
        """The contacts now: an empty list if nothing touches."""
        contacts = find_contacts(self.skin, self.world, self._next_id, self.neighbour_distance)
        self._next_id += len(contacts)
        return contacts


def to_bottle(contacts: Iterable[SkinContact]) -> str:
    """One line of Bottle text, without a line end. No contacts give an empty line."""
    return " ".join(map(_text, contacts))


def from_bottle(line: str) -> list[SkinContact]:
    """The contacts of one line of Bottle text."""
    contacts: list[SkinContact] = []
    at, end = 0, len(line.rstrip())
    while at < end:
        try:
            match = _CONTACT.match(line, at)
            if match is None:
                raise InputError(
                    "expected ((contactId bodyPart linkNumber skinPart) (CoP) (force) (moment) (geoCenter) "
                    "(normal) (taxel ids) pressure), with no parentheses around the whole list"
                )
            contacts.append(_contact(*match.groups()))
        except InputError as error:
            raise InputError(
                f"contact {len(contacts) + 1}, from character {at + 1}: {error}"
            ) from None
        at = match.end()
    return contacts


def _clusters(points: np.ndarray, reach: float) -> Iterator[list[int]]:
    free = np.ones(len(points), bool)
    while free.any():
        members = [int(free.argmax())]
        free[members] = False
        for member in members:
            joining = np.flatnonzero(free & (rotations.length(points - points[member]) <= reach))
            free[joining] = False
            members.extend(joining.tolist())
        yield members


def _vector(values: np.ndarray) -> Vector:
    # Rounding to a picometre drops the dust that changes of frame leave, and adding zero drops "-0.0".
    x, y, z = (values.round(12) + 0.0).tolist()
    return x, y, z


def _text(contact: SkinContact) -> str:
    vectors = (contact.cop, contact.force, contact.moment, contact.geo_center, contact.normal)
    # YARP's reader checks types, so a float must never be written as a whole number.
    lists: list[Iterable[float]] = [
        map(int, contact[:4]),
        *(map(float, each) for each in vectors),
        map(int, contact.taxels),
    ]
    return (
        "("
        + " ".join(f"({' '.join(map(repr, each))})" for each in lists)
        + f" {float(contact.pressure)!r})"
    )


def _contact(head: str, *items: str) -> SkinContact:
    labels = _integers("the first list", head)
    if len(labels) != 4:
        raise InputError(
            f"the first list must be contactId bodyPart linkNumber skinPart, got ({head[:60]})"
        )
    vectors = [_floats(name, text, 3) for name, text in zip(_VECTORS, items, strict=False)]
    taxels, (pressure,) = _integers("the taxel list", items[5]), _floats("pressure", items[6], 1)
    return SkinContact._make((*labels, *vectors, taxels, pressure))


def _integers(name: str, text: str) -> tuple[int, ...]:
    for word in text.split():
        if not _INTEGER.fullmatch(word):
            raise InputError(f"{name} holds whole numbers, got {word[:40]!r}")
    return tuple(map(int, text.split()))


def _floats(name: str, text: str, count: int) -> tuple[float, ...]:
    try:
        values = tuple(map(float, text.split()))
    except ValueError:
        values = ()
    if len(values) != count or not all(map(math.isfinite, values)):
        raise InputError(f"{name} must be {count} finite number(s), got {text[:80]!r}")
    return values
