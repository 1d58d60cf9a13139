"""The iCub's `skinContactList`: clusters of touched taxels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fieldgym.physics.skin.layouts import Taxels
from fieldgym.physics.skin.part import Skin
from fieldgym.sim import rotations
from fieldgym.sim.arrays import Floats, Ints

Vector = tuple[float, float, float]

_TOUCHED = 0.01  # N. An ideal taxel is never exactly zero near a contact.
_NEIGHBOURS = 0.012  # m, the default of the robot's skinManager
_DIAGONAL = 1.5  # pitches, within which a grid's diagonal neighbours lie


class SkinContact(NamedTuple):
    """A connected cluster of touched taxels. Vectors are in the link frame.

    Attributes:
        id: the contact's number.
        body_part: a label from the skin's `Link`.
        link_number: likewise.
        skin_part: likewise.
        cop: the centre of pressure, m.
        force: N, on the robot.
        moment: N m, about `cop`.
        geo_center: the mean of the taxels' positions, m.
        normal: the mean of their normals, weighted by their readings.
        taxels: their ids, in rising order.
        pressure: their mean reading, in counts.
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
    """Cluster the touched taxels of each patch.

    Args:
        skin: a bound skin.
        world: the world's index.
        first_id: the id of the first contact, from which the others count on.
        neighbour_distance: m within which touched taxels join. On a coarser layout, a taxel's
            nearest neighbours join too.
    """
    skin.worlds.require_index(world)
    contacts: list[SkinContact] = []
    for patch, columns in zip(skin.patches, skin.slices, strict=True):
        touched = columns.start + np.flatnonzero(skin.force[world, columns] > _TOUCHED)
        if not len(touched):
            continue
        placed = skin.placed(world, skin.link.body or patch.body)
        reach = max(neighbour_distance, _DIAGONAL * patch.taxels.pitch)
        for members in _clusters(skin.positions[touched], reach):
            contact_id = first_id + len(contacts)
            contacts.append(_contact(contact_id, skin, world, placed, touched[members]))
    return contacts


class ContactStream:
    """One skin's messages in one world, with contact ids that run on from message to message.

    Args:
        skin: a bound skin.
        name: the port's name, by default "/NAME/skinManager/skin_events:o" with the skin's name.
        world: the world's index.
        neighbour_distance: m within which touched taxels join.
    """

    def __init__(
        self,
        skin: Skin,
        name: str | None = None,
        world: int = 0,
        neighbour_distance: float = _NEIGHBOURS,
    ) -> None:
        self.skin = skin
        self.name = f"/{skin.name}/skinManager/skin_events:o" if name is None else name
        self.world = world
        self.neighbour_distance = neighbour_distance
        self._next_id = 1

    def read(self) -> list[SkinContact]:
        """The contacts now: an empty list if nothing touches."""
        contacts = find_contacts(self.skin, self.world, self._next_id, self.neighbour_distance)
        self._next_id += len(contacts)
        return contacts


def _clusters(points: Floats, reach: float) -> Iterator[list[int]]:
    """The indices of each group of points (n, 3) that steps of at most `reach` connect."""
    free = np.ones(len(points), bool)
    while free.any():
        members = [int(free.argmax())]
        free[members] = False
        # The list grows as it is walked.
        for member in members:
            near = rotations.length(points - points[member]) <= reach
            joining = np.flatnonzero(free & near)
            free[joining] = False
            members.extend(joining.tolist())
        yield members


def _contact(contact_id: int, skin: Skin, world: int, placed: Taxels, columns: Ints) -> SkinContact:
    """The contact that some taxels make up. `placed` has the whole skin in the link frame."""
    loads = skin.force[world, columns, None]
    points = placed.positions[columns]
    pushes = -loads * placed.normals[columns]
    cop = (loads * points).sum(axis=0) / loads.sum()
    force = pushes.sum(axis=0)
    moment = np.cross(points - cop, pushes).sum(axis=0)
    return SkinContact(
        id=contact_id,
        body_part=skin.link.body_part,
        link_number=skin.link.number,
        skin_part=skin.link.skin_part,
        cop=_vector(cop),
        force=_vector(force),
        moment=_vector(moment),
        geo_center=_vector(points.mean(axis=0)),
        normal=_vector(-force / loads.sum()),
        taxels=tuple(sorted(skin.ids[columns].tolist())),
        pressure=float(loads.mean() * skin.counts_per_newton[world]),
    )


def _vector(values: Floats) -> Vector:
    # Rounding to a picometre drops the dust that changes of frame leave. Adding zero drops "-0.0".
    x, y, z = (values.round(12) + 0.0).tolist()
    return x, y, z
