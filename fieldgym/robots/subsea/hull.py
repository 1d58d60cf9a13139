"""A hull with its ballast as one rigid body, and trimming it for an arm or for other water."""

import dataclasses

import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.marine.floating import STANDARD_GRAVITY
from fieldgym.physics.marine.water import SEA_WATER, Hydrodynamics
from fieldgym.robots.subsea.description import HullTable
from fieldgym.sim.arrays import Floats

# The most that trimming may change: a share of the volume, and of the length and width for the
# centre of buoyancy. A vehicle that needs more is the wrong one for its arm. Assumed.
_MOST_TRIM = 0.1


@dataclasses.dataclass(frozen=True)
class Lump:
    """An amount at a place, such as a mass or a volume, with (3,) its first moment in m."""

    amount: float
    moment: Floats

    @classmethod
    def at(cls, amount: float, place: Floats | tuple[float, ...]) -> "Lump":
        return cls(amount, amount * np.asarray(place, float))

    @property
    def centre(self) -> Floats:
        return self.moment / self.amount

    def __add__(self, other: "Lump") -> "Lump":
        return Lump(self.amount + other.amount, self.moment + other.moment)

    def __sub__(self, other: "Lump") -> "Lump":
        return self + other * -1.0

    def __mul__(self, factor: float) -> "Lump":
        return Lump(self.amount * factor, self.moment * factor)


NOTHING = Lump(0.0, np.zeros(3))


@dataclasses.dataclass(frozen=True)
class Hull:
    """The floating body with its ballast, in one water.

    Attributes:
        mass: kg.
        centre: (3,), m: the centre of mass.
        inertia: (3, 3), kg m^2 about it.
    """

    mass: float
    centre: Floats
    inertia: Floats
    hydrodynamics: Hydrodynamics

    @property
    def displacement(self) -> Lump:
        """m^3, about the hull's origin."""
        hydro = self.hydrodynamics
        return Lump.at(hydro.volume, self.centre + hydro.buoyancy_centre)

    @property
    def lift(self) -> Lump:
        """kg of water displaced less kg of mass, about the hull's origin."""
        return self.displacement * self.hydrodynamics.density - Lump.at(self.mass, self.centre)

    def displacing(self, displacement: Lump, density: float) -> "Hull":
        changes = {
            "volume": displacement.amount,
            "buoyancy_centre": displacement.centre - self.centre,
            "density": density,
        }
        return dataclasses.replace(self, hydrodynamics=self.hydrodynamics.merged(changes))

    def in_water(self, density: float) -> "Hull":
        """The same hull, with nothing changed, in other water."""
        hydrodynamics = self.hydrodynamics.merged({"density": density})
        return dataclasses.replace(self, hydrodynamics=hydrodynamics)

    def reballasted(self, density: float, arm_volume: Lump) -> "Hull":
        """This hull in other water, with the foam that makes it and its arm float as before."""
        whole = (self.displacement + arm_volume) * (self.hydrodynamics.density / density)
        return self.displacing(whole - arm_volume, density)

    def trimmed(self, arm_lift: Lump, size: Floats) -> "Hull | None":
        """This hull, floating neutral and level with an arm; or `None` if that asks too much."""
        density = self.hydrodynamics.density
        needed = (Lump.at(self.mass, self.centre) - arm_lift) * (1 / density)
        now = self.displacement
        if abs(needed.amount - now.amount) > _MOST_TRIM * now.amount:
            return None
        centre = np.array([*needed.centre[:2], now.centre[2]])
        if (np.abs(centre - now.centre) > _MOST_TRIM * size).any():
            return None
        return self.displacing(Lump.at(needed.amount, centre), density)


def ballasted(table: HullTable) -> Hull:
    """The hull of a file with its ballast, in the water that it was ballasted for."""
    density = table.ballasted_in or SEA_WATER
    own_centre = np.array(table.centre_of_mass)
    bare = Hull(table.mass, own_centre, table.inertia_matrix, table.hydrodynamics())
    if not table.ballast:
        return bare.in_water(density)

    masses = [(table.mass, own_centre)]
    displacement = bare.displacement
    for item in table.ballast:
        masses.append((item.mass, np.array(item.position)))
        displaced = item.mass + item.lift / STANDARD_GRAVITY
        displacement += Lump.at(displaced / density, item.position)
    if displacement.amount <= 0:
        raise InputError(
            "in [hull.ballast]: with these lifts the hull would displace no water. Give a heavy "
            "weight its `mass` too."
        )
    whole = sum((Lump.at(mass, place) for mass, place in masses), NOTHING)
    inertia = bare.inertia.copy()
    for mass, place in masses:
        lever = place - whole.centre
        inertia += mass * (lever @ lever * np.eye(3) - np.outer(lever, lever))
    hull = Hull(whole.amount, whole.centre, inertia, bare.hydrodynamics)
    return hull.displacing(displacement, density)
