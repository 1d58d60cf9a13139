"""`fieldgym export`"""

from pathlib import Path
from typing import Annotated

import typer

from fieldgym.cli import _options as options
from fieldgym.envs.core.registry import entries
from fieldgym.io.errors import InputError
from fieldgym.io.extras import require


def command(
    run: Annotated[
        str,
        typer.Argument(
            help="A run or checkpoint folder, a .npz file, or an id for its pretrained policy."
        ),
    ],
    out: Annotated[Path, typer.Option(help="A .npz or .onnx file.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an existing file.")
    ] = False,
) -> None:
    """Write a run's policy as one .npz or ONNX file."""
    from fieldgym.agents.network import Network

    suffix = out.suffix.lower()
    if suffix not in (".npz", ".onnx"):
        raise InputError(f"{out}: the name must end in .npz or .onnx")
    if suffix == ".onnx":
        require("onnx", "An .onnx file")
    network = Network.load(_policy_file(run))
    options.require_new_file(out, overwrite)
    if suffix == ".onnx":
        from fieldgym.train.onnx_file import write_onnx

        write_onnx(network, out)
    else:
        network.save(out)
    print(f"Wrote {out}")


def _policy_file(name: str) -> Path:
    from fieldgym.agents.loading import network_file

    entry = next((each for each in entries() if name in (each.id, each.name)), None)
    path = network_file(name) or network_file("pretrained", entry)
    if path:
        return path
    raise InputError(f"{name} has no pretrained policy" if entry else f"{name}: no such run folder")
