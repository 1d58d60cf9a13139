"""The level ground on which every task drives, and its surfaces."""

from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.physics.vehicle import SURFACES, Car, tyre_state
from fieldgym.sim.arrays import Ints
from fieldgym.sim.specs import index, load_mjcf
from fieldgym.sim.streams import Streams
from fieldgym.sim.worlds import Worlds

#: The names of the surfaces, in the order by which a task's `surface` array numbers them.
SURFACE_NAMES = tuple(SURFACES)

_COEFFICIENTS = np.array([SURFACES[name] for name in SURFACE_NAMES])
_CONTACT_FIELDS = (
    "geom_adhesion",
    "geom_condim",
    "geom_friction",
    "geom_priority",
    "geom_solimp",
    "geom_solref",
    "geom_surfacevel",
)


def open_ground() -> mujoco.MjSpec:
    """An endless plane, without cars."""
    return load_mjcf("vehicle/ground.xml")


def hold_ground(worlds: Worlds) -> None:
    """Refuse edits of the ground that no tyre would feel."""
    ground = index(worlds.model, "geom", "ground")
    reason = "the tyres decide their contact with the road: set `surfaces` for its grip"
    for field in _CONTACT_FIELDS:
        worlds.depends_on(field, [ground], reason)


def draw_surfaces(random: Streams, ids: Ints, names: Sequence[str], cars: Sequence[Car]) -> Ints:
    """Put one of the named surfaces under the cars of each of some worlds.

    Returns:
        Each world's surface, as its place in `SURFACE_NAMES`.
    """
    places = np.array([SURFACE_NAMES.index(name) for name in names])
    drawn = places[random.integers(ids, len(names))]
    for car in cars:
        car.tyres.state[ids, :, tyre_state.SURFACE] = _COEFFICIENTS[drawn, None]
    return drawn
