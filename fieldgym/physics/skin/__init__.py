"""A taxel skin for any body of any model: forces, spikes and iCub `skinContactList`s."""

from fieldgym.physics.skin.bottle import from_bottle, to_bottle
from fieldgym.physics.skin.contacts import ContactStream, SkinContact, find_contacts
from fieldgym.physics.skin.icub_layouts import icub_fingertip, icub_palm
from fieldgym.physics.skin.laws import FINGERTIP, ICUB_READOUT, PALM, Events, Readout, Spread
from fieldgym.physics.skin.layouts import Taxels, box_grid, capsule_grid, sphere_grid
from fieldgym.physics.skin.part import Skin
from fieldgym.physics.skin.patches import Link, Patch
from fieldgym.physics.skin.positions import read_positions

__all__ = [
    "FINGERTIP",
    "ICUB_READOUT",
    "PALM",
    "ContactStream",
    "Events",
    "Link",
    "Patch",
    "Readout",
    "Skin",
    "SkinContact",
    "Spread",
    "Taxels",
    "box_grid",
    "capsule_grid",
    "find_contacts",
    "from_bottle",
    "icub_fingertip",
    "icub_palm",
    "read_positions",
    "sphere_grid",
    "to_bottle",
]
