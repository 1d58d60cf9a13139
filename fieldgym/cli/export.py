"""`fieldgym export`"""

from pathlib import Path
from typing import Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.errors import InputError


def command(
    run: Annotated[str, typer.Argument(help="A run or checkpoint folder.")],
    out: Annotated[Path, typer.Option(help="A .npz file.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing file.")] = False,
) -> None:
    """Write a run's policy, with its normalisation, as the file that --policy reads."""
    from fieldgym.agents.loading import network_file
    from fieldgym.agents.network import Network

    if out.suffix.lower() != ".npz":
        raise InputError(f"{out}: the name must end in .npz")
    if not (path := network_file(run)):
        raise InputError(f"{run}: no such run folder")
    network = Network.load(path)
    options.require_new_file(out, overwrite)
    network.save(out)
    print(f"Wrote {out}")
