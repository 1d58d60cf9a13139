"""`fieldgym validate`"""

from pathlib import Path
from typing import Annotated

import typer

from fieldgym import validate
from fieldgym.io.errors import InputError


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
    if cases and family not in ("comms", "vehicle"):
        raise InputError("--cases goes with `validate comms` or `validate vehicle`")
    results = []
    for name in [family] if family else validate.families():
        for number, check in enumerate(validate.run(name, timestep, cases)):
            if number == 0:
                print(f"{name:70}{'measured':>12}{'expected':>12}{'tolerance':>12}")
            numbers = f"{check.measured:12.5g}{check.expected:12.5g}{check.tolerance:12.3g}"
            print(
                f"{'ok' if check.passed else 'MISS':6}{check.name:64}{numbers} {check.unit}".rstrip(),
                flush=True,
            )
            results.append(check.passed)
    print(f"{sum(results)} of {len(results)} checks passed")
    if not all(results):
        raise typer.Exit(1)
