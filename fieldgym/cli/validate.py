"""`fieldgym validate`"""

from pathlib import Path
from typing import Annotated

import typer

from fieldgym import validate
from fieldgym.cli._output import say
from fieldgym.io.errors import InputError

_FAMILIES_WITH_CASES = ("comms", "vehicle")


def command(
    family: Annotated[
        str | None, typer.Argument(help=f"{', '.join(validate.families())}.  [default: all]")
    ] = None,
    cases: Annotated[
        Path | None, typer.Option(help="Further cases for comms, or EPA schedules for vehicle.")
    ] = None,
    timestep: Annotated[
        float | None, typer.Option(min=1e-4, max=0.01, help="The physics step in s.")
    ] = None,
) -> None:
    """Run the physics against reference values. Exits with 1 on a miss."""
    if cases and family not in _FAMILIES_WITH_CASES:
        raise InputError("--cases goes with `validate comms` or `validate vehicle`")

    families = [family] if family else validate.families()
    passes = []
    for name in families:
        for number, check in enumerate(validate.run(name, timestep, cases)):
            if number == 0:  # not before, as a file of cases may yet be refused
                say(f"{name:70}{'measured':>12}{'expected':>12}{'tolerance':>12}")
            say(_row(check))
            passes.append(check.passed)

    say(f"{sum(passes)} of {len(passes)} checks passed")
    if not all(passes):
        raise typer.Exit(1)


def _row(check: validate.Check) -> str:
    verdict = "ok" if check.passed else "MISS"
    numbers = f"{check.measured:12.5g}{check.expected:12.5g}{check.tolerance:12.3g}"
    return f"{verdict:6}{check.name:64}{numbers} {check.unit}".rstrip()
