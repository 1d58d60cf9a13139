"""Which of a log's columns holds which quantity, and in which unit."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence

from fieldgym.io.errors import InputError, unknown
from fieldgym.io.tables import words
from fieldgym.logs.real import quantities
from fieldgym.logs.real.quantities import Quantity, Unit
from fieldgym.logs.real.settings import ColumnTable, LogTable
from fieldgym.robots.subsea import Robot

_MOST_WORDS = 12  # of a header that can be a quantity with its unit
_ROSTOPIC_PREFIX = "field."  # of each header that `rostopic echo -p` writes
_IN_BRACKETS = re.compile(r"[(\[]([^()\[\]]*[^\W\d_][^()\[\]]*)[)\]]\s*$")


@dataclasses.dataclass(frozen=True)
class Match:
    """A column that holds a quantity.

    Attributes:
        index: The column's place among the headers.
        unit: As the header or the robot's file gives it, if either does.
        scale, offset: What the robot's file applies to its values, once they are in SI units.
    """

    quantity: Quantity
    index: int
    unit: Unit | None
    scale: float = 1.0
    offset: float = 0.0


def match_columns(headers: Sequence[str], robot: Robot, settings: LogTable) -> list[Match]:
    """The columns that are mapped in the robot's file, or else whose names are known.

    A mapped column that this log lacks is passed over, as one robot's logs may differ.
    """
    known = quantities.quantities_of(robot)
    stated = stated_columns(known, settings)
    mapped = {
        name: _mapped(headers, known[name], table.column)
        for name, table in stated.items()
        if table.column
    }
    ignored = {squashed(header) for header in (*settings.ignore, settings.time or "")}
    taken = {match.index for found in mapped.values() for match in found}
    free = {
        index: header
        for index, header in enumerate(headers)
        if index not in taken and squashed(header) not in ignored
    }
    thrusters = _thruster_columns(free, [known[name] for name in quantities.thruster_names(robot)])

    matches = []
    for name, quantity in known.items():
        table = stated.get(name, ColumnTable(name=name))
        if table.column == "":
            continue
        found = mapped.get(name) or thrusters.get(name) or _named(free, quantity)
        if found:
            matches.append(as_stated(_only(found, headers), headers, table))
    return matches


def stated_columns(known: Mapping[str, Quantity], settings: LogTable) -> dict[str, ColumnTable]:
    """`[log.columns]` by quantity, each of which must be among `known`."""
    for table in settings.columns:
        if table.name not in known:
            raise InputError(f"in [log.columns]: {unknown('quantity', table.name, known)}")
    return {table.name: table for table in settings.columns}


def squashed(header: str) -> str:
    """A name in lower case, without its spaces and punctuation."""
    return "".join(words(header))


def _readings(header: str, quantity: Quantity) -> Iterator[tuple[str, Unit | None]]:
    """The ways to take a header as a name, and perhaps one of the quantity's units."""
    parts = words(header.removeprefix(_ROSTOPIC_PREFIX))
    yield "".join(parts), None
    for split in range(1, min(len(parts), _MOST_WORDS)):
        unit = quantity.unit("".join(parts[split:]))
        if unit is not None:
            yield "".join(parts[:split]), unit


def _named(headers: Mapping[int, str], quantity: Quantity) -> list[Match]:
    return [
        Match(quantity, index, unit)
        for index, header in headers.items()
        for name, unit in _readings(header, quantity)
        if re.fullmatch(quantity.spellings, name)
    ]


def _mapped(headers: Sequence[str], quantity: Quantity, column: str) -> list[Match]:
    """The file may give a header with its unit or without."""
    found = []
    for index, header in enumerate(headers):
        readings = dict(_readings(header, quantity))
        if squashed(column.removeprefix(_ROSTOPIC_PREFIX)) in readings:
            units = [unit for unit in readings.values() if unit is not None]
            found.append(Match(quantity, index, units[0] if units else None))
    return found


def _thruster_columns(
    headers: Mapping[int, str], thrusters: Sequence[Quantity]
) -> dict[str, list[Match]]:
    """Columns such as "servo3_raw". They count from 0 if there is one of that number."""
    numbered = []
    for index, header in headers.items():
        for name, unit in _readings(header, thrusters[0]):
            spelled = re.fullmatch(quantities.THRUSTER_SPELLINGS, name)
            if spelled:
                numbered.append((int(spelled["number"]), index, unit))
    first = 0 if any(number == 0 for number, _, _ in numbered) else 1
    found: dict[str, list[Match]] = {}
    for number, index, unit in numbered:
        if number - first < len(thrusters):
            thruster = thrusters[number - first]
            found.setdefault(thruster.name, []).append(Match(thruster, index, unit))
    return found


def _only(found: Sequence[Match], headers: Sequence[str]) -> Match:
    """Of several columns, the one that has the quantity's own name."""
    name = found[0].quantity.name
    exact = [match for match in found if squashed(headers[match.index]) == squashed(name)]
    first, *others = exact or found
    rivals = [match for match in others if match.index != first.index]
    if rivals:
        one, other = headers[first.index], headers[rivals[0].index]
        raise InputError(
            f"both {one!r} and {other!r} may be {name}: remove one, or choose under "
            f'[log.columns] in the robot\'s file, with {name} = "{one}"'
        )
    return first


def as_stated(match: Match, headers: Sequence[str], table: ColumnTable) -> Match:
    """A match with the unit, scale and offset of the robot's file."""
    quantity = match.quantity
    header = headers[match.index]
    spelled = table.unit
    in_brackets = _IN_BRACKETS.search(header)
    if spelled is None and match.unit is None and in_brackets and table.column:
        spelled = in_brackets[1]  # a mapped column, in a unit that is not known
    unit = match.unit if spelled is None else quantity.unit(squashed(spelled))
    if spelled is not None and unit is None:
        names = dict.fromkeys(each.name for each in quantity.units)
        raise InputError(f"for {quantity.name}, in {header!r}: {unknown('unit', spelled, names)}")
    return Match(quantity, match.index, unit, table.scale, table.offset)
