"""The vehicles against closed forms and measured speeds, the latch, and connectors' contacts."""

from collections.abc import Iterator
from pathlib import Path

from fieldgym.validate import Check
from fieldgym.validate.subsea import bluerov2, connectors, latch, vehicle

_TASKS_TIMESTEP = 0.01  # s
_LATCH_TIMESTEPS = (0.002, 0.005, 0.01)  # s


def checks(timestep: float | None = None, cases: Path | None = None) -> Iterator[Check]:
    """Without a `timestep`, all runs at the tasks' 10 ms, and the latch's forces at 2 and 5 too."""
    yield from vehicle.checks(timestep or _TASKS_TIMESTEP)
    yield from bluerov2.checks(timestep or _TASKS_TIMESTEP)
    yield from latch.checks(timestep or _TASKS_TIMESTEP)
    yield from connectors.checks(timestep)
    for each in [timestep] if timestep else _LATCH_TIMESTEPS:
        yield from latch.force_checks(each)
