"""How water and air dim, colour and scatter light, in the red, green and blue channels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fieldgym.io.errors import InputError, unknown
from fieldgym.sim.arrays import Floats

#: Jerlov's water types, from the clearest ocean to the murkiest coast.
JERLOV_TYPES = ("I", "IA", "IB", "II", "III", "1C", "3C", "5C", "7C", "9C")

# 1/m, a row for each type. From Jerlov's Marine Optics (1976), at 600, 525 and 475 nm.
_DAYLIGHT_ATTENUATION = (
    (0.235, 0.043, 0.018),
    (0.24, 0.048, 0.025),
    (0.245, 0.054, 0.033),
    (0.26, 0.076, 0.062),
    (0.295, 0.116, 0.116),
    (0.30, 0.13, 0.17),
    (0.33, 0.20, 0.29),
    (0.40, 0.31, 0.43),
    (0.48, 0.49, 0.71),
    (0.60, 0.78, 1.23),
)
# 1/m, from Stonefish's table of 64 steps from I to 9C. That every seventh is a type is assumed.
_ABSORPTION = (
    (0.460, 0.062, 0.018),
    (0.461, 0.062, 0.022),
    (0.461, 0.062, 0.024),
    (0.462, 0.062, 0.025),
    (0.465, 0.065, 0.041),
    (0.480, 0.076, 0.120),
    (0.484, 0.082, 0.182),
    (0.520, 0.117, 0.347),
    (0.578, 0.195, 0.620),
    (0.621, 0.348, 1.055),
)
_BEAM_ATTENUATION = (
    (0.46, 0.06, 0.02),
    (0.46, 0.07, 0.03),
    (0.50, 0.12, 0.09),
    (0.71, 0.42, 0.55),
    (1.15, 1.04, 1.47),
    (0.73, 0.44, 0.65),
    (1.22, 1.14, 1.74),
    (1.45, 1.45, 2.29),
    (2.22, 2.54, 4.05),
    (2.79, 3.47, 5.62),
)
# Assumed, at the textbook values: molecules scatter half of their light backwards, particles 1.8%.
_MOLECULAR_SCATTERING = (0.0014, 0.0024, 0.0037)  # 1/m
_PARTICLES_BACKWARDS = 0.018


class Medium(NamedTuple):
    """What light passes through. Each attribute is (..., 3), for red, green and blue.

    Attributes:
        attenuation: 1/m, the loss along a line of sight or a lamp's beam (c).
        daylight_attenuation: 1/m, the loss of daylight with depth (K_d).
        backscattering: 1/m, the share of a beam that is scattered backwards (b_b).
        glow: the brightness of the endless medium, as a share of a white surface's in its daylight.
    """

    attenuation: ArrayLike
    daylight_attenuation: ArrayLike
    backscattering: ArrayLike
    glow: ArrayLike


#: Assumed: a visibility of 20 km, under a pale blue sky.
AIR = Medium((2e-4, 2e-4, 2e-4), (0, 0, 0), (0, 0, 0), (0.3, 0.45, 0.7))

#: "air", a Jerlov type, places in `JERLOV_TYPES` from 0 to 9, or a `Medium` of your own.
Water = str | ArrayLike | Medium


def medium(water: Water) -> Medium:
    """The optics of some water, or of air.

    Args:
        water: "air"; a Jerlov type such as "II" or "3C"; or a place in `JERLOV_TYPES`, from 0 to 9,
            which may lie between two types and may be an array. A `Medium` is returned as it is.
    """
    if isinstance(water, Medium):
        return water
    if isinstance(water, str):
        if water.lower() == "air":
            return AIR
        if water.upper() not in JERLOV_TYPES:
            raise unknown("water", water, ("air", *JERLOV_TYPES))
        water = JERLOV_TYPES.index(water.upper())
    place = np.asarray(water)
    last = len(JERLOV_TYPES) - 1
    if place.dtype.kind not in "iuf" or not ((place >= 0) & (place <= last)).all():
        raise InputError(f"water is a name or a number from 0 to {last}, got {water!r:.80}")

    absorption = _between_types(_ABSORPTION, place)
    attenuation = _between_types(_BEAM_ATTENUATION, place)
    by_particles = np.maximum(attenuation - absorption - _MOLECULAR_SCATTERING, 0)
    backscattering = np.multiply(_MOLECULAR_SCATTERING, 0.5) + _PARTICLES_BACKWARDS * by_particles
    # Light that is scattered forwards stays in the glow, so only these two losses limit it.
    glow = backscattering / (absorption + backscattering)
    return Medium(attenuation, _between_types(_DAYLIGHT_ATTENUATION, place), backscattering, glow)


def table(water: Water) -> Floats:
    """(..., 4, 3), the attributes of `medium(water)` in one array."""
    try:
        rows = np.stack(np.broadcast_arrays(*medium(water), np.zeros(3))[:-1], axis=-2, dtype=float)
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError("each attribute of a Medium is 3 numbers: red, green, blue") from None
    if not (np.isfinite(rows) & (rows >= 0)).all():
        raise InputError("the numbers of a Medium must be finite and not negative")
    return rows


def _between_types(rows: tuple[tuple[float, ...], ...], place: Floats) -> Floats:
    channels = [np.interp(place, range(len(rows)), column) for column in np.transpose(rows)]
    return np.stack(channels, axis=-1)
