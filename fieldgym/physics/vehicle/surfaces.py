"""Road surfaces, as the coefficients of a tyre's force along its path."""

from typing import NamedTuple

from fieldgym.io.errors import InputError, unknown


class Surface(NamedTuple):
    """A tyre's force per load at the slip s: `D sin(C atan(B s - E (B s - atan(B s))))`.

    Attributes:
        stiffness: B of this Magic Formula.
        shape: C.
        grip: D, the peak friction coefficient.
        curvature: E.
    """

    stiffness: float
    shape: float
    grip: float
    curvature: float


#: Each `Surface` by name. The values are typical, and assumed: they are no measurement of one tyre.
SURFACES = {
    "dry": Surface(10.0, 1.9, 1.0, 0.97),
    "wet": Surface(12.0, 2.3, 0.82, 1.0),
    "snow": Surface(5.0, 2.0, 0.3, 1.0),
    "ice": Surface(4.0, 2.0, 0.1, 1.0),
}


def find_surface(surface: str | Surface) -> Surface:
    """A surface of `SURFACES` by its name, or a user's own once it is checked."""
    if isinstance(surface, Surface):
        positive = surface.stiffness > 0 and surface.shape > 0 and surface.grip > 0
        if not (positive and surface.curvature <= 1):
            raise InputError(f"a surface needs B, C and D above 0 and E at most 1, got {surface}")
        return surface
    if surface not in SURFACES:
        raise unknown("surface", surface, SURFACES)
    return SURFACES[surface]
