"""The units of a table's speeds and grades. None is ever guessed."""

import re
from typing import Literal, get_args

import numpy as np

from fieldgym.io.errors import unknown
from fieldgym.io.tables import Table, words
from fieldgym.physics.vehicle.spec import MPH
from fieldgym.sim.arrays import Floats

SpeedUnit = Literal["m/s", "km/h", "mph"]

_METRES_PER_SECOND = {"m/s": 1.0, "km/h": 1 / 3.6, "mph": MPH, "knots": 1852 / 3600, "ft/s": 0.3048}
# Patterns for a column's name, as lower-case words joined by spaces.
_SPEED_SPELLINGS = {
    "m/s": r"mps|m ?s(ec)?( 1)?|m per s|met(er|re)s ?(per ?)?sec(ond)?",
    "km/h": r"kph|kmph|km ?(per )?hr?( 1)?|kilomet(er|re)s ?(per ?)?hour",
    "mph": r"mph|mi(les)? ?(per ?)?(h|hr|hour)",
    "knots": r"knots?|kn|kts?",
    "ft/s": r"fps|ft ?(per )?s(ec)?|feet ?per ?sec(ond)?",
}
_GRADE_SPELLINGS = {
    "‰": r"‰|per ?mill?e?\b|promille",
    "%": r"%|per ?cent|\bperc\b|pct",
    "°": r"°|\bdeg",
    "rad": r"\brad",
}


def check_speed_unit(unit: str | None) -> None:
    """Refuse a `speed_unit` that is neither `None` nor known."""
    if unit is not None and unit not in get_args(SpeedUnit):
        raise unknown("speed_unit", unit, get_args(SpeedUnit))


def speed_units_in(name: str) -> tuple[str, ...]:
    """The units of speed that a column's name gives."""
    return tuple(
        unit
        for unit, spellings in _SPEED_SPELLINGS.items()
        if re.search(rf"(\b|cyc|speed)({spellings})\b", name)
    )


def speed_factor(table: Table, name: str, stated: str | None) -> float:
    """The m/s in one unit of the column called `name`, for which the user has `stated` a unit."""
    named = speed_units_in(name)
    if len(named) > 1:
        raise table.error(f"its header gives the speed in both {' and '.join(named)}: keep one")
    if named and stated not in (None, named[0]):
        raise table.error(f"its header gives the speed in {named[0]}, but speed_unit is {stated!r}")
    if not named and stated is None:
        raise table.error(
            "does not say the unit of speed. Name it in the header (speed_mph, speed_kmh or "
            'speed_mps), or set speed_unit to "mph", "km/h" or "m/s".'
        )
    return _METRES_PER_SECOND[stated or named[0]]


def read_grades(table: Table, column: int, steepest: float) -> Floats:
    """(rows,) rise over run, or NaN at a gap. A grade beyond `steepest` is refused."""
    grades = _rise_over_run(table, column)
    too_steep = np.abs(grades) > steepest
    if too_steep.any():
        row = int(too_steep.argmax())
        raise table.error(
            f"the grade is {grades[row]:g}, steeper than {steepest:g}. It is rise over run: "
            "call the column grade_percent if it is in per cent.",
            row,
        )
    return grades


def _rise_over_run(table: Table, column: int) -> Floats:
    name = " ".join(words(table.names[column]))
    values, cell_units = table.quantities(column, blank=np.nan)
    named = [unit for unit, spellings in _GRADE_SPELLINGS.items() if re.search(spellings, name)]
    units = set(named) | set(cell_units) - {""}
    if len(units) > 1:
        raise table.error(f"gives the grade in both {' and '.join(sorted(units))}: keep one")
    unit = units.pop() if units else ""
    if unit and not named:
        for row, cell_unit in enumerate(cell_units):
            if not cell_unit and abs(values[row]) > 0:
                raise table.error(
                    f"the grade {values[row]:g} has no unit, where others are in {unit}: "
                    "give the unit in every cell, or in the header",
                    row,
                )
    match unit:
        case "%":
            return values / 100
        case "‰":
            return values / 1000
        case "°":
            return np.tan(np.radians(values))
        case "rad":
            return np.tan(values)
    return values
