"""The radio against SubT's worked values and known faults, and sound against closed forms."""

from collections.abc import Iterator
from pathlib import Path

from fieldgym.validate import Check
from fieldgym.validate.comms import acoustic, faults, radio
from fieldgym.validate.comms.cases import from_file


def checks(timestep: float | None, cases: Path | None) -> Iterator[Check]:
    """Run the checks.

    Args:
        timestep: unused, since no physics step plays a part.
        cases: a table of link budgets to check in place of the built-in checks.
    """
    if cases is not None:
        yield from from_file(cases)
        return
    yield from radio.checks()
    yield from faults.checks()
    yield from acoustic.checks()
