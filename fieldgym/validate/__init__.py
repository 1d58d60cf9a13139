"""The physics against reference values.

Each family is a module or package here with `checks(timestep, cases) -> Iterable[Check]`, whose
arguments are those of `run`.
"""

import dataclasses
import importlib
import pkgutil
from collections.abc import Iterable
from pathlib import Path

from fieldgym.io.errors import unknown


@dataclasses.dataclass(frozen=True)
class Check:
    """A measured value that must lie within an absolute `tolerance` of the expected one."""

    name: str
    measured: float
    expected: float
    tolerance: float
    unit: str = ""

    @property
    def passed(self) -> bool:
        return bool(abs(self.measured - self.expected) <= self.tolerance)


def within(name: str, measured: float, expected: float, share: float, unit: str = "") -> Check:
    """A check whose tolerance is a share of the expected value."""
    return Check(name, float(measured), expected, abs(expected) * share, unit)


def holds(name: str, observed: object) -> Check:
    """A check that something is true, shown as 1 or 0."""
    return Check(name, float(bool(observed)), 1.0, 0.0)


def families() -> list[str]:
    """The names that `run` takes."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return [name for name in names if not name.startswith("_")]


def run(family: str, timestep: float | None = None, cases: Path | None = None) -> Iterable[Check]:
    """A family's checks, each as soon as it is measured.

    Args:
        family: one of `families()`.
        timestep: s per physics step, in place of the family's own.
        cases: further cases, for a family that reads any.
    """
    if family not in families():
        raise unknown("family", family, families())
    module = importlib.import_module(f"{__name__}.{family}")
    return module.checks(timestep, cases)
