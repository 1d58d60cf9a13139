"""The ROV against closed forms from its published coefficients, and the latch against its settings."""

from collections.abc import Iterator
from pathlib import Path

from fieldgym.validate import Check
from fieldgym.validate.subsea import latch, vehicle


def checks(timestep: float | None = None, cases: Path | None = None) -> Iterator[Check]:
    """Without a `timestep`, the vehicle runs at the tasks' 10 ms and the latch's forces at 2, 5 and 10 ms."""
    yield from vehicle.checks(timestep or 0.01)
    yield from latch.checks(timestep or 0.01)
    for each in [timestep] if timestep else [0.002, 0.005, 0.01]:
        yield from latch.force_checks(each)
