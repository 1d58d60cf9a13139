"""The radio stack against SubT's worked values and known faults, and the acoustic link against closed forms."""

from collections.abc import Iterator
from pathlib import Path

from fieldgym.validate import Check
from fieldgym.validate.comms import acoustic, faults, radio
from fieldgym.validate.comms.cases import from_file


def checks(timestep: float | None, cases: Path | None) -> Iterator[Check]:
    """The rows of `cases` if it is given, or else the built-in checks. No physics step plays a part."""
    if cases is not None:
        yield from from_file(cases)
    else:
        for module in (radio, faults, acoustic):
            yield from module.checks()
