"""A taxel skin for any body of any model: pressure, shear, spikes and iCub `skinContactList`s."""

from fieldgym.physics.skin.bottle import from_bottle, to_bottle
from fieldgym.physics.skin.contacts import ContactStream, SkinContact, find_contacts
from fieldgym.physics.skin.faults import ICUB_FAULTS, Faults
from fieldgym.physics.skin.icub_layouts import icub_fingertip, icub_palm
from fieldgym.physics.skin.laws import (
    FINGERTIP,
    ICUB_RAW_READOUT,
    ICUB_READOUT,
    PALM,
    Events,
    Layer,
    Readout,
    Spread,
)
from fieldgym.physics.skin.layouts import Taxels, box_grid, capsule_grid, sphere_grid
from fieldgym.physics.skin.part import Skin
from fieldgym.physics.skin.patches import Link, Patch
from fieldgym.physics.skin.positions import read_positions

__all__ = [
    #: The `Spread` of the iCub's fingertips, with the values of its Gazebo plugin.
    "FINGERTIP",
    "ICUB_FAULTS",
    "ICUB_RAW_READOUT",
    "ICUB_READOUT",
    #: The `Spread` of its palm, which is wider.
    "PALM",
    "ContactStream",
    "Events",
    "Faults",
    "Layer",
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
