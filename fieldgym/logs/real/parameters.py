"""The numbers of a robot's file that can be fitted to logs."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fieldgym.io.errors import unknown
from fieldgym.logs.real.simulation import Variant
from fieldgym.robots.subsea import Robot
from fieldgym.robots.subsea.hull import Lump, ballasted
from fieldgym.robots.subsea.statics import AXES
from fieldgym.sim.arrays import Floats

THRUST = "thrust"
#: Names for several parameters, besides the part of a name before its dot.
GROUPS = {
    "buoyancy": ("volume", "buoyancy_centre"),
    "drag": ("linear_drag", "quadratic_drag"),
}

# The standard error at which a parameter still counts as determined, as a share of its size. All
# are assumed. That of the thrust is tight, as every drag and added mass is found against it.
_VOLUME_PRECISION = 0.001
_CENTRE_PRECISION = 0.005  # of the hull's height
_THRUST_PRECISION = 0.03
_COEFFICIENT_PRECISION = 0.15
_USUAL_SPEED = 0.3  # m/s and rad/s, at which linear and quadratic drag are compared
_LEAST_DAMPING = 0.2  # 1/s: the size of a drag that is given as 0, over the inertia
_LEAST_ADDED_SHARE = 0.3  # and that of an added mass


@dataclasses.dataclass(frozen=True)
class Parameter:
    """One number.

    Attributes:
        name: Such as "quadratic_drag.surge".
        value: The robot's own.
        precision: The largest standard error at which logs are said to determine it.
        precision_share: The same as a share of a fitted value, if that allows more.
        least, most: Its bounds.
        axis: Which of `AXES` the robot must move along briskly to show it, if any.
    """

    name: str
    unit: str
    value: float
    precision: float
    precision_share: float = 0.0
    least: float = 0.0
    most: float = np.inf
    axis: int | None = None


class Parameters:
    """All of a robot's parameters, and the robots that other values of them give.

    Attributes:
        all: By name.
    """

    def __init__(self, robot: Robot, density: float) -> None:
        self._robot = robot
        self._density = density
        self._table = robot.description.hull.merged(_trim_as_numbers(robot))
        scale = robot.description.thrusters.scale
        thrust = Parameter(
            THRUST, "", scale, _THRUST_PRECISION * scale, least=scale / 10, most=10 * scale
        )
        found = [*self._buoyancy(), *self._coefficients(), thrust]
        self.all = {parameter.name: parameter for parameter in found}

    def chosen(self, names: Iterable[str]) -> list[Parameter]:
        """Those with these names, or in these groups."""
        members: dict[str, list[str]] = {}
        for name in self.all:
            members.setdefault(name.partition(".")[0], []).append(name)
        for group, keys in GROUPS.items():
            members[group] = [name for key in keys for name in members[key]]
        members |= {name: [name] for name in self.all}
        wanted = set()
        for name in names:
            if name not in members:
                raise unknown("parameter", name, members)
            wanted.update(members[name])
        return [parameter for name, parameter in self.all.items() if name in wanted]

    def changes(self, values: Mapping[str, float]) -> dict[str, dict[str, Any]]:
        """The tables that a file needs, over the robot as its base, to have these values."""
        keys = {name.partition(".")[0] for name in values}
        if self._robot.description.hull.trim and keys.intersection(GROUPS["buoyancy"]):
            keys.update(GROUPS["buoyancy"])  # a file that gives either is no longer trimmed
        hull = {key: value for key, value in self._hull_keys(values).items() if key in keys}
        tables = {"hull": hull, "thrusters": {"scale": values[THRUST]} if THRUST in values else {}}
        return {name: table for name, table in tables.items() if table}

    def variant(self, values: Mapping[str, float]) -> Variant:
        """The robot with these values, for a world of the simulator."""
        table = self._table.merged(self._hull_keys(values))
        hull = self._robot.immersed(ballasted(table), self._density)
        scale = self.all[THRUST].value
        return Variant(hull.hydrodynamics, values.get(THRUST, scale) / scale)

    def _hull_keys(self, values: Mapping[str, float]) -> dict[str, Any]:
        def entries(key: str, axes: Iterable[str]) -> list[float]:
            names = [f"{key}.{axis}" for axis in axes]
            return [values.get(name, self.all[name].value) for name in names]

        return {
            "volume": values.get("volume", self._table.volume),
            "buoyancy_centre": entries("buoyancy_centre", "xyz"),
            "added_mass": _with_diagonal(self._table.added_mass, entries("added_mass", AXES)),
            "linear_drag": entries("linear_drag", AXES),
            "quadratic_drag": entries("quadratic_drag", AXES),
        }

    def _buoyancy(self) -> list[Parameter]:
        volume = self._table.volume
        precision = _VOLUME_PRECISION * volume
        found = [Parameter("volume", "m^3", volume, precision, least=volume / 2, most=2 * volume)]
        precision = _CENTRE_PRECISION * float(self._robot.size[2])
        for axis, value, size in zip(
            "xyz", self._table.buoyancy_centre, self._robot.size, strict=True
        ):
            name = f"buoyancy_centre.{axis}"
            found.append(
                Parameter(name, "m", value, precision, least=value - size, most=value + size)
            )
        return found

    def _coefficients(self) -> list[Parameter]:
        table = self._table
        rigid = np.array([*[table.mass] * 3, *np.diag(table.inertia_matrix)])
        added = np.diag(table.hydrodynamics().added_mass_matrix)
        slope = np.add(table.linear_drag, _USUAL_SPEED * np.array(table.quadratic_drag))
        slope = np.maximum(slope, _LEAST_DAMPING * (rigid + added))
        kinds = {
            "linear_drag": (np.array(table.linear_drag), slope / 2, "N s/m", "N m s/rad"),
            "quadratic_drag": (
                np.array(table.quadratic_drag),
                slope / _USUAL_SPEED / 2,
                "N s^2/m^2",
                "N m s^2/rad^2",
            ),
            "added_mass": (added, _LEAST_ADDED_SHARE * rigid, "kg", "kg m^2"),
        }
        found = []
        for key, (values, least_sizes, linear_unit, angular_unit) in kinds.items():
            for number, axis in enumerate(AXES):
                value = float(values[number])
                precision = _COEFFICIENT_PRECISION * max(value, float(least_sizes[number]))
                unit = linear_unit if number < 3 else angular_unit
                # A slow swing shows damping and inertia, but a slow drift only the current.
                needs_speed = number < 3 or key == "quadratic_drag"
                parameter = Parameter(
                    f"{key}.{axis}",
                    unit,
                    value,
                    precision,
                    _COEFFICIENT_PRECISION,
                    axis=number if needs_speed else None,
                )
                found.append(parameter)
        return found


def _trim_as_numbers(robot: Robot) -> dict[str, Any]:
    """The keys of a hull that floats without trimming as the robot's does with it."""
    table = robot.description.hull
    if not table.trim:
        return {}
    foam = robot.hull(robot.density).displacement - ballasted(table).displacement
    centre_of_mass = np.array(table.centre_of_mass)
    whole = Lump.at(table.volume, centre_of_mass + table.buoyancy_centre) + foam
    return {"trim": False, "volume": whole.amount, "buoyancy_centre": whole.centre - centre_of_mass}


def _with_diagonal(added_mass: Any, diagonal: list[float]) -> list[Any]:
    """Added mass in the form that it had. A matrix keeps its couplings in proportion."""
    matrix: Floats = np.array(added_mass)
    if matrix.ndim == 1:
        return diagonal
    before = np.diag(matrix)
    factors = np.sqrt(np.divide(diagonal, before, out=np.ones(6), where=before > 0))
    scaled = matrix * np.outer(factors, factors)
    np.fill_diagonal(scaled, diagonal)
    return scaled.tolist()
