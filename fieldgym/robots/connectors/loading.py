"""Reading a connector's file, with its bases."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.io.text import PathLike
from fieldgym.io.toml import overlaid, read_toml
from fieldgym.physics.mating import LatchConfig
from fieldgym.robots.connectors import meshed, modelled, prismatic
from fieldgym.robots.connectors.connector import Connector
from fieldgym.robots.connectors.description import SHAPES, Description, Meshed, Modelled, Prismatic
from fieldgym.robots.connectors.kind import Kind
from fieldgym.sim.specs import ASSETS

_SHIPPED = ASSETS / "connectors"
_MOST_BASES = 16
_FORCES = ("mating_force", "unmating_force")

Table = dict[str, Any]


def load_connector(name_or_path: PathLike) -> Connector:
    """Read a connector.

    Args:
        name_or_path: "dave", "wetmate", "light", or the path of a TOML file of up to 1 MB.

    Raises:
        InputError: with the file, the key and the cause.
    """
    description, files = _read(name_or_path)
    latch = _latch(description)
    with blaming(files[0]):
        male, female = _kinds(description, latch)
    return Connector(files[0].stem, description, latch, description.longest_step, male, female)


def connector_files(value: PathLike) -> list[Path]:
    """The user's files that a connector depends on, its own first. A shipped name has none.

    Args:
        value: a shipped name, or the path of a TOML file.
    """
    _, files = _read(value)
    assets = ASSETS.resolve()
    return [file for file in dict.fromkeys(files) if not file.resolve().is_relative_to(assets)]


def _read(name_or_path: PathLike) -> tuple[Description, list[Path]]:
    """A checked description, and its files: its own, its bases' and those that they name."""
    chain = _chain(name_or_path)
    files = [path for path, _ in chain]
    merged: Table = {}
    shape: type[Description] | None = None
    for path, table in reversed(chain):
        with blaming(path):
            if "shape" in table:
                shape = _shape(table.pop("shape"))
                merged = _inheritable(merged, shape)
            if shape is None:
                raise InputError(f"shape is missing. Give a base, or one of: {', '.join(SHAPES)}.")
            _refuse_forces_in_latch(table)
            for key in shape.file_keys:
                _anchor(table, key, path.parent)
            merged = overlaid(merged, table)
            description = shape.from_dict(merged)
    named = [leaf.value for leaf in description.leaves() if leaf.name in description.file_keys]
    return description, files + [Path(file) for file in named]


def _chain(name_or_path: PathLike) -> list[tuple[Path, Table]]:
    """A file and its bases, each with its content."""
    chain: list[tuple[Path, Table]] = []
    path = _locate(name_or_path, Path())
    table = read_toml(path)
    while True:
        chain.append((path, table))
        if "base" not in table:
            return chain
        with blaming(f"{path}: base"):
            base = _locate(table.pop("base"), path.parent)
            table = read_toml(base)
        if any(base.resolve() == earlier.resolve() for earlier, _ in chain):
            raise InputError(f"{path}: base leads in a circle, back to {base}")
        if len(chain) > _MOST_BASES:
            raise InputError(f"{chain[0][0]}: has more than the limit of {_MOST_BASES} bases")
        path = base


def _locate(name_or_path: object, folder: Path) -> Path:
    if not isinstance(name_or_path, str | os.PathLike):
        raise InputError(f"a connector is a name or a file's path, got {name_or_path!r:.80}")
    shipped = {file.stem: file for file in sorted(_SHIPPED.glob("*.toml"))}
    if isinstance(name_or_path, str) and name_or_path in shipped:
        return shipped[name_or_path]
    path = folder / os.path.expanduser(name_or_path)
    if not path.suffix and not os.path.isfile(path):
        raise InputError(f"{unknown('connector', name_or_path, shipped)} Or give a TOML file.")
    return path


def _shape(name: object) -> type[Description]:
    if not isinstance(name, str) or name.lower() not in SHAPES:
        raise unknown("shape", name, SHAPES)
    return SHAPES[name.lower()]


def _inheritable(base: Table, shape: type[Description]) -> Table:
    """What a base gives to this shape. A rectangular connector takes no diameter."""
    known = {field.name for field in dataclasses.fields(shape)}
    return {key: value for key, value in base.items() if key in known}


def _refuse_forces_in_latch(table: Table) -> None:
    latch = table.get("latch")
    for key in _FORCES:
        if isinstance(latch, dict) and key in latch:
            raise InputError(f"give {key} at the top of the file, not in [latch]")


def _anchor(table: Table, dotted: str, folder: Path) -> None:
    """Make a key's path relative to the folder of the file that gives it."""
    section, _, key = dotted.rpartition(".")
    holder = table.get(section) if section else table
    if isinstance(holder, dict) and isinstance(holder.get(key), str):
        holder[key] = str(folder / os.path.expanduser(holder[key]))


def _latch(description: Description) -> LatchConfig:
    unmating_force = description.unmating_force
    return dataclasses.replace(
        description.latch,
        mating_force=description.mating_force,
        unmating_force=description.mating_force if unmating_force is None else unmating_force,
    )


def _kinds(description: Description, latch: LatchConfig) -> tuple[Kind, Kind]:
    match description:
        case Prismatic():
            return prismatic.kind(description, "male"), prismatic.kind(description, "female")
        case Meshed():
            return meshed.kinds(description)
        case Modelled():
            return modelled.kind(description.male, latch), modelled.kind(description.female, latch)
    raise TypeError(f"no connector is made from a {type(description).__name__}")
